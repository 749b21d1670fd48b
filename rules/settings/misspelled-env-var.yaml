format: 2
id: misspelled-env-var
title: Nothing reads this environment variable
stage: launch
for_each: machine in machines, setting in machine.settings if setting.status in ['misspelled', 'unread']
let:
  in_file: {when: setting.line, text: " ({{ setting.origin }})"}
role: risk
evidence: setting
cases:
  - when: machine.env[setting.suggestion] == setting.value
    role: noise
    title: A misspelt variable is set beside the right one
    message: Nothing reads {{ setting.name }}, but {{ setting.suggestion }} is set as well.
  - when: setting.status == 'misspelled'
    confidence: certain
    message: "{{ setting.name }} has no effect. Did you mean {{ setting.suggestion }}?"
    fix:
      - text: Rename it to {{ setting.suggestion }} where it is set{{ in_file }}.
        command: unset {{ setting.name }}; export {{ setting.suggestion }}={{ setting.value }}
  - when: "'TIMEOUT' in setting.name"
    message: Neither NCCL nor torch reads {{ setting.name }}. It changes no timeout, unless your own code reads it.
    fix:
      - text: Set the timeout in the script. If a rank never arrives, a longer one only delays the error.
        code: dist.init_process_group("nccl", timeout=datetime.timedelta(minutes=30))
  - when: endswith(setting.name, '_ENABLE') and setting.value == '1'
    role: noise
    title: A variable that nothing reads asks for the default
    message: No release of NCCL reads {{ setting.name }}, but that feature is on by default.
  - confidence: certain
    message: No release of NCCL reads {{ setting.name }}, so it has no effect.
    fix:
      - when: endswith(setting.name, '_ENABLE')
        text: The switch is called {{ replace(setting.name, '_ENABLE', '_DISABLE') }}, and 1 turns the feature off.
      - when: matches(setting.name, '(NVLS|CUMEM)_DISABLE')
        text: The switch is called {{ replace(setting.name, '_DISABLE', '_ENABLE') }}, and 0 turns the feature off.
      - text: Remove it.
        command: unset {{ setting.name }}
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
