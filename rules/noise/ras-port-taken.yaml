format: 2
id: ras-port-taken
title: NCCL's status port is in use
stage: init
action: none
log:
  - 'RAS failed to establish a client listening socket'
  - 'ras/client_support\.cc:\d+ .{0,60}Call to bind failed'
role: noise
message: Another process has NCCL's status port. Only the ncclras tool is affected.
why: >-
  NCCL answers status queries on port 28028. When another user's job has that port, this job runs without it.
  NCCL_RAS_ADDR sets another.
examples:
  - log:
      - 'node1:41:52 [0] NCCL INFO RAS failed to establish a client listening socket at localhost:28028'
      - 'node1:41:52 [0] ras/client_support.cc:160 NCCL WARN Call to bind failed: Address already in use'
    expect: noise
  - log: node1:41:52 [0] NCCL INFO RAS client listening socket at ::1<28028>
    expect: silent
