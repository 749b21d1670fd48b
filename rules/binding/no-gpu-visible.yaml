format: 2
id: no-gpu-visible
title: The process sees no GPU
stage: init
action: fix-setup
effect: [ends-process, picks-missing-gpu]
follows: hides-gpu
log:
  none:
    - 'No (?:CUDA|HIP) GPUs are available'
    - 'ProcessGroupNCCL is only sup|supported with GPUs, no GPUs found'
    - 'nccl2 requires at least one CUDA device'
    - 'no (?:CUDA|ROCm)-capable device is detected|CUDA_ERROR_NO_DEVICE|cudaErrorNoDevice|hipErrorNoDevice'
    - 'No supported gpu backend found|Accelerator.? can ?not run on your system|You requested GPUs but none are available'
    - 'But your machine only has: ?\[\]'
    - 'Unable to proceed, no GPU resources available'
    - 'on a CUDA device but torch.cuda.is_available\(\) is False|but torch.cuda.device_count\(\) is 0'
    - 'CUDA_VISIBLE_DEVICES is set to empty string'
    - 'Error: Failed to infer device type'
    - 'Current node has no GPU available'
    - 'CUDA unavailable, invalid device'
    - 'Cannot access accelerator device when none is available'
    - 'torch\.cuda\.is_available\(\): False'
    - '^No devices were found'
    - 'Megatron requires CUDA'
    - '0 active drivers \(\[\]\)'
    - 'FSDP needs a non-CPU accelerator device'
    - 'Error: (?:CUDA is not available|CUDA (?:is )?unavailable|No GPUs? (?:found|available|detected))'
  division:
    - 'ZeroDivisionError: integer (?:division or )?modulo by zero'
clues:
  refused:
    - 'Invalid CUDA .(?:--)?device[ =]'
  warned:
    - 'Can''t initialize NVML|No CUDA runtime is found|Warning: CUDA initialization: '
let:
  who: ranks(sorted(unique(logs.rank))) or 'A process'
  on_host: {when: known(log.host), text: " on {{ log.host }}"}
  # Helper processes and CPU jobs print these lines too.
  carried_on: "job.finished or matches(log.text, 'NCCL INFO|failed call to cuInit|Warning: |WARNING|Failed to import')"
  in_setup_code: matches(last(log.frames).function, '(?i)init_?dist|dist\w*_init|setup_?(dist|ddp)|(dist|ddp)\w*_setup')
cases:
  - when: "'is_available(): False' in log.text and not clue.refused"
    role: silent
  - when: log.kind == 'division' and (clue.warned or in_setup_code)
    role: cause
    effect: ends-process
    message: The job divided by zero. Set-up code divides by the number of GPUs, so the process probably sees none.
  - when: log.kind != 'division' and carried_on
    role: risk
    message: >-
      A process found no usable GPU and carried on. That is fine for a helper that needs none; a training rank would run
      on the CPU or fail later.
  - when: log.kind == 'none'
    role: cause
    blame: log.rank
    message: >-
      {{ who }} found no GPU{{ on_host }}. The job was given none, or CUDA_VISIBLE_DEVICES is empty or names only GPUs
      that do not exist.
why: >-
  A process sees a GPU only if the driver works, its container or scheduler allocation includes the GPU, and
  CUDA_VISIBLE_DEVICES leaves it. NCCL cannot run without one.
fix:
  - text: Look from where the job runs. Unset the mask if it is empty or names GPUs that are not listed.
    command: nvidia-smi -L; printenv CUDA_VISIBLE_DEVICES
  - text: >-
      Give the job GPUs: --gpus all for Docker, --gpus-per-node for Slurm, num_gpus for a Ray actor, nvidia.com/gpu for
      a pod.
  - text: To run without a GPU, use the gloo backend.
    cost: The job then runs on the CPU.
refs:
  - https://github.com/open-mmlab/mmdetection/issues/368
examples:
  - log: '[rank1]: RuntimeError: No CUDA GPUs are available'
    expect: cause
    ranks: [1]
  - log:
      - 'ValueError: ProcessGroupNCCL is only supported with GPUs, no GPUs found!'
      - 'RuntimeError: nccl2 requires at least one CUDA device'
      - 'RuntimeError: cuda runtime error (100) : no CUDA-capable device is detected'
      - 'MisconfigurationException: No supported gpu backend found!'
      - 'MisconfigurationException: You requested GPUs: [0] But your machine only has: []'
      - 'RuntimeError: Unable to proceed, no GPU resources available'
      - 'RuntimeError: Attempting to deserialize object on a CUDA device but torch.cuda.is_available() is False.'
      - 'RuntimeError: CUDA_VISIBLE_DEVICES is set to empty string, which means GPU support is disabled.'
      - 'RuntimeError: Failed to infer device type'
      - 'ValueError: Current node has no GPU available.'
      - 'AssertionError: CUDA unavailable, invalid device 0 requested'
      - 'RuntimeError: Cannot access accelerator device when none is available.'
      - No devices were found
      - 'AssertionError: Megatron requires CUDA.'
      - 'RuntimeError: 0 active drivers ([]). There should only be one.'
      - 'RuntimeError: FSDP needs a non-CPU accelerator device, but no accelerator device is detected.'
      - 'AssertionError: CUDA is not available'
      - |
        ValueError: Invalid CUDA 'device=0' requested.

        torch.cuda.is_available(): False
    expect: cause
  - log: 'E cuda_driver.cc:271] failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected'
    expect: risk
  - log:
      - 'torch.cuda.is_available(): False'
      - 'GPU available: True (cuda), used: True'
    expect: silent
  - log: |
      Traceback (most recent call last):
        File "/lib/python3.10/mmcv/dist_utils.py", line 9, in _init_dist_pytorch
          step()
      ZeroDivisionError: integer division or modulo by zero
    expect: cause
  - log: |
      Traceback (most recent call last):
        File "train.py", line 9, in evaluate
          step()
      ZeroDivisionError: integer division or modulo by zero
    expect: silent
  - log: |
      No CUDA runtime is found, using CUDA_HOME='/usr/local/cuda'
      Traceback (most recent call last):
        File "train.py", line 9, in main
          step()
      ZeroDivisionError: integer division or modulo by zero
    expect: cause
