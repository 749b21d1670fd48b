format: 2
id: duplicate-gpu/in-process
title: Two ranks use the same GPU
for_each: watch in watches, gpu in watch.shared_gpus, process in gpu.processes[-1:]
when: gpu.nccl_clash
let:
  who: ranks(gpu.processes.rank)
  selection: last(process.selections).at
  selected_at: {when: process.selections, text: ", selected at {{ selection.place }}"}
confidence: certain
blame: gpu.processes.rank
cases:
  - when: watch.exit_status == 0
    role: risk
    message: >-
      {{ who }} worked on the same GPU, cuda:{{ process.device }}{{ selected_at }}. The job got by, but NCCL refuses a
      collective between two such ranks.
    evidence: selection
  - role: cause
    message: >-
      {{ who }} work on the same GPU, cuda:{{ process.device }}{{ selected_at }}. This machine runs
      {{ plural(watch.ranks, 'rank') }}, and {{ process.label }} sees {{ plural(process.visible_gpus, 'GPU') }}.
    evidence: [selection, process.mask_change.at]
    fix:
      - when: process.visible_gpus < len(watch.ranks)
        text: Start one process for each GPU, or give the job more GPUs.
        command: torchrun --nproc-per-node {{ process.visible_gpus }} ...
      - text: Have each process select its own GPU before any other CUDA work.
        code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
examples:
  - facts:
      watches:
        - exit_status: 0
          processes:
            - {rank: 0, backends: [nccl], uuids: [GPU-a], bound_device: 0}
            - {rank: 1, backends: [nccl], uuids: [GPU-a], bound_device: 0}
    expect: risk
  - facts:
      watches:
        - processes:
            - {rank: 0, backends: [nccl], visible_gpus: 1, uuids: [GPU-a], current_device: 0, groups: [{count: 1}], selections: [{index: 0, at: {file: train.py, line: 7}}]}
            - {rank: 1, backends: [nccl], visible_gpus: 1, uuids: [GPU-a], current_device: 0, groups: [{count: 1}], selections: [{index: 0, at: {file: train.py, line: 7}}]}
    expect: cause
    says: selected at train.py:7
  - facts:
      watches:
        - processes:
            - {rank: 0, backends: [nccl], nccl_host_id: a, uuids: [GPU-a], current_device: 0, groups: [{count: 1}], selections: [{index: 0}]}
            - {rank: 1, backends: [nccl], nccl_host_id: b, uuids: [GPU-a], current_device: 0, groups: [{count: 1}], selections: [{index: 0}]}
    expect: silent
