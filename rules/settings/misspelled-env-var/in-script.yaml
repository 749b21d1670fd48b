format: 2
id: misspelled-env-var/in-script
title: Nothing reads this environment variable
for_each: checked in scripts, change in checked.assignments if change.setting.status in ['misspelled', 'unread']
let:
  name: change.setting.name
  right_name_is_set: has(checked.assignments.setting.name, change.setting.suggestion or '')
  is_shell_local: change.syntax == 'shell' and name == lower(name) and not change.exported
role: cause
action: fix-code
evidence: change.at
cases:
  - when: change.read_by_script or right_name_is_set or is_shell_local
    role: silent
  - when: change.setting.suggestion == 'CUDA_VISIBLE_DEVICES'
    confidence: certain
    cases:
      - when: change.per_rank
        effect: shares-gpu
        message: >-
          Nothing reads "{{ name }}", so no rank is limited to its own GPU. The variable is called CUDA_VISIBLE_DEVICES.
        fix:
          - text: Correct the name, and then use cuda:0 in every process.
            code: "{{ change.with_suggested_name }}"
      - effect: crowds-gpu
        message: Nothing reads "{{ name }}", so every GPU stays visible. The variable is called CUDA_VISIBLE_DEVICES.
  - when: change.setting.status == 'misspelled'
    message: Nothing reads "{{ name }}", so it has no effect. Did you mean {{ change.setting.suggestion }}?
  # These are copied from script to script, and do no harm: they ask for what is on by default, or are for other code.
  - when: endswith(name, '_ENABLE')
    role: silent
  - role: risk
    message: Neither NCCL nor torch reads {{ name }}. It has no effect, unless other code reads it.
    fix:
      - when: "'TIMEOUT' in change.setting.name"
        text: Set the timeout in the script. If a rank never arrives, a longer one only delays the error.
        code: dist.init_process_group("nccl", timeout=datetime.timedelta(minutes=30))
      - text: Remove the line.
fix:
  - text: Correct the name.
    code: "{{ change.with_suggested_name }}"
examples:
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
