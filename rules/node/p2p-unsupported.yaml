format: 2
id: p2p-unsupported
title: The GPUs cannot access each other's memory
stage: init
effect: ends-process
log:
  refused:
    - 'peer access is not supported between|cudaErrorPeerAccessUnsupported|PEER_ACCESS_UNSUPPORTED'
    - 'failed to peer with device'
    - 'failed to open CUDA IPC handle|failed to get CUDA IPC handle to device|(?:cuda|hip)IpcGetMemHandle failed'
    - 'series doesn.t support faster communication (?:broadband|via)'
    - 'p2p\.cc:\d+ (?:\(\w{1,60}\) )?NCCL WARN (?:Cuda|HIP) failure:? (?:\d{1,3} )?.?(?:invalid argument|operation not supported|operation not permitted|mapping of buffer|invalid resource|invalid device pointer|invalid device context|unknown error)'
    - 'nvmlDeviceGetP2PStatus\([^)]{0,50}\) failed: (?:Not Supported|Invalid Argument)'
  many:
    - 'peer mapping resources exhausted|cudaErrorTooManyPeers'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
role: cause
cases:
  - when: matches(log.text, 'NCCL INFO') or matches(log.text, 'invalid device ordinal|out of memory')
    role: silent
  - when: log and job.finished and not known(log.exception)
    role: risk
    confidence: possible
    message: A direct transfer between two GPUs{{ on_host }} was refused, and the job finished by another path.
  - when: log.kind == 'many'
    message: This job connects too many GPUs{{ on_host }} directly. On PCIe, each can map at most 8 peers.
    fix:
      - text: Show the job at most 8 GPUs, or limit direct transfers to GPUs on one PCIe switch.
        command: export NCCL_P2P_LEVEL=PIX
        cost: The other pairs go through host memory.
      - text: If that is not enough, use one process for each GPU, and set NCCL_CUMEM_ENABLE=0.
  - when: matches(log.text, 'hipIpcGetMemHandle|invalid device pointer')
    message: ROCm could not share a GPU buffer with another process{{ on_host }}.
    fix:
      - text: Switch ROCm's way of sharing memory. Some images set this to 1, which newer drivers refuse.
        command: export HSA_ENABLE_IPC_MODE_LEGACY=0
      - text: As a stopgap, turn direct transfers off.
        command: export NCCL_P2P_DISABLE=1
        cost: Traffic goes through host memory, which is slower.
  - when: matches(log.text, 'invalid argument|unknown error')
    confidence: possible
    message: >-
      CUDA refused to share memory between two GPUs{{ on_host }}. They lack peer access, or the processes are isolated
      from each other's GPUs.
  - message: Direct transfers between two GPUs{{ on_host }} were refused. This pair does not support peer access.
  - for_each: change in probe.remedy
    when: change.name in ['NCCL_P2P_DISABLE', 'NCCL_P2P_LEVEL'] and known(change.value) and probe.baseline.outcome == 'error'
    title: Direct GPU-to-GPU access fails
    message: "{{ probe.story }}. So peer-to-peer access (P2P) is offered here, but does not work."
    evidence: [probe.proof, probe.baseline.failures]
    why: >-
      With P2P, a process maps the memory of another GPU. That fails if the driver wrongly offers it, or if a container
      hides the other GPU or process.
    fix:
      - text: Give all ranks of a machine the same GPUs and one container, update the driver, and check what it offers.
        command: nvidia-smi topo -p2p r
      - text: Until then, use the setting that passed.
        command: export {{ change.name }}={{ change.value }}
        cost: Traffic that went directly between GPUs takes a detour through host memory, which is slower.
  - for_each: change in probe.remedy
    when: change.name == 'NCCL_CUMEM_ENABLE' and known(change.value) and probe.baseline.outcome != 'wrong'
    title: GPUs cannot share memory through cuMem
    message: "{{ probe.story }}. So CUDA's newer way to share GPU memory (cuMem) does not work here."
    evidence: [probe.proof, probe.baseline.failures]
    why: >-
      Since 2.19, NCCL shares its buffers through CUDA's cuMem calls. Old drivers, virtual GPUs and ranks in separate
      network namespaces can break those.
    fix:
      - text: Update the NVIDIA driver, and run all ranks of a machine in one container.
      - text: Until then, use the older way.
        command: export NCCL_CUMEM_ENABLE=0
        cost: >-
          NCCL connects everything at start-up, which takes more time and GPU memory. It also cannot use NVLink between
          machines, as in a GB200 rack.
why: >-
  NCCL lets GPUs in one machine read each other's memory directly (P2P). Recent GeForce cards, many virtual machines and
  some PCIe layouts do not allow it. NCCL normally notices, but not when each rank sees only its own GPU or
  NCCL_P2P_LEVEL forces it.
fix:
  - text: >-
      See which pairs support it. Let every rank see all the job's GPUs, unset NCCL_P2P_LEVEL, and update the driver.
    command: nvidia-smi topo -p2p r
  - text: From NCCL 2.24, cuMem host memory can give the same error on GPUs without peer access. Turn that off first.
    command: export NCCL_CUMEM_HOST_ENABLE=0
    when: version(job.nccl_version) >= version('2.24')
  - text: If the hardware has no peer access, turn it off.
    command: export NCCL_P2P_DISABLE=1
    cost: Traffic goes through host memory. That loses little on such hardware, and much with NVLink.
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/gpu_troubleshooting.rst
examples:
  - log: 'node1:41:52 [0] p2p.cc:256 NCCL WARN hipIpcGetMemHandle failed : invalid argument'
    expect: cause
    says: ROCm
  - log:
      - node1:41:52 [0] transport/p2p.cc:290 NCCL WARN Cuda failure 217 'peer access is not supported between these two devices'
      - 'node1:41:52 [0] transport/p2p.cc:150 NCCL WARN failed to peer with device 1: 60 peer access failed'
      - "NotImplementedError: Using RTX 4000 series doesn't support faster communication broadband via P2P or IB."
      - node1:41:52 [0] transport/p2p.cc:290 NCCL WARN Cuda failure 801 'operation not supported'
      - 'node1:41:52 [0] misc/nvmlwrap.cc:160 NCCL WARN nvmlDeviceGetP2PStatus(0,1,NVML_P2P_CAPS_INDEX_READ) failed: Not Supported'
      - 'RuntimeError: CUDA error: peer mapping resources exhausted'
      - node1:41:52 [0] transport/p2p.cc:290 NCCL WARN Cuda failure 1 'invalid argument'
      - 'node1:41:52 [0] transport/p2p.cc:30 NCCL WARN rank 0 failed to get CUDA IPC handle to device 1(=1) : 71 operation not supported'
    expect: cause
  - log: 'node1:41:52 [0] NCCL INFO failed to peer with device 1: 217 peer access is not supported between these two devices'
    expect: silent
  - log: |
      node1:41:52 [0] transport/p2p.cc:27 NCCL WARN failed to peer with device 1(=1): 217
      # Out of bounds values : 0 OK
    expect: risk
  - facts: {probe: {experiments: [{outcome: error}], remedy: [{name: NCCL_P2P_LEVEL, value: NVL}]}}
    expect: cause
    says: NCCL_P2P_LEVEL=NVL
  - facts: {probe: {experiments: [{outcome: hung}], remedy: [{name: NCCL_CUMEM_ENABLE, value: '0'}]}}
    expect: cause
    says: cuMem
  - facts: {probe: {experiments: [{outcome: hung}], remedy: [{name: NCCL_P2P_DISABLE, value: '1'}]}}
    expect: silent
