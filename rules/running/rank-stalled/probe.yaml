format: 2
id: rank-stalled/probe
title: A rank of the probe never got as far as the others
for_each: hang in job.hangs
when: hang.source == 'probe'
role: cause
blame: hang.absent
hosts: hang.absent_hosts
affected: hang.victims
evidence: hang.lines
let:
  host: hang.absent_hosts or 'that host'
message: "{{ hang.who_waits }}; {{ hang.absent_whereabouts }}. The probe gave up after {{ hang.seconds }} s."
cases:
  - when: "'frozen' in hang.locations.activity"
    confidence: certain
    action: retry
    title: A rank was stopped from outside
    why: Every rank must take part in a collective. One that is suspended makes all others wait, without any error.
    fix:
      - text: Find what suspends processes here (SIGSTOP, a debugger, a scheduler's preemption), and run the probe again.
  - stage: init
    action: fix-setup
    why: A rank loads its libraries and opens its GPU alone. If it hangs there, the fault is on its host or its GPU.
    fix:
      - when: has(hang.locations.stage, 'CUDA')
        text: Look for driver errors on {{ host }}, and reset the GPU or reboot.
        command: sudo dmesg | grep -i xid
      - when: not has(hang.locations.stage, 'CUDA')
        text: Time the import on {{ host }}. A slow or stuck network file system is the usual reason.
        command: time python -c "import torch"
examples:
  - facts: {probe: {experiments: [{outcome: hung, ranks: [{rank: 0, stage: rendezvous, outcome: hung}, {rank: 1, stage: import, outcome: stopped}]}]}}
    expect: cause
    ranks: [1]
    says: rank 1 is suspended in stage import
  - facts: {probe: {experiments: [{outcome: hung, timeout: 60, ranks: [{rank: 0, stage: rendezvous, outcome: hung}, {rank: 1, stage: CUDA, outcome: hung}]}]}}
    expect: cause
    ranks: [1]
    says: still in stage CUDA
  - facts: {probe: {experiments: [{outcome: hung, ranks: [{rank: 0, stage: import, outcome: hung}, {rank: 1, stage: import, outcome: hung}]}]}}
    expect: silent
