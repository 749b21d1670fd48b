format: 1
id: node-config-drift
title: The machines of this job are not set up alike
stage: init
action: fix-setup
effect: ends-process
log:
  adapters:
    - 'Detected mixed local (?:Coll)?Net device counts across ranks(?: \(min (?P<least>\d{1,3}), max (?P<most>\d{1,3})\))?'
    - 'has a different number of devices'
  ray:
    - 'Version mismatch: The cluster was started with'
clues:
  plugin:
    - 'Plugin Path : |NET/Plugin: Loaded net plugin'
  no_plugin:
    - 'NET/Plugin ?: (?:No plugin found|Could not find:? libnccl-net)'
cases:
  - when: log.kind == 'adapters' and (matches(log.text, 'NCCL INFO') or log.survived)
    role: risk
    confidence: likely
    effect: [hangs-job, fails-nccl-call]
    message: >-
      The ranks see different numbers of network adapters. One may be down or missing on a machine, which then slows
      all the others.
  - when: log.kind == 'adapters'
    role: cause
    confidence: likely
    message: >-
      The ranks see different numbers of network adapters{{ ', from ' + log.least + ' to ' + log.most if
      known(log.least) else '' }}. One is down or missing on some machine.
    fix:
      - text: >-
          Compare the active ports of the machines, and mend the odd one or name the common adapters in NCCL_IB_HCA.
        command: ibv_devinfo | grep -E 'hca_id|state'
  - when: log.kind == 'ray'
    role: cause
    confidence: likely
    stage: launch
    message: A node runs another release of Ray or Python than the cluster's head.
  - when: len(unique([len(host.ib_devices) for host in hosts if len(host.ib_devices) > 0])) > 1
    role: risk
    confidence: possible
    evidence:
      - hosts.net_line
    message: >-
      The machines use different numbers of RDMA adapters ({{ join([str(count) for count in
      sorted(unique([len(host.ib_devices) for host in hosts if len(host.ib_devices) > 0]))]) }}). A port may be down
      on those with fewer.
  - when: clue.plugin and clue.no_plugin and clue.plugin.host != clue.no_plugin.host and not job.finished
    role: risk
    confidence: possible
    evidence: [clue.plugin, clue.no_plugin]
    effect: [hangs-job, fails-nccl-call]
    message: >-
      {{ clue.plugin.host }} loads a network plugin, and {{ clue.no_plugin.host }} has none. The two may not
      understand each other.
  - for_each: setting in job.settings
    when: >-
      setting.name in ['NCCL_ALGO', 'NCCL_PROTO', 'NCCL_BUFFSIZE', 'NCCL_MAX_NCHANNELS', 'NCCL_MIN_NCHANNELS',
      'NCCL_CROSS_NIC', 'NCCL_NVLS_ENABLE', 'NCCL_IB_QPS_PER_CONNECTION', 'NCCL_SOCKET_NTHREADS',
      'NCCL_NSOCKS_PERTHREAD'] and any([other.name == setting.name and other.value != setting.value for other in
      job.settings])
    role: risk
    confidence: possible
    evidence:
      - setting.evidence
    effect: [hangs-job, fails-nccl-call]
    explains: [collective-mismatch]
    message: >-
      {{ setting.name }} has different values within this job. All ranks must agree on it, or they cut their messages
      differently.
  # `scan`
  - for_each: difference in differences
    when: >-
      difference.aspect == 'setting' and matches(difference.subject,
      '^(NCCL_(ALGO|PROTO|NET|NET_PLUGIN|IB_DISABLE|BUFFSIZE|NTHREADS|(MIN|MAX)_(NCHANNELS|CTAS)|NVLS_ENABLE|COLLNET_ENABLE|SOCKET_NTHREADS|NSOCKS_PERTHREAD|IB_QPS_PER_CONNECTION|P2P_NET_CHUNKSIZE)|TORCH_DISTRIBUTED_DEBUG)$')
      and not (endswith(difference.subject, '_DISABLE') and all(value in ['0', 'not set'] for value in
      difference.groups.value))
    role: cause
    stage: init
    title: The hosts are not set up alike
    hosts: difference.odd_hosts
    message: The hosts differ in {{ difference.subject }}. It is {{ difference.text }}.
    evidence:
      - file: saved scans
        text: "{{ difference.subject }}: {{ difference.text }}"
    why: >-
      Each rank works out from its own settings how the data is cut up and sent. Ranks that disagree wait for messages
      that never come, or get messages of the wrong size.
    fix:
      - text: >-
          Give {{ difference.subject }} one value on every host. Look in the job script, shell profiles, ~/.nccl.conf
          and /etc/nccl.conf.
  - for_each: difference in differences
    when: difference.aspect == 'rdma' and has(difference.groups.value, '0') and all(machines.uses_rdma)
    role: cause
    stage: init
    title: The hosts are not set up alike
    hosts: difference.odd_hosts
    message: The hosts differ in {{ difference.subject }}. It is {{ difference.text }}.
    evidence:
      - file: saved scans
        text: "{{ difference.subject }}: {{ difference.text }}"
    why: >-
      A host without a working RDMA port falls back to TCP while the others use RDMA, and the two cannot talk to each
      other.
    fix:
      - text: >-
          Bring the ports up on the hosts that have none, or leave those hosts out. Their own scans say what is wrong.
      - text: Use TCP on all hosts.
        command: export NCCL_IB_DISABLE=1
        cost: Traffic between machines is often many times slower.
  - for_each: difference in differences
    when: >-
      difference.aspect == 'setting' and matches(difference.subject, 'IFNAME|IB_HCA|GID_INDEX') and
      len(difference.groups) > 2 and len(difference.groups[0].hosts) == 1
    role: silent
  - for_each: difference in differences
    when: difference.aspect in ['setting', 'software', 'gpus', 'links', 'rdma', 'mtu']
    role: risk
    stage: init
    title: The hosts are not set up alike
    hosts: difference.odd_hosts
    message: The hosts differ in {{ difference.subject }}. It is {{ difference.text }}.
    evidence:
      - file: saved scans
        text: "{{ difference.subject }}: {{ difference.text }}"
    why: >-
      A job runs at the pace of its slowest host, and NCCL assumes that all hosts are alike. When a job fails or slows
      down on some runs only, the odd one out is the first suspect.
    fix:
      - when: difference.usual
        text: >-
          Make {{ join(unique(difference.odd_hosts)) }} match the others in {{ difference.subject }} ({{
          difference.usual }}), or run without {{ pick(unique(difference.odd_hosts), 'it', 'them') }}.
      - when: not known(difference.usual)
        text: Make the hosts agree in {{ difference.subject }}, unless they are meant to differ.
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
  - log: node1:41:52 [0] init.cc:1300 NCCL WARN Detected mixed local Net device counts across ranks (min 7, max 8). Set NCCL_IGNORE_NET_MISMATCH=1 to continue.
    expect: cause
    says: from 7 to 8
  - log:
      - 'node1:41:52 [0] transport/net_ib.cc:1100 NCCL WARN NET/IB : Local mergedDev mlx5_0 has a different number of devices=1 as remote mlx5_0+mlx5_1 devices=2'
      - 'RuntimeError: Version mismatch: The cluster was started with:'
    expect: cause
  - log:
      - node1:41:52 [0] NCCL INFO Detected mixed local Net device counts across ranks (min 7, max 8).
      - |
        node1:41:52 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB ; OOB ib0:10.1.0.1<0>
        node2:77:88 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB ; OOB ib0:10.1.0.2<0>
      - |
        node1:41:52 [0] NCCL INFO NCCL_PROTO set by environment to Simple
        node2:77:88 [0] NCCL INFO NCCL_PROTO set by environment to LL
    expect: risk
  - log: |
      node1:41:52 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB ; OOB ib0:10.1.0.1<0>
      node2:77:88 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB ; OOB ib0:10.1.0.2<0>
    expect: silent
  - log: |
      node1:41:52 [0] NCCL INFO Plugin Path : /opt/hpcx/lib/libnccl-net.so
      node2:61:72 [0] NCCL INFO NET/Plugin: Could not find: libnccl-net.so. Using internal network plugin.
    expect: risk
    says: node2 has none
  # `scan`
  - facts: {machines: [{host: a}, {host: b}, {host: c, settings: [{name: NCCL_PROTO, value: Simple}]}]}
    expect: cause
    says: Simple on c; not set on a, b
  - facts: {machines: [{host: a, rdma: [{state: ACTIVE, access: ok}]}, {host: b, rdma: [{state: DOWN, access: ok}]}]}
    expect: cause
    says: working RDMA ports
  - facts:
      machines:
        - {host: a, settings: [{name: NCCL_IB_GID_INDEX, value: '3'}]}
        - {host: b, settings: [{name: NCCL_IB_GID_INDEX, value: '5'}]}
        - {host: c, settings: [{name: NCCL_IB_GID_INDEX, value: '7'}]}
    expect: silent
  - facts:
      machines:
        - {host: a, driver: {version: 580.65.06}}
        - {host: b, driver: {version: 580.65.06}}
        - {host: c, driver: {version: 570.26.01}}
    expect: risk
    says: 570.26.01 on c
  - facts:
      machines:
        - {host: a, settings: [{name: NCCL_HOSTID, value: a}]}
        - {host: b, settings: [{name: NCCL_HOSTID, value: b}]}
    expect: silent
