format: 2
id: ib-device-open-failed
title: NCCL could not open an InfiniBand adapter
stage: init
effect: ends-process
log:
  open:
    - 'NET/IB ?: ?Unable to open device (?P<adapter>[\w.-]+)'
    - 'NET/IB ?: ?Unable to query (?:device|port)'
    - 'Call to ibv_(?:open_device|query_device|query_port) failed'
    - 'Rank \d+ on \S+ could not open (?P<adapter>[\w.-]+) \([\w ]{1,40}, errno \d+\)'
  list:
    - 'Call to ibv_get_device_list failed'
    - 'libibverbs: Warning: (?:no userspace device-specific driver|couldn.t open config directory|Driver \w+ does not support the kernel ABI)'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  adapters: unique(logs.adapter) or 'an InfiniBand adapter'
  fell_back: any([host.name == log.host and host.net == 'Socket' for host in hosts])
cases:
  - when: log and job.machines == 1
    role: noise
    message: >-
      NCCL could not open an InfiniBand adapter. That is harmless here: GPUs in one machine do not talk over InfiniBand.
  - when: job.uses_ib and fell_back
    role: cause
    hosts: log.host
    explains: [transport-mismatch, nccl-version-mismatch, ib-fallback-to-socket]
    let:
      adapter: first(unique(logs.adapter)) or 'its InfiniBand adapter'
    message: "{{ log.host }} could not open {{ adapter }} and fell back to sockets, while its peers use InfiniBand."
  - when: log and job.uses_ib and not has(unique(hosts.net), 'Socket')
    role: noise
    message: NCCL skipped an adapter that it could not open, and uses InfiniBand through the others.
  - when: log and job.multi_node
    role: risk
    effect: fails-nccl-call
    explains: [transport-mismatch, ib-fallback-to-socket]
    message: >-
      NCCL could not open {{ adapters }}{{ on_host }}. This job spans machines, so its traffic falls back to TCP, which
      is far slower.
    if_stopped_earlier: >-
      NCCL could not open an InfiniBand adapter. That is not why this job failed, but it will slow the job once it runs.
  - role: risk
    message: >-
      NCCL could not open {{ adapters }}{{ on_host }}. Without an adapter it uses TCP, which is far slower between
      machines and makes no difference within one.
    if_stopped_earlier: >-
      NCCL could not open an InfiniBand adapter. That is not why this job failed, and it matters only for a job that
      spans machines.
  - for_each: machine in machines
    let:
      closed: unique(port.device for port in machine.rdma if port.selected and port.access != 'ok')
      device_files: >-
        [(port.device_file or port.device) + ': ' + port.access for port in machine.rdma if port.access != 'ok']
    when: >-
      any(port.selected and port.state == 'ACTIVE' and port.access in ['missing', 'denied'] for port in machine.rdma)
    evidence: [{file: sysfs, text: "{{ join(device_files[:4], ', ') }}"}]
    cases:
      - when: machine.rdma_in_use
        role: silent
      - when: machine.uses_rdma and (machine.multi_node or not known(machine.container))
        role: risk
        title: The RDMA adapters cannot be opened
        message: >-
          {{ closed }} cannot be opened, so traffic between machines would fall back to TCP. A job on one machine is not
          affected.
      - role: noise
        title: RDMA adapters cannot be opened; one machine needs none
        message: NCCL may warn that it cannot open {{ closed }}. That matters only for RDMA between machines.
    why: >-
      The adapter shows in sysfs, but its device file in /dev/infiniband is missing or not permitted. NCCL skips it, and
      uses TCP if none is left.
    fix:
      - when: machine.container
        text: >-
          Pass the adapters into the container (docker run --device /dev/infiniband, or the cluster's RDMA resource in
          Kubernetes).
      - text: Check that the ib_uverbs module is loaded, and who may open the files.
        command: ls -l /dev/infiniband
why: >-
  The adapter shows in /sys, but its device file in /dev/infiniband is missing or may not be opened. That is the usual
  state of a container on a host with InfiniBand.
