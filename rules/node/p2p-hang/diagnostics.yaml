format: 2
id: p2p-hang/diagnostics
title: Direct copies between GPUs lose their data
log:
  - 'p2p: (?P<access>write|read) mismatch srcRank=(?P<one>\d+) .{0,60}dstRank=(?P<other>\d+) .{0,60}path=(?P<path>\w+)'
role: cause
effect: [hangs-job, breaks-link]
explains: [p2p-unsupported]
message: >-
  In NCCL's diagnostics, a direct {{ log.access }} between the GPUs of ranks {{ log.one }} and {{ log.other }}, over
  {{ log.path }}, gave the wrong data. A collective then hangs or gives wrong sums.
why: The driver says that these GPUs can reach each other, but the traffic is redirected or dropped on the way.
fix:
  - when: not startswith(log.path, 'NV')
    text: Have ACS and the IOMMU (VT-d, AMD-Vi) turned off in the BIOS, or boot with iommu=pt.
    command: sudo lspci -vvv | grep ACSCtl
  - when: startswith(log.path, 'NV')
    text: Use another host, and have this one's NVLinks checked.
    command: nvidia-smi nvlink --status
  - text: Until then, go through host memory.
    command: export NCCL_P2P_DISABLE=1
    cost: Traffic between GPUs is slower.
examples:
  - log: |
      node0:41 NCCL DIAG [INFO] p2p: write mismatch srcRank=0 srcCudaDev=0 srcNvmlDev=0 dstRank=1 dstCudaDev=1 dstNvmlDev=1 path=PXB handle=CUMEM expected=0x0000000000000001 got=0x0000000000000000
      node0:41 NCCL DIAG [INFO] p2p: only 0/2 GPU-to-GPU peer accesses passed verification
    expect: cause
    advises: ACS
  - log: 'node0:41 NCCL DIAG [OK]   p2p: verified P2P access in both directions between every GPU pair (2 peer accesses)'
    expect: silent
