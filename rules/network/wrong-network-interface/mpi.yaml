format: 2
id: wrong-network-interface/mpi
title: The launcher uses interfaces that do not join the machines
stage: rendezvous
log:
  mpi:
    - 'Unable to find a set of common task-to-task communication interfaces'
    - 'detected an inbound MPI TCP connection request from a peer|received unexpected process identifier'
    - 'mca_btl_tcp_endpoint_complete_connect\] connect\(\) to \S+ failed|Open MPI failed to TCP connect to a peer MPI process'
cases:
  - when: log and job.finished
    role: silent
  - role: cause
    message: The launcher (Open MPI or Horovod) tried interfaces that do not join the machines.
    fix:
      - text: Name the shared interface, in place of eth0 here. For horovodrun the option is --network-interface.
        command: mpirun --mca btl_tcp_if_include eth0 -x NCCL_SOCKET_IFNAME=eth0 ...
examples:
  - log: |
      [node1][[7,1],2][btl_tcp_endpoint.c:626] received unexpected process identifier [[7,1],3]
      # Out of bounds values : 0 OK
    expect: silent
  - log:
      - "Exception: Unable to find a set of common task-to-task communication interfaces: [(0, {'eth0': []})]"
      - '[node1][[7,1],2][btl_tcp_endpoint.c:796:mca_btl_tcp_endpoint_complete_connect] connect() to 172.17.0.1 failed: Connection refused (111)'
      - '[node1][[7,1],2][btl_tcp_endpoint.c:626] received unexpected process identifier [[7,1],3]'
    expect: cause
