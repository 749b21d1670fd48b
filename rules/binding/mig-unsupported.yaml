format: 2
id: mig-unsupported
title: NCCL cannot join these MIG slices
stage: init
action: fix-setup
effect: [ends-process, picks-missing-gpu, shares-gpu]
log:
  named:
    - 'MIG (?:is|mode is|devices are|instances are) not supported|does not support MIG'
  effect:
    - 'Duplicate GPU detected|Multiple [Rr]anks (?:are|detected) using the same GPU'
    - '(?:CUDA|HIP) error: invalid device ordinal|: invalid device ordinal at|device >= 0 && device < num_gpus'
  nvml:
    - 'nvmlDevice\w+\([^)]{0,50}\) failed: Insufficient Permissions'
clues:
  mig:
    - 'MIG-[0-9a-fx]{4}|MIG-GPU-|MIG-\dg\.|g\.(?:5|6|10|12|20|24|40|80)gb\b|g\.(?:18|35|45|47|70|71|90)gb\b'
cases:
  - role: cause
    explains: [late-visible-devices, p2p-unsupported]
    cases:
      - when: log.kind == 'named' or (log.kind == 'effect' and clue.mig)
        message: >-
          The job runs on MIG slices. A process can use only one slice, and NCCL takes two slices of one GPU for the
          same GPU.
        evidence: clue.mig
      - when: log.kind == 'nvml'
        let:
          on_host: {when: known(log.host), text: " on {{ log.host }}"}
        confidence: possible
        message: >-
          NCCL was not allowed to query a GPU{{ on_host }}. That is usual for a MIG slice, or a GPU that the container
          or scheduler keeps from this job.
  - for_each: machine in machines
    let:
      no_slice_exists: machine.visible_gpus == 0 and not known(machine.mask)
      mig_gpus: "[gpu.index for gpu in machine.gpus if gpu.mig]"
    when: any(gpu.mig and (gpu.visible or no_slice_exists) for gpu in machine.gpus)
    title: NCCL cannot join MIG slices
    message: MIG mode is on for GPU {{ mig_gpus }}, so a process sees one slice at most.
    why: >-
      MIG cuts a GPU into isolated slices that cannot exchange data directly, and NCCL takes two slices of one GPU for a
      duplicate.
    fix:
      - text: Ask for whole GPUs, or have an administrator turn MIG off.
        command: sudo nvidia-smi -i {{ mig_gpus }} -mig 0
      - text: Use the gloo backend.
        cost: All traffic goes through host memory.
    cases:
      - when: machine.launch.nproc > 1 or machine.visible_gpus == 0
        role: cause
        effect: [hides-gpu, picks-missing-gpu, shares-gpu]
      - role: risk
why: >-
  MIG cuts one GPU into isolated slices. They have no direct path to each other, and NCCL supports them only
  experimentally, in its newest releases.
fix:
  - text: Ask for whole GPUs, or run a single process on one slice.
  - text: On your own machine, turn MIG off.
    command: sudo nvidia-smi -mig 0
  - text: To test distributed code on slices, use the gloo backend.
    cost: Much slower, and some collectives are missing.
refs:
  - https://github.com/NVIDIA/nccl/issues/1716
examples:
  - log:
      - 'RuntimeError: NCCL does not support MIG devices'
      - |
        NVIDIA A100-SXM4-40GB MIG 3g.20gb
        RuntimeError: CUDA error: invalid device ordinal
      - 'node1:41:52 [0] misc/nvmlwrap.cc:143 NCCL WARN nvmlDeviceGetHandleByIndex(0) failed: Insufficient Permissions'
      - |
        CUDA_VISIBLE_DEVICES=MIG-0a1b2c3d-0000-1111-2222-333344445555
        node1:41:52 [0] init.cc:521 NCCL WARN Duplicate GPU detected : rank 0 and rank 1 both on CUDA device 3b000
    expect: cause
  - log: 'node1:41:52 [0] init.cc:521 NCCL WARN Duplicate GPU detected : rank 0 and rank 1 both on CUDA device 3b000'
    expect: silent
  - facts:
      machines:
        - {launch: {nproc: 2, sources: {nproc: --nproc 2}}, visible_gpus: 1, gpus: [{cuda_index: 0, mig: true}]}
    expect: cause
  - facts: {machines: [{visible_gpus: 1, gpus: [{cuda_index: 0, mig: true}]}]}
    expect: risk
  - facts: {machines: [{visible_gpus: 1, gpus: [{mig: true}, {index: 1, cuda_index: 0, mig: false}]}]}
    expect: silent
