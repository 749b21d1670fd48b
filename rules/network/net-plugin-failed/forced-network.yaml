format: 2
id: net-plugin-failed/forced-network
title: NCCL_NET names a network that does not work here
log:
  forced:
    - 'Error: network (?P<name>[\w ]{1,40}) not found'
    - 'Failed to initialize any NET plugin'
clues:
  named:
    - 'NCCL_NET set by environment to (?P<name>.{1,40})'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  name: log.name or clue.named.name
  network: {when: known(name), text: "the network {{ name }}", else: one particular network}
when: not matches(log.text, 'NCCL INFO')
role: cause
message: >-
  NCCL_NET asks for {{ network }}, which is missing or has no working device{{ on_host }}. With that variable set, NCCL
  tries no other.
fix:
  - text: Unset it, and NCCL takes the best network that works. Look in the image and /etc/nccl.conf too.
    command: unset NCCL_NET
    cost: If that is TCP, traffic between machines is slow.
  - text: >-
      If the machine should have that network, check its devices (ibv_devinfo) and that its plugin is on
      LD_LIBRARY_PATH.
examples:
  - log: 'node1:41:52 [0] net.cc:400 NCCL WARN Error: network IB not found.'
    expect: cause
    says: IB
  - log: |
      node1:41:52 [0] NCCL INFO NCCL_NET set by environment to gIB
      node1:41:52 [0] plugin/net.cc:379 NCCL WARN Failed to initialize any NET plugin
    expect: cause
    says: gIB
  - log: node1:41:52 [0] NCCL INFO Failed to initialize any NET plugin
    expect: silent
