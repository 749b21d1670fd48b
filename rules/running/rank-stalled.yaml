format: 1
id: rank-stalled
title: A rank never reached the collective
stage: run
action: fix-code
effect: hangs-job
follows: [ends-process, kills-job, stalls-rank]
log:
  barrier:
    - 'Ranks? (?P<absent>[\d, ]+) failed to pass monitoredBarrier in (?P<milliseconds>\d+) ms'
  first_collective:
    - '(?:\[(?P<group_rank>\d+)\] is setting up \w+ communicator and )?retrieving (?:nccl|rccl)UniqueId from \[0\] via c10d key-value store(?!.*(?:reset|Broken pipe|closed|0 bytes))'
  horovod:
    - '\[missing ranks: (?P<absent>\d[\d, ]*)'
  analysed:
    - 'Not all ranks joining collective'
clues:
  missing:
    - '(?:missing|Missing|Stalled) ranks?: ?[\[{]?(?P<ranks>\d[\d, ]*)'
  lost_peer:
    - 'Connection (?:closed|reset) by peer'
cases:
  # A rank that died or left has its own rule, which says how.
  - for_each: wait in job.waits
    when: not wait.absent or wait.absent_finished or wait.absent_died or (wait.peer_lost and not wait.absent_are_alive)
    role: silent
  - for_each: wait in job.waits
    when: wait.absent_are_alive and not wait.snapshot and not wait.may_wait_elsewhere
    role: cause
    confidence: certain
    blame: wait.absent
    affected: wait.waiting + wait.indirect
    evidence: [wait.evidence]
    message: >-
      {{ ranks(wait.waiting) or 'Other ranks' }} {{ pick(wait.waiting, 'waits', 'wait') }} in
      {{ wait.op or 'collective' }}{{ (' #' + str(wait.seq)) or '' }}{{ (' of group ' + wait.group) or '' }}{{
      (' at ' + wait.place.place) or '' }}; {{ ranks(wait.absent) }} {{ pick(wait.absent, 'is', 'are') }} alive but
      never issued it.{{ (' Its last collective was ' + wait.absent_last_op + ((' at ' + wait.absent_place.place) or '')
      + '.' if len(wait.absent) == 1 else '') or '' }}{{ (' In other groups, ' + ranks(wait.indirect)
      + pick(wait.indirect, ' waits', ' wait') + ' as a result.') or '' }}
  - for_each: wait in job.waits
    when: wait.absent_are_alive and wait.snapshot
    role: cause
    blame: wait.absent
    affected: wait.waiting + wait.indirect
    evidence: [wait.evidence]
    message: >-
      {{ ranks(wait.waiting) or 'Other ranks' }} {{ pick(wait.waiting, 'has', 'have') }} issued
      {{ ('one more ' + wait.op) or 'a collective' }}, and {{ ranks(wait.absent) }}
      {{ pick(wait.absent, 'has', 'have') }} not. This shows one moment only: if the job was making no progress then,
      {{ ranks(wait.absent) }} {{ pick(wait.absent, 'is', 'are') }} what it waited for.
  - for_each: wait in job.waits
    when: wait.absent_are_alive or (wait.all_others_wait and not wait.unseen)
    role: cause
    blame: wait.absent
    affected: wait.waiting + wait.indirect
    evidence: [wait.evidence]
    message: >-
      {{ ranks(wait.waiting + wait.indirect) or 'Other ranks' }} {{ pick(wait.waiting + wait.indirect, 'waits', 'wait') }}
      in {{ wait.op or 'a collective' }}{{ (' at ' + wait.place.place) or '' }}. {{ ranks(wait.absent) }}
      {{ pick(wait.absent, 'is', 'are') }} alive and not seen in any collective, so the waits end there.
  - for_each: wait in job.waits
    when: wait.all_others_wait
    role: cause
    blame: wait.absent
    affected: wait.waiting + wait.indirect
    evidence: [wait.evidence]
    message: >-
      Every other rank waits in {{ wait.op or 'a collective' }}{{ (' #' + str(wait.seq)) or '' }}{{
      (' at ' + wait.place.place) or '' }}, and {{ ranks(wait.absent) }} left no trace of it. It froze or died, is busy
      elsewhere, or its output is missing here.
    fix:
      - text: >-
          Read the last lines that {{ ranks(wait.absent) }} wrote, and its host's kernel log for an OOM kill or an Xid.
        command: sudo dmesg -T | grep -iE 'xid|out of memory|oom'
      - text: If they show nothing, run the job under watch. During the hang it shows the line at which each rank stands.
        command: nccl-doctor run -- YOUR_COMMAND
  - when: log.kind == 'barrier' and not clue.lost_peer
    role: cause
    blame: split(replace(log.absent, ' ', ''), ',')
    message: >-
      {{ ranks(split(replace(log.absent, ' ', ''), ',')) }} did not reach monitored_barrier within
      {{ round(int(log.milliseconds) / 1000) }} s{{ (', while rank 0 waited at ' + log.user_frame.place) or '' }}.
  - when: log.kind == 'horovod' and not job.finished
    role: cause
    blame: split(replace(log.absent, ' ', ''), ',')
    message: Horovod has waited for {{ ranks(split(replace(log.absent, ' ', ''), ',')) }} to submit a tensor that the others did.
  - when: log.kind == 'analysed'
    role: cause
    blame: split(replace(clue.missing.ranks, ' ', ''), ',')
    evidence: [clue.missing]
    message: >-
      torch's trace analyser found that {{ ranks(split(replace(clue.missing.ranks, ' ', ''), ',')) or 'some ranks' }} never
      joined a collective.
  - when: log.kind == 'first_collective' and not clue.lost_peer
    role: cause
    confidence: possible
    stage: init
    blame: "[0] if int(log.group_rank) and (log.rank is None or log.rank == int(log.group_rank)) else []"
    message: >-
      {{ ranks([hit.rank for hit in logs]) or 'A rank' }} waited for the first rank of the group to begin their first
      collective{{ (' at ' + log.user_frame.place) or '' }}, and it never did. That rank was busy (preparing data, for
      one), had failed, or takes another path through the code.
    fix:
      - text: >-
          Read the output of the group's first rank; for the default group, that is rank 0. Do slow work for one rank,
          such as downloading or tokenising, before the job starts.
      - text: If it shows nothing, run the job under watch, which shows the line at which each rank stands.
        command: nccl-doctor run -- YOUR_COMMAND
  # `probe`
  - when: len(probe.baseline.stopped) > 0
    role: cause
    confidence: certain
    action: retry
    title: A rank was stopped from outside
    blame: probe.baseline.stopped.rank
    hosts: probe.baseline.stopped.host
    affected: "[rank.rank for rank in probe.baseline.ranks if rank.outcome == 'hung']"
    message: >-
      The probe's {{ ranks(probe.baseline.stopped.rank) }} {{ pick(probe.baseline.stopped, 'was', 'were') }} stopped by a
      signal or a debugger in stage {{ unique(probe.baseline.stopped.stage) }}, so the all_reduce could not end.
    evidence: [probe.baseline.stopped, probe.baseline.ranks]
    why: Every rank must take part in a collective. One that is suspended makes all others wait, without any error.
    fix:
      - text: Find what suspends processes here (SIGSTOP, a debugger, a scheduler's preemption), and run the probe again.
  - when: len(probe.baseline.laggards) > 0
    role: cause
    confidence: likely
    stage: init
    action: fix-setup
    title: A rank never got as far as the others
    blame: probe.baseline.laggards.rank
    hosts: probe.baseline.laggards.host
    affected: probe.baseline.ranks.rank
    message: >-
      After {{ probe.baseline.timeout }} s the probe's {{ ranks(probe.baseline.laggards.rank) }}
      {{ pick(probe.baseline.laggards, 'was', 'were') }} still in stage {{ unique(probe.baseline.laggards.stage) }}, while the
      others waited.
    evidence: [probe.baseline.laggards, probe.baseline.ranks]
    why: A rank loads its libraries and opens its GPU alone. If it hangs there, the fault is on its host or its GPU.
    fix:
      - when: has(probe.baseline.laggards.stage, 'CUDA')
        text: Look for driver errors on {{ unique(probe.baseline.laggards.host) or 'that host' }}, and reset the GPU or reboot.
        command: sudo dmesg | grep -i xid
      - when: not has(probe.baseline.laggards.stage, 'CUDA')
        text: Time the import on {{ unique(probe.baseline.laggards.host) or 'that host' }}. A slow or stuck network file system is the usual reason.
        command: time python -c "import torch"
  # `run`
  - for_each: hang in hangs if hang.kind != 'ending'
    when: hang.outcome == 'recovered'
    role: risk
    confidence: certain
    title: The job stood still for a while, and went on
    action: none
    blame: hang.absent
    hosts: hang.absent_hosts
    affected: hang.waiting
    message: "The job recovered from a pause of {{ hang.seconds }} s. At the time: {{ hang.whereabouts }}."
    evidence: [hang.telling_crowds]
    why: >-
      While one rank saves, evaluates or compiles, the others wait for it in their next collective. That is harmless until
      it takes longer than the process group's timeout, 10 minutes by default with NCCL.
    fix:
      - text: If the pause is expected, nothing needs to change. To hear only of longer ones, raise the limit.
        command: nccl-doctor run --hang-timeout {{ 2 * hang.seconds }} -- ...
  - for_each: hang in hangs if hang.kind != 'ending'
    when: hang.outcome == 'restarted'
    role: risk
    blame: hang.absent
    hosts: hang.absent_hosts
    affected: hang.waiting
    message: "The job hung until its launcher restarted it: {{ hang.whereabouts }}."
    evidence: [hang.telling_crowds]
    fix:
      - text: Find out why that line does not return. The restart has only hidden it.
  # Other rules speak for these.
  - for_each: hang in hangs if hang.kind != 'ending'
    when: hang.variants or hang.absent_finished or known(hang.absent_error) or hang.absent_gone
    role: silent
  - for_each: hang in hangs if hang.kind != 'ending'
    when: hang.absent_are_behind and (hang.fatal or any([known(wait.timeout_seconds) for wait in job.waits]))
    role: cause
    confidence: certain
    title: "{{ 'A rank never reached the rendezvous' if hang.in_rendezvous else 'A rank never reached the collective' }}"
    blame: hang.absent
    hosts: hang.absent_hosts
    affected: hang.waiting
    effect: [hangs-job, blocks-rendezvous, hangs-until-killed]
    message: "No collective for {{ hang.seconds }} s: {{ hang.whereabouts }}."
    evidence: [hang.telling_crowds]
    fix:
      - text: >-
          Find out why {{ ranks(hang.absent) }} {{ pick(hang.absent, 'does', 'do') }} not get past {{
          first(hang.telling_crowds).at.place or 'that point' }}. The ranks that wait are only victims.
      - text: >-
          If that is work which only some ranks do and which ends (saving, evaluating), do it on all ranks or in the
          background. If it is a branch, make sure that every rank calls every collective.
  - for_each: hang in hangs if hang.kind != 'ending'
    when: hang.fatal and hang.absent
    role: cause
    confidence: likely
    title: "{{ 'A rank never reached the rendezvous' if hang.in_rendezvous else 'A rank never reached the collective' }}"
    blame: hang.absent
    hosts: hang.absent_hosts
    affected: hang.waiting
    effect: [hangs-job, blocks-rendezvous, hangs-until-killed]
    message: >-
      {{ 'At every look in' if hang.kind == 'snapshot' else 'No collective for' }} {{ hang.seconds }} s: {{ hang.whereabouts }}.
    evidence: [hang.telling_crowds]
    fix:
      - when: "'frozen' in hang.crowds.activity"
        text: A signal or a debugger has suspended the process. If that was not meant, let it go on, on its host.
        command: kill -CONT {{ hang.absent_pid }}
      - text: >-
          Find out why {{ ranks(hang.absent) }} {{ pick(hang.absent, 'does', 'do') }} not get past {{
          first(hang.telling_crowds).at.place or 'that point' }}. The ranks that wait are only victims.
      - text: If it is inside a native library, see where, on its host.
        command: py-spy dump --native --pid {{ hang.absent_pid }}
  - for_each: hang in hangs if hang.kind != 'ending'
    when: hang.fatal and hang.kind != 'snapshot' and len(hang.unseen) == 1 and not hang.in_rendezvous and not hang.circular
    role: cause
    confidence: possible
    blame: hang.unseen
    affected: hang.waiting
    message: >-
      No collective for {{ hang.seconds }} s: {{ hang.whereabouts }}. Only {{ ranks(hang.unseen) }} is not seen waiting,
      as no doctor here watches it.
    evidence: [hang.telling_crowds]
    fix:
      - text: Read the report on that rank's host, or give all hosts one shared --dir.
  - for_each: hang in hangs if hang.kind != 'ending'
    when: hang.absent_are_behind and any(watches.exit_status)
    role: risk
    title: Ranks were waiting for another when the job ended
    blame: hang.absent
    hosts: hang.absent_hosts
    affected: hang.waiting
    effect: hangs-job
    message: "When the job ended, it had issued no collective for {{ hang.seconds }} s: {{ hang.whereabouts }}."
    evidence: [hang.telling_crowds]
    fix:
      - text: If the job was stopped because it seemed to hang, that is the line to look at.
why: >-
  A collective finishes only when every rank of its group has called it. The ranks that time out are the victims: they
  called it and waited. The rank to look at is the one that did not, because it was stuck in something else (a data
  loader, a checkpoint, a lock, a slow file system) or took another path through the code.
fix:
  - text: >-
      Find what that rank does after its last collective. Look for work or an `if` that only it has: saving, evaluating,
      logging, a skipped batch. Every rank must call every collective.
  - text: To see the very line, run the job under watch. It shows each rank's stack during the hang.
    command: nccl-doctor run -- YOUR_COMMAND
examples:
  - log: "W horovod/common/operations.cc:588] HorovodAllreduce_grad_0 [missing ranks: 1, 3]"
    expect: cause
    ranks: [1, 3]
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
    says: Ranks 0 and 1 wait
  - facts: {jobs: [{waits: [{waiting: [0, 1], absent: [2], unseen: [2], all_others_wait: true}]}]}
    expect: cause
    says: rank 2 left no trace
  - log: "RuntimeError: [Rank 0]: Ranks 1, 3 failed to pass monitoredBarrier in 5000 ms"
    expect: cause
    ranks: [1, 3]
  - log:
      - "RuntimeError: [1] is setting up NCCL communicator and retrieving ncclUniqueId from [0] via c10d key-value store by key '0', but store->get('0') got error: Socket Timeout"
      - "[rank2]: torch.distributed.DistBackendError: [2] is setting up NCCL communicator and retrieving ncclUniqueId from [0] via c10d key-value store by key '0', but store->get('0') got error: wait timeout after 600000ms, keys: //worker/attempt_0/default_pg/0//cuda//0"
    expect: cause
    ranks: [0]
  - log: |
      Not all ranks joining collective, sequence number: 12
      missing ranks: {2, 5}
    expect: cause
    ranks: [2, 5]
  - log: |
      RuntimeError: [Rank 0]: Rank 1 failed to pass monitoredBarrier in 5000 ms
       Original exception:
      [gloo/transport/tcp/pair.cc:598] Connection closed by peer [10.0.0.2]:4000
    expect: silent
  - facts: {jobs: [{waits: [{waiting: [0, 1], absent: [2], absent_died: true, all_others_wait: true}]}]}
    expect: silent
  # Rank 1 is missing from the excerpt, but so may be others: nothing says how many ranks there are.
  - log: |
      [rank0]:[E ProcessGroupNCCL.cpp:523] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600010 milliseconds before timing out.
      [rank2]:[E ProcessGroupNCCL.cpp:523] [Rank 2] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600010 milliseconds before timing out.
    expect: silent
  # `probe`
  - facts: {probe: {experiments: [{outcome: hung, ranks: [{rank: 0, stage: rendezvous, outcome: hung}, {rank: 1, stage: import, outcome: stopped}]}]}}
    expect: cause
    ranks: [1]
    says: stopped by a signal
  - facts: {probe: {experiments: [{outcome: hung, timeout: 60, ranks: [{rank: 0, stage: rendezvous, outcome: hung}, {rank: 1, stage: CUDA, outcome: hung}]}]}}
    expect: cause
    ranks: [1]
    says: still in stage CUDA
  - facts: {probe: {experiments: [{outcome: hung, ranks: [{rank: 0, stage: import, outcome: hung}, {rank: 1, stage: import, outcome: hung}]}]}}
    expect: silent
  # `run`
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
    says: ranks 0, 1, 3 wait in all_reduce at train.py:88; rank 2 is in load_batch at data.py:17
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
  - facts:
      watches:
        - exit_status: 0
          overcome:
            - {is_hang: true, seconds: 200, outcome: recovered, positions: [{rank: 1, activity: collective, world_size: 2}, {rank: 0}]}
    expect: risk
    says: recovered from a pause of 200 s
  - facts:
      watches:
        - exit_status: 0
          overcome:
            - {is_hang: true, seconds: 600, outcome: restarted, positions: [{rank: 1, activity: collective, world_size: 2}, {rank: 0}]}
    expect: risk
    says: restarted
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
