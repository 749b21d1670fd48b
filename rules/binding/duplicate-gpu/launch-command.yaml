format: 2
id: duplicate-gpu/launch-command
title: More processes than GPUs
stage: launch
cases:
  - for_each: checked in scripts, launch in checked.launches if launch.per_launcher > launch.gpus > 0
    let:
      may_be_any_program: launch.launcher in ['python', 'srun', 'mpirun'] and launch.uses_nccl is None
      limit: {when: launch.gpus_from == 'mask', text: CUDA_VISIBLE_DEVICES lists, else: the job asks for}
      can_rewrite: known(launch.per_launcher_at) and launch.launcher != 'accelerate'
    cases:
      - when: launch.uses_nccl == False or may_be_any_program
        role: silent
      - role: cause
        effect: [ends-process, picks-missing-gpu]
        message: >-
          This starts {{ launch.per_launcher }} processes on a machine, but {{ limit }} only
          {{ plural(launch.gpus, 'GPU') }}. NCCL needs one GPU for each rank.
        fix:
          - when: can_rewrite
            text: Start one process for each GPU.
            code: "{{ launch.per_launcher_at.before }}{{ launch.gpus }}{{ launch.per_launcher_at.after }}"
          - text:
              when: can_rewrite
              text: Or give the job {{ launch.per_launcher }} GPUs on each machine.
              else: Start fewer, or give the job {{ launch.per_launcher }} GPUs on each machine.
  - for_each: checked in scripts, launch in checked.launches if launch.default_processes > launch.default_gpus > 0
    when: launch.uses_nccl != False or launch.uses_nccl is None
    role: risk
    effect: picks-missing-gpu
    message: >-
      With the script's own defaults, this starts {{ launch.default_processes }} processes on
      {{ plural(launch.default_gpus, 'GPU') }}. NCCL needs one GPU for each rank.
    fix:
      - text: Make the two numbers agree, or let the launcher count the GPUs.
        command: torchrun --nproc-per-node=gpu ...
evidence: [launch.at, launch.per_launcher_at, launch.gpus_at]
examples:
  - files:
      job.sh: CUDA_VISIBLE_DEVICES=2,3 torchrun --nproc-per-node 4 train.py
    expect: cause
    says: starts 4 processes on a machine, but CUDA_VISIBLE_DEVICES lists only 2 GPUs
  - files:
      job.sh: CUDA_VISIBLE_DEVICES=2,3 torchrun --nproc-per-node ${WORKERS:-4} train.py
    expect: risk
    says: starts 4 processes on 2 GPUs
  - files:
      job.sh: CUDA_VISIBLE_DEVICES=0 torchrun --nproc-per-node 4 train.py
      train.py: |
        import torch.distributed as dist
        dist.init_process_group("gloo")
    expect: silent
