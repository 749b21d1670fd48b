format: 1
id: net-plugin-failed
title: NCCL's network or plugin did not start
stage: init
action: fix-setup
effect: ends-process
log:
  forced:
    - 'Error: network (?P<name>[\w ]{1,40}) not found'
    - 'Failed to initialize any NET plugin'
  sharp:
    - 'SHARP coll init error|Cannot initialize CollNet|SHARP (?:group create|int8|Streaming).{0,60}(?:failed|error)|sharp_coll_\w+ failed|Cannot create SHARP job'
  plugin:
    - 'WARN (?P<name>NET/(?:UCX|GPUDirectTCPX|FasTrak|gIB|TCPX|FastSocket))\b.{0,200}(?:[Ff]ail|[Ee]rror|[Uu]nable|not )'
    - '(?P<name>ucx_(?:rma_|uct_)?plugin)\.c:\d+ NCCL WARN'
    - 'NCCL/NET \(shim\) mismatch enforced|Guest Config Checker.{0,80}(?:fail|mismatch)'
    - 'plugin has incompatible version \d|net plugin returned invalid value'
  crash:
    - 'libnccl-net[\w.-]{0,30}(?:\(\w{0,60}\+0x|:0\b)'
    - '0x[0-9a-f]{8,16} \w{1,60}\(\) .{0,200}nccl.rdma.sharp.plugin'
  transport:
    - 'No transport found'
    - 'no transport for \w+ peer \d+ on channel|Could not find transport to connect'
clues:
  named:
    - 'NCCL_NET set by environment to (?P<name>.{1,40})'
cases:
  - when: matches(log.text, 'NCCL INFO')
    role: silent
  - when: log.kind == 'forced'
    role: cause
    confidence: likely
    message: >-
      NCCL_NET asks for {{ 'the network ' + (log.name or clue.named.name) if known(log.name or clue.named.name) else
      'one particular network' }}, which is missing or has no working device{{ ' on ' + log.host if known(log.host)
      else '' }}. With that variable set, NCCL tries no other.
    fix:
      - text: Unset it, and NCCL takes the best network that works. Look in the image and /etc/nccl.conf too.
        command: unset NCCL_NET
        cost: If that is TCP, traffic between machines is slow.
      - text: >-
          If the machine should have that network, check its devices (ibv_devinfo) and that its plugin is on
          LD_LIBRARY_PATH.
  - when: log.kind == 'sharp'
    role: risk
    confidence: likely
    effect: fails-nccl-call
    message: >-
      InfiniBand SHARP, which lets the switches do the sums, could not start. NCCL carries on without it, a little
      more slowly.
    fix:
      - text: >-
          Ask the fabric's administrator whether SHARP (sharp_am) is running and has room for this job. Otherwise stop
          asking for it.
        command: export NCCL_COLLNET_ENABLE=0
  - when: log.kind == 'crash'
    role: cause
    confidence: likely
    message: A process crashed inside NCCL's network plugin, libnccl-net.so.
  - when: log.kind == 'transport'
    role: cause
    confidence: possible
    message: >-
      NCCL has no way left to connect two ranks. Direct transfers, shared memory and the network are all unusable or
      turned off.
    fix:
      - text: >-
          Unset NCCL_P2P_DISABLE, NCCL_SHM_DISABLE and NCCL_NET_DISABLE_INTRA, and check that the machine has a
          network interface.
  - when: log.survived or job.finished
    role: risk
    confidence: possible
    message: A network plugin reported an error, and the job carried on.
  - when: log
    role: cause
    confidence: likely
    message: >-
      The network plugin{{ ' ' + log.name if known(log.name) else '' }} failed{{ ' on ' + log.host if known(log.host)
      else '' }}.
  # `probe`
  - for_each: change in probe.remedy
    when: change.name == 'NCCL_NET_PLUGIN' and known(change.value) and probe.baseline.outcome != 'wrong'
    role: cause
    confidence: likely
    stage: init
    title: NCCL's network plugin does not work
    message: "{{ probe.story }}."
    evidence: [probe.proof, probe.baseline.failures]
    fix:
      - text: Install a release of the plugin (libnccl-net.so) that fits this NCCL and this network, or remove it.
      - text: Until then, use the setting that passed.
        command: export NCCL_NET_PLUGIN=none
        cost: NCCL uses its own InfiniBand or TCP code. On a network that needs the plugin, such as EFA, that is far slower.
  - for_each: change in probe.remedy
    when: change.name in ['NCCL_NET', 'NCCL_NET_PLUGIN'] and not known(change.value)
    role: cause
    confidence: certain
    stage: init
    title: "{{ change.name }} names a network that does not work here"
    message: "{{ probe.story }}."
    evidence: [probe.proof, probe.baseline.failures]
    fix:
      - text: If this machine should have that network, repair its adapter or plugin. If not, let NCCL choose.
        command: unset {{ change.name }}
        cost: NCCL may then fall back to TCP, which is slow between hosts.
