format: 2
id: fabric-manager-down/imex
title: The multi-node NVLink fabric is not usable
stage: init
log:
  imex:
    - 'is available but not (?:working|supported) on this system|MNNVL is not supported on this system'
role: cause
explains: [nvls-failed, p2p-unsupported, cumem-host-failed]
cases:
  - when: not matches(log.text, 'NCCL INFO')
    message: >-
      The GPUs{{ on_host }} are on a multi-node NVLink fabric, but the IMEX service that shares memory across it is not
      usable from this job.
  - for_each: machine in machines if machine.multi_node_nvlink and not machine.single_node
    when: (machine.env['NCCL_MNNVL_ENABLE'] or '2') != '0'
    cases:
      - when: machine.driver.imex_channels == 0 and (machine.env['NCCL_CUMEM_ENABLE'] or '1') != '0'
        message: >-
          The GPUs are on a multi-node NVLink fabric, but this process has no IMEX channel. NCCL stops as it starts, in
          any job that spans machines.
        cases:
          - when: machine.multi_node
          - role: risk
      - when: has(machine.gpus.recovery_action, 'recover-imex')
        role: risk
        message: After a fault, the driver asks for the IMEX domain to be recovered.
        fix:
          - text: Have the jobs of the IMEX domain stopped, and nvidia-imex restarted on its nodes.
            command: nvidia-imex-ctl -N
  - for_each: change in probe.remedy
    when: change.name == 'NCCL_MNNVL_ENABLE' and known(change.value) and probe.baseline.outcome != 'wrong'
    message: "{{ probe.story }}. So NVLink between the machines does not work."
    evidence: [probe.proof, probe.baseline.failures]
why: >-
  In a rack such as the GB200's, NVLink also joins the GPUs of different machines. They share memory through the IMEX
  service, which must run on every machine, and each job needs a channel to it.
fix:
  - text: Check that IMEX runs on every node, and that the job (or its container) has an IMEX channel.
    command: nvidia-imex-ctl -N; ls -l /dev/nvidia-caps-imex-channels
  - text: As a stopgap, run without multi-node NVLink.
    command: export NCCL_MNNVL_ENABLE=0
    cost: Traffic between nodes takes the network, which is much slower.
examples:
  - log: node1:41:52 [0] mnnvl.cc:67 NCCL WARN MNNVL (cliqueSize 8) is available but not working on this system. Check the IMEX channel configuration
    expect: cause
  - log: node1:41:52 [0] NCCL INFO MNNVL is not supported on this system
    expect: silent
  - facts: {machines: [{launch: {nnodes: 18}, driver: {imex_channels: 0}, gpus: [{cuda_index: 0, fabric_cluster: 5ab1}]}]}
    expect: cause
  - facts: {machines: [{driver: {imex_channels: 0}, gpus: [{cuda_index: 0, fabric_cluster: 5ab1}]}]}
    expect: risk
  - facts: {machines: [{gpus: [{cuda_index: 0, fabric_cluster: 5ab1, recovery_action: recover-imex}]}]}
    expect: risk
  - facts: {probe: {experiments: [{outcome: error}], remedy: [{name: NCCL_MNNVL_ENABLE, value: '0'}]}}
    expect: cause
