format: 1
id: global-rank-as-device
title: The global rank is used as the GPU number
stage: init
action: fix-code
effect: [ends-process, picks-missing-gpu]
log:
  ordinal:
    - '(?:CUDA|HIP) error: invalid device ordinal|: invalid device ordinal at'
  named:
    - 'device_id cuda:(?P<index>\d+) is out of range'
    - 'Inconsistent compute device and .?device_id.? on rank (?P<who>\d+): cuda:\d+ vs cuda:(?P<index>\d+)'
cases:
  # GPU 0 always exists, so the first process of a machine can fail only if it uses some other number.
  - when: log.kind == 'ordinal' and log.local_rank == 0 and log.rank > 0
    role: cause
    confidence: likely
    message: >-
      Rank {{ log.rank }} is the first process on its machine, and even it asked for a GPU that is not there. So the
      script selects the GPU by the global rank, which works only on the first machine.
  - when: >-
      log.kind == 'ordinal' and any([end.local_rank == 0 and end.rank > 0 and end.code == 1 for end in job.exits]) and
      not has(unique(logs.rank), 0)
    role: cause
    confidence: likely
    message: >-
      On a machine after the first, even the first process asked for a GPU that is not there. So the script selects
      the GPU by the global rank, which works only on the first machine.
  - when: >-
      log.kind == 'ordinal' and log.rank >= 8 and min(unique(logs.rank)) % 8 == 0 and min(unique(logs.rank)) > 0 and
      log.local_rank is None
    role: cause
    confidence: possible
    message: >-
      The first rank to ask for a missing GPU is rank {{ min(unique(logs.rank)) }}. With 8 GPUs to a machine it is the
      first process of a later one, so the script seems to select the GPU by the global rank.
  - when: >-
      log.kind == 'named' and ((int(log.index) == log.rank and log.rank != log.local_rank) or (log.index == log.who
      and int(log.index) >= 8))
    role: cause
    confidence: likely
    explains: [tensor-on-wrong-device]
    message: A rank asked for cuda:{{ log.index }}, which is its number in the whole job and not on its machine.
  # `check`
  - for_each: checked in scripts, choice in checked.device_choices if choice.kind == 'global-rank'
    when: choice.multi_node == False and (job.multi_node is None or not job.multi_node)
    role: silent
  - for_each: checked in scripts, choice in checked.device_choices if choice.kind == 'global-rank'
    when: >-
      job.multi_node == False or (job.exits and (choice.multi_node is None or not choice.multi_node) and all([end.rank == end.local_rank for end
      in job.exits]))
    role: risk
    message: The GPU is chosen by the global rank. That works on the first machine, as here, and fails on a second.
    evidence: [choice.at, choice.index_at]
    fix:
      - text: Use the local rank, which starts at 0 on every machine.
        code: "{{ choice.with_local_index }}"
  - for_each: checked in scripts, choice in checked.device_choices if choice.kind == 'global-rank'
    when: choice.multi_node or job.multi_node
    role: cause
    confidence: likely
    effect: [ends-process, hides-gpu, picks-missing-gpu]
    explains: [tensor-on-wrong-device]
    message: >-
      The GPU is chosen by the global rank, and the job spans {{ choice.nodes if known(choice.nodes) and choice.nodes > 1
      else 'several' }} machines. On the second, {{ 'the ranks start at ' + str(choice.per_node) if
      known(choice.per_node) else 'the ranks count on' }}, while its GPUs start at 0 again.
    evidence: [choice.at, choice.index_at, choice.launch_at, choice.also_at]
    fix:
      - text: Use the local rank, which starts at 0 on every machine.
        code: "{{ choice.with_local_index }}"
  - for_each: checked in scripts, choice in checked.device_choices if choice.kind == 'global-rank'
    role: risk
    effect: picks-missing-gpu
    message: >-
      The GPU is chosen by the global rank. That works on one machine; on a second, the ranks count on while its GPUs
      start at 0 again.
    evidence: [choice.at, choice.index_at, choice.also_at]
    fix:
      - text: Use the local rank, which starts at 0 on every machine.
        code: "{{ choice.with_local_index }}"
  # `run`
  - for_each: watch in watches, process in watch.ranks, choice in [process.refused]
    when: process.rank == choice.index >= process.visible_gpus > process.local_rank
    role: cause
    confidence: certain
    blame: process.rank
    message: >-
      {{ choice.at.place }} selects GPU {{ choice.index }} in rank {{ process.rank }}, whose local rank is {{
      process.local_rank }}. Its machine has only {{ plural(process.visible_gpus, 'visible GPU') }}.
    evidence: [choice.at]
  - for_each: watch in watches, process in watch.ranks[:1]
    when: process.selections and all([p.current_device == p.rank != p.local_rank for p in watch.ranks])
    role: risk
    confidence: possible
    blame: watch.ranks.rank
    message: >-
      {{ last(process.selections).at.place }} selects GPU {{ process.current_device }} in rank {{ process.rank }}, whose local
      rank is {{ process.local_rank }}. That works only while a machine has as many GPUs as the job has ranks.
    evidence: [last(process.selections).at]
