format: 1
id: rank-config-mismatch
title: The ranks disagree about who is in the job
stage: rendezvous
action: fix-setup
effect: ends-process
log:
  surplus:
    - 'store based barrier.{0,140}world_size=(?P<expected>\d+), (?:worker_count|num_workers_joined)=(?P<joined>\d+)'
    - '(?P<joined>\d+)/(?P<expected>\d+) (?:clients|workers) joined'
  size:
    - 'mismatch in (?:rank count|info) from procs(?:,? (?:nranks )?(?P<one>\d{1,6}) (?:vs|:) (?P<other>\d{1,6}))?'
  twice:
    - 'rank (?P<one>\d+) of (?P<expected>\d+) ranks has already checked in'
  range:
    - 'Invalid rank requested ?:|rank \d+ exceeds ndev=|rank should be in the interval \[0'
    - '\] rank < size\b|\] rank >= 0\. |[Rr]ank must be (?:less|smaller) than (?:the )?world|rank < world_size'
    - 'new group.s (?:world size|rank) should be (?:less|within)|Mesh should not be bigger than default world size'
    - 'invalid root (?:rank: )?-?\d|(?:Global|Group) rank \d+ is not part of group'
  slurm:
    - 'in Lightning, but the number of (?:tasks per node|nodes) configured in SLURM|in your SLURM bash script, but this variable is not supported'
  layout:
    - '(?:does not match|must be equal to|must equal) the world size|world[_ ]size \(\d+\) is not (?:divisible by|equal to)|Loading a checkpoint for MP=\d+ but world size is'
    - 'Invalid parallel dims: .{0,200}WORLD_SIZE'
    - 'train_batch_size is not equal to micro_batch_per_gpu'
