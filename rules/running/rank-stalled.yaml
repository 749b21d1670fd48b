format: 2
id: rank-stalled
title: A rank never reached the collective
action: fix-code
host_fault: true
effect: [hangs-job, hangs-until-killed]
follows: [ends-process, kills-job, stalls-rank]
let:
  absent: ranks(hang.absent)
  are: pick(hang.absent, 'is', 'are')
  where: {when: hang.absent_whereabouts, text: "{{ hang.absent_whereabouts }}."}
  duration: {when: hang.seconds, text: "No collective has finished for {{ hang.seconds }} s."}
  line: first(hang.absent_locations).line.place
cases:
  - for_each: hang in job.hangs
    role: cause
    blame: hang.absent
    hosts: hang.absent_hosts or [p.host for p in job.processes if p.rank in hang.absent]
    affected: hang.victims
    evidence: hang.lines
    fix:
      - when: "'frozen' in hang.locations.activity"
        text: A signal or a debugger has suspended the process. If that was not meant, let it go on, on its host.
        command: kill -CONT {{ hang.absent_pid }}
      - when: line
        text: Find out why {{ absent }} {{ pick(hang.absent, 'does', 'do') }} not get past {{ line }}. The others are only victims.
      - text: >-
          Look for work or an `if` that only {{ absent }} {{ pick(hang.absent, 'has', 'have') }}: saving, evaluating, logging,
          a skipped batch. Every rank must call every collective.
      - when: hang.absent_pid and not hang.absent_are_alive
        text: If it is inside a native library, see where, on its host.
        command: py-spy dump --native --pid {{ hang.absent_pid }}
      - when: job.unread_dumps and not (hang.locations or hang.absent_place)
        text: torch has already written dumps that show the last collectives, by default in ~/.cache/torch on each host.
        command: nccl-doctor parse LOG ~/.cache/torch/*_trace_rank_*
      - when: not hang.locations
        text: To see the very line, run the job with `nccl-doctor run`. It shows each rank's stack during the hang.
        command: nccl-doctor run -- YOUR_COMMAND
    cases:
      # A rank that died, left or called something else has its own rule.
      - when: >-
          hang.kind == 'ending' or hang.absent_finished or hang.absent_died or hang.circular
          or (hang.mismatch and hang.locations) or (hang.peer_lost and not hang.absent_are_alive)
        role: silent
      - when: not hang.fatal
        cases:
          - when: hang.absent_are_alive and any(watches.exit_status)
            role: risk
            title: Ranks were waiting for another when the job ended
            effect: hangs-job
            message: "When the job ended, it had issued no collective for {{ hang.seconds }} s: {{ hang.whereabouts }}."
            fix:
              - text: If the job was stopped because it seemed to hang, that is the line to look at.
          - role: silent
      - when: hang.absent and hang.in_rendezvous
        title: A rank never reached the rendezvous
        effect: [hangs-job, blocks-rendezvous, hangs-until-killed]
        message: ["{{ hang.who_waits }}; {{ absent }} {{ pick(hang.absent, 'has', 'have') }} not come.", "{{ where }}"]
        cases:
          - {when: hang.absent_are_alive and not hang.snapshot, confidence: certain}
          - confidence: likely
      - when: hang.absent_are_alive and not hang.snapshot and not hang.may_wait_elsewhere
        confidence: certain
        message:
          - "{{ hang.who_waits }}; {{ absent }} {{ are }} alive but never issued it."
          - {when: where, text: "{{ where }}", else: {when: hang.last_call, text: "Its last collective was {{ hang.last_call }}."}}
          - when: hang.indirect
            text: In other groups, {{ ranks(hang.indirect) }} {{ pick(hang.indirect, 'waits', 'wait') }} as a result.
          - "{{ duration }}"
      - when: hang.absent and hang.locations
        message: ["{{ hang.who_waits }}; {{ hang.absent_whereabouts }}.", "{{ duration }}"]
      - when: hang.absent_are_alive and hang.snapshot
        message: >-
          {{ hang.who_waits }}; {{ absent }} {{ pick(hang.absent, 'has', 'have') }} not issued it. This shows one moment
          only: if the job was making no progress then, {{ absent }} {{ are }} what it waited for.
      - when: hang.absent_are_alive or (hang.all_others_wait and not hang.unseen)
        message: "{{ hang.who_waits }}; {{ absent }} {{ are }} alive and not seen in any collective, so the waits end there."
      - when: hang.all_others_wait and unique([p.ending for p in job.processes if p.rank in hang.absent]) == ['stopped']
        message: Every other rank waits in {{ hang.call }}. {{ absent }} never timed out, and still ran when the launcher stopped it.
      - when: hang.all_others_wait
        message: >-
          Every other rank waits in {{ hang.call }}, and {{ absent }} left no trace of it. It froze or died, is busy
          elsewhere, or its output is missing here.
        fix:
          - text: Read the last lines that {{ absent }} wrote, and its host's kernel log for an OOM kill or an Xid.
            command: sudo dmesg -T | grep -iE 'xid|out of memory|oom'
          - text: If they show nothing, run the job with `nccl-doctor run`. During the hang it shows each rank's line.
            command: nccl-doctor run -- YOUR_COMMAND
      - when: hang.locations and len(hang.unseen) == 1 and not (hang.snapshot or hang.in_rendezvous)
        confidence: possible
        blame: hang.unseen
        message: ["{{ hang.who_waits }}. Only {{ ranks(hang.unseen) }} is not seen waiting, since it is not watched from here.", "{{ duration }}"]
        fix:
          - text: Read the report on that rank's host, or give all hosts one shared --dir.
why: >-
  A collective finishes only when every rank of its group has called it. The ranks that time out are the victims: they
  called it and waited. The rank to look at is the one that did not, because it was stuck in something else (a data
  loader, a checkpoint, a lock, a slow file system) or took another path through the code.
fix:
  - text: >-
      Find what that rank does after its last collective. Look for work or an `if` that only it has: saving, evaluating,
      logging, a skipped batch. Every rank must call every collective.
  - text: To see the very line, run the job with `nccl-doctor run`. It shows each rank's stack during the hang.
    command: nccl-doctor run -- YOUR_COMMAND
examples:
  - log: |
      [rank0]:[E101 10:00:00.1 ProcessGroupNCCL.cpp:689] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600010 milliseconds before timing out.
      [rank0]:[E101 10:00:00.1 ProcessGroupNCCL.cpp:2303] [PG ID 0 PG GUID 0(default_pg) Rank 0]  failure detected by watchdog at work sequence id: 9 PG status: last enqueued work: 9, last completed work: 8
      [rank1]:[E101 10:00:02.1 ProcessGroupNCCL.cpp:1914] [PG ID 0 PG GUID 0(default_pg) Rank 1] Received a dump signal due to a collective timeout from  rank 0 and we will try our best to dump the debug info. Last enqueued NCCL work: 8, last completed NCCL work: 8.
    expect: cause
    ranks: [1]
    says: "Rank 0 waits in all_reduce #9; rank 1 is alive but never issued it."
  - log: |
      [rank0]:[E101 10:00:00.1 ProcessGroupNCCL.cpp:689] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600010 milliseconds before timing out.
      [rank0]:[E101 10:00:00.1 ProcessGroupNCCL.cpp:1937] Rank 0
           - [0] Timeout at collective: ALLREDUCE, #9
           - To our best knowledge, the lagging/dead/mismatched ranks that caused the desync are:
             [2] finished collective #8, but didn't join collective #9 (count from 1)
    expect: cause
    ranks: [2]
  - facts: {jobs: [{waits: [{waiting: [0, 1], op: all_reduce, absent: [2], absent_are_alive: true, snapshot: true}]}]}
    expect: cause
    says: one moment only
  - facts: {jobs: [{waits: [{waiting: [0], indirect: [1], absent: [2], all_others_wait: true}]}]}
    expect: cause
    says: so the waits end there
  - facts: {jobs: [{waits: [{waiting: [0, 1], absent: [2], unseen: [2], all_others_wait: true}]}]}
    expect: cause
    says: rank 2 left no trace
  - facts: {jobs: [{processes: [{rank: 2, ending: stopped}], waits: [{waiting: [0, 1], absent: [2], unseen: [2], all_others_wait: true}]}]}
    expect: cause
    says: still ran when the launcher stopped it
  - facts: {jobs: [{waits: [{waiting: [0, 1], absent: [2], absent_died: true, all_others_wait: true}]}]}
    expect: silent
  # Rank 1 is missing from the excerpt, but so may be others: nothing says how many ranks there are.
  - log: |
      [rank0]:[E ProcessGroupNCCL.cpp:523] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600010 milliseconds before timing out.
      [rank2]:[E ProcessGroupNCCL.cpp:523] [Rank 2] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600010 milliseconds before timing out.
    expect: silent
  - facts:
      watches:
        - host: node0
          standstill:
            is_hang: true
            seconds: 120
            positions:
              - {rank: 0, activity: collective, op: all_reduce, at: {file: train.py, line: 88}, groups: [{count: 8}]}
              - {rank: 1, activity: collective, op: all_reduce, at: {file: train.py, line: 88}, groups: [{count: 8}]}
              - {rank: 2, at: {file: data.py, line: 17, function: load_batch}, groups: [{count: 7}]}
              - {rank: 3, activity: collective, op: all_reduce, at: {file: train.py, line: 88}, groups: [{count: 8}]}
    expect: cause
    ranks: [2]
    line: 17
    says: Ranks 0, 1 and 3 wait in all_reduce at train.py:88; rank 2 is alive but never issued it. Rank 2 is in load_batch at data.py:17.
  - facts:
      watches:
        - standstill:
            is_hang: true
            positions:
              - {rank: 0, activity: collective, op: barrier, groups: [{count: 8}]}
              - {rank: 1, pid: 77, activity: frozen, fresh: false, groups: [{count: 7}]}
    expect: cause
    ranks: [1]
    says: rank 1 is suspended
  - facts:
      watches:
        - standstill: {is_hang: true, positions: [{rank: 0, activity: collective, op: barrier, world_size: 2}]}
    expect: cause
    ranks: [1]
  - facts: {watches: [{standstill: {is_hang: true, positions: [{rank: 0, activity: rendezvous, op: init_process_group}, {rank: 1}]}}]}
    expect: cause
    says: rank 1 has not come
  - facts: {watches: [{standstill: {is_hang: true, positions: [{rank: 0, activity: rendezvous, op: init_process_group}, {rank: 1, fresh: false}]}}]}
    expect: cause
    ranks: [1]
  - facts: {watches: [{standstill: {seconds: 9, positions: [{rank: 0, activity: collective}, {rank: 1}]}}]}
    expect: silent
  - facts:
      watches:
        - exit_status: 130
          standstill:
            seconds: 40
            positions: [{rank: 0, activity: collective, groups: [{count: 8}]}, {rank: 1, groups: [{count: 7}]}]
    expect: risk
  - facts:
      watches:
        - standstill:
            is_hang: true
            positions: [{rank: 0, activity: collective, groups: [{count: 8}]}, {rank: 1, activity: exited, groups: [{count: 7}]}]
    expect: silent
