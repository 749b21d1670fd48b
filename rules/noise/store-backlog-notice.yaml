format: 2
id: store-backlog-notice
title: More ranks connect to the store than its queue holds
stage: rendezvous
action: none
log:
  - 'Starting store with (?P<workers>\d+) workers but somaxconn is (?P<limit>\d+)'
message: "{{ log.workers }} ranks connect to the job's store, and its host queues only {{ log.limit }} connections at a time."
cases:
  - when: log and (job.connected or job.finished)
    role: noise
  - when: log
    role: risk
    action: fix-setup
    effect: blocks-rendezvous
why: The kernel drops the connections that do not fit in the queue. Ranks try again, but a large job can time out meanwhile.
fix:
  - text: If ranks fail to connect at start-up, raise the limit on the master's host.
    command: sudo sysctl -w net.core.somaxconn=65535
examples:
  - log: "[W101 10:00:00.1 TCPStore.cpp:290] [c10d] Starting store with 8192 workers but somaxconn is 4096.This might cause instability during bootstrap, consider increasing it."
    expect: risk
  - log: |
      [W101 10:00:00.1 TCPStore.cpp:290] [c10d] Starting store with 8192 workers but somaxconn is 4096.This might cause instability during bootstrap, consider increasing it.
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 8192 cudaDev 0 busId 3b000 - Init COMPLETE
    expect: noise
  - log: "net.core.somaxconn = 4096"
    expect: silent
