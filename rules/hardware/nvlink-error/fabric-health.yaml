format: 2
id: nvlink-error/fabric-health
title: The NVLink fabric is not healthy
log:
  - 'busId 0x(?P<bus>[0-9a-f]{1,12}) NVLink fabric health reports (?P<fault>\w+)'
role: risk
effect: slows-job
cases:
  - when: log
    hosts: log.host
    message: The NVLink fabric reports {{ log.fault }} for a GPU{{ on_host }}. Every collective runs at that GPU's pace.
  - for_each: machine in machines, gpu in machine.gpus if gpu.visible
    when: gpu.fabric_faults
    hosts: machine.host
    message: The NVLink fabric reports {{ gpu.fabric_faults }} for {{ gpu.label }}.
why: The fabric routes around a link or switch that has failed. The job still runs, with less bandwidth.
fix:
  - text: Use another host, and have this one's NVLink cables and switch trays checked.
    command: nvidia-smi -q | grep -A12 Fabric; nvidia-smi nvlink --status
examples:
  - log: node1:41:52 [0] init.cc:790 (fillInfo) NCCL ATTN MNNVL busId 0x901000 NVLink fabric health reports DEGRADED_BANDWIDTH (healthMask 0xa9)
    expect: risk
    says: DEGRADED_BANDWIDTH for a GPU on node1
  - facts: {machines: [{gpus: [{cuda_index: 0, fabric_faults: [an unhealthy route]}]}]}
    expect: risk
  - facts: {machines: [{gpus: [{cuda_index: 0, fabric_state: completed}]}]}
    expect: silent
