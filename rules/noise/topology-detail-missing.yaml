format: 2
id: topology-detail-missing
title: NCCL could not read a detail of the hardware
stage: init
action: none
log:
  - 'Could not find real path of /sys/class/(?:net|infiniband)'
  - 'Topology detection ?: could not read'
  - 'Attribute coll of node net not found'
  - 'Could not get speed from /sys/class/net'
  - 'INFO KV Convert to int'
  - 'Could not read node # \d'
  - 'No NVML device handle\. Skipping nvlink detection'
  - 'No NVML, trying to use CUDA instead'
role: noise
message: NCCL could not read a detail such as a link's speed, and assumed a default.
why: >-
  Virtual interfaces and virtual machines do not show everything that real hardware does. NCCL uses these details only
  to choose between routes.
examples:
  - log:
      - 'node1:41:52 [0] NCCL INFO Could not find real path of /sys/class/net/lo/device'
      - 'node1:41:52 [0] NCCL INFO Topology detection : could not read /sys/devices/pci0000:00/max_link_speed, ignoring'
      - 'node1:41:52 [0] NCCL INFO Attribute coll of node net not found'
      - 'node1:41:52 [0] NCCL INFO Could not get speed from /sys/class/net/eth0/speed. Defaulting to 10 Gbps.'
      - 'node1:41:52 [0] NCCL INFO KV Convert to int : could not find value of ''Unknown'' in dictionary, falling back to 60'
      - 'node1:41:52 [0] misc/rocm_smi_wrap.cc:90 NCCL WARN Could not read node # 4'
      - 'node1:41:52 [0] graph/xml.cc:30 NCCL WARN No NVML device handle. Skipping nvlink detection.'
      - 'node1:41:52 [0] NCCL INFO No NVML, trying to use CUDA instead'
    expect: noise
  - log: node1:41:52 [0] graph/xml.cc:332 NCCL WARN Could not find real path of /sys/class/pci_bus/0000:0d/../../0000:0d:00.0
    expect: silent
