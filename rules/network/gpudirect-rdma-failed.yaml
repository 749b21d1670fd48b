format: 2
id: gpudirect-rdma-failed
title: The adapter cannot reach GPU memory
stage: init
effect: ends-process
log:
  register:
    - 'Call to (?:ibv|mlx5dv)_reg_dmabuf_mr failed'
    - 'ibv_reg_mr\w* failed with error (?:[Bb]ad address|Invalid argument|Operation not supported|Input/output|No such|Unknown)'
    - 'could not insert .nvidia.peermem|nvidia.peermem.{0,60}(?:Unknown symbol|disagrees about version)'
    - 'gdr_pin_buffer\w*\([^)]{0,80}\) failed'
  access:
    - 'Got completion (?:from peer (?P<peer>[^\s<]{0,100})(?:<\d{1,5}>)? ?)?with (?:error |status=(?:\w{1,40}\()?)(?P<status>4|11)\b'
    - 'IBV_WC_LOC_PROT_ERR|Local protection (?:error )?on mlx5'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  status: {when: log.status, text: " (status {{ log.status }})"}
cases:
  - when: matches(log.text, 'NCCL INFO')
    role: silent
  - when: log and job.finished and not known(log.exception)
    role: risk
    confidence: possible
    message: An adapter{{ on_host }} could not reach GPU memory. The job finished, probably by a slower path.
  - when: log.kind == 'register'
    role: cause
    explains: [ib-link-down]
    message: >-
      GPU memory could not be registered with the RDMA adapter{{ on_host }}. The nvidia-peermem module or DMA-BUF
      support is missing, or does not fit the drivers.
    fix:
      - text: Load the module. If that fails, reinstall the NVIDIA driver after the adapter's (MLNX_OFED or DOCA).
        command: sudo modprobe nvidia-peermem
      - text: If the failing call is for DMA-BUF, set NCCL_DMABUF_ENABLE=0 so that the module is used.
      - text: As a stopgap, turn GPUDirect RDMA off.
        command: export NCCL_NET_GDR_LEVEL=LOC
        cost: Traffic between machines goes through host memory, which is slower.
  - role: cause
    explains: [ib-link-down]
    message: >-
      An RDMA adapter was refused access to memory{{ status }}{{ on_host }}. Usually PCIe ACS or the IOMMU is blocking
      its path to the GPU.
  - for_each: change in probe.remedy
    when: change.name == 'NCCL_NET_GDR_LEVEL' and known(change.value) and probe.baseline.outcome != 'wrong'
    role: cause
    confidence: certain
    title: The network adapter cannot reach GPU memory
    explains: [ib-memlock-limit]
    message: "{{ probe.story }}. So RDMA works, but not straight from GPU memory (GPUDirect RDMA)."
    evidence: [probe.proof, probe.baseline.failures]
    why: >-
      With GPUDirect RDMA the adapter reads GPU memory over PCIe. That needs the nvidia-peermem module or DMA-BUF, and
      on bare metal PCIe access control (ACS) must be off.
    fix:
      - text: Load nvidia-peermem on every host. On bare metal, also turn ACS off in the BIOS.
        command: sudo modprobe nvidia-peermem
      - text: Until then, use the setting that passed.
        command: export NCCL_NET_GDR_LEVEL=LOC
        cost: Data between hosts is copied through host memory, which lowers the bandwidth.
why: >-
  With GPUDirect RDMA the adapter reads and writes GPU memory directly over PCIe. That needs kernel support
  (nvidia-peermem or DMA-BUF), and a path on which ACS and the IOMMU do not redirect the traffic.
fix:
  - text: To confirm, run once without GPUDirect RDMA.
    command: NCCL_NET_GDR_LEVEL=LOC torchrun ...
    cost: Traffic between machines goes through host memory, which is slower.
  - text: >-
      On bare metal, turn ACS off on the PCIe switches; SrcValid+ here means that it is on. In a virtual machine, the
      adapter needs ATS instead.
    command: sudo lspci -vvv | grep ACSCtl
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/gpu_troubleshooting.rst
  - https://github.com/NVIDIA/nccl/issues/928
examples:
  - log: 'node1:41:52 [0] transport/net_ib.cc:818 NCCL WARN NET/IB : Got completion with error 4, opcode 0, len 0, vendor err 81'
    expect: cause
    says: status 4
  - log:
      - node1:41:52 [0] misc/ibvwrap.cc:288 NCCL WARN Call to ibv_reg_dmabuf_mr failed with error Operation not supported
      - node1:41:52 [0] misc/ibvwrap.cc:252 NCCL WARN Call to ibv_reg_mr_iova2 failed with error Bad address
      - "modprobe: ERROR: could not insert 'nvidia_peermem': Invalid argument"
      - node1:41:52 [0] misc/gdrwrap.cc:150 NCCL WARN gdr_pin_buffer(addr 7f10, size 65536) failed
      - ib_mlx5_log.c:171 Local protection on mlx5_0:1/IB (synd 0x4 vend 0x51 hw_synd 0/2)
    expect: cause
  - log: node1:41:52 [0] NCCL INFO Call to ibv_reg_dmabuf_mr failed with error Operation not supported
    expect: silent
  - log: |
      node1:41:52 [0] misc/ibvwrap.cc:27 NCCL WARN Call to ibv_reg_dmabuf_mr failed
      # Out of bounds values : 0 OK
    expect: risk
  - facts: {probe: {experiments: [{outcome: error}], remedy: [{name: NCCL_NET_GDR_LEVEL, value: LOC}]}}
    expect: cause
  - facts: {probe: {experiments: [{outcome: error}], remedy: [{name: NCCL_IB_DISABLE, value: '1'}]}}
    expect: silent
