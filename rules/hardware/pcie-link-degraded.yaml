format: 2
id: pcie-link-degraded
title: A GPU has fewer PCIe lanes than its like
stage: run
for_each: machine in machines, gpu in machine.gpus
let:
  has_wider_twin: any(other.name == gpu.name and other.pcie_width > gpu.pcie_width for other in machine.gpus)
  widest: max(machine.gpus.pcie_width)
when: gpu.visible and gpu.pcie_width < gpu.pcie_max_width and has_wider_twin
role: risk
message: >-
  {{ gpu.label }} runs on {{ gpu.pcie_width }} of its {{ gpu.pcie_max_width }} PCIe lanes, while others of its model
  have {{ widest }}.
why: >-
  Data to and from a GPU crosses its PCIe link, and a job runs at the pace of its slowest GPU. A link narrows when the
  card or its riser is badly seated, or when the slot is wired for fewer lanes.
fix:
  - text: Have the card and its riser reseated, or moved to a full-width slot. Until then, prefer the other GPUs.
    command: nvidia-smi -q -i {{ gpu.index }} | grep -A2 'Link Width'
examples:
  - facts:
      machines:
        - {gpus: [{cuda_index: 0, pcie_width: 4, pcie_max_width: 16}, {index: 1, pcie_width: 16, pcie_max_width: 16}]}
    expect: risk
    says: 4 of its 16 PCIe lanes
  - facts:
      machines:
        - {gpus: [{cuda_index: 0, pcie_width: 8, pcie_max_width: 16}, {index: 1, pcie_width: 8, pcie_max_width: 16}]}
    expect: silent
