format: 2
id: gpu-arch-unsupported
title: This build has no code for this GPU
stage: init
effect: ends-process
log:
  kernel:
    - 'no kernel image is available|NoKernelImageForDevice|CUDA_ERROR_NO_BINARY_FOR_GPU|hipErrorNoBinaryForGpu'
    - 'is not defined for option .gpu-name'
    - 'Unsupported gpu architecture .compute_'
    - 'only supports Ampere GPUs or newer'
  vague:
    - '(?:(?:CUDA|HIP) error: |Cuda failure (?:\d{1,3} )?.|failure \S{1,40} .)(?:invalid device function|named symbol not found|device kernel image is invalid)'
    - 'error \(\d+\) ?: invalid device function'
  warning:
    - 'with CUDA capability (?P<arch>sm_\d+) is not compatible'
    - 'which is of (?:cuda|compute) capability (?:\(CC\) )?(?P<arch>\d+\.\d)|no longer supports this GPU because it is too old'
  fp8:
    - 'FP8 reduction support begins with sm90'
clues:
  warned:
    - 'with CUDA capability (?P<arch>sm_\d+) is not compatible'
let:
  the_gpu: {when: log.arch, text: "the GPU ({{ log.arch }})", else: the GPU}
  this_gpu: {when: clue.warned, text: "this GPU ({{ clue.warned.arch }})", else: this GPU}
role: cause
cases:
  - when: matches(log.text, 'NCCL INFO')
    role: silent
  - when: log.kind == 'fp8'
    message: The job reduces fp8 tensors, which NCCL can do only on Hopper GPUs and later.
    fix:
      - text: Convert the tensors to bf16 before the collective.
  - when: log.kind == 'warning'
    role: risk
    effect: fails-nccl-call
    message: This torch was not built for {{ the_gpu }}. Its first kernel may fail.
  - when: log.kind == 'kernel' or clue.warned
    message: torch, NCCL or an extension was not compiled for {{ this_gpu }}.
    cases:
      # A cluster may mix generations of GPUs.
      - when: len(unique(job.processes.host)) > 1
        blame: log.rank
      - when: log
  - when: log
    confidence: possible
    message: >-
      CUDA could not find a kernel that it was asked to run. Usually the library was not compiled for this GPU, or for
      another CUDA release than the rest.
  - for_each: machine in machines, gpu in machine.gpus
    let:
      arch: sm_{{ replace(gpu.capability, '.', '') }}
      built_for: join(machine.stack.architectures, ', ')
      capability: version(gpu.capability)
    when: gpu.has_kernels is False and gpu.visible
    confidence: certain
    title: This torch has no code for this GPU
    message: The {{ gpu.name }} is {{ arch }}, and torch {{ machine.stack.torch_version }} was built for {{ built_for }}.
    why: >-
      A torch build holds compiled code for a fixed list of GPU generations. On any other, the first kernel fails with
      "no kernel image is available".
    fix:
      - when: capability >= version('10.0')
        text: Install a newer torch, built for CUDA 12.8 or later.
      - when: version('8.0') <= capability < version('10.0')
        text: Install a newer torch.
      - when: capability < version('8.0')
        text: Install a build of torch for an older CUDA, such as 12.6 or 11.8. Newer builds dropped this generation.
why: >-
  GPU code is compiled for particular generations of GPU. A build made before a GPU existed has nothing that it can
  run, and new builds drop old generations. Extensions such as flash-attn are compiled separately from torch.
fix:
  - when: job.stack.gpu_maker == 'amd'
    text: Install a ROCm build that lists this GPU's gfx target, or rebuild the extension with PYTORCH_ROCM_ARCH set to it.
    command: rocminfo | grep gfx
  - text: >-
      Compare the GPU with what torch was built for, and install a build that lists it. Blackwell needs CUDA 12.8 or
      later.
    command: python -c "import torch; print(torch.cuda.get_device_capability(), torch.cuda.get_arch_list())"
  - text: >-
      If torch lists it, rebuild the extension in the traceback on this machine, or with TORCH_CUDA_ARCH_LIST set to
      the GPU's capability.
examples:
  - log: |
      old1:10:10 [0] NCCL INFO comm 0x55aa00 rank 0 nranks 2 cudaDev 0 busId 1000 - Init COMPLETE
      new1:11:11 [0] NCCL INFO comm 0x55bb00 rank 1 nranks 2 cudaDev 0 busId 1000 - Init COMPLETE
      [rank1]: RuntimeError: CUDA error: no kernel image is available for execution on the device
    expect: cause
    ranks: [1]
  - log:
      - "ptxas fatal : Value 'sm_120' is not defined for option 'gpu-name'"
      - "nvcc fatal : Unsupported gpu architecture 'compute_120'"
      - 'RuntimeError: FlashAttention only supports Ampere GPUs or newer.'
    expect: cause
  - log:
      - 'RuntimeError: CUDA error: no kernel image is available for execution on the device'
      - "ptxas fatal   : Value 'sm_120' is not defined for option 'gpu-name'"
      - node1:41:52 [0] enqueue.cc:100 NCCL WARN Cuda failure 'invalid device function'
      - 'RuntimeError: cuda runtime error (98) : invalid device function at THCTensorMath.cu:35'
    expect: cause
  - log:
      - NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the current PyTorch installation.
      - Found GPU0 Tesla K40c which is of cuda capability 3.5.
    expect: risk
  - log: node1:41:52 [0] NCCL INFO Cuda failure 'named symbol not found'
    expect: silent
  - log: 'node1:41:52 [0] enqueue.cc:1500 NCCL WARN FP8 reduction support begins with sm90 capable devices.'
    expect: cause
  # `scan`
  - facts:
      machines:
        - stack: {torch_version: 2.5.1, architectures: [sm_80, sm_90]}
          gpus: [{cuda_index: 0, name: NVIDIA GeForce RTX 5090, capability: '12.0', has_kernels: false}]
    expect: cause
    says: is sm_120
  - facts: {machines: [{gpus: [{has_kernels: false}, {index: 1, cuda_index: 0, has_kernels: true}]}]}
    expect: silent
