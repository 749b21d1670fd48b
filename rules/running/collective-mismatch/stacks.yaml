format: 2
id: collective-mismatch/stacks
title: The ranks wait in different collectives
for_each: hang in job.hangs
when: hang.from_stacks and len(hang.locations) > 1 and all(hang.locations.waits)
role: cause
confidence: possible
effect: [stalls-rank, hangs-until-killed]
evidence: hang.lines
message: In these stacks, {{ hang.whereabouts }}. If they stay there, the ranks have taken different paths through the code.
fix:
  - text: >-
      Find the `if`, the early exit or the uneven number of batches at which these stacks part. Every rank must call the
      same collectives in the same order.
  - text: Stacks do not show groups, and a pipeline's stages differ by design. `run` compares the calls themselves.
    command: nccl-doctor run -- YOUR_COMMAND
examples:
  - log: |
      Thread 41 (active): "MainThread"
          all_reduce (torch/distributed/distributed_c10d.py:2806)
          <module> (train.py:88)
      Thread 42 (active): "MainThread"
          barrier (torch/distributed/distributed_c10d.py:4551)
          <module> (train.py:97)
    expect: cause
    says: barrier at train.py:97
  - log: |
      Thread 41 (active): "MainThread"
          all_reduce (torch/distributed/distributed_c10d.py:2806)
          <module> (train.py:88)
    expect: silent
