format: 2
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
    - 'o algorithm/protocol (?:nor symKernelId )?available'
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
    - 'WARN Invalid (?P<name>NCCL_\w+) \d+ \((?:m[ai]|must)'
    - '(?P<other>NCCL_\w+) (?:is greater than the maximum allowed|value \d+ is too big|set to a value greater than)'
    - 'User asked for a m(?:in|ax)imum of \d+ channels'
    - 'fails to initialize, ignoring (?P<name>NCCL_ALGO)'
confidence: certain
cases:
  - when: log.kind == 'token'
    role: cause
    message:
      when: known(log.token)
      text: NCCL_ALGO or NCCL_PROTO holds "{{ log.token }}", which NCCL does not know.
      else: NCCL_ALGO or NCCL_PROTO holds a list that NCCL cannot read.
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
    let:
      variable: log.name or log.other or 'NCCL_COMM_ID'
    role: cause
    message: "{{ variable }} has a value that is refused. An empty value counts as one."
  - when: log.kind == 'capped'
    let:
      variable: log.name or log.other or 'NCCL_MIN_NCHANNELS or NCCL_MAX_NCHANNELS'
    role: risk
    message: NCCL cannot use the value of {{ variable }}, and took one of its own.
  - when: log
    role: risk
    let:
      number: {when: "matches(log.token, '(?i)^(false|off|no)$')", text: '0', else: '1'}
    title: NCCL ignored the value of {{ log.name }}
    message: NCCL ignored {{ log.name }}={{ log.token }} and used its default.
    fix:
      - when: matches(log.token, '(?i)^(true|on|yes|false|off|no)$')
        text: NCCL's switches take 1 or 0, not words.
        command: export {{ log.name }}={{ number }}
      - text: Correct it or unset it where it is set, which may be the job script, the image or an nccl.conf.
  - for_each: change in probe.remedy
    let:
      selects_network: endswith(change.name, '_SOCKET_IFNAME') or change.name in ['NCCL_NET', 'NCCL_NET_PLUGIN']
    when: not known(change.value) and not selects_network
    role: cause
    confidence: likely
    title: The value of {{ change.name }} breaks the all_reduce
    message: "{{ probe.story }}."
    evidence: ["[s for s in settings if s.name == change.name]", probe.proof]
    why: The variable overrides a choice that NCCL makes by itself, with a value that it rejects or that does not fit here.
    fix:
      - text: Remove {{ change.name }} from the job's environment and from nccl.conf, or correct its value.
        command: unset {{ change.name }}
why: >-
  NCCL reads most of its variables as whole numbers, so a word such as true counts as 0, or from 2.32 as the default.
  Names of algorithms and levels must be spelt as NCCL spells them. Some mistakes stop the job; most are ignored.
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
      - 'node1:41:52 [0] tuning.cc:90 (ncclTuningCompute) NCCL WARN No algorithm/protocol nor symKernelId available for function Broadcast with datatype ncclInt8.'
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
  - log:
      - node1:41:52 [0] init.cc:430 NCCL WARN NCCL_MAX_CTAS is greater than the maximum allowed
      - node1:41:52 [0] init.cc:430 NCCL WARN CollNet fails to initialize, ignoring NCCL_ALGO
    expect: risk
  - facts: {probe: {experiments: [{outcome: error}], remedy: [{name: NCCL_ALGO}]}}
    expect: cause
    says: passed twice without NCCL_ALGO
