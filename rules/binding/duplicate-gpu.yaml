format: 1
id: duplicate-gpu
title: Two ranks use the same GPU
stage: init
action: fix-setup
effect: ends-process
follows: shares-gpu
log:
  pair:
    - 'Duplicate GPU detected ?: ?rank (?P<one>\d+) and rank (?P<other>\d+)'
  unnamed:
    - 'Duplicate GPU detected'
    - 'both on CUDA device [0-9a-f]'
    - 'Multiple [Rr]anks (?:are|detected) using the same GPU'
    - 'multiple ranks using the same NVML device'
    - 'detected allocations from overlapping devices'
cases:
  - when: log and 0 < len(job.shared_gpus) <= 4
    role: cause
    confidence: certain
    explains: [ddp-model-mismatch]
    message: >-
      {{ sum([len(gpu.ranks) for gpu in job.shared_gpus]) }} ranks share {{ plural(len(job.shared_gpus), 'GPU') }}: {{
      join([ranks(gpu.ranks) + ' on ' + gpu.bus_id for gpu in job.shared_gpus], '; ') }}. NCCL needs one GPU for each
      rank.
    fix:
      - text: >-
          Start one process for each GPU. If the machine has only these {{ len(job.gpus) }}, that is {{ len(job.gpus)
          }} processes, not {{ sum([len(gpu.ranks) for gpu in job.gpus]) }}.
        command: torchrun --nproc-per-node={{ len(job.gpus) }} train.py
        when: len(job.gpus) > 1 and len(hosts) <= 1 and (job.multi_node is None or not job.multi_node)
      - text: If there is a GPU for every process, have each one select its own before any other CUDA work.
        code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
      - text: Count the GPUs that the job sees, and start no more processes on a machine than that.
        command: python -c "import torch; print(torch.cuda.device_count())"
  - when: log.kind == 'pair'
    role: cause
    confidence: certain
    explains: [ddp-model-mismatch]
    message: >-
      Ranks {{ log.one }} and {{ log.other }} use the same GPU{{ ', and so do other ranks' if len(logs) > 2 else ''
      }}. NCCL needs one GPU for each rank.
  - when: log
    role: cause
    confidence: certain
    explains: [ddp-model-mismatch]
    message: Several ranks of this job use the same GPU. NCCL needs one GPU for each rank.
  # `scan`
  - for_each: machine in machines
    when: machine.gpu_per_rank or 'NCCL_HOSTID' in machine.env or machine.env['NCCL_MULTI_RANK_GPU_ENABLE'] == '1'
    role: silent
  - for_each: machine in machines
    when: 0 < machine.visible_gpus < machine.launch.nproc
    role: cause
    confidence: certain
    stage: init
    action: fix-setup
    title: More processes than GPUs on this machine
    hosts: machine.host if len(machines) > 1 else None
    effect: picks-missing-gpu
    message: >-
      The job runs {{ machine.launch.nproc }} processes here ({{ machine.launch.sources['nproc'] }}), but sees only {{
      plural(machine.visible_gpus, 'GPU') }}{{ ' of the ' + str(len(machine.gpus)) + ' present' if len(machine.gpus) >
      machine.visible_gpus else '' }}.
    evidence:
      - file: launch
        text: "{{ machine.launch.sources['nproc'] }}"
      - machine.setting['CUDA_VISIBLE_DEVICES']
    why: >-
      NCCL needs a GPU of its own for each rank. The extra ranks either ask for a GPU that is not there ("invalid
      device ordinal") or share one ("Duplicate GPU detected").
    fix:
      - when: machine.mask and len(machine.gpus) >= machine.launch.nproc
        text: If the other GPUs are yours to use, stop hiding them.
        command: unset CUDA_VISIBLE_DEVICES
      - text: Start one process for each GPU.
        command: torchrun --nproc-per-node {{ machine.visible_gpus }} train.py
  # `check`
  - for_each: checked in scripts, launch in checked.launches if launch.per_launcher > launch.gpus > 0
    when: launch.uses_nccl == False or (launch.launcher in ['python', 'srun', 'mpirun'] and launch.uses_nccl is None)
    role: silent
  - for_each: checked in scripts, launch in checked.launches if launch.per_launcher > launch.gpus > 0
    role: cause
    confidence: likely
    title: More processes than GPUs
    stage: launch
    effect: [ends-process, picks-missing-gpu]
    message: >-
      This starts {{ launch.per_launcher }} processes on a machine, but {{ 'CUDA_VISIBLE_DEVICES lists' if
      launch.gpus_from == 'mask' else 'the job asks Slurm for' }} only {{ plural(launch.gpus, 'GPU') }}. NCCL needs one
      GPU for each rank.
    evidence: [launch.at, launch.per_launcher_at, launch.gpus_at]
    fix:
      - when: known(launch.per_launcher_at) and launch.launcher != 'accelerate'
        text: Start one process for each GPU.
        code: "{{ launch.per_launcher_at.before }}{{ launch.gpus }}{{ launch.per_launcher_at.after }}"
      - text: >-
          {{ 'Or give' if known(launch.per_launcher_at) and launch.launcher != 'accelerate' else 'Start fewer, or give'
          }} the job {{ launch.per_launcher }} GPUs on each machine.
  - for_each: checked in scripts, launch in checked.launches if launch.default_processes > launch.default_gpus > 0
    when: launch.uses_nccl != False or launch.uses_nccl is None
    role: risk
    title: More processes than GPUs
    stage: launch
    effect: picks-missing-gpu
    message: >-
      With the script's own defaults, this starts {{ launch.default_processes }} processes on {{
      plural(launch.default_gpus, 'GPU') }}. NCCL needs one GPU for each rank.
    evidence: [launch.at, launch.per_launcher_at, launch.gpus_at]
    fix:
      - text: Make the two numbers agree, or let the launcher count the GPUs.
        command: torchrun --nproc-per-node=gpu ...
  - for_each: checked in scripts, choice in checked.device_choices if choice.gpus_shared
    when: choice.kind == 'default' and (choice.mask_size is None or choice.mask_size > 1)
    role: silent
  - for_each: checked in scripts, choice in checked.device_choices if choice.gpus_shared
    when: choice.kind in ['constant', 'default']
    role: cause
    confidence: likely
    action: fix-code
    effect: [ends-process, crowds-gpu]
    message: >-
      {{ 'All ' + str(choice.per_node) + ' processes' if known(choice.per_node) else 'All the processes' }} of a machine
      pick the same GPU here. NCCL needs one GPU for each rank.
    evidence: [choice.at, choice.mask_at, choice.shared_at, choice.launch_at, choice.also_at]
    fix:
      - when: choice.mask_size == 1
        text: Let the job see one GPU for each process, and select by the local rank.
        code: torch.cuda.set_device({{ choice.local_index }})
      - when: choice.mask_size is None or choice.mask_size > 1
        text: Have each process pick its GPU by its local rank.
        code: "{{ choice.with_local_index }}"
  - for_each: checked in scripts, choice in checked.device_choices if choice.gpus_shared
    role: cause
    confidence: likely
    action: fix-code
    effect: ends-process
    message: >-
      {{ choice.per_node or 'The' }} ranks of a machine end up on {{ plural(choice.gpus_shared, 'GPU') }}. NCCL needs
      one GPU for each rank.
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
    when: >-
      choice.kind in ['local-rank', 'global-rank'] and not choice.mask_per_rank and choice.per_node > choice.visible
      and not choice.assumed and not choice.mask_from_launch
    role: cause
    confidence: likely
    title: More processes than GPUs
    effect: [ends-process, picks-missing-gpu]
    message: >-
      {{ choice.per_node }} processes run on a machine, but each sees only {{ plural(choice.visible, 'GPU') }}, so
      cuda:{{ choice.highest }} does not exist.
    evidence: [choice.at, choice.mask_at, choice.launch_at]
    fix:
      - text: Start {{ plural(choice.visible, 'process', 'processes') }}, or list {{ choice.per_node }} GPUs in the mask.
  - for_each: checked in scripts, choice in checked.device_choices if known(choice.highest)
    when: choice.kind == 'local-rank' and not choice.mask_per_rank and choice.per_node is None and not choice.assumed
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
  # `run`
  - for_each: watch in watches, gpu in watch.shared_gpus, process in gpu.processes[-1:]
    when: gpu.nccl_clash and watch.exit_status == 0
    role: risk
    confidence: certain
    blame: gpu.processes.rank
    message: >-
      {{ ranks(gpu.processes.rank) }} worked on the same GPU, cuda:{{ process.device }}{{ ', selected at ' +
      last(process.selections).at.place if process.selections else '' }}. The job got by, but NCCL refuses a collective
      between two such ranks.
    evidence: [last(process.selections).at]
  - for_each: watch in watches, gpu in watch.shared_gpus, process in gpu.processes[-1:]
    when: gpu.nccl_clash
    role: cause
    confidence: certain
    blame: gpu.processes.rank
    message: >-
      {{ ranks(gpu.processes.rank) }} work on the same GPU, cuda:{{ process.device }}{{ ', selected at ' +
      last(process.selections).at.place if process.selections else '' }}. This machine runs {{
      plural(len(watch.ranks), 'rank') }}, and {{ process.label }} sees {{ plural(process.visible_gpus, 'GPU') }}.
    evidence: [last(process.selections).at, process.mask_change.at]
    fix:
      - when: process.visible_gpus < len(watch.ranks)
        text: Start one process for each GPU, or give the job more GPUs.
        command: torchrun --nproc-per-node {{ process.visible_gpus }} ...
      - text: Have each process select its own GPU before any other CUDA work.
        code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
