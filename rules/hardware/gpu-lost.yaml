format: 1
id: gpu-lost
title: A GPU has stopped responding
stage: run
action: exclude-host
effect: [ends-process, hides-gpu, picks-missing-gpu, faults-gpu]
log:
  bus:
    - 'Xid \((?:PCI:)?(?P<pci>[0-9a-fA-F:.]+)\): (?P<xid>79)\b'
    - 'fallen off the bus'
    - 'XidCriticalError: Xid=(?P<xid>79)\b'
  nvml:
    - 'GPU is lost|GpuIsLost|NVML_ERROR_GPU_IS_LOST|GPU requires reset|NVML_ERROR_RESET_REQUIRED'
    - 'Unable to determine the device handle for (?:GPU|gpu) ?(?:\d{1,2}: )?(?P<pci>[0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}\.\d)?'
    - 'nvmlDevice\w+\([^)]{0,50}\) failed: Unknown Error'
  firmware:
    - 'Xid \((?:PCI:)?(?P<pci>[0-9a-fA-F:.]+)\): (?P<xid>46|61|62|119|120|143|156|158)\b'
    - 'RmInitAdapter failed|recovery action changed from \S+ \(None\) to \S+ \((?:GPU Reset|Node Reboot) Required'
    - 'Reset required \[NV_ERR_RESET_REQUIRED'
  stuck:
    - 'Xid \((?:PCI:)?(?P<pci>[0-9a-fA-F:.]+)\): (?P<xid>109)\b'
cases:
  - when: log.kind == 'stuck'
    role: cause
    confidence: possible
    timed: false
    hosts: log.host
    explains: [invalid-visible-devices, gpu-busy]
    message: >-
      GPU {{ log.pci }} could not switch away from a running kernel (Xid 109). The kernel was stuck, or the GPU is; if
      it recurs on one GPU, suspect the GPU.
  - when: log.kind == 'firmware'
    role: cause
    confidence: likely
    timed: false
    hosts: log.host
    effect: [ends-process, hides-gpu, faults-gpu]
    explains: [gpu-busy]
    message: >-
      {{ 'GPU ' + log.pci if known(log.pci) else 'A GPU' }} no longer answers its driver{{ ' (Xid ' + log.xid + ')' if
      known(log.xid) else '' }}, and needs a reset.
  - when: log
    role: cause
    confidence: likely
    timed: false
    hosts: log.host
    explains: [invalid-visible-devices, gpu-busy]
    message: >-
      {{ 'GPU ' + log.pci if known(log.pci) else 'A GPU' }}{{ ' on ' + log.host if known(log.host) else '' }} can no
      longer be reached by its driver. This is a fault of the machine, not of the job.
  # `scan`
  - for_each: machine in machines, gpu in machine.gpus
    when: gpu.error == 'lost'
    role: cause
    confidence: certain
    stage: init
    action: exclude-host
    title: A GPU has stopped answering
    hosts: machine.host
    effect: [hides-gpu, picks-missing-gpu, shares-gpu]
    explains: [invalid-visible-devices]
    message: The driver can no longer reach {{ gpu.label }}.
    evidence:
      - "[xid for xid in machine.recent_xids if xid.code == 79]"
    why: >-
      The driver has lost contact with the GPU, usually through a fault of power, heat or the PCIe slot. NCCL asks
      about every GPU as it starts, so even one that the job does not use can stop it.
    fix:
      - text: >-
          Use another host, and have this one rebooted. If it happens again, the GPU, its power or its slot needs
          service.
  - for_each: machine in machines, gpu in machine.gpus
    when: gpu.error == 'reset-required' or gpu.visible and gpu.recovery_action in ['reset', 'reboot']
    role: cause
    stage: init
    action: exclude-host
    title: A GPU needs a reset
    hosts: machine.host
    effect: hides-gpu
    message: After a fault on {{ gpu.label }}, the driver asks for a {{ gpu.recovery_action or 'reset' }}.
    evidence: [machine.recent_xids]
    why: The driver has marked the GPU as unusable until then.
    fix:
      - text: >-
          Use another host, and have this one rebooted. If it happens again, the GPU, its power or its slot needs
          service.
  - for_each: machine in machines
    when: machine.driver.nvml == 'hung' or machine.driver.cuda == 'hung'
    role: cause
    confidence: possible
    stage: init
    action: exclude-host
    title: The GPU driver does not answer
    hosts: machine.host
    message: >-
      {{ 'Asking the driver about the GPUs' if machine.driver.nvml == 'hung' else 'Starting CUDA' }} did not finish in
      time. A job would hang at the same point.
    evidence: [machine.xids]
    why: >-
      A GPU in a bad state can block every call into the driver. A healthy machine with many GPUs can also be slow to
      answer, if persistence mode is off.
    fix:
      - text: Give it longer, to tell slow from stuck.
        command: nccl-doctor scan --timeout 120
      - text: If it still hangs, use another host, and have this one rebooted.
  - for_each: machine in machines, xid in machine.xids
    when: (xid.age or 0) < 86400 and (xid.code == 79 or xid.code in [62, 119, 120] and xid in machine.recent_xids)
    role: risk
    stage: init
    action: exclude-host
    title: A GPU stopped answering recently
    hosts: machine.host
    message: >-
      The GPU at {{ xid.bus_id }} {{ 'fell off the bus' if xid.code == 79 else 'stopped answering' }} (Xid {{ xid.code
      }}) within the last day.
    evidence: [xid]
    why: >-
      The driver has lost contact with the GPU, usually through a fault of power, heat or the PCIe slot. NCCL asks
      about every GPU as it starts, so even one that the job does not use can stop it.
    fix:
      - text: >-
          Use another host, and have this one rebooted. If it happens again, the GPU, its power or its slot needs
          service.
