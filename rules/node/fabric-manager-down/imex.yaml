format: 2
id: fabric-manager-down/imex
title: The multi-node NVLink fabric is not usable
stage: init
log:
  - 'is available but not (?:working|supported) on this system|MNNVL is not supported on this system'
when: not matches(log.text, 'NCCL INFO')
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
role: cause
explains: [nvls-failed, p2p-unsupported, cumem-host-failed]
message: >-
  The GPUs{{ on_host }} are on a multi-node NVLink fabric, but the IMEX service that shares memory across it is not
  usable from this job.
fix:
  - text: Check that IMEX runs on every node, and that the job (or its container) has an IMEX channel.
    command: nvidia-imex-ctl -N; ls -l /dev/nvidia-caps-imex-channels
  - text: As a stopgap, run without multi-node NVLink.
    command: export NCCL_MNNVL_ENABLE=0
    cost: Traffic between nodes takes the network, which is much slower.
examples:
  - log: node1:41:52 [0] mnnvl.cc:67 NCCL WARN MNNVL (cliqueSize 8) is available but not working on this system. Check the IMEX channel configuration
    expect: cause
  - log: node1:41:52 [0] NCCL INFO MNNVL is not supported on this system
    expect: silent
