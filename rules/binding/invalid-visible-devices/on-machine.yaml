format: 2
id: invalid-visible-devices/on-machine
title: CUDA_VISIBLE_DEVICES does not select what it seems to
for_each: machine in machines
let:
  mask: machine.mask
  last_gpu: len(machine.gpus) - 1
  not_a_gpu:
    when: mask.problem in ['malformed', 'trailing-text']
    text: not a GPU number
    else: not among the {{ plural(machine.gpus, 'GPU') }} here
role: cause
confidence: certain
evidence: machine.setting['CUDA_VISIBLE_DEVICES']
cases:
  - when: not known(mask.problem) or mask.problem in ['empty', 'disabled'] or machine.visible_gpus > len(mask.entries)
    role: silent
  - when: mask.problem == 'repeated'
    effect: picks-missing-gpu
    message: CUDA_VISIBLE_DEVICES={{ mask.value }} names GPU {{ mask.bad_entry }} twice, so the job sees no GPU at all.
    why: >-
      The driver refuses a list with a repeat, and reports "invalid device ordinal". A repeat cannot make one GPU count
      as two.
  - when: not mask.entries or len(mask.entries) < machine.launch.nproc
    let:
      too_few: {when: mask.entries, text: "only {{ plural(mask.entries, 'GPU') }}", else: no GPU}
    effect: [picks-missing-gpu, shares-gpu]
    message: >-
      CUDA_VISIBLE_DEVICES={{ mask.value }} gives the job {{ too_few }}, because "{{ mask.bad_entry }}" is
      {{ not_a_gpu }}.
  - role: risk
    message: >-
      CUDA_VISIBLE_DEVICES={{ mask.value }} gives the job only GPU {{ mask.entries }}, because "{{ mask.bad_entry }}" is
      {{ not_a_gpu }}.
why: >-
  The driver reads a list of GPU numbers or UUIDs, separated by commas, and stops without a word at the first entry that
  is not a GPU. In a container or a Slurm job, the GPUs are numbered from 0 again.
fix:
  - when: mask.better_value
    text: List each GPU once, with commas and nothing else.
    command: export CUDA_VISIBLE_DEVICES={{ mask.better_value }}
  - when: not known(mask.better_value)
    text:
      when: last_gpu > 0
      text: Remove it to use every GPU, or choose among the numbers 0 to {{ last_gpu }}.
      else: Remove it to use every GPU.
    command: unset CUDA_VISIBLE_DEVICES
examples:
  - facts: {machines: [{mask: {value: '-1', problem: disabled}}]}
    expect: silent
  - facts: {machines: [{mask: {value: '0,0', problem: repeated, bad_entry: '0', better_value: '0'}}]}
    expect: cause
    says: names GPU 0 twice
  - facts: {machines: [{mask: {value: '[0,1]', problem: malformed, bad_entry: '[0', better_value: '0,1'}}]}
    expect: cause
    says: gives the job no GPU
  - facts:
      machines:
        - {mask: {value: 0-3, entries: ['0'], problem: trailing-text, bad_entry: 0-3, better_value: '0,1,2,3'}}
    expect: risk
    says: only GPU 0
