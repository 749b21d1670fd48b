format: 2
id: invalid-nccl-setting/value
title: A setting does not mean what it seems to
for_each: >-
  machine in machines, setting in machine.settings if setting.problem and setting.owner != 'launcher' and not
  setting.overridden
when: setting.problem != 'unread-file'
let:
  choices: join(setting.choices, ', ')
  valid_value: {when: setting.choices, text: "one of {{ choices }}", else: a plain name or number}
role: risk
confidence: certain
stage: launch
evidence: setting
cases:
  - when: setting.rejected
    role: cause
    title: A setting has a value that stops the job
    message:
      - "{{ setting.text }} raises an error at start-up."
      - when: setting.choices
        text: It takes {{ choices }}.
        else: {when: setting.problem == 'not-a-boolean', text: It takes 1 or 0., else: It takes a whole number.}
    why: Every rank checks this variable as it starts, and refuses a value that it does not know.
  - when: known(setting.number) and setting.better_value == str(setting.number)
    role: noise
    title: A word in place of a number happens to work
    message: NCCL reads {{ setting.text }} as {{ setting.number }}, which is what was meant.
  - when: setting.problem == 'not-a-number' and not known(setting.number)
    message:
      when: machine.stack.nccl_version
      text: NCCL {{ machine.stack.nccl_version }} ignores {{ setting.text }}, which is no number, and uses its default.
      else: "{{ setting.text }} is no number. NCCL reads it as 0 before release 2.32, and uses its default from then on."
    why: NCCL reads these variables as plain numbers. It knows no words such as true and false.
  - when: setting.problem in ['not-a-number', 'trailing-text', 'octal']
    message:
      when: setting.number == 0 and setting.better_value == '1'
      text: NCCL reads {{ setting.text }} as 0, the opposite of what it says.
      else: NCCL reads {{ setting.text }} as {{ setting.number }}.
    why: >-
      NCCL reads these variables as plain numbers, and reports no mistake. A word such as true counts as 0, a unit such
      as M is dropped, and a leading 0 makes a number octal.
  - when: setting.problem == 'not-a-choice'
    message: NCCL silently ignores {{ setting.text }}. It takes {{ choices }}.
    why: NCCL compares the value with a fixed list of words, some of them in capitals only, and carries on if none fits.
  - when: setting.problem == 'list-syntax'
    message: Part of {{ setting.text }} can never match a name.
    why: >-
      NCCL takes names that are separated by commas alone, each as a prefix. It knows no spaces and no wildcards, and ^
      or = may stand only once, at the very start.
  - message:
      when: setting.problem == 'quoted'
      text: NCCL keeps the quotes in {{ setting.text }} as part of the value.
      else: NCCL skips the line of {{ setting.origin }} that sets {{ setting.name }}.
    why: >-
      NCCL is not a shell. It takes NAME=value exactly as written, so quotes, spaces and the word export become part of
      the name or the value.
fix:
  - when: setting.better_value and setting.line
    text: Write {{ setting.name }}={{ setting.better_value }} on line {{ setting.line }} of {{ setting.origin }}.
  - when: setting.better_value and not known(setting.line)
    text: Set it like this.
    command: export {{ setting.name }}={{ setting.better_value }}
  - when: not known(setting.better_value)
    text: Give it {{ valid_value }}, or remove it.
examples:
  - facts:
      machines:
        - stack: {nccl_version: 2.32.3}
          settings: [{name: NCCL_NVLS_ENABLE, value: 'false', owner: nccl, problem: not-a-number, better_value: '0'}]
    expect: risk
    says: uses its default
  - facts:
      machines:
        - settings:
            - {name: NCCL_ALGO, value: Rign, owner: nccl, problem: not-a-choice, rejected: true, choices: [Ring, Tree], better_value: Ring}
    expect: cause
    says: It takes Ring, Tree
  - facts:
      machines:
        - settings:
            - {name: NCCL_IB_DISABLE, value: 'false', owner: nccl, problem: not-a-number, number: 0, better_value: '0'}
    expect: noise
  - facts:
      machines:
        - settings:
            - {name: NCCL_IB_DISABLE, value: 'true', owner: nccl, problem: not-a-number, number: 0, better_value: '1'}
    expect: risk
    says: reads NCCL_IB_DISABLE=true as 0, the opposite
  - facts:
      machines:
        - settings:
            - {name: NCCL_P2P_LEVEL, value: nvl, owner: nccl, problem: not-a-choice, choices: [LOC, NVL], better_value: NVL}
    expect: risk
  - facts:
      machines:
        - settings:
            - {name: NCCL_SOCKET_IFNAME, value: '^lo,^docker0', owner: nccl, problem: list-syntax, better_value: '^lo,docker0'}
    expect: risk
  - facts:
      machines:
        - settings:
            - {name: NCCL_DEBUG, value: INFO, owner: nccl, origin: /etc/nccl.conf, line: 2, problem: line-syntax, better_value: INFO}
    expect: risk
    says: skips the line of /etc/nccl.conf
  - facts: {machines: [{settings: [{name: NCCL_IB_DISABLE, value: '1', owner: nccl, number: 1}]}]}
    expect: silent