fix:
  - text: >-
      Pass the adapters into the container (--device=/dev/infiniband, or an RDMA resource in Kubernetes), and check that
      they open.
    command: ls -l /dev/infiniband; ibv_devinfo
  - text: Check that the image has the adapter's user-space driver (ibverbs-providers or rdma-core).
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/networking_troubleshooting.rst
examples:
  - log: |
      node1:41:52 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB ; OOB ib0:10.1.0.1<0>
      node1:41:52 [0] NCCL INFO Using network IB
      node2:77:88 [0] transport/net_ib.cc:149 NCCL WARN NET/IB : Unable to open device mlx5_0
      node2:77:88 [0] NCCL INFO Using network Socket
    expect: cause
    says: node2 could not open mlx5_0
  - log: |
      node1:41:52 [0] transport/net_ib.cc:149 NCCL WARN NET/IB : Unable to open device mlx5_0
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
      node2:77:88 [0] NCCL INFO comm 0x6b20 rank 1 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
    expect: risk
    says: spans machines
  - log: 'node1:41:52 [0] transport/net_ib.cc:149 NCCL WARN NET/IB : Unable to open device mlx5_0'
    expect: risk
    says: mlx5_0
  - log:
      - 'node1:41:52 [0] transport/net_ib.cc:160 NCCL WARN NET/IB : Unable to query device mlx5_0'
      - node1:41:52 [0] misc/ibvwrap.cc:212 NCCL WARN Call to ibv_open_device failed
      - node1:41:52 [0] misc/ibvwrap.cc:190 NCCL WARN Call to ibv_get_device_list failed
      - 'node1:41:52 [0] transport/net_ib/init.cc:300 NCCL WARN Rank 1 on node1 could not open mlx5_1 (Permission denied, errno 13)'
      - 'libibverbs: Warning: no userspace device-specific driver found for /sys/class/infiniband_verbs/uverbs0'
    expect: risk
  - log:
      - |
        node1:41:52 [0] transport/net_ib.cc:149 NCCL WARN NET/IB : Unable to open device mlx5_0
        node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Init COMPLETE
        node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Destroy COMPLETE
      - |
        node1:41:52 [0] transport/net_ib.cc:149 NCCL WARN NET/IB : Unable to open device mlx5_3
        node1:41:52 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB ; OOB ib0:10.1.0.1<0>
        node1:41:52 [0] NCCL INFO Using network IB
      - |
        node1:41:52 [0] p2p_plugin.c:350 NCCL WARN NET/IB : Unable to open device mlx5_3
        node1:41:52 [0] NCCL INFO Using network NCCL RDMA Plugin v10
        node2:77:88 [0] NCCL INFO Using network NCCL RDMA Plugin v10
      - |
        node1:41:52 [0] p2p_plugin.c:350 NCCL WARN NET/IB : Unable to open device mlx5_3
        node1:41:52 [0] NCCL INFO Channel 00/0 : 0[0] -> 8[0] [send] via NET/NCCL RDMA Plugin v10/0/GDRDMA
      - |
        node1:41:52 [0] transport/net_ib.cc:149 NCCL WARN NET/IB : Unable to open device mlx5_3
        node1:41:52 [0] NCCL INFO Using network gIB
    expect: noise
  - log: 'node1:41:52 [0] NCCL INFO NET/IB : No device found.'
    expect: silent
  - facts:
      machines:
        - rdma:
            - {device: mlx5_0, state: ACTIVE, access: missing}
            - {device: mlx5_1, state: ACTIVE, access: ok, link_layer: Ethernet}
    expect: silent
  - facts: {machines: [{launch: {nnodes: 2}, rdma: [{device: mlx5_0, state: ACTIVE, access: missing}]}]}
    expect: risk
    says: mlx5_0 cannot be opened
  - facts: {machines: [{container: docker, rdma: [{device: mlx5_0, state: ACTIVE, access: missing}]}]}
    expect: noise
