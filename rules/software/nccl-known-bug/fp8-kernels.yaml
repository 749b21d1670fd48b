format: 2
id: nccl-known-bug/fp8-kernels
title: This NCCL can fail to load its fp8 kernels
log:
  shared: 'named symbol not found|invalid device function'
when: version('2.27.0') <= version(job.nccl_version) < version('2.27.7') and matches(log.text, 'NCCL WARN|Last error')
role: cause
confidence: possible
message: NCCL {{ job.nccl_version }} can fail at start-up when it loads its fp8 kernels on GPUs older than Blackwell. 2.27.7 mends that.
examples:
  - log: |
      node1:41:52 [0] NCCL INFO NCCL version 2.27.5+cuda12.9
      node1:41:52 [0] enqueue.cc:60 NCCL WARN Cuda failure 'named symbol not found'
    expect: cause
