format: 2
id: low-bandwidth/diagnostics
title: One rank's adapter is far slower than the others
log:
  - 'net bw: [\w-]+ rank (?P<member>\d+) \((?P<machine>[^)]{1,100})\): (?P<speed>\d+)\.\d Gbit/s, >30% off median (?P<median>\d+)'
when: int(log.speed) < int(log.median)
role: risk
effect: slows-job
hosts: log.machine
message: >-
  In NCCL's diagnostics, the adapter of rank {{ log.member }} on {{ log.machine }} reached {{ log.speed }} Gbit/s, where
  the median is {{ log.median }}.
fix:
  - text: Compare that adapter's link rate and PCIe width with the others', and check its cable and switch port.
    command: ibstat; nvidia-smi topo -m
  - text: Until then, leave {{ log.machine }} out of the job.
    cost: The job has fewer GPUs.
examples:
  - log: 'node0:41 NCCL DIAG [INFO] net bw: same-nic rank 11 (node1): 92.4 Gbit/s, >30% off median 371.0 Gbit/s in comm 0x7bf1'
    expect: risk
    says: rank 11 on node1 reached 92 Gbit/s
  - log: 'node0:41 NCCL DIAG [INFO] net bw: same-nic rank 11 (node1): 371.0 Gbit/s, >30% off median 185.2 Gbit/s in comm 0x7bf1'
    expect: silent
