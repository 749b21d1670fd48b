format: 1
id: wrong-network-interface
title: The ranks use an interface that peers cannot reach
stage: init
action: fix-setup
effect: blocks-connections
log:
  connect:
    - '[Cc]onnect to (?P<peer>\S[^\s<]{0,100})[^:\n]{0,30}? (?:failed ?: |returned (?:\d{1,3}\()?|failed with error )(?P<reason>[A-Z][a-z A-Z]+)'
    - '(?:SO_ERROR|connect): (?P<reason>[A-Z][a-z A-Z]+), remote=\[(?P<peer>[^\]]+)\]'
    - 'connect \[(?P<peer>[^\]]+)\]:\d+: (?P<reason>[A-Z][a-z A-Z]+)'
    - 'Call to connect (?:returned |failed ?: |timeout ?: )(?P<reason>[A-Z][a-z A-Z]+)'
    - 'socket(?:Poll|Start)Connect: (?:[Cc]onnect returned (?:\d{1,3}\()?(?P<reason>[A-Z][a-z A-Z]+)|exceeded (?:retries|timeouts))'
  mesh:
    - 'Gloo connectFullMesh failed'
  mpi:
    - 'Unable to find a set of common task-to-task communication interfaces|detected an inbound MPI TCP connection request from a peer|received unexpected process identifier'
    - 'mca_btl_tcp_endpoint_complete_connect\] connect\(\) to \S+ failed|Open MPI failed to TCP connect to a peer MPI process'
  subnet:
    - 'No interface found in the same subnet as remote address'
clues:
  virtual:
    - 'Using (?P<name>docker0|virbr0|br-|veth|cni0|flannel|cali|tailscale0)[\w.@-]*:[\da-f]'
    - '\](?P<name>docker0|virbr0|br-|veth|cni0|flannel|cali|tailscale0)[\w.@-]*:[\da-f]'
    - '(?P<name>docker0|lxcbr0|lxdbr0|vmnet[18]|vboxnet0|idrac|kube-ipvs0|cilium_host|nodelocaldns|tunl?0|usb0):[\d.]+<0>'
    - 'Using (?:interface |.{0,200}\])?(?P<name>[\w.-]{1,20}):(?:avahi:|169\.254\.|fe80:)'
  loopback:
    - 'lo:127\.0\.0\.1<0>'
