format: 2
id: obsolete-env-var
title: A variable does not fit the installed release
stage: launch
for_each: machine in machines, setting in machine.settings if setting.status in ['renamed', 'removed', 'too-new', 'old-backend']
let:
  library: "'torch' if setting.owner == 'torch' else 'NCCL'"
  installed: machine.stack.torch_version if setting.owner == 'torch' else machine.stack.nccl_version
role: risk
evidence: setting
cases:
  - when: machine.env[setting.suggestion] == setting.value
    role: silent
  - when: setting.origin == '/etc/nccl.conf' or (setting.name == 'NCCL_WORK_FIFO_DEPTH' and setting.value == '4194304')
    role: noise
    title: The site or the image sets a variable for another release
    message: The installed release ignores {{ setting.name }}, which came with this machine or its image.
  - when: setting.status == 'old-backend'
    let:
      has_old_backend: version(installed) < version('2.16')
    cases:
      - when: has_old_backend and machine.env['TORCH_DIST_USE_NCCL2'] == '0'
        role: silent
      - title: The NCCL backend of this torch ignores a variable
        message: From torch 2.15, backend="nccl" is a new implementation. In {{ installed }} it does not read {{ setting.name }}.
        fix:
          - when: setting.suggestion
            text: Use the name that it reads.
            command: export {{ setting.suggestion }}={{ setting.value }}
          - when: "'DESYNC' in setting.name"
            text: To learn which rank is out of step, use `nccl-doctor run`, or parse the dumps that torch writes at a timeout.
          - text: Remove it.
            command: unset {{ setting.name }}
          - when: has_old_backend
            text: Or go back to the old backend.
            command: export TORCH_DIST_USE_NCCL2=0
            cost: Public builds of torch 2.16 no longer have it.
  # The old names are the ones that every release reads.
  - when: setting.status == 'renamed' and startswith(setting.suggestion, 'TORCH_FR_')
    role: noise
    title: A variable has a new name
    message: torch {{ setting.release }} renamed {{ setting.name }} to {{ setting.suggestion }}. The old name works, with a warning.
  - when: setting.status == 'renamed'
    confidence: certain
    title: A variable has a new name
    message:
      - torch {{ setting.release }} renamed {{ setting.name }} to {{ setting.suggestion }}.
      - when: "'ASYNC' in setting.name"
        text: The old name prints a warning, and loses to the new one, which torchrun always sets.
        else: The old name prints a warning, and loses to the new one.
    fix:
      - text: Use the new name.
        command: unset {{ setting.name }}; export {{ setting.suggestion }}={{ setting.value }}
  - when: setting.status == 'removed'
    message: >-
      {{ library }} has not read {{ setting.name }} since the release after {{ setting.release }}, so it has no effect.
    fix:
      - when: setting.name in ['NCCL_IB_GDR_LEVEL', 'NCCL_IB_CUDA_SUPPORT']
        text: GPUDirect RDMA is now chosen automatically. NCCL_NET_GDR_LEVEL overrides that choice.
      - text: Remove it.
        command: unset {{ setting.name }}
  - message: >-
      {{ setting.name }} needs {{ library }} {{ setting.release }}, and {{ installed }} is installed, so it has no
      effect.
    fix:
      - when: setting.suggestion
        text: Use the name that this release reads.
        command: export {{ setting.suggestion }}={{ setting.value }}
      - text: Upgrade torch, which brings a newer NCCL, or remove the variable.
why: >-
  NCCL and torch add, rename and drop variables from one release to the next, and ignore the names that they do not
  know. Settings that were copied from an old script or a newer guide may do nothing.
examples:
  - facts:
      machines:
        - stack: {torch_version: 2.16.0}
          settings: [{name: TORCH_NCCL_NAN_CHECK, value: '1', owner: torch, status: old-backend, suggestion: TORCH_DIST_NAN_CHECK}]
    expect: risk
    advises: export TORCH_DIST_NAN_CHECK=1
  - facts:
      machines:
        - stack: {torch_version: 2.15.0}
          settings: [{name: TORCH_NCCL_NAN_CHECK, owner: torch, status: old-backend}, {name: TORCH_DIST_USE_NCCL2, value: '0'}]
    expect: silent
  - facts: {machines: [{settings: [{name: TORCH_NCCL_DUMP_ON_TIMEOUT, status: renamed, release: '2.15', suggestion: TORCH_FR_DUMP_ON_TIMEOUT}]}]}
    expect: noise
  - facts:
      machines:
        - settings:
            - {name: NCCL_BLOCKING_WAIT, value: '1', status: renamed, suggestion: TORCH_NCCL_BLOCKING_WAIT}
            - {name: TORCH_NCCL_BLOCKING_WAIT, value: '1'}
    expect: silent
  - facts: {machines: [{settings: [{name: NCCL_WORK_FIFO_DEPTH, value: '4194304', status: removed, release: 2.21.5}]}]}
    expect: noise
  - facts:
      machines:
        - settings:
            - {name: NCCL_ASYNC_ERROR_HANDLING, value: '1', status: renamed, release: '2.2', suggestion: TORCH_NCCL_ASYNC_ERROR_HANDLING}
    expect: risk
    says: which torchrun always sets
  - facts:
      machines:
        - {settings: [{name: NCCL_LL_THRESHOLD, value: '0', owner: nccl, status: removed, release: 2.4.8}]}
    expect: risk
    says: after 2.4.8
  - facts:
      machines:
        - stack: {nccl_version: 2.21.5}
          settings: [{name: NCCL_RAS_ENABLE, value: '1', owner: nccl, status: too-new, release: 2.24.3}]
    expect: risk
    says: needs NCCL 2.24.3, and 2.21.5 is installed
  - facts: {machines: [{settings: [{name: TORCH_NCCL_TRACE_BUFFER_SIZE, value: '2000'}]}]}
    expect: silent
