format: 2
id: gpudirect-rdma-failed/diagnostics
title: The PCIe set-up does not suit GPUDirect RDMA
log:
  - 'rdma_topo check: failed on rank\(s\) \{(?P<ranks>[\d,]{1,300}).{0,140}? exit \d+: (?P<said>.{1,200})'
role: risk
confidence: possible
message: "In NCCL's diagnostics, rdma_topo's check failed on {{ ranks(split(log.ranks, ',')) }}: {{ log.said }}"
fix:
  - text: Run the check on that host, and have its administrator correct the ACS and IOMMU settings that it lists.
    command: sudo rdma_topo check
examples:
  - log: 'node0:41 NCCL DIAG [INFO] rdma_topo check: failed on rank(s) {0,1} across 2/16 ranks in comm 0x7bf1; first rank 0 exit 100: FAIL ACS for cx_switch 0000:01:00.0 has incorrect values'
    expect: risk
    says: ACS for cx_switch
  - log: 'node0:41 NCCL DIAG [INFO] rdma_topo check: not usable on 2/2 ranks in comm 0x7bf1 (unavailable)'
    expect: silent
