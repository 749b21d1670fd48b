format: 2
id: no-infiniband
title: NCCL found no InfiniBand
stage: init
action: none
log:
  - 'Failed to open lib(?:ibverbs|mlx5)'
  - 'ncclOsDlopen\(lib(?:ibverbs|mlx5)'
  - 'NET/IB ?: No device found'
  - 'Failed to initialize NET plugin IB'
  - 'libibverbs: Warning: couldn.t (?:load driver|stat )'
  - 'dlv?sym failed on (?:ibv|mlx5dv)_'
clues:
  adapters:
    - 'NET/IB ?: ?Unable to open device'
    - 'NCCL_IB_HCA set to'
    - 'Using (?:\[0\]|interface )?ib(?:\d|[pPso]\d|-)'
let:
  networks: unique(hosts.net)
  may_span_machines: job.machines is None or job.machines > 1
role: noise
cases:
  # With signs of an adapter this is not harmless, and the network rules report it.
  - when: log and clue.adapters and may_span_machines and not job.uses_ib
    role: silent
  - when: log and job.multi_node and networks == ['Socket']
    message: >-
      NCCL found no InfiniBand, so the machines talk over TCP. That is normal on Ethernet; if they do have RDMA
      adapters, the job is far slower than it could be.
  - when: log
    message: NCCL found no InfiniBand, or lacks an optional part of it. That is normal on one machine and on Ethernet.
why: >-
  NCCL tries InfiniBand first and then TCP. GPUs in one machine use neither. It matters only if the job spans machines
  that do have RDMA adapters.
examples:
  - log:
      - 'node1:41:52 [0] misc/ibvwrap.cc:63 NCCL WARN Failed to open libibverbs.so[.1]'
      - 'node1:41:52 [0] NCCL INFO ncclOsDlopen(libibverbs.so) failed: libibverbs.so: cannot open shared object file'
      - 'node1:41:52 [0] NCCL INFO NET/IB : No device found.'
      - 'node1:41:52 [0] NCCL INFO Failed to initialize NET plugin IB'
      - 'libibverbs: Warning: couldn''t load driver ''libvmw_pvrdma-rdmav34.so'': cannot open shared object file'
      - 'node1:41:52 [0] NCCL INFO dlvsym failed on mlx5dv_reg_dmabuf_mr - libmlx5.so: undefined symbol: mlx5dv_reg_dmabuf_mr'
    expect: noise
  - log: |
      node1:41:52 [0] NCCL INFO NET/IB : No device found.
      node1:41:52 [0] NCCL INFO Using network Socket
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
      node2:77:88 [0] NCCL INFO comm 0x6b20 rank 1 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
    expect: noise
    says: talk over TCP
  - log:
      - |
        node1:41:52 [0] transport/net_ib.cc:149 NCCL WARN NET/IB : Unable to open device mlx5_0
        node1:41:52 [0] NCCL INFO NET/IB : No device found.
      - |
        node1:41:52 [0] NCCL INFO NCCL_IB_HCA set to mlx5_9
        node1:41:52 [0] NCCL INFO NET/IB : No device found.
      - |
        node1:41:52 [0] NCCL INFO Bootstrap : Using ib0:10.1.0.1<0>
        node1:41:52 [0] NCCL INFO NET/IB : No device found.
      - |
        node1:41:52 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB ; OOB ib0:10.1.0.1<0>
        node1:41:52 [0] NCCL INFO Using network IB
    expect: silent
