format: 2
id: hang-at-init/stacks
title: The ranks wait while setting up their communicator
for_each: hang in job.hangs
when: hang.from_stacks and all(location.activity == 'rendezvous' for location in hang.locations)
role: cause
confidence: possible
effect: hangs-until-killed
affected: hang.victims
evidence: hang.lines
message: >-
  In these stacks, {{ hang.whereabouts }}. Either a rank that is not shown never came, or the first data does not get
  through between the GPUs or hosts.
fix:
  - when: any(matches(file, 'allreduce|all_reduce|symm') for location in hang.locations for file in location.frames.file)
    text: >-
      They set up the engine's own all-reduce, which bypasses NCCL. Turn it off: --disable-custom-all-reduce, FlashInfer's
      all-reduce fusion, and in vLLM VLLM_ALLREDUCE_USE_SYMM_MEM=0.
  - text: >-
      Test NCCL without your code; for several hosts, add --join under your launcher. If the test hangs, it finds the
      setting that makes it pass, such as another NCCL_SOCKET_IFNAME or NCCL_P2P_DISABLE=1.
    command: nccl-doctor probe --gpus all
  - text: If it passes, check that every host started its ranks, and read NCCL's log of all of them.
    command: NCCL_DEBUG=INFO YOUR_COMMAND
examples:
  - log: |
      Thread 41 (active): "MainThread"
      Thread 42 (active): "MainThread"
          init_process_group (torch/distributed/distributed_c10d.py:1714)
          <module> (train.py:20)
    expect: cause
    says: 2 processes wait in init_process_group at train.py:20
  - log: |
      Thread 41 (active): "MainThread"
          <module> (train.py:88)
    expect: silent
  - log: |
      Thread (active): "MainThread"
          rendezvous (torch/distributed/_symmetric_memory/__init__.py:9)
          warm_up (engine.py:4)
    expect: cause
    advises: fusion
