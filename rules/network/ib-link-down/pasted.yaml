format: 2
id: ib-link-down/pasted
title: An RDMA port is down
for_each: machine in machines if machine.pasted, port in machine.rdma
let:
  down: "[other.device for other in machine.odd_ports if other.state == 'DOWN']"
  like: >-
    [other for other in machine.rdma if other.state == 'ACTIVE' and other.link_layer == port.link_layer
    and (other.model or '') == (port.model or '')]
  waiting: "[other.device for other in machine.rdma if other.state in ['INIT', 'ARMED']]"
role: risk
stage: init
effect: breaks-rdma
cases:
  - when: port.state in ['INIT', 'ARMED']
    action: fix-setup
    message: "{{ waiting }} {{ pick(waiting, 'has', 'have') }} a link, but no subnet manager has set it up."
    fix:
      - text: Have a subnet manager (opensm, or the one in the switch) started on this fabric.
  - when: port.state == 'DOWN' and port.physical_state == 'LinkUp' and port.link_layer == 'InfiniBand'
    action: fix-setup
    message: "{{ port.device }} is down although its link is up, as a virtual function is until the fabric accepts it."
    fix:
      - text: Give the virtual function a GUID, and have virtualisation turned on in the subnet manager.
  - when: port.state == 'DOWN' and port.label in machine.odd_ports.label
    message: "{{ down }} {{ pick(down, 'is', 'are') }} down, while {{ len(like) }} adapters of the same kind are active."
  - when: port.label in machine.odd_ports.label
    title: An RDMA port runs below its rate
    confidence: possible
    effect: slows-job
    message: "{{ port.device }} runs at {{ int(port.rate) }} Gb/s, and the other adapters of its kind at {{ int(max(like.rate)) }}."
  - when: all(other.state == 'DOWN' for other in machine.rdma)
    message: No port in this list is active ({{ unique(machine.rdma.device) }}), so NCCL cannot use RDMA through them.
why: >-
  NCCL skips a port that is not active. The GPUs near it then share other adapters or fall back to TCP, and the whole job
  waits for them.
fix:
  - text: >-
      Have the cable and the switch port of {{ down or waiting or 'each such adapter' }} checked. Until then, leave this
      host out of jobs that span machines.
examples:
  - log: |
      mlx5_0 port 1 ==> ib0 (Up)
      mlx5_1 port 1 ==> ib1 (Down)
      mlx5_2 port 1 ==> ib2 (Up)
    expect: risk
    says: mlx5_1 is down, while 2 adapters
  - log: |
      CA 'mlx5_0'
        Port 1:
          State: Initializing
    expect: risk
    says: no subnet manager
  - log: |
      CA 'mlx5_4'
        Port 1:
          State: Down
          Physical state: LinkUp
          Link layer: InfiniBand
    expect: risk
    advises: GUID
  - log: |
      hca_id: mlx5_0
        port: 1
          state: PORT_DOWN (1)
    expect: risk
    says: No port in this list is active
  - facts:
      machines:
        - pasted: [{note: ibstat}]
          rdma:
            - {device: a, state: ACTIVE, link_layer: InfiniBand, rate: 400}
            - {device: b, state: ACTIVE, link_layer: InfiniBand, rate: 400}
            - {device: c, state: ACTIVE, link_layer: InfiniBand, rate: 100}
            - {device: d, state: ACTIVE, link_layer: InfiniBand, rate: 400}
    expect: risk
    says: c runs at 100 Gb/s
  - log: |
      mlx5_0 port 1 ==> ib0 (Down)
      mlx5_1 port 1 ==> ib1 (Down)
    expect: silent
