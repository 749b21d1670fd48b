format: 2
id: socket-ifname-no-match
title: The named network interface does not exist
stage: init
effect: ends-process
log:
  nccl:
    - 'no socket interface found|NET/Socket ?: no interface found|NET/IB ?: No IP interface found|No usable listening interface found'
    - 'WARN (?:Net ?: )?Socket creation failed ?: Address family not supported'
    - 'verify NCCL_OOB_NET_IFNAME'
  gloo:
    - 'Unable to find address for: (?P<name>\S+)'
  garbage:
    - 'with family -?\d+ is neither AF_INET'
clues:
  named:
    - 'NCCL_SOCKET_IFNAME set (?:by environment )?to (?P<name>\S+)'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
role: cause
explains: [nccl-version-mismatch, net-plugin-failed]
cases:
  - when: matches(log.text, 'NCCL INFO') or matches(log.text, 'rp != nullptr')
    role: silent
  - when: log.kind == 'gloo'
    message: >-
      GLOO_SOCKET_IFNAME names {{ log.name }}, and this machine has no such interface with an address. Gloo needs the
      exact name.
  # NCCL 2.27 goes on with an empty address when no interface matches.
  - when: log.kind == 'garbage' and clue.named and len(unique(hosts.interface)) == 0
    evidence: [clue.named]
    message: >-
      NCCL_SOCKET_IFNAME is {{ clue.named.name }}, and NCCL chose no interface, so it tried to connect with an empty
      address.
  - when: log.kind == 'nccl' and clue.named
    confidence: certain
    hosts: log.host
    evidence: [clue.named]
    message: >-
      NCCL_SOCKET_IFNAME is {{ clue.named.name }}, which matches no interface that is up and has an
      address{{ on_host }}.
  - when: log.kind == 'nccl'
    hosts: log.host
    message: >-
      NCCL found no network interface to use{{ on_host }}. Nearly always NCCL_SOCKET_IFNAME names one that this machine
      lacks.
  - for_each: change in probe.remedy
    let:
      name_is_wrong: >-
        any([matches(rank.error, 'no socket interface found|Unable to find address for')
        for rank in probe.baseline.failures])
      setting: first([setting.text for setting in settings if setting.name == change.name]) or change.name
    when: endswith(change.name, '_SOCKET_IFNAME') and name_is_wrong
    confidence: certain
    explains: [wrong-network-interface]
    hosts: probe.baseline.failures.host if len(probe.hosts) > 1 else []
    message: "{{ setting }} matches no network interface. {{ probe.story }}."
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
      - 'node1:41:52 [0] bootstrap.cc:490 NCCL WARN no device found; verify NCCL_OOB_NET_IFNAME'
      - |
        node1:41:52 [0] NCCL INFO NCCL_SOCKET_IFNAME set by environment to eth9
        node1:41:52 [0] misc/socket.cc:780 NCCL WARN ncclSocketInit: connecting to address  with family 4096 is neither AF_INET(2) nor AF_INET6(10)
    expect: cause
  - log: 'RuntimeError: [enforce fail at gloo/transport/tcp/device.cc:127] rp != nullptr. Unable to find address for: node1'
    expect: silent
  - facts:
      machines: [{settings: [{name: NCCL_SOCKET_IFNAME, value: eth9}]}]
      probe:
        experiments: [{outcome: error, ranks: [{outcome: error, error: 'Bootstrap : no socket interface found'}]}]
        remedy: [{name: NCCL_SOCKET_IFNAME}]
    expect: cause
    says: NCCL_SOCKET_IFNAME=eth9 matches no
