format: 2
id: ib-qp-setup-failed/mixed-ports
title: NCCL would mix InfiniBand and RoCE ports
for_each: machine in machines if machine.multi_node and machine.uses_rdma
let:
  main: first(machine.compute_ports)
  rivals: "[port for port in machine.rdma_in_use if port.link_layer != main.link_layer and port.rate >= main.rate]"
  bridge: "[port for port in machine.rdma if port.management and port.selected and port.access == 'ok']"
role: risk
confidence: possible
cases:
  - when: len(rivals) > 0
    message: >-
      NCCL may use the {{ first(rivals).link_layer }} adapters {{ unique(rivals.device) }} beside the
      {{ main.link_layer }} ones.
    why: >-
      NCCL gives each GPU its nearest fast adapter. An InfiniBand port on one machine cannot connect to an Ethernet port
      on another.
    fix:
      - text: Name only the {{ main.link_layer }} adapters, which together are the fastest here.
        command: export NCCL_IB_HCA=={{ unique(machine.compute_ports.device) }}
  - when: bridge and not (machine.rdma_in_use or machine.efa_ports or 'NCCL_IB_HCA' in machine.env)
    title: NCCL would take the NVSwitch bridge for a network
    message: The only RDMA ports here, {{ unique(bridge.device) }}, manage the NVSwitches and reach no other machine.
    why: They look like InfiniBand ports, so NCCL prefers them to TCP, and its transfers then get no answer.
    fix:
      - text: Bring up the machine's real adapters, or pass them into the container.
      - text: If it has none, use TCP.
        command: export NCCL_NET=Socket
        cost: TCP is many times slower than RDMA.
examples:
  - facts:
      machines:
        - launch: {nnodes: 2}
          rdma:
            - {device: mlx5_0, state: ACTIVE, access: ok, link_layer: InfiniBand, rate: 200}
            - {device: mlx5_1, state: ACTIVE, access: ok, link_layer: Ethernet, rate: 200}
    expect: risk
    advises: NCCL_IB_HCA==mlx5_0
  - facts:
      machines:
        - launch: {nnodes: 2}
          rdma:
            - {device: mlx5_0, state: ACTIVE, access: ok, link_layer: InfiniBand, rate: 100}
            - {device: mlx5_1, state: ACTIVE, access: ok, link_layer: Ethernet, rate: 400}
    expect: silent
  - facts:
      machines:
        - launch: {nnodes: 2}
          rdma: [{device: mlx5_0, state: ACTIVE, access: ok, link_layer: InfiniBand, management: true}]
    expect: risk
    says: manage the NVSwitches