cases:
  - when: log and (job.finished or (matches(log.text, 'NCCL INFO') and log.survived))
    role: silent
  - when: >-
      log.kind == 'connect' and (in_network(log.peer, '127.0.0.0/8', '169.254.0.0/16', '172.17.0.0/24',
      '192.168.122.1/32') or matches(log.peer, '^(fe80:|::1$|172\.(1[89]|2\d|3[01])\.0\.1$)')) and (job.multi_node or
      len(hosts) > 1 or not matches(log.peer, '^(127\.0\.0\.1|::1$|172\.17\.0\.(?!1$))')) and not (job.connected and
      startswith(log.peer, '127.', '::1')) and (job.machines is None or job.machines > 1)
    role: cause
    confidence: likely
    message: >-
      A rank{{ ' on ' + log.host if known(log.host) else '' }} was told to reach its peer at {{ log.peer }}, an
      address that has meaning only inside one machine or link. The peer picked the wrong interface.
  - when: >-
      log.kind == 'connect' and (in_network(log.peer, '127.0.0.0/8', '169.254.0.0/16', '172.17.0.0/24',
      '192.168.122.1/32') or matches(log.peer, '^(fe80:|::1$|172\.(1[89]|2\d|3[01])\.0\.1$)')) and (job.machines is
      None or job.machines > 1) and (not job.connected or not startswith(log.peer, '127.', '::1'))
    role: cause
    confidence: possible
    message: >-
      A rank{{ ' on ' + log.host if known(log.host) else '' }} could not reach its peer at {{ log.peer }}. If that
      peer is on another machine, it picked the wrong interface; if on this one, it has died.
  - when: >-
      log.kind == 'connect' and clue.virtual and (not job.connected or 'refused' not in log.text) and (not
      known(log.peer) or log.peer in clue.virtual.text or matches(log.peer, '^(172|10\.244)\.|[xX*]{2}'))
    role: cause
    confidence: likely
    evidence:
      - clue.virtual
    message: >-
      NCCL uses an interface ({{ clue.virtual.name }}) that leads nowhere outside its machine, and a connection
      to a peer failed.
  - when: >-
      log.kind == 'connect' and clue.loopback and not job.connected and (job.multi_node or len(hosts) > 1 or not
      startswith(log.peer, '127.', '::1', 'localhost'))
    role: cause
    confidence: likely
    evidence:
      - clue.loopback
    message: >-
      The job spans machines, but NCCL uses the loopback interface (lo), so each rank looks for its peers on its own
      machine.
  - when: >-
      log.kind == 'connect' and matches(log.peer, '^[\d.]+$') and 'NCCL INFO' not in log.text and (not job.connected
      or 'refused' not in log.text) and any([len(host.socket_interfaces) > 1 for host in hosts]) and
      all([split(host.address, '.')[:2] != split(log.peer, '.')[:2] for host in hosts])
    role: cause
    confidence: possible
    evidence: [hosts.net_line]
    message: >-
      NCCL uses several interfaces. The ranks met on one network, and failed to connect on another, at {{ log.peer }}.
  - when: >-
      log.kind == 'connect' and not job.connected and all([matches(address, '^[\d.]+$') for address in
      unique(hosts.address)]) and len(unique([split(address, '.')[0] for address in unique(hosts.address)])) > 1
    role: cause
    confidence: possible
    evidence: [hosts.bootstrap_line]
    message: >-
      The machines chose addresses on unrelated networks ({{ unique(hosts.address)[:3] }}), and a connection between
      them failed.
  - when: log.kind == 'mesh' and not matches(log.text, 'Connection (reset|closed) by peer')
    role: cause
    confidence: possible
    effect: ends-process
    message: >-
      Gloo could not connect the ranks to each other. It offers the address that the host name resolves to, which is
      often 127.0.1.1 or one that the other machines cannot reach.
  - when: log.kind == 'mpi'
    role: cause
    confidence: likely
    stage: rendezvous
    message: The launcher (Open MPI or Horovod) tried interfaces that do not join the machines.
    fix:
      - text: Name the shared interface, in place of eth0 here. For horovodrun the option is --network-interface.
        command: mpirun --mca btl_tcp_if_include eth0 -x NCCL_SOCKET_IFNAME=eth0 ...
  - when: log.kind == 'subnet'
    role: cause
    confidence: likely
    message: >-
      No interface{{ ' on ' + log.host if known(log.host) else '' }} is on the same subnet as the address in
      NCCL_COMM_ID.
  - when: >-
      len(hosts) > 1 and not job.connected and any([(matches(host.interface, '^(lo$|docker|virbr|br-)') or
      startswith(host.address, 'fe80:', '169.254.') or (in_network(host.address, '172.17.0.0/24') and
      len(unique(hosts.address)) < len([other for other in hosts if known(other.address)]))) for host in hosts])
    role: risk
    confidence: likely
    evidence:
      - hosts.bootstrap_line
    effect: [blocks-connections, hangs-job, fails-nccl-call]
    message: >-
      The job spans machines, but NCCL starts up on {{ unique([host.interface for host in hosts if
      (matches(host.interface, '^(lo$|docker|virbr|br-)') or startswith(host.address, 'fe80:', '169.254.') or
      (in_network(host.address, '172.17.0.0/24') and len(unique(hosts.address)) < len([other for other in hosts if
      known(other.address)])))]) }}, which other machines cannot reach.
  - when: >-
      clue.virtual and (has(job.transports, 'NET/Socket') or (len(hosts) > 1 and not job.transports and not
      any(hosts.ib_devices))) and (job.machines is None or job.machines > 1) and not job.finished
      and (not job.connected or job.hang.seq == 1)
    role: risk
    confidence: possible
    evidence:
      - clue.virtual
    effect: [hangs-job, fails-nccl-call]
    message: >-
      NCCL spreads the traffic between machines over its interfaces, and one of them ({{ clue.virtual.name }}) may lead
      nowhere. If the job hangs at its first collective, that is why.
  # `scan`
  - for_each: machine in machines if machine.multi_node
    when: machine.launch.job_is_running and machine.launch.master.is_loopback or 'NCCL_HOSTID' in machine.env
    role: silent
  - for_each: machine in machines if machine.multi_node
    when: >-
      machine.network.chosen.kind in ['loopback', 'bridge'] or not machine.network.chosen.running or
      startswith(machine.network.chosen.address, '169.254.')
    role: cause
    stage: init
    title: NCCL would choose an interface that leads nowhere
    hosts: machine.host if len(machines) > 1 else None
    effect: blocks-connections
    message: >-
      The job spans {{ machine.launch.nnodes }} machines, but NCCL would use {{ machine.network.chosen.name }} ({{
      machine.network.chosen.address }}), which {{ 'is down' if not machine.network.chosen.running else 'other
      machines cannot reach' }}.
    evidence:
      - machine.setting['NCCL_SOCKET_IFNAME']
    why: >-
      NCCL takes the first interface that fits, without testing it, and tells the other machines to connect to its
      address. If they cannot, the job hangs at the start.
    fix:
      - text: On every machine, name the interface that reaches the others.
        command: >-
          export NCCL_SOCKET_IFNAME={{ machine.network.best.name }} GLOO_SOCKET_IFNAME={{ machine.network.best.name }}
  - for_each: machine in machines if machine.multi_node
    when: >-
      machine.container in ['docker', 'podman'] and in_network(machine.network.chosen.address, '172.17.0.0/16',
      '10.88.0.0/16') and len(machine.network.interfaces) <= 2
    role: risk
    stage: init
    title: The container is on its host's private network
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      NCCL would offer the address {{ machine.network.chosen.address }}, which is on the default container bridge.
      Other machines cannot reach it.
    evidence:
      - machine.setting['NCCL_SOCKET_IFNAME']
    why: >-
      NCCL takes the first interface that fits, without testing it, and tells the other machines to connect to its
      address. If they cannot, the job hangs at the start.
    fix:
      - text: Start the container with --network host.
  - for_each: machine in machines if machine.multi_node
    when: >-
      any(interface.kind in ['bridge', 'tunnel'] and interface.name in (machine.network.selected[:1] if
      machine.rdma_in_use else machine.network.selected) for interface in machine.network.interfaces) and
      machine.network.best and machine.network.chosen.name != (machine.env['NCCL_SOCKET_IFNAME'] or '')
    role: risk
    stage: init
    title: NCCL may send traffic over a virtual interface
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      NCCL would use {{ [interface.name for interface in machine.network.interfaces if interface.kind in ['bridge',
      'tunnel'] and interface.name in machine.network.selected] }}. A bridge or a VPN is slow, or does not reach the
      other machines at all.
    evidence:
      - machine.setting['NCCL_SOCKET_IFNAME']
    why: >-
      NCCL takes the first interface that fits, without testing it, and tells the other machines to connect to its
      address. If they cannot, the job hangs at the start.
    fix:
      - text: On every machine, name the interface that reaches the others.
        command: >-
          export NCCL_SOCKET_IFNAME={{ machine.network.best.name }} GLOO_SOCKET_IFNAME={{ machine.network.best.name }}
  - for_each: machine in machines if machine.multi_node
    when: machine.network.own_name.is_loopback and 'GLOO_SOCKET_IFNAME' not in machine.env
    role: risk
    confidence: possible
    stage: init
    title: gloo would use the loopback interface
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      The name {{ machine.host }} resolves to {{ machine.network.own_name.addresses[0] }} here, so a gloo group cannot
      span machines. NCCL itself is not affected.
    why: >-
      gloo listens on the address of the machine's own name, which Debian and Ubuntu point at the loopback interface
      in /etc/hosts. Many NCCL jobs also make a gloo group.
    fix:
      - text: Name the interface that reaches the other machines.
        command: export GLOO_SOCKET_IFNAME={{ machine.network.best.name }}
  # `probe`
  - for_each: host in probe.hosts
    when: not probe.ok and known(host.broken) and known(host.working)
    role: cause
    confidence: certain
    stage: init
    title: A host offers an interface that the others cannot reach
    explains: [bad-host, bad-gpu-or-link]
    hosts: host.host
    message: >-
      {{ host.host }} uses {{ host.broken.interface }} ({{ host.broken.address }}), which {{ host.broken.hosts }} cannot
      reach; its {{ host.working.interface }} ({{ host.working.address }}) answers.
      {{ 'gloo passed only because it connects in one direction.' if probe.baseline.ok else '' }}
    evidence: [host.broken, host.working, probe.proof]
    fix:
      - text: Name the interface that works, on {{ host.host }}.
        command: export {{ upper(probe.backend) }}_SOCKET_IFNAME={{ host.working.interface }}
  - for_each: change in probe.remedy
    when: >-
      endswith(change.name, '_SOCKET_IFNAME') and not any([known(host.broken) and known(host.working) for host in probe.hosts]) and
      not any([matches(rank.error or '', 'no socket interface found|Unable to find address for') for rank in probe.baseline.failures])
    role: cause
    confidence: likely
    stage: init
    title: The ranks cannot connect on the chosen interface
    message: "{{ probe.story }}."
    evidence: [probe.proof, probe.baseline.failures]
    fix:
      - when: not known(change.value)
        text: Remove the variable, and the interface is chosen for you.
        command: unset {{ change.name }}
      - when: known(change.value) and change.value != 'lo'
        text: Name the interface that passed.
        command: export {{ change.name }}={{ change.value }}
      - when: change.value == 'lo'
        text: Keep the traffic of a one-machine job on the loopback, where no firewall or VPN is in the way.
        command: export {{ change.name }}=lo
        cost: A job on several machines cannot work with this.
why: >-
  Each rank picks a network interface by itself and gives its address to the others. NCCL takes any that is up, and
  Gloo the one that the host name resolves to. Loopback, Docker bridges and VPNs all qualify, though no other machine
  can reach them.
fix:
  - text: Find the interface whose address the other machines can ping.
    command: ip -brief address
  - text: Name it on every machine, in place of eth0 here.
    command: export NCCL_SOCKET_IFNAME=eth0 GLOO_SOCKET_IFNAME=eth0
  - text: Run containers with --network=host.
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/networking_troubleshooting.rst
  - https://github.com/pytorch/gloo/issues/223
examples:
  - log: 'node1:41:52 [0] misc/socket.cc:483 NCCL WARN socketStartConnect: Connect to 172.17.0.1<41234> failed : Connection refused'
    expect: cause
    says: 172.17.0.1
  - log: |
      node1:41:52 [0] NCCL INFO Bootstrap : Using docker0:172.17.0.1<0>
      node1:41:52 [0] misc/socket.cc:480 NCCL WARN socketStartConnect: exceeded retries (20000)
    expect: cause
    says: docker0
  - log:
      - 'RuntimeError: Gloo connectFullMesh failed with [pair.cc:152] timed out connecting: SO_ERROR: Connection refused, remote=[127.0.1.1]:14215'
      - 'RuntimeError: [gloo/transport/tcp/pair.cc:799] connect [127.0.1.1]:60817: Connection refused'
      - |
        node1:41:52 [0] NCCL INFO NET : Using interface lo:127.0.0.1<0>
        node2:77:88 [0] NCCL INFO NET : Using interface lo:127.0.0.1<0>
        node1:41:52 [0] include/socket.h:361 NCCL WARN Call to connect timeout : Connection refused
      - |
        node1:41:52 [0] NCCL INFO NET/Socket : Using [0]eth0:10.0.0.1<0> [1]lxcbr0:10.0.3.1<0>
        node1:41:52 [0] misc/socket.cc:480 NCCL WARN socketStartConnect: exceeded timeouts (3)
      - |
        node1:41:52 [0] NCCL INFO NET/Socket : Using [0]eth0:10.0.0.1<0> [1]br-0a1b2c:172.19.0.1<0>
        node1:41:52 [0] misc/socket.cc:480 NCCL WARN socketStartConnect: exceeded timeouts (3)
      - 'RuntimeError: Gloo connectFullMesh failed with [../third_party/gloo/gloo/transport/tcp/pair.cc:144] no error'
      - "Exception: Unable to find a set of common task-to-task communication interfaces: [(0, {'eth0': []})]"
      - 'node1:41:52 [0] include/socket.h:190 NCCL WARN Net : No interface found in the same subnet as remote address 10.9.0.1<23456>'
      - 'node1:41:52 [0] misc/socket.cc:483 NCCL WARN Net : Connect to 127.0.0.1<41234> failed : Connection refused'
    expect: cause
  - log:
      - |
        node1:41:52 [0] NCCL INFO Bootstrap : Using docker0:172.17.0.1<0>
        node2:77:88 [0] NCCL INFO Bootstrap : Using docker0:172.17.0.1<0>
      - |
        node1:41:52 [0] NCCL INFO NET/Socket : Using [0]eth0:10.0.0.1<0> [1]br-0a1b2c:172.19.0.1<0>
        node1:41:52 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[0] [send] via NET/Socket/1
    expect: risk
  - log:
      - |
        node1:41:52 [0] NCCL INFO socketPollConnect: connect to 127.0.0.1<41234> returned Connection refused, retrying (1/34) after sleep for 100 msec
        node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Init COMPLETE
        node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Destroy COMPLETE
      - 'node1:41:52 [0] misc/socket.cc:483 NCCL WARN Net : Connect to 10.0.0.2<41234> failed : No route to host'
    expect: silent
  - log: '[node1][[7,1],2][btl_tcp_endpoint.c:796:mca_btl_tcp_endpoint_complete_connect] connect() to 172.17.0.1 failed: Connection refused (111)'
    expect: cause
  - log: |
      node1:41:52 [0] NCCL INFO Bootstrap : Using eth0:10.0.0.1<0>
      node1:41:52 [0] NCCL INFO NET/Socket : Using [0]eth0:10.0.0.1<0> [1]eth1:192.168.5.1<0>
      node1:41:52 [0] misc/socket.cc:48 NCCL WARN socketStartConnect: Connect to 192.168.5.2<41234> failed : No route to host
    expect: cause
    says: several interfaces
  - log: |
      node1:41:52 [0] NCCL INFO Bootstrap : Using eth0:10.0.0.1<0>
      node2:61:72 [0] NCCL INFO Bootstrap : Using wlan0:192.168.1.7<0>
      node1:41:52 [0] misc/socket.cc:48 NCCL WARN socketStartConnect: Connect to 192.168.1.7<41234> failed : Network is unreachable
    expect: cause
    says: unrelated networks
  - log: |
      node1:41:52 [0] NCCL INFO Bootstrap : Using eno1:avahi:169.254.8.3<0>
      node1:41:52 [0] misc/socket.cc:48 NCCL WARN socketStartConnect: Connect to x.xx.x.x<41234> failed : Software caused connection abort
    expect: cause
    says: eno1
  # `scan`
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
  # `probe`
  - facts:
      probe:
        backend: nccl
        experiments: [{outcome: hung}]
        hosts:
          - host: node1
            routes:
              - {interface: br-1f, address: 172.18.0.1, chosen: true, hosts: [node0], error: Connection refused}
              - {interface: eth0, address: 10.0.0.2, reached: 1}
    expect: cause
    says: node1 uses br-1f (172.18.0.1), which node0 cannot reach
  - facts: {probe: {experiments: [{outcome: hung}], remedy: [{name: NCCL_SOCKET_IFNAME, value: lo}]}}
    expect: cause
  - facts: {probe: {ok: true, experiments: [{outcome: ok}], hosts: [{host: node1, routes: [{interface: eth0, chosen: true, reached: 1}]}]}}
    expect: silent
