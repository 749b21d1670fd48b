format: 2
id: input-bound
title: Every rank mostly waits for its data
let:
  pace: job.pace
  wait: job.pace.input
  line: {when: wait.at, text: ", in {{ wait.at.function }} at {{ wait.at.place }}"}
  in_trainer: known(job.stack.framework) and job.stack.framework == 'trainer'
  gpu_is_busy: known(wait.gpu_utilization) and wait.gpu_utilization >= 85
when: job.pace.straggler is None and wait.milliseconds >= 0.5 * pace.step and pace.step >= 10 and not gpu_is_busy
role: risk
effect: slows-job
action: fix-code
evidence: wait.at
message:
  - The ranks wait for their data for {{ wait.milliseconds }} of the {{ pace.step }} ms of a step{{ line }}.
  - {when: wait.workers == 0, text: "The DataLoader has no workers, so loading and training take turns."}
  - {when: wait.workers > 0, text: "The DataLoader has {{ plural(wait.workers, 'worker') }} for each rank."}
why: >-
  A GPU is idle until its next batch is there. More GPUs do not help if they share the cores or the storage that
  prepare the batches.
fix:
  - when: wait.workers == 0 and in_trainer
    text: Load in the background, with about as many workers as each rank has cores.
    code: TrainingArguments(..., dataloader_num_workers=4)
  - when: wait.workers == 0 and not in_trainer
    text: Load in the background, with about as many workers as each rank has cores.
    code: DataLoader(..., num_workers=4, persistent_workers=True, pin_memory=True)
  - when: wait.workers > 0
    text: >-
      Raise num_workers above {{ wait.workers }} if cores are free (under Slurm, raise --cpus-per-task too), and set
      persistent_workers=True so that they need not start again in each epoch.
  - when: wait.workers is None
    text: Prepare the next batches in the background, as a DataLoader with num_workers=4 does.
  - text: Make a sample cheaper to load. Decode or tokenise once beforehand, and copy the data to a local disk.
examples:
  - facts: {jobs: [{pace: {steps: 70, step: 505, input: {milliseconds: 401, workers: 0, at: {file: data.py, line: 17, function: __getitem__}}}}]}
    expect: risk
    ranks: []
    says: for 401 of the 505 ms of a step, in __getitem__ at data.py:17
    advises: num_workers=4
  - facts: {jobs: [{pace: {steps: 70, step: 505, input: {milliseconds: 401, gpu_utilization: 99}}}]}
    expect: silent
  - facts: {jobs: [{pace: {steps: 70, step: 505, input: {milliseconds: 60}}}]}
    expect: silent
