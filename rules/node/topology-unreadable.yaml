format: 2
id: topology-unreadable
title: NCCL cannot work out the machine's layout
stage: init
effect: ends-process
log:
  sysfs:
    - 'Could not find real path of /sys/class/pci_bus'
  large:
    - 'too many XML (?:sub)?nodes|XML parser is limited to|tried to create too many nodes of type|too many Topo links'
  gpus:
    - 'reported more devices \((?P<seen>\d+)\) than the internal maximum \(\w+=(?P<most>\d+)'
  file:
    - '(?:XML Parse : |XML Parse error : |XML Mismatch : |XML Import Channel : |Topology has wrong version|Graph has wrong version)'
  graph:
    - 'Attribute \w+ of node (?:nic|net|gpu|pci|cpu|nvlink|system|graph) not found'
    - 'KV Convert to \w+ ?: could not find value'
    - 'Could not find NET with id|Could not find any local path from gpu|Failed to find reverse path from remNode|No path computed to go from'
    - 'could not find CPU (?:close to GPU|numa ID)|ncclTopo\w+ could not find rank|Add (?:NVLink|XGMI) error ?: could not find|not found in the list of system hostHashes'
    - 'Error ?: ring \d+ does not (?:loop back to start|contain rank)'
    - 'WARN Could not find (?:local GPU with rank|gpu rank|intermediate GPU between|node of type|rev link for|net id|id [0-9a-f])'
    - 'but that NIC is not available for rank|ran out of room to store found nodes|NVswitch links mismatch|Add PCI Link error|system node not found in XML'
  fallback:
    - 'Could not find a path for pattern \d+, falling back'
    - 'Could not open XML (?:topology|graph) file'
    - 'Could not create rings, falling back'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
role: cause
cases:
  - when: matches(log.text, 'NCCL INFO')
    role: silent
  - when: log.kind == 'fallback' or log.survived
    role: risk
    confidence: possible
    message: >-
      NCCL did not get a full picture of the links{{ on_host }} and took a simple route. The job works, but may be
      slower.
  - when: log.kind == 'sysfs'
    message: >-
      A GPU's PCI address is missing from /sys{{ on_host }}, as under WSL and in some virtual machines and sandboxes.
    fix:
      - text: Upgrade torch or NCCL. From NCCL 2.10.3 it copes with WSL and with virtual PCI buses.
      - text: In a container, check that /sys is mounted and shows the GPUs.
        command: ls /sys/class/pci_bus
  - when: log.kind == 'large'
    message: The machine has more PCI devices than this NCCL release has room for.
    fix:
      - text: Upgrade NCCL, whose limits have grown.
      - text: Or name only the adapters that the job needs in NCCL_IB_HCA and NCCL_SOCKET_IFNAME.
  - when: log.kind == 'gpus'
    message: The driver lists {{ log.seen }} GPUs{{ on_host }}, and NCCL has room for {{ log.most }}.
    fix:
      - text: Run the job in a container that gets only its own GPUs. CUDA_VISIBLE_DEVICES does not shorten this list.
  - when: log.kind == 'file'
    message: The file named by NCCL_TOPO_FILE or NCCL_GRAPH_FILE is damaged, or is not for this machine and release.
  - message: >-
      NCCL's picture of the GPUs, adapters and links{{ on_host }} does not add up. A topology file does not fit, or the
      machine hides part of its layout.
why: >-
  NCCL reads the PCI tree from /sys, or from NCCL_TOPO_FILE, to plan routes between GPUs and adapters. Virtual machines
  and containers may show only part of it, and a file made for another kind of machine contradicts the rest.
fix:
  - text: >-
      Unset NCCL_TOPO_FILE and NCCL_GRAPH_FILE, or use the provider's file for exactly this kind of machine. Look in
      /etc/nccl.conf too.
  - text: Try a newer NCCL. If it still fails, save what it sees, for its maintainers or your provider.
    command: export NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,GRAPH NCCL_TOPO_DUMP_FILE=topo.xml
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/gpu_troubleshooting.rst
  - https://github.com/NVIDIA/nccl/issues/573
examples:
  - log:
      - node1:41:52 [0] graph/xml.cc:332 NCCL WARN Could not find real path of /sys/class/pci_bus/0000:0d/../../0000:0d:00.0
      - 'node1:41:52 [0] graph/xml.h:150 NCCL WARN Error : too many XML nodes (max 256)'
      - 'node1:41:52 [0] graph/xml.cc:40 NCCL WARN XML Parse : Unexpected EOF'
      - node1:41:52 [0] graph/xml.h:85 NCCL WARN Attribute busid of node nic not found
      - node1:41:52 [0] graph/topo.cc:1500 NCCL WARN Could not find any local path from gpu 0 to net.
      - 'node1:41:52 [0] graph/paths.cc:130 NCCL WARN Error : could not find CPU close to GPU 0'
      - 'node1:41:52 [0] graph/rings.cc:38 NCCL WARN Error : ring 0 does not loop back to start (3 != 0)'
      - 'node1:41:52 [0] graph/xml.h:300 NCCL WARN KV Convert to int : could not find value of 32 GT/s in dictionary'
      - 'node1:41:52 [0] graph/topo.cc:600 NCCL WARN Add XGMI error : could not find GPU c1000'
      - node1:41:52 [0] misc/nvmlwrap.cc:157 NCCL WARN nvmlDeviceGetCount() reported more devices (40) than the internal maximum (ncclNvmlMaxDevices=32)
      - node1:41:52 [0] graph/topo.cc:70 NCCL WARN Could not find local GPU with rank 3
      - node1:41:52 [0] graph/search.cc:70 NCCL WARN Rank 1 requires NIC 3 but that NIC is not available for rank 2
    expect: cause
  - log:
      - node1:41:52 [0] graph/search.cc:765 NCCL WARN Could not find a path for pattern 4, falling back to simple order
      - 'node1:41:52 [0] graph/xml.cc:290 NCCL WARN Could not open XML topology file /opt/topo.xml : No such file or directory'
      - node1:41:52 [0] misc/rings.cc:30 NCCL WARN Could not create rings, falling back on simple ring
    expect: risk
  - log: node1:41:52 [0] NCCL INFO Attribute coll of node net not found
    expect: silent
