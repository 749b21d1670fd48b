format: 2
id: low-bandwidth/benchmark
title: The bandwidth is far below what this hardware gives
for_each: run in job.benchmarks
let:
  link: run.expected.link or 'unknown'
  peak: run.peak_before_collapse
  over_tcp: has(job.transports, 'NET/Socket') or has(hosts.net, 'Socket')
  switches: >-
    [setting.name for setting in job.settings
    if setting.name in ['NCCL_P2P_DISABLE', 'NCCL_SHM_DISABLE', 'NCCL_IB_DISABLE'] and setting.value == '1']
when: run.judgement == 'low' and run.copies == 1
role: risk
effect: slows-job
message:
  - The bus bandwidth is only {{ run.result }}, with {{ run.hardware }}.
  - when: peak
    text: It falls from {{ round(peak.bus_gb_s) }} GB/s at {{ size(peak.size) }}, as when a network drops packets under load.
    else:
      when: run.expected
      text: Over {{ 'the network' if link == 'network' else link }}, {{ run.normal_range }} is normal.
      else: Even PCIe and TCP normally give 3 GB/s.
  - when: link == 'network' and not known(peak)
    text:
      when: over_tcp
      text: The log shows that TCP carries the traffic.
      else: {when: run.plateau.bus_gb_s < 6, text: "That is the speed of TCP, not of RDMA."}
evidence: run.plateau
cases:
  - when: run.expected.is_firm or run.plateau.bus_gb_s < run.expected.low / 2
  - confidence: possible
why: >-
  Bus bandwidth is the rate of the slowest link that the data crosses. When NCCL cannot use the fast path (NVLink, direct
  PCIe copies, RDMA), it takes a slower one without any error, and every collective of every job pays for it.
fix:
  - when: peak and len(run.hosts) != 1
    text: Look for drops and pauses on the adapters and switches. RoCE needs PFC or ECN, and the right NCCL_IB_TC.
    command: ethtool -S INTERFACE | grep -E 'discard|drop|pause'
  - when: switches
    text: Remove {{ switches }}, which {{ pick(switches, 'turns', 'turn') }} the fast path off.
    command: unset {{ first(switches) }}
  - when: link == 'network' and (over_tcp or not hosts.net)
    text: Make NCCL use RDMA, not "Socket". Give the container the adapters, or load the plugin (EFA, Slingshot).
    command: NCCL_DEBUG=INFO YOUR_COMMAND | grep -E 'Using network|NET/'
  - when: link == 'network'
    text: On each host, check the ports, NCCL_IB_HCA and GPUDirect RDMA.
    command: nccl-doctor scan --nnodes {{ len(run.hosts) }}
  - when: link == 'NVLink'
    text: Check that every NVLink is up, and that NCCL_P2P_DISABLE is not set.
    command: nvidia-smi topo -m; nvidia-smi nvlink -s; env | grep NCCL_
  - when: link in ['PCIe', 'unknown']
    text: Check each card's PCIe lanes, and that P2P is on with ACS off.
    command: nvidia-smi topo -m; nvidia-smi topo -p2p r; nvidia-smi -q | grep -A2 'Link Width'
  - when: link == 'Infinity Fabric'
    text: Check that every pair of GPUs is joined by XGMI.
    command: rocm-smi --showtopo
  - when: link != 'Infinity Fabric'
    text: Find out whether one card, link or host slows the others.
    command: nccl-doctor probe --pairs
examples:
  - log: |
      #  Rank  0 Group  0 Pid 7 on a device  0 [0x18] NVIDIA H100 80GB HBM3
      #  Rank  1 Group  0 Pid 7 on a device  1 [0x2a] NVIDIA H100 80GB HBM3
        1073741824  268435456  float  sum  -1  536870  2.00  2.00  0  536870  2.00  2.00  0
    expect: risk
    says: only 2.0 GB/s at 1 GiB, with 2 x H100 80GB HBM3. Over NVLink
    advises: nvlink -s
  - log: |
      #  Rank  0 Group  0 Pid 7 on a device  0 [0x18] NVIDIA A100-SXM4-80GB
      #  Rank  1 Group  0 Pid 8 on b device  0 [0x18] NVIDIA A100-SXM4-80GB
        1073741824  268435456  float  sum  -1  195225  5.50  5.50  0  195225  5.50  5.50  0
    expect: risk
    says: speed of TCP
  - log: |
      33554432  8388608  float  sum  -1  2097.2  16.00  28.00  0  2097.2  16.00  28.00  0
      536870912  134217728  float  sum  -1  178957  3.00  5.25  0  178957  3.00  5.25  0
    expect: risk
    says: falls from 28 GB/s at 32 MiB
  - facts:
      machines: [{host: a, gpus: [{cuda_index: 0, name: NVIDIA H200}, {index: 1, cuda_index: 1, name: NVIDIA H200}]}]
      probe:
        backend: nccl
        ranks: 2
        ok: true
        experiments:
          - {bus_bandwidth_gb_s: 21.0, message_bytes: 67108864, ranks: [{host: a, gpu: 0}, {rank: 1, host: a, gpu: 1}]}
    expect: risk
    says: 21 GB/s at 64 MiB, with 2 x H200
  - log: |
      #  Rank  0 Group  0 Pid 7 on a device  0 [0x18] NVIDIA H100 80GB HBM3
      #  Rank  1 Group  0 Pid 7 on a device  1 [0x2a] NVIDIA H100 80GB HBM3
        32768  8192  float  sum  -1  16.38  2.00  2.00  0  16.38  2.00  2.00  0
    expect: silent
