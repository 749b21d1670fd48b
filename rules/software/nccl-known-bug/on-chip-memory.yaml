format: 2
id: nccl-known-bug/on-chip-memory
title: This NCCL needs more on-chip memory than the GPU has
log:
  blackwell: '(?:ncclMaxSharedMem|dynamic smem) \d+ exceeds device/fn maxSharedMem'
message: This NCCL asks for more on-chip memory than the GPU has, so its kernels cannot start. For the RTX 50 series, 2.26.2 mends that.
cases:
  - when: "'NCCL INFO' not in log.text"
    role: cause
  - when: log and not job.finished
    role: risk
    effect: [faults-gpu, fails-nccl-call]
examples:
  - log: 'node1:41:52 [0] enqueue.cc:90 NCCL WARN cudaArch 1200 dynamic smem 82240 exceeds device/fn maxSharedMem 79856'
    expect: cause
  - log: 'node1:41:52 [0] enqueue.cc:50 NCCL WARN cudaArch 1200 ncclMaxSharedMem 82240 exceeds device/fn maxSharedMem 79856'
    expect: cause
  - log: 'node1:41:52 [0] NCCL INFO ncclMaxSharedMem 82240 exceeds device/fn maxSharedMem 79856'
    expect: risk
