format: 1
id: misspelled-env-var
title: Nothing reads this environment variable
stage: launch
cases:
  - for_each: machine in machines, setting in machine.settings if setting.status in ['misspelled', 'unread']
    when: machine.env[setting.suggestion] == setting.value
    role: noise
    title: A misspelt variable is set beside the right one
    hosts: machine.host if len(machines) > 1 else None
    message: Nothing reads {{ setting.name }}, but {{ setting.suggestion }} is set as well.
    evidence: [setting]
  - for_each: machine in machines, setting in machine.settings if setting.status in ['misspelled', 'unread']
    when: setting.status == 'misspelled'
    role: risk
    confidence: certain
    hosts: machine.host if len(machines) > 1 else None
    message: "{{ setting.name }} has no effect. Did you mean {{ setting.suggestion }}?"
    evidence: [setting]
    fix:
      - text: >-
          Rename it to {{ setting.suggestion }} where it is set{{ ' (' + setting.origin + ')' if setting.line else ''
          }}.
        command: unset {{ setting.name }}; export {{ setting.suggestion }}={{ setting.value }}
  - for_each: machine in machines, setting in machine.settings if setting.status in ['misspelled', 'unread']
    when: "'TIMEOUT' in setting.name"
    role: risk
    hosts: machine.host if len(machines) > 1 else None
    message: Neither NCCL nor torch reads {{ setting.name }}. It changes no timeout, unless your own code reads it.
    evidence: [setting]
    fix:
      - text: Set the timeout in the script. If a rank never arrives, a longer one only delays the error.
        code: dist.init_process_group("nccl", timeout=datetime.timedelta(minutes=30))
  - for_each: machine in machines, setting in machine.settings if setting.status in ['misspelled', 'unread']
    when: endswith(setting.name, '_ENABLE') and setting.value == '1'
    role: noise
    title: A variable that nothing reads asks for the default
    hosts: machine.host if len(machines) > 1 else None
    message: No release of NCCL reads {{ setting.name }}, but that feature is on by default.
    evidence: [setting]
  - for_each: machine in machines, setting in machine.settings if setting.status in ['misspelled', 'unread']
    role: risk
    confidence: certain
    hosts: machine.host if len(machines) > 1 else None
    message: No release of NCCL reads {{ setting.name }}, so it has no effect.
    evidence: [setting]
    fix:
      - when: endswith(setting.name, '_ENABLE')
        text: The switch is called {{ replace(setting.name, '_ENABLE', '_DISABLE') }}, and 1 turns the feature off.
      - when: matches(setting.name, '(NVLS|CUMEM)_DISABLE')
        text: The switch is called {{ replace(setting.name, '_DISABLE', '_ENABLE') }}, and 0 turns the feature off.
      - text: Remove it.
        command: unset {{ setting.name }}
  # `check`
  - for_each: checked in scripts, change in checked.assignments if change.setting.status in ['misspelled', 'unread']
    when: >-
      change.read_by_script or has(checked.assignments.setting.name, change.setting.suggestion or '') or (change.syntax
      == 'shell' and change.setting.name == lower(change.setting.name) and not change.exported)
    role: silent
  - for_each: checked in scripts, change in checked.assignments if change.setting.status in ['misspelled', 'unread']
    when: change.setting.suggestion == 'CUDA_VISIBLE_DEVICES' and change.per_rank
    role: cause
    confidence: certain
    action: fix-code
    effect: shares-gpu
    message: >-
      Nothing reads "{{ change.setting.name }}", so no rank is limited to its own GPU. The variable is called
      CUDA_VISIBLE_DEVICES.
    evidence: [change.at]
    fix:
      - text: Correct the name, and then use cuda:0 in every process.
        code: "{{ change.with_suggested_name }}"
  - for_each: checked in scripts, change in checked.assignments if change.setting.status in ['misspelled', 'unread']
    when: change.setting.suggestion == 'CUDA_VISIBLE_DEVICES'
    role: cause
    confidence: certain
    action: fix-code
    effect: crowds-gpu
    message: >-
      Nothing reads "{{ change.setting.name }}", so every GPU stays visible. The variable is called
      CUDA_VISIBLE_DEVICES.
    evidence: [change.at]
    fix:
      - text: Correct the name.
        code: "{{ change.with_suggested_name }}"
  - for_each: checked in scripts, change in checked.assignments if change.setting.status in ['misspelled', 'unread']
    when: change.setting.status == 'misspelled'
    role: cause
    confidence: likely
    action: fix-code
    message: Nothing reads "{{ change.setting.name }}", so it has no effect. Did you mean {{ change.setting.suggestion }}?
    evidence: [change.at]
    fix:
      - text: Correct the name.
        code: "{{ change.with_suggested_name }}"
  # These are copied from script to script, and do no harm: they ask for what is on by default, or are for other code.
  - for_each: checked in scripts, change in checked.assignments if change.setting.status in ['misspelled', 'unread']
    when: endswith(change.setting.name, '_ENABLE')
    role: silent
  - for_each: checked in scripts, change in checked.assignments if change.setting.status in ['misspelled', 'unread']
    role: risk
    action: fix-code
    message: Neither NCCL nor torch reads {{ change.setting.name }}. It has no effect, unless other code reads it.
    evidence: [change.at]
    fix:
      - when: "'TIMEOUT' in change.setting.name"
        text: Set the timeout in the script. If a rank never arrives, a longer one only delays the error.
        code: dist.init_process_group("nccl", timeout=datetime.timedelta(minutes=30))
      - text: Remove the line.
  # `run`
  - for_each: watch in watches, process in watch.processes, change in process.changes if not change.removed and not change.by_library
    when: change.setting.status in ['misspelled', 'unread'] and not (change.setting.suggestion or '') in process.changes.setting.name
    role: risk
    confidence: certain
    action: fix-code
    affected: process.rank
    message: >-
      {{ change.at.place }} sets {{ change.setting.name }}, which nothing reads.
      {{ 'Did you mean ' + change.setting.suggestion + '?' if change.setting.suggestion else '' }}
    evidence: [change.at]
    fix:
      - text: "{{ 'Rename it to ' + change.setting.suggestion if change.setting.suggestion else 'Remove it' }} at {{ change.at.place }}."
  - for_each: watch in watches, process in watch.processes, setting in process.settings
    when: setting.status in ['misspelled', 'unread'] and not setting.name in watch.processes.changes.setting.name
    role: risk
    confidence: certain
    affected: process.rank
    message: >-
      The job's launch script sets {{ setting.name }}, which nothing reads.
      {{ 'Did you mean ' + setting.suggestion + '?' if setting.suggestion else '' }}
    evidence: [setting]
    fix:
      - text: "{{ 'Rename it to ' + setting.suggestion if setting.suggestion else 'Remove it' }} where it is set."
