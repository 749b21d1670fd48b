format: 2
id: rank-stalled/pause
title: The job stood still for a while, and went on
for_each: hang in job.pauses
role: risk
blame: hang.absent
hosts: hang.absent_hosts
affected: hang.victims
evidence: hang.lines
cases:
  - when: hang.outcome == 'restarted'
    title: The job hung until its launcher restarted it
    message: "The job hung until its launcher restarted it: {{ hang.whereabouts }}."
    fix:
      - text: Find out why that line does not return. The restart has only hidden it.
  - confidence: certain
    action: none
    message: "The job recovered from a pause of {{ hang.seconds }} s. At the time: {{ hang.whereabouts }}."
why: >-
  While one rank saves, evaluates or compiles, the others wait for it in their next collective. That is harmless until
  it takes longer than the process group's timeout, 10 minutes by default with NCCL.
fix:
  - text: If the pause is expected, nothing needs to change. To hear only of longer ones, raise the limit.
    command: nccl-doctor run --hang-timeout {{ 2 * hang.seconds }} -- ...
examples:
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
