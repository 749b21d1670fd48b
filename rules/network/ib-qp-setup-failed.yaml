format: 2
id: ib-qp-setup-failed
title: An RDMA connection could not be set up
stage: init
effect: ends-process
log:
  modify:
    - 'ibv_modify_qp failed(?: with (?:error |\d{1,3} )?(?P<reason>[A-Z][a-z A-Z]{1,60}))?'
  layers:
    - 'net devices with different link_layer|Attempted to (?:connect|merge) incompatible devices|device is incompatible with the local'
  gid:
    - 'failed in ncclIbRoceGetVersionNum'
    - 'Call to ibv_query_gid failed'
  create:
    - 'Call to ibv_create_(?:qp|cq) failed with error (?:Invalid argument|Operation not supported|Protocol not)|mlx5dv_create_qp failed'
clues:
  mixed:
    - 'NET/IB ?: Using (?=.{0,500}:\d/IB\b)(?=.{0,500}:\d/RoCE)'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  reason: {when: log.reason, text: " ({{ log.reason }})"}
role: cause
cases:
  - when: matches(log.text, 'NCCL INFO')
    role: silent
  - when: log.kind == 'layers' or (log.kind == 'modify' and clue.mixed)
    evidence: [clue.mixed]
    message: >-
      NCCL uses both InfiniBand and RoCE (Ethernet) ports{{ on_host }}, and tried to connect one kind to the other.
    fix:
      - text: Name only the adapters of one kind, the same on every machine. This shows which is which.
        command: ibv_devinfo | grep -E 'hca_id|link_layer'
      - text: 'For example:'
        command: export NCCL_IB_HCA==mlx5_0,mlx5_1
  - when: matches(log.reason, 'timed out|unreachable|No route')
    message: >-
      The RDMA adapter{{ on_host }} has no route to its peer's. They are on separate networks or rails, or use the wrong
      address (GID).
  - when: log.kind == 'create'
    confidence: possible
    message: >-
      The RDMA adapter{{ on_host }} refused to create a connection. It is not a kind that NCCL can use (an EFA or iWARP
      device), or its driver and library do not match.
  - message: >-
      The RDMA adapter{{ on_host }} refused the addresses of a connection{{ reason }}. On RoCE that usually means a
      wrong GID index.
why: >-
  To connect, two RDMA adapters need addresses (GIDs) on a network that they share. NCCL uses every active adapter,
  including those for storage or management, and a fixed GID index may be wrong on another machine or in a container.
fix:
  - text: From NCCL 2.21, unset NCCL_IB_GID_INDEX. Before that, set it to the RoCE v2 entry that has an IPv4 address.
    command: show_gids
  - text: >-
      List only the adapters of the compute network in NCCL_IB_HCA. If its rails are not joined, set NCCL_CROSS_NIC=0.
  - text: >-
      Test one pair of adapters without NCCL: run this on one machine, and the same with that machine's name on another.
    command: ib_write_bw -d mlx5_0
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/networking_troubleshooting.rst
examples:
  - log: node1:41:52 [0] misc/ibvwrap.cc:284 NCCL WARN Call to ibv_modify_qp failed with error Invalid argument
    expect: cause
    says: GID
  - log: node1:41:52 [0] misc/ibvwrap.cc:300 NCCL WARN Call to ibv_modify_qp failed with 110 Connection timed out, on dev mlx5_0:1, curr state INIT, next state RTR, local GID index 3
    expect: cause
    says: no route
  - log: |
      node1:41:52 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_2:1/RoCE ; OOB ib0:10.1.0.1<0>
      node1:41:52 [0] misc/ibvwrap.cc:284 NCCL WARN Call to ibv_modify_qp failed with error Invalid argument
    expect: cause
    says: both InfiniBand and RoCE
  - log:
      - 'node1:41:52 [0] transport/net_ib.cc:1300 NCCL WARN NET/IB : Attempted to connect incompatible devices: [0]mlx5_0:1/IB and [2]mlx5_2:1/RoCE.'
      - 'node1:41:52 [0] transport/net_ib.cc:330 NCCL WARN NET/IB: read failed in ncclIbRoceGetVersionNum: Invalid argument'
      - node1:41:52 [0] misc/ibvwrap.cc:150 NCCL WARN Call to ibv_query_gid failed with error Invalid argument
      - node1:41:52 [0] misc/ibvwrap.cc:170 NCCL WARN Call to ibv_create_qp failed with error Invalid argument
    expect: cause
  - log: node1:41:52 [0] NCCL INFO Call to ibv_modify_qp failed with 110 Connection timed out, on dev mlx5_0:1, retrying 1/34 after 100 msec of sleep
    expect: silent
