format: 2
id: optional-feature-off/adapter-test
title: NCCL's diagnostics did not measure the adapters
log:
  - 'net bw: required external tool missing'
when: log and job.uses_ib
role: noise
message: NCCL's diagnostics need ib_write_bw, from the perftest package, to measure each adapter.
why: Without that program, NCCL skips this one check. The job is not affected.
examples:
  - log: |
      node1:41:52 [0] NCCL INFO Using network IB
      node0:41 NCCL DIAG [INFO] net bw: required external tool missing in comm 0x7bf1
    expect: noise
  - log: 'node0:41 NCCL DIAG [INFO] net bw: required external tool missing in comm 0x7bf1'
    expect: silent
