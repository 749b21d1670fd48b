format: 2
id: gpu-lost/scan
title: A GPU has stopped answering
stage: init
role: cause
hosts: machine.host
cases:
  - for_each: machine in machines, gpu in machine.gpus
    when: gpu.error == 'lost'
    confidence: certain
    effect: [hides-gpu, picks-missing-gpu, shares-gpu]
    explains: [invalid-visible-devices]
    message: The driver can no longer reach {{ gpu.label }}.
    evidence:
      - "[xid for xid in machine.recent_xids if xid.code == 79]"
  - for_each: machine in machines, gpu in machine.gpus
    when: gpu.error == 'reset-required' or gpu.visible and gpu.recovery_action in ['reset', 'reboot', 'drain']
    title: A GPU needs a reset
    effect: hides-gpu
    let:
      action:
        when: gpu.recovery_action == 'drain'
        text: an end to all P2P traffic, which may then need a reset
        else: a {{ gpu.recovery_action or 'reset' }}
    message: After a fault on {{ gpu.label }}, the driver asks for {{ action }}.
    evidence: [machine.recent_xids]
    why: The driver has marked the GPU as unusable until then.
  - for_each: machine in machines
    when: machine.driver.nvml == 'hung' or machine.driver.cuda == 'hung'
    confidence: possible
    title: The GPU driver does not answer
    let:
      step: {when: machine.driver.nvml == 'hung', text: Asking the driver about the GPUs, else: Starting CUDA}
    message: "{{ step }} did not finish in time. A job would hang at the same point."
    evidence: [machine.xids]
    why: >-
      A GPU in a bad state can block every call into the driver. A healthy machine with many GPUs can also be slow to
      answer, if persistence mode is off.
    fix:
      - text: Give it longer, to tell slow from stuck.
        command: nccl-doctor scan --timeout 120
      - text: If it still hangs, use another host, and have this one rebooted.
why: >-
  The driver has lost contact with the GPU, usually through a fault of power, heat or the PCIe slot. NCCL asks about
  every GPU as it starts, so even one that the job does not use can stop it.
fix:
  - text: >-
      Use another host, and have this one rebooted. If it happens again, the GPU, its power or its slot needs service.
examples:
  - facts: {machines: [{gpus: [{index: 3, error: lost}]}]}
    expect: cause
    says: reach GPU 3
  - facts: {machines: [{gpus: [{cuda_index: 0, recovery_action: reboot}]}]}
    expect: cause
  - facts: {machines: [{driver: {nvml: hung}}]}
    expect: cause
  - facts: {machines: [{gpus: [{cuda_index: 0, recovery_action: drain}]}]}
    expect: cause
    says: P2P traffic
  - facts: {machines: [{gpus: [{recovery_action: reset}]}]}
    expect: silent
