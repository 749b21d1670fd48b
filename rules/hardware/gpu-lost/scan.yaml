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
    when: gpu.error == 'reset-required' or gpu.visible and gpu.recovery_action in ['reset', 'reboot']
    title: A GPU needs a reset
    effect: hides-gpu
    message: After a fault on {{ gpu.label }}, the driver asks for a {{ gpu.recovery_action or 'reset' }}.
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
  - for_each: machine in machines, xid in machine.xids
    when: (xid.age or 0) < 86400 and (xid.code == 79 or xid.code in [62, 119, 120] and xid in machine.recent_xids)
    role: risk
    title: A GPU stopped answering recently
    let:
      failed: {when: xid.code == 79, text: fell off the bus, else: stopped answering}
    message: The GPU at {{ xid.bus_id }} {{ failed }} (Xid {{ xid.code }}) within the last day.
    evidence: [xid]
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
  - facts: {machines: [{xids: [{code: 79, bus_id: '0000:3b:00', age: 600}]}]}
    expect: risk
  - facts:
      machines:
        - {gpus: [{cuda_index: 0, bus_id: '0000:3b:00.0'}], xids: [{code: 13, bus_id: '0000:3b:00', age: 600}]}
    expect: silent
