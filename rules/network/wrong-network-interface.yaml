format: 2
id: wrong-network-interface
title: The ranks use an interface that peers cannot reach
stage: init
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
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  # An address of the loopback, of one link, or of a bridge that Docker or libvirt makes.
  peer_is_local: >-
    in_network(log.peer, '127.0.0.0/8', '169.254.0.0/16', '172.17.0.0/24', '192.168.122.1/32')
    or matches(log.peer, '^(fe80:|::1$|172\.(1[89]|2\d|3[01])\.0\.1$)')
  peer_is_loopback: startswith(log.peer, '127.', '::1')
  peer_may_be_here: matches(log.peer, '^(127\.0\.0\.1|::1$|172\.17\.0\.(?!1$))')
  peer_fits_virtual: >-
    not known(log.peer) or log.peer in clue.virtual.text or matches(log.peer, '^(172|10\.244)\.|[xX*]{2}')
  peer_on_other_network: all([split(host.address, '.')[:2] != split(log.peer, '.')[:2] for host in hosts])
  peer_has_died: job.connected and 'refused' in log.text
  spans_machines: job.multi_node or len(hosts) > 1
  may_span_machines: job.machines is None or job.machines > 1
  addresses: unique(hosts.address)
  address_is_repeated: len(unique(hosts.address)) < len([host for host in hosts if known(host.address)])
  dead_ends: >-
    [host.interface for host in hosts if matches(host.interface, '^(lo$|docker|virbr|br-)')
    or startswith(host.address, 'fe80:', '169.254.')
    or (in_network(host.address, '172.17.0.0/24') and address_is_repeated)]
  uses_tcp: has(job.transports, 'NET/Socket') or (len(hosts) > 1 and not job.transports and not any(hosts.ib_devices))
role: cause
cases:
  - when: log and (job.finished or (matches(log.text, 'NCCL INFO') and log.survived))
    role: silent
  - when: log.kind == 'connect'
    cases:
      - when: peer_is_local and may_span_machines and not (job.connected and peer_is_loopback)
        cases:
          - when: spans_machines or not peer_may_be_here
            message: >-
              A rank{{ on_host }} was told to reach its peer at {{ log.peer }}, an address that has meaning only inside
              one machine or link. The peer picked the wrong interface.
          - confidence: possible
            message: >-
              A rank{{ on_host }} could not reach its peer at {{ log.peer }}. If that peer is on another machine, it
              picked the wrong interface; if on this one, it has died.
      - when: clue.virtual and peer_fits_virtual and not peer_has_died
        evidence: [clue.virtual]
        message: >-
          NCCL uses an interface ({{ clue.virtual.name }}) that leads nowhere outside its machine, and a connection to a
          peer failed.
      - when: >-
          clue.loopback and not job.connected and (spans_machines or not startswith(log.peer, '127.', '::1',
          'localhost'))
        evidence: [clue.loopback]
        message: >-
          The job spans machines, but NCCL uses the loopback interface (lo), so each rank looks for its peers on its own
          machine.
      - when: >-
          matches(log.peer, '^[\d.]+$') and peer_on_other_network and 'NCCL INFO' not in log.text and not peer_has_died
          and any([len(host.socket_interfaces) > 1 for host in hosts])
        confidence: possible
        evidence: [hosts.net_line]
        message: >-
          NCCL uses several interfaces. The ranks met on one network, and failed to connect on another, at
          {{ log.peer }}.
      - when: >-
          not job.connected and all([matches(address, '^[\d.]+$') for address in addresses])
          and len(unique([split(address, '.')[0] for address in addresses])) > 1
        confidence: possible
        evidence: [hosts.bootstrap_line]
        message: >-
          The machines chose addresses on unrelated networks ({{ addresses[:3] }}), and a connection between them
          failed.
  - when: log.kind == 'mesh' and not matches(log.text, 'Connection (reset|closed) by peer')
    confidence: possible
    effect: ends-process
    message: >-
      Gloo could not connect the ranks to each other. It offers the address that the host name resolves to, which is
      often 127.0.1.1 or one that the other machines cannot reach.
  - when: log.kind == 'subnet'
    message: No interface{{ on_host }} is on the same subnet as the address in NCCL_COMM_ID.
  - when: len(hosts) > 1 and not job.connected and dead_ends
    role: risk
    evidence: [hosts.bootstrap_line]
    effect: [blocks-connections, hangs-job, fails-nccl-call]
    message: The job spans machines, but NCCL starts up on {{ unique(dead_ends) }}, which other machines cannot reach.
  - when: >-
      clue.virtual and uses_tcp and may_span_machines and not job.finished and (not job.connected or job.hang.seq == 1)
    role: risk
    confidence: possible
    evidence: [clue.virtual]
    effect: [hangs-job, fails-nccl-call]
    message: >-
      NCCL spreads the traffic between machines over its interfaces, and one of them ({{ clue.virtual.name }}) may lead
      nowhere. If the job hangs at its first collective, that is why.
why: >-
  Each rank picks a network interface by itself and gives its address to the others. NCCL takes any that is up, and Gloo
  the one that the host name resolves to. Loopback, Docker bridges and VPNs all qualify, though no other machine can
  reach them.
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
