format: 2
id: driver-too-old
title: The NVIDIA driver is too old for this build
stage: launch
effect: [ends-process, hides-gpu]
log:
  torch:
    - 'NVIDIA driver on your system is too old(?: \(found version (?P<found>\d{4,5}))?'
  runtime:
    - 'driver version is insufficient|cudaErrorInsufficientDriver|CUDA_ERROR_INSUFFICIENT_DRIVER'
    - 'WARN CUDA Driver version found is \d+\. Minimum requirement|installed CUDA driver is older than the minimum version'
  feature:
    - 'PTX was compiled with an unsupported toolchain|UNSUPPORTED_PTX_VERSION|cudaErrorUnsupportedPtxVersion'
    - 'API call is not supported in the installed CUDA driver|cudaErrorCallRequiresNewerDriver'
    - 'unsatisfied condition: cuda>='
    - 'This container was built for NVIDIA Driver Release'
    - 'undefined symbol: (?:nvmlDeviceGet|cu[A-Z]\w{3,40}\b)'
    - 'Can.t find nvmlDeviceGet\w+ in libnvidia-ml'
let:
  the_driver: {when: log.host, text: "The driver on {{ log.host }}", else: The driver}
  a_program: {when: log.host, text: "A program on {{ log.host }}", else: A program}
  installed: {when: log.host, text: "installed on {{ log.host }}", else: installed}
  found_cuda: "{{ int(int(log.found) / 1000) }}.{{ int(int(log.found) % 1000 / 10) }}"  # 12040 is CUDA 12.4.
role: cause
cases:
  - when: matches(log.text, 'NCCL INFO')
    role: silent
  - when: not known(log.exception) and (job.finished or log.survived)
    role: risk
    message: "{{ a_program }} found the driver too old for its CUDA, and the job went on without it."
  - when: known(log.found)
    confidence: certain
    message: "{{ the_driver }} goes up to CUDA {{ found_cuda }}, and this torch was built for a newer CUDA."
  - when: log.kind == 'feature'
    message: The job uses code that needs a newer driver than the one {{ installed }}.
  - when: log
    message: "{{ the_driver }} is older than the CUDA that the framework or NCCL was built with. CUDA says the same when there is no driver at all."
  - for_each: machine in machines
    let:
      driver: machine.driver
      supported: version(driver.cuda_version)[0]
      needed: version(machine.stack.torch_cuda)[0]
      is_stub: (driver.cuda_error or 0) == 34
      this_driver: {when: driver.version, text: "the driver {{ driver.version }}", else: the driver}
      wheel: {when: supported == 12, text: cu126, else: cu118}
    when: supported < needed and not is_stub and (machine.gpus or driver.version)
    confidence: certain
    stage: init
    title: The driver is too old for this torch
    effect: hides-gpu
    message: torch {{ machine.stack.torch_version }} needs CUDA {{ needed }}, but {{ this_driver }} runs only up to CUDA {{ driver.cuda_version }}.
    why: >-
      torch brings its own CUDA libraries, but not the driver. A driver runs every CUDA release of its own major
      version and older ones, never a newer major.
    fix:
      - text: Install a build of torch for CUDA {{ supported }}. pytorch.org lists them.
        command: pip install --force-reinstall torch --index-url https://download.pytorch.org/whl/{{ wheel }}
      - {when: needed == 12, text: Or have the driver upgraded to 525 or later.}
      - {when: needed == 13, text: Or have the driver upgraded to 580 or later.}
      - {when: "needed not in [12, 13]", text: Or have the driver upgraded.}
why: >-
  torch and NCCL bring their own CUDA, but the driver belongs to the machine. CUDA 11 needs driver 450 or later, CUDA
  12 needs 525, and CUDA 13 needs 580. Installing a CUDA toolkit changes nothing.
fix:
  - text: Install a build of torch (and NCCL) for a CUDA no newer than the "CUDA Version" that the driver reports.
    command: nvidia-smi
  - text: >-
      Or update the driver. On data-centre GPUs, the cuda-compat package does the same without touching the kernel.
examples:
  - log:
      - 'ERROR: This container was built for NVIDIA Driver Release 535.86 or later, but version 470.57 was detected'
      - "RuntimeError: Can't find nvmlDeviceGetNvLinkRemoteDeviceType in libnvidia-ml.so.1"
      - 'nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.4'
      - 'ImportError: libtorch_cuda.so: undefined symbol: cuTensorMapEncodeTiled'
    expect: cause
  - log: 'RuntimeError: The NVIDIA driver on your system is too old (found version 11040).'
    expect: cause
    says: CUDA 11.4
  - log:
      - node1:41:52 [0] init.cc:1674 NCCL WARN Cuda failure 'CUDA driver version is insufficient for CUDA runtime version'
      - 'RuntimeError: CUDA error: the provided PTX was compiled with an unsupported toolchain.'
      - 'RuntimeError: CUDA error: API call is not supported in the installed CUDA driver'
      - 'nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.4, please update your driver'
      - "RuntimeError: Can't find nvmlDeviceGetNvLinkRemoteDeviceType in libnvidia-ml.so.1"
    expect: cause
  - log: |
      __init__.py:138: UserWarning: CUDA initialization: The NVIDIA driver on your system is too old (found version 11040).
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Init COMPLETE
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Destroy COMPLETE
    expect: risk
  - log: node1:41:52 [0] NCCL INFO Cuda failure 'CUDA driver version is insufficient for CUDA runtime version'
    expect: silent
  - log: 'node1:41:52 [0] misc/cudawrap.cc:99 NCCL WARN CUDA Driver version found is 11020. Minimum requirement is 11030'
    expect: cause
  # `scan`
  - facts:
      machines:
        - {driver: {version: 550.54.14, cuda_version: '12.4'}, stack: {torch_version: 2.11.0+cu130, torch_cuda: '13.0'}}
    expect: cause
    says: needs CUDA 13, but the driver 550.54.14 runs only up to CUDA 12.4
  - facts: {machines: [{driver: {cuda_version: '12.2'}, stack: {torch_cuda: '12.8'}}]}
    expect: silent
