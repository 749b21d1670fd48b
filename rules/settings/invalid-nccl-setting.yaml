format: 1
id: invalid-nccl-setting
title: A setting has a value that NCCL cannot use
stage: init
action: fix-setup
effect: ends-process
log:
  token:
    - 'Unrecognized (?:element|prefix) token .?(?P<token>[^"\s]+)'
    - 'All entries except the first must have a prefix'
  algorithm:
    - 'o algorithm/protocol available'
  named:
    - 'Invalid value for environment variable: (?P<name>\w+)'
    - 'Invalid (?P<name>NCCL_COMM_ID), please use format'
    - 'specify a valid (?P<name>NCCL_NET_FORCE_MERGE)'
    - '(?P<name>TORCH_DISTRIBUTED_DEBUG).{0,40}must be one of|value of (?P<other>TORCH_DISTRIBUTED_DEBUG) must be'
    - 'Net : No valid \S+ pair found'
  ignored:
    - 'Invalid value (?P<token>\S+) for (?P<name>NCCL_\w+), using default'
    - '(?P<name>NCCL_\w+)=(?P<token>\S+) is being ignored because'
  capped:
    - 'WARN Invalid (?P<name>NCCL_\w+) \d+ \((?:m[ai]|must)|(?P<other>NCCL_\w+) (?:is greater than the maximum allowed|value \d+ is too big|set to a value greater than)'
    - 'User asked for a m(?:in|ax)imum of \d+ channels|fails to initialize, ignoring (?P<name>NCCL_ALGO)'
