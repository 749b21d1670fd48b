format: 2
id: peer-died
title: Another rank went away
action: get-evidence
class: lost-peer
effect: ends-process
log:
  peer:
    - 'Connection closed by remote peer(?: (?P<peer>[\w.:-]+)<)?'
    - 'Call to (?:recv from|send to|recv|send) (?:(?P<peer>[\w.:%-]+)<\d+> )?failed ?: (?:Connection reset|Broken pipe)'
    - 'Connection closed by peer(?: \[(?P<peer>[\w.:]+)\])?'
    - '(?:Read|Write|writev|recv) (?:error )?\[(?P<peer>[\w.:]+)\](?::\d+)?: (?:Connection reset by peer|Broken pipe)'
    - 'remote process exited or there was a network error'
    - 'ncclRemoteError'
    - 'NET/Socket ?: socket progress error'
    - 'UDS: (?:Sending|Receiving) data over socket'
    - 'Horovod has been shut down'
  store:
    - '[fF]ailed to (?:recv, got|send, sent) 0 bytes'
    - '(?:recvValue|sendBytes|recvVector|recvValueWithTimeout) failed on'
    - 'Failed to check the .should dump. flag on TCPStore'
    - '(?:store->get\(|ncclUniqueIds from roots).*got error: (?:Connection reset|Broken pipe|Connection closed)'
    - '^(?:RuntimeError|[\w.]*Dist\w*Error): (?:Connection reset by peer|Broken pipe)'
    - 'has failed to send a keep-alive heartbeat to the rendezvous'
    - 'RendezvousClosedError'
    - 'The connection to the C10d store has failed'
    - '^(?:RuntimeError|[\w.]*Dist\w*Error): Connection refused'
  goodbye:
    - '\[Service thread\] Could not receive type from localRank'
    - 'has failed to shutdown the rendezvous'
  refused:
    - 'onnect (?:to (?P<peer>[\w.:%-]+)<\d+> )?(?:failed ?:|returned) Connection refused'
