format: 2
id: gpu-lost/xid
title: A GPU has stopped responding
effect: [ends-process, hides-gpu, picks-missing-gpu, faults-gpu]
log:
  - 'Xid \((?:PCI:)?(?P<pci>[0-9a-fA-F:.]+)[^)]{0,40}\): (?P<xid>\d+)'
  - 'XidCriticalError: Xid=(?P<xid>\d+)'
  # A leading \b would say the same, and is slow on the many other lines with `detected`.
  - 'Xid (?<!\wXid )(?P<xid>\d+) detected .{0,60}on host (?P<machine>[\w.-]{0,100}\w)'
let:
  error: log.reported_xid
  host: log.machine or log.host
  the_gpu: {when: log.pci, text: "GPU {{ log.pci }}", else: A GPU}
  at_host: {when: host, text: " on {{ host }}"}
cases:
  - when: error.area == 'gpu'
    role: cause
    timed: false
    hosts: host
    explains: [invalid-visible-devices, gpu-busy]
    cases:
      - when: error.code == 79
        message: >-
          {{ the_gpu }}{{ at_host }} can no longer be reached by its driver ({{ error.meaning }}). This is a fault of
          the machine, not of the job.
      - when: error.code == 109
        confidence: possible
        effect: ends-process
        explains: []
        message: >-
          {{ the_gpu }}{{ at_host }} got stuck ({{ error.meaning }}). The kernel was stuck, or the GPU is; if it recurs
          on one GPU, suspect the GPU.
      - effect: [ends-process, hides-gpu, faults-gpu]
        explains: [gpu-busy]
        message: "{{ the_gpu }}{{ at_host }} failed ({{ error.meaning }}), and needs a reset."
  - for_each: machine in machines, xid in machine.xids
    # A GPU that fell off the bus is no longer among those that the scan lists.
    when: xid.area == 'gpu' and (xid in machine.recent_xids or xid.code == 79 and (xid.age or 0) < 86400)
    role: risk
    stage: init
    title: A GPU stopped answering recently
    hosts: machine.host
    message: The GPU at {{ xid.bus_id }} failed within the last day ({{ xid.meaning }}).
    evidence: [xid]
    fix:
      - text: >-
          Use another host, and have this one rebooted. If it happens again, the GPU, its power or its slot needs
          service.
examples:
  - log: 'NVRM: Xid (PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus.'
    expect: cause
    says: 0000:3b:00
  - log:
      - 'NVRM: Xid (PCI:0000:3b:00): 119, pid=4121, Timeout after 6s of waiting for RPC response from GPU0 GSP!'
      - 'NVRM: Xid (PCI:0000:3b:00): 109, pid=4121, name=python, Ch 00000008, errorString CTX SWITCH TIMEOUT'
      - 'NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x0 (None) to 0x4 (Drain and Reset)'
      - 'NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x0 (None) to 0x3 (Drain P2P)'
      - 'XidCriticalError: Xid=79 on Device=GPU-1a2b, the device will go unhealthy.'
      - 'node0:41 NCCL DIAG [INFO] Xid 119 detected 2 times on host node3. The NVIDIA Xid catalog recommends resetting the affected GPU.'
    expect: cause
  - log:
      - 'NVRM: Xid (PCI:0000:3b:00): 13, pid=4121, Graphics Exception'
      - 'NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)'
    expect: silent
  - facts: {machines: [{xids: [{code: 79, bus_id: '0000:3b:00', age: 600}]}]}
    expect: risk
  - facts:
      machines:
        - gpus: [{cuda_index: 0, bus_id: '0000:3b:00.0'}]
          xids: [{code: 13, bus_id: '0000:3b:00', age: 600}]
    expect: silent
