format: 2
id: no-gpu-visible/pasted
title: torch cannot start CUDA on this machine
for_each: machine in machines
let:
  stack: machine.stack
  needed: version(stack.torch_cuda)
  supported: version(machine.driver.cuda_version)
  driver_is_too_old: supported[0] < needed[0] or (needed[0] < 11 and supported < needed)
when: stack.cuda_available is False and stack.torch_build == 'cuda' and machine.gpus and not driver_is_too_old
role: cause
confidence: possible
effect: hides-gpu
message: >-
  collect_env says that CUDA is not available, although it lists {{ plural(machine.gpus, 'GPU') }}, and the driver
  {{ machine.driver.version }} is new enough for torch {{ stack.torch_version }}.
why: >-
  nvidia-smi needs only the management library. CUDA also needs libcuda, the nvidia_uvm module, a valid
  CUDA_VISIBLE_DEVICES and, on machines with NVSwitches, the fabric manager.
fix:
  - when: any(machine.gpus.on_nvlink_board)
    text: Check that the fabric manager runs, in the same version as the driver. Without it CUDA fails with error 802.
    command: systemctl status nvidia-fabricmanager
  - text: Get CUDA's own error, and its fix, on that machine.
    command: nccl-doctor scan
  - text: If the driver was just updated or the machine was suspended, reboot it.
examples:
  - log: |
      PyTorch version: 2.5.1+cu124
      CUDA used to build PyTorch: 12.4
      Is CUDA available: False
      GPU models and configuration: GPU 0: NVIDIA A100-SXM4-80GB
      Nvidia driver version: 550.54.15
    expect: cause
    advises: fabricmanager
  - log: |
      PyTorch version: 2.5.1+cu124
      CUDA used to build PyTorch: 12.4
      Is CUDA available: False
      GPU models and configuration: GPU 0: NVIDIA A100-SXM4-80GB
      Nvidia driver version: 470.57.02
    expect: silent
