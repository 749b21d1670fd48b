format: 2
id: store-address-fallback
title: torch tried an address that does not work here
stage: rendezvous
action: none
log:
  - 'socket cannot be initialized (?:on|to connect to) .{0,200}\(errno: 97'
  - 'client socket has failed to connect to \S+ \((?:errno: (?:99|22|49)|system error: 10049)'
  - 'hostname of the client socket cannot be retrieved'
role: noise
message: torch tried IPv6 or a reverse name look-up, which failed, and continued.
why: >-
  torch tries each address of the master in turn, IPv6 first, and warns about each that fails. Only a failure of all
  of them is an error.
examples:
  - log:
      - '[W socket.cpp:697] [c10d] The client socket cannot be initialized to connect to [localhost]:29500 (errno: 97 - Address family not supported by protocol).'
      - '[W socket.cpp:663] [c10d] The client socket has failed to connect to [kubernetes.docker.internal]:29500 (system error: 10049 - The requested address is not valid in its context.).'
      - '[W socket.cpp:200] [c10d] The hostname of the client socket cannot be retrieved. err=-3'
    expect: noise
  - log: '[E socket.cpp:957] [c10d] The client socket has timed out after 60s while trying to connect to (10.0.0.1, 29500).'
    expect: silent
