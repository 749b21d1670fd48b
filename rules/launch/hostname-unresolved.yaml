format: 2
id: hostname-unresolved
title: A host name does not resolve
stage: rendezvous
effect: ends-process
log:
  v6:
    - 'IPv6 network addresses of \((?P<name>[^,\s]*), \d+\) cannot be retrieved'
  master:
    - '(?:IPv4|The|local) network addresses of \((?P<name>[^,\s]*), \d+\) cannot be retrieved'
  gloo:
    - 'Unable to resolve hostname to a \(local\) address'
  other:
    - 'rp != nullptr. Unable to find address for: (?P<name>\S+)'
    - 'host not found: (?:Name or service|Temporary failure|nodename nor|No address)'
    - 'error encountered when getting address info'
    - 'interface or hostname can.t be empty'
    - 'ssh: Could not resolve hostname (?P<name>[^\s:]+)'
    - 'getaddrinfo(?: failed)?: (?:Name or service not known|Temporary failure)'
  python:
    - 'socket\.(?:gaierror|herror): \[Errno|gaierror: \[Errno -?\d+\]'
clues:
  mesh:
    - 'connectFullMesh failed|SO_ERROR: Connection refused|\]:\d+: Connection refused'
  download:
    - 'urllib3|requests\.exceptions|URLError|huggingface\.co|httpx\.|aiohttp'
role: cause
cases:
  - when: log.kind == 'gloo' and clue.mesh
    evidence: clue.mesh
    explains: [wrong-network-interface]
    message: A machine cannot resolve its own host name, so Gloo offered its peers 127.0.0.1, and they could not connect.
    fix:
      - text: Name the interface that joins the machines, on each of them.
        command: export GLOO_SOCKET_IFNAME=eth0 NCCL_SOCKET_IFNAME=eth0
      - text: Or put each machine's name and real address in its /etc/hosts.
  - when: log.kind in ['v6', 'gloo', 'master'] and not known(log.exception) and (job.connected or job.finished)
    role: noise
    message: A name look-up failed at first, and the ranks found each other all the same.
  - when: log.kind == 'gloo'
    role: risk
    confidence: possible
    message: A machine cannot resolve its own host name, so Gloo uses 127.0.0.1. That works on one machine, and fails on several.
  - when: log.kind == 'v6'
    role: risk
    explains: [master-unreachable]
    message: >-
      The master's name, "{{ log.name }}", was not found. A few such lines are harmless; if they repeat and the job
      never starts, the name does not resolve.
  # A failed download is left to be quoted as the job's own exception.
  - let:
      is_download: clue.download or any([matches(frame.file, 'urllib|http') for frame in log.frames])
      name: {when: known(log.name), text: 'The name "{{ log.name }}"', else: A host name}
      an_address: {when: log.host, text: "an address on {{ log.host }}", else: an address}
    when: log.kind != 'python' or not is_download
    explains: [wrong-network-interface]
    message: "{{ name }} does not resolve to {{ an_address }}, so the ranks cannot find each other."
  - for_each: machine in machines
    let:
      master: machine.launch.master
    title: This machine's own name does not resolve
    cases:
      - when: master.error
        title: The master's name does not resolve
        effect: blocks-rendezvous
        message: MASTER_ADDR={{ master.host }} has no address here ({{ master.error }}).
        evidence: machine.setting['MASTER_ADDR']
        why: Every rank looks this name up to find rank 0, and keeps trying until it times out.
        fix:
          - when: matches(master.host, '[:,\[ ]')
            text: MASTER_ADDR takes one name or address, with no port and no list. The port goes in MASTER_PORT.
          - text: Check the spelling, or use the IP address of the machine that runs rank 0.
      - when: master.timed_out
        role: risk
        title: The master's name resolves slowly or not at all
        message: The resolver gave no answer for MASTER_ADDR={{ master.host }} within a few seconds.
        why: Every rank looks this name up to find rank 0.
        fix:
          - text: Use the IP address of the machine that runs rank 0, or repair /etc/resolv.conf.
      - when: machine.network.own_name.error and machine.multi_node
        role: risk
        message: The name {{ machine.host }} has no address here. torchrun and gloo give that name to the other machines.
        why: >-
          With the c10d rendezvous, the first machine's name becomes MASTER_ADDR for all ranks. gloo falls back to the
          loopback address, which no other machine can reach.
        fix:
          - text: Add {{ machine.host }} to DNS or to /etc/hosts on every machine.
          - text: Or give torchrun the address to announce.
            command: torchrun --local-addr {{ machine.network.best.address }} ...
      - when: machine.network.own_name.error
        role: noise
        message: The name {{ machine.host }} has no address. If torchrun --standalone stalls at the start, add --local-addr 127.0.0.1.
        why: NCCL does not need the name, but torchrun's c10d rendezvous may use it.
        fix:
          - text: Add {{ machine.host }} to /etc/hosts.
  - when: probe.meeting.problem == 'unresolved'
    confidence: certain
    hosts: probe.meeting.hostname
    message: "{{ probe.meeting.hostname }} cannot resolve the master's name, {{ probe.meeting.host }} ({{ probe.meeting.error }})."
    fix:
      - text: Correct the name, add it to DNS or /etc/hosts, or give the master's IP address instead.
        command: getent hosts {{ probe.meeting.host }}
