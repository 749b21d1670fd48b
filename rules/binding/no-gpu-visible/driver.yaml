format: 2
id: no-gpu-visible/driver
title: The process sees no GPU
log:
  driver:
    - 'Found no NVIDIA driver on your system'
    - 'CUDA driver initialization failed, you might not have a CUDA gpu'
    - 'NVIDIA-SMI has failed because it couldn'
    - "NVML Shared Library Not Found|Warning: Can't initialize NVML"
    - 'NVML_ERROR_DRIVER_NOT_LOADED|NVMLError_DriverNotLoaded|failed: Driver Not Loaded'
    - 'Failed to open libnvidia-ml.so|Error: lib(?:cuda|nvidia-ml)\.so\.1: cannot open shared object'
    - 'could not select device driver .{0,12} with capabilities'
    - 'The NVIDIA Driver was not detected'
    - 'WARN nvmlInit(?:_v2)?\(\) failed: (?:Insufficient Permissions|GPU access blocked)'
  revoked:
    - 'Failed to initialize NVML: Unknown Error|nvmlInit(?:_v2)?\(\) failed: Unknown Error'
  unknown:
    - 'CUDA unknown error - this may be due to'
    - 'cuInit.{0,30}CUDA_ERROR_UNKNOWN|Error 999: unknown error|Error 304: OS call failed'
  mapping:
    - 'cudaGetDeviceCount.{0,200}Error 205: mapping of buffer object failed'
role: cause
cases:
  - when: log.kind == 'mapping' and not (log.survived or job.finished)
    confidence: possible
    message: >-
      CUDA could not start (error 205), so torch has no GPU. This has been seen on GPUs shared through NVIDIA's MPS service.
    fix:
      - text: Look for nvidia-cuda-mps-server among the GPU's processes.
        command: nvidia-smi
      - text: If it is there and is yours, stop it. Otherwise ask its owner to restart it, or restart the machine.
        command: echo quit | nvidia-cuda-mps-control
  - when: carried_on
    role: risk
    message: >-
      A process found no usable GPU and carried on. That is fine for a helper that needs none; a training rank would run
      on the CPU or fail later.
  - when: log.kind == 'driver'
    message: >-
      No working NVIDIA driver can be reached from the process{{ on_host }}. The machine has none loaded, or the
      container was started without GPUs.
  - when: log.kind == 'revoked'
    message: >-
      NVML cannot reach the GPUs. In a container that had them earlier, this means that a reload of systemd on the host
      took its access away.
    fix:
      - text: >-
          Restart the container. To keep it from recurring, pass the GPUs with CDI, or add the /dev/nvidia* files with
          --device.
      - text: If it fails on the host too, look for driver errors.
        command: sudo dmesg -T | grep NVRM
  - when: log.kind == 'unknown'
    message: >-
      CUDA could not start, so torch has no GPU. Usually the driver's nvidia_uvm module is missing or stuck, as after a
      suspend or a driver update.
    fix:
      - text: Stop all GPU programs and reload the module, or restart the machine.
        command: sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm
      - text: In a container, check that /dev/nvidia-uvm is there.
examples:
  - log:
      - 'RuntimeError: Found no NVIDIA driver on your system.'
      - 'RuntimeError: CUDA driver initialization failed, you might not have a CUDA gpu.'
      - NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.
      - 'pynvml.NVMLError_DriverNotLoaded: Driver Not Loaded'
      - node1:41:52 [0] misc/nvmlwrap.cc:98 NCCL WARN Failed to open libnvidia-ml.so.1
      - 'node1:41:52 [0] misc/nvmlwrap.cc:90 NCCL WARN nvmlInit_v2() failed: Insufficient Permissions'
      - 'docker: Error response from daemon: could not select device driver "" with capabilities: [[gpu]].'
      - 'Failed to initialize NVML: Unknown Error'
      - 'RuntimeError: CUDA unknown error - this may be due to an incorrectly set up environment'
      - 'RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 304: OS call failed or operation not supported on this OS'
      - 'UserWarning: CUDA initialization: Unexpected error from cudaGetDeviceCount(). Error 205: mapping of buffer object failed'
    expect: cause
  - log:
      - "UserWarning: Can't initialize NVML"
      - 'WARNING: The NVIDIA Driver was not detected.  GPU functionality will not be available.'
    expect: risk
