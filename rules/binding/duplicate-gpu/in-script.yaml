format: 2
id: duplicate-gpu/in-script
title: Two ranks use the same GPU
role: cause
cases:
  - for_each: checked in scripts, choice in checked.device_choices if choice.gpus_shared
    let:
      mask_leaves_several: choice.mask_size is None or choice.mask_size > 1
    action: fix-code
    cases:
      # That is device-not-set.
      - when: choice.kind == 'default' and mask_leaves_several
        role: silent
      - when: choice.kind in ['constant', 'default']
        effect: [ends-process, crowds-gpu]
        message: >-
          All {{ choice.per_node or 'the' }} processes of a machine pick the same GPU here. NCCL needs one GPU for each
          rank.
        evidence: [choice.at, choice.mask_at, choice.shared_at, choice.launch_at, choice.also_at]
        fix:
          - when: choice.mask_size == 1
            text: Let the job see one GPU for each process, and select by the local rank.
            code: torch.cuda.set_device({{ choice.local_index }})
          - when: mask_leaves_several
            text: Have each process pick its GPU by its local rank.
            code: "{{ choice.with_local_index }}"
      - effect: ends-process
        message: >-
          {{ choice.per_node or 'The' }} ranks of a machine end up on {{ plural(choice.gpus_shared, 'GPU') }}. NCCL
          needs one GPU for each rank.
        evidence: [choice.launch_at if choice.spawns_too_many else choice.at, choice.at, choice.launch_at, choice.mask_at]
        fix:
          - when: choice.spawns_too_many
            text: Start {{ plural(choice.mask_size, 'process', 'processes') }}, or list {{ choice.per_node }} GPUs in the mask.
          - when: not choice.spawns_too_many
            text: Start no more processes on a machine than it has visible GPUs, and select by the local rank.
            code: "{{ choice.with_local_index }}"
          - text: To try the code with several ranks on one GPU, use the gloo backend.
            cost: Much slower, and some collectives are missing.
  - for_each: checked in scripts, choice in checked.device_choices if known(choice.highest)
    when: not choice.mask_per_rank and not choice.assumed
    cases:
      - when: >-
          choice.kind in ['local-rank', 'global-rank'] and choice.per_node > choice.visible and not
          choice.mask_from_launch
        title: More processes than GPUs
        effect: [ends-process, picks-missing-gpu]
        message: >-
          {{ choice.per_node }} processes run on a machine, but each sees only {{ plural(choice.visible, 'GPU') }}, so
          cuda:{{ choice.highest }} does not exist.
        evidence: [choice.at, choice.mask_at, choice.launch_at]
        fix:
          - text: Start {{ plural(choice.visible, 'process', 'processes') }}, or list {{ choice.per_node }} GPUs in the mask.
      - when: choice.kind == 'local-rank' and choice.per_node is None
        role: risk
        title: All the ranks are given one GPU
        action: fix-code
        effect: picks-missing-gpu
        message: >-
          Every process is limited to the same single GPU, and then picks its GPU by its local rank. That works with one
          process only.
        evidence: [choice.at, choice.mask_at]
        fix:
          - text: Remove the assignment to CUDA_VISIBLE_DEVICES, and choose the GPUs in the shell that starts the job.
examples:
  - files:
      train.py: |
        import torch, torch.distributed as dist
        dist.init_process_group("nccl")
        dist.all_reduce(torch.ones(1, device="cuda:0"))
    expect: cause
    line: 3
  - files:
      train.py: |
        import torch, torch.distributed as dist
        dist.init_process_group("nccl")
        dist.all_reduce(torch.ones(1, device="cuda"))
    expect: silent
  - files:
      train.py: |
        """torchrun --nproc-per-node 4 train.py"""
        import torch, torch.distributed as dist
        dist.init_process_group("nccl")
        dist.all_reduce(torch.ones(1, device=dist.get_rank() % 2))
    expect: cause
    says: 4 ranks of a machine end up on 2 GPUs
  - files:
      train.py: |
        """torchrun --nproc-per-node 4 train.py"""
        import os, torch
        os.environ["CUDA_VISIBLE_DEVICES"] = "0,1"
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    expect: cause
    says: cuda:3 does not exist
  - files:
      train.py: |
        import os, torch
        os.environ["CUDA_VISIBLE_DEVICES"] = "0"
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    expect: risk
