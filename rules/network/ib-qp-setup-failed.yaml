format: 1
id: ib-qp-setup-failed
title: An RDMA connection could not be set up
stage: init
action: fix-setup
effect: ends-process
log:
  modify:
    - 'ibv_modify_qp failed(?: with (?:error |\d{1,3} )?(?P<reason>[A-Z][a-z A-Z]{1,60}))?'
  layers:
    - 'net devices with different link_layer|Attempted to (?:connect|merge) incompatible devices|device is incompatible with the local'
  gid:
    - 'failed in ncclIbRoceGetVersionNum|Call to ibv_query_gid failed'
  create:
    - 'Call to ibv_create_(?:qp|cq) failed with error (?:Invalid argument|Operation not supported|Protocol not)|mlx5dv_create_qp failed'
clues:
  mixed:
    - 'NET/IB ?: Using (?=.{0,500}:\d/IB\b)(?=.{0,500}:\d/RoCE)'
cases:
  - when: matches(log.text, 'NCCL INFO')
    role: silent
  - when: log.kind == 'layers' or (log.kind == 'modify' and clue.mixed)
    role: cause
    confidence: likely
    evidence:
      - clue.mixed
    message: >-
      NCCL uses both InfiniBand and RoCE (Ethernet) ports{{ ' on ' + log.host if known(log.host) else '' }}, and tried
      to connect one kind to the other.
    fix:
      - text: Name only the adapters of one kind, the same on every machine. This shows which is which.
        command: ibv_devinfo | grep -E 'hca_id|link_layer'
      - text: 'For example:'
        command: export NCCL_IB_HCA==mlx5_0,mlx5_1
  - when: matches(log.reason, 'timed out|unreachable|No route')
    role: cause
    confidence: likely
    message: >-
      The RDMA adapter{{ ' on ' + log.host if known(log.host) else '' }} has no route to its peer's. They are on
      separate networks or rails, or use the wrong address (GID).
  - when: log.kind == 'create'
    role: cause
    confidence: possible
    message: >-
      The RDMA adapter{{ ' on ' + log.host if known(log.host) else '' }} refused to create a connection. It is not a
      kind that NCCL can use (an EFA or iWARP device), or its driver and library do not match.
  - when: log
    role: cause
    confidence: likely
    message: >-
      The RDMA adapter{{ ' on ' + log.host if known(log.host) else '' }} refused the addresses of a connection{{ ' ('
      + log.reason + ')' if known(log.reason) else '' }}. On RoCE that usually means a wrong GID index.
  # `scan`
  - for_each: machine in machines, port in machine.rdma_in_use if port.link_layer == 'Ethernet'
    when: machine.multi_node and port.gids and 0 <= machine.setting['NCCL_IB_GID_INDEX'].number not in port.gids.index
    role: cause
    stage: init
    title: NCCL would use the wrong RoCE address
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      {{ machine.setting['NCCL_IB_GID_INDEX'].text }} is an empty entry on {{ port.device }}, which uses {{
      pick(port.gids, 'entry', 'entries') }} {{ port.gids.index }}.
    evidence:
      - machine.setting['NCCL_IB_GID_INDEX']
    why: >-
      A RoCE port has a table of addresses (GIDs), whose numbering differs between hosts and containers. With an empty
      or unroutable entry, ibv_modify_qp fails or times out.
    fix:
      - when: version(machine.stack.nccl_version or '2.22') >= version('2.21.5')
        text: Let NCCL choose the entry on each port.
        command: unset NCCL_IB_GID_INDEX
      - when: port.routable_gid
        text: Name the RoCE v2 entry of the port's IPv4 address.
        command: export NCCL_IB_GID_INDEX={{ port.routable_gid.index }}
  - for_each: machine in machines, port in machine.rdma_in_use if port.link_layer == 'Ethernet'
    when: >-
      port.routable_gid and machine.setting['NCCL_IB_GID_INDEX'].number >= 0 and not any(gid.index ==
      machine.setting['NCCL_IB_GID_INDEX'].number and gid.version == 2 and not startswith(gid.address, 'fe80') for gid
      in port.gids)
    role: risk
    stage: init
    title: NCCL would use the wrong RoCE address
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      {{ machine.setting['NCCL_IB_GID_INDEX'].text }} is no routable RoCE v2 address on {{ port.device }}. Entry {{
      port.routable_gid.index }} is.
    evidence:
      - machine.setting['NCCL_IB_GID_INDEX']
    why: >-
      A RoCE port has a table of addresses (GIDs), whose numbering differs between hosts and containers. With an empty
      or unroutable entry, ibv_modify_qp fails or times out.
    fix:
      - when: version(machine.stack.nccl_version or '2.22') >= version('2.21.5')
        text: Let NCCL choose the entry on each port.
        command: unset NCCL_IB_GID_INDEX
      - when: port.routable_gid
        text: Name the RoCE v2 entry of the port's IPv4 address.
        command: export NCCL_IB_GID_INDEX={{ port.routable_gid.index }}
  - for_each: machine in machines, port in machine.rdma_in_use if port.link_layer == 'Ethernet'
    when: >-
      machine.multi_node and port.routable_gid.index > 0 and 'NCCL_IB_GID_INDEX' not in machine.env and
      version(machine.stack.nccl_version) < version('2.21.5')
    role: risk
    stage: init
    title: NCCL would use the wrong RoCE address
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      NCCL {{ machine.stack.nccl_version }} uses entry 0 of a RoCE port's addresses, which does not cross routers.
    evidence:
      - machine.setting['NCCL_IB_GID_INDEX']
    why: >-
      A RoCE port has a table of addresses (GIDs), whose numbering differs between hosts and containers. With an empty
      or unroutable entry, ibv_modify_qp fails or times out.
    fix:
      - when: version(machine.stack.nccl_version or '2.22') >= version('2.21.5')
        text: Let NCCL choose the entry on each port.
        command: unset NCCL_IB_GID_INDEX
      - when: port.routable_gid
        text: Name the RoCE v2 entry of the port's IPv4 address.
        command: export NCCL_IB_GID_INDEX={{ port.routable_gid.index }}
  - for_each: machine in machines, port in machine.rdma_in_use if port.link_layer == 'Ethernet'
    when: >-
      machine.multi_node and any(other.link_layer == 'InfiniBand' and other.rate <= port.rate for other in
      machine.rdma_in_use)
    role: risk
    confidence: possible
    stage: init
    title: NCCL would mix InfiniBand and RoCE ports
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      NCCL may use the Ethernet adapters {{ unique(other.device for other in machine.rdma_in_use if other.link_layer
      == 'Ethernet') }} beside the InfiniBand ones.
    why: >-
      NCCL gives each GPU its nearest fast adapter. An InfiniBand port on one machine cannot connect to an Ethernet
      port on another.
    fix:
      - text: Name only the InfiniBand adapters.
        command: >-
          export NCCL_IB_HCA=={{ unique(other.device for other in machine.rdma_in_use if other.link_layer ==
          'InfiniBand') }}
