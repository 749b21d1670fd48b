format: 2
id: collective-mismatch/in-transfer
title: The ranks probably issued collectives of different sizes
log:
  - '(?:nccl hit async error on rank \d+|async exception: NCCL error): invalid usage'
clues:
  sizes_named: '(?:message truncated ?: receiving|collective mismatch error)'
when: log and not (clue.sizes_named or known(job.hang.mismatch))
role: cause
message: >-
  In the middle of a transfer, NCCL on {{ ranks(log.rank) or 'a rank' }} reported "invalid usage". It does that when more data arrives
  than the rank's own call expects. That rank is the receiver: the one with the odd tensor may be another.
fix:
  - text: Give the tensor one size and dtype on all ranks, and call no collective under a condition that only some ranks meet.
  - text: To get an exception at the first call that differs, with both sides named, run once with this.
    command: export TORCH_DISTRIBUTED_DEBUG=DETAIL NCCL_DEBUG=WARN
    cost: Every collective is checked first, which is slow.
examples:
  - log: "[rank2]:[E101 10:00:00.1 ProcessGroupNCCLUtils.cpp:398] [TC][rank=2][name=0] nccl hit async error on rank 2: invalid usage (run with NCCL_DEBUG=WARN for details)"
    expect: cause
    ranks: []
  - log: |
      gpu1:7:9 [0] transport/net_socket.cc:504 NCCL WARN NET/Socket : peer 10.0.0.2<4000> message truncated : receiving 2048 bytes instead of 1024.
      [rank2]:[E101 10:00:00.1 ProcessGroupNCCLUtils.cpp:398] [TC][rank=2][name=0] nccl hit async error on rank 2: invalid usage
    expect: silent
