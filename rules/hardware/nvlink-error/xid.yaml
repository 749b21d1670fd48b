format: 2
id: nvlink-error/xid
title: An NVLink has failed
effect: [ends-process, faults-gpu]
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
  - when: error.area == 'nvlink'
    cases:
      - when: error.fatal
        role: cause
        timed: false
        hosts: host
        explains: [gpu-lost]
        message: >-
          {{ the_gpu }}{{ at_host }} had an NVLink error that it could not recover from ({{ error.meaning }}). This is
          a hardware fault.
      - role: risk
        confidence: possible
        title: An NVLink reported an error
        message: >-
          {{ the_gpu }}{{ at_host }} had an NVLink error that was not fatal ({{ error.meaning }}). Many of these on one
          link point to failing hardware.
  - for_each: machine in machines, xid in machine.recent_xids
    when: xid.area == 'nvlink'
    role: risk
    title: The driver logged an NVLink error
    hosts: machine.host
    message: The driver logged an NVLink error for the GPU at {{ xid.bus_id }} within the last day ({{ xid.meaning }}).
    evidence: [xid]
    fix:
      - text: Use another host. Have the links looked at, and the GPU reset; if that does not help, it needs service.
        command: nvidia-smi nvlink --status
examples:
  - log: 'NVRM: Xid (PCI:0000:3b:00): 74, pid=4121, NVLink: fatal error detected on link 2'
    expect: cause
    says: Xid 74
  - log:
      - 'NVRM: Xid (PCI:0000:3b:00): 45, pid=4121, name=python3, Ch 00000001 caused by previous Xid 149'
      - 'XidCriticalError: Xid=74 on Device=GPU-1a2b, the device will go unhealthy.'
      - 'node0:41 NCCL DIAG [INFO] Xid 173 detected 1 time on host node3. For the recommended response, see the NVIDIA Xid documentation'
    expect: cause
  - log: 'NVRM: Xid (PCI:0000:3b:00): 145, RLW_SRC_TRACK Nonfatal XC0 i0 Link 04 (0x00000007 0x00000002)'
    expect: risk
  - log: 'NVRM: Xid (PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus.'
    expect: silent
  - facts:
      machines:
        - gpus: [{cuda_index: 0, bus_id: '0000:3b:00.0'}]
          xids: [{code: 149, bus_id: '0000:3b:00', age: 600}]
    expect: risk