why: >-
  The GPU dropped off the PCIe bus, or its firmware hung. The usual reasons are power, heat, a loose card or riser, or
  a failing GPU. NCCL queries every GPU in the machine, so even one that the job does not use can stop it.
fix:
  - text: Restart from the last checkpoint without this machine, and tell its administrator.
  - text: Save a report, then power the machine off and on. If it recurs, check the power cables, cooling and seating.
    command: sudo nvidia-bug-report.sh
examples:
  - log: 'NVRM: Xid (PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus.'
    expect: cause
    says: 0000:3b:00
  - log:
      - 'NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.'
      - 'pynvml.NVMLError_GpuIsLost: GPU is lost'
      - 'Unable to determine the device handle for GPU 0000:3B:00.0: Unknown Error'
      - 'node1:41:52 [0] misc/nvmlwrap.cc:143 NCCL WARN nvmlDeviceGetHandleByIndex(3) failed: Unknown Error'
      - 'NVRM: Xid (PCI:0000:3b:00): 119, pid=4121, Timeout after 6s of waiting for RPC response from GPU0 GSP!'
      - 'NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x40:1860)'
      - 'NVRM: Xid (PCI:0000:3b:00): 109, pid=4121, name=python, Ch 00000008, errorString CTX SWITCH TIMEOUT'
    expect: cause
  - log: 'NVRM: Xid (PCI:0000:3b:00): 13, pid=4121, Graphics Exception'
    expect: silent
  - log: 'NVRM: nvAssertOkFailedNoLog: Assertion failed: Reset required [NV_ERR_RESET_REQUIRED] (0x00000062)'
    expect: cause
  - log: 'XidCriticalError: Xid=79 on Device=GPU-1a2b, the device will go unhealthy.'
    expect: cause
  # `scan`
  - facts: {machines: [{gpus: [{index: 3, error: lost}]}]}
    expect: cause
    says: reach GPU 3
  - facts: {machines: [{gpus: [{cuda_index: 0, recovery_action: reboot}]}]}
    expect: cause
  - facts: {machines: [{driver: {nvml: hung}}]}
    expect: cause
  - facts: {machines: [{xids: [{code: 79, bus_id: '0000:3b:00', age: 600}]}]}
    expect: risk
  - facts:
      machines:
        - {gpus: [{cuda_index: 0, bus_id: '0000:3b:00.0'}], xids: [{code: 13, bus_id: '0000:3b:00', age: 600}]}
    expect: silent
