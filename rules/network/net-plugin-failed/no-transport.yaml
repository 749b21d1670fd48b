format: 2
id: net-plugin-failed/no-transport
title: NCCL has no way to connect two ranks
log:
  transport:
    - 'No transport found'
    - 'no transport for \w+ peer \d+ on channel|Could not find transport to connect'
when: not matches(log.text, 'NCCL INFO')
role: cause
confidence: possible
message: >-
  NCCL has no way left to connect two ranks. Direct transfers, shared memory and the network are all unusable or turned
  off.
fix:
  - text: >-
      Unset NCCL_P2P_DISABLE, NCCL_SHM_DISABLE and NCCL_NET_DISABLE_INTRA, and check that the machine has a network
      interface.
examples:
  - log:
      - node1:41:52 [0] transport.cc:40 NCCL WARN No transport found for rank 0[3b000] -> rank 1[5e000]
      - node1:41:52 [0] transport.cc:40 NCCL WARN Rank 0 has no transport for recv peer 1 on channel 0
    expect: cause
