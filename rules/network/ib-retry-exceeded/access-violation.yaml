format: 2
id: ib-retry-exceeded/access-violation
title: An RDMA adapter refused what its peer sent
log:
  - '(?:(?P<adapter>\w{1,30}):\d )?(?:Got async (?:error )?event ?|async fatal event on QP \S{1,24}): (?P<event>local access violation|invalid request local) work queue'
role: cause
confidence: possible
effect: breaks-link
let:
  adapter: log.adapter or 'An RDMA adapter'
message: >-
  {{ adapter }}{{ on_host }} refused an incoming transfer ({{ log.event }}). The two sides disagree on the packet size
  (MTU), or the adapter may not reach the memory.
why: >-
  An adapter checks each packet against the connection's MTU and the memory that was registered for it, and shuts the
  connection at the first that does not fit. Everything still queued then fails with status 5.
fix:
  - text: Give the RDMA ports of all hosts the same MTU, or upgrade NCCL, since 2.20 did not adjust to the smaller one.
    command: ibv_devinfo | grep -E 'hca_id|active_mtu'
  - text: If they agree, test without GPUDirect RDMA. If that helps, have ACS and the IOMMU checked.
    command: export NCCL_NET_GDR_LEVEL=LOC
    cost: Traffic between machines is copied through host memory.
examples:
  - log: |
      node1:41:52 [0] transport/net_ib.cc:101 NCCL WARN NET/IB : mlx5_0:1 Got async event : local access violation work queue error
      node1:41:52 [0] transport/net_ib.cc:1696 NCCL WARN NET/IB : Got completion from peer 10.1.0.2<41234> with status=5 opcode=1 len=0 vendor err 249
    expect: cause
    advises: same MTU
  - log: 'node1:41:52 [0] transport/net_ib.cc:190 NCCL WARN NET/IB : mlx5_0:1 async fatal event on QP (0x7f10): local access violation work queue error'
    expect: cause
  - log: 'node1:41:52 [0] transport/net_ib.cc:93 NCCL WARN NET/IB : Got async event : port error'
    expect: silent
