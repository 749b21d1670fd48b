format: 2
id: rank-config-mismatch/slurm-tasks
title: Slurm starts another number of tasks than Lightning expects
for_each: checked in scripts, count in checked.task_counts
let:
  what: "'machines' if count.of_nodes else 'processes on each machine'"
  option: "'--nodes' if count.of_nodes else '--ntasks-per-node'"
effect: [blocks-rendezvous, hangs-job, fails-job]
evidence: [count.started_at, count.at]
cases:
  - when: count.assumed
    role: risk
    message: With its default options, Lightning counts on {{ count.expected }} {{ what }}, and srun starts {{ count.started }}.
  - role: cause
    message: >-
      Lightning counts on {{ count.expected }} {{ what }}, and srun starts {{ count.started }}. Under Slurm it starts
      none itself, so the job stops or waits for ever.
fix:
  - text: Ask Slurm for the same number, and leave --ntasks out.
    code: "#SBATCH {{ option }}={{ count.expected }}"
examples:
  - files:
      job.sbatch: |
        #SBATCH --nodes=1 --ntasks-per-node=1
        srun python train.py
      train.py: |
        import lightning
        lightning.Trainer(devices=4)
    expect: cause
    says: counts on 4 processes on each machine, and srun starts 1
  - files:
      job.sbatch: |
        #SBATCH --nodes=2 --ntasks-per-node=4
        srun python train.py
      train.py: |
        import argparse, lightning
        parser = argparse.ArgumentParser()
        parser.add_argument("--nodes", type=int, default=1)
        lightning.Trainer(devices=4, num_nodes=parser.parse_args().nodes)
    expect: risk
  - files:
      job.sbatch: |
        #SBATCH --nodes=2 --ntasks-per-node=4
        srun python train.py
      train.py: |
        import lightning
        lightning.Trainer(devices=4, num_nodes=2)
    expect: silent
