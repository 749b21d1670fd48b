format: 2
id: peer-died/ras
title: NCCL's RAS service has lost a process
for_each: error in job.ras_errors
role: symptom
evidence: error.evidence
cases:
  - when: error.error == 'dead'
    hosts: "[error.host] if error.host else []"
    message:
      - RAS has given up on {{ ranks(error.ranks) or plural(error.count, 'process', 'processes') }}, after a minute without an answer.
      - A process that was killed, is suspended or is cut off from the network looks like that.
  - when: error.error == 'Remote process error'
    affected: error.ranks
    message: >-
      RAS shows that {{ ranks(error.ranks) or plural(error.count, 'rank') }} lost the connection to a peer. A rank that reports
      this is a victim: the peer had exited or crashed, or the link to it failed.
fix:
  - text: Add the logs of {{ error.host if error.error == 'dead' and known(error.host) else 'all hosts' }}. The first error there is the cause.
    command: nccl-doctor parse FOLDER
  - text: If a log just stops, the process was killed. Look at its host's kernel log.
    command: sudo dmesg -T | grep -iE 'xid|out of memory|killed process'
examples:
  - log: |
      #0-0 (6d85ce610bac6715) ERROR
        Asynchronous error on 1 rank
        Rank 5 reported Remote process error -- GPU 1 managed by process 1505 on node 10.0.0.2
    expect: symptom
    ranks: []
    says: rank 5 lost the connection
  - log:
      - "  2 job processes are considered dead (unreachable via the RAS network)"
      - "[2026-01-01 10:00:00] PEER_DEAD: Process 1505 on node 10.0.0.2 managing GPU 1"
    expect: symptom
    says: RAS has given up