why: >-
  RANK and dist.get_rank() count the processes of the whole job, but GPU numbers start at 0 again on every machine.
  The two agree on the first machine, so the mistake shows only when a second one joins.
fix:
  - text: 'Use the local rank wherever a GPU is named: set_device, .to(), device_ids, map_location.'
    code: |
      local_rank = int(os.environ["LOCAL_RANK"])
      torch.cuda.set_device(local_rank)
  - text: Without torchrun, the local rank is SLURM_LOCALID under srun and OMPI_COMM_WORLD_LOCAL_RANK under mpirun.
refs:
  - https://github.com/meta-llama/llama-cookbook/issues/90
examples:
  - log: '[default0]:[rank8]: RuntimeError: CUDA error: invalid device ordinal'
    expect: cause
    says: Rank 8 is the first process
  - log:
      - |
        RuntimeError: CUDA error: invalid device ordinal
        RuntimeError: CUDA error: invalid device ordinal
        Failures:
        [1]:
          host      : node2
          rank      : 3 (local_rank: 1)
          exitcode  : 1 (pid: 71)
        Root Cause (first observed failure):
        [0]:
          host      : node2
          rank      : 2 (local_rank: 0)
          exitcode  : 1 (pid: 70)
      - '[default1]:[rank9]: ValueError: device_id cuda:9 is out of range.'
      - 'ValueError: Inconsistent compute device and `device_id` on rank 9: cuda:1 vs cuda:9'
    expect: cause
  - log: '[default3]:[rank3]: RuntimeError: CUDA error: invalid device ordinal'
    expect: silent
  - log: |
      [rank8]: RuntimeError: CUDA error: invalid device ordinal
      [rank9]: RuntimeError: CUDA error: invalid device ordinal
    expect: cause
    says: rank 8
  - log: |
      [rank6]: RuntimeError: CUDA error: invalid device ordinal
      [rank8]: RuntimeError: CUDA error: invalid device ordinal
    expect: silent
  # `check`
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
    expect: silent
  - facts:
      jobs: [{multi_node: false}]
      scripts: [{device_choices: [{kind: global-rank, local_index: local_rank}]}]
    expect: risk
    says: as here
  # `run`
  - facts:
      watches:
        - processes:
            - {rank: 8, local_rank: 0, visible_gpus: 8, selections: [{index: 8, error: invalid device ordinal, at: {file: train.py, line: 8}}]}
    expect: cause
    ranks: [8]
    line: 8
  - facts:
      watches:
        - processes:
            - {rank: 2, local_rank: 0, visible_gpus: 8, current_device: 2, selections: [{index: 2, at: {file: train.py, line: 8}}]}
    expect: risk
