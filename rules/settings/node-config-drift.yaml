format: 2
id: node-config-drift
title: The machines of this job are not set up alike
stage: init
action: fix-setup
effect: ends-process
clues:
  plugin:
    - 'Plugin Path : |NET/Plugin: Loaded net plugin'
  no_plugin:
    - 'NET/Plugin ?: (?:No plugin found|Could not find:? libnccl-net)'
role: risk
confidence: possible
cases:
  - when: clue.plugin and clue.no_plugin and clue.plugin.host != clue.no_plugin.host and not job.finished
    effect: [hangs-job, fails-nccl-call]
    message: >-
      {{ clue.plugin.host }} loads a network plugin, and {{ clue.no_plugin.host }} has none. The two may not understand
      each other.
    evidence: [clue.plugin, clue.no_plugin]
  - for_each: setting in job.settings
    let:
      must_agree: >-
        setting.name in ['NCCL_ALGO', 'NCCL_PROTO', 'NCCL_BUFFSIZE', 'NCCL_MAX_NCHANNELS', 'NCCL_MIN_NCHANNELS',
        'NCCL_CROSS_NIC', 'NCCL_NVLS_ENABLE', 'NCCL_IB_QPS_PER_CONNECTION', 'NCCL_SOCKET_NTHREADS',
        'NCCL_NSOCKS_PERTHREAD']
      differs: any([other.name == setting.name and other.value != setting.value for other in job.settings])
    when: must_agree and differs
    effect: [hangs-job, fails-nccl-call]
    explains: [collective-mismatch]
    message: >-
      {{ setting.name }} has different values within this job. All ranks must agree on it, or they cut their messages
      differently.
    evidence: setting
why: >-
  Each rank works out on its own how to split and route a collective, from its machine's software, settings and
  adapters. Where those differ the plans do not match, and the job hangs, fails or runs at the pace of the weakest
  machine.
fix:
  - text: Use one image and one set of NCCL variables on all machines, and mend or exclude the machine that differs.
  - text: To find the differences, scan each machine and read the scans together.
    command: srun nccl-doctor scan --format json --output scan-%h.json && nccl-doctor parse scan-*.json
refs:
  - https://github.com/NVIDIA/nccl/issues/1634
examples:
  - log: |
      node1:41:52 [0] NCCL INFO NCCL_PROTO set by environment to Simple
      node2:77:88 [0] NCCL INFO NCCL_PROTO set by environment to LL
    expect: risk
  - log: |
      node1:41:52 [0] NCCL INFO Plugin Path : /opt/hpcx/lib/libnccl-net.so
      node2:61:72 [0] NCCL INFO NET/Plugin: Could not find: libnccl-net.so. Using internal network plugin.
    expect: risk
    says: node2 has none
