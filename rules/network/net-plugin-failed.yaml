format: 2
id: net-plugin-failed
title: NCCL's network or plugin did not start
stage: init
effect: ends-process
log:
  plugin:
    - 'WARN (?P<name>NET/(?:UCX|GPUDirectTCPX|FasTrak|gIB|TCPX|FastSocket))\b.{0,200}(?:[Ff]ail|[Ee]rror|[Uu]nable|not )'
    - '(?P<name>ucx_(?:rma_|uct_)?plugin)\.c:\d+ NCCL WARN'
    - 'NCCL/NET \(shim\) mismatch enforced|Guest Config Checker.{0,80}(?:fail|mismatch)'
    - 'plugin has incompatible version \d|net plugin returned invalid value'
  crash:
    - 'libnccl-net[\w.-]{0,30}(?:\(\w{0,60}\+0x|:0\b)'
    - '0x[0-9a-f]{8,16} \w{1,60}\(\) .{0,200}nccl.rdma.sharp.plugin'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  name: {when: log.name, text: " {{ log.name }}"}
role: cause
cases:
  - when: matches(log.text, 'NCCL INFO')
    role: silent
  - when: log.kind == 'crash'
    message: A process crashed inside NCCL's network plugin, libnccl-net.so.
  - when: log.survived or job.finished
    role: risk
    confidence: possible
    message: A network plugin reported an error, and the job carried on.
  - message: The network plugin{{ name }} failed{{ on_host }}.
  - for_each: change in probe.remedy
    when: change.name == 'NCCL_NET_PLUGIN' and known(change.value) and probe.baseline.outcome != 'wrong'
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
    confidence: certain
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
  - log:
      - node1:41:52 [0] net_tcpx.cc:400 NCCL WARN NET/GPUDirectTCPX failed to connect to the rx buffer manager
      - "node1:41:52 [0] ucx_plugin.c:520 NCCL WARN Failed: UCX error ucx_plugin.c:520 '-6' Destination is unreachable"
      - 'node1:41:52 [0] shim.cc:90 NCCL WARN NCCL/NET (shim) mismatch enforced: NCCL_PROTO=LL (expected Simple)'
      - ' 4 0x0000000000012a4f ???()  /opt/hpcx/nccl_rdma_sharp_plugin/lib/libnccl-net.so:0'
      - ' 1 0x000000000000bac5 ncclGetSocketState()  /src/nccl_rdma_sharp_plugin/src/socket.c:30'
      - 'node1:41:52 [0] net.cc:40 NCCL WARN NCCL_DEVICE_UNPACK plugin has incompatible version 7'
    expect: cause
  - log: |
      node1:41:52 [0] ucx_plugin.c:520 NCCL WARN Failed: UCX error
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Init COMPLETE
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Destroy COMPLETE
    expect: risk
  - log: node1:41:52 [0] NCCL INFO NCCL_DEVICE_UNPACK plugin has incompatible version 7
    expect: silent
  - facts: {probe: {experiments: [{outcome: error}], remedy: [{name: NCCL_NET_PLUGIN, value: none}]}}
    expect: cause
  - facts: {probe: {experiments: [{outcome: error}], remedy: [{name: NCCL_NET}]}}
    expect: cause
    says: without NCCL_NET
