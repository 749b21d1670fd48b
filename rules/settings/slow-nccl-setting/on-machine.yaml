format: 2
id: slow-nccl-setting/on-machine
title: A setting turns off hardware that this machine has
for_each: machine in machines, setting in machine.settings if not setting.overridden and not known(setting.problem)
let:
  forces_sockets: setting.name == 'NCCL_NET' and lower(setting.value) == 'socket'
  forces_tcp: forces_sockets or (setting.name == 'NCCL_IB_DISABLE' and machine.ib_disabled)
  drops_plugin: setting.name == 'NCCL_NET_PLUGIN' and lower(setting.value) == 'none'
  turns_p2p_off: >-
    (setting.name == 'NCCL_P2P_DISABLE' and setting.number == 1) or (setting.name == 'NCCL_P2P_LEVEL' and setting.value
    in ['LOC', '0'])
  has_nvlink: any(startswith(link, 'NV') for link in machine.peer_links)
  pcie_p2p_may_fail: >-
    any(gpu.iommu == 'translated' or gpu.acs_bridges or 'GeForce' in gpu.name for gpu in machine.gpus if
    known(gpu.iommu))
  direct_link: {when: has_nvlink, text: NVLink, else: PCIe}
  ready_ports: "[port for port in machine.rdma if port.usable]"
  from_file: {when: setting.line, text: " from {{ setting.origin }}"}
role: risk
stage: run
evidence: setting
cases:
  - when: turns_p2p_off and (has_nvlink or (machine.p2p_links and not pcie_p2p_may_fail))
    message: >-
      {{ setting.text }} sends all traffic between GPUs through host memory, although they can reach each other directly
      over {{ direct_link }}.
  - when: forces_tcp and not machine.single_node and any(machine.rdma.usable)
    message: >-
      {{ setting.text }} makes traffic between machines use TCP, although
      {{ plural(ready_ports, 'RDMA port is', 'RDMA ports are') }} ready. That is often many times slower.
  - when: (forces_sockets or drops_plugin) and machine.efa_ports and not machine.single_node
    message: >-
      {{ setting.text }} makes traffic between machines use TCP, although
      {{ plural(machine.efa_ports, 'EFA adapter is', 'EFA adapters are') }} ready. That is often many times slower.
  - when: setting.name == 'NCCL_IB_DISABLE' and setting.number and machine.rdma_in_use
    role: noise
    title: NCCL_IB_DISABLE has no effect here
    message: The network plugin of HPC-X ignores {{ setting.text }}, so RDMA stays in use. NCCL_NET=Socket turns it off.
    fix: []
  - when: >-
      setting.name in ['NCCL_MNNVL_ENABLE', 'NCCL_CUMEM_ENABLE'] and setting.number == 0 and machine.multi_node_nvlink
      and not machine.single_node
    message: "{{ setting.text }} turns off NVLink between machines, so their traffic takes the much slower network."
  - when: >-
      setting.name == 'NCCL_NET_GDR_LEVEL' and setting.value in ['LOC', '0'] and machine.rdma_in_use and
      machine.peer_links
    message: "{{ setting.text }} turns off GPUDirect RDMA, so traffic between machines is copied through host memory."
  - when: setting.name == 'NCCL_SHM_DISABLE' and setting.number and machine.visible_gpus > 1 and not has_nvlink
    message: "{{ setting.text }} makes GPUs without a direct path use the network, although they share a machine."
  - when: setting.name == 'CUDA_LAUNCH_BLOCKING' and setting.value == '1' and machine.visible_gpus
    title: A debugging switch is still on
    message: CUDA_LAUNCH_BLOCKING=1 waits for every kernel to end, so communication cannot overlap with computing.
why: >-
  Such switches are passed around as workarounds, and stay in shell profiles long after the problem has gone. The job
  still runs, only slower.
fix:
  - text: Remove {{ setting.name }}{{ from_file }}, and check that NCCL works without it.
    command: unset {{ setting.name }}; nccl-doctor probe
examples:
  - facts:
      machines:
        - settings: [{name: NCCL_P2P_DISABLE, value: '1', number: 1}]
          gpus: [{cuda_index: 0, links: [X, NV18], p2p: [null, true]}, {index: 1, cuda_index: 1}]
    expect: risk
    says: over NVLink
  - facts:
      machines:
        - settings: [{name: NCCL_IB_DISABLE, value: '1', number: 1}]
          rdma: [{device: mlx5_0, state: ACTIVE, access: ok, link_layer: InfiniBand}]
    expect: risk
    says: 1 RDMA port is ready
  - facts:
      machines:
        - settings: [{name: NCCL_NET_GDR_LEVEL, value: LOC}]
          rdma: [{state: ACTIVE, access: ok, link_layer: InfiniBand}]
          gpus: [{cuda_index: 0, links: [X, PIX], p2p: [null, true]}, {index: 1, cuda_index: 1}]
    expect: risk
  - facts:
      machines:
        - {settings: [{name: NCCL_NET_PLUGIN, value: none}], rdma: [{state: ACTIVE, access: ok, link_layer: Unknown}]}
    expect: risk
    says: 1 EFA adapter is ready
  - facts:
      machines:
        - settings: [{name: NCCL_IB_DISABLE, value: '1', number: 1}]
          net_plugin: /opt/hpcx/nccl_rdma_sharp_plugin/lib/libnccl-net.so
          rdma: [{state: ACTIVE, access: ok, link_layer: InfiniBand}]
    expect: noise
  - facts:
      machines:
        - {settings: [{name: NCCL_CUMEM_ENABLE, value: '0', number: 0}], gpus: [{cuda_index: 0, fabric_cluster: 5ab1}]}
    expect: risk
    says: NVLink between machines
  - facts: {machines: [{settings: [{name: NCCL_SHM_DISABLE, value: '1', number: 1}], visible_gpus: 2}]}
    expect: risk
  - facts: {machines: [{settings: [{name: CUDA_LAUNCH_BLOCKING, value: '1'}], visible_gpus: 2}]}
    expect: risk
  - facts:
      machines:
        - settings: [{name: NCCL_IB_DISABLE, value: '1', number: 1}, {name: NCCL_P2P_DISABLE, value: '1', number: 1}]
          visible_gpus: 1
    expect: silent
