format: 2
id: torch-cpu-only
title: This build of torch has no CUDA
stage: launch
effect: [ends-process, hides-gpu]
log:
  - 'Torch not compiled with CUDA enabled|PyTorch is not linked with support for cuda devices|Cannot initialize CUDA without ATen_cuda'
  - 'torch._C. has no attribute ._cuda_(?:setDevice|getDevice|init|resetPeak|getDeviceCount)'
  - 'Could not run .aten::empty[\w.]*. with arguments from the .CUDA. backend'
  - 'libtorch_cuda\.so: cannot open shared object file'
role: cause
cases:
  - when: "matches(log.text, 'Warning: |WARNING')"
    role: silent
  - when: log
    explains: [nccl-not-built]
    message: The job tried to use a GPU, but the torch that it imported was built for the CPU only.
  - for_each: machine in machines if machine.stack.torch_build == 'cpu' and (machine.os or '') != 'macOS'
    let:
      torch: torch {{ machine.stack.torch_version }}
      driver_limit: {when: machine.driver.cuda_version, text: "; this driver runs up to {{ machine.driver.cuda_version }}"}
    title: This torch was built without CUDA
    evidence: [{file: "{{ machine.stack.python }}", text: "{{ torch }}"}]
    why: torch comes in CPU builds and in CUDA builds. Only the CUDA builds can use a GPU or NCCL.
    fix:
      - when: machine.os == 'Windows'
        text: Install a CUDA build from PyTorch's own index{{ driver_limit }}. For Windows, PyPI has only the CPU build.
        command: pip install --force-reinstall torch --index-url https://download.pytorch.org/whl/cu128
      - when: (machine.os or '') != 'Windows'
        text: Install a CUDA build. pytorch.org lists one for each CUDA version{{ driver_limit }}.
        command: "{{ machine.stack.python }} -m pip install --force-reinstall torch"
      - when: not machine.pasted
        text: If the job uses another Python, name it with --python.
    cases:
      - when: machine.gpus
        confidence: certain
        message: "{{ torch }} cannot use the {{ plural(machine.gpus, 'GPU') }} of this machine."
      - role: risk
        stage: init
        message: "{{ torch }} has neither CUDA nor NCCL. That matters once the job moves to a machine with GPUs."
why: >-
  torch comes in CPU and CUDA builds under one name. pip gives the CPU build on Windows and macOS, conda may choose it
  to settle a conflict, and installing another package can swap one for the other.
fix:
  - text: Check the build with the job's own Python. None means CPU only.
    command: python -c "import torch; print(torch.__version__, torch.version.cuda)"
  - text: Uninstall torch, and install a CUDA build with the command that pytorch.org gives for your system.
  - text: On a machine with no NVIDIA GPU, use the cpu device and the gloo backend.
examples:
  - log: 'ImportError: libtorch_cuda.so: cannot open shared object file: No such file or directory'
    expect: cause
  - log:
      - 'AssertionError: Torch not compiled with CUDA enabled'
      - "AttributeError: module 'torch._C' has no attribute '_cuda_setDevice'"
      - "NotImplementedError: Could not run 'aten::empty_strided' with arguments from the 'CUDA' backend."
    expect: cause
  - log: 'image.py:13: UserWarning: Failed to load image Python extension: libtorch_cuda.so: cannot open shared object file'
    expect: silent
  # `scan`
  - facts: {machines: [{gpus: [{}, {index: 1}], stack: {torch_build: cpu, torch_version: 2.13.0+cpu}}]}
    expect: cause
    says: cannot use the 2 GPUs
  - facts: {machines: [{stack: {torch_build: cpu, torch_version: 2.13.0+cpu}}]}
    expect: risk
  - facts: {machines: [{gpus: [{}], stack: {torch_build: cuda}}]}
    expect: silent
