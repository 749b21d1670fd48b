format: 2
id: ib-link-down
title: An RDMA port went down
stage: run
action: exclude-host
effect: breaks-rdma
log:
  port:
    - '(?:(?P<adapter>[\w]{1,30}):\d )?Got (?:non-fatal )?async (?:error )?event ?: port error'
    - 'mlx5_core .{0,60}(?:Link down|Cable unplugged|Cable error)'
    - 'NET/IB: Device \d+ marked as failed'
  fatal:
    - 'async fatal event ?: |Got async (?:error )?event ?: (?:local|device) (?:catastrophic|fatal) error'
    - 'NET/IB: Fatal error\. Detected \d+ failed devices'
    - 'marking device with fatal error after GID-change'
  queue:
    - 'async fatal event on (?:QP|CQ)'
    - 'communicator encountered a fatal error \(detected in'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  of_adapter: {when: log.adapter, text: " of {{ log.adapter }}"}
cases:
  - when: log.kind == 'port'
    role: risk
    hosts: log.host
    effect: [breaks-link, breaks-rdma]
    explains: [ib-qp-setup-failed]
    message: >-
      An RDMA port{{ of_adapter }}{{ on_host }} went down. A job survives that only if the port is unused or comes back
      within seconds.
  - when: log.kind == 'fatal'
    role: cause
    hosts: log.host
    message: An RDMA adapter{{ on_host }} reported a fatal error and dropped its connections.
  # The port is well. See ib-retry-exceeded/access-violation.
  - when: log and any(matches(each.text, 'local access violation|invalid request local') for each in logs)
    role: silent
  - role: cause
    confidence: possible
    message: >-
      An RDMA connection{{ on_host }} was put into an error state by its adapter. Look for a port or adapter error on
      either side at that time.
  - for_each: machine in machines if machine.uses_rdma, port in machine.rdma if port.selected and not port.management
    let:
      is_named: port.device in machine.env['NCCL_IB_HCA']
      none_is_active: machine.multi_node and not any(other.state == 'ACTIVE' and not other.management for other in machine.rdma)
      working: "[other for other in machine.compute_ports if other.link_layer == port.link_layer]"
    role: risk
    stage: init
    title: An RDMA port is down
    hosts: machine.host
    evidence:
      - file: sysfs
        text: "{{ port.label }}: {{ port.state }}, {{ port.physical_state or 'link state unknown' }}"
    cases:
      - when: port.state in ['INIT', 'ARMED'] and (machine.multi_node or is_named)
        action: fix-setup
        hosts: machine.host if len(machines) > 1 else []
        message: "{{ port.label }} has a link, but no subnet manager has set it up."
        fix:
          - text: Have a subnet manager (opensm, or the one in the switch) started on this fabric.
      - when: port.state == 'ACTIVE' and port in machine.lagging_ports
        title: An RDMA port is slower than its like
        message: >-
          {{ port.label }} runs at {{ port.rate }} Gb/s, and {{ plural(working, 'port') }} of its kind at
          {{ max(working.rate) }} Gb/s.
        why: A bad cable makes a link come up with fewer or slower lanes, and every collective then runs at its pace.
      - when: >-
          port.state != 'ACTIVE'
          and (is_named or port in machine.lagging_ports or port.link_layer == 'InfiniBand' and none_is_active)
        message: >-
          {{ port.label }} is down, which leaves {{ plural(working, 'working port') }} of its kind for
          {{ plural(machine.gpus, 'GPU') }}.
      - when: port.usable and port.link_downed >= 20
        confidence: possible
        title: An RDMA link keeps going down
        message: "{{ port.label }} has lost its link {{ port.link_downed }} times since its counters were cleared."
        why: Traffic stalls whenever the link drops, and a long drop ends the job with "retry exceeded" (status 12).
    why: >-
      NCCL skips a port that is not active. The GPUs near it then share other adapters or fall back to TCP, and the
      whole job waits for them.
    fix:
      - text: >-
          Have the cable and the switch port of {{ port.device }} checked. Until then, leave this host out of jobs that
          span machines.
