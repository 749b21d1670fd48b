format: 2
id: invalid-nccl-setting/in-script
title: A setting has a value that NCCL cannot use
for_each: checked in scripts, change in checked.assignments if change.setting.owner in ['nccl', 'torch']
let:
  setting: change.setting
role: cause
confidence: certain
action: fix-code
cases:
  - when: known(change.not_text)
    message: >-
      Environment variables are text, and this value is of type {{ change.not_text }}. Python raises a TypeError here.
    evidence: change.at
    fix:
      - text: Give it a string, such as "1".
  # Such as NCCL_IB_DISABLE=false: it is read as 0 by accident, which is what was meant.
  - when: not setting.rejected and setting.better_value == str(setting.number)
    role: silent
  - when: known(setting.problem)
    let:
      export: "'%env' if change.syntax == 'magic' else 'export'"
      correct_it: {when: setting.choices, text: Use one of the choices, else: Correct the value}
    message:
      - when: setting.rejected
        text: "{{ setting.text }} is refused, and stops the job."
        else:
          when: known(setting.number)
          text: "{{ setting.text }} is read as {{ setting.number }}, without a warning."
          else: "{{ setting.text }} is not understood, and does not do what it says."
      - when: setting.choices
        text: The choices are {{ setting.choices }}.
    evidence: [change.at, change.value_at if change.value_at.place != change.at.place else None]
    fix:
      - when: known(setting.better_value)
        text: Write it as NCCL and torch expect it.
        code:
          when: change.syntax == 'python'
          text: os.environ["{{ setting.name }}"] = "{{ setting.better_value }}"
          else:
            when: checked.language == 'manifest'
            text: "{{ change.value_at.before }}{{ setting.better_value }}{{ change.value_at.after }}"
            else: "{{ export }} {{ setting.name }}={{ setting.better_value }}"
      - when: setting.better_value is None
        text: "{{ correct_it }}, or remove the line. Switches take 1 or 0, and sizes are plain numbers of bytes."
examples:
  - files:
      job.sh: export NCCL_IB_DISABLE=true
    expect: cause
    says: NCCL_IB_DISABLE=true is read as 0
  - files:
      job.sh: export NCCL_IB_DISABLE=false
    expect: silent
  - files:
      train.py: |
        import os
        os.environ["NCCL_P2P_DISABLE"] = 1
    expect: cause
    says: TypeError
