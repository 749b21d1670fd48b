format: 1
id: invalid-visible-devices
title: CUDA_VISIBLE_DEVICES has a value that cannot be used
stage: launch
action: fix-setup
effect: [ends-process, hides-gpu, picks-missing-gpu]
log:
  driver:
    - 'Error 101: invalid device ordinal'
    - 'cuInit.{0,60}(?:CUDA_ERROR_INVALID_DEVICE|invalid device ordinal)'
    - 'cudaGetDeviceCount.{0,40}invalid device ordinal'
  uuid:
    - 'invalid literal for int\(\) with base 10: .(?P<entry>(?:GPU|MIG)-[0-9a-fGPU-]{4,45})'
  list:
    - 'Device ID.s \(GPU\) must be unique'
    - 'but CUDA_VISIBLE_DEVICES contains'
    - '(?:[Ii]nvalid|[Dd]uplicate)[\w ]{0,30} CUDA_VISIBLE_DEVICES'
    - 'Conflicting visibility of agent-\d+ between'
  parsed:
    - 'invalid literal for int\(\) with base 10|NVMLError_InvalidArgument'
cases:
  - when: log.kind == 'driver'
    role: cause
    confidence: likely
    message: >-
      The driver refused the list of GPUs at start-up (error 101), so the process has none. It does so when
      CUDA_VISIBLE_DEVICES names one GPU twice, and also when a listed GPU is broken.
  - when: log.kind == 'uuid'
    role: cause
    confidence: likely
    message: >-
      A library reads CUDA_VISIBLE_DEVICES as numbers, and it holds the name {{ log.entry }}. CUDA accepts such names;
      this library does not.
    fix:
      - text: Upgrade the library that raised the error; most have learnt to read UUIDs.
      - text: Until then, list the same GPUs by number. Look them up first, so as not to take another job's.
        command: nvidia-smi -L
  - when: >-
      log.kind == 'parsed' and any([matches(frame.function, 'visible_dev|physical_device|nvmlDeviceGetHandleByIndex')
      for frame in log.frames[-3:]])
    role: cause
    confidence: likely
    effect: [ends-process, hides-gpu]
    message: >-
      A library could not turn an entry of CUDA_VISIBLE_DEVICES into a GPU. It is malformed, or names none that
      exists.
  - when: log.kind == 'list'
    role: cause
    confidence: likely
    message: The list of GPUs repeats an entry, is malformed, or is shorter than the job needs.
  # `scan`
  - for_each: machine in machines
    when: >-
      not known(machine.mask.problem) or machine.mask.problem in ['empty', 'disabled'] or machine.visible_gpus >
      len(machine.mask.entries)
    role: silent
  - for_each: machine in machines
    when: machine.mask.problem == 'repeated'
    role: cause
    confidence: certain
    stage: launch
    action: fix-setup
    title: CUDA_VISIBLE_DEVICES does not select what it seems to
    hosts: machine.host if len(machines) > 1 else None
    effect: picks-missing-gpu
    message: >-
      CUDA_VISIBLE_DEVICES={{ machine.mask.value }} names GPU {{ machine.mask.bad_entry }} twice, so the job sees no
      GPU at all.
    evidence:
      - machine.setting['CUDA_VISIBLE_DEVICES']
    why: >-
      The driver refuses a list with a repeat, and reports "invalid device ordinal". A repeat cannot make one GPU
      count as two.
    fix:
      - when: machine.mask.better_value
        text: List each GPU once, with commas and nothing else.
        command: export CUDA_VISIBLE_DEVICES={{ machine.mask.better_value }}
      - when: not known(machine.mask.better_value)
        text: >-
          Remove it to use every GPU{{ ', or choose among the numbers 0 to ' + str(len(machine.gpus) - 1) if
          len(machine.gpus) > 1 else '' }}.
        command: unset CUDA_VISIBLE_DEVICES
  - for_each: machine in machines
    when: not machine.mask.entries or len(machine.mask.entries) < machine.launch.nproc
    role: cause
    confidence: certain
    stage: launch
    action: fix-setup
    title: CUDA_VISIBLE_DEVICES does not select what it seems to
    hosts: machine.host if len(machines) > 1 else None
    effect: [picks-missing-gpu, shares-gpu]
    message: >-
      CUDA_VISIBLE_DEVICES={{ machine.mask.value }} gives the job {{ 'only ' + plural(machine.mask.entries, 'GPU') if
      machine.mask.entries else 'no GPU' }}, because "{{ machine.mask.bad_entry }}" is {{ 'not a GPU number' if
      machine.mask.problem in ['malformed', 'trailing-text'] else 'not among the ' + plural(machine.gpus, 'GPU') + '
      here' }}.
    evidence:
      - machine.setting['CUDA_VISIBLE_DEVICES']
    why: >-
      The driver reads a list of GPU numbers or UUIDs, separated by commas, and stops without a word at the first
      entry that is not a GPU. In a container or a Slurm job, the GPUs are numbered from 0 again.
    fix:
      - when: machine.mask.better_value
        text: List each GPU once, with commas and nothing else.
        command: export CUDA_VISIBLE_DEVICES={{ machine.mask.better_value }}
      - when: not known(machine.mask.better_value)
        text: >-
          Remove it to use every GPU{{ ', or choose among the numbers 0 to ' + str(len(machine.gpus) - 1) if
          len(machine.gpus) > 1 else '' }}.
        command: unset CUDA_VISIBLE_DEVICES
  - for_each: machine in machines
    role: risk
    confidence: certain
    stage: launch
    action: fix-setup
    title: CUDA_VISIBLE_DEVICES does not select what it seems to
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      CUDA_VISIBLE_DEVICES={{ machine.mask.value }} gives the job only GPU {{ machine.mask.entries }}, because "{{
      machine.mask.bad_entry }}" is {{ 'not a GPU number' if machine.mask.problem in ['malformed', 'trailing-text']
      else 'not among the ' + plural(machine.gpus, 'GPU') + ' here' }}.
    evidence:
      - machine.setting['CUDA_VISIBLE_DEVICES']
    why: >-
      The driver reads a list of GPU numbers or UUIDs, separated by commas, and stops without a word at the first
      entry that is not a GPU. In a container or a Slurm job, the GPUs are numbered from 0 again.
    fix:
      - when: machine.mask.better_value
        text: List each GPU once, with commas and nothing else.
        command: export CUDA_VISIBLE_DEVICES={{ machine.mask.better_value }}
      - when: not known(machine.mask.better_value)
        text: >-
          Remove it to use every GPU{{ ', or choose among the numbers 0 to ' + str(len(machine.gpus) - 1) if
          len(machine.gpus) > 1 else '' }}.
        command: unset CUDA_VISIBLE_DEVICES
  # `check`
  - for_each: checked in scripts, change in checked.assignments if known(change.mask)
    when: known(change.not_text)
    role: cause
    confidence: certain
    action: fix-code
    message: >-
      Environment variables are text, and this value is of type {{ change.not_text }}. Python raises a TypeError here.
    evidence: [change.value_at or change.at, change.at]
    fix:
      - text: Give it a string.
        code: os.environ["CUDA_VISIBLE_DEVICES"] = "{{ change.mask.value }}"
  - for_each: checked in scripts, change in checked.assignments if known(change.mask)
    when: known(change.stray_word)
    role: cause
    confidence: certain
    action: fix-code
    effect: [hides-gpu, picks-missing-gpu, shares-gpu]
    message: >-
      A space ends the value, so CUDA_VISIBLE_DEVICES is "{{ change.mask.value }}", and the shell takes "{{
      change.stray_word }}" for a word of its own.
    evidence: [change.at]
    fix:
      - text: Write the list with commas and no spaces.
        code: CUDA_VISIBLE_DEVICES={{ change.mask.better_value }}
  - for_each: checked in scripts, change in checked.assignments if known(change.mask)
    when: change.mask.problem in ['malformed', 'trailing-text', 'repeated'] and change.drops_gpus
    role: cause
    confidence: certain
    action: fix-code
    effect: [hides-gpu, picks-missing-gpu, shares-gpu]
    message: >-
      CUDA_VISIBLE_DEVICES becomes {{ change.mask.value }}. {{ 'It names ' + change.mask.bad_entry + ' twice' if
      change.mask.problem == 'repeated' else 'CUDA stops reading at ' + change.mask.bad_entry }}, so the process sees
      {{ 'only GPU ' + join(change.mask.entries) if change.mask.entries else 'no GPU' }}.{{ ' %env keeps quotation
      marks.' if change.syntax == 'magic' and matches(change.mask.value, '^["\x27]') else '' }}
    evidence: [change.at, change.value_at if change.value_at.place != change.at.place else None]
    fix:
      - when: known(change.mask.better_value)
        text: List each GPU once, with commas between them and nothing else.
        code: >-
          {{ 'os.environ["CUDA_VISIBLE_DEVICES"] = "' + change.mask.better_value + '"' if change.syntax == 'python' else
          ('%env ' if change.syntax == 'magic' else '') + 'CUDA_VISIBLE_DEVICES=' + change.mask.better_value }}
      - when: change.mask.better_value is None
        text: List the GPUs by number, such as 0,1. To use all of them, leave the variable unset.
      - when: change.syntax == 'python' and matches(change.mask.value, '^[\[(]')
        text: To build the value from a list, join it.
        code: '",".join(map(str, gpu_ids))'
  - for_each: checked in scripts, change in checked.assignments if known(change.mask)
    when: change.highest_gpu >= change.allocated_gpus
    role: risk
    action: fix-code
    effect: [hides-gpu, picks-missing-gpu, shares-gpu]
    message: >-
      The job asks Slurm for {{ plural(change.allocated_gpus, 'GPU') }} on a machine, and then names GPU {{
      change.highest_gpu }}. On most clusters a job's GPUs are numbered from 0, so that one does not exist; on the
      others it may belong to another job.
    evidence: [change.at]
    fix:
      - text: Remove the line. Slurm sets CUDA_VISIBLE_DEVICES to the GPUs of the job.
why: >-
  CUDA_VISIBLE_DEVICES is a list of GPU numbers or UUIDs with commas between them. CUDA stops reading at the first
  entry that it does not understand, with no error, and a repeated entry hides every GPU.
fix:
  - text: List each GPU once, with commas and no brackets or spaces. Options such as --gpu_ids set the same variable.
    command: export CUDA_VISIBLE_DEVICES=0,1
  - text: Check that the machine has every GPU that is listed.
    command: nvidia-smi -L
examples:
  - log:
      - 'RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 101: invalid device ordinal'
      - 'E cuda_driver.cc:271] failed call to cuInit: CUDA_ERROR_INVALID_DEVICE: invalid device ordinal'
      - cudaGetDeviceCount returned 101 (invalid device ordinal)
      - "ValueError: invalid literal for int() with base 10: 'GPU-0a1b2c3d-0000-1111-2222-333344445555'"
      - "MisconfigurationException: Device ID's (GPU) must be unique."
      - "ValueError: Attempting to start raylet with 4 GPU, but CUDA_VISIBLE_DEVICES contains ['0', '1']."
      - 'ValueError: Invalid value in CUDA_VISIBLE_DEVICES: [0,1]'
    expect: cause
  - log: "ValueError: invalid literal for int() with base 10: 'abc'"
    expect: silent
  - log: |
      Traceback (most recent call last):
        File "/lib/python3.12/vllm/platforms/cuda.py", line 9, in device_id_to_physical_device_id
          step()
      ValueError: invalid literal for int() with base 10: '[0'
    expect: cause
  - log: |
      Traceback (most recent call last):
        File "data.py", line 9, in load
          step()
      ValueError: invalid literal for int() with base 10: 'x'
    expect: silent
  - log: 'RuntimeError: Conflicting visibility of agent-0 between HIP_VISIBLE_DEVICES and CUDA_VISIBLE_DEVICES'
    expect: cause
  # `scan`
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
  # `check`
  - files:
      train.py: |
        import os
        os.environ["CUDA_VISIBLE_DEVICES"] = str([0, 1])
    expect: cause
    says: sees no GPU
  - files:
      train.py: |
        import os
        os.environ["CUDA_VISIBLE_DEVICES"] = 1
    expect: cause
    says: TypeError
  - files:
      job.sh: CUDA_VISIBLE_DEVICES=0, 1 python train.py
    expect: cause
    says: A space ends the value
  - files:
      job.sbatch: |
        #SBATCH --gres=gpu:2
        export CUDA_VISIBLE_DEVICES=4,5
    expect: risk
  - files:
      job.sh: CUDA_VISIBLE_DEVICES=-1 python train.py
    expect: silent
