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
    - 'Exit Status: +-29\b'
    - 'Caught signal \w+ on \S+ this job is timed-out'
    - 'Job not requeued because: timed-out'
  preempted:
    - 'CANCELLED AT \S+ DUE TO (?:PREEMPTION|JOB REQUEUE)'
    - 'Caught signal \w+ on \S+ this job is preempted'
    - '(?:TERM_PREEMPT|Preempted by (?:a )?pod|Preempted in order to admit|Pod was terminated in response to imminent node shutdown)'
  node:
    - 'CANCELLED AT \S+ DUE TO NODE FAILURE|srun: error: Node failure on (?P<node>[\w.-]+)'
  warning:
    - '^User defined signal 2|\(first noticed rank \d+\) terminated with signal 12\b'
  cancelled:
    - '\*\*\* JOB \S+ (?:ON \S+ )?CANCELLED AT'
    - 'TERM_(?:FORCE_)?(?:OWNER|ADMIN): job killed|Exit Status: +271\b'
  step:
    - '\*\*\* STEP \S+ (?:ON \S+ )?CANCELLED AT'
clues:
  task_failed:
    - 'error: [^ ]+: tasks? [\d,-]+: (?:Exited with|Killed|Segmentation|Aborted|Bus error|Out Of)'
    - 'srun: Terminating (?:StepId|job step)'
let:
  words: job.stack.scheduler_words
  time_option: {when: words, text: " (`{{ words.time_option }}`)"}
  had_raised: any([m.is_own_error and (m.looks_uncaught or known(m.rank)) for m in job.messages if m.frames])
role: cause
cases:
  # That is the rule node-failure.
  - when: log.kind == 'node'
    role: silent
  - when: log.kind != 'step' and (had_raised or (job.hang and log.after_failure and not job.hang.peer_lost))
    role: symptom
    effect: []
    follows: [ends-process, hangs-until-killed]
    action: get-evidence
    message: The scheduler ended the job, which had already failed or was hanging.
  - when: log.kind == 'time'
    title: The job reached its time limit
    confidence: certain
    message: >-
      The scheduler stopped the job at its time limit. The errors after that are only the ranks going down. If its output had
      stopped long before, it was hanging.
    fix:
      - text: Ask for a longer time limit{{ time_option }}, or save checkpoints and resume from them.
      - text: If it was hanging, run it under watch, which names the rank that the others wait for.
        command: nccl-doctor run -- YOUR_COMMAND
  - when: log.kind == 'preempted'
    confidence: certain
    message: The job was preempted or requeued. Nothing is wrong with its code or with NCCL.
  - when: log.kind == 'warning'
    title: The scheduler ended the job, probably at its time limit
    explains: [killed-by-signal]
    message: The job was ended by SIGUSR2 (signal 12). LSF sends that when a job reaches its time limit, and Slurm can be asked to.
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
    title: The job was cancelled
    action: none
    message: >-
      The job was cancelled with no reason given, so by its owner or an administrator. If you cancelled it because it hung,
      this input does not show why.
    fix:
      - text:
          - If it was not you, ask the scheduler who cancelled it.
          - {when: words, text: "Use `{{ words.history }}`."}
      - text: If it was hanging, run it with `nccl-doctor run`, which names the rank that the others wait for.
        command: nccl-doctor run -- YOUR_COMMAND
why: >-
  A scheduler stops a job by sending signals to all its processes. They end at slightly different moments, so the last
  ones report lost peers and NCCL errors, which mean nothing.
fix:
  - text:
      - Submit the job again, and resume from its last checkpoint.
      - {when: words, text: "`{{ words.history }}` shows why it ended."}
examples:
  - log:
      - "slurmstepd: error: *** JOB 12 ON gpu1 CANCELLED AT 2025-01-01T10:00:00 DUE TO TIME LIMIT ***"
      - "=>> PBS: job killed: walltime 3610 exceeded limit 3600"
      - "submitit WARNING (2025-01-01 10:00:00,000) - Caught signal SIGUSR2 on gpu1: this job is timed-out."
      - "slurmstepd: error: *** STEP 12.0 ON gpu1 CANCELLED AT 2025-01-01T10:00:00 DUE TO PREEMPTION ***"
      - "submitit WARNING (2025-01-01 10:00:00,000) - Caught signal SIGUSR2 on gpu1: this job is preempted."
      - "TERM_PREEMPT: job killed after preemption."
      - "Exit Status: -29 (Job failed due to exceeding walltime)"
      - "TERM_OWNER: job killed by owner."
      - "ERROR:  One or more process (first noticed rank 2) terminated with signal 12"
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
  - log:
      - "srun: job 12 queued and waiting for resources"
      - "slurmstepd: error: *** JOB 12 ON gpu1 CANCELLED AT 2025-01-01T10:00:00 DUE TO NODE FAILURE ***"
    expect: silent
  - log: 'submitit.core.utils.UncompletedJobError: Job not requeued because: timed-out and not checkpointable.'
    expect: cause
