format: 2
id: nvls-failed
title: NVLink SHARP (NVLS) could not be set up
stage: init
effect: ends-process
log:
  - '(?:nvls|multicast|mc_arena)\.cc:\d+ (?:\(\w{1,60}\) )?NCCL WARN (?:Cuda|HIP) failure:? (?:\d{1,3} )?.?(?P<reason>[^''\n]*)'
  - 'Failed to bind NVLink SHARP'
  - 'Could not find NIC for rank \d+ in NVLS graph'
  - 'Cuda failure:? (?:\d{1,3} )?.?the operation cannot be performed in the present state'
  - 'NCCL INFO transport/(?:nvls|multicast|mc_arena)\.cc:\d+ (?:\(\w{1,60}\) )?-> 1'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
cases:
  - when: matches(log.text, '\.cc.*(illegal memory|not yet initialized|device-side assert)')
    role: silent
  - when: log and job.finished and not known(log.exception) and 'NCCL INFO' not in log.text
    role: risk
    confidence: possible
    message: >-
      NVLink SHARP failed{{ on_host }}, and the job finished without it. Large all-reduces were slower than they could
      be.
  - when: log.reason == 'out of memory'
    role: cause
    explains: [gpu-out-of-memory]
    message: >-
      NCCL ran out of room for NVLink SHARP{{ on_host }}. The GPU is nearly full, or the job has more communicators than
      the NVSwitch has multicast groups.
    fix:
      - text: Leave a GiB or two of each GPU free. If there is room already, run without NVLS.
        command: export NCCL_NVLS_ENABLE=0
        cost: Large all-reduces are somewhat slower. NVLink is still used.
  - when: matches(log.text, 'NCCL INFO')
    role: risk
    confidence: possible
    message: NCCL could not set up NVLink SHARP{{ on_host }}. If it carried on without, large all-reduces are slower.
  - role: cause
    message: >-
      NCCL could not set up multicast memory on the NVSwitch{{ on_host }}. Usually Fabric Manager is in a bad state, as
      after a restart without a GPU reset.
  - for_each: machine in machines
    let:
      failed: "[gpu for gpu in machine.gpus if gpu.fabric_state == 'failed']"
    when: any(gpu.visible for gpu in failed)
    role: risk
    title: A GPU failed to join the NVSwitch fabric
    message: >-
      GPU {{ failed.index }} registered with Fabric Manager with an error, so NVLink SHARP (NVLS) is likely to fail.
    why: >-
      NVLS lets the switches add up data. It needs every GPU to be registered, which a restart of Fabric Manager without
      a GPU reset can undo.
    fix:
      - text: Have the GPUs reset and Fabric Manager restarted, or the machine rebooted.
      - text: Until then, do without NVLS.
        command: export NCCL_NVLS_ENABLE=0
        cost: Large all_reduce calls are somewhat slower.
  - for_each: machine in machines
    let:
      lacks_nvls: all(version(gpu.capability) < version('9.0') or gpu.nvswitch is not True for gpu in machine.gpus)
    when: machine.setting['NCCL_NVLS_ENABLE'].number == 1 and machine.visible_gpus > 2 and lacks_nvls
    role: risk
    title: NVLS is forced on a machine that lacks it
    message: NCCL_NVLS_ENABLE=1 demands NVLink SHARP, which needs NVSwitches and Hopper or later GPUs.
    evidence: machine.setting['NCCL_NVLS_ENABLE']
    why: By default NCCL uses NVLS where it exists. With the value 1 it tries in any case, and can fail as it starts.
    fix:
      - text: Let NCCL decide.
        command: unset NCCL_NVLS_ENABLE
  - for_each: change in probe.remedy
    when: change.name == 'NCCL_NVLS_ENABLE' and known(change.value) and probe.baseline.outcome != 'wrong'
    role: cause
    confidence: certain
    title: NVLink SHARP does not work
    message: "{{ probe.story }}. So the NVSwitches cannot do the sums for the GPUs (NVLS)."
    evidence: [probe.proof, probe.baseline.failures]
    why: >-
      With NVLink SHARP the NVSwitches add up the data. Fabric Manager sets that up, and it breaks when Fabric Manager
      is restarted without a reset of the GPUs, or does not match the driver.
    fix:
      - text: Reboot. Or, with no job running, stop Fabric Manager, reset the GPUs (nvidia-smi -r) and start it again.
        command: systemctl status nvidia-fabricmanager
      - text: Until then, use the setting that passed.
        command: export NCCL_NVLS_ENABLE=0
        cost: Large all_reduce calls are slower. NVLink itself stays in use.
why: >-
  On NVSwitch machines from Hopper on, NCCL lets the switch do the sums (NVLink SHARP, or NVLS). That needs multicast
  groups from the Fabric Manager service. They can run out or be left inconsistent, and some virtual machines have none.
fix:
  - text: With no jobs on the node, stop Fabric Manager, reset the GPUs and start it again; or restart the machine.
    command: sudo systemctl stop nvidia-fabricmanager && sudo nvidia-smi -r && sudo systemctl start nvidia-fabricmanager
  - text: As a stopgap, run without NVLS.
    command: export NCCL_NVLS_ENABLE=0
    cost: Large all-reduces are somewhat slower. NVLink is still used.
refs:
  - https://github.com/NVIDIA/nccl/issues/1672
examples:
  - log:
      - node1:41:52 [0] transport/nvls.cc:157 NCCL WARN Cuda failure 2 'out of memory'
      - node1:41:52 [0] transport/mc_arena.cc:88 (ncclMcArenaInit) NCCL WARN Cuda failure 2 'out of memory'
    expect: cause
    says: multicast groups
  - log:
      - node1:41:52 [0] transport/nvls.cc:157 NCCL WARN Cuda failure 1 'invalid argument'
      - node1:41:52 [0] transport/multicast.cc:60 (ncclMcCreate) NCCL WARN Cuda failure 1 'invalid argument'
      - "node1:41:52 [0] transport/nvls.cc:284 NCCL WARN Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2097152 : CUDA error 401 'the operation cannot be performed in the present state'."
      - node1:41:52 [0] graph/search.cc:1200 NCCL WARN Could not find NIC for rank 3 in NVLS graph
      - |
        ncclUnhandledCudaError: Call to CUDA function failed.
        Last error:
        Cuda failure 401 'the operation cannot be performed in the present state'
    expect: cause
  - log: node1:41:52 [0] NCCL INFO transport/nvls.cc:330 -> 1
    expect: risk
  - log: node1:41:52 [0] transport/nvls.cc:157 NCCL WARN Cuda failure 700 'an illegal memory access was encountered'
    expect: silent
  - log: |
      node1:41:52 [0] transport/nvls.cc:27 NCCL WARN Cuda failure 1 'invalid argument'
      # Out of bounds values : 0 OK
    expect: risk
  - facts: {machines: [{gpus: [{cuda_index: 0, fabric_state: failed}]}]}
    expect: risk
  - facts:
      machines:
        - {visible_gpus: 4, settings: [{name: NCCL_NVLS_ENABLE, value: '1', number: 1}], gpus: [{capability: '8.0'}]}
    expect: risk
  - facts:
      machines:
        - visible_gpus: 8
          settings: [{name: NCCL_NVLS_ENABLE, value: '1', number: 1}]
          gpus: [{capability: '9.0', nvswitch: true}]
    expect: silent
  - facts: {probe: {experiments: [{outcome: error}], remedy: [{name: NCCL_NVLS_ENABLE, value: '0'}]}}
    expect: cause
  - facts: {probe: {experiments: [{outcome: error}]}}
    expect: silent
