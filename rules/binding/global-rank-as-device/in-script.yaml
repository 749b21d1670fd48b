format: 2
id: global-rank-as-device/in-script
title: The global rank is used as the GPU number
for_each: checked in scripts, choice in checked.device_choices if choice.kind == 'global-rank'
let:
  only_first_machine_failed: job.exits and all([end.rank == end.local_rank for end in job.exits])
cases:
  - when: choice.one_node_by_design and (job.multi_node is None or not job.multi_node)
    role: silent
  - when: job.multi_node == False or (only_first_machine_failed and (choice.multi_node is None or not choice.multi_node))
    role: risk
    message: The GPU is chosen by the global rank. That works on the first machine, as here, and fails on a second.
    evidence: [choice.at, choice.index_at]
  - when: (choice.multi_node and choice.is_proven) or job.multi_node
    let:
      several: choice.nodes if choice.nodes > 1 else 'several'
      count_on: {when: known(choice.per_node), text: "start at {{ choice.per_node }}", else: count on}
    role: cause
    effect: [ends-process, hides-gpu, picks-missing-gpu]
    explains: [tensor-on-wrong-device]
    message: >-
      The GPU is chosen by the global rank, and the job spans {{ several }} machines. On the second, the ranks
      {{ count_on }}, while its GPUs start at 0 again.
    evidence: [choice.at, choice.index_at, choice.launch_at, choice.also_at]
  - role: risk
    effect: picks-missing-gpu
    message: >-
      The GPU {{ 'is' if choice.is_proven else 'can be' }} chosen by the global rank. That works on one machine; on a
      second, the ranks count on while its GPUs start at 0 again.
    evidence: [choice.at, choice.index_at, choice.also_at]
fix:
  - text: Use the local rank, which starts at 0 on every machine.
    code: "{{ choice.with_local_index }}"
examples:
  - files:
      train.py: |
        import torch, torch.distributed as dist
        dist.init_process_group("nccl")
        torch.cuda.set_device(dist.get_rank())
    expect: risk
    line: 3
  - files:
      job.sh: torchrun --nnodes 2 --nproc-per-node 4 --rdzv-endpoint head:29400 train.py
      train.py: |
        import torch, torch.distributed as dist
        dist.init_process_group("nccl")
        torch.cuda.set_device(dist.get_rank())
    expect: cause
    says: the ranks start at 4
  - files:
      job.sh: torchrun --standalone --nproc-per-node 4 train.py
      train.py: |
        import torch, torch.distributed as dist
        dist.init_process_group("nccl")
        torch.cuda.set_device(dist.get_rank())
    expect: risk
  - files:
      train.py: |
        import torch, torch.distributed as dist
        dist.init_process_group("nccl", init_method="tcp://localhost:29500")
        torch.cuda.set_device(dist.get_rank())
    expect: silent
  - facts:
      jobs: [{multi_node: false}]
      scripts: [{device_choices: [{kind: global-rank, local_index: local_rank}]}]
    expect: risk
    says: as here