clues:
  proxy_failed:
    - '(?:Failed to execute operation \w+ from rank \d+, retcode [1-5]|Error encountered progressing operation=\w+, res=[1-5])'
  done:
    - '''train_runtime'':|Training (?:completed?|finished)\b|`Trainer\.fit` stopped: |Application shutdown complete|\d passed in [\d.]+s'
let:
  who: ranks(logs.rank) or log.host or 'A rank'
  peer: first(unique(logs.peer)) or 'a peer'
  remote_peer: first([hit.peer for hit in logs if not startswith(hit.peer, 'localhost', '127.')])
cases:
  # NCCL lowers a warning to INFO where it expects the failure.
  - when: "'NCCL INFO' in log.text"
    role: silent
  # Every rank was still there when `run --kill-after` ended the job.
  - when: log and job.hang.outcome == 'killed' and job.hang.everyone_waits
    role: silent
  - when: log.survived or job.finished or log.kind == 'goodbye'
    role: noise
    title: A connection closed as the job ended
    message: One process left a moment before another, which happens whenever a job ends.
  - when: >-
      log.kind == 'store' and log.level == 'warning' and not known(log.exception) and not job.exits and (clue.done or
      'RendezvousTimeoutError' in log.text)
    role: risk
    confidence: possible
    title: The job's store did not answer
    action: none
    message: >-
      A rank lost touch with the job's store. That is harmless at the end of a job or for a moment; if the job stopped
      here, read the log of the first host.
  # A rank also talks to its own proxy thread, which closes the connection after an error of its own.
  - when: startswith(log.peer, log.host + '.') and clue.proxy_failed
    role: silent
  - when: log.kind == 'peer' or (log.kind == 'refused' and job.connected)
    role: symptom
    message: >-
      {{ who }} lost the connection to {{ peer }}. The ranks that report this are victims: the peer had exited or crashed,
      and the cause is not in this input.
    fix:
      - text: >-
          Add the log of {{ remote_peer or ranks(job.hang.unseen) or 'every other host' }}, standard error included. The
          first error there is the cause.
        command: nccl-doctor parse FOLDER
      - text: If that log just stops, the process was killed. Look at its host's kernel log.
        command: sudo dmesg -T | grep -iE 'xid|out of memory|killed process'
  - when: log.kind == 'store'
    role: symptom
    confidence: possible
    message: >-
      {{ who }} lost the connection to the job's store. Its host, which is rank 0 or
      the first launcher, had exited or crashed, and the cause is not in this input.
    fix:
      - text: Add the log of the first host (MASTER_ADDR), standard error included. The first error there is the cause.
        command: nccl-doctor parse FOLDER
why: >-
  When a process ends, its connections close, and every rank that was talking to it reports that as a network error.
  The network is seldom at fault. The reason is in the output of the process that ended first.
fix:
  - text: Read the logs of all hosts together. The first error in any of them is the cause.
    command: nccl-doctor parse FOLDER
examples:
  - log: "gpu1:7:9 [0] misc/socket.cc:50 NCCL WARN socketProgress: Connection closed by remote peer gpu1<40000>"
    facts:
      watches:
        - standstill: {is_hang: true, outcome: killed, positions: [{rank: 0, activity: collective, world_size: 2}, {rank: 1, activity: collective}]}
    expect: silent
  - log: "gpu1:7:9 [0] misc/socket.cc:50 NCCL WARN socketProgress: Connection closed by remote peer gpu2<40000>"
    expect: symptom
    ranks: []
    says: lost the connection to gpu2
  - log:
      - "gpu1:7:9 [0] misc/socket.cc:30 NCCL WARN socketProgressOpt: Call to recv from 10.0.0.2<40000> failed : Connection reset by peer"
      - "RuntimeError: [../third_party/gloo/gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.0.0.2]:40000"
      - "RuntimeError: [../third_party/gloo/gloo/transport/tcp/pair.cc:525] Read error [10.0.0.2]:40000: Connection reset by peer"
      - "RuntimeError: NCCL Error 6: remote process exited or there was a network error"
      - "ncclRemoteError: A call failed"
      - "gpu1:7:9 [0] transport/net_socket.cc:219 NCCL WARN NET/Socket : socket progress error"
      - "gpu1:7:9 [0] misc/ipcsocket.cc:221 NCCL WARN UDS: Sending data over socket /tmp/nccl-socket-1 failed : Connection refused (111)"
      - "horovod.common.exceptions.HorovodInternalError: Horovod has been shut down. This was caused by an exception on one of the ranks"
      - "torch.distributed.DistNetworkError: failed to recv, got 0 bytes"
      - "torch.distributed.DistNetworkError: Failed to send, sent 0 bytes. Connection was likely closed."
      - "[rank1]:[W101 10:00:00.1 TCPStore.cpp:106] [c10d] sendBytes failed on SocketImpl(fd=3): Broken pipe"
      - '[rank1]:[W101 10:00:00.1 ProcessGroupNCCL.cpp:1826] [PG ID 0 PG GUID 0 Rank 1] Failed to check the "should dump" flag on TCPStore'
      - "RuntimeError: [1] is setting up NCCL communicator and retrieving ncclUniqueId from [0] via c10d key-value store by key '0', but store->get('0') got error: Connection reset by peer."
      - "RuntimeError: Connection reset by peer"
      - "WARNING:torch.distributed.elastic.rendezvous.dynamic_rendezvous:The node 'gpu2_7_0' has failed to send a keep-alive heartbeat to the rendezvous 'job' due to an error of type RendezvousConnectionError."
    expect: symptom
  - log:
      - "gpu1:7:9 [0] proxy.cc:1497 NCCL WARN [Service thread] Could not receive type from localRank 1, res=3, closed=0"
      - "WARNING:torch.distributed.elastic.rendezvous.dynamic_rendezvous:The node 'gpu2_7_0' has failed to shutdown the rendezvous 'job' due to an error of type RendezvousConnectionError."
    expect: noise
  - log: |
      gpu1:7:9 [0] proxy.cc:1519 NCCL WARN [Proxy Service 1] Failed to execute operation Connect from rank 1, retcode 2
      gpu1:7:8 [0] misc/socket.cc:49 NCCL WARN socketProgress: Connection closed by remote peer gpu1.cluster<40000>
    expect: silent
  - log: 'torch.distributed.elastic.rendezvous.api.RendezvousClosedError'
    expect: symptom
  - log: |
      {'train_runtime': 20.1}
      [rank1]:[W101 10:00:00.000000000 TCPStore.cpp:125] [c10d] recvValue failed on SocketImpl(fd=3): failed to recv, got 0 bytes
    expect: risk
  - log: |
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 1 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
      node1:41:52 [0] misc/socket.cc:48 NCCL WARN Net : Connect to 10.0.0.2<41234> failed : Connection refused
    expect: symptom
  - log: |
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 1 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
      RendezvousConnectionError: The connection to the C10d store has failed. See inner exception for details.
      RuntimeError: Connection refused
    expect: symptom
  - log: 'node1:41:52 [0] NCCL INFO socketProgress: Connection closed by remote peer node2<41234>'
    expect: silent
