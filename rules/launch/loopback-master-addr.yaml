format: 2
id: loopback-master-addr
title: The master address leads each machine to itself
stage: rendezvous
role: cause
cases:
  - for_each: machine in machines
    let:
      launch: machine.launch
      names_itself: split(launch.master.host, '.')[0] == split(machine.host, '.')[0] and not startswith(machine.host, 'localhost')
    when: machine.multi_node and launch.master.is_loopback and not launch.job_is_running
    cases:
      - when: names_itself
        role: silent
      - effect: blocks-rendezvous
        message: >-
          The job spans {{ launch.nnodes }} machines ({{ launch.sources['nnodes'] }}), but
          MASTER_ADDR={{ launch.master.host }} is a loopback address.
        evidence: machine.setting['MASTER_ADDR']
  - for_each: checked in scripts, launch in checked.launches if launch.multi_node and launch.master != 'other'
    let:
      nodes: launch.nodes or 'several'
      address: launch.master_address or 'its own host name'
    action: fix-code
    effect: [blocks-rendezvous, hangs-job, fails-job]
    evidence: [launch.master_at or launch.at, launch.at, launch.nodes_at]
    cases:
      - when: launch.master == 'standalone'
        message: The job spans {{ nodes }} machines, but --standalone makes each a job of its own.
        fix:
          - text: Name the machine that runs rank 0, in place of --standalone.
            code: torchrun --rdzv-backend=c10d --rdzv-endpoint="$MASTER_ADDR:29400" ...
      # On the master's own machine, localhost is right.
      - when: launch.node_rank == 0 and launch.started_by is None
        role: silent
      - when: launch.master in ['loopback', 'own-name']
        message: The job spans {{ nodes }} machines, and each is told that the master is {{ address }}. So each looks for the master on itself.
        evidence: [launch.master_at, launch.at, launch.nodes_at or launch.started_at]
        fix:
          - when: launch.started_by in ['srun', 'sbatch']
            text: Use the first host of the allocation. Look it up in the batch script, before srun.
            code: export MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
          - text: Give every machine the same address, that of the machine which runs rank 0.
      - message: The job spans {{ nodes }} machines, but the launcher is given no address, and so uses localhost. It does not read MASTER_ADDR.
        fix:
          - text: Name the machine that runs rank 0.
            code: torchrun --rdzv-backend=c10d --rdzv-endpoint="$MASTER_ADDR:29400" ...
  - for_each: checked in scripts, group in checked.groups if known(group.loopback)
    let:
      nodes: group.nodes if group.nodes > 1 else 'several'
    when: group.multi_node or job.multi_node
    action: fix-code
    effect: [blocks-rendezvous, hangs-job, fails-job]
    message: >-
      The job spans {{ nodes }} machines, but the script makes {{ group.loopback }} the master. So each machine looks
      for the master on itself.
    evidence: [group.master_at, group.at, group.launch_at]
    fix:
      - text: Leave the address to the launcher or the job script, and keep this one only as a fallback.
        code: |
          os.environ.setdefault("MASTER_ADDR", "localhost")
          dist.init_process_group("nccl")
why: >-
  All ranks meet at MASTER_ADDR. A loopback address such as localhost means "this machine" wherever it is used, so the
  other machines look for the master on themselves until they time out.
fix:
  - when: machine.launch.launcher in ['sbatch', 'srun']
    text: Use the first host of the allocation.
    command: export MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
  - text:
      when: machine.network.best.address
      text: On every machine, set MASTER_ADDR to an address of the machine that runs rank 0 (this one has {{ machine.network.best.address }}).
      else: On every machine, set MASTER_ADDR to an address of the machine that runs rank 0.
examples:
  - facts:
      machines:
        - {host: node0, launch: {nnodes: 2, master: {host: node0, addresses: [127.0.1.1], is_loopback: true}}}
    expect: silent
  - facts:
      machines:
        - host: node0
          launch: {nnodes: 2, sources: {nnodes: --nnodes 2}, master: {host: localhost, is_loopback: true}}
    expect: cause
    says: spans 2 machines
  - facts: {machines: [{host: node0, launch: {nnodes: 1, master: {host: localhost, is_loopback: true}}}]}
    expect: silent
  # `check`
  - files:
      job.sh: torchrun --nnodes 2 --node-rank $1 --master-addr localhost train.py
    expect: cause
    says: each is told that the master is localhost
  - files:
      job.sh: torchrun --nnodes 2 --node-rank $1 train.py
    expect: cause
    says: given no address
  - files:
      job.sh: torchrun --standalone --nnodes 2 train.py
    expect: cause
    says: makes each a job of its own
  - files:
      job.sh: torchrun --nnodes 2 --node-rank 0 --master-addr localhost train.py
    expect: silent
  - files:
      job.sh: torchrun --nnodes 2 --rdzv-backend c10d --rdzv-endpoint head:29400 train.py
      train.py: |
        import os, torch.distributed as dist
        os.environ["MASTER_ADDR"] = "127.0.0.1"
        dist.init_process_group("nccl")
    expect: cause
    line: 2
