format: 2
id: late-visible-devices
title: CUDA_VISIBLE_DEVICES was set too late
stage: init
action: fix-code
effect: [ends-process, picks-missing-gpu]
log:
  count:
    - 'device >= 0 && device < (?:static_cast<\w+>\()?num_gpus'
    - '< num_gpus INTERNAL ASSERT FAILED'
    - 'CUDA call failed lazily at initialization with error: (?:CUDA error: )?[Ii]nvalid device'
  guess:
    - 'changing env variable CUDA_VISIBLE_DEVICES after program start'
cases:
  - when: log.kind == 'count'
    role: cause
    message: >-
      torch counted the GPUs once, and CUDA later found fewer. That happens when the program changes
      CUDA_VISIBLE_DEVICES after torch, or a library that it imports, has looked at the GPUs.
  - when: log
    role: risk
    confidence: possible
    message: >-
      torch suggests that CUDA_VISIBLE_DEVICES changed after the start. It says so for any unknown CUDA error, so this
      applies only if the program does set the variable.
why: >-
  CUDA reads CUDA_VISIBLE_DEVICES once, at the first call that needs the driver; torch.cuda.is_available() is enough. A
  later change is ignored by CUDA but not always by torch, so the job runs on the wrong GPUs, or the two disagree on how
  many there are.
fix:
  - text: Set the variable in the shell that starts the job, and remove the assignment from the program.
    command: CUDA_VISIBLE_DEVICES=0,1 python train.py
  - text: >-
      If the program must set it, do so on its first lines, before any other import. In a notebook, restart the kernel.
    code: |
      import os
      os.environ["CUDA_VISIBLE_DEVICES"] = "0,1"
      import torch
  - text: If nothing sets it, check for MIG slices or a failed GPU, which give the same error.
    command: nvidia-smi -L
refs:
  - https://github.com/pytorch/pytorch/issues/131650
examples:
  - log:
      - 'RuntimeError: device >= 0 && device < num_gpus INTERNAL ASSERT FAILED at "CUDAContext.cpp":50, please report a bug to PyTorch.'
      - e < num_gpus INTERNAL ASSERT FAILED at "CUDAContext.cpp":50
      - 'torch.cuda.DeferredCudaCallError: CUDA call failed lazily at initialization with error: Invalid device id'
    expect: cause
  - log: 'UserWarning: CUDA initialization: CUDA unknown error - this may be due to an incorrectly set up environment, e.g. changing env variable CUDA_VISIBLE_DEVICES after program start.'
    expect: risk
  - log: '[INFO] [launch.py:184:main] Setting CUDA_VISIBLE_DEVICES=0,1'
    expect: silent
