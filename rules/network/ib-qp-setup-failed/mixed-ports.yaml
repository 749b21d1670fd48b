format: 2
id: ib-qp-setup-failed/mixed-ports
title: NCCL would mix InfiniBand and RoCE ports
for_each: machine in machines, port in machine.rdma_in_use if port.link_layer == 'Ethernet'
let:
  infiniband: "[other for other in machine.rdma_in_use if other.link_layer == 'InfiniBand']"
  ethernet: "[other for other in machine.rdma_in_use if other.link_layer == 'Ethernet']"
when: machine.multi_node and any(other.rate <= port.rate for other in infiniband)
role: risk
confidence: possible
message: NCCL may use the Ethernet adapters {{ unique(ethernet.device) }} beside the InfiniBand ones.
why: >-
  NCCL gives each GPU its nearest fast adapter. An InfiniBand port on one machine cannot connect to an Ethernet port on
  another.
fix:
  - text: Name only the InfiniBand adapters.
    command: export NCCL_IB_HCA=={{ unique(infiniband.device) }}
examples:
  - facts:
      machines:
        - launch: {nnodes: 2}
          rdma:
            - {device: mlx5_0, state: ACTIVE, access: ok, link_layer: InfiniBand, rate: 200}
            - {device: mlx5_1, state: ACTIVE, access: ok, link_layer: Ethernet, rate: 200}
    expect: risk
