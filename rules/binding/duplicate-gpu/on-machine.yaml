format: 2
id: duplicate-gpu/on-machine
title: More processes than GPUs on this machine
for_each: machine in machines
let:
  processes: machine.launch.nproc
  asked_by: machine.launch.sources['nproc']
  of_more: {when: len(machine.gpus) > machine.visible_gpus, text: " of the {{ len(machine.gpus) }} present"}
cases:
  - when: machine.gpu_per_rank or 'NCCL_HOSTID' in machine.env or machine.env['NCCL_MULTI_RANK_GPU_ENABLE'] == '1'
    role: silent
  - when: 0 < machine.visible_gpus < processes
    role: cause
    confidence: certain
    effect: picks-missing-gpu
    message: >-
      The job runs {{ processes }} processes here ({{ asked_by }}), but sees only
      {{ plural(machine.visible_gpus, 'GPU') }}{{ of_more }}.
    evidence:
      - {file: launch, text: "{{ asked_by }}"}
      - machine.setting['CUDA_VISIBLE_DEVICES']
why: >-
  NCCL needs a GPU of its own for each rank. The extra ranks either ask for a GPU that is not there ("invalid device
  ordinal") or share one ("Duplicate GPU detected").
fix:
  - when: machine.mask and len(machine.gpus) >= machine.launch.nproc
    text: If the other GPUs are yours to use, stop hiding them.
    command: unset CUDA_VISIBLE_DEVICES
  - text: Start one process for each GPU.
    command: torchrun --nproc-per-node {{ machine.visible_gpus }} train.py
examples:
  - facts:
      machines:
        - launch: {launcher: srun, rank: 1, nproc: 2}
          visible_gpus: 1
          settings: [{name: SLURM_GPUS_PER_TASK, value: '1'}]
    expect: silent
  - facts: {machines: [{launch: {nproc: 2, sources: {nproc: LOCAL_WORLD_SIZE=2}}, visible_gpus: 1}]}
    expect: cause
    says: 2 processes here (LOCAL_WORLD_SIZE=2), but sees only 1 GPU
  - facts: {machines: [{launch: {nproc: 2}, visible_gpus: 2}]}
    expect: silent
