format: 1
id: socket-ifname-no-match
title: The named network interface does not exist
stage: init
action: fix-setup
effect: ends-process
log:
  nccl:
    - 'no socket interface found|NET/Socket ?: no interface found|NET/IB ?: No IP interface found|No usable listening interface found'
    - 'WARN (?:Net ?: )?Socket creation failed ?: Address family not supported|verify NCCL_OOB_NET_IFNAME'
  gloo:
    - 'Unable to find address for: (?P<name>\S+)'
  garbage:
    - 'with family -?\d+ is neither AF_INET'
clues:
  named:
    - 'NCCL_SOCKET_IFNAME set (?:by environment )?to (?P<name>\S+)'
cases:
  - when: matches(log.text, 'NCCL INFO') or matches(log.text, 'rp != nullptr')
    role: silent
  - when: log.kind == 'gloo'
    role: cause
    confidence: likely
    explains: [nccl-version-mismatch, net-plugin-failed]
    message: >-
      GLOO_SOCKET_IFNAME names {{ log.name }}, and this machine has no such interface with an address. Gloo needs the
      exact name.
  # NCCL 2.27 goes on with an empty address when no interface matches.
  - when: log.kind == 'garbage' and clue.named and len(unique(hosts.interface)) == 0
    role: cause
    confidence: likely
    evidence:
      - clue.named
    explains: [nccl-version-mismatch, net-plugin-failed]
    message: >-
      NCCL_SOCKET_IFNAME is {{ clue.named.name }}, and NCCL chose no interface, so it tried to connect with an empty
      address.
  - when: log.kind == 'nccl' and clue.named
    role: cause
    confidence: certain
    hosts: log.host
    evidence:
      - clue.named
    explains: [nccl-version-mismatch, net-plugin-failed]
    message: >-
      NCCL_SOCKET_IFNAME is {{ clue.named.name }}, which matches no interface that is up and has an address{{ ' on ' +
      log.host if known(log.host) else '' }}.
  - when: log.kind == 'nccl'
    role: cause
    confidence: likely
    hosts: log.host
    explains: [nccl-version-mismatch, net-plugin-failed]
    message: >-
      NCCL found no network interface to use{{ ' on ' + log.host if known(log.host) else '' }}. Nearly always
      NCCL_SOCKET_IFNAME names one that this machine lacks.
  # `scan`
  - for_each: machine in machines
    when: len(machine.network.selected) == 0 and len(machine.env['NCCL_SOCKET_IFNAME']) > 1
    role: cause
    confidence: certain
    stage: init
    title: NCCL_SOCKET_IFNAME matches no interface
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      {{ machine.setting['NCCL_SOCKET_IFNAME'].text }} matches no interface that is up and has an {{ 'IPv6 ' if
      machine.env['NCCL_SOCKET_FAMILY'] == 'AF_INET6' else '' }}address. This machine has {{ [interface.name for
      interface in machine.network.interfaces if interface.running] or 'none' }}.
    evidence:
      - machine.setting['NCCL_SOCKET_IFNAME']
      - machine.setting['NCCL_SOCKET_FAMILY']
    why: >-
      NCCL sets every job up over TCP, even on one machine. When this variable matches nothing, it tries no other
      interface and stops with "no socket interface found".
    fix:
      - when: machine.network.best
        text: >-
          Name the interface that reaches the other machines{{ ', in ' + machine.setting['NCCL_SOCKET_IFNAME'].origin
          if machine.setting['NCCL_SOCKET_IFNAME'].line else '' }}.
        command: export NCCL_SOCKET_IFNAME={{ machine.network.best.name }}
      - text: For a job on one machine, let NCCL choose.
        command: unset NCCL_SOCKET_IFNAME
  - for_each: machine in machines
    when: len(machine.network.selected) == 0
    role: cause
    confidence: certain
    stage: init
    title: NCCL would find no network interface
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      No interface is up and has an address{{ ' of the family ' + machine.env['NCCL_SOCKET_FAMILY'] if
      'NCCL_SOCKET_FAMILY' in machine.env else '' }}.
    evidence:
      - machine.setting['NCCL_SOCKET_FAMILY']
    why: NCCL sets every job up over TCP, even on one machine, so it needs at least the loopback interface.
    fix:
      - when: "'NCCL_SOCKET_FAMILY' in machine.env"
        text: Let NCCL use either family.
        command: unset NCCL_SOCKET_FAMILY
      - text: Bring an interface up.
        command: ip link set lo up
  - for_each: machine in machines, name in split(machine.env['GLOO_SOCKET_IFNAME'], ',')
    when: len(machine.env['GLOO_SOCKET_IFNAME']) > 1 and name and name not in machine.network.interfaces.name
    role: cause
    confidence: likely
    stage: init
    title: GLOO_SOCKET_IFNAME names a missing interface
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      GLOO_SOCKET_IFNAME names "{{ name }}", but the interfaces with an address are {{ machine.network.interfaces.name
      or 'none' }}.
    evidence:
      - machine.setting['GLOO_SOCKET_IFNAME']
    why: >-
      gloo takes whole interface names, without NCCL's prefixes, ^ or =. Many NCCL jobs also make a gloo group, for
      checkpoints or barriers.
    fix:
      - text: Name an interface of this machine in full.
        command: export GLOO_SOCKET_IFNAME={{ machine.network.best.name or 'lo' }}
  # `probe`
  - for_each: change in probe.remedy
    when: >-
      endswith(change.name, '_SOCKET_IFNAME') and
      any([matches(rank.error, 'no socket interface found|Unable to find address for') for rank in probe.baseline.failures])
    role: cause
    confidence: certain
    stage: init
    explains: [wrong-network-interface]
    hosts: probe.baseline.failures.host if len(probe.hosts) > 1 else []
    message: >-
      {{ first([s.text for s in settings if s.name == change.name]) or change.name }} matches no network interface.
      {{ probe.story }}.
    evidence: [probe.proof]
    fix:
      - when: not known(change.value)
        text: Remove the variable, and the interface is chosen for you.
        command: unset {{ change.name }}
      - when: known(change.value)
        text: Name the interface that passed.
        command: export {{ change.name }}={{ change.value }}
      - text: To choose one yourself, see which exist. Names can differ between hosts and inside containers.
        command: ip -brief address