why: >-
  Ranks find the master by name, and torchrun and Gloo also pass each machine's own host name to the others. Every
  machine must be able to turn those names into addresses, which containers and laptops often cannot.
fix:
  - text: Check the name on the machine that failed, and add it to /etc/hosts or DNS if nothing is printed.
    command: getent hosts NAME
  - text: >-
      Or use addresses: the master's as --master-addr, and each node's own as --local-addr. On one machine use
      127.0.0.1.
  - text: In Kubernetes, give the pods a headless Service, and start the job once its names resolve.
examples:
  - log: '[W socket.cpp:601] [c10d] The IPv4 network addresses of (node0, 29500) cannot be retrieved (gai error: -2 - Name or service not known).'
    expect: cause
    says: node0
  - log: |
      [W ProcessGroupGloo.cpp:751] Warning: Unable to resolve hostname to a (local) address.
      RuntimeError: Gloo connectFullMesh failed with [pair.cc:144] no error
    expect: cause
    says: its own host name
  - log:
      - 'RuntimeError: [enforce fail at gloo/transport/tcp/device.cc:127] rp != nullptr. Unable to find address for: node1'
      - 'ValueError: host not found: Name or service not known'
      - 'node1:41:52 [0] misc/socket.cc:290 NCCL WARN Net : error encountered when getting address info : Name or service not known'
      - "RuntimeError: GlooDeviceFactory::makeUVDevice(): interface or hostname can't be empty"
      - 'ssh: Could not resolve hostname worker-1: Name or service not known'
      - 'socket.gaierror: [Errno -2] Name or service not known'
    expect: cause
  - log:
      - '[W socket.cpp:697] [c10d] The IPv6 network addresses of (node0, 29500) cannot be retrieved (gai error: -2 - Name or service not known).'
      - '[W ProcessGroupGloo.cpp:751] Warning: Unable to resolve hostname to a (local) address. Using the loopback address as fallback.'
    expect: risk
  - log: |
      [W socket.cpp:697] [c10d] The IPv6 network addresses of (node0, 29500) cannot be retrieved (gai error: -2 - Name or service not known).
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Init COMPLETE
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Destroy COMPLETE
    expect: noise
  - log: |
      socket.gaierror: [Errno -3] Temporary failure in name resolution
      urllib3.exceptions.NewConnectionError: no route
    expect: silent
  - log: 'RuntimeError: [enforce fail at device.cc:83] getaddrinfo: Name or service not known'
    expect: cause
  # `scan`
  - facts: {machines: [{launch: {master: {host: 'node[1-4]', error: Name or service not known}}}]}
    expect: cause
    says: node[1-4] has no address
  - facts: {machines: [{launch: {master: {host: node0, timed_out: true}}}]}
    expect: risk
  - facts:
      machines:
        - {host: node0, launch: {nnodes: 2}, network: {own_name: {host: node0, error: Name or service not known}}}
    expect: risk
  - facts: {machines: [{host: box, network: {own_name: {host: box, error: Name or service not known}}}]}
    expect: noise
  - facts: {machines: [{launch: {master: {host: node0, addresses: [10.0.0.1]}}}]}
    expect: silent
  # `probe`
  - facts: {probe: {meeting: {problem: unresolved, hostname: node1, host: nod0, error: Name or service not known}}}
    expect: cause
    says: nod0