cases:
  - when: log.kind == 'surplus' and int(log.joined) > int(log.expected)
    role: cause
    confidence: likely
    explains: [port-in-use]
    message: >-
      {{ log.joined }} processes joined a job of {{ log.expected }}. Two launchers or two jobs share one port, or a
      file:// store is left from an earlier run.
    fix:
      - text: Use one launcher only, and a port that no other job uses. Delete the init_method file before each run.
      - text: Check that --nnodes times --nproc-per-node equals the world size that the script passes.
  - when: log.kind == 'size'
    role: cause
    confidence: certain
    explains: [port-in-use]
    message: >-
      The ranks were told different world sizes{{ ', ' + log.one + ' and ' + log.other if known(log.one) else '' }}.
      NCCL gave up on the job, and the ranks wait for ever.
  - when: log.kind == 'twice'
    role: cause
    confidence: likely
    explains: [port-in-use]
    message: Two processes both claim to be rank {{ log.one }} of {{ log.expected }}.
  - when: log.kind == 'range'
    role: cause
    confidence: likely
    explains: [port-in-use]
    message: A rank number or group size lies outside the job. Ranks must run from 0 to the world size minus 1.
  - when: log.kind == 'slurm'
    role: cause
    confidence: likely
    explains: [port-in-use]
    message: The Slurm request and the Lightning Trainer describe different numbers of processes.
    fix:
      - text: >-
          Make --nodes equal num_nodes and --ntasks-per-node equal devices, leave --ntasks out, and start with srun.
  - when: >-
      'train_batch_size' in log.text
    role: cause
    confidence: likely
    message: DeepSpeed's train_batch_size does not fit the number of processes that it sees.
    fix:
      - text: Leave train_batch_size out of the configuration, and DeepSpeed works it out.
      - text: >-
          If the last number of the message is 1 though you use several GPUs, start the job with deepspeed or
          torchrun.
  - when: log.kind == 'layout'
    role: cause
    confidence: likely
    explains: [port-in-use]
    message: The number of processes does not fit the parallel layout that the job was configured with.
    fix:
      - text: >-
          Start as many processes as the product of the parallel sizes (tensor, pipeline, data), or change those
          sizes.
  # `scan`
  - for_each: machine in machines, setting in machine.settings if setting.owner == 'launcher'
    when: setting.problem or setting.name == 'MASTER_PORT' and not 0 <= setting.number < 65536
    role: cause
    confidence: certain
    stage: launch
    action: fix-setup
    title: A launcher variable has an impossible value
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      {{ setting.text }} is not a {{ 'port number, which goes up to 65535' if setting.name == 'MASTER_PORT' else
      'whole number' }}.
    evidence: [setting]
    why: torch reads this variable as a number when the job starts, and stops if it cannot.
    fix:
      - text: >-
          Correct {{ setting.name }} where it is set. Look for a shell variable that was not expanded, or was added to
          as text.
  - for_each: machine in machines
    when: machine.launch.world_size < 1 and machine.launch.world_size != -1
    role: cause
    confidence: certain
    stage: launch
    action: fix-setup
    title: The rank variables describe an impossible job
    hosts: machine.host if len(machines) > 1 else None
    message: "{{ machine.launch.sources['world_size'] }}, but a job has at least one rank."
    why: >-
      Ranks are numbered from 0 to WORLD_SIZE - 1 across the job, and local ranks from 0 on each machine. The job
      starts only when every number has been claimed exactly once.
    fix:
      - text: Let torchrun set these variables, and remove your own.
        command: unset RANK WORLD_SIZE LOCAL_RANK LOCAL_WORLD_SIZE
      - text: If you start the processes yourself, number them from 0, and make WORLD_SIZE their total on all machines.
  - for_each: machine in machines
    when: machine.launch.world_size > 0 and not 0 <= machine.launch.rank < machine.launch.world_size
    role: cause
    confidence: certain
    stage: launch
    action: fix-setup
    title: The rank variables describe an impossible job
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      {{ machine.launch.sources['rank'] }} does not exist in a job with {{ machine.launch.sources['world_size'] }},
      whose last rank is {{ machine.launch.world_size - 1 }}.
    evidence:
      - machine.setting['RANK']
      - machine.setting['WORLD_SIZE']
    why: >-
      Ranks are numbered from 0 to WORLD_SIZE - 1 across the job, and local ranks from 0 on each machine. The job
      starts only when every number has been claimed exactly once.
    fix:
      - text: Let torchrun set these variables, and remove your own.
        command: unset RANK WORLD_SIZE LOCAL_RANK LOCAL_WORLD_SIZE
      - text: If you start the processes yourself, number them from 0, and make WORLD_SIZE their total on all machines.
  - for_each: machine in machines
    when: machine.launch.local_rank >= (machine.setting['LOCAL_WORLD_SIZE'].number or machine.launch.world_size) > 0
    role: cause
    confidence: certain
    stage: launch
    action: fix-setup
    title: The rank variables describe an impossible job
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      {{ machine.launch.sources['local_rank'] }} is too high for {{ machine.setting['LOCAL_WORLD_SIZE'].text or
      machine.launch.sources['world_size'] }}.
    why: >-
      Ranks are numbered from 0 to WORLD_SIZE - 1 across the job, and local ranks from 0 on each machine. The job
      starts only when every number has been claimed exactly once.
    fix:
      - text: Let torchrun set these variables, and remove your own.
        command: unset RANK WORLD_SIZE LOCAL_RANK LOCAL_WORLD_SIZE
      - text: If you start the processes yourself, number them from 0, and make WORLD_SIZE their total on all machines.
  - for_each: machine in machines
    when: machine.setting['LOCAL_WORLD_SIZE'].number > machine.launch.world_size > 0
    role: cause
    confidence: certain
    stage: launch
    action: fix-setup
    title: The rank variables describe an impossible job
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      {{ machine.setting['LOCAL_WORLD_SIZE'].text }} puts more ranks on this machine than the whole job has ({{
      machine.launch.sources['world_size'] }}).
    why: >-
      Ranks are numbered from 0 to WORLD_SIZE - 1 across the job, and local ranks from 0 on each machine. The job
      starts only when every number has been claimed exactly once.
    fix:
      - text: Let torchrun set these variables, and remove your own.
        command: unset RANK WORLD_SIZE LOCAL_RANK LOCAL_WORLD_SIZE
      - text: If you start the processes yourself, number them from 0, and make WORLD_SIZE their total on all machines.
  - for_each: machine in machines
    when: machine.launch.node_rank >= machine.launch.nnodes and machine.launch.launcher != 'srun'
    role: cause
    confidence: certain
    stage: launch
    action: fix-setup
    title: The rank variables describe an impossible job
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      {{ machine.launch.sources['node_rank'] }} is too high for {{ plural(machine.launch.nnodes, 'machine') }} ({{
      machine.launch.sources['nnodes'] }}).
    why: >-
      Ranks are numbered from 0 to WORLD_SIZE - 1 across the job, and local ranks from 0 on each machine. The job
      starts only when every number has been claimed exactly once.
    fix:
      - text: Number the machines from 0 to {{ machine.launch.nnodes - 1 }}.
  - for_each: machine in machines
    when: >-
      machine.launch.launcher == 'manual' and startswith(machine.launch.sources['nproc'], '--') and
      machine.launch.world_size > 0 and machine.launch.world_size not in [machine.launch.nnodes, machine.launch.nproc
      * machine.launch.nnodes] and known(machine.launch.nnodes)
    role: risk
    confidence: certain
    stage: launch
    action: fix-setup
    title: WORLD_SIZE does not fit the job
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      {{ machine.launch.sources['world_size'] }}, but {{ plural(machine.launch.nnodes, 'machine') }} with {{
      machine.launch.nproc }} each make {{ plural(machine.launch.nproc * machine.launch.nnodes, 'rank') }}.
    why: >-
      Ranks are numbered from 0 to WORLD_SIZE - 1 across the job, and local ranks from 0 on each machine. The job
      starts only when every number has been claimed exactly once.
    fix:
      - text: Let torchrun set these variables, and remove your own.
        command: unset RANK WORLD_SIZE LOCAL_RANK LOCAL_WORLD_SIZE
      - text: If you start the processes yourself, number them from 0, and make WORLD_SIZE their total on all machines.
  - for_each: difference in differences
    when: difference.aspect == 'rendezvous'
    role: cause
    confidence: likely
    stage: launch
    action: fix-setup
    title: The hosts disagree about the job
    hosts: difference.odd_hosts
    message: "{{ difference.subject }} is {{ difference.text }}."
    why: >-
      The ranks of one job must agree on where they meet and on how many they are, or they wait for each other until
      they time out.
    fix:
      - text: Work {{ difference.subject }} out once, and pass the same value to every host.
  # `check`
  - for_each: checked in scripts, launch in checked.launches
    when: launch.launchers_per_node > 1 and (launch.per_launcher is None or launch.per_launcher > 1)
    role: cause
    confidence: likely
    stage: launch
    action: fix-code
    title: Every task starts a launcher of its own
    effect: [blocks-rendezvous, shares-gpu, hangs-job, fails-job]
    explains: [port-in-use]
    message: >-
      {{ launch.started_by }} starts {{ launch.launchers_per_node }} copies of {{ launch.launcher }} on each machine,
      and each starts {{ launch.per_launcher or 'its own' }} workers{{ ': ' + str(launch.launchers_per_node *
      launch.per_launcher) + ' processes, with every rank repeated' if known(launch.per_launcher) else '' }}.
    evidence: [launch.at, launch.launchers_at, launch.per_launcher_at]
    fix:
      - text: Run one launcher on each machine. It starts the workers.
        code: "{{ '#SBATCH --ntasks-per-node=1' if launch.started_by == 'srun' else 'mpirun --npernode 1 ...' }}"
  - for_each: checked in scripts, launch in checked.launches
    when: >-
      launch.started_by != 'mpirun' and (launch.started_nodes < launch.nodes or (launch.started_nodes >
      launch.most_nodes and launch.started_by == 'srun'))
    role: cause
    confidence: likely
    stage: launch
    action: fix-code
    title: The launcher expects another number of machines
    effect: [blocks-rendezvous, hangs-job, fails-job]
    message: >-
      {{ launch.launcher }} expects {{ plural(launch.nodes, 'machine') }}, but {{ 'without srun it runs only on the
      first' if launch.started_by == 'sbatch' else 'srun starts it on ' + str(launch.started_nodes) }}.
    evidence: [launch.at, launch.nodes_at, launch.started_at]
    fix:
      - text: Start it once on every machine of the job, and take the number from Slurm.
        code: srun --ntasks-per-node=1 torchrun --nnodes="$SLURM_NNODES" ...
  - for_each: checked in scripts, launch in checked.launches
    when: launch.node_rank >= launch.most_nodes
    role: cause
    confidence: certain
    action: fix-code
    effect: [blocks-rendezvous, hangs-job, fails-job]
    message: >-
      The node rank is {{ launch.node_rank }}, but with {{ plural(launch.most_nodes, 'machine') }} it runs from 0 to {{
      launch.most_nodes - 1 }}.
    evidence: [launch.node_rank_at, launch.at, launch.nodes_at]
    fix:
      - text: Number the machines from 0, and pass their count as --nnodes.
  - for_each: checked in scripts, launch in checked.launches
    when: known(launch.node_rank) and launch.started_nodes > 1 and launch.master != 'default'
    role: cause
    confidence: likely
    action: fix-code
    title: Every machine gets the same node rank
    effect: [blocks-rendezvous, hangs-job, fails-job]
    explains: [port-in-use]
    message: >-
      {{ 'The batch shell expands this variable once, before srun runs, so all ' if launch.expanded_early else 'All ' }}{{
      launch.started_nodes }} machines get node rank {{ launch.node_rank }}.
    evidence: [launch.node_rank_at or launch.at, launch.at, launch.started_at]
    fix:
      - when: launch.started_by != 'srun'
        text: Give each machine its own node rank, counting from 0.
      - when: launch.started_by == 'srun'
        text: Let each task expand its own number. The single quotes matter.
        code: srun bash -c '{{ launch.launcher }} ... {{ '--machine_rank' if launch.launcher == 'accelerate' else '--node-rank' }}=$SLURM_NODEID ...'
      - when: launch.launcher == 'torchrun'
        text: Or use --rdzv-backend=c10d, which numbers the machines itself.
  - for_each: checked in scripts, launch in checked.launches
    when: launch.rank_repeats or launch.rank >= launch.world_size
    role: cause
    confidence: likely
    action: fix-code
    effect: [blocks-rendezvous, shares-gpu, hangs-job]
    explains: [port-in-use]
    message: >-
      {{ 'The batch shell expands this variable once, before srun runs. ' if launch.expanded_early else '' }}{{ 'Several
      processes get RANK=' + str(launch.rank) if launch.rank_repeats else 'RANK=' + str(launch.rank) + ' lies outside
      WORLD_SIZE=' + str(launch.world_size) }}. Each needs its own, from 0 to the world size minus 1.
    evidence: [launch.rank_at, launch.at, launch.world_at]
    fix:
      - when: launch.launcher == 'srun'
        text: Let each task expand its own number. The single quotes matter.
        code: srun bash -c 'RANK=$SLURM_PROCID LOCAL_RANK=$SLURM_LOCALID python ...'
      - text: Let torchrun start the processes and number them.
  - for_each: checked in scripts, launch in checked.launches
    when: launch.processes != launch.world_size
    role: cause
    confidence: likely
    action: fix-code
    effect: [blocks-rendezvous, hangs-job]
    message: WORLD_SIZE is {{ launch.world_size }}, but {{ plural(launch.processes, 'process', 'processes') }} are started.
    evidence: [launch.world_at, launch.at, launch.per_launcher_at]
    fix:
      - text: The world size counts the processes on all machines together.
        code: export WORLD_SIZE={{ '$SLURM_NTASKS' if launch.launcher == 'srun' else launch.processes }}
  - for_each: checked in scripts, group in checked.groups
    when: >-
      known(group.repeated_rank) or (group.rank_is_local and not group.spawned and job.multi_node and group.loopback
      is None)
    role: cause
    confidence: likely
    action: fix-code
    effect: [blocks-rendezvous, shares-gpu, hangs-job, fails-job]
    explains: [port-in-use]
    message: >-
      {{ 'The local rank is passed as the rank, and it starts at 0 again on every machine' if group.rank_is_local else
      'Several processes join as rank ' + str(group.repeated_rank) }}{{ ', with a world size of ' +
      str(group.world_size) + ' for ' + str(group.processes) + ' processes' if known(group.world_size) and
      known(group.processes) and group.world_size != group.processes else '' }}. Each needs a rank of its own.
    evidence: [group.rank_at or group.at, group.at, group.launch_at]
    fix:
      - when: group.spawned
        text: Make the rank from the index that each child is given, and count all the processes in the world size.
        code: dist.init_process_group(..., rank=node * per_node + index, world_size=nodes * per_node)
      - when: not group.spawned
        text: Pass neither rank nor world_size. torch reads them from the launcher's variables.
        code: dist.init_process_group("nccl")
  - for_each: checked in scripts, group in checked.groups
    when: known(group.rank_too_high) or group.too_few
    role: cause
    confidence: likely
    action: fix-code
    effect: [blocks-rendezvous, hangs-job, fails-job]
    message: >-
      The world size is {{ group.world_size or 'too small' }}, but {{ 'only ' + str(group.processes or 'fewer') + '
      processes are started, and they wait for the others' if group.too_few else 'a process joins as rank ' +
      str(group.rank_too_high) + ', and ranks count from 0' }}.
    evidence: [group.world_at or group.at, group.at, group.launch_at]
    fix:
      - when: group.spawned
        text: Use one number for both.
        code: mp.spawn(worker, args=(world_size,), nprocs=world_size)
      - when: not group.spawned
        text: Pass neither rank nor world_size. torch reads them from the launcher's variables.
        code: dist.init_process_group("nccl")
  # `probe`
  - when: probe.meeting.problem == 'conflict'
    role: cause
    confidence: certain
    message: "The hosts disagree about the job: {{ probe.meeting.error }}."
    fix:
      - text: Give every host the same --nnodes and number of processes, and a --node-rank of its own, counting from 0.
why: >-
  Every process needs the same WORLD_SIZE, the number of processes on all machines together, and its own RANK from 0
  to WORLD_SIZE - 1. Numbers that are fixed in the script, or given differently to each node, break this.
fix:
  - text: Let the launcher set them, and pass no rank or world_size yourself.
    code: dist.init_process_group("nccl")
  - text: Give every node the same --nnodes and --nproc-per-node, and its own --node-rank, counted from 0.
examples:
  - log: 'Waiting in store based barrier to initialize process group for rank: 0, key: store_based_barrier_key:1 (world_size=2, worker_count=4, timeout=0:30:00)'
    expect: cause
    says: 4 processes joined
  - log: 'node1:41:52 [0] bootstrap.cc:327 NCCL WARN Bootstrap Root : mismatch in info from procs, nranks 4 vs 2, nroots 1 vs 1, iroot 0 vs 0'
    expect: cause
    says: 4 and 2
  - log:
      - 'torch.distributed.DistStoreError: Timed out after 901 seconds waiting for clients. 5/4 clients joined.'
      - 'node1:41:52 [0] bootstrap.cc:130 NCCL WARN Bootstrap Root : rank 0 of 4 ranks has already checked in'
      - 'node1:41:52 [0] init.cc:1620 NCCL WARN Invalid rank requested : 4/4'
      - 'RuntimeError: [enforce fail at gloo/context.cc:27] rank < size. 2 vs 2'
      - "RuntimeError: the new group's world size should be less or equal to the world size set by init_process_group"
      - 'ValueError: You set `devices=4` in Lightning, but the number of tasks per node configured in SLURM `--ntasks-per-node=1` does not match.'
      - 'RuntimeError: world_size (6) is not divisible by tensor_model_parallel_size (4)'
      - 'AssertionError: Invalid parallel dims: dp_shard(4) * tp(4) != WORLD_SIZE(8)'
    expect: cause
  - log: 'torch.distributed.DistStoreError: Timed out after 901 seconds waiting for clients. 1/2 clients joined.'
    expect: silent
  - log: 'node1:41:52 [0] misc/argcheck.cc:50 NCCL WARN Broadcast : invalid root 4 (root should be in the 0..4 range)'
    expect: cause
  - log: 'AssertionError: train_batch_size is not equal to micro_batch_per_gpu * gradient_acc_step * world_size 8 != 4 * 1 * 1'
    expect: cause
    says: train_batch_size
  # `scan`
  - facts: {machines: [{settings: [{name: MASTER_PORT, value: '129500', number: 129500, owner: launcher}]}]}
    expect: cause
    says: not a port number
  - facts: {machines: [{launch: {world_size: 0, sources: {world_size: WORLD_SIZE=0}}}]}
    expect: cause
  - facts: {machines: [{launch: {rank: 2, world_size: 2, sources: {rank: RANK=2, world_size: WORLD_SIZE=2}}}]}
    expect: cause
    says: RANK=2 does not exist in a job with WORLD_SIZE=2
  - facts:
      machines:
        - {launch: {local_rank: 4, world_size: 4, sources: {local_rank: LOCAL_RANK=4, world_size: WORLD_SIZE=4}}}
    expect: cause
  - facts:
      machines:
        - launch: {world_size: 2, sources: {world_size: WORLD_SIZE=2}}
          settings: [{name: LOCAL_WORLD_SIZE, value: '8', number: 8}]
    expect: cause
  - facts:
      machines:
        - {launch: {launcher: manual, node_rank: 2, nnodes: 2, sources: {node_rank: NODE_RANK=2, nnodes: --nnodes 2}}}
    expect: cause
  - facts:
      machines:
        - launch:
            launcher: manual
            world_size: 8
            nproc: 8
            nnodes: 2
            sources: {nproc: --nproc 8, world_size: WORLD_SIZE=8}
    expect: risk
    says: make 16 ranks
  - facts:
      machines:
        - {host: a, settings: [{name: MASTER_PORT, value: '29500'}]}
        - {host: b, settings: [{name: MASTER_PORT, value: '29501'}]}
    expect: cause
  - facts: {machines: [{launch: {launcher: manual, rank: 1, world_size: 2, local_rank: 1}}]}
    expect: silent
  - facts: {machines: [{launch: {launcher: manual, rank: -1, world_size: -1, local_rank: -1}}]}
    expect: silent
  # `check`
  - files:
      job.sbatch: |
        #SBATCH --nodes=1 --ntasks-per-node=4
        srun torchrun --nproc-per-node 4 train.py
    expect: cause
    says: 16 processes
  - files:
      job.sbatch: |
        #SBATCH --nodes=2
        torchrun --nnodes 2 --rdzv-backend c10d --rdzv-endpoint head:29400 train.py
    expect: cause
    says: without srun it runs only on the first
  - files:
      job.sh: torchrun --nnodes 2 --node-rank 2 --master-addr head train.py
    expect: cause
    says: runs from 0 to 1
  - files:
      job.sbatch: |
        #SBATCH --nodes=2
        srun torchrun --nnodes 2 --node-rank $SLURM_NODEID --master-addr head train.py
    expect: cause
    says: all 2 machines get node rank 0
  - files:
      job.sh: RANK=2 WORLD_SIZE=2 python train.py
    expect: cause
    says: RANK=2 lies outside WORLD_SIZE=2
  - files:
      job.sbatch: |
        #SBATCH --nodes=2 --ntasks-per-node=4
        export WORLD_SIZE=$SLURM_NNODES
        srun python train.py
    expect: cause
    says: WORLD_SIZE is 2, but 8 processes
  - files:
      train.py: |
        import torch.distributed as dist, torch.multiprocessing as mp
        def work(index):
            dist.init_process_group("nccl", rank=0, world_size=2)
        mp.spawn(work, nprocs=2)
    expect: cause
    says: Several processes join as rank 0
  - files:
      train.py: |
        import torch.distributed as dist, torch.multiprocessing as mp
        def work(index):
            dist.init_process_group("nccl", rank=index, world_size=4)
        mp.spawn(work, nprocs=2)
    expect: cause
    says: only 2 processes are started
  # `probe`
  - facts: {probe: {meeting: {problem: conflict, error: node1 and node2 are both number 1}}}
    expect: cause
    says: both number 1