why: >-
  NCCL starts up over ordinary TCP, even on one machine. NCCL_SOCKET_IFNAME limits it to the interfaces whose names
  begin as given, with no fallback. Names differ from machine to machine, and between a host and its containers.
fix:
  - text: List the interfaces where the job runs, and name one that is up, or unset the variable.
    command: ip -brief address
  - text: If the machines use different names, exclude the wrong ones instead.
    command: export NCCL_SOCKET_IFNAME=^lo,docker,virbr,veth
  - text: If you did not set it, look in the job script, the image, ~/.nccl.conf and /etc/nccl.conf.
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/networking_troubleshooting.rst
examples:
  - log: 'RuntimeError: [enforce fail at gloo/transport/tcp/device.cc:83] ifa != nullptr. Unable to find address for: eth9'
    expect: cause
    says: eth9
  - log: |
      node1:41:52 [0] NCCL INFO NCCL_SOCKET_IFNAME set by environment to eth9
      node1:41:52 [0] bootstrap.cc:114 NCCL WARN Bootstrap : no socket interface found
    expect: cause
    says: is eth9
  - log:
      - 'node1:41:52 [0] bootstrap.cc:114 NCCL WARN Bootstrap : no socket interface found'
      - 'node1:41:52 [0] include/socket.h:311 NCCL WARN Net : Socket creation failed : Address family not supported by protocol'
      - |
        node1:41:52 [0] NCCL INFO NCCL_SOCKET_IFNAME set by environment to eth9
        node1:41:52 [0] misc/socket.cc:780 NCCL WARN ncclSocketInit: connecting to address  with family 4096 is neither AF_INET(2) nor AF_INET6(10)
    expect: cause
  - log: 'RuntimeError: [enforce fail at gloo/transport/tcp/device.cc:127] rp != nullptr. Unable to find address for: node1'
    expect: silent
  # `scan`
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
  # `probe`
  - facts:
      machines: [{settings: [{name: NCCL_SOCKET_IFNAME, value: eth9}]}]
      probe:
        experiments: [{outcome: error, ranks: [{outcome: error, error: 'Bootstrap : no socket interface found'}]}]
        remedy: [{name: NCCL_SOCKET_IFNAME}]
    expect: cause
    says: NCCL_SOCKET_IFNAME=eth9 matches no
