format: 2
id: nccl-known-bug
title: This NCCL release has a known fault
stage: init
effect: ends-process
role: risk
confidence: possible
cases:
  - title: This NCCL has a published fault that fits this setup
    why: NVIDIA's release notes list this fault as fixed in a later release. It does not strike every job.
    cases:
      - for_each: machine in machines
        let:
          nccl: machine.stack.nccl_version
          uses_cumem_host: >-
            machine.visible_gpus > 1 and version(machine.driver.cuda_version) >= version('12.6')
            and (machine.env['NCCL_CUMEM_HOST_ENABLE'] or '1') != '0' and not has(machine.gpus.nvswitch, True)
          adapter_per_gpu: machine.multi_node and len(machine.rdma_in_use) >= machine.visible_gpus > 1
          hopper_gpus: len([gpu for gpu in machine.gpus if gpu.visible and gpu.capability == '9.0'])
          multi_node_nvlink: machine.multi_node and machine.architecture == 'aarch64' and has(machine.gpus.fabric_state, 'completed')
        cases:
          - when: version('2.24.3') <= version(nccl) < version('2.26.3') and uses_cumem_host and machine.limits.numa_calls is False
            explains: [cumem-host-failed]
            message: NCCL {{ nccl }} fails to allocate host memory where NUMA calls are blocked, as they are here. 2.26.3 fixed that.
            fix:
              - text: Upgrade torch or NCCL, or start the container with --cap-add SYS_NICE.
              - text: Use /dev/shm in place of that kind of memory.
                command: export NCCL_CUMEM_HOST_ENABLE=0
                cost: /dev/shm must then be large enough, about 1 GiB.
          - when: version('2.18') <= version(nccl) < version('2.18.3') and adapter_per_gpu
            message: NCCL {{ nccl }} can corrupt data on machines with a network adapter for each GPU, such as this one. 2.18.3 fixed that.
            fix:
              - text: Upgrade to torch 2.2 or later, which brings a newer NCCL.
              - text: Avoid the faulty protocol.
                command: export NCCL_PROTO=^LL128
                cost: Medium-sized messages are slower.
          - when: version(nccl) < version('2.15.5') and hopper_gpus > 1
            message: NCCL {{ nccl }} can hang on H100 GPUs. 2.15.5 fixed that.
            fix:
              - text: Upgrade to torch 2.2 or later, which brings a newer NCCL.
          - when: version(nccl) < version('2.28') and multi_node_nvlink and machine.limits.stack == -1
            message: With an unlimited stack, NCCL {{ nccl }} can crash as it starts on multi-node NVLink systems. 2.28 fixed that.
            fix:
              - text: Set a finite stack size in the job script. "Unlimited" gives each thread only 2 MiB.
                command: ulimit -s 8192
      - for_each: difference in differences
        when: difference.aspect == 'cpu' and any(version(machine.stack.nccl_version) < version('2.26.2') for machine in machines)
        message: NCCL before 2.26.2 can hang when hosts differ in their CPUs, as these do ({{ difference.text }}).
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
