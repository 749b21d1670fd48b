format: 2
id: nccl-known-bug/fused-ports
title: This NCCL loses an adapter when it fuses ports
log:
  fusion: 'Could not find NET with id 0\b'
when: log and startswith(job.nccl_version, '2.26.')
role: cause
explains: [topology-unreadable]
message: >-
  NCCL {{ job.nccl_version }} falls back to an adapter that no longer exists once it has fused a machine's ports.
  Users who met this report that 2.27 (torch 2.8) works.
examples:
  - log: |
      node1:41:52 [0] NCCL INFO NCCL version 2.26.2+cuda12.2
      node1:41:52 [0] graph/topo.h:210 NCCL WARN Could not find NET with id 0
    expect: cause
  - log: |
      node1:41:52 [0] NCCL INFO NCCL version 2.28.9+cuda12.2
      node1:41:52 [0] graph/topo.h:210 NCCL WARN Could not find NET with id 0
    expect: silent
