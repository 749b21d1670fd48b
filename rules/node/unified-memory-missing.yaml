format: 2
id: unified-memory-missing
title: This virtual GPU has no unified memory
stage: init
effect: ends-process
log:
  - 'init\.cc:\d+ (?:\(commAlloc\) )?NCCL WARN Cuda failure .operation not supported'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
role: cause
confidence: possible
message: >-
  CUDA refused NCCL a memory pool{{ on_host }}. That happens on virtual GPUs that have unified memory (UVM) turned off.
why: >-
  From 2.23 NCCL uses CUDA's memory pools, which need unified memory. Hypervisors leave that off for a vGPU unless it is
  asked for. No NCCL variable avoids it.
fix:
  - text: >-
      Have unified memory turned on for the virtual machine. On VMware that is pciPassthru0.cfg.enable_uvm=1, for each
      vGPU.
  - text: Or use a torch that brings an NCCL before 2.23, such as torch 2.6.
    cost: You give up the later releases.
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/runtime_and_mpi_issues.rst
  - https://github.com/NVIDIA/nccl/issues/2101
examples:
  - log: node1:41:52 [0] init.cc:426 NCCL WARN Cuda failure 'operation not supported'
    expect: cause
  - log: node1:41:52 [0] transport/p2p.cc:290 NCCL WARN Cuda failure 'operation not supported'
    expect: silent
