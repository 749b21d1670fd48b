format: 2
id: p2p-hang/scan
title: Direct copies between GPUs may hang here
for_each: machine in machines
let:
  has_pcie_peers: any(not startswith(link, 'NV') for link in machine.p2p_links)
  p2p_is_off: >-
    (machine.env['NCCL_P2P_DISABLE'] or '0') == '1' or (machine.env['NCCL_P2P_LEVEL'] or '') in ['LOC', 'NVL', '0']
  is_redirected: any(gpu.visible and (len(gpu.acs_bridges) > 0 or gpu.iommu == 'translated') for gpu in machine.gpus)
  bridges: unique(machine.gpus.acs_bridges)
  obstacle: {when: bridges, text: "ACS is on at the bridges {{ bridges }}", else: the IOMMU translates their addresses}
when: has_pcie_peers and not p2p_is_off and not machine.all_nvlinks_down
role: risk
confidence: possible
cases:
  - when: machine.virtual is not True and is_redirected
    message: The GPUs talk over PCIe, and {{ obstacle }}. That often makes NCCL hang or crawl.
    fix:
      - text: Test it. The probe says within a minute whether this machine is affected.
        command: nccl-doctor probe
      - text: If it is, have ACS and the IOMMU (VT-d, AMD-Vi) turned off in the BIOS, or boot with iommu=pt.
      - text: Until then, go through host memory.
        command: export NCCL_P2P_DISABLE=1
        cost: Traffic between GPUs is slower.
  - when: any(gpu.visible and matches(gpu.name, 'GeForce RTX [45]0') for gpu in machine.gpus)
    message: >-
      The driver offers P2P between these GeForce cards, which NVIDIA does not support on the RTX 40 and 50 series.
    fix:
      - text: Test it, and upgrade the driver if it hangs. Later drivers stop offering P2P on these cards.
        command: nccl-doctor probe
      - text: Until then, go through host memory.
        command: export NCCL_P2P_DISABLE=1
        cost: None, unless a patched driver really provides P2P.
why: >-
  The driver says that these GPUs can reach each other over PCIe, and NCCL believes it. If the traffic is redirected or
  dropped on the way, the first collective hangs without any error.
examples:
  - facts:
      machines:
        - virtual: false
          gpus: [{cuda_index: 0, iommu: translated, links: [X, PHB], p2p: [null, true]}, {index: 1, cuda_index: 1}]
    expect: risk
    says: the IOMMU translates
  - facts:
      machines:
        - gpus:
            - {cuda_index: 0, name: NVIDIA GeForce RTX 4090, links: [X, PHB], p2p: [null, true]}
            - {index: 1, cuda_index: 1}
    expect: risk
  - facts:
      machines:
        - virtual: true
          gpus: [{cuda_index: 0, iommu: translated, links: [X, PHB], p2p: [null, true]}, {index: 1, cuda_index: 1}]
    expect: silent
  - facts:
      machines:
        - gpus:
            - {cuda_index: 0, name: NVIDIA GeForce RTX 4090, iommu: translated, links: [X, PHB], p2p: [null, false]}
            - {index: 1, cuda_index: 1}
    expect: silent
