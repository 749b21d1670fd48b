format: 2
id: ib-fallback-to-socket
title: TCP carries the traffic, though RDMA is there
stage: init
clues:
  missing:
    - 'Failed to open libibverbs|NET/IB ?: No device found'
  ipoib:
    - 'Using (?:\[0\]|interface )?ib(?P<suffix>(?:\d|[pPso]\d|-)\w*)'
    - 'NET/Socket ?: Using .{0,200}\]ib(?P<suffix>(?:\d|[pPso]\d|-)\w*)'
  named:
    - 'NCCL_IB_HCA set to'
  disabled:
    - 'NCCL_IB_DISABLE set by environment to 1|NCCL_NET set by environment to [Ss]ocket'
  wanted:
    - 'NCCL_IB_DISABLE set by environment to 0|NCCL_IB_GID_INDEX set by'
  unopened:
    - 'NET/IB ?: ?Unable to open device'
let:
  on_sockets: has(unique(hosts.net), 'Socket')
  sent_over_tcp: has(job.transports, 'NET/Socket')
  sign_of_rdma:
    when: clue.ipoib
    text: The machines have InfiniBand (ib{{ clue.ipoib.suffix }})
    else: NCCL_IB_HCA names RDMA adapters
role: risk
cases:
  - when: not clue.disabled and not clue.unopened and not job.uses_ib and (job.machines is None or job.machines > 1)
    cases:
      - when: >-
          (clue.ipoib or clue.named) and (on_sockets or sent_over_tcp or clue.missing)
          and (job.multi_node or sent_over_tcp or len(hosts) > 1)
        evidence: [clue.ipoib, clue.named, clue.missing, hosts.net_line]
        effect: fails-nccl-call
        message: >-
          {{ sign_of_rdma }}, but NCCL found none that it can use, and sends the traffic between machines over TCP.
        if_stopped_earlier: NCCL would have used TCP in place of InfiniBand. That is not why this job failed.
      - when: (clue.ipoib or clue.named or (clue.wanted and job.multi_node)) and (clue.missing or on_sockets)
        confidence: possible
        evidence: [clue.ipoib, clue.named, clue.missing]
        message: >-
          The job seems meant for RDMA adapters, but NCCL found none that it can use. A job that spans machines will run
          over TCP.
        if_stopped_earlier: NCCL found no usable InfiniBand adapter. That is not why this job failed.
  - for_each: machine in machines
    when: >-
      probe.baseline.ok and len(probe.hosts) > 1 and has(probe.baseline.transports, 'NET/Socket') and machine.uses_rdma
      and any([port.state == 'ACTIVE' and not port.management for port in machine.rdma])
    confidence: certain
    hosts: machine.host if not any([port.usable and port.selected for port in machine.rdma]) else []
    message: >-
      The probe's traffic between hosts went over TCP, at {{ probe.baseline.bus_bandwidth_gb_s }} GB/s, although RDMA
      ports are active.
    evidence:
      - {file: probe, text: "transports: {{ probe.baseline.transports }}"}
    fix:
      - text: >-
          On each host, and inside the job's container, check that the adapters are listed. If not, pass in
          /dev/infiniband and install libibverbs with its providers.
        command: ibv_devinfo
      - text: Check that NCCL_IB_HCA, if it is set, names an active adapter. EFA needs the aws-ofi-nccl plugin.
why: >-
  When NCCL finds no usable RDMA adapter it uses TCP without a warning. The job works, at a fraction of the speed. The
  usual reasons are a missing libibverbs, a container without /dev/infiniband, and an NCCL_IB_HCA that matches nothing.
fix:
  - text: >-
      Check from where the job runs that a port is active. If not, install rdma-core (libibverbs1, ibverbs-providers)
      and pass /dev/infiniband in.
    command: ibv_devinfo | grep -E 'hca_id|state'
  - text: NCCL_IB_HCA takes the names printed there (mlx5_0), not interface names (ib0).
  - text: To make the fallback an error from now on, name the network.
    command: export NCCL_NET=IB
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/networking_troubleshooting.rst
examples:
  - log:
      - |
        node1:41:52 [0] NCCL INFO Bootstrap : Using ib0:10.1.0.1<0>
        node1:41:52 [0] NCCL INFO NET/IB : No device found.
        node1:41:52 [0] NCCL INFO Channel 00/0 : 0[0] -> 8[0] [send] via NET/Socket/0
      - |
        node1:41:52 [0] NCCL INFO NCCL_IB_HCA set to mlx5_9
        node1:41:52 [0] NCCL INFO Using network Socket
        node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
        node2:77:88 [0] NCCL INFO comm 0x6b20 rank 1 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
      - |
        node1:41:52 [0] NCCL INFO Bootstrap : Using ib0:10.1.0.1<0>
        node1:41:52 [0] NCCL INFO Failed to open libibverbs.so[.1]
      - |
        node1:41:52 [0] NCCL INFO NCCL_IB_DISABLE set by environment to 0.
        node1:41:52 [0] NCCL INFO NET/IB : No device found.
        node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
        node2:77:88 [0] NCCL INFO comm 0x6b20 rank 1 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
    expect: risk
  - log:
      - |
        node1:41:52 [0] NCCL INFO Bootstrap : Using eth0:10.0.0.1<0>
        node1:41:52 [0] NCCL INFO NET/IB : No device found.
        node1:41:52 [0] NCCL INFO Using network Socket
        node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
        node2:77:88 [0] NCCL INFO comm 0x6b20 rank 1 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
      - |
        node1:41:52 [0] NCCL INFO Bootstrap : Using ib0:10.1.0.1<0>
        node1:41:52 [0] NCCL INFO NCCL_IB_DISABLE set by environment to 1.
        node1:41:52 [0] NCCL INFO Using network Socket
        node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
        node2:77:88 [0] NCCL INFO comm 0x6b20 rank 1 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
      - |
        node1:41:52 [0] NCCL INFO Bootstrap : Using ib0:10.1.0.1<0>
        node1:41:52 [0] transport/net_ib.cc:149 NCCL WARN NET/IB : Unable to open device mlx5_0
        node1:41:52 [0] NCCL INFO NET/IB : No device found.
    expect: silent
  - log: |
      node1:41:52 [0] NCCL INFO NET/Socket : Using [0]eth0:10.0.0.1<0> [1]ib0:10.1.0.1<0>
      node1:41:52 [0] NCCL INFO Using network Socket
    expect: risk
  - facts:
      machines: [{host: node0, rdma: [{device: mlx5_0, state: ACTIVE, access: ok, link_layer: InfiniBand}]}]
      probe: {ok: true, experiments: [{transports: [NET/Socket], bus_bandwidth_gb_s: 1.2}], hosts: [{host: node0}, {host: node1}]}
    expect: risk
    says: over TCP, at 1.2 GB/s
  - facts:
      machines: [{host: node0, rdma: [{device: mlx5_0, state: ACTIVE, access: ok, link_layer: InfiniBand}]}]
      probe: {ok: true, shared_gpu: true, experiments: [{transports: [NET/Socket]}]}
    expect: silent
