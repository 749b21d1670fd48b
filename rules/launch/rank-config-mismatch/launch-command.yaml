format: 2
id: rank-config-mismatch/launch-command
title: The launch command numbers the ranks wrongly
for_each: checked in scripts, launch in checked.launches
let:
  launcher: launch.launcher
  under_srun: launch.started_by == 'srun'
role: cause
action: fix-code
effect: [blocks-rendezvous, hangs-job, fails-job]
cases:
  - when: launch.launchers_per_node > 1 and (launch.per_launcher is None or launch.per_launcher > 1)
    let:
      copies: launch.launchers_per_node
      workers:
        when: known(launch.per_launcher)
        text: "{{ launch.per_launcher }} workers: {{ copies * launch.per_launcher }} processes, with every rank repeated"
        else: its own workers
    stage: launch
    title: Every task starts a launcher of its own
    effect: [blocks-rendezvous, shares-gpu, hangs-job, fails-job]
    explains: [port-in-use]
    message: "{{ launch.started_by }} starts {{ copies }} copies of {{ launcher }} on each machine, and each starts {{ workers }}."
    evidence: [launch.at, launch.launchers_at, launch.per_launcher_at]
    fix:
      - text: Run one launcher on each machine. It starts the workers.
        code: {when: under_srun, text: "#SBATCH --ntasks-per-node=1", else: mpirun --npernode 1 ...}
  - when: launch.started_by in ['PyTorchJob', 'TrainJob']
    cases:
      - when: launch.started_nodes < launch.nodes or launch.started_nodes > launch.most_nodes
        stage: launch
        title: The launcher expects another number of machines
        message: "{{ launcher }} expects {{ plural(launch.nodes, 'machine') }}, but the {{ launch.started_by }} has {{ plural(launch.started_nodes, 'pod') }}."
        evidence: [launch.nodes_at or launch.at, launch.started_at]
        fix:
          - text: Leave out --nnodes and --node-rank. The operator gives them to torchrun, as PET_NNODES and PET_NODE_RANK.
  - let:
      too_few: launch.started_by != 'mpirun' and launch.started_nodes < launch.nodes
      too_many: under_srun and launch.started_nodes > launch.most_nodes
    when: too_few or too_many
    stage: launch
    title: The launcher expects another number of machines
    message:
      - "{{ launcher }} expects {{ plural(launch.nodes, 'machine') }}, but"
      - when: launch.started_by == 'sbatch'
        text: without srun it runs only on the first.
        else: srun starts it on {{ launch.started_nodes }}.
    evidence: [launch.at, launch.nodes_at, launch.started_at]
    fix:
      - text: Start it once on every machine of the job, and take the number from Slurm.
        code: srun --ntasks-per-node=1 torchrun --nnodes="$SLURM_NNODES" ...
  - when: launch.node_rank >= launch.most_nodes
    confidence: certain
    message: The node rank is {{ launch.node_rank }}, but with {{ plural(launch.most_nodes, 'machine') }} it runs from 0 to {{ launch.most_nodes - 1 }}.
    evidence: [launch.node_rank_at, launch.at, launch.nodes_at]
    fix:
      - text: Number the machines from 0, and pass their count as --nnodes.
  - when: known(launch.node_rank) and launch.started_nodes > 1 and launch.master != 'default'
    let:
      option: {when: launcher == 'accelerate', text: --machine_rank, else: --node-rank}
    title: Every machine gets the same node rank
    explains: [port-in-use]
    message:
      - {when: launch.expanded_early, text: "The batch shell expands this variable once, before srun runs, so all", else: All}
      - "{{ launch.started_nodes }} machines get node rank {{ launch.node_rank }}."
    evidence: [launch.node_rank_at or launch.at, launch.at, launch.started_at]
    fix:
      - when: not under_srun
        text: Give each machine its own node rank, counting from 0.
      - when: under_srun
        text: Let each task expand its own number. The single quotes matter.
        code: srun bash -c '{{ launcher }} ... {{ option }}=$SLURM_NODEID ...'
      - when: launcher == 'torchrun'
        text: Or use --rdzv-backend=c10d, which numbers the machines itself.
  - when: launch.rank_repeats or launch.rank >= launch.world_size
    effect: [blocks-rendezvous, shares-gpu, hangs-job]
    explains: [port-in-use]
    message:
      - {when: launch.expanded_early, text: "The batch shell expands this variable once, before srun runs."}
      - when: launch.rank_repeats
        text: Several processes get RANK={{ launch.rank }}.
        else: RANK={{ launch.rank }} lies outside WORLD_SIZE={{ launch.world_size }}.
      - Each needs its own, from 0 to the world size minus 1.
    evidence: [launch.rank_at, launch.at, launch.world_at]
    fix:
      - when: launch.launcher == 'srun'
        text: Let each task expand its own number. The single quotes matter.
        code: srun bash -c 'RANK=$SLURM_PROCID LOCAL_RANK=$SLURM_LOCALID python ...'
      - text: Let torchrun start the processes and number them.
  - when: launch.processes != launch.world_size
    effect: [blocks-rendezvous, hangs-job]
    message: WORLD_SIZE is {{ launch.world_size }}, but {{ plural(launch.processes, 'process', 'processes') }} are started.
    evidence: [launch.world_at, launch.at, launch.per_launcher_at]
    fix:
      - text: The world size counts the processes on all machines together.
        code: {when: launcher == 'srun', text: export WORLD_SIZE=$SLURM_NTASKS, else: "export WORLD_SIZE={{ launch.processes }}"}
examples:
  - files:
      job.yaml: |
        kind: TrainJob
        spec:
          trainer: {numNodes: 4, command: [torchrun, --nnodes=2, train.py]}
    expect: cause
    says: the TrainJob has 4 pods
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
