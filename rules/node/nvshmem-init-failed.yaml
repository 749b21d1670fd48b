format: 2
id: nvshmem-init-failed
title: NVSHMEM could not start
stage: init
exceptions: true
log:
  transport:
    - 'building transport map failed|Peer GPU \d+ is not accessible, exiting'
    - 'Unable to initialize any transports|nvshmem detect topo failed'
  route:
    - '(?:ibgda|ibrc|ibdevx)\.cpp:.{0,100}(?:ibv_modify_qp|init2rtr|create ah|ep_connect)|ibgda_\w+_init2rtr failed|^Unable to create ah'
  ibgda:
    - 'ibgda\.cpp:\d+: (?:non-zero status|NULL value)|non-zero status: -?\d+ (?:ibgda_\w+|mlx5dv_\w+|create DCT share)'
  other:
    - '(?:nvshmem|src/host/|src/modules/)\S{0,200}:\d+: non-zero status: -?\d+:?(?: (?P<error>\w.{1,100}))?'
    - 'NVSHMEM API called before NVSHMEM initialization|aborting due to error in nvshmem|Assertion error \S+ .nvshmem'
    - 'nvshmem\w{0,40}(?:\(\))?:? (?:\w+ )?(?:initialization failed|init failed|setup connections failed)'
  symmetric:
    - '(?:CUDASymmetricMemory|NVSHMEMSymmetricMemory|SymmDeviceMemory)\S{0,40}.{0,200}(?:[Ee]rror|[Ff]ailed)'
clues:
  peer_memory:
    - 'neither nv_peer_mem,? or nvidia_peermem detected'
  no_ibgda:
    - 'init failed for (?:remote )?transport: IBGDA'
let:
  first_error: first(unique(logs.error))
  is_nvshmem: log.kind in ['transport', 'route', 'ibgda', 'other']
  innermost: last(log.frames)
role: cause
explains: [ib-qp-setup-failed, native-crash]
cases:
  - when: (is_nvshmem or log.kind == 'symmetric') and (log.level in ['info', 'warning'] or 'out of memory' in log.text)
    role: silent
  - when: is_nvshmem and clue.peer_memory
    evidence: [clue.peer_memory]
    explains: [gpudirect-rdma-failed]
    message: NVSHMEM found no peer-memory module, so it skipped InfiniBand and cannot reach the GPUs of other hosts.
    fix:
      - text: Load nvidia-peermem on every host, outside the container.
        command: sudo modprobe nvidia-peermem
  - when: log.kind == 'route'
    message: NVSHMEM could not connect its RDMA queues to a peer. It chose an adapter or a GID that does not reach that peer.
    fix:
      - text: Name the adapters of the compute network, and on RoCE the GID index that NCCL uses. NVSHMEM ignores NCCL's variables.
        command: export NVSHMEM_HCA_LIST=ADAPTERS NVSHMEM_IB_GID_INDEX=3
      - text: On one host, where no RDMA is needed, turn it off with NVSHMEM_REMOTE_TRANSPORT=none.
  - when: log.kind == 'ibgda' or (is_nvshmem and clue.no_ibgda)
    message: NVSHMEM could not set up IBGDA, with which the GPU drives the network adapter itself.
    fix:
      - text: >-
          Allow that in the driver on every host, and reboot: put `options nvidia NVreg_EnableStreamMemOPs=1
          NVreg_RegistryDwords="PeerMappingOverride=1;"` in /etc/modprobe.d/nvidia.conf.
      - text: Or install GDRCopy, load its module gdrdrv, and give the container /dev/gdrdrv and /dev/infiniband (or run it privileged).
  - when: log.kind == 'symmetric' or ('_symmetric_memory' in innermost.file and innermost.function in ['rendezvous', 'empty'])
    explains: [invalid-device-ordinal, peer-gpu-hidden]
    title: Symmetric memory could not be set up
    message: "Symmetric memory, which maps the other GPUs' buffers without NCCL, failed: {{ log.summary }}"
    fix:
      - when: job.stack.framework == 'vllm'
        text: Have vLLM do without it.
        command: export VLLM_ALLREDUCE_USE_SYMM_MEM=0
      - text: Turn off the feature that uses symmetric memory. It needs NVLink between all of the group's GPUs, and each must be visible.
  - when: is_nvshmem
    message:
      - NVSHMEM, which DeepEP and other libraries use in place of NCCL, failed in its start-up.
      - {when: first_error, text: "Its first error is: {{ first_error }}"}
why: >-
  NVSHMEM lets a GPU read and write other GPUs' memory directly. Between hosts that needs RDMA with GPUDirect, and it does
  not fall back to TCP as NCCL does. It has variables of its own, and ignores NCCL's.
fix:
  - text: Check on every host that nvidia-peermem is loaded, and that the job sees the RDMA adapters.
    command: lsmod | grep -E 'peermem|gdrdrv'; ibv_devinfo -l
  - text: >-
      Name the adapters and the interface with NVSHMEM_HCA_LIST and NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME (on RoCE, also
      NVSHMEM_IB_GID_INDEX). Its own log tells more.
    command: export NVSHMEM_DEBUG=INFO
examples:
  - log: |
      ibrc.cpp:nvshmemt_init:1851: neither nv_peer_mem, or nvidia_peermem detected. Skipping transport.
      src/host/init/init.cu:998: non-zero status: 3 building transport map failed
    expect: cause
    advises: modprobe nvidia-peermem
  - log:
      - "transport.cpp:277: Unable to initialize any transports. returning error."
      - "ibrc.cpp:1: non-zero status: 110 ibv_modify_qp failed"
      - "NVSHMEM API called before NVSHMEM initialization has completed"
      - "ibgda.cpp:1: non-zero status: 7 ibgda_create_cq_mobjects failed."
      - "transport.cpp:215: init failed for transport: IBGDA\ninit.cu:1: nvshmem initialization failed, exiting"
      - "nvshmem/src/host/mem/mem_heap.cpp:1361: non-zero status: 2 cuMemCreate failed"
      - |
        Traceback (most recent call last):
          File "/env/torch/distributed/_symmetric_memory/__init__.py", line 9, in rendezvous
        RuntimeError: CUDA driver error: invalid device ordinal
      - "RuntimeError: CUDASymmetricMemory.cu:1: CUDA driver error: invalid device ordinal"
    expect: cause
  - log:
      - "ibrc.cpp:nvshmemt_init:1851: neither nv_peer_mem, or nvidia_peermem detected. Skipping transport."
      - "WARNING: CUDASymmetricMemory: multicast failed, going on without it"
    expect: silent
