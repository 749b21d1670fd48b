format: 2
id: node-config-drift/adapters
title: The machines of this job are not set up alike
log:
  adapters:
    - 'Detected mixed local (?:Coll)?Net device counts across ranks(?: \(min (?P<least>\d{1,3}), max (?P<most>\d{1,3})\))?'
    - 'has a different number of devices'
  handshake:
    - 'peer (?P<peer>[^\s<]{1,100})\S{0,10} posted incorrect receive info'
let:
  counts: sorted(unique([len(host.ib_devices) for host in hosts if len(host.ib_devices) > 0]))
  span: {when: known(log.least), text: ", from {{ log.least }} to {{ log.most }}"}
cases:
  - when: log.kind == 'handshake'
    role: cause
    confidence: possible
    message: >-
      {{ log.peer }} described its receive buffer in a way that this rank cannot use. The two probably run different
      releases of NCCL or of its network plugin, or use different numbers of adapters.
  - when: matches(log.text, 'NCCL INFO') or log.survived
    role: risk
    effect: [hangs-job, fails-nccl-call]
    message: >-
      The ranks see different numbers of network adapters. One may be down or missing on a machine, which then slows all
      the others.
  - when: log
    role: cause
    message: The ranks see different numbers of network adapters{{ span }}. One is down or missing on some machine.
    fix:
      - text: Compare the active ports of the machines, and mend the odd one or name the common adapters in NCCL_IB_HCA.
        command: ibv_devinfo | grep -E 'hca_id|state'
  - when: len(counts) > 1
    role: risk
    confidence: possible
    message: The machines use different numbers of RDMA adapters ({{ counts }}). A port may be down on those with fewer.
    evidence: hosts.net_line
examples:
  - log: 'node1:41:52 [0] transport/net_ib.cc:1900 NCCL WARN NET/IB : req 0/1 tag 3 peer 10.1.0.2<41234> posted incorrect receive info: size 0 addr 0 rkeys[0]=0'
    expect: cause
    says: 10.1.0.2 described
  - log: node1:41:52 [0] init.cc:1300 NCCL WARN Detected mixed local Net device counts across ranks (min 7, max 8). Set NCCL_IGNORE_NET_MISMATCH=1 to continue.
    expect: cause
    says: from 7 to 8
  - log: 'node1:41:52 [0] transport/net_ib.cc:1100 NCCL WARN NET/IB : Local mergedDev mlx5_0 has a different number of devices=1 as remote mlx5_0+mlx5_1 devices=2'
    expect: cause
  - log:
      - node1:41:52 [0] NCCL INFO Detected mixed local Net device counts across ranks (min 7, max 8).
      - |
        node1:41:52 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB ; OOB ib0:10.1.0.1<0>
        node2:77:88 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB ; OOB ib0:10.1.0.2<0>
    expect: risk
  - log: |
      node1:41:52 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB ; OOB ib0:10.1.0.1<0>
      node2:77:88 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB ; OOB ib0:10.1.0.2<0>
    expect: silent
