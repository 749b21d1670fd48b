format: 2
id: socket-ifname-no-match/scan
title: NCCL_SOCKET_IFNAME matches no interface
let:
  setting: machine.setting['NCCL_SOCKET_IFNAME']
  family: machine.env['NCCL_SOCKET_FAMILY']
  interfaces: machine.network.interfaces
role: cause
cases:
  - for_each: machine in machines
    when: len(machine.network.selected) == 0 and len(machine.env['NCCL_SOCKET_IFNAME']) > 1
    confidence: certain
    let:
      address: {when: family == 'AF_INET6', text: IPv6 address, else: address}
      running: "[interface.name for interface in interfaces if interface.running] or 'none'"
      in_file: {when: setting.line, text: ", in {{ setting.origin }}"}
    message: "{{ setting.text }} matches no interface that is up and has an {{ address }}. This machine has {{ running }}."
    evidence: [setting, "machine.setting['NCCL_SOCKET_FAMILY']"]
    why: >-
      NCCL sets every job up over TCP, even on one machine. When this variable matches nothing, it tries no other
      interface and stops with "no socket interface found".
    fix:
      - when: machine.network.best
        text: Name the interface that reaches the other machines{{ in_file }}.
        command: export NCCL_SOCKET_IFNAME={{ machine.network.best.name }}
      - text: For a job on one machine, let NCCL choose.
        command: unset NCCL_SOCKET_IFNAME
  - for_each: machine in machines
    when: len(machine.network.selected) == 0
    confidence: certain
    title: NCCL would find no network interface
    let:
      of_family: {when: known(family), text: " of the family {{ family }}"}
    message: No interface is up and has an address{{ of_family }}.
    evidence: machine.setting['NCCL_SOCKET_FAMILY']
    why: NCCL sets every job up over TCP, even on one machine, so it needs at least the loopback interface.
    fix:
      - when: known(family)
        text: Let NCCL use either family.
        command: unset NCCL_SOCKET_FAMILY
      - text: Bring an interface up.
        command: ip link set lo up
  - for_each: machine in machines, name in split(machine.env['GLOO_SOCKET_IFNAME'], ',')
    when: len(machine.env['GLOO_SOCKET_IFNAME']) > 1 and name and name not in interfaces.name
    title: GLOO_SOCKET_IFNAME names a missing interface
    message: GLOO_SOCKET_IFNAME names "{{ name }}", but the interfaces with an address are {{ interfaces.name or 'none' }}.
    evidence: machine.setting['GLOO_SOCKET_IFNAME']
    why: >-
      gloo takes whole interface names, without NCCL's prefixes, ^ or =. Many NCCL jobs also make a gloo group, for
      checkpoints or barriers.
    fix:
      - text: Name an interface of this machine in full.
        command: export GLOO_SOCKET_IFNAME={{ machine.network.best.name or 'lo' }}
examples:
  - facts:
      machines:
        - settings: [{name: NCCL_SOCKET_IFNAME, value: eth9}]
          network: {selected: [], interfaces: [{name: lo, kind: loopback}, {name: ens5}]}
    expect: cause
    says: This machine has lo and ens5
  - facts: {machines: [{network: {selected: [], interfaces: []}}]}
    expect: cause
  - facts:
      machines:
        - {settings: [{name: GLOO_SOCKET_IFNAME, value: eth}], network: {selected: [eth0], interfaces: [{name: eth0}]}}
    expect: cause
  - facts:
      machines:
        - settings: [{name: NCCL_SOCKET_IFNAME, value: eth}, {name: GLOO_SOCKET_IFNAME, value: eth0}]
          network: {selected: [eth0], interfaces: [{name: eth0}]}
    expect: silent