why: >-
  To connect, two RDMA adapters need addresses (GIDs) on a network that they share. NCCL uses every active adapter,
  including those for storage or management, and a fixed GID index may be wrong on another machine or in a container.
fix:
  - text: From NCCL 2.21, unset NCCL_IB_GID_INDEX. Before that, set it to the RoCE v2 entry that has an IPv4 address.
    command: show_gids
  - text: >-
      List only the adapters of the compute network in NCCL_IB_HCA. If its rails are not joined, set NCCL_CROSS_NIC=0.
  - text: >-
      Test one pair of adapters without NCCL: run this on one machine, and the same with that machine's name on
      another.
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
      - node1:41:52 [0] misc/ibvwrap.cc:170 NCCL WARN Call to ibv_create_qp failed with error Invalid argument
    expect: cause
  - log: node1:41:52 [0] NCCL INFO Call to ibv_modify_qp failed with 110 Connection timed out, on dev mlx5_0:1, retrying 1/34 after 100 msec of sleep
    expect: silent
  # `scan`
  - facts:
      machines:
        - launch: {nnodes: 2}
          settings: [{name: NCCL_IB_GID_INDEX, value: '3', number: 3}]
          rdma:
            - {device: mlx5_0, state: ACTIVE, access: ok, link_layer: Ethernet, gids: [{index: 5, version: 2, ipv4: true}]}
    expect: cause
    says: empty entry on mlx5_0, which uses entry 5
  - facts:
      machines:
        - settings: [{name: NCCL_IB_GID_INDEX, value: '0', number: 0}]
          rdma:
            - {device: mlx5_0, state: ACTIVE, access: ok, link_layer: Ethernet, gids: [{version: 1, address: 'fe80::1'}, {index: 3, version: 2, ipv4: true}]}
    expect: risk
  - facts:
      machines:
        - launch: {nnodes: 2}
          stack: {nccl_version: 2.20.5}
          rdma:
            - {device: mlx5_0, state: ACTIVE, access: ok, link_layer: Ethernet, gids: [{index: 3, version: 2, ipv4: true}]}
    expect: risk
  - facts:
      machines:
        - launch: {nnodes: 2}
          rdma:
            - {device: mlx5_0, state: ACTIVE, access: ok, link_layer: InfiniBand, rate: 200}
            - {device: mlx5_1, state: ACTIVE, access: ok, link_layer: Ethernet, rate: 200}
    expect: risk
  - facts:
      machines:
        - settings: [{name: NCCL_IB_GID_INDEX, value: '3', number: 3}]
          rdma: [{state: ACTIVE, access: ok, link_layer: Ethernet, gids: [{index: 3, version: 2, ipv4: true}]}]
    expect: silent
