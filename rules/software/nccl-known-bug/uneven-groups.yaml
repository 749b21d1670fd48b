format: 2
id: nccl-known-bug/uneven-groups
title: This NCCL mixes up its own start-up messages
log:
  split: 'Message truncated ?: ?received (?:1024|512|256) bytes instead of (?:256|128|4)\b'
when: log and startswith(job.nccl_version, '2.19.', '2.20.') and len(unique(hosts.nccl_version)) <= 1
role: cause
confidence: possible
explains: [nccl-version-mismatch]
message: >-
  NCCL {{ job.nccl_version }} mixed up two of its own start-up messages. This is reported for 2.19 and 2.20 with
  groups that take different numbers of GPUs from each machine.
examples:
  - log: |
      node1:41:52 [0] NCCL INFO NCCL version 2.20.5+cuda12.4
      node1:41:52 [0] bootstrap.cc:77 NCCL WARN Message truncated : received 1024 bytes instead of 256
    expect: cause
