format: 2
id: net-plugin-failed/unsupported
title: NCCL cannot use the network plugin that it found
log:
  - 'External network plugin (?P<name>\S+) is unsupported'
message: >-
  {{ log.name }} offers no interface that this NCCL knows, so NCCL does without it. Where the network needs its plugin,
  as EFA does, traffic between machines takes TCP.
cases:
  - when: log and (job.machines == 1 or job.uses_ib)
    role: noise
  - when: log
    role: risk
    if_stopped_earlier: NCCL did without its network plugin. That is not why this job failed.
fix:
  - text: Install a release of the plugin that fits this NCCL, or take it off LD_LIBRARY_PATH.
examples:
  - log: 'node1:41:52 [0] plugin/net.cc:120 (ncclNetPluginLoad) NCCL ATTN External network plugin libnccl-net.so is unsupported'
    expect: risk
  - log: |
      node1:41:52 [0] NCCL INFO External network plugin libnccl-net.so is unsupported
      node1:41:52 [0] NCCL INFO Using network IB
    expect: noise
  - log: 'node1:41:52 [0] NCCL INFO Successfully loaded external network plugin libnccl-net.so'
    expect: silent
