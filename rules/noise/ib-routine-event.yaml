format: 2
id: ib-routine-event
title: An RDMA adapter reported a routine event
stage: run
action: none
log:
  - 'Got (?:non-fatal )?async (?:error )?event ?: (?:client reregistration|port active|communication established)'
  - 'Got (?:non-fatal )?async (?:error )?event ?: (?:GID table|LID|P_Key|SM) change'
  - ':\d GID table changed'
  - 'NET/IB : \S+ unknown event type'
role: noise
message: An adapter reported a routine change on the fabric. No transfer failed because of it.
why: >-
  NCCL prints every event that an adapter raises, such as a restart of the subnet manager or a new address on the
  host, as a warning.
examples:
  - log:
      - 'node1:41:52 [0] transport/net_ib.cc:93 NCCL WARN NET/IB : Got async event : client reregistration'
      - 'node1:41:52 [0] transport/net_ib.cc:93 NCCL WARN NET/IB : Got async event : GID table change'
      - 'node1:41:52 [0] transport/net_ib.cc:250 NCCL WARN NET/IB : mlx5_0:1 GID table changed'
      - 'node1:41:52 [0] transport/net_ib.cc:30 NCCL WARN NET/IB : mlx5_0:1 unknown event type (18)'
    expect: noise
  - log: 'node1:41:52 [0] transport/net_ib.cc:93 NCCL WARN NET/IB : Got async event : port error'
    expect: silent
