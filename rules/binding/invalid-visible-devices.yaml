format: 2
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
    - 'invalid literal for int\(\) with base 10'
    - 'NVMLError_InvalidArgument'
role: cause
cases:
  - when: log.kind == 'driver'
    message: >-
      The driver refused the list of GPUs at start-up (error 101), so the process has none. It does so when
      CUDA_VISIBLE_DEVICES names one GPU twice, and also when a listed GPU is broken.
  - when: log.kind == 'uuid'
    message: >-
      A library reads CUDA_VISIBLE_DEVICES as numbers, and it holds the name {{ log.entry }}. CUDA accepts such names;
      this library does not.
    fix:
      - text: Upgrade the library that raised the error; most have learnt to read UUIDs.
      - text: Until then, list the same GPUs by number. Look them up first, so as not to take another job's.
        command: nvidia-smi -L
  - let:
      while_reading_mask: >-
        any([matches(frame.function, 'visible_dev|physical_device|nvmlDeviceGetHandleByIndex') for frame in
        log.frames[-3:]])
    when: log.kind == 'parsed' and while_reading_mask
    effect: [ends-process, hides-gpu]
    message: >-
      A library could not turn an entry of CUDA_VISIBLE_DEVICES into a GPU. It is malformed, or names none that exists.
  - when: log.kind == 'list'
    message: The list of GPUs repeats an entry, is malformed, or is shorter than the job needs.
why: >-
  CUDA_VISIBLE_DEVICES is a list of GPU numbers or UUIDs with commas between them. CUDA stops reading at the first entry
  that it does not understand, with no error, and a repeated entry hides every GPU.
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
  - log: |
      Traceback (most recent call last):
        File "/lib/python3.12/pynvml.py", line 9, in nvmlDeviceGetHandleByIndex
          step()
      pynvml.NVMLError_InvalidArgument: Invalid Argument
    expect: cause