cases:
  - when: log.kind == 'token'
    role: cause
    confidence: certain
    message: >-
      NCCL_ALGO or NCCL_PROTO holds {{ '"' + log.token + '", which NCCL does not know' if known(log.token) else 'a
      list that NCCL cannot read' }}.
    fix:
      - text: Unset both, and NCCL chooses for each collective.
        command: unset NCCL_ALGO NCCL_PROTO
      - text: >-
          If you need them: the algorithms are Ring, Tree, CollNetDirect, CollNetChain, NVLS, NVLSTree and PAT; the
          protocols are LL, LL128 and Simple.
  - when: log.kind == 'algorithm'
    role: cause
    confidence: likely
    message: >-
      NCCL has no way left to run one of the job's collectives. Usually NCCL_ALGO or NCCL_PROTO rules them all out;
      Tree, for one, can do only all_reduce.
    fix:
      - text: Unset both, and NCCL chooses for each collective.
        command: unset NCCL_ALGO NCCL_PROTO
      - text: From NCCL 2.24 a choice can be limited to one collective.
        command: export NCCL_ALGO=allreduce:tree
  - when: log.kind == 'named'
    role: cause
    confidence: certain
    message: "{{ log.name or log.other or 'NCCL_COMM_ID' }} has a value that is refused. An empty value counts as one."
  - when: log.kind == 'capped'
    role: risk
    confidence: certain
    message: >-
      NCCL cannot use the value of {{ log.name or log.other or 'NCCL_MIN_NCHANNELS or NCCL_MAX_NCHANNELS' }}, and took
      one of its own.
  - when: log
    role: risk
    confidence: certain
    message: NCCL ignored {{ log.name }}={{ log.token }} and used its default.
  # `scan`
  - for_each: >-
      machine in machines, setting in machine.settings if setting.problem and setting.owner != 'launcher' and not
      setting.overridden
    when: setting.problem == 'unread-file'
    role: risk
    confidence: certain
    stage: launch
    title: NCCL does not read this conf file
    hosts: machine.host if len(machines) > 1 else None
    message: The settings in {{ setting.origin }} have no effect.
    evidence: [setting]
    why: >-
      NCCL looks for .nccl.conf in the home folder of your account, as /etc/passwd gives it. HOME points elsewhere
      here.
    fix:
      - text: Name the file (NCCL 2.23.4 and later), or export its settings in the job script.
        command: export NCCL_CONF_FILE={{ setting.origin }}
  - for_each: >-
      machine in machines, setting in machine.settings if setting.problem and setting.owner != 'launcher' and not
      setting.overridden
    when: setting.rejected
    role: cause
    confidence: certain
    stage: launch
    title: A setting has a value that stops the job
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      {{ setting.text }} raises an error at start-up. It takes {{ join(setting.choices, ', ') if setting.choices else
      '1 or 0' if setting.problem == 'not-a-boolean' else 'a whole number' }}.
    evidence: [setting]
    why: Every rank checks this variable as it starts, and refuses a value that it does not know.
    fix:
      - when: setting.better_value and setting.line
        text: Write {{ setting.name }}={{ setting.better_value }} on line {{ setting.line }} of {{ setting.origin }}.
      - when: setting.better_value and not known(setting.line)
        text: Set it like this.
        command: export {{ setting.name }}={{ setting.better_value }}
      - when: not known(setting.better_value)
        text: >-
          Give it {{ 'one of ' + join(setting.choices, ', ') if setting.choices else 'a plain name or number' }}, or
          remove it.
  - for_each: >-
      machine in machines, setting in machine.settings if setting.problem and setting.owner != 'launcher' and not
      setting.overridden
    when: known(setting.number) and setting.better_value == str(setting.number)
    role: noise
    confidence: certain
    stage: launch
    title: A word in place of a number happens to work
    hosts: machine.host if len(machines) > 1 else None
    message: NCCL reads {{ setting.text }} as {{ setting.number }}, which is what was meant.
    evidence: [setting]
  - for_each: >-
      machine in machines, setting in machine.settings if setting.problem and setting.owner != 'launcher' and not
      setting.overridden
    when: setting.problem in ['not-a-number', 'trailing-text', 'octal']
    role: risk
    confidence: certain
    stage: launch
    title: A setting does not mean what it seems to
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      NCCL reads {{ setting.text }} as {{ setting.number }}{{ ', the opposite of what it says' if setting.number == 0
      and setting.better_value == '1' else '' }}.
    evidence: [setting]
    why: >-
      NCCL reads these variables as plain numbers, and reports no mistake. A word such as true counts as 0, a unit
      such as M is dropped, and a leading 0 makes a number octal.
    fix:
      - when: setting.better_value and setting.line
        text: Write {{ setting.name }}={{ setting.better_value }} on line {{ setting.line }} of {{ setting.origin }}.
      - when: setting.better_value and not known(setting.line)
        text: Set it like this.
        command: export {{ setting.name }}={{ setting.better_value }}
      - when: not known(setting.better_value)
        text: >-
          Give it {{ 'one of ' + join(setting.choices, ', ') if setting.choices else 'a plain name or number' }}, or
          remove it.
  - for_each: >-
      machine in machines, setting in machine.settings if setting.problem and setting.owner != 'launcher' and not
      setting.overridden
    when: setting.problem == 'not-a-choice'
    role: risk
    confidence: certain
    stage: launch
    title: A setting does not mean what it seems to
    hosts: machine.host if len(machines) > 1 else None
    message: NCCL silently ignores {{ setting.text }}. It takes {{ join(setting.choices, ', ') }}.
    evidence: [setting]
    why: NCCL compares the value with a fixed list of words, some of them in capitals only, and carries on if none fits.
    fix:
      - when: setting.better_value and setting.line
        text: Write {{ setting.name }}={{ setting.better_value }} on line {{ setting.line }} of {{ setting.origin }}.
      - when: setting.better_value and not known(setting.line)
        text: Set it like this.
        command: export {{ setting.name }}={{ setting.better_value }}
      - when: not known(setting.better_value)
        text: >-
          Give it {{ 'one of ' + join(setting.choices, ', ') if setting.choices else 'a plain name or number' }}, or
          remove it.
  - for_each: >-
      machine in machines, setting in machine.settings if setting.problem and setting.owner != 'launcher' and not
      setting.overridden
    when: setting.problem == 'list-syntax'
    role: risk
    confidence: certain
    stage: launch
    title: A setting does not mean what it seems to
    hosts: machine.host if len(machines) > 1 else None
    message: Part of {{ setting.text }} can never match a name.
    evidence: [setting]
    why: >-
      NCCL takes names that are separated by commas alone, each as a prefix. It knows no spaces and no wildcards, and
      ^ or = may stand only once, at the very start.
    fix:
      - when: setting.better_value and setting.line
        text: Write {{ setting.name }}={{ setting.better_value }} on line {{ setting.line }} of {{ setting.origin }}.
      - when: setting.better_value and not known(setting.line)
        text: Set it like this.
        command: export {{ setting.name }}={{ setting.better_value }}
      - when: not known(setting.better_value)
        text: >-
          Give it {{ 'one of ' + join(setting.choices, ', ') if setting.choices else 'a plain name or number' }}, or
          remove it.
  - for_each: >-
      machine in machines, setting in machine.settings if setting.problem and setting.owner != 'launcher' and not
      setting.overridden
    role: risk
    confidence: certain
    stage: launch
    title: A setting does not mean what it seems to
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      {{ 'NCCL keeps the quotes in ' + setting.text + ' as part of the value' if setting.problem == 'quoted' else
      'NCCL skips the line of ' + setting.origin + ' that sets ' + setting.name }}.
    evidence: [setting]
    why: >-
      NCCL is not a shell. It takes NAME=value exactly as written, so quotes, spaces and the word export become part
      of the name or the value.
    fix:
      - when: setting.better_value and setting.line
        text: Write {{ setting.name }}={{ setting.better_value }} on line {{ setting.line }} of {{ setting.origin }}.
      - when: setting.better_value and not known(setting.line)
        text: Set it like this.
        command: export {{ setting.name }}={{ setting.better_value }}
      - when: not known(setting.better_value)
        text: >-
          Give it {{ 'one of ' + join(setting.choices, ', ') if setting.choices else 'a plain name or number' }}, or
          remove it.
  # `check`
  - for_each: checked in scripts, change in checked.assignments if change.setting.owner in ['nccl', 'torch']
    when: known(change.not_text)
    role: cause
    confidence: certain
    action: fix-code
    message: >-
      Environment variables are text, and this value is of type {{ change.not_text }}. Python raises a TypeError here.
    evidence: [change.at]
    fix:
      - text: Give it a string, such as "1".
  # Such as NCCL_IB_DISABLE=false: it is read as 0 by accident, which is what was meant.
  - for_each: checked in scripts, change in checked.assignments if change.setting.owner in ['nccl', 'torch']
    when: not change.setting.rejected and change.setting.better_value == str(change.setting.number)
    role: silent
  - for_each: checked in scripts, change in checked.assignments if change.setting.owner in ['nccl', 'torch']
    when: known(change.setting.problem)
    role: cause
    confidence: certain
    action: fix-code
    message: >-
      {{ change.setting.text }} {{ 'is refused, and stops the job' if change.setting.rejected else 'is read as ' +
      str(change.setting.number) + ', without a warning' if known(change.setting.number) else 'is not understood, and
      does not do what it says' }}.{{ ' The choices are ' + join(change.setting.choices) + '.' if change.setting.choices
      else '' }}
    evidence: [change.at, change.value_at if change.value_at.place != change.at.place else None]
    fix:
      - when: known(change.setting.better_value)
        text: Write it as NCCL and torch expect it.
        code: >-
          {{ 'os.environ["' + change.setting.name + '"] = "' + change.setting.better_value + '"' if change.syntax ==
          'python' else ('%env ' if change.syntax == 'magic' else 'export ') + change.setting.name + '=' +
          change.setting.better_value }}
      - when: change.setting.better_value is None
        text: >-
          {{ 'Use one of the choices' if change.setting.choices else 'Correct the value' }}, or remove the line. Switches
          take 1 or 0, and sizes are plain numbers of bytes.
  # `probe`
  - for_each: change in probe.remedy
    when: >-
      not known(change.value) and not endswith(change.name, '_SOCKET_IFNAME') and
      change.name not in ['NCCL_NET', 'NCCL_NET_PLUGIN']
    role: cause
    confidence: likely
    stage: init
    title: The value of {{ change.name }} breaks the all_reduce
    message: "{{ probe.story }}."
    evidence: ["[s for s in settings if s.name == change.name]", probe.proof]
    why: The variable overrides a choice that NCCL makes by itself, with a value that it rejects or that does not fit here.
    fix:
      - text: Remove {{ change.name }} from the job's environment and from nccl.conf, or correct its value.
        command: unset {{ change.name }}
why: >-
  NCCL reads most of its variables as whole numbers, so a word such as true counts as 0. Names of algorithms and
  levels must be spelt as NCCL spells them. Some mistakes stop the job; most are ignored without a word.
fix:
  - text: >-
      Correct the value or unset it. Switches take 1 or 0. Look in the job script, the image, ~/.nccl.conf and
      /etc/nccl.conf.
    command: env | grep NCCL_
examples:
  - log: node1:41:52 [0] graph/tuning.cc:104 NCCL WARN Unrecognized element token "Rng" when parsing "Rng"
    expect: cause
    says: '"Rng"'
  - log:
      - 'node1:41:52 [0] graph/tuning.cc:70 NCCL WARN All entries except the first must have a prefix: "Ring;Tree"'
      - 'node1:41:52 [0] enqueue.cc:1800 NCCL WARN Error : no algorithm/protocol available for function Broadcast with datatype ncclInt8. NCCL_ALGO was set to Tree.'
      - 'RuntimeError: Invalid value for environment variable: TORCH_NCCL_BLOCKING_WAIT'
      - 'node1:41:52 [0] bootstrap.cc:37 NCCL WARN Invalid NCCL_COMM_ID, please use format: <ipv4>:<port>'
      - 'node1:41:52 [0] graph/topo.cc:1090 NCCL WARN TOPO/NET : Could not force merge NICs mlx5_0. Please specify a valid NCCL_NET_FORCE_MERGE string.'
      - 'ValueError: The value of TORCH_DISTRIBUTED_DEBUG must be OFF, INFO, or DETAIL.'
    expect: cause
  - log:
      - node1:41:52 [0] NCCL INFO Invalid value abc for NCCL_IB_TIMEOUT, using default 18.
      - node1:41:52 [0] init.cc:430 NCCL WARN NCCL_WORK_FIFO_BYTES=1000 is being ignored because it is not a power of 2.
    expect: risk
  - log: node1:41:52 [0] NCCL INFO NCCL_ALGO set by environment to Ring
    expect: silent
  - log: 'node1:41:52 [0] graph/tuning.cc:20 NCCL WARN Invalid NCCL_NTHREADS 100 (must be a multiple of 32)'
    expect: risk
  - log: 'node1:41:52 [0] graph/connect.cc:20 NCCL WARN User asked for a minimum of 64 channels, limiting to 32'
    expect: risk
  - log: 'node1:41:52 [0] misc/socket.cc:200 NCCL WARN Net : No valid <IPv4_or_hostname>:<port> pair found'
    expect: cause
    says: NCCL_COMM_ID
  # `scan`
  - facts:
      machines:
        - settings:
            - {name: NCCL_DEBUG, value: INFO, owner: nccl, origin: /scratch/.nccl.conf, line: 1, problem: unread-file}
    expect: risk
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
  # `check`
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
  # `probe`
  - facts: {probe: {experiments: [{outcome: error}], remedy: [{name: NCCL_ALGO}]}}
    expect: cause
    says: passed twice without NCCL_ALGO
