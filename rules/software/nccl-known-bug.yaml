format: 1
id: nccl-known-bug
title: This NCCL release has a known fault
stage: init
action: fix-setup
effect: ends-process
log:
  fusion:
    - 'Could not find NET with id 0\b'
  shared:
    - 'named symbol not found|invalid device function'
  split:
    - 'Message truncated ?: ?received (?:1024|512|256) bytes instead of (?:256|128|4)\b'
  blackwell:
    - 'ncclMaxSharedMem \d+ exceeds device/fn maxSharedMem'
cases:
  - when: log.kind == 'fusion' and startswith(job.nccl_version, '2.26.')
    role: cause
    confidence: likely
    explains: [topology-unreadable]
    message: >-
      NCCL {{ job.nccl_version }} falls back to an adapter that no longer exists once it has fused a machine's ports.
      Users who met this report that 2.27 (torch 2.8) works.
  - when: >-
      log.kind == 'shared' and version('2.27.0') <= version(job.nccl_version) < version('2.27.7') and
      matches(log.text, 'NCCL WARN|Last error')
    role: cause
    confidence: possible
    message: >-
      NCCL {{ job.nccl_version }} can fail at start-up when it loads its fp8 kernels on GPUs older than Blackwell.
      2.27.7 mends that.
  - when: >-
      log.kind == 'split' and startswith(job.nccl_version, '2.19.', '2.20.') and len(unique(hosts.nccl_version)) <= 1
    role: cause
    confidence: possible
    explains: [nccl-version-mismatch]
    message: >-
      NCCL {{ job.nccl_version }} mixed up two of its own start-up messages. This is reported for 2.19 and 2.20 with
      groups that take different numbers of GPUs from each machine.
  - when: log.kind == 'blackwell' and 'NCCL INFO' not in log.text
    role: cause
    confidence: likely
    message: >-
      This NCCL asks for more on-chip memory than the GPU has, so its kernels cannot start. For the RTX 50 series,
      2.26.2 mends that.
  - when: log.kind == 'blackwell' and not job.finished
    role: risk
    confidence: likely
    effect: [faults-gpu, fails-nccl-call]
    message: >-
      This NCCL asks for more on-chip memory than the GPU has, so its kernels cannot start. For the RTX 50 series,
      2.26.2 mends that.
  # `scan`
  - for_each: machine in machines
    when: >-
      version('2.24.3') <= version(machine.stack.nccl_version) < version('2.26.3') and machine.limits.numa_calls is
      False and machine.visible_gpus > 1 and version(machine.driver.cuda_version) >= version('12.6') and
      (machine.env['NCCL_CUMEM_HOST_ENABLE'] or '1') != '0' and not has(machine.gpus.nvswitch, True)
    role: risk
    confidence: possible
    stage: init
    title: This NCCL has a published fault that fits this setup
    hosts: machine.host if len(machines) > 1 else None
    explains: [cumem-host-failed]
    message: >-
      NCCL {{ machine.stack.nccl_version }} fails to allocate host memory where NUMA calls are blocked, as they are
      here. 2.26.3 fixed that.
    why: NVIDIA's release notes list this fault as fixed in a later release. It does not strike every job.
    fix:
      - text: Upgrade torch or NCCL, or start the container with --cap-add SYS_NICE.
      - text: Use /dev/shm in place of that kind of memory.
        command: export NCCL_CUMEM_HOST_ENABLE=0
        cost: /dev/shm must then be large enough, about 1 GiB.
  - for_each: machine in machines
    when: >-
      version('2.18') <= version(machine.stack.nccl_version) < version('2.18.3') and machine.multi_node and
      len(machine.rdma_in_use) >= machine.visible_gpus > 1
    role: risk
    confidence: possible
    stage: init
    title: This NCCL has a published fault that fits this setup
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      NCCL {{ machine.stack.nccl_version }} can corrupt data on machines with a network adapter for each GPU, such as
      this one. 2.18.3 fixed that.
    why: NVIDIA's release notes list this fault as fixed in a later release. It does not strike every job.
    fix:
      - text: Upgrade to torch 2.2 or later, which brings a newer NCCL.
      - text: Avoid the faulty protocol.
        command: export NCCL_PROTO=^LL128
        cost: Medium-sized messages are slower.
  - for_each: machine in machines
    when: >-
      version(machine.stack.nccl_version) < version('2.15.5') and len([gpu for gpu in machine.gpus if gpu.visible and
      gpu.capability == '9.0']) > 1
    role: risk
    confidence: possible
    stage: init
    title: This NCCL has a published fault that fits this setup
    hosts: machine.host if len(machines) > 1 else None
    message: NCCL {{ machine.stack.nccl_version }} can hang on H100 GPUs. 2.15.5 fixed that.
    why: NVIDIA's release notes list this fault as fixed in a later release. It does not strike every job.
    fix:
      - text: Upgrade to torch 2.2 or later, which brings a newer NCCL.
  - for_each: machine in machines
    when: >-
      version(machine.stack.nccl_version) < version('2.28') and machine.limits.stack == -1 and machine.multi_node and
      machine.architecture == 'aarch64' and has(machine.gpus.fabric_state, 'completed')
    role: risk
    confidence: possible
    stage: init
    title: This NCCL has a published fault that fits this setup
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      With an unlimited stack, NCCL {{ machine.stack.nccl_version }} can crash as it starts on multi-node NVLink
      systems. 2.28 fixed that.
    why: NVIDIA's release notes list this fault as fixed in a later release. It does not strike every job.
    fix:
      - text: Set a finite stack size in the job script. "Unlimited" gives each thread only 2 MiB.
        command: ulimit -s 8192
  - for_each: difference in differences
    when: >-
      difference.aspect == 'cpu' and any(version(machine.stack.nccl_version) < version('2.26.2') for machine in
      machines)
    role: risk
    confidence: possible
    stage: init
    title: This NCCL has a published fault that fits this setup
    message: NCCL before 2.26.2 can hang when hosts differ in their CPUs, as these do ({{ difference.text }}).
    why: NVIDIA's release notes list this fault as fixed in a later release. It does not strike every job.
    fix:
      - text: Upgrade to torch 2.7 or later, or use hosts of one kind.
