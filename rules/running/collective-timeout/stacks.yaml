format: 2
id: collective-timeout/stacks
title: Every stack waits at the same place
for_each: hang in job.hangs
when: hang.from_stacks and len(hang.locations) == 1 and hang.locations[0].activity == 'collective'
role: symptom
affected: hang.victims
evidence: hang.lines
effect: hangs-until-killed
message: >-
  In these stacks, {{ hang.whereabouts }}. A rank that waits is a victim: the cause is a rank that is not shown, or the
  path between the GPUs.
fix:
  - text: Dump every rank on every host, and look for one that is elsewhere or gone.
    command: for pid in $(nvidia-smi --query-compute-apps=pid --format=csv,noheader); do py-spy dump --pid $pid; done
  - text: If all are here, test the links without your code. If the test hangs, it finds the setting that makes it pass.
    command: nccl-doctor probe --gpus all
examples:
  - log: |
      Thread 41 (active): "MainThread"
      Thread 42 (active): "MainThread"
          synchronize (torch/cuda/__init__.py:1040)
          <module> (train.py:88)
    expect: symptom
    says: 2 processes wait in synchronize at train.py:88
  - log: |
      Thread 41 (active): "MainThread"
          <module> (train.py:88)
    expect: silent
