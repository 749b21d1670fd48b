format: 2
id: gpu-ecc-error/xid
title: A GPU's memory has an uncorrectable error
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
  - when: error.area == 'memory'
    hosts: host
    cases:
      - when: error.fatal
        role: cause
        timed: false
        explains: [gpu-lost]
        message: >-
          {{ the_gpu }}{{ at_host }} had a memory error that it could not repair ({{ error.meaning }}). This is a
          hardware fault, not a bug in the job.
      - role: risk
        title: A GPU has worn parts
        message: "{{ the_gpu }}{{ at_host }} has worn parts ({{ error.meaning }}). That does not stop a job."
        fix:
          - text: Have the GPU reset when it is idle. If the same Xid comes back, it needs replacing.
            command: nvidia-smi -q -d ECC,ROW_REMAPPER
  - for_each: machine in machines, xid in machine.recent_xids
    when: xid.area == 'memory'
    role: risk
    title: A GPU has memory errors
    hosts: machine.host
    message: The driver logged an error for the GPU at {{ xid.bus_id }} within the last day ({{ xid.meaning }}).
    evidence: [xid]
    fix:
      - text: Have the GPU reset, unless that has been done since. If the errors come back, it needs replacing.
examples:
  - log: 'NVRM: Xid (PCI:0000:3b:00): 48, pid=4121, An uncorrectable double bit error (DBE) has been detected on GPU'
    expect: cause
    says: Xid 48
  - log:
      - 'NVRM: Xid (PCI:0000:3b:00): 45, pid=4121, name=python3, Ch 00000001 caused by previous Xid 95'
      - 'NVRM: Xid (PCI:0000:01:00 GPU-I:05): 95, pid=4121, Uncontained: LTC TAG (0x2,0x1). RST: Yes, D-RST: No'
      - 'XidCriticalError: Xid=48 on Device=GPU-1a2b, the device will go unhealthy.'
    expect: cause
  - log: 'node0:41 NCCL DIAG [INFO] Xid 48 detected 1 time on host node3. For the recommended response, see the NVIDIA Xid documentation'
    expect: cause
    says: on node3 had
  - log: 'NVRM: Xid (PCI:0000:3b:00): 156, pid=4121, Resource retirement event'
    expect: risk
    says: to be retired
  - log: 'NVRM: Xid (PCI:0000:3b:00): 31, pid=4121, MMU Fault'
    expect: silent
  - facts:
      machines:
        - gpus: [{cuda_index: 0, bus_id: '0000:3b:00.0'}]
          xids: [{code: 171, bus_id: '0000:3b:00', age: 600}]
    expect: risk
  - facts:
      machines:
        - gpus: [{cuda_index: 0, bus_id: '0000:3b:00.0'}]
          xids: [{code: 48, bus_id: '0000:3b:00', age: 900000}]
    expect: silent
