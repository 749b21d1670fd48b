format: 2
id: optional-plugin-absent
title: An optional NCCL plugin is not installed
stage: init
action: none
log:
  - 'Plugin ?: (?:No plugin found|Could not find|Failed to find|Plugin load)'
  - 'Plugin load (?:\(\S{1,40}\) )?returned'
  - 'ncclOsDlopen\(lib[nr]ccl-'
role: noise
message: NCCL looked for optional plugins, and uses its built-in code where there is none.
why: >-
  NCCL tries to load network, tuner and profiler plugins at every start. Most systems need none; AWS EFA, Google's
  GPUDirect networks and Slingshot are the exceptions.
examples:
  - log:
      - 'node1:41:52 [0] NCCL INFO NET/Plugin : No plugin found (libnccl-net.so), using internal implementation'
      - 'node1:41:52 [0] NCCL INFO TUNER/Plugin: Could not find: libnccl-tuner.so'
      - 'node1:41:52 [0] NCCL INFO Plugin load (libnccl-net.so) returned 2 : libnccl-net.so: cannot open shared object file'
      - 'node1:41:52 [0] NCCL INFO ncclOsDlopen(libnccl-net.so) failed: libnccl-net.so: cannot open shared object file'
    expect: noise
  - log: 'node1:41:52 [0] NCCL INFO NET/Plugin: Loaded net plugin Libfabric (v10)'
    expect: silent
