format: 2
id: node-config-drift/scans
title: The hosts are not set up alike
for_each: difference in differences
let:
  odd_hosts: unique(difference.odd_hosts)
  must_agree: >-
    matches(difference.subject, '^NCCL_(ALGO|PROTO|NET|NET_PLUGIN|IB_DISABLE|NVLS_ENABLE|COLLNET_ENABLE)$') or
    matches(difference.subject, '^NCCL_(BUFFSIZE|NTHREADS|(MIN|MAX)_(NCHANNELS|CTAS)|P2P_NET_CHUNKSIZE)$') or
    matches(difference.subject, '^NCCL_(SOCKET_NTHREADS|NSOCKS_PERTHREAD|IB_QPS_PER_CONNECTION)$') or difference.subject
    == 'TORCH_DISTRIBUTED_DEBUG'
  off_everywhere: >-
    endswith(difference.subject, '_DISABLE') and all(value in ['0', 'not set'] for value in difference.groups.value)
  names_local_device: matches(difference.subject, 'IFNAME|IB_HCA|GID_INDEX')
  each_host_has_its_own: len(difference.groups) > 2 and len(difference.groups[0].hosts) == 1
hosts: difference.odd_hosts
message: The hosts differ in {{ difference.subject }}. It is {{ difference.text }}.
evidence:
  - file: saved scans
    text: "{{ difference.subject }}: {{ difference.text }}"
cases:
  - when: difference.aspect == 'setting' and must_agree and not off_everywhere
    role: cause
    why: >-
      Each rank works out from its own settings how the data is cut up and sent. Ranks that disagree wait for messages
      that never come, or get messages of the wrong size.
    fix:
      - text: >-
          Give {{ difference.subject }} one value on every host. Look in the job script, shell profiles, ~/.nccl.conf
          and /etc/nccl.conf.
  - when: difference.aspect == 'rdma' and has(difference.groups.value, '0') and all(machines.uses_rdma)
    role: cause
    why: >-
      A host without a working RDMA port falls back to TCP while the others use RDMA, and the two cannot talk to each
      other.
    fix:
      - text: >-
          Bring the ports up on the hosts that have none, or leave those hosts out. Their own scans say what is wrong.
      - text: Use TCP on all hosts.
        command: export NCCL_NET=Socket
        cost: Traffic between machines is often many times slower.
  - when: difference.aspect == 'setting' and names_local_device and each_host_has_its_own
    role: silent
  - when: difference.aspect == 'nvlink-domain'
    role: noise
    title: The job spans several NVLink domains
    hosts: []
    why: Each rack has an NVLink domain of its own, and the network carries the traffic between racks.
    fix: []
  - when: difference.aspect == 'nvlink-clique'
    role: risk
    why: NVLink joins only the GPUs of one clique, a partition of the rack. Between cliques, traffic takes the network.
    fix:
      - text: Ask for hosts of one NVLink partition, or have the partitions corrected.
        command: nvidia-smi -q | grep -E 'ClusterUUID|CliqueId'
  - when: difference.aspect in ['setting', 'software', 'gpus', 'links', 'rdma', 'mtu']
    role: risk
    why: >-
      A job runs at the pace of its slowest host, and NCCL assumes that all hosts are alike. When a job fails or slows
      down on some runs only, the odd one out is the first suspect.
    fix:
      - when: difference.usual
        text: >-
          Make {{ odd_hosts }} match the others in {{ difference.subject }} ({{ difference.usual }}), or run without
          {{ pick(odd_hosts, 'it', 'them') }}.
      - when: not known(difference.usual)
        text: Make the hosts agree in {{ difference.subject }}, unless they are meant to differ.
examples:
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
  - facts: {machines: [{host: a, gpus: [{fabric_cluster: 5ab1}]}, {host: b, gpus: [{fabric_cluster: 6cd2}]}]}
    expect: noise
  - facts:
      machines:
        - {host: a, gpus: [{fabric_cluster: 5ab1, fabric_clique: 1}]}
        - {host: b, gpus: [{fabric_cluster: 5ab1, fabric_clique: 2}]}
    expect: risk
