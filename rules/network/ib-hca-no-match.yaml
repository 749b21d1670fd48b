format: 2
id: ib-hca-no-match
title: NCCL_IB_HCA selects no active port
stage: init
for_each: machine in machines if machine.env['NCCL_IB_HCA']
let:
  setting: machine.setting['NCCL_IB_HCA']
  active: "[port for port in machine.rdma if port.state == 'ACTIVE' and not port.management]"
  but:
    when: any(port.selected and port.management for port in machine.rdma)
    text: " but those that manage the NVSwitches, which reach no other machine"
when: not any(port.selected for port in active)
message: "{{ setting.text }} matches no active RDMA port{{ but }}. This machine has {{ active.label or 'none' }}."
evidence: setting
cases:
  - when: lower(machine.env['NCCL_NET']) == 'ib'
    role: cause
    explains: [net-plugin-failed]
    why: NCCL_NET=IB forbids the fallback to TCP, so NCCL stops when it is left with no port.
  - when: machine.uses_rdma and (active or not startswith(machine.env['NCCL_IB_HCA'], '^'))
    role: risk
    confidence: certain
why: >-
  NCCL_IB_HCA names adapters (mlx5_0), not network interfaces (ib0), and the names differ between kinds of machine. If
  it matches nothing, NCCL silently uses TCP, which is often many times slower.
fix:
  - text: Remove it, and NCCL uses every active port.
    command: unset NCCL_IB_HCA
  - when: active
    text: Or name this machine's adapters. The second = asks for exact names.
    command: export NCCL_IB_HCA=={{ unique(active.device) }}
examples:
  - facts:
      machines:
        - settings: [{name: NCCL_IB_HCA, value: ib0}, {name: NCCL_NET, value: IB}]
          rdma: [{device: mlx5_0, state: ACTIVE, selected: false}]
    expect: cause
  - facts:
      machines:
        - {settings: [{name: NCCL_IB_HCA, value: ib0}], rdma: [{device: mlx5_0, state: ACTIVE, selected: false}]}
    expect: risk
    says: This machine has mlx5_0:1
  - facts: {machines: [{settings: [{name: NCCL_IB_HCA, value: mlx5}], rdma: [{device: mlx5_0, state: ACTIVE}]}]}
    expect: silent
  - facts: {machines: [{launch: {nnodes: 1}, settings: [{name: NCCL_IB_HCA, value: mlx5}]}]}
    expect: silent
