format: 2
id: late-nccl-env
title: An NCCL variable is set too late
stage: init
action: fix-code
cases:
  - for_each: checked in scripts, change in checked.assignments if change.already in ['communicator', 'group']
    let:
      library: "'NCCL' if change.already == 'communicator' else 'torch'"
    cases:
      - when: change.then in ['child', 'maybe-child', 'new-group']
        role: silent
      - role: cause
        message: >-
          {{ library }} has already read its settings at {{ change.already_at.place }}, so {{ change.setting.name }} has
          no effect on that group.
        evidence: [change.at, change.already_at]
        fix:
          - text: Set it before init_process_group, or in the shell that starts the job.
            code: |
              {{ change.at.code }}
              dist.init_process_group(...)
  - for_each: >-
      watch in watches, process in watch.processes, change in process.changes if not change.removed and not
      change.by_library
    let:
      late_for_nccl: change.setting.owner == 'nccl' and change.after_communicator
      late_for_torch: change.setting.owner == 'torch' and 'NCCL_' in change.setting.name and change.after_group
      too_late: {when: change.after_communicator, text: NCCL has made its communicator, else: the process group exists}
      group_start: process.joined_at.place or 'init_process_group'
    when: late_for_nccl or late_for_torch
    role: risk
    confidence: certain
    affected: process.rank
    message: >-
      {{ change.at.place }} sets {{ change.setting.text }} when {{ too_late }} already, which goes on without it.
    evidence: [change.at, process.joined_at]
    fix:
      - text: Set {{ change.setting.name }} in the shell that starts the job, or above {{ group_start }}.
why: >-
  NCCL reads its variables when it makes a communicator: at the first collective, when a model is wrapped in DDP, or in
  init_process_group if that is given a device_id, and from torch 2.15 always there. torch reads the TORCH_NCCL_ variables in init_process_group. Most are
  read only once in a process.
fix:
  - text: Set the variable before init_process_group, or in the shell that starts the job.
examples:
  - files:
      train.py: |
        import os, torch.distributed as dist
        dist.init_process_group("nccl")
        dist.barrier()
        os.environ["NCCL_SOCKET_IFNAME"] = "eth0"
    expect: cause
    line: 4
    says: at train.py:3
  - files:
      train.py: |
        import os, torch.distributed as dist
        dist.init_process_group("nccl")
        dist.barrier()
        os.environ["NCCL_ALGO"] = "Ring"
        rings = dist.new_group()
    expect: silent
  - facts:
      watches:
        - processes:
            - changes: [{setting: {name: NCCL_P2P_DISABLE, value: "1", owner: nccl}, after_group: true, after_communicator: true, at: {file: train.py, line: 30}}]
    expect: risk
    line: 30
  - facts:
      watches:
        - processes:
            - changes: [{setting: {name: NCCL_P2P_DISABLE, value: "1", owner: nccl}, after_group: true, at: {file: train.py, line: 30}}]
    expect: silent
