format: 2
id: transport-mismatch
title: Some machines use InfiniBand and others TCP
stage: init
effect: ends-process
log:
  type:
    - 'wrong type (?:3 != 4|4 != 3)'
  garbage:
    - 'with family -?\d+ is neither AF_INET'
clues:
  ib:
    - 'NET/IB ?: Using \[0\]|Using network (?:g?IB|SPCX|NCCL RDMA Plugin)'
  socket:
    - 'NET/IB ?: No device found|Using network Socket'
  handle:
    - 'INFO transport/net_(?:ib|socket)\S{0,12}\.cc:\d+ (?:\(\w{1,60}\) )?-> 3'
let:
  uses_both: (clue.ib or job.uses_ib) and (clue.socket or has(job.transports, 'NET/Socket'))
  on_sockets: "[host.name for host in hosts if host.net == 'Socket']"
  other_networks: unique([host.net for host in hosts if host.net != 'Socket'])
role: cause
explains: [nccl-version-mismatch, socket-ifname-no-match, ib-fallback-to-socket]
cases:
  - when: log.kind == 'type'
    evidence: [hosts.net_line]
    message: >-
      An InfiniBand connection met a TCP one. Some machines of this job use InfiniBand, and others fell back to sockets.
  - when: log.kind == 'garbage' and uses_both
    evidence: [clue.ib, clue.socket]
    message: Some ranks use InfiniBand and others sockets, so one side read the other's address as garbage.
  - when: log.kind == 'garbage' and clue.handle and len(unique(hosts.nccl_version)) <= 1
    confidence: possible
    evidence: [clue.handle]
    explains: [nccl-version-mismatch]
    message: >-
      The ranks met, and then one could not read another's network address. They probably use different networks, such
      as InfiniBand and TCP.
  - when: on_sockets and other_networks and not job.finished
    hosts: on_sockets
    evidence: [hosts.net_line]
    message: >-
      {{ on_sockets }} fell back to TCP sockets, while the other machines use {{ other_networks }}. The two cannot talk
      to each other.
  - when: uses_both and not job.finished and not job.connected
    role: risk
    confidence: possible
    effect: breaks-link
    explains: []
    message: Some ranks connect over InfiniBand and others over TCP sockets. The two cannot talk to each other.
why: >-
  Each machine chooses its network by itself: InfiniBand or RoCE if it finds a working adapter, otherwise TCP. They do
  not compare notes, so one machine with a missing driver, a port that is down or another setting breaks the job.
fix:
  - text: On the machine that says "Using network Socket", check that an adapter is active and visible to the job.
    command: ibv_devinfo | grep -E 'hca_id|state'
  - text: As a stopgap, use TCP on all machines.
    command: export NCCL_NET=Socket
    cost: Traffic between machines is many times slower.
refs:
  - https://github.com/NVIDIA/nccl-tests/issues/188
examples:
  - log: |
      node1:41:52 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB ; OOB ib0:10.1.0.1<0>
      node1:41:52 [0] NCCL INFO Using network IB
      node2:77:88 [0] NCCL INFO Using network Socket
    expect: cause
    says: node2 fell back
  - log:
      - 'node1:41:52 [0] misc/socket.cc:441 NCCL WARN socketFinalizeAccept: wrong type 3 != 4'
      - |
        NCCL INFO NET/IB : Using [0]mlx5_0:1/IB ; OOB ib0:10.1.0.1<0>
        NCCL INFO NET/IB : No device found.
        NCCL WARN ncclSocketInit: connecting to address  with family 4096 is neither AF_INET(2) nor AF_INET6(10)
    expect: cause
  - log: |
      node1:41:52 [0] NCCL INFO Channel 00 : 1[0] -> 0[0] [receive] via NET/IB/0
      node2:77:88 [0] NCCL INFO Channel 00 : 0[0] -> 1[0] [receive] via NET/Socket/0
    expect: risk
  - log: |
      node1:41:52 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB ; OOB ib0:10.1.0.1<0>
      node1:41:52 [0] NCCL INFO Using network IB
      node2:77:88 [0] NCCL INFO Using network IB
    expect: silent
  - log: |
      node1:41:52 [0] misc/socket.cc:68 NCCL WARN ncclSocketInit: connecting to address with family 0 is neither AF_INET(2) nor AF_INET6(10)
      node1:41:52 [0] NCCL INFO transport/net_socket.cc:333 -> 3
    expect: cause
    says: different networks
