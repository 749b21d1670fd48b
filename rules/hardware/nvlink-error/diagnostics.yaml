format: 2
id: nvlink-error/diagnostics
title: A GPU has NVLinks down
log:
  links:
    - 'NVLink: (?P<fault>inactive link|inconsistent link speeds)(?:\(s\))? on rank\(s\) \{(?P<ranks>[\d,]{1,300})'
    - 'NVLink: link-count mismatch across .{0,60}rank\(s\) \{(?P<ranks>[\d,]{1,300})'
  switch:
    - 'SXid (?P<code>\d+) detected .{0,160}on host (?P<machine>[\w.-]{0,100}\w)\. (?P<advice>See the|No user)'
let:
  fault:
    when: log.fault == 'inactive link'
    text: inactive NVLinks
    else: {when: log.fault, text: NVLinks of different speeds, else: another number of NVLinks}
role: risk
cases:
  - when: log.advice == 'No user'
    role: silent
  - when: log.kind == 'switch'
    title: An NVSwitch reported an error
    hosts: log.machine
    message: NCCL's diagnostics found an NVSwitch error (SXid {{ log.code }}) in the kernel log of {{ log.machine }}.
  - when: log
    confidence: possible
    effect: slows-job
    message: >-
      NCCL's diagnostics found {{ fault }} on {{ ranks(split(log.ranks, ',')) }}. That is a fault, unless they are PCIe
      cards without a bridge.
why: With some of its NVLinks down, one GPU slows every collective, or makes it fail.
fix:
  - text: Use another host. Have the links looked at, and the GPUs reset; if that does not help, it needs service.
    command: nvidia-smi nvlink --status
examples:
  - log: 'node0:41 NCCL DIAG [INFO] NVLink: inactive link(s) on rank(s) {3} across 16 ranks in comm 0x7bf1'
    expect: risk
    says: inactive NVLinks on rank 3
  - log:
      - 'node0:41 NCCL DIAG [INFO] NVLink: link-count mismatch across 16 ranks in comm 0x7bf1, rank(s) {3} differ from rank 0 (18)'
      - 'node0:41 NCCL DIAG [INFO] SXid 20034 detected 1 time (NVSwitch driver reported Fatal, link(s) 30) on host node3. See the NVIDIA Fabric Manager documentation'
    expect: risk
  - log:
      - 'node0:41 NCCL DIAG [INFO] SXid 22013 detected 1 time (NVSwitch driver reported Non-fatal, link(s) 30) on host node3. No user action or further investigation is required for this SXid.'
      - 'node0:41 NCCL DIAG [OK]   NVLink: 18 links per GPU, all active at consistent speed across 16 ranks in comm 0x7bf1'
    expect: silent
