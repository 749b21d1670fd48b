format: 2
id: address-family-mismatch
title: Some ranks use IPv4 and others IPv6
stage: init
effect: ends-process
log:
  gloo:
    - 'address family mismatch|ss1\.ss_family == ss2\.ss_family|sa_family == .{0,20}sa_family'
  nccl:
    - '[Cc]onnect to \S+ failed ?: Address family not supported'
    - 'Net ?: unsupported IP family'
let:
  library: {when: log.kind == 'gloo', text: Gloo, else: NCCL}
  some_use_ipv6: any([':' in host.address for host in hosts])
  some_use_ipv4: any([':' not in host.address for host in hosts])
cases:
  - role: cause
    explains: [wrong-network-interface]
    message: >-
      The ranks picked addresses of different kinds, IPv4 on one machine and IPv6 on another, and {{ library }} cannot
      connect the two.
  - when: not job.connected and some_use_ipv6 and some_use_ipv4
    role: risk
    confidence: possible
    evidence: [hosts.bootstrap_line]
    effect: [blocks-connections, hangs-job, fails-nccl-call]
    message: NCCL starts up on an IPv6 address on some machines, and on IPv4 on others.
  - for_each: difference in differences
    when: difference.aspect == 'address-family'
    role: cause
    title: Some hosts would use IPv4 and others IPv6
    hosts: difference.odd_hosts
    message: NCCL's interface has {{ difference.text }}.
    evidence:
      - file: saved scans
        text: "{{ difference.text }}"
    why: >-
      Each host offers the first address of the interface that NCCL chose there, and ranks cannot connect across the two
      families.
    fix:
      - text: Name an interface that has an IPv4 address on every host in NCCL_SOCKET_IFNAME, and ask for IPv4.
        command: export NCCL_SOCKET_FAMILY=AF_INET
why: >-
  Each machine picks its own address, from its host name or its first interface. If that gives IPv4 on one and IPv6 on
  another, they cannot connect.
fix:
  - text: On every machine, name an interface that has an IPv4 address, in place of eth0 here.
    command: export GLOO_SOCKET_IFNAME=eth0 NCCL_SOCKET_IFNAME=eth0 NCCL_SOCKET_FAMILY=AF_INET
  - text: Or make every host name resolve to the same kind of address, in /etc/hosts.
    command: getent ahosts "$(hostname)"
examples:
  - log:
      - 'RuntimeError: [enforce fail at gloo/transport/tcp/device.cc:276] ss1.ss_family == ss2.ss_family. 2 vs 10'
      - 'node1:41:52 [0] include/socket.h:406 NCCL WARN Connect to fd00::2<41234> failed : Address family not supported by protocol'
      - 'node1:41:52 [0] include/socket.h:80 NCCL WARN Net : unsupported IP family 17'
    expect: cause
  - log: |
      node1:41:52 [0] NCCL INFO Bootstrap : Using eth0:10.0.0.1<0>
      node2:77:88 [0] NCCL INFO Bootstrap : Using eth0:fd00::2<0>
    expect: risk
  - log: '[W socket.cpp:697] [c10d] The client socket cannot be initialized to connect to [localhost]:29500 (errno: 97 - Address family not supported by protocol).'
    expect: silent
  - facts:
      machines:
        - {host: a, network: {selected: [eth0], interfaces: [{name: eth0, addresses: [10.0.0.1/24]}]}}
        - {host: b, network: {selected: [ib0], interfaces: [{name: ib0, addresses: ['fe80::1/64'], ipv6_only: true}]}}
    expect: cause
    says: IPv4 on a; IPv6 on b
  - facts:
      machines:
        - {host: a, network: {selected: [eth0], interfaces: [{name: eth0, addresses: [10.0.0.1/24]}]}}
        - {host: b}
    expect: silent
