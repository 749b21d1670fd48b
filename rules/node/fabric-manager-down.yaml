format: 1
id: fabric-manager-down
title: The NVLink fabric is not ready
stage: launch
action: fix-setup
effect: [ends-process, hides-gpu]
log:
  manager:
    - 'system not yet initialized|CUDA_ERROR_SYSTEM_NOT_READY|cudaErrorSystemNotReady'
    - 'fabric manager NVIDIA GPU driver interface version \S+ don.t match|Failed to start (?:nvidia-fabricmanager|NVIDIA fabric manager)'
    - 'Job for nvidia-fabricmanager\.service failed|nvidia-fabricmanager\.service: Failed with result'
  imex:
    - 'is available but not (?:working|supported) on this system|MNNVL is not supported on this system'
clues:
  switchless:
    - 'NV_WARN_NOTHING_TO_DO'
cases:
  - when: matches(log.text, 'NCCL INFO')
    role: silent
  - when: clue.switchless and matches(log.text, '(?i)fabric ?manager')
    role: risk
    confidence: likely
    evidence: [clue.switchless]
    message: Fabric Manager found no NVSwitch, and stopped. A machine without one does not need the service.
    fix:
      - text: If this is a DGX or HGX machine in a virtual machine, pass the NVSwitches in with the GPUs.
  - when: log.kind == 'imex'
    role: cause
    confidence: likely
    stage: init
    explains: [nvls-failed, p2p-unsupported, cumem-host-failed]
    message: >-
      The GPUs{{ ' on ' + log.host if known(log.host) else '' }} are on a multi-node NVLink fabric, but the IMEX
      service that shares memory across it is not usable from this job.
    fix:
      - text: Check that IMEX runs on every node, and that the job (or its container) has an IMEX channel.
        command: nvidia-imex-ctl -N; ls -l /dev/nvidia-caps-imex-channels
      - text: As a stopgap, run without multi-node NVLink.
        command: export NCCL_MNNVL_ENABLE=0
        cost: Traffic between nodes takes the network, which is much slower.
  - when: log
    role: cause
    confidence: likely
    explains: [nvls-failed, p2p-unsupported, cumem-host-failed]
    message: >-
      CUDA cannot start{{ ' on ' + log.host if known(log.host) else '' }} until Fabric Manager has set up the
      NVSwitches (error 802). The service is stopped, or its version differs from the driver's.
  # `scan`
  - for_each: machine in machines
    when: machine.driver.cuda_error == 802
    role: cause
    confidence: certain
    stage: init
    title: The NVSwitch fabric is not ready
    hosts: machine.host if len(machines) > 1 else None
    effect: hides-gpu
    explains: [nvls-failed, nvlink-error]
    message: >-
      CUDA cannot start (error 802, "system not yet initialized"), because Fabric Manager has not set up the
      NVSwitches.
    why: >-
      On a machine with NVSwitches, a service called Fabric Manager must set the switches up before CUDA can start. It
      refuses to run if its version differs from the driver's.
    fix:
      - text: >-
          On the host, see why the service is not running, and start it. Its version must be {{ machine.driver.version
          or "the driver's" }}.
        command: systemctl status nvidia-fabricmanager
  - for_each: machine in machines
    when: any(gpu.visible and gpu.fabric_state in ['not-started', 'in-progress'] for gpu in machine.gpus)
    role: risk
    stage: init
    title: The NVSwitch fabric is not ready
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      GPU {{ [gpu.index for gpu in machine.gpus if gpu.fabric_state in ['not-started', 'in-progress']] }} has not
      joined the NVLink fabric yet.
    why: >-
      On a machine with NVSwitches, a service called Fabric Manager must set the switches up before CUDA can start. It
      refuses to run if its version differs from the driver's.
    fix:
      - text: >-
          On the host, see why the service is not running, and start it. Its version must be {{ machine.driver.version
          or "the driver's" }}.
        command: systemctl status nvidia-fabricmanager
  # `probe`
  - for_each: rank in probe.baseline.failures
    when: matches(rank.error, 'system not yet initialized')
    role: cause
    confidence: likely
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
  - text: If it will not start, install the Fabric Manager package of the driver's exact version.
    command: journalctl -u nvidia-fabricmanager; cat /proc/driver/nvidia/version
examples:
  - log:
      - 'RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 802: system not yet initialized'
      - "nv-fabricmanager[1412]: fabric manager NVIDIA GPU driver interface version 535.104.05 don't match with driver version 535.129.03."
      - node1:41:52 [0] mnnvl.cc:67 NCCL WARN MNNVL (cliqueSize 8) is available but not working on this system. Check the IMEX channel configuration
    expect: cause
  - log: node1:41:52 [0] NCCL INFO MNNVL is not supported on this system
    expect: silent
  - log: 'Job for nvidia-fabricmanager.service failed because the control process exited with error code.'
    expect: cause
  - log: |
      nv-fabricmanager[41]: request to query NVSwitch failed with error:WARNING Nothing to do [NV_WARN_NOTHING_TO_DO]
      systemd[1]: Failed to start NVIDIA fabric manager service.
    expect: risk
  # `scan`
  - facts: {machines: [{driver: {cuda: error, cuda_error: 802}}]}
    expect: cause
  - facts: {machines: [{gpus: [{cuda_index: 0, fabric_state: in-progress}]}]}
    expect: risk
  - facts: {machines: [{gpus: [{cuda_index: 0, fabric_state: completed}]}]}
    expect: silent
  # `probe`
  - facts: {probe: {experiments: [{outcome: error, ranks: [{stage: CUDA, outcome: error, error: 'CUDA error: system not yet initialized'}]}]}}
    expect: cause
  - facts: {probe: {experiments: [{outcome: error, ranks: [{stage: CUDA, outcome: error, error: 'CUDA error: unknown error'}]}]}}
    expect: silent
