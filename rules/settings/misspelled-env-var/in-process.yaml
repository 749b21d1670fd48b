format: 2
id: misspelled-env-var/in-process
title: Nothing reads this environment variable
role: risk
confidence: certain
affected: process.rank
cases:
  - for_each: >-
      watch in watches, process in watch.processes, change in process.changes if not change.removed and not
      change.by_library
    let:
      setting: change.setting
      right_name_is_set: (setting.suggestion or '') in process.changes.setting.name
    when: setting.status in ['misspelled', 'unread'] and not right_name_is_set
    action: fix-code
    message:
      - "{{ change.at.place }} sets {{ setting.name }}, which nothing reads."
      - {when: setting.suggestion, text: "Did you mean {{ setting.suggestion }}?"}
    evidence: change.at
    fix:
      - text:
          when: setting.suggestion
          text: Rename it to {{ setting.suggestion }} at {{ change.at.place }}.
          else: Remove it at {{ change.at.place }}.
  - for_each: watch in watches, process in watch.processes, setting in process.settings
    when: setting.status in ['misspelled', 'unread'] and setting.name not in watch.processes.changes.setting.name
    message:
      - The job's launch script sets {{ setting.name }}, which nothing reads.
      - {when: setting.suggestion, text: "Did you mean {{ setting.suggestion }}?"}
    evidence: setting
    fix:
      - text:
          when: setting.suggestion
          text: Rename it to {{ setting.suggestion }} where it is set.
          else: Remove it where it is set.
examples:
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
