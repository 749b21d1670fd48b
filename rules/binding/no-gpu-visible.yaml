format: 1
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
    - 'no (?:CUDA|ROCm)-capable device is detected|CUDA_ERROR_NO_DEVICE|cudaErrorNoDevice|hipErrorNoDevice'
    - 'No supported gpu backend found|Accelerator.? can ?not run on your system|You requested GPUs but none are available'
    - 'But your machine only has: ?\[\]'
    - 'Unable to proceed, no GPU resources available'
    - 'on a CUDA device but torch.cuda.is_available\(\) is False|but torch.cuda.device_count\(\) is 0'
    - 'CUDA_VISIBLE_DEVICES is set to empty string|Error: Failed to infer device type|Current node has no GPU available'
    - 'CUDA unavailable, invalid device|Cannot access accelerator device when none is available|torch\.cuda\.is_available\(\): False'
    - '^No devices were found'
    - 'Megatron requires CUDA|0 active drivers \(\[\]\)|FSDP needs a non-CPU accelerator device'
    - 'Error: (?:CUDA is not available|CUDA (?:is )?unavailable|No GPUs? (?:found|available|detected))'
  driver:
    - 'Found no NVIDIA driver on your system'
    - 'CUDA driver initialization failed, you might not have a CUDA gpu'
    - "NVIDIA-SMI has failed because it couldn|NVML Shared Library Not Found|Warning: Can't initialize NVML|NVML_ERROR_DRIVER_NOT_LOADED|NVMLError_DriverNotLoaded|failed: Driver Not Loaded"
    - 'Failed to open libnvidia-ml.so|Error: lib(?:cuda|nvidia-ml)\.so\.1: cannot open shared object'
    - 'could not select device driver .{0,12} with capabilities|The NVIDIA Driver was not detected'
    - 'WARN nvmlInit(?:_v2)?\(\) failed: (?:Insufficient Permissions|GPU access blocked)'
  revoked:
    - 'Failed to initialize NVML: Unknown Error|nvmlInit(?:_v2)?\(\) failed: Unknown Error'
  unknown:
    - 'CUDA unknown error - this may be due to'
    - 'cuInit.{0,30}CUDA_ERROR_UNKNOWN|Error 999: unknown error|Error 304: OS call failed'
  division:
    - 'ZeroDivisionError: integer (?:division or )?modulo by zero'
clues:
  refused:
    - 'Invalid CUDA .(?:--)?device[ =]'
  warned:
    - 'Can''t initialize NVML|No CUDA runtime is found|Warning: CUDA initialization: '
