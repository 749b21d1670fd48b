format: 2
id: gpu-arch-unsupported/pasted
title: This torch has no code for this GPU
for_each: machine in machines, gpu in machine.gpus
let:
  is_too_new: version(machine.stack.torch_cuda) < version(gpu.first_cuda)
  arch: sm_{{ replace(gpu.capability, '.', '') }}
when: machine.pasted and gpu.has_kernels is False and gpu.visible
message:
  - The {{ gpu.name }} is {{ arch }}, and torch {{ machine.stack.torch_version }} was built with CUDA {{ machine.stack.torch_cuda }}.
  - when: is_too_new
    text: This GPU needs CUDA {{ gpu.first_cuda }} or later, even if torch says that CUDA is available.
    else: Such builds have dropped this generation.
cases:
  - when: all(other.has_kernels is False for other in machine.gpus if other.visible)
    role: cause
  - role: risk
fix:
  - when: is_too_new
    text: Install a build of torch for CUDA {{ gpu.first_cuda }} or later.
    command: pip install --upgrade torch --index-url https://download.pytorch.org/whl/cu{{ replace(gpu.first_cuda, '.', '') }}
  - when: not known(gpu.first_cuda)
    text: Install a build of torch for CUDA 12.6, which still has this generation.
    command: pip install --force-reinstall torch --index-url https://download.pytorch.org/whl/cu126
examples:
  - log: |
      PyTorch version: 2.5.1+cu124
      CUDA used to build PyTorch: 12.4
      GPU models and configuration: GPU 0: NVIDIA B200
    expect: cause
    advises: whl/cu128
  - log: |
      PyTorch version: 2.9.0+cu130
      CUDA used to build PyTorch: 13.0
      GPU models and configuration:
      GPU 0: NVIDIA L4
      GPU 1: Tesla V100-PCIE-16GB
    expect: risk
    says: dropped this generation
  - log: |
      PyTorch version: 2.7.0+cu128
      CUDA used to build PyTorch: 12.8
      GPU models and configuration: GPU 0: NVIDIA B200
    expect: silent
