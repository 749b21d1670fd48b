format: 2
id: ib-retry-exceeded/stalled-request
title: An RDMA transfer got stuck
log:
  - 'NET/IB: WQE stall \(no CQE\): peer=(?P<peer>[^\s<]{1,100}).{0,40} dev=(?P<adapter>\S+)'
role: risk
effect: breaks-link
message: >-
  A transfer through {{ log.adapter }}{{ on_host }} to {{ log.peer }} did not complete within the threshold. The peer
  has stopped, or a link between them is bad or congested.
why: With NCCL_IB_WQE_LATENCY_THRESHOLD_NS set, NCCL names each connection whose requests take longer than that.
fix:
  - text: Read the peer's log first. If it is well, have the ports, cables and switches between the two checked.
    command: ibstat {{ log.adapter }}
examples:
  - log: 'node1:41:52 [0] NCCL INFO NET/IB: WQE stall (no CQE): peer=10.1.0.2<41234> | local: qpn=310 dev=mlx5_3 port=1 lid=12 localGid=:: | remote: qpn=77 port=1 lid=40 remoteGid=:: | stall_thr=1000000ns age=9000000ns inflight=4'
    expect: risk
    says: mlx5_3 on node1 to 10.1.0.2
  - log: 'node1:41:52 [0] NCCL INFO NET/IB: WQE latency summary [send peer=10.1.0.2<41234> dev=mlx5_3 qpn=310 port=1]: n=90 slow=0'
    expect: silent