cases:
  - when: "'is_available(): False' in log.text and not clue.refused"
    role: silent
  - when: >-
      log.kind == 'division' and (clue.warned or matches(last(log.frames).function,
      '(?i)init_?dist|dist\w*_init|setup_?(dist|ddp)|(dist|ddp)\w*_setup'))
    role: cause
    confidence: likely
    effect: ends-process
    message: The job divided by zero. Set-up code divides by the number of GPUs, so the process probably sees none.
  # Helper processes and CPU jobs print these too, and carry on.
  - when: >-
      log.kind != 'division' and (job.finished or matches(log.text, 'NCCL INFO') or matches(log.text, 'failed call to cuInit|Warning:
      |WARNING|Failed to import'))
    role: risk
    confidence: likely
    message: >-
      A process found no usable GPU and carried on. That is fine for a helper that needs none; a training rank would
      run on the CPU or fail later.
  - when: log.kind == 'driver'
    role: cause
    confidence: likely
    message: >-
      No working NVIDIA driver can be reached from the process{{ ' on ' + log.host if known(log.host) else '' }}. The
      machine has none loaded, or the container was started without GPUs.
  - when: log.kind == 'revoked'
    role: cause
    confidence: likely
    message: >-
      NVML cannot reach the GPUs. In a container that had them earlier, this means that a reload of systemd on the
      host took its access away.
    fix:
      - text: >-
          Restart the container. To keep it from recurring, pass the GPUs with CDI, or add the /dev/nvidia* files with
          --device.
      - text: If it fails on the host too, look for driver errors.
        command: sudo dmesg -T | grep NVRM
  - when: log.kind == 'unknown'
    role: cause
    confidence: likely
    message: >-
      CUDA could not start, so torch has no GPU. Usually the driver's nvidia_uvm module is missing or stuck, as after
      a suspend or a driver update.
    fix:
      - text: Stop all GPU programs and reload the module, or restart the machine.
        command: sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm
      - text: In a container, check that /dev/nvidia-uvm is there.
  - when: log.kind == 'none'
    role: cause
    confidence: likely
    blame: log.rank
    message: >-
      {{ ranks(sorted(unique(logs.rank))) or 'A process' }} found no GPU{{ ' on ' + log.host if known(log.host) else
      '' }}. The job was given none, or CUDA_VISIBLE_DEVICES is empty or names only GPUs that do not exist.
  # `scan`
  - for_each: machine in machines
    when: machine.os in ['macOS', 'Windows']
    role: risk
    confidence: certain
    stage: init
    action: fix-setup
    title: NCCL does not run on this system
    hosts: machine.host if len(machines) > 1 else None
    message: NCCL needs Linux and NVIDIA GPUs, and this is {{ machine.os }}. Only the settings and torch were checked.
    why: torch has only the gloo backend here. Logs and saved scans from other machines can still be read.
    fix:
      - text: Scan the machine where the job runs{{ ', or work inside WSL 2' if machine.os == 'Windows' else '' }}.
  - for_each: machine in machines
    when: >-
      machine.driver.nvml in ['mismatch', 'hung'] or machine.driver.cuda == 'hung' or machine.driver.cuda_error in
      [802, 803, 804] or machine.driver.cuda_error == 34 and (machine.gpus or machine.driver.version)
    role: silent
  - for_each: machine in machines
    when: machine.gpus and machine.visible_gpus == 0 and machine.mask.problem in ['empty', 'disabled']
    role: cause
    confidence: certain
    stage: init
    action: fix-setup
    title: The job would see no GPU
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      CUDA_VISIBLE_DEVICES is {{ 'empty' if machine.mask.problem == 'empty' else machine.mask.value }}, which hides {{
      pick(machine.gpus, 'the GPU', 'all the GPUs') }} of this machine.
    evidence:
      - machine.setting['CUDA_VISIBLE_DEVICES']
    why: >-
      An empty list means no GPU, while no variable at all means every GPU. It often comes from a shell variable that
      was never set.
    fix:
      - text: Remove it.
        command: unset CUDA_VISIBLE_DEVICES
  - for_each: machine in machines
    when: >-
      machine.gpus and (machine.mask.problem and not machine.mask.entries or machine.env['CUDA_DEVICE_ORDER'] and
      machine.setting['CUDA_DEVICE_ORDER'].rejected)
    role: silent
  - for_each: machine in machines
    when: machine.gpus and machine.driver.cuda == 'no-library'
    role: cause
    confidence: certain
    stage: init
    action: fix-setup
    title: The job would see no GPU
    hosts: machine.host if len(machines) > 1 else None
    message: This machine has {{ plural(machine.gpus, 'GPU') }}, but the driver's library libcuda.so.1 cannot be loaded.
    why: nvidia-smi needs only the management library. CUDA programs also need libcuda, which comes with the driver.
    fix:
      - when: machine.container
        text: Start the container with NVIDIA_DRIVER_CAPABILITIES=compute,utility.
      - text: >-
          Find the library, and add its folder to LD_LIBRARY_PATH. If there is none, install the driver's compute
          package.
        command: find /usr -name 'libcuda.so.1'
  - for_each: machine in machines
    when: machine.gpus and machine.driver.cuda in ['error', 'crashed']
    role: cause
    confidence: certain
    stage: init
    action: fix-setup
    title: CUDA cannot start on this machine
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      This machine has {{ plural(machine.gpus, 'GPU') }}, but starting CUDA {{ 'fails with error ' +
      str(machine.driver.cuda_error) + ' (' + (machine.driver.cuda_error_text or 'no text') + ')' if
      machine.driver.cuda_error else 'crashes' }}.
    why: >-
      Besides the GPU itself, CUDA needs the nvidia_uvm kernel module and its device file. The module can be missing
      in a container, or stuck after a suspend or a GPU fault.
    fix:
      - text: Check that the device files exist and that you may open them.
        command: ls -l /dev/nvidia*
      - text: Have the module reloaded while nothing uses the GPUs, or reboot.
        command: sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm
  - for_each: machine in machines
    when: not machine.gpus and (machine.visible_gpus == 0 or machine.driver.cuda in ['error', 'crashed'])
    role: risk
    confidence: certain
    stage: init
    action: fix-setup
    title: No NVIDIA GPU can be used here
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      {{ 'The machine has ' + plural(machine.driver.pci_gpus, 'NVIDIA GPU') + ', but this shell cannot reach ' +
      pick(machine.driver.pci_gpus, 'it', 'them') if machine.driver.pci_gpus else 'This machine shows no NVIDIA GPU'
      }}{{ '' if machine.driver.version else ' and no driver is loaded' }}, so NCCL cannot run. Everything else was
      checked.
    why: >-
      NCCL works only on NVIDIA GPUs. A login node has none, and a container or a scheduler's job has only those that
      it asked for.
    fix:
      - when: machine.stack.torch_build == 'rocm'
        text: This torch is built for AMD GPUs, which scan does not check. Look at them with rocm-smi.
      - when: machine.launch.launcher in ['sbatch', 'srun']
        text: Ask Slurm for GPUs.
        command: srun --gpus-per-node 2 nccl-doctor scan
      - when: machine.container and (machine.driver.pci_gpus or machine.driver.version)
        text: >-
          Start the container with GPUs (docker run --gpus all, apptainer --nv, or an nvidia.com/gpu limit in
          Kubernetes).
      - when: machine.driver.pci_gpus and not known(machine.driver.version)
        text: >-
          Install the NVIDIA driver on the host. If it is installed, see why it did not load (Secure Boot and kernel
          upgrades are the usual reasons).
        command: sudo modprobe nvidia
      - text: >-
          Scan where the job runs, in the same container and allocation. To try a job without GPUs, use the gloo
          backend.
why: >-
  A process sees a GPU only if the driver works, its container or scheduler allocation includes the GPU, and
  CUDA_VISIBLE_DEVICES leaves it. NCCL cannot run without one.
fix:
  - text: Look from where the job runs. Unset the mask if it is empty or names GPUs that are not listed.
    command: nvidia-smi -L; printenv CUDA_VISIBLE_DEVICES
  - text: >-
      Give the job GPUs: --gpus all for Docker, --gpus-per-node for Slurm, num_gpus for a Ray actor, nvidia.com/gpu
      for a pod.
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
      - 'RuntimeError: cuda runtime error (100) : no CUDA-capable device is detected'
      - 'MisconfigurationException: No supported gpu backend found!'
      - 'MisconfigurationException: You requested GPUs: [0] But your machine only has: []'
      - 'RuntimeError: Unable to proceed, no GPU resources available'
      - 'RuntimeError: Attempting to deserialize object on a CUDA device but torch.cuda.is_available() is False.'
      - 'RuntimeError: CUDA_VISIBLE_DEVICES is set to empty string, which means GPU support is disabled.'
      - 'AssertionError: CUDA unavailable, invalid device 0 requested'
      - No devices were found
      - 'AssertionError: Megatron requires CUDA.'
      - 'RuntimeError: Found no NVIDIA driver on your system.'
      - 'RuntimeError: CUDA driver initialization failed, you might not have a CUDA gpu.'
      - NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.
      - node1:41:52 [0] misc/nvmlwrap.cc:98 NCCL WARN Failed to open libnvidia-ml.so.1
      - 'docker: Error response from daemon: could not select device driver "" with capabilities: [[gpu]].'
      - 'Failed to initialize NVML: Unknown Error'
      - |
        ValueError: Invalid CUDA 'device=0' requested.

        torch.cuda.is_available(): False
      - 'RuntimeError: CUDA unknown error - this may be due to an incorrectly set up environment'
      - 'RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 304: OS call failed or operation not supported on this OS'
    expect: cause
  - log: 'E cuda_driver.cc:271] failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected'
    expect: risk
  - log:
      - 'torch.cuda.is_available(): False'
      - 'GPU available: True (cuda), used: True'
    expect: silent
  - log: 'AssertionError: CUDA is not available'
    expect: cause
  - log: 'node1:41:52 [0] misc/nvmlwrap.cc:90 NCCL WARN nvmlInit_v2() failed: Insufficient Permissions'
    expect: cause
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
  # `scan`
  - facts: {machines: [{os: macOS}]}
    expect: risk
  - facts: {machines: [{driver: {nvml: mismatch}, visible_gpus: 0}]}
    expect: silent
  - facts: {machines: [{gpus: [{}], visible_gpus: 0, mask: {problem: empty}}]}
    expect: cause
    says: is empty
  - facts: {machines: [{gpus: [{}], visible_gpus: 0, mask: {value: '0,0', problem: repeated, bad_entry: '0'}}]}
    expect: silent
  - facts: {machines: [{gpus: [{}], visible_gpus: 0, driver: {cuda: no-library}}]}
    expect: cause
  - facts: {machines: [{gpus: [{}], driver: {cuda: error, cuda_error: 999, cuda_error_text: unknown error}}]}
    expect: cause
    says: error 999
  - facts: {machines: [{visible_gpus: 0, driver: {pci_gpus: 8}, container: docker}]}
    expect: risk
    says: has 8 NVIDIA GPUs
