format: 2
id: nvlink-error/pasted
title: A GPU has NVLinks down
for_each: machine in machines if machine.pasted, gpu in machine.gpus if gpu.on_nvlink_board and gpu.mig is not True
let:
  counted: "[other for other in machine.gpus if known(other.nvlinks_active)]"
role: risk
cases:
  # Where several GPUs are shown, the main file compares them. A virtual machine may have fewer links on all alike.
  - when: len(counted) == 1 and gpu.nvlinks_active and gpu.nvlinks_inactive
    message: >-
      {{ gpu.label }} has {{ plural(gpu.nvlinks_inactive, 'inactive NVLink') }}, and {{ gpu.nvlinks_active }} active. A
      {{ gpu.name }} normally uses them all.
  - when: len(counted) > 1 and not any(counted.nvlinks_active)
    title: No NVLink is up
    message: All NVLinks are inactive, although every {{ gpu.name }} is wired with them.
  - when: len(gpu.links) > 2 and not any(startswith(link, 'NV') for link in machine.gpus.links)
    title: No NVLink is up
    message: The matrix shows no NVLink between the GPUs, although every {{ gpu.name }} is wired with them.
why: >-
  GPUs exchange data over several NVLinks at once. With some of them down, every collective runs at the pace of the
  weakest GPU. With all down, it goes over PCIe, many times slower.
fix:
  - text: Check that MIG is off and, on a board with NVSwitches, that the fabric manager runs. Then reset the GPUs.
    command: systemctl status nvidia-fabricmanager; sudo nvidia-smi --gpu-reset
  - text: If the links stay down, use another host, and have this one serviced.
examples:
  - log: |
      GPU 1: NVIDIA A100-SXM4-40GB (UUID: GPU-1)
        Link 0: 25 GB/s
        Link 1: <inactive>
    expect: risk
    says: GPU 1 has 1 inactive NVLink
  - log:
      - |
        GPU 0: NVIDIA H200 (UUID: GPU-0)
          Link 0: <inactive>
        GPU 1: NVIDIA H200 (UUID: GPU-1)
          Link 0: <inactive>
      - |
        GPU 0: NVIDIA H200 (UUID: GPU-0)
        GPU0  X   PIX  SYS
        GPU1 PIX   X   SYS
        GPU2 SYS  SYS   X
    expect: risk
  - log: |
      GPU 0: NVIDIA A100 80GB PCIe (UUID: GPU-0)
        Link 0: 25 GB/s
        Link 1: <inactive>
    expect: silent
