format: 2
id: driver-library-mismatch
title: The driver's library and kernel module differ
stage: launch
effect: [ends-process, hides-gpu]
log:
  versions:
    - '[Dd]river/library version mismatch|LibRmVersionMismatch|LIB_RM_VERSION_MISMATCH|RM has detected an NVML/RM version mismatch'
    - 'API mismatch: the client (?:\S{1,40} \(pid \d{1,8}\) )?has the version|kernel version [\d.]+ does not match DSO version'
    - 'nvmlInit_v2_?\(\) INTERNAL ASSERT FAILED'
  compat:
    - 'unsupported display driver ?/ ?cuda driver combination|SYSTEM_DRIVER_MISMATCH|cudaErrorSystemDriverMismatch'
    - 'forward compatibility was attempted on non|COMPAT_NOT_SUPPORTED_ON_DEVICE|cudaErrorCompatNotSupportedOnDevice'
  stub:
    - 'CUDA driver is a stub library|CUDA_ERROR_STUB_LIBRARY'
clues:
  banner:
    - 'Minor Version Compatibility mode ENABLED|This container was built for NVIDIA Driver Release'
let:
  libraries: {when: log.host, text: "The driver's libraries on {{ log.host }}", else: The driver's libraries}
  loaded: {when: log.host, text: "loaded on {{ log.host }}", else: loaded}
role: cause
explains: [driver-too-old]
cases:
  # NVIDIA's images try their own libcuda at start, and say why they use the host's instead.
  - when: clue.banner and matches(log.text, 'cuInit\(\)=80')
    role: silent
  - when: not known(log.exception) and (job.finished or log.survived)
    role: risk
    explains: []
    message: "{{ libraries }} do not match its kernel module. This job got through; the next may not."
  - when: log.kind == 'stub'
    message: The job loaded the toolkit's stub of libcuda, which is meant only for linking, in place of the driver's own.
    fix:
      - text: Take the folder that ends in /stubs out of the library path.
        command: printenv LD_LIBRARY_PATH
  - when: log.kind == 'compat'
    message: >-
      The libcuda that the job {{ loaded }} does not belong to the running driver. The driver was updated without a
      restart, or the image brings a cuda-compat library that does not fit.
    fix:
      - text: If nvidia-smi fails on the host too, restart the machine.
      - text: Otherwise take /usr/local/cuda/compat out of LD_LIBRARY_PATH and the image, or update the host's driver.
        command: ldconfig -p | grep libcuda.so
  - when: log
    message: >-
      {{ libraries }} are of another version than the kernel module that is running. Usually the driver was updated and
      the machine not restarted.
  # CUDA's error 34 means a stub, 803 a mismatch with the kernel module, and 804 a GPU that cuda-compat does not support.
  - for_each: machine in machines
    let:
      driver: machine.driver
      libcuda: driver.library or 'a libcuda'
      running: {when: driver.version, text: "driver {{ driver.version }}", else: one driver}
      on_disk: {when: driver.library_version != driver.version, text: "{{ driver.library_version }}", else: another release}
    confidence: certain
    stage: init
    effect: hides-gpu
    cases:
      - when: driver.cuda_error == 34 and (machine.gpus or driver.version)
        title: A stub hides the real CUDA driver
        message: The job would load {{ libcuda }}, which is a stub for linking and can run nothing.
        evidence: machine.setting['LD_LIBRARY_PATH']
        why: The CUDA toolkit has an empty libcuda in its stubs folder, for building programs on machines without a driver.
        fix:
          - text: Take the stubs folder out of LD_LIBRARY_PATH.
      - when: (driver.cuda_error == 804 and driver.nvml != 'mismatch') or (driver.cuda_error in [803, 804] and 'compat' in driver.library)
        title: A compatibility library does not fit this driver
        message: The job would load {{ libcuda }}, which does not work with this GPU and driver (CUDA error {{ driver.cuda_error }}).
        evidence: machine.setting['LD_LIBRARY_PATH']
        why: >-
          CUDA images carry a libcuda of their own, to run on older drivers. It works only on data-centre GPUs, and never
          on a driver that is newer than itself.
        fix:
          - text: Take the compat folder out of LD_LIBRARY_PATH and /etc/ld.so.conf.d, so that the host's libcuda is used.
      - when: driver.nvml == 'mismatch' or driver.cuda_error in [803, 804]
        title: The driver's libraries and its kernel module differ
        message: The kernel runs {{ running }}, but the libraries on disk belong to {{ on_disk }}.
        why: An upgrade, often an unattended one, replaced the libraries while the old kernel module stayed loaded. NCCL needs both to match.
        fix:
          - text: Reboot the machine, which loads the new module. Then start containers afresh.
why: >-
  The NVIDIA driver has two halves, a kernel module and libraries such as libcuda and libnvidia-ml, and their versions
  must match exactly. An automatic update replaces the libraries at once, but the module only at the next boot.
fix:
  - text: Restart the machine, which loads the new module.
  - text: >-
      If it persists, two driver versions are installed, or the image has its own copy. Compare them, and remove one.
    command: cat /proc/driver/nvidia/version; ldconfig -p | grep libnvidia-ml
examples:
  - log:
      - 'Failed to initialize NVML: Driver/library version mismatch'
      - 'NVRM: API mismatch: the client has the version 550.144.03, but'
      - 'RuntimeError: NVML_SUCCESS == DriverAPI::get()->nvmlInit_v2_() INTERNAL ASSERT FAILED at "PeerToPeerAccess.cpp":83'
      - 'RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 803: system has unsupported display driver / cuda driver combination'
      - 'RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 804: forward compatibility was attempted on non supported HW'
      - node1:41:52 [0] init.cc:1674 NCCL WARN Cuda failure 'CUDA driver is a stub library'
    expect: cause
  - log: |
      Failed to initialize NVML: Driver/library version mismatch
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Init COMPLETE
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Destroy COMPLETE
    expect: risk
  - log: 'NVML library version: 550.144'
    expect: silent
  - log: |
      WARNING: CUDA Minor Version Compatibility mode ENABLED.
      [[Forward compatibility failed (CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE) cuInit()=804]]
    expect: silent
  # `scan`
  - facts:
      machines:
        - {gpus: [{}], driver: {cuda: error, cuda_error: 34, library: /usr/local/cuda/lib64/stubs/libcuda.so}}
    expect: cause
  - facts: {machines: [{driver: {cuda: error, cuda_error: 803, library: /usr/local/cuda/compat/libcuda.so.550.54.14}}]}
    expect: cause
  - facts: {machines: [{driver: {nvml: mismatch, version: 570.86.15, library_version: 570.124.06}}]}
    expect: cause
    says: belong to 570.124.06
  - facts:
      machines:
        - driver:
            nvml: ok
            cuda: ok
            version: 535.54.03
            library_version: 570.124.06
            library: /usr/local/cuda/compat/libcuda.so.570.124.06
    expect: silent
