format: 2
id: ib-retry-exceeded
title: An RDMA transfer got no answer
stage: run
action: retry
effect: breaks-link
follows: [ends-process, kills-job, breaks-rdma]
log:
  retry:
    - 'Got completion (?:from peer (?P<peer>[^\s<]{0,100})(?:<\d{1,5}>)? ?)?with (?:error |status=(?:\w{1,40}\()?)(?P<status>12|13)\b'
    - 'IBV_WC_(?:RNR_)?RETRY_EXC_ERR|[Tt]ransport retry count(?:er)? exceeded|vendor[ _]err[ =]129\b'
  other:
    - 'Got completion (?:from peer (?P<peer>[^\s<]{0,100})(?:<\d{1,5}>)? ?)?with (?:error |status=(?:\w{1,40}\()?)(?P<status>\d+)'
    - 'NET/IB ?: Got completion from peer|NET/IB: Got CQE with error'
    - 'Got async (?:error )?event ?: [\w ]{0,30}work queue'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  sender: log.host or 'A rank'
  peer: log.peer or 'a peer'
  status: {when: log.status, text: " with status {{ log.status }}"}
role: cause
cases:
  # These two are about access to memory, which gpudirect-rdma-failed reports.
  - when: log.status == '4' or log.status == '11'
    role: silent
  - when: log and job.finished and not known(log.exception)
    role: risk
    confidence: possible
    message: >-
      An RDMA transfer{{ on_host }} failed, and the job finished all the same. If one machine is named again and again,
      have its link checked.
  - when: log.kind == 'retry' and matches(log.text, 'localGid fe80:') and len(job.files) == 1
    message: >-
      {{ sender }} sent to {{ peer }} over RoCE from a link-local address (fe80::), which routers do not forward, and no
      answer came.
    fix:
      - text: >-
          Find the RoCE v2 entry that has an IPv4 address, and set NCCL_IB_GID_INDEX to its index. From NCCL 2.21, unset
          the variable instead.
        command: show_gids
      - text: "If the job had been running, the address is fine: read the peer's log."
  # A peer that died gives the same status. In one file the order of lines tells; across files its own error goes
  # first.
  - when: log.kind == 'retry' and len(job.files) == 1
    message: >-
      {{ sender }} sent to {{ peer }} over RDMA, and no answer came after all retries. The peer died, a link between
      them is bad, or the two adapters cannot reach each other.
  - confidence: possible
    message:
      - An RDMA transfer between {{ log.host or 'a rank' }} and {{ peer }} failed{{ status }}.
      - {when: log.status == '5', text: That only means that the connection had already broken.}
      - Look for an earlier error on either side.
why: >-
  An RDMA adapter sends again when it gets no acknowledgement, and gives up after seven tries (status 12). Everything
  still queued then fails with status 5. It is the RDMA form of "connection timed out".
fix:
  - when: "'worker_pool.cpp' in log.origin"
    text: >-
      This is Mooncake's transfer engine, which ignores NCCL's variables. Give both sides adapters that reach each other, with
      SGLang's --disaggregation-ib-device, and on RoCE the right MC_GID_INDEX.
  - when: unique(logs.status) == ['5']
    text: If no log shows an earlier error, run once without GPUDirect RDMA. If that works, turn PCIe ACS off and update the firmware.
    command: NCCL_NET_GDR_LEVEL=LOC YOUR_COMMAND
  - text: >-
      Read the peer's log and kernel log first. If it crashed or its port went down, that is the cause. If one machine
      is named again and again, exclude it.
  - text: >-
      If it fails at the first collective, the adapters cannot reach each other. Check NCCL_IB_HCA, the GID index
      and that both MTUs are equal, set NCCL_CROSS_NIC=0 if the rails are not joined, and test the pair.
    command: ib_write_bw -d mlx5_0
  - text: >-
      If it comes at random under load, have the fabric checked for bad cables and, on RoCE, for flow control. Meanwhile
      wait longer.
    command: export NCCL_IB_TIMEOUT=22
    cost: A link that is really dead takes about two minutes to be noticed.
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/networking_troubleshooting.rst
  - https://github.com/NVIDIA/nccl/issues/1405
  - https://github.com/NVIDIA/nccl/issues/426
examples:
  - log: 'node1:41:52 [0] transport/net_ib.cc:1696 NCCL WARN NET/IB : Got completion from peer 10.1.0.2<41234> with status=12 opcode=0 len=0 vendor err 129 (Recv)'
    expect: cause
    says: 10.1.0.2
  - log: 'node1:41:52 [0] transport/net_ib.cc:1696 NCCL WARN NET/IB : Got completion from peer 10.1.0.2<41234> with error 5, opcode 0, len 0, vendor err 249'
    expect: cause
    says: status 5
  - log:
      - 'node1:41:52 [0] p2p.cc:700 NCCL WARN NET/IB: Got completion from peer 10.1.0.2<41234> with status=IBV_WC_RETRY_EXC_ERR(12) opcode=IBV_WC_SEND(0) vendor_err=129'
      - ib_mlx5_log.c:171 Transport retry count exceeded on mlx5_0:1/IB (synd 0x15 vend 0x81 hw_synd 0/0)
      - 'node1:41:52 [0] transport/net_ib.cc:1696 NCCL WARN NET/IB : Got completion from peer 10.1.0.2<41'
    expect: cause
  - log: 'node1:41:52 [0] transport/net_ib.cc:818 NCCL WARN NET/IB : Got completion with error 4, opcode 0, len 0, vendor err 81'
    expect: silent
  - log: |
      node1:41:52 [0] transport/net_ib.cc:27 NCCL WARN NET/IB : Got completion with error 12, opcode 0
      # Out of bounds values : 0 OK
    expect: risk
  - log: 'node1:41:52 [0] transport/net_ib.cc:1295 NCCL WARN NET/IB : Got completion from peer 10.0.0.2<41234> with error 12, opcode 0, len 0, vendor err 129 (Recv) localGid fe80::1 remoteGid fe80::2'
    expect: cause
    says: link-local
  - log: 'node1:41:52 [0] transport/net_ib.cc:101 NCCL WARN NET/IB : mlx5_0:1 Got async event : local work queue catastrophic error'
    expect: cause
