format: 2
id: driver-too-old/old-cuda
title: The driver is too old for this torch
for_each: machine in machines
let:
  needed: version(machine.stack.torch_cuda)
  supported: version(machine.driver.cuda_version)
when: needed[0] == supported[0] < 11 and supported < needed and machine.stack.cuda_available is not True
role: cause
stage: init
effect: hides-gpu
message: >-
  torch {{ machine.stack.torch_version }} needs CUDA {{ machine.stack.torch_cuda }}, but the driver
  {{ machine.driver.version }} runs only up to CUDA {{ machine.driver.cuda_version }}.
why: Before CUDA 11, each minor release needed a driver of its own. Installing a CUDA toolkit changes nothing.
fix:
  - text: Have the driver upgraded, or install a build of torch for CUDA {{ machine.driver.cuda_version }}.
examples:
  - log: |
      PyTorch version: 1.6.0
      CUDA used to build PyTorch: 10.2
      Nvidia driver version: 418.67
    expect: cause
    says: only up to CUDA 10.1
  - log: |
      PyTorch version: 2.5.1
      CUDA used to build PyTorch: 12.4
      Nvidia driver version: 535.54.03
    expect: silent
