format: 2
id: fabric-manager-down
title: The NVLink fabric is not ready
stage: launch
effect: [ends-process, hides-gpu]
log:
  manager:
    - 'system not yet initialized|CUDA_ERROR_SYSTEM_NOT_READY|cudaErrorSystemNotReady'
    - 'fabric manager NVIDIA GPU driver interface version \S+ don.t match|Failed to start (?:nvidia-fabricmanager|NVIDIA fabric manager)'
    - 'Job for nvidia-fabricmanager\.service failed|nvidia-fabricmanager\.service: Failed with result'
clues:
  switchless:
    - 'NV_WARN_NOTHING_TO_DO'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
cases:
  - when: matches(log.text, 'NCCL INFO')
    role: silent
  - when: clue.switchless and matches(log.text, '(?i)fabric ?manager')
    role: risk
    evidence: [clue.switchless]
    message: Fabric Manager found no NVSwitch, and stopped. A machine without one does not need the service.
    fix:
      - text: If this is a DGX or HGX machine in a virtual machine, pass the NVSwitches in with the GPUs.
  - role: cause
    explains: [nvls-failed, p2p-unsupported, cumem-host-failed]
    message: >-
      CUDA cannot start{{ on_host }} until Fabric Manager has set up the NVSwitches (error 802). The service is stopped,
      or its version differs from the driver's.
  - for_each: machine in machines
    let:
      not_joined: "[gpu for gpu in machine.gpus if gpu.fabric_state in ['not-started', 'in-progress']]"
      release: machine.driver.version or "the driver's"
    stage: init
    title: The NVSwitch fabric is not ready
    cases:
      - when: machine.driver.cuda_error == 802
        role: cause
        confidence: certain
        effect: hides-gpu
        explains: [nvls-failed, nvlink-error]
        message: >-
          CUDA cannot start (error 802, "system not yet initialized"), because Fabric Manager has not set up the
          NVSwitches.
      - when: any(gpu.visible for gpu in not_joined)
        role: risk
        message: GPU {{ not_joined.index }} has not joined the NVLink fabric yet.
    why: >-
      On a machine with NVSwitches, a service called Fabric Manager must set the switches up before CUDA can start. It
      refuses to run if its version differs from the driver's.
    fix:
      - text: On the host, see why the service is not running, and start it. Its version must be {{ release }}.
        command: systemctl status nvidia-fabricmanager
      - when: any(matches(gpu.name, ' B[23]00') for gpu in machine.gpus)
        text: On this board it also needs the nvlsm package and the ib_umad kernel module.
        command: sudo modprobe ib_umad
  - for_each: rank in probe.baseline.failures
    when: matches(rank.error, 'system not yet initialized')
    role: cause
    stage: init
    title: CUDA waits for Fabric Manager
    effect: ends-process
    explains: [nvls-failed]
    hosts: rank.host
    message: CUDA answered the probe with "system not yet initialized" (error 802).
    evidence: [rank]
    why: On a machine with NVSwitches, CUDA does not start until Fabric Manager has set up the links between the GPUs.
    fix:
      - text: Start Fabric Manager. Its version must be exactly the driver's.
        command: sudo systemctl restart nvidia-fabricmanager
why: >-
  On machines with NVSwitch (DGX and HGX), a service must configure the switches before any program can use CUDA.
  nvidia-smi works without it. It must be exactly the driver's version, so a driver update often leaves it unable to
  start.
fix:
  - text: Start the service on the host, not in the container.
    command: sudo systemctl enable --now nvidia-fabricmanager
  - text: >-
      If it will not start, install the Fabric Manager package of the driver's exact version. On HGX B200 and B300 it
      also needs nvlsm and the ib_umad module.
    command: journalctl -u nvidia-fabricmanager; cat /proc/driver/nvidia/version
examples:
  - log:
      - 'RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 802: system not yet initialized'
      - "nv-fabricmanager[1412]: fabric manager NVIDIA GPU driver interface version 535.104.05 don't match with driver version 535.129.03."
      - Job for nvidia-fabricmanager.service failed because the control process exited with error code.
    expect: cause
  - log: node1:41:52 [0] NCCL INFO Cuda failure 802 'system not yet initialized'
    expect: silent
  - log: |
      nv-fabricmanager[41]: request to query NVSwitch failed with error:WARNING Nothing to do [NV_WARN_NOTHING_TO_DO]
      systemd[1]: Failed to start NVIDIA fabric manager service.
    expect: risk
  - facts: {machines: [{driver: {cuda: error, cuda_error: 802}, gpus: [{name: NVIDIA B200}]}]}
    expect: cause
    advises: ib_umad
  - facts: {machines: [{gpus: [{cuda_index: 0, fabric_state: in-progress}]}]}
    expect: risk
  - facts: {machines: [{gpus: [{cuda_index: 0, fabric_state: completed}]}]}
    expect: silent
  - facts: {probe: {experiments: [{outcome: error, ranks: [{stage: CUDA, outcome: error, error: 'CUDA error: system not yet initialized'}]}]}}
    expect: cause
  - facts: {probe: {experiments: [{outcome: error, ranks: [{stage: CUDA, outcome: error, error: 'CUDA error: unknown error'}]}]}}
    expect: silent
  - log: "    Fabric\n        State                             : In Progress\n        Status                            : N/A"
    expect: risk
    says: has not joined