why: >-
  When a port loses its link, transfers through it go unanswered, and the ranks on other machines report retry errors or
  timeouts. A link that comes and goes usually has a bad cable or transceiver.
fix:
  - text: Restart from the last checkpoint without this machine, and tell its administrator.
  - text: Check the port's state and how often it has dropped. Reseat or replace its cable.
    command: ibstat; grep . /sys/class/infiniband/*/ports/*/counters/link_downed
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/networking_troubleshooting.rst
examples:
  - log: |
      node1:41:52 [0] transport/net_ib.cc:93 NCCL WARN NET/IB : Got async event : port error
      node2:77:88 [0] transport/net_ib.cc:1238 NCCL WARN NET/IB : Got completion from peer node1<41234> with error 12, opcode 2, len 1, vendor err 129
    expect: cause
    says: went down
  - log:
      - 'node1:41:52 [0] transport/net_ib.cc:180 NCCL WARN NET/IB : mlx5_0:1 async fatal event: local catastrophic error'
      - 'node1:41:52 [0] transport/net_ib.cc:190 NCCL WARN NET/IB : mlx5_0:1 async fatal event on QP (0x7f10): local work queue catastrophic error'
      - 'node1:41:52 [0] transport/net_ib.cc:200 NCCL WARN communicator encountered a fatal error (detected in ncclIbTest)'
      - 'node1:41:52 [0] transport/net_ib/p2p.cc:30 NCCL WARN NET/IB: Fatal error. Detected 2 failed devices out of 2 devices'
      - 'node1:41:52 [0] transport/net_ib/common.cc:140 NCCL WARN NET/IB : mlx5_0:1 marking device with fatal error after GID-change event handler failed'
    expect: cause
  - log:
      - 'node1:41:52 [0] transport/net_ib.cc:93 NCCL WARN NET/IB : mlx5_0:1 Got async event : port error'
      - 'mlx5_core 0000:5e:00.0 ib0: Link down'
      - 'node1:41:52 [0] p2p_resiliency.cc:376 NCCL WARN NET/IB: Device 1 marked as failed. Initiating recovery? Yes (send comm=0x5a10, outstandingRecovery=0)'
    expect: risk
  - log: 'node1:41:52 [0] transport/net_ib.cc:93 NCCL WARN NET/IB : Got async event : client reregistration'
    expect: silent
  - log: 'node1:41:52 [0] transport/net_ib.cc:190 NCCL WARN NET/IB : mlx5_0:1 async fatal event on QP (0x7f10): local access violation work queue error'
    expect: silent
  - facts: {machines: [{launch: {nnodes: 2}, rdma: [{device: mlx5_0, state: INIT, physical_state: LinkUp}]}]}
    expect: risk
  - facts:
      machines:
        - settings: [{name: NCCL_IB_HCA, value: 'mlx5_0,mlx5_1'}]
          rdma: [{device: mlx5_0, state: DOWN, physical_state: Polling}, {device: mlx5_1, state: ACTIVE}]
    expect: risk
    says: mlx5_0:1 is down
  - facts: {machines: [{rdma: [{device: mlx5_0, state: ACTIVE, access: ok, link_layer: InfiniBand, link_downed: 120}]}]}
    expect: risk
  - facts:
      machines:
        - rdma:
            - {device: mlx5_0, state: ACTIVE, access: ok, link_layer: InfiniBand}
            - {device: mlx5_1, state: DOWN, link_layer: InfiniBand}
    expect: silent
  - facts:
      machines:
        - gpus: [{}, {}, {}, {}]
          rdma:
            - {device: mlx5_0, state: ACTIVE, access: ok, link_layer: InfiniBand, rate: 400}
            - {device: mlx5_1, state: ACTIVE, access: ok, link_layer: InfiniBand, rate: 400}
            - {device: mlx5_2, state: ACTIVE, access: ok, link_layer: InfiniBand, rate: 100}
            - {device: mlx5_3, state: ACTIVE, access: ok, link_layer: InfiniBand, rate: 400}
    expect: risk
    says: mlx5_2:1 runs at 100 Gb/s
