format: 2
id: device-not-set/in-process
title: No rank selects its own GPU
for_each: watch in watches if watch.kind == 'run', gpu in watch.shared_gpus if not all(gpu.processes.selected), process in gpu.processes[-1:]
let:
  who: ranks(gpu.processes.rank)
  first_use: (process.first_use or process.joined_at).place or 'their first use of CUDA'
  none_selects: not any(gpu.processes.selected)
  job_sets_mask: known(process.mask_change) or 'CUDA_VISIBLE_DEVICES' in process.settings.name
  names_gpu_0: matches(process.first_use.text or '', 'cuda:0|cuda.0.')
  too_few_gpus: process.visible_gpus < len(watch.ranks)
confidence: certain
affected: gpu.processes.rank
evidence: [process.first_use, process.joined_at]
cases:
  # With one GPU there is nothing to select: a mask for each rank, or an explicit cuda:0, shows that this is meant.
  - when: process.visible_gpus == 1 and (job_sets_mask or (names_gpu_0 and not gpu.nccl_clash))
    role: silent
  - when: none_selects and (gpu.nccl_clash or (process.visible_gpus > 1 and not watch.failed))
    role: cause
    blame: gpu.processes[1:].rank
    message:
      - "{{ who }} never select a GPU, so they all work on cuda:{{ process.device }}, from {{ first_use }} on."
      - when: too_few_gpus
        text: This machine also has only {{ plural(process.visible_gpus, 'GPU') }} for them.
    fix:
      - text: Have each rank select its GPU, before init_process_group and before any tensor goes to CUDA.
        code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
      - when: too_few_gpus
        text: Start at most {{ plural(process.visible_gpus, 'process', 'processes') }} on this machine.
  - when: none_selects
    role: risk
    effect: crowds-gpu
    message: >-
      {{ who }} never select a GPU, so they all work on cuda:{{ process.device }}, from {{ first_use }} on, however many
      GPUs a machine has.
    fix:
      - text: Have each rank select its GPU, before init_process_group and before any tensor goes to CUDA.
        code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
examples:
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
