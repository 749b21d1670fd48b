format: 2
id: device-not-set
title: No rank selects its own GPU
stage: init
action: fix-code
effect: [ends-process, shares-gpu, crowds-gpu]
for_each: checked in scripts, choice in checked.device_choices if choice.kind == 'default' and choice.gpus_shared
explains: [tensor-on-wrong-device]
cases:
  - when: choice.mask_size == 1
    role: silent
  - when: known(choice.selected_later_at)
    role: cause
    title: The GPU is selected too late
    effect: [ends-process, shares-gpu]
    message: This line runs before the process selects its GPU, so on every rank it uses GPU 0.
    evidence: [choice.at, choice.selected_later_at, choice.shared_at]
    fix:
      - text: Select the device first.
        code: |
          {{ choice.selected_later_at.code }}
          {{ choice.at.code }}
  - when: choice.per_node > 1
    role: cause
    effect: [ends-process, shares-gpu, crowds-gpu]
    message: >-
      This line uses the current GPU, and nothing has selected one. All {{ choice.per_node }} processes of a machine end
      up on GPU 0.
    evidence: [choice.at, choice.shared_at, choice.launch_at]
  - role: risk
    effect: shares-gpu
    message: >-
      This line uses the current GPU, and nothing has selected one. With several processes on a machine, they all end up
      on GPU 0.
    evidence: [choice.at, choice.shared_at]
why: >-
  Every process starts with GPU 0 as its current device, and "cuda" or .cuda() without a number means the current
  device. torchrun does not change it. NCCL refuses two ranks on one GPU. From torch 2.15 the group binds itself to
  the GPU of LOCAL_RANK, and refuses tensors on any other.
fix:
  - text: Select the GPU at the start of each process, before any other CUDA work.
    code: |
      device = torch.device("cuda", {{ choice.local_index or 'int(os.environ["LOCAL_RANK"])' }})
      torch.cuda.set_device(device)
      dist.init_process_group("nccl", device_id=device)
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
