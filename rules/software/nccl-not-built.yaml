format: 2
id: nccl-not-built
title: This build of torch has no NCCL
stage: launch
effect: ends-process
log:
  backend:
    - 'Distributed package doesn.{1,6}t have NCCL|t have NCCL built.in'
    - 'but NCCL support is not compiled'
    - 'torch._C. has no attribute ._nccl_|cannot import name .ProcessGroupNCCL|has no attribute .ProcessGroupNCCL'
    - 'Horovod has not been built with NCCL'
  distributed:
    - 'torch.distributed. has no attribute .(?:init_process_group|is_initialized|get_rank|get_world_size|ReduceOp|group|barrier)\b'
    - 'No module named .torch._C._distributed_c10d|torch.distributed is not available. Cannot initialize'
    - 'No rendezvous handler for (?:env|tcp)://'
    - 'cannot import name .(?:init_process_group|ProcessGroup|ReduceOp|Store). from .torch\.distributed'
  warning:
    - 'PyTorch is not compiled with NCCL support'
role: cause
cases:
  - when: log.kind == 'warning' or (log and job.finished)
    role: risk
    message: This torch has no NCCL. DataParallel copes with slower copies; the nccl backend cannot be used.
  - when: log.kind == 'distributed'
    explains: [process-group-not-initialized]
    message: This torch lacks all or part of torch.distributed, and so NCCL.
    fix:
      - text: Install a current build of torch. On Jetson, use NVIDIA's container or build with USE_DISTRIBUTED=1.
      - text: On Windows and macOS, then choose the gloo backend.
  - when: log
    explains: [process-group-not-initialized]
    message: The job asks for the nccl backend, and this torch was built without it.
  - for_each: machine in machines
    when: machine.stack.torch_build == 'cuda'
    cases:
      - when: machine.os == 'Windows'
        role: risk
        stage: init
        title: torch for Windows has no NCCL
        message: torch {{ machine.stack.torch_version }} has no NCCL backend, so init_process_group("nccl") fails.
        why: NCCL exists only for Linux.
        fix:
          - text: Run the job in WSL 2 or on Linux.
          - {text: Use the gloo backend., cost: All traffic goes through host memory.}
      - when: machine.stack.has_nccl is False
        confidence: certain
        title: This torch was built without NCCL
        message: torch {{ machine.stack.torch_version }} has CUDA but no NCCL backend, so init_process_group("nccl") fails.
        why: NCCL support is chosen when torch is compiled. Builds for Jetson, and builds made with USE_NCCL=0 or USE_DISTRIBUTED=0, lack it.
        fix:
          - text: Install an official Linux build of torch, or build it with USE_NCCL=1.
          - {text: Use the gloo backend., cost: All traffic goes through host memory.}
why: >-
  NCCL is part of the CUDA builds of torch for Linux. The builds for Windows, macOS and Jetson lack it, and so do CPU
  builds. Installing NCCL separately does not add it.
fix:
  - text: On Linux with NVIDIA GPUs, install a CUDA build of torch. This prints True for one that will do.
    command: python -c "import torch.distributed as d; print(d.is_nccl_available())"
  - text: On Windows or macOS, use the gloo backend, or run under WSL 2.
    code: dist.init_process_group("gloo")
    cost: Gloo is slower between GPUs.
examples:
  - log:
      - 'ValueError: Horovod has not been built with NCCL'
      - "ImportError: cannot import name 'ReduceOp' from 'torch.distributed'"
    expect: cause
  - log:
      - "RuntimeError: Distributed package doesn't have NCCL built in"
      - 'distributed_c10d.py:613: UserWarning: Attempted to get default timeout for nccl backend, but NCCL support is not compiled'
      - "AttributeError: module 'torch._C' has no attribute '_nccl_version'"
      - "AttributeError: module 'torch.distributed' has no attribute 'is_initialized'"
      - "ModuleNotFoundError: No module named 'torch._C._distributed_c10d'; 'torch._C' is not a package"
    expect: cause
  - log: 'nccl.py:15: UserWarning: PyTorch is not compiled with NCCL support'
    expect: risk
  - log: Initializing TorchBackend in DeepSpeed with backend nccl
    expect: silent
  - log: 'RuntimeError: No rendezvous handler for env://'
    expect: cause
  # `scan`
  - facts: {machines: [{os: Linux, stack: {torch_build: cuda, torch_version: 2.5.0a0, has_nccl: false}}]}
    expect: cause
  - facts: {machines: [{os: Windows, stack: {torch_build: cuda, torch_version: 2.6.0+cu126, has_nccl: false}}]}
    expect: risk
  - facts: {machines: [{os: Linux, stack: {torch_build: cuda, has_nccl: true}}]}
    expect: silent
