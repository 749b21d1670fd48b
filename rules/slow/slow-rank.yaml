format: 2
id: slow-rank
title: The other ranks wait for a slow one
when: known(job.pace.straggler)
let:
  pace: job.pace
  slow: job.pace.straggler
  gpu: slow.gpu
  who: ranks(slow.ranks)
  it: {when: len(slow.ranks) > 1, text: "{{ ranks(first(slow.ranks)) }}", else: it}
  option: {when: job.stack.framework == 'trainer', text: dataloader_num_workers=4 in TrainingArguments, else: num_workers=4 in the DataLoader}
  share: round(100 * slow.late_steps / pace.steps)
  line: {when: slow.at, text: ", in {{ slow.at.function }} at {{ slow.at.place }}"}
  # Every busy GPU meets its power limit, so a reason counts only with a clock that is lower than the others'.
  throttled: len(gpu.throttled_by) > 0 and gpu.clock_mhz < 0.95 * slow.usual_clock_mhz
  shared: gpu.other_processes > 0
  narrow: gpu.pcie_width < gpu.pcie_max_width
role: risk
confidence: likely
effect: slows-job
action: fix-code
blame: slow.ranks
evidence: [slow.at, slow.evidence]
message:
  - when: slow.steady
    text: >-
      {{ who }} {{ pick(slow.ranks, 'is', 'are') }} last in {{ share }}% of {{ pace.steps }} steps and
      {{ pick(slow.ranks, 'costs', 'cost') }} {{ slow.cost }} of {{ pace.step }} ms.
    else: >-
      {{ who }} holds the others up by {{ slow.delay }} ms in {{ slow.late_steps }} of {{ pace.steps }} steps, which
      costs {{ slow.cost }} of {{ pace.step }} ms on average.
  - {when: slow.spent_on == 'data', text: "In that time {{ it }} waits for its loader{{ line }}."}
  - {when: slow.spent_on == 'python', text: "In that time {{ it }} is in {{ slow.at.function }} at {{ slow.at.place }}."}
  - {when: slow.spent_on == 'garbage', text: "In that time {{ it }} collects garbage."}
  - {when: slow.spent_on == 'gpu', text: "Its Python is on time; the work on its GPU takes longer."}
  - when: throttled
    text: >-
      GPU {{ gpu.index }} is throttled by {{ gpu.throttled_by }}, to {{ gpu.clock_mhz }} MHz against the others'
      {{ slow.usual_clock_mhz }}.
  - {when: shared, text: "GPU {{ gpu.index }} also runs {{ plural(gpu.other_processes, 'other process', 'other processes') }}."}
  - {when: narrow, text: "The PCIe link of GPU {{ gpu.index }} is x{{ gpu.pcie_width }}, not x{{ gpu.pcie_max_width }}."}
  - {when: not slow.proven, text: "These dumps cannot rule out that it is on another host, whose clock runs ahead."}
why: >-
  No rank can finish a collective before the last has begun it, so the job runs at the pace of its slowest rank. The
  others show full GPU load while they wait.
fix:
  - when: slow.spent_on == 'data' and slow.workers == 0
    text: Load in the background with {{ option }}. Then see why this rank's samples or storage are slower.
  - when: slow.spent_on == 'data' and (slow.workers is None or slow.workers > 0)
    text: >-
      See why this rank loads more slowly: larger samples in its shard, slower storage, or fewer free cores on its host.
      More num_workers and a higher prefetch_factor hide some of it.
  - when: slow.spent_on == 'garbage'
    text: Collect on all ranks in the same step. Call gc.disable() before the loop, and gc.collect() every 100 steps or so.
  - when: slow.spent_on == 'python' and slow.steady
    text: >-
      See what {{ slow.at.place }} does, or waits for, on this rank alone. Share that work evenly, or take it out of the step.
  - when: slow.spent_on == 'python' and not slow.steady
    text: Do the work at {{ slow.at.place }} less often, or in the background, as async_save does for checkpoints.
  - when: throttled
    text: Have the cooling and the power limit of GPU {{ gpu.index }} checked. Until then, leave it out of the job.
    command: nvidia-smi -q -i {{ gpu.index }} -d PERFORMANCE,TEMPERATURE,POWER
  - when: shared
    text: Move the other work off GPU {{ gpu.index }}, or give the job another GPU.
    command: nvidia-smi -i {{ gpu.index }}
  - when: narrow
    text: Have the card or its riser reseated, so that its link gets the full width.
  - when: slow.spent_on == 'gpu'
    text: >-
      Give every rank the same work: look for larger batches, longer sequences or extra kernels on {{ who }}.
  - when: slow.spent_on == 'gpu' and gpu is None
    text: If the work is equal, see whether its GPU is throttled or shared.
    command: nvidia-smi -q -d PERFORMANCE,PIDS
  - when: slow.spent_on is None and slow.steady
    text: >-
      Look for what only {{ who }} {{ pick(slow.ranks, 'has', 'have') }}: a slower data loader, larger batches, extra work
      such as logging, or a throttled or shared GPU.
  - when: slow.spent_on is None and not slow.steady
    text: Look for what {{ who }} does only now and then, such as a checkpoint, logging, garbage collection or a loader that runs dry.
  - when: pace.input is None
    text: To see the line on which it spends that time, run the job with the doctor.
    command: nccl-doctor run -- YOUR_COMMAND
  - text: To rule out the hardware, move {{ who }} to another GPU or host.
cases:
  - when: not slow.proven
    confidence: possible
    action: get-evidence
  - when: (throttled or shared or narrow) and slow.spent_on != 'data' and slow.spent_on != 'garbage'
    action: fix-setup
  - title: {when: slow.steady, text: The other ranks wait for a slow one, else: One rank pauses again and again}
examples:
  - facts:
      jobs:
        - pace:
            steps: 100
            step: 129
            straggler: {ranks: [2], late_steps: 97, cost: 78, spent_on: data, workers: 0, at: {file: data.py, line: 17, function: __getitem__}}
    expect: risk
    ranks: [2]
    says: Rank 2 is last in 97% of 100 steps and costs 78 of 129 ms. In that time it waits for its loader, in __getitem__ at data.py:17.
    advises: num_workers
  - facts:
      jobs:
        - pace:
            steps: 100
            step: 120
            straggler:
              ranks: [5]
              late_steps: 100
              cost: 30
              spent_on: gpu
              usual_clock_mhz: 1980
              gpu: {index: 5, clock_mhz: 1200, throttled_by: [heat], other_processes: 1, pcie_width: 4, pcie_max_width: 16}
    expect: risk
    says: GPU 5 is throttled by heat, to 1200 MHz against the others' 1980. GPU 5 also runs 1 other process. The PCIe link of GPU 5 is x4
    advises: cooling
  - facts: {jobs: [{pace: {steps: 100, step: 96, straggler: {ranks: [3], steady: false, late_steps: 5, delay: 1000, cost: 50, spent_on: garbage}}}]}
    expect: risk
    says: by 1000 ms in 5 of 100 steps
    advises: gc.disable()
  - facts: {jobs: [{pace: {steps: 100, step: 96, straggler: {ranks: [1], late_steps: 100, cost: 40, proven: false}}}]}
    expect: risk
    says: clock runs ahead
  - facts: {jobs: [{pace: {steps: 100, step: 96}}]}
    expect: silent
