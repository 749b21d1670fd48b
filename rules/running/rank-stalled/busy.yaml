format: 2
id: rank-stalled/busy
title: A rank is busy while the others wait for it
for_each: hang in job.hangs
when: hang.absent_work and hang.fatal and not known(hang.mismatch)
let:
  absent: ranks(hang.absent)
  line: first(hang.absent_locations).line.place or 'that place'
blame: hang.absent
hosts: hang.absent_hosts
affected: hang.victims
evidence: hang.lines
message:
  - "{{ hang.absent_whereabouts }}, while {{ hang.who_waits }}."
  - when: hang.timed_out
    text: That took longer than the process group's timeout.
    else: No collective has finished for {{ hang.seconds }} s, but this may be a long evaluation or checkpoint and no hang.
cases:
  - when: hang.timed_out or any(watches.exit_status)
    role: cause
    confidence: likely
  - role: risk
    confidence: possible
    action: none
    effect: []
fix:
  - text: >-
      If the work at {{ line }} is meant to take this long, share it among the ranks or give the others more time, with
      {{ job.stack.longer_timeout or '`timeout` in init_process_group' }}.
  - text: If it is not, {{ absent }} may be in a loop that never ends. Look at the loop around {{ line }}.
  - text: To hear only of longer pauses, raise the doctor's limit.
    command: nccl-doctor run --hang-timeout {{ 2 * hang.seconds }} -- ...
examples:
  - facts:
      watches:
        - standstill:
            is_hang: true
            positions:
              - {rank: 0, working: true, at: {file: train.py, line: 40, function: evaluate}, groups: [{count: 7}]}
              - {rank: 1, activity: collective, op: barrier, groups: [{count: 8}]}
    expect: risk
    says: Rank 0 is busy in evaluate at train.py:40, while rank 1 waits in barrier
  - facts:
      watches:
        - exit_status: 124
          standstill:
            is_hang: true
            outcome: killed
            positions: [{rank: 0, working: true, groups: [{count: 7}]}, {rank: 1, activity: collective, groups: [{count: 8}]}]
    expect: cause
    ranks: [0]
