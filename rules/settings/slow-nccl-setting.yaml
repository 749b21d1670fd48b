format: 2
id: slow-nccl-setting
title: A setting turns off fast hardware
stage: init
action: fix-setup
clues:
  incapable:
    - 'P2P is disabled between connected GPUs'
for_each: setting in job.settings
let:
  forces_tcp: >-
    (setting.name == 'NCCL_IB_DISABLE' and setting.value == '1') or (setting.name == 'NCCL_NET' and lower(setting.value)
    == 'socket')
  turns_p2p_off: >-
    (setting.name == 'NCCL_P2P_DISABLE' and setting.value == '1') or (setting.name == 'NCCL_P2P_LEVEL' and setting.value
    == 'LOC')
  may_span_machines: job.machines is None or job.machines > 1
  has_infiniband: >-
    any([startswith(host.interface, 'ib') or any([startswith(name, 'ib') for name in host.socket_interfaces]) for host
    in hosts])
  uses_host_memory: any([startswith(transport, 'SHM') for transport in job.transports])
role: risk
confidence: possible
evidence: setting
cases:
  - when: forces_tcp and may_span_machines and not job.uses_ib and has_infiniband
    message: '{{ setting.name }}={{ setting.value }} keeps this job on TCP, although its machines have InfiniBand.'
  - when: turns_p2p_off and not clue.incapable and uses_host_memory
    message: >-
      Direct GPU-to-GPU transfers are turned off (NCCL_P2P_DISABLE or NCCL_P2P_LEVEL), so traffic goes through host
      memory. With NVLink that costs most of the bandwidth.
  - when: >-
      setting.name == 'NCCL_SHM_DISABLE' and setting.value == '1' and job.machines == 1 and has(job.transports,
      'NET/Socket')
    message: NCCL_SHM_DISABLE=1 makes GPUs in one machine talk over TCP, the slowest path that NCCL has.
why: >-
  Switches such as NCCL_P2P_DISABLE and NCCL_IB_DISABLE are good for finding a fault. Copied from a forum and left in
  place, they make every later job take a slower path.
fix:
  - text: Unset it and run again. If the job then fails or hangs, that fault is the one to mend.
  - text: If you did not set it, look in the job script, the image, ~/.nccl.conf and /etc/nccl.conf.
examples:
  - log:
      - |
        node1:41:52 [0] NCCL INFO NCCL_IB_DISABLE set by environment to 1.
        node1:41:52 [0] NCCL INFO Bootstrap : Using ib0:10.1.0.1<0>
        node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
        node2:77:88 [0] NCCL INFO comm 0x6b20 rank 1 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
      - |
        node1:41:52 [0] NCCL INFO NCCL_P2P_LEVEL set by environment to LOC
        node1:41:52 [0] NCCL INFO Channel 00 : 0[0] -> 1[1] via SHM/direct/direct
      - |
        node1:41:52 [0] NCCL INFO NCCL_SHM_DISABLE set by environment to 1.
        node1:41:52 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[1] [send] via NET/Socket/0
        node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
        node1:42:53 [1] NCCL INFO comm 0x6b20 rank 1 nranks 2 cudaDev 1 busId 5e000 - Init COMPLETE
    expect: risk
  - log:
      - |
        node1:41:52 [0] NCCL INFO NCCL_P2P_LEVEL set by environment to LOC
        node1:41:52 [0] NCCL INFO P2P is disabled between connected GPUs 1 and 0.
        node1:41:52 [0] NCCL INFO Channel 00 : 0[0] -> 1[1] via SHM/direct/direct
      - node1:41:52 [0] NCCL INFO NCCL_IB_DISABLE set by environment to 0.
      - |
        node1:41:52 [0] NCCL INFO NCCL_IB_DISABLE set by environment to 1.
        node1:41:52 [0] NCCL INFO Bootstrap : Using ib0:10.1.0.1<0>
        node1:41:52 [0] NCCL INFO Using network NCCL RDMA Plugin v10
    expect: silent
