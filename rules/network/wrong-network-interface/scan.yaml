format: 2
id: wrong-network-interface/scan
title: NCCL would choose an interface that leads nowhere
for_each: machine in machines if machine.multi_node
let:
  network: machine.network
  chosen: network.chosen
  interface: network.best.name
  virtual: "[each.name for each in network.interfaces if each.kind in ['bridge', 'tunnel']]"
  # With RDMA, only the first interface is used, and only to start up.
  in_use: network.selected[:1] if machine.rdma_in_use else network.selected
role: risk
evidence: machine.setting['NCCL_SOCKET_IFNAME']
cases:
  - when: machine.launch.job_is_running and machine.launch.master.is_loopback or 'NCCL_HOSTID' in machine.env
    role: silent
  - when: chosen.kind in ['loopback', 'bridge'] or not chosen.running or startswith(chosen.address, '169.254.')
    role: cause
    effect: blocks-connections
    let:
      fault: {when: not chosen.running, text: is down, else: other machines cannot reach}
    message: >-
      The job spans {{ machine.launch.nnodes }} machines, but NCCL would use {{ chosen.name }} ({{ chosen.address }}),
      which {{ fault }}.
  - when: >-
      machine.container in ['docker', 'podman'] and in_network(chosen.address, '172.17.0.0/16', '10.88.0.0/16')
      and len(network.interfaces) <= 2
    title: The container is on its host's private network
    message: >-
      NCCL would offer the address {{ chosen.address }}, which is on the default container bridge. Other machines cannot
      reach it.
    fix:
      - text: Start the container with --network host.
  - when: >-
      any(name in in_use for name in virtual) and network.best
      and chosen.name != (machine.env['NCCL_SOCKET_IFNAME'] or '')
    title: NCCL may send traffic over a virtual interface
    let:
      selected: "[name for name in virtual if name in network.selected]"
    message: NCCL would use {{ selected }}. A bridge or a VPN is slow, or does not reach the other machines at all.
  - when: network.own_name.is_loopback and 'GLOO_SOCKET_IFNAME' not in machine.env
    confidence: possible
    title: gloo would use the loopback interface
    evidence: []
    message: >-
      The name {{ machine.host }} resolves to {{ network.own_name.addresses[0] }} here, so a gloo group cannot span
      machines. NCCL itself is not affected.
    why: >-
      gloo listens on the address of the machine's own name, which Debian and Ubuntu point at the loopback interface in
      /etc/hosts. Many NCCL jobs also make a gloo group.
    fix:
      - text: Name the interface that reaches the other machines.
        command: export GLOO_SOCKET_IFNAME={{ interface }}
why: >-
  NCCL takes the first interface that fits, without testing it, and tells the other machines to connect to its address.
  If they cannot, the job hangs at the start.
fix:
  - text: On every machine, name the interface that reaches the others.
    command: export NCCL_SOCKET_IFNAME={{ interface }} GLOO_SOCKET_IFNAME={{ interface }}
examples:
  - facts:
      machines:
        - launch: {nnodes: 2, job_is_running: true, master: {host: localhost, is_loopback: true}}
          network: {selected: [lo], interfaces: [{name: lo, kind: loopback}]}
    expect: silent
  - facts:
      machines:
        - launch: {nnodes: 2}
          network:
            selected: [br-1f2e]
            interfaces: [{name: br-1f2e, kind: bridge, addresses: [172.18.0.1/16]}, {name: ens5, addresses: [10.0.0.5/24]}]
    expect: cause
    says: br-1f2e (172.18.0.1)
  - facts:
      machines:
        - launch: {nnodes: 2}
          container: docker
          network: {selected: [eth0], interfaces: [{name: eth0, addresses: [172.17.0.2/16]}]}
    expect: risk
  - facts:
      machines:
        - launch: {nnodes: 2}
          network:
            selected: [ens5, tailscale0]
            interfaces: [{name: ens5, addresses: [10.0.0.5/24]}, {name: tailscale0, kind: tunnel}]
    expect: risk
    says: would use tailscale0
  - facts:
      machines:
        - host: node0
          launch: {nnodes: 2}
          network: {own_name: {host: node0, addresses: [127.0.1.1], is_loopback: true}}
    expect: risk
  - facts: {machines: [{launch: {nnodes: 1}, network: {selected: [lo], interfaces: [{name: lo, kind: loopback}]}}]}
    expect: silent