why: >-
  Every process starts on GPU 0 until it selects another. Ranks end up together when the script never selects one,
  when a collective runs before it does, or when a machine runs more processes than it has visible GPUs. NCCL refuses
  this, because two ranks that wait for each other on one GPU can deadlock.
fix:
  - text: Have each process select its own GPU before any other CUDA work.
    code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
  - text: Start no more processes on a machine than it has visible GPUs.
    command: torchrun --nproc-per-node=gpu train.py
  - text: To try the code with several ranks on one GPU, use the gloo backend.
    cost: Much slower, and some collectives are missing.
examples:
  - log: |
      n1:10:10 [0] init.cc:521 NCCL WARN Duplicate GPU detected : rank 0 and rank 2 both on CUDA device 3b000
      n1:11:11 [1] init.cc:521 NCCL WARN Duplicate GPU detected : rank 1 and rank 3 both on CUDA device 5e000
    expect: cause
    says: '4 ranks share 2 GPUs: ranks 0 and 2 on 3b:00.0; ranks 1 and 3 on 5e:00.0'
  - log: 'Duplicate GPU detected : rank 1 and rank 0 both on CU'
    expect: cause
    says: Ranks 1 and 0
  - log:
      - 'ncclInvalidUsage: Duplicate GPU detected'
      - k 1 and rank 0 both on CUDA device 3b000
      - node1:41:52 [0] init.cc:1040 NCCL WARN Multiple ranks detected using the same GPU on this node. Set NCCL_MULTI_RANK_GPU_ENABLE=1
      - Multiple Ranks are using the same GPU/Partition.
      - node1:41:52 [0] nvls.cc:170 NCCL WARN NCCL_NVLS_ENABLE has been set to "1" and communicator has multiple ranks using the same NVML device.
      - 'RuntimeError: CUDASymmetricMemoryAllocator::rendezvous: detected allocations from overlapping devices from different ranks.'
    expect: cause
  - log: |
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
      node2:77:88 [0] NCCL INFO comm 0x6b20 rank 1 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
    expect: silent
  # `scan`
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
  # `check`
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
  # `run`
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
