format: 2
id: wrong-result/benchmark
title: nccl-tests got wrong results
for_each: run in job.benchmarks
let:
  sizes: unique([size(row.size) for row in run.wrong_rows])
  where:
    when: len(sizes) > 3
    text: " at {{ len(sizes) }} sizes, from {{ first(sizes) }} to {{ last(sizes) }}"
    else: {when: sizes, text: " at {{ sizes }}"}
when: run.wrong_rows or run.passed is False
role: cause
confidence: certain
effect: fails-job
message: >-
  {{ run.collective or 'The collective' }} gave wrong values{{ where }}, with {{ run.hardware }}. Data is being corrupted,
  so do not trust training that ran here.
evidence: run.wrong_rows[:3]
why: >-
  A wrong result means that data changed or got lost on its way: through PCIe peer-to-peer writes that an IOMMU
  misroutes, a failing GPU or link, or a bug in NCCL or its network plugin.
fix:
  - when: run.expected.link == 'PCIe'
    text: If it passes with NCCL_P2P_DISABLE=1, turn ACS and the IOMMU off in the BIOS, and update the driver.
    command: NCCL_P2P_DISABLE=1 YOUR_COMMAND
  - when: len(run.hosts) > 1
    text: If it passes with NCCL_PROTO=Simple, the network reorders writes. Update NCCL and the network's plugin.
    command: NCCL_PROTO=Simple YOUR_COMMAND
  - text: Find out which card, link or transport is to blame.
    command: nccl-doctor probe --pairs
  - text: Try the newest NCCL and nccl-tests, and look for driver errors.
    command: sudo dmesg | grep -i xid
examples:
  - log: '  1048576  262144  float  sum  -1  477.3  2.20  2.20  8.38861e+06  492.8  2.13  2.13  N/A'
    expect: cause
    says: wrong values at 1 MiB
  - log: '  1048576  262144  float  sum  477.3  2.20  2.20  5e-07  492.8  2.13  2.13  5e-07'
    expect: silent