why: >-
  A program looks a variable up by its exact name. Any other name is ignored without a word, so the job runs as if it
  had never been set.
examples:
  - facts:
      machines:
        - settings:
            - {name: NCCL_DEGUB, value: INFO, status: misspelled, suggestion: NCCL_DEBUG}
            - {name: NCCL_DEBUG, value: INFO}
    expect: noise
  - facts:
      machines:
        - {settings: [{name: NCCL_P2P_DISABLED, value: '1', status: misspelled, suggestion: NCCL_P2P_DISABLE}]}
    expect: risk
    says: Did you mean NCCL_P2P_DISABLE?
  - facts: {machines: [{settings: [{name: NCCL_TIMEOUT, value: '3600', status: unread}]}]}
    expect: risk
    says: changes no timeout
  - facts: {machines: [{settings: [{name: NCCL_IB_ENABLE, value: '1', status: unread}]}]}
    expect: noise
  - facts: {machines: [{settings: [{name: NCCL_NVLS_DISABLE, value: '1', status: unread}]}]}
    expect: risk
  - facts: {machines: [{settings: [{name: NCCL_P2P_DISABLE, value: '1'}, {name: NCCL_SITE_PROFILE, status: unknown}]}]}
    expect: silent
  # `check`
  - files:
      train.py: |
        import os
        os.environ["CUDA_VISIBLE_DEVICE"] = os.environ["LOCAL_RANK"]
    expect: cause
    says: no rank is limited
  - files:
      train.py: |
        import os
        os.environ["CUDA_AVAILABLE_DEVICES"] = "1"
    expect: cause
    line: 2
  - files:
      job.sh: export NCCL_SOCKET_IFRAME=eth0
    expect: cause
    says: Did you mean NCCL_SOCKET_IFNAME?
  - files:
      job.sh: export NCCL_TIMEOUT=3600
    expect: risk
  - files:
      job.sh: export NCCL_P2P_ENABLE=1
    expect: silent
  - files:
      job.sh: |
        MASTER_ADDRESS=head
        torchrun --master-addr $MASTER_ADDRESS train.py
    expect: silent
  # `run`
  - facts:
      watches:
        - processes:
            - changes: [{setting: {name: CUDA_AVAILABLE_DEVICES, value: "0", status: misspelled, suggestion: CUDA_VISIBLE_DEVICES}, at: {file: train.py, line: 3}}]
    expect: risk
    line: 3
    says: Did you mean CUDA_VISIBLE_DEVICES?
  - facts:
      watches:
        - processes:
            - changes: [{setting: {name: NCCL_TIMEOUT, value: "60", status: unread}, at: {file: train.py, line: 3}}]
    expect: risk
  - facts:
      watches:
        - processes: [{settings: [{name: NCCL_P2P_DISABLED, value: "1", status: misspelled, suggestion: NCCL_P2P_DISABLE}]}]
    expect: risk
    says: launch script sets NCCL_P2P_DISABLED
