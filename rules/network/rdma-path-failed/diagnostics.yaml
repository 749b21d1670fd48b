format: 2
id: rdma-path-failed/diagnostics
title: Two adapters could not exchange data
log:
  - 'net bw: mode=(?P<mode>\S+) server_rank=\d+ server_host=(?P<server>\S+) server_device=(?P<one>\S+) client_rank=\d+ client_host=(?P<client>\S+) client_device=(?P<other>\S+) .{0,40}(?P<result>tool run failed|tool run timed out|no bandwidth data)'
role: risk
confidence: possible
effect: [breaks-link, breaks-rdma]
message: >-
  In NCCL's diagnostics, ib_write_bw did not work between {{ log.one }} on {{ log.server }} and {{ log.other }} on
  {{ log.client }} ({{ log.result }}).
fix:
  - when: log.mode == 'cross-nic'
    text: If the fabric's rails are not joined, keep each connection on one rail.
    command: export NCCL_CROSS_NIC=0
  - text: Repeat the test to see its error. Run this on {{ log.server }}, and the same with that name on the other host.
    command: ib_write_bw -d {{ log.one }}
examples:
  - log: 'node0:41 NCCL DIAG [INFO] net bw: mode=cross-nic server_rank=0 server_host=node0 server_device=mlx5_0 client_rank=9 client_host=node1 client_device=mlx5_1 memory=cuda tool run timed out in comm 0x7bf1'
    expect: risk
    advises: NCCL_CROSS_NIC=0
  - log: 'node0:41 NCCL DIAG [INFO] net bw: required external tool missing in comm 0x7bf1'
    expect: silent
