format: 2
id: scheduler-cancelled
title: The scheduler ended the job
action: retry
effect: kills-job
follows: hangs-until-killed
log:
  time:
    - 'CANCELLED AT \S+ DUE TO TIME LIMIT'
    - '(?:job killed: walltime|TERM_RUNLIMIT|Job was active longer than specified deadline)'
    - 'Caught signal \w+ on \S+ this job is timed-out'
    - 'Job not requeued because: timed-out'
  preempted:
    - 'CANCELLED AT \S+ DUE TO (?:PREEMPTION|JOB REQUEUE)'
    - 'Caught signal \w+ on \S+ this job is preempted'
    - '(?:TERM_PREEMPT|Preempted by (?:a )?pod|Preempted in order to admit|Pod was terminated in response to imminent node shutdown)'
  node:
    - 'CANCELLED AT \S+ DUE TO NODE FAILURE'
    - 'srun: error: Node failure on (?P<node>[\w.-]+)'
  cancelled:
    - '\*\*\* JOB \S+ (?:ON \S+ )?CANCELLED AT'
  step:
    - '\*\*\* STEP \S+ (?:ON \S+ )?CANCELLED AT'
clues:
  task_failed:
    - 'error: [^ ]+: tasks? [\d,-]+: (?:Exited with|Killed|Segmentation|Aborted|Bus error|Out Of)'
    - 'srun: Terminating (?:StepId|job step)'
role: cause
cases:
  - when: log.kind in ['time', 'preempted', 'node'] and job.hang and log.after_failure and not job.hang.peer_lost
    role: symptom
    effect: []
    follows: [ends-process, hangs-until-killed]
    message: The scheduler ended the job, which had already been hanging.
  - when: log.kind == 'time'
    confidence: certain
    message: >-
      The job reached its time limit and was stopped. The errors after that are only the ranks going down. If its output had
      stopped long before, it was hanging.
    fix:
      - text: Ask for more time (`--time`), or save checkpoints and resume from them.
      - text: If it was hanging, run it under watch, which names the rank that the others wait for.
        command: nccl-doctor run -- YOUR_COMMAND
  - when: log.kind == 'preempted'
    confidence: certain
    message: The job was preempted or requeued. Nothing is wrong with its code or with NCCL.
  - when: log.kind == 'node'
    hosts: log.node
    action: exclude-host
    message: The scheduler lost {{ log.node or "one of the job's nodes" }} and ended the job.
    fix:
      - text: Submit the job again without that node, and tell the cluster's administrators. This shows the node and the reason.
        command: sinfo --list-reasons
  # srun also cancels a step to clean up after one of its tasks has failed.
  - let:
      a_task_failed: clue.task_failed or job.exits or any(message.exception and not message.after_failure for message in job.messages)
    when: log.after_failure or (log.kind == 'step' and a_task_failed)
    role: symptom
    confidence: possible
    effect: []
    follows: [ends-process, hangs-until-killed]
    title: Slurm stopped the remaining tasks
    action: get-evidence
    message: Slurm cancelled the step after one of its tasks had failed.
  - when: log
    confidence: possible
    effect: fails-job
    explains: [killed-by-signal]
    message: >-
      The job was cancelled with no reason given, as by `scancel`. If you cancelled it because it hung, this input does not
      show why.
why: >-
  A scheduler stops a job by sending signals to all its processes. They end at slightly different moments, so the last
  ones report lost peers and NCCL errors, which mean nothing.
fix:
  - text: Submit the job again, and resume from its last checkpoint. With Slurm, this shows who ended it and why.
    command: sacct -j JOB --format=JobID,State%30,Elapsed,Timelimit,NodeList
examples:
  - log:
      - "slurmstepd: error: *** JOB 12 ON gpu1 CANCELLED AT 2025-01-01T10:00:00 DUE TO TIME LIMIT ***"
      - "=>> PBS: job killed: walltime 3610 exceeded limit 3600"
      - "submitit WARNING (2025-01-01 10:00:00,000) - Caught signal SIGUSR2 on gpu1: this job is timed-out."
      - "slurmstepd: error: *** STEP 12.0 ON gpu1 CANCELLED AT 2025-01-01T10:00:00 DUE TO PREEMPTION ***"
      - "submitit WARNING (2025-01-01 10:00:00,000) - Caught signal SIGUSR2 on gpu1: this job is preempted."
      - "TERM_PREEMPT: job killed after preemption."
      - "slurmstepd: error: *** JOB 12 ON gpu1 CANCELLED AT 2025-01-01T10:00:00 DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS ***"
      - "srun: error: Node failure on gpu7"
      - "slurmstepd: error: *** JOB 12 ON gpu1 CANCELLED AT 2025-01-01T10:00:00 ***"
    expect: cause
  - log: |
      [E ProcessGroupNCCL.cpp:475] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=4, OpType=ALLREDUCE, Timeout(ms)=1800000) ran for 1800001 milliseconds before timing out.
      slurmstepd: error: *** JOB 12 ON gpu1 CANCELLED AT 2025-01-01T10:00:00 DUE TO TIME LIMIT ***
    expect: fallout
  - log: |
      ValueError: bad shard
      srun: error: gpu1: task 0: Exited with exit code 1
      srun: Terminating StepId=12.0
      slurmstepd: error: *** STEP 12.0 ON gpu1 CANCELLED AT 2025-01-01T10:00:00 ***
    expect: fallout
  - log: "srun: job 12 queued and waiting for resources"
    expect: silent
  - log: 'submitit.core.utils.UncompletedJobError: Job not requeued because: timed-out and not checkpointable.'
    expect: cause
