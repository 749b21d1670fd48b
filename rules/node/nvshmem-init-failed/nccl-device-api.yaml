format: 2
id: nvshmem-init-failed/nccl-device-api
title: NCCL's symmetric memory is not available here
log:
  windows:
    - 'Communicator does not support symmetric memory'
  gin:
    - 'GIN not supported|Unable to use GIN: Peermem is not supported'
    - 'NCCL GIN is unavailable|!= NCCL_GIN_TYPE_NONE'
effect: ends-process
cases:
  - when: log.survived or job.finished or 'NCCL INFO' in log.text
    role: noise
    message: Kernels cannot communicate through NCCL by themselves here. Ordinary collectives are not affected.
  - when: log.kind == 'windows'
    role: cause
    message: The job asked NCCL for symmetric memory, which needs cuMem and direct access between all GPUs of a machine.
    fix:
      - text: Unset NCCL_CUMEM_ENABLE, NCCL_WIN_ENABLE and NCCL_P2P_DISABLE, and check that every pair has P2P.
        command: nvidia-smi topo -p2p r
      - text: If the GPUs lack it, turn symmetric memory off in the framework.
  - when: log
    role: cause
    confidence: possible
    title: NCCL's GPU-initiated networking (GIN) is not available
    message: NCCL cannot let the GPU drive the network adapter (GIN). That needs RDMA adapters with GPUDirect RDMA.
    fix:
      - text: Load nvidia-peermem on every host, or use the open kernel modules, which support DMA-BUF. A container needs /dev/infiniband.
        command: sudo modprobe nvidia-peermem
      - text: Without such adapters, choose a backend of the framework that uses ordinary collectives. On one host, DeepEP takes EP_DISABLE_GIN=1.
why: With NCCL's device API, a kernel reads and writes other GPUs' memory by itself. Not every machine allows that.
examples:
  - log: 'node1:41:52 [0] dev_runtime.cc:1523 NCCL WARN Communicator does not support symmetric memory!'
    expect: cause
    advises: NCCL_CUMEM_ENABLE
  - log:
      - 'node1:41:52 [0] gin/gin_host.cc:92 NCCL WARN GIN not supported.'
      - 'node1:41:52 [0] transport/net_ib/gin.cc:60 NCCL WARN Unable to use GIN: Peermem is not supported, nor DMA-BUF.'
    expect: cause
  - log: 'node1:41:52 [0] NCCL INFO Unable to use GIN: Peermem is not supported, nor DMA-BUF.'
    expect: noise
  - log: 'node1:41:52 [0] NCCL INFO GIN/Plugin: Could not find: libnccl-gin.so'
    expect: silent
  - log: "RuntimeError: Assertion exception (nccl.cu:9): NCCL GIN is unavailable."
    expect: cause