why: >-
  NCCL loads any libnccl-net.so that it finds, and lets it carry the traffic between machines. Images from NVIDIA and
  the clouds bring such plugins, each made for particular hardware and NCCL releases.
fix:
  - text: To see whether the plugin is at fault, run on NCCL's own InfiniBand and TCP code.
    command: NCCL_NET_PLUGIN=none torchrun ...
    cost: On networks that need their plugin, NCCL falls back to slow TCP.
  - text: Use the plugin release and the settings that your provider gives for this machine type and NCCL release.
examples:
  - log: 'node1:41:52 [0] net.cc:400 NCCL WARN Error: network IB not found.'
    expect: cause
    says: IB
  - log: |
      node1:41:52 [0] NCCL INFO NCCL_NET set by environment to gIB
      node1:41:52 [0] plugin/net.cc:379 NCCL WARN Failed to initialize any NET plugin
    expect: cause
    says: gIB
  - log:
      - node1:41:52 [0] net_tcpx.cc:400 NCCL WARN NET/GPUDirectTCPX failed to connect to the rx buffer manager
      - "node1:41:52 [0] ucx_plugin.c:520 NCCL WARN Failed: UCX error ucx_plugin.c:520 '-6' Destination is unreachable"
      - 'node1:41:52 [0] shim.cc:90 NCCL WARN NCCL/NET (shim) mismatch enforced: NCCL_PROTO=LL (expected Simple)'
      - ' 4 0x0000000000012a4f ???()  /opt/hpcx/nccl_rdma_sharp_plugin/lib/libnccl-net.so:0'
      - node1:41:52 [0] transport.cc:40 NCCL WARN No transport found for rank 0[3b000] -> rank 1[5e000]
    expect: cause
  - log:
      - 'node1:41:52 [0] sharp_plugin.c:320 NCCL WARN NET/IB : SHARP coll init error: Cannot create SHARP job(-11)'
      - |
        node1:41:52 [0] ucx_plugin.c:520 NCCL WARN Failed: UCX error
        node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Init COMPLETE
        node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Destroy COMPLETE
    expect: risk
  - log: node1:41:52 [0] NCCL INFO Failed to initialize any NET plugin
    expect: silent
  - log: ' 1 0x000000000000bac5 ncclGetSocketState()  /src/nccl_rdma_sharp_plugin/src/socket.c:30'
    expect: cause
  - log: 'node1:41:52 [0] transport.cc:40 NCCL WARN Rank 0 has no transport for recv peer 1 on channel 0'
    expect: cause
  - log: 'node1:41:52 [0] net.cc:40 NCCL WARN NCCL_DEVICE_UNPACK plugin has incompatible version 7'
    expect: cause
  # `probe`
  - facts: {probe: {experiments: [{outcome: error}], remedy: [{name: NCCL_NET_PLUGIN, value: none}]}}
    expect: cause
  - facts: {probe: {experiments: [{outcome: error}], remedy: [{name: NCCL_NET}]}}
    expect: cause
    says: without NCCL_NET
