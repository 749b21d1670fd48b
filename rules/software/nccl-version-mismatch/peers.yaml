format: 2
id: nccl-version-mismatch/peers
title: The ranks load different builds of NCCL
log:
  status-service:
    - 'NCCL version mismatch with remote peer (?P<peer>[^\s<]{1,100})\S{0,10} \(local: (?P<ours>[\w.]+), remote (?P<theirs>[\w.]+)'
  build:
    - 'Mismatched NCCL git versions detected: .{0,40}, rank (?P<other>\d+) fingerprint'
cases:
  - when: log.kind == 'status-service'
    role: cause
    confidence: certain
    effect: ends-process
    message: This process has NCCL {{ log.ours }}, and its peer at {{ log.peer }} has {{ log.theirs }}.
  - when: log
    role: risk
    effect: fails-nccl-call
    message: Ranks 0 and {{ log.other }} have the same release of NCCL, but built from different source.
examples:
  - log: 'node1:41:52 [0] ras/ras.cc:415 NCCL WARN NCCL version mismatch with remote peer 10.0.0.2<41234> (local: 2.30.7, remote 2.28.9)'
    expect: cause
    says: has 2.28.9
  - log: 'node1:41:52 [0] init.cc:1100 (initTransportsRank) NCCL ATTN Mismatched NCCL git versions detected: rank 0 fingerprint 0x1a2b3c4d, rank 8 fingerprint 0x5e6f7a8b'
    expect: risk
  - log: NCCL version 2.30.7+cuda13.0
    expect: silent
