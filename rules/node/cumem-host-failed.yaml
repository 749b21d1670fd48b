format: 2
id: cumem-host-failed
title: NCCL's cuMem host memory does not work here
stage: init
effect: ends-process
log:
  crash:
    - 'in ncclCuMemHostEnable|ncclCuMemHostEnable\(\)|ncclCuMemHostAlloc\) NCCL WARN'
  split:
    - 'attaching to shared memory segment /dev/shm/nccl-.{0,40}\(size 0\)'
  shm:
    - 'transport/shm\.cc:\d+ (?:\(\w{1,60}\) )?NCCL WARN Cuda failure \d+ .(?P<reason>[^''\n]*)'
  alloc:
    - 'alloc\.h:(?P<where>\d+) NCCL WARN Cuda failure (?:1|2|101|800|801|999) .(?P<reason>[^''\n]*)'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  # Host allocations are at the top of alloc.h, and GPU allocations further down.
  is_host_memory: log.kind == 'shm' or (log.kind == 'alloc' and int(log.where) < 80)
role: cause
explains: [shm-segment-missing, gpu-out-of-memory]
cases:
  - when: log.kind == 'crash'
    message: >-
      NCCL failed while it tried cuMem host memory{{ on_host }}. The driver does that on machines with a NUMA node that
      has no memory or no CPUs.
  - when: log.kind == 'split'
    message: >-
      A rank tried to open a shared memory segment of size 0. That happens when cuMem host memory works for some ranks
      of a machine and not for others.
  - when: is_host_memory and not matches(log.text, 'illegal memory|device-side|launch failure')
    explains: [shm-segment-missing, gpu-out-of-memory, p2p-unsupported, peer-gpu-hidden]
    message: >-
      CUDA refused NCCL's cuMem host memory{{ on_host }} ("{{ log.reason }}"). It needs NUMA support, which many
      containers and virtual machines lack.
  - when: log.kind == 'alloc' and log.reason == 'unknown error'
    confidence: possible
    message: >-
      CUDA failed with "unknown error" in NCCL's cuMem allocator{{ on_host }}. That is typical of WSL, which supports
      those calls only in part.
    fix:
      - text: Use the older allocators.
        command: export NCCL_CUMEM_ENABLE=0 NCCL_CUMEM_HOST_ENABLE=0
        cost: Some newer features, such as NVLink SHARP buffer registration, are lost.
  - for_each: change in probe.remedy
    when: change.name == 'NCCL_CUMEM_HOST_ENABLE' and known(change.value) and probe.baseline.outcome != 'wrong'
    confidence: certain
    title: NCCL cannot allocate host memory through cuMem
    explains: []
    message: "{{ probe.story }}."
    evidence: [probe.proof, probe.baseline.failures]
    why: >-
      Since 2.24, NCCL takes the host memory that ranks share from CUDA's cuMem calls. Those need NUMA support, which
      Docker blocks by default and many virtual machines lack.
    fix:
      - text: Start the container with --cap-add SYS_NICE, or move to NCCL 2.26.5 or later, which falls back by itself.
      - text: Or use the setting that passed.
        command: export NCCL_CUMEM_HOST_ENABLE=0
        cost: No speed is lost, but NCCL then needs room in /dev/shm (--shm-size=1g).
why: >-
  From 2.24, NCCL gets the host memory that neighbouring ranks share from CUDA's cuMem calls in place of /dev/shm. Those
  need working NUMA support, which Docker blocks by default and WSL lacks. Releases before 2.26.5 do not check first.
fix:
  - text: Go back to /dev/shm, and give a container at least 1 GiB of it.
    command: export NCCL_CUMEM_HOST_ENABLE=0
    cost: No loss of speed; aborting a communicator is a little less reliable.
  - text: 'Or mend the cause: run Docker with --cap-add SYS_NICE, and update NCCL and the driver.'
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/runtime_and_mpi_issues.rst
  - https://github.com/NVIDIA/nccl/issues/2190
  - https://github.com/NVIDIA/nccl/issues/2106
examples:
  - log: node1:41:52 [0] include/alloc.h:112 NCCL WARN Cuda failure 999 'unknown error'
    expect: cause
    says: WSL
  - log:
      - '#5  0x00007f3a in ncclCuMemHostEnable () at misc/cudawrap.cc:92'
      - |
        !!!!!!! Segfault encountered !!!!!!!
          File "misc/cudawrap.cc", line 92, in ncclCuMemHostEnable()
      - 'node1:41:52 [0] misc/shmutils.cc:129 NCCL WARN Error while attaching to shared memory segment /dev/shm/nccl- (size 0), error: No such file or directory (2)'
      - node1:41:52 [0] transport/shm.cc:590 NCCL WARN Cuda failure 217 'peer access is not supported between these two devices'
      - node1:41:52 [0] include/alloc.h:51 NCCL WARN Cuda failure 1 'invalid argument'
    expect: cause
  - log: node1:41:52 [0] include/alloc.h:124 NCCL WARN Cuda failure 2 'out of memory'
    expect: silent
  - facts: {probe: {experiments: [{outcome: error}], remedy: [{name: NCCL_CUMEM_HOST_ENABLE, value: '0'}]}}
    expect: cause
  - facts: {probe: {experiments: [{outcome: error}]}}
    expect: silent
