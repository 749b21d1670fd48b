format: 2
id: ib-qp-setup-failed/gid-index
title: NCCL would use the wrong RoCE address
for_each: machine in machines, port in machine.rdma_in_use if port.link_layer == 'Ethernet'
let:
  setting: machine.setting['NCCL_IB_GID_INDEX']
  routable: port.routable_gid
  names_a_routable_entry: >-
    any(gid.index == setting.number and gid.version == 2 and not startswith(gid.address, 'fe80') for gid in port.gids)
  release: machine.stack.nccl_version
role: risk
evidence: setting
cases:
  - when: machine.multi_node and port.gids and 0 <= setting.number not in port.gids.index
    role: cause
    message: >-
      {{ setting.text }} is an empty entry on {{ port.device }}, which uses {{ pick(port.gids, 'entry', 'entries') }}
      {{ port.gids.index }}.
  - when: routable and setting.number >= 0 and not names_a_routable_entry
    message: "{{ setting.text }} is no routable RoCE v2 address on {{ port.device }}. Entry {{ routable.index }} is."
  - when: >-
      machine.multi_node and routable.index > 0 and 'NCCL_IB_GID_INDEX' not in machine.env
      and version(release) < version('2.21.5')
    message: NCCL {{ release }} uses entry 0 of a RoCE port's addresses, which does not cross routers.
why: >-
  A RoCE port has a table of addresses (GIDs), whose numbering differs between hosts and containers. With an empty or
  unroutable entry, ibv_modify_qp fails or times out.
fix:
  - when: not known(release) or version(release) >= version('2.21.5')
    text: Let NCCL choose the entry on each port.
    command: unset NCCL_IB_GID_INDEX
  - when: routable
    text: Name the RoCE v2 entry of the port's IPv4 address.
    command: export NCCL_IB_GID_INDEX={{ routable.index }}
examples:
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
        - settings: [{name: NCCL_IB_GID_INDEX, value: '3', number: 3}]
          rdma: [{state: ACTIVE, access: ok, link_layer: Ethernet, gids: [{index: 3, version: 2, ipv4: true}]}]
    expect: silent
