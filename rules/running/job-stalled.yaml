format: 2
id: job-stalled
title: Every rank is stuck outside any collective
action: retry
effect: [hangs-job, hangs-until-killed]
for_each: hang in job.hangs
when: hang.kind == 'stall' and hang.fatal
let:
  stuck: "[place for place in hang.locations if place.activity in ['busy', 'frozen', 'leaving']]"
  shared: first(stuck).line
  code: {when: shared.text, text: " (`{{ shared.text }}`)"}
role: cause
hosts: []
affected: "[rank for place in stuck for rank in place.ranks]"
evidence: hang.lines
message:
  - "For {{ hang.seconds }} s no collective has advanced and no rank has moved: {{ hang.whereabouts }}."
  - when: hang.unseen
    text: "{{ ranks(hang.unseen) }} {{ pick(hang.unseen, 'is', 'are') }} not watched from here, and may be waiting for these."
cases:
  - {when: hang.unseen, confidence: possible, title: The ranks of this host are stuck outside any collective}
  - when: hang.snapshot
    confidence: possible
    message: "No rank waits in a collective, and none moved in {{ hang.seconds }} s: {{ hang.whereabouts }}. A long load or save looks the same."
  - confidence: likely
why: >-
  No rank waits for another, so NCCL plays no part, and no timeout of torch's will end the job. When all ranks stop
  together, they wait for something that they share: a file system, a lock, a download or a server.
fix:
  - when: "'frozen' in stuck.activity"
    text: A signal or a debugger has suspended the ranks. If that was not meant, send them SIGCONT.
  - when: shared
    text: >-
      Find out what {{ shared.place }}{{ code }} waits for. Look for a file system that does not answer, a lock that
      is never released, or a server that is down.
  - text: On the host, list the processes that are stuck in I/O (state D), and see whether each mount answers.
    command: ps -eo pid,stat,wchan:24,cmd | awk '$2 ~ /D/'; timeout 10 df -h
  - when: not hang.snapshot
    text: If the wait is expected, nothing needs to change. To hear only of longer ones, raise the limit.
    command: nccl-doctor run --hang-timeout {{ 2 * hang.seconds }} -- ...
examples:
  - facts:
      watches:
        - signal: SIGTERM
          exit_status: 1
          standstill:
            is_hang: true
            is_stall: true
            seconds: 120
            positions:
              - {rank: 0, at: {file: data.py, line: 14, function: read}}
              - {rank: 1, at: {file: data.py, line: 14, function: read}}
    expect: cause
    ranks: []
    says: ranks 0 and 1 are in read at data.py:14
  - facts: {watches: [{standstill: {is_hang: true, is_stall: true, positions: [{rank: 0, world_size: 2}]}}]}
    expect: cause
    says: Rank 1 is not watched from here
  - facts: {watches: [{kind: attach, standstill: {snapshot: true, is_stall: true, seconds: 2, positions: [{rank: 0}, {rank: 1}]}}]}
    expect: cause
    says: none moved in 2 s
  - facts: {watches: [{standstill: {seconds: 300, positions: [{rank: 0, working: true}, {rank: 1, working: true}]}}]}
    expect: silent