why: Each torch release pins one NCCL release, and keeps its faults after NVIDIA has mended them.
fix:
  - text: Move to a newer torch, which brings a newer NCCL.
  - text: Or keep torch and upgrade NCCL alone, on every machine (-cu13 for a CUDA 13 build).
    command: pip install --upgrade --no-deps nvidia-nccl-cu12
    cost: torch was not tested with that release, and pip warns of the conflict.
refs:
  - https://github.com/NVIDIA/nccl/issues/1748
  - https://github.com/NVIDIA/nccl/issues/1273
  - https://github.com/NVIDIA/nccl/issues/1176
  - https://github.com/NVIDIA/nccl/issues/1637
examples:
  - log:
      - |
        node1:41:52 [0] NCCL INFO NCCL version 2.26.2+cuda12.2
        node1:41:52 [0] graph/topo.h:210 NCCL WARN Could not find NET with id 0
      - |
        node1:41:52 [0] NCCL INFO NCCL version 2.27.5+cuda12.9
        node1:41:52 [0] enqueue.cc:60 NCCL WARN Cuda failure 'named symbol not found'
      - |
        node1:41:52 [0] NCCL INFO NCCL version 2.20.5+cuda12.4
        node1:41:52 [0] bootstrap.cc:77 NCCL WARN Message truncated : received 1024 bytes instead of 256
    expect: cause
  - log: |
      node1:41:52 [0] NCCL INFO NCCL version 2.28.9+cuda12.2
      node1:41:52 [0] graph/topo.h:210 NCCL WARN Could not find NET with id 0
    expect: silent
  - log: 'node1:41:52 [0] enqueue.cc:50 NCCL WARN cudaArch 1200 ncclMaxSharedMem 82240 exceeds device/fn maxSharedMem 79856'
    expect: cause
  - log: 'node1:41:52 [0] NCCL INFO ncclMaxSharedMem 82240 exceeds device/fn maxSharedMem 79856'
    expect: risk
  # `scan`
  - facts:
      machines:
        - {stack: {nccl_version: 2.26.2}, limits: {numa_calls: false}, visible_gpus: 2, driver: {cuda_version: '12.8'}}
    expect: risk
  - facts:
      machines:
        - stack: {nccl_version: 2.18.1}
          launch: {nnodes: 2}
          visible_gpus: 2
          rdma:
            - {state: ACTIVE, access: ok, link_layer: InfiniBand}
            - {state: ACTIVE, access: ok, link_layer: InfiniBand}
    expect: risk
  - facts:
      machines:
        - stack: {nccl_version: 2.14.3}
          gpus: [{cuda_index: 0, capability: '9.0'}, {index: 1, cuda_index: 1, capability: '9.0'}]
    expect: risk
  - facts:
      machines:
        - stack: {nccl_version: 2.27.3}
          limits: {stack: -1}
          launch: {nnodes: 18}
          architecture: aarch64
          gpus: [{fabric_state: completed}]
    expect: risk
  - facts:
      machines:
        - {host: a, cpu: AMD EPYC 9654, stack: {nccl_version: 2.21.5}}
        - {host: b, cpu: Intel(R) Xeon(R), stack: {nccl_version: 2.21.5}}
    expect: risk
  - facts:
      machines:
        - {stack: {nccl_version: 2.26.2}, limits: {numa_calls: true}, visible_gpus: 2, driver: {cuda_version: '12.8'}}
    expect: silent
