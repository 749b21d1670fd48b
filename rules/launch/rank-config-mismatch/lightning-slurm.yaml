format: 2
id: rank-config-mismatch/lightning-slurm
title: Slurm and Lightning disagree about the job
log:
  slurm:
    - 'in Lightning, but the number of (?:tasks per node|nodes) configured in SLURM'
    - 'in your SLURM bash script, but this variable is not supported'
role: cause
explains: [port-in-use]
message: The Slurm request and the Lightning Trainer describe different numbers of processes.
fix:
  - text: Make --nodes equal num_nodes and --ntasks-per-node equal devices, leave --ntasks out, and start with srun.
examples:
  - log:
      - 'ValueError: You set `devices=4` in Lightning, but the number of tasks per node configured in SLURM `--ntasks-per-node=1` does not match.'
      - 'RuntimeError: You set `--ntasks=4` in your SLURM bash script, but this variable is not supported.'
    expect: cause
