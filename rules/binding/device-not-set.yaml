format: 1
id: device-not-set
title: No rank selects its own GPU
stage: init
action: fix-code
effect: [ends-process, shares-gpu, crowds-gpu]
cases:
  - for_each: checked in scripts, choice in checked.device_choices if choice.kind == 'default' and choice.gpus_shared
    when: choice.mask_size == 1
    role: silent
  - for_each: checked in scripts, choice in checked.device_choices if choice.kind == 'default' and choice.gpus_shared
    when: known(choice.selected_later_at)
    role: cause
    title: The GPU is selected too late
    effect: [ends-process, shares-gpu]
    explains: [tensor-on-wrong-device]
    message: This line runs before the process selects its GPU, so on every rank it uses GPU 0.
    evidence: [choice.at, choice.selected_later_at, choice.shared_at]
    fix:
      - text: Select the device first.
        code: |
          {{ choice.selected_later_at.code }}
          {{ choice.at.code }}
  - for_each: checked in scripts, choice in checked.device_choices if choice.kind == 'default' and choice.gpus_shared
    when: choice.per_node > 1
    role: cause
    effect: [ends-process, shares-gpu, crowds-gpu]
    explains: [tensor-on-wrong-device]
    message: >-
      This line uses the current GPU, and nothing has selected one. All {{ choice.per_node }} processes of a machine
      end up on GPU 0.
    evidence: [choice.at, choice.shared_at, choice.launch_at]
  - for_each: checked in scripts, choice in checked.device_choices if choice.kind == 'default' and choice.gpus_shared
    role: risk
    effect: shares-gpu
    explains: [tensor-on-wrong-device]
    message: >-
      This line uses the current GPU, and nothing has selected one. With several processes on a machine, they all end
      up on GPU 0.
    evidence: [choice.at, choice.shared_at]
  # `run`
  # With one GPU there is nothing to select: a mask for each rank, or an explicit cuda:0, shows that this is meant.
  - for_each: watch in watches if watch.kind == 'run', gpu in watch.shared_gpus if not all(gpu.processes.selected), process in gpu.processes[-1:]
    when: >-
      process.visible_gpus == 1 and (known(process.mask_change) or 'CUDA_VISIBLE_DEVICES' in process.settings.name
      or (not gpu.nccl_clash and matches(process.first_use.text or '', 'cuda:0|cuda.0.')))
    role: silent
  - for_each: watch in watches if watch.kind == 'run', gpu in watch.shared_gpus if not all(gpu.processes.selected), process in gpu.processes[-1:]
    when: not any(gpu.processes.selected) and (gpu.nccl_clash or (process.visible_gpus > 1 and not watch.failed))
    role: cause
    confidence: certain
    title: No rank selects its own GPU
    stage: init
    action: fix-code
    affected: gpu.processes.rank
    blame: gpu.processes[1:].rank
    message: >-
      {{ ranks(gpu.processes.rank) }} never select a GPU, so they all work on cuda:{{ process.device }}, from {{
      (process.first_use or process.joined_at).place or 'their first use of CUDA' }} on.{{ ' This machine also has only '
      + plural(process.visible_gpus, 'GPU') + ' for them.' if process.visible_gpus < len(watch.ranks) else '' }}
    evidence: [process.first_use, process.joined_at]
    fix:
      - text: Have each rank select its GPU, before init_process_group and before any tensor goes to CUDA.
        code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
      - when: process.visible_gpus < len(watch.ranks)
        text: Start at most {{ plural(process.visible_gpus, 'process', 'processes') }} on this machine.
  - for_each: watch in watches if watch.kind == 'run', gpu in watch.shared_gpus if not all(gpu.processes.selected), process in gpu.processes[-1:]
    when: not any(gpu.processes.selected)
    role: risk
    confidence: certain
    title: No rank selects its own GPU
    stage: init
    action: fix-code
    affected: gpu.processes.rank
    effect: crowds-gpu
    message: >-
      {{ ranks(gpu.processes.rank) }} never select a GPU, so they all work on cuda:{{ process.device }}, from {{
      (process.first_use or process.joined_at).place or 'their first use of CUDA' }} on, however many GPUs a machine has.
    evidence: [process.first_use, process.joined_at]
    fix:
      - text: Have each rank select its GPU, before init_process_group and before any tensor goes to CUDA.
        code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
why: >-
  Every process starts with GPU 0 as its current device, and "cuda" or .cuda() without a number means the current
  device. Neither torchrun nor init_process_group changes it. NCCL refuses two ranks on one GPU.
fix:
  - text: Select the GPU at the start of each process, before any other CUDA work.
    code: torch.cuda.set_device({{ choice.local_index or 'int(os.environ["LOCAL_RANK"])' }})
examples:
  - files:
      train.py: |
        import torch, torch.distributed as dist
        dist.init_process_group("nccl")
        dist.all_reduce(torch.ones(1).cuda())
    expect: risk
    line: 3
  - files:
      job.sh: torchrun --nproc-per-node 4 train.py
      train.py: |
        import torch, torch.distributed as dist
        dist.init_process_group("nccl")
        dist.all_reduce(torch.ones(1).cuda())
    expect: cause
    says: All 4 processes
  - files:
      train.py: |
        import os, torch, torch.distributed as dist
        dist.init_process_group("nccl")
        total = torch.ones(1).cuda()
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        dist.all_reduce(total)
    expect: cause
    says: before the process selects its GPU
  - files:
      train.py: |
        import os, torch, torch.distributed as dist
        os.environ["CUDA_VISIBLE_DEVICES"] = "3"
        dist.init_process_group("nccl")
        dist.all_reduce(torch.ones(1).cuda())
    expect: silent
  # `run`
  - facts:
      watches:
        - processes:
            - {rank: 0, backends: [nccl], visible_gpus: 2, uuids: [GPU-a, GPU-b], groups: [{count: 1}], contexts: [0], first_use: {file: train.py, line: 9}}
            - {rank: 1, backends: [nccl], visible_gpus: 2, uuids: [GPU-a, GPU-b], groups: [{count: 1}], contexts: [0], first_use: {file: train.py, line: 9}}
    expect: cause
    ranks: [1]
    line: 9
  - facts:
      watches:
        - processes:
            - {rank: 0, backends: [gloo], visible_gpus: 1, uuids: [GPU-a], groups: [{count: 1}], contexts: [0], first_use: {file: train.py, line: 9}}
            - {rank: 1, backends: [gloo], visible_gpus: 1, uuids: [GPU-a], groups: [{count: 1}], contexts: [0], first_use: {file: train.py, line: 9}}
    expect: risk
  - facts:
      watches:
        - processes:
            - {rank: 0, backends: [gloo], visible_gpus: 1, uuids: [GPU-a], groups: [{count: 1}], contexts: [0], first_use: {text: 'model.to("cuda:0")'}}
            - {rank: 1, backends: [gloo], visible_gpus: 1, uuids: [GPU-a], groups: [{count: 1}], contexts: [0], first_use: {text: 'model.to("cuda:0")'}}
    expect: silent
  - facts:
      watches:
        - processes:
            - {rank: 0, backends: [nccl], visible_gpus: 2, uuids: [GPU-a, GPU-b], groups: [{count: 1}], contexts: [0]}
            - {rank: 1, backends: [nccl], visible_gpus: 2, uuids: [GPU-a, GPU-b], contexts: [1]}
    expect: silent
