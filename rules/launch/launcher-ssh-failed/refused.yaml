format: 2
id: launcher-ssh-failed/refused
title: The launcher refused to start the job
log:
  step:
    - 'srun: error: Unable to (?:create step for job \d+|allocate resources): (?!Job/step already)(?P<reason>.{4,100})'
  root:
    - 'has detected an attempt to run as root'
  hostfile:
    - 'Hostfile (?:contains a bad entry|is empty or not formatted|contains multiple entries)'
role: cause
effect: fails-job
cases:
  - when: log.survived or job.connected
    role: silent
  - when: log.kind == 'step'
    message: "srun started no process: {{ log.reason }}"
    fix:
      - text: Ask srun for no more tasks, CPUs, GPUs or memory than the job's allocation and the partition have.
      - text: If another srun of this job is still running, pass --overlap.
  - when: log.kind == 'hostfile'
    message: "DeepSpeed cannot read its hostfile: {{ log.summary }}"
    fix:
      - text: Write each host once, on a line of its own, as `NAME slots=GPUS`.
  - when: log
    message: Open MPI does not run as root unless it is told to.
    fix:
      - text: In a container, pass --allow-run-as-root to mpirun. Elsewhere, run as an ordinary user.
why: The launcher checks the request before it starts any rank, so neither the script nor NCCL has run.
examples:
  - log:
      - "srun: error: Unable to create step for job 7: More processors requested than permitted"
      - "mpirun has detected an attempt to run as root."
      - "ValueError: Hostfile contains a bad entry: gpu1 8, unable to proceed with launching"
    expect: cause
  - log: "srun: error: Unable to create step for job 7: Requested nodes are busy\nstep 1 | loss: 2.113\nstep 2 | loss: 2.004"
    expect: silent
