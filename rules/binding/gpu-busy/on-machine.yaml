format: 2
id: gpu-busy/on-machine
title: Another process holds a GPU
for_each: machine in machines if not machine.launch.job_is_running, gpu in machine.gpus if gpu.visible
let:
  by_holders: {when: gpu.holders, text: " by {{ pick(gpu.holders, 'process', 'processes') }} {{ gpu.holders.pid }}"}
cases:
  - when: gpu.compute_mode == 'prohibited'
    role: cause
    confidence: certain
    title: A GPU is closed to CUDA programs
    message: The compute mode of {{ gpu.label }} is "prohibited".
    why: In this mode no process can create a CUDA context on the GPU.
    fix:
      - text: Leave it out of CUDA_VISIBLE_DEVICES, or ask an administrator to open it.
        command: sudo nvidia-smi -i {{ gpu.index }} -c DEFAULT
  - when: gpu.holders and all(startswith(holder.name or '', 'nvidia-cuda-mps') for holder in gpu.holders)
    role: silent
  - when: gpu.compute_mode == 'exclusive' and gpu.holders
    role: cause
    message: "{{ gpu.label }} is in exclusive mode, and process {{ gpu.holders[0].pid }} has it."
  - when: gpu.memory_used > 2 * 1024 * 1024 * 1024 and (gpu.holders or gpu.memory_used > gpu.memory_total / 4)
    role: risk
    message: >-
      {{ size(gpu.memory_used) }} of the {{ size(gpu.memory_total) }} on GPU {{ gpu.index }} are in use{{ by_holders }}.
why: >-
  A GPU's memory is shared by all who use it, and in exclusive mode only one process may use it at all. Ranks of a job
  that hung or was killed often live on and keep their GPUs.
fix:
  - text: See what runs there, and stop it if it is left over from a job of yours.
    command: nvidia-smi
  - text: Otherwise name only free GPUs in CUDA_VISIBLE_DEVICES.
examples:
  - facts: {machines: [{gpus: [{cuda_index: 0, compute_mode: prohibited}]}]}
    expect: cause
  - facts: {machines: [{gpus: [{cuda_index: 0, compute_mode: exclusive, holders: [{pid: 7, name: nvidia-cuda-mps}]}]}]}
    expect: silent
  - facts: {machines: [{gpus: [{cuda_index: 0, compute_mode: exclusive, holders: [{pid: 4242}]}]}]}
    expect: cause
    says: process 4242
  - facts:
      machines:
        - {gpus: [{cuda_index: 0, memory_total: 85899345920, memory_used: 64424509440, holders: [{pid: 4242}]}]}
    expect: risk
    says: 60 GiB of the 80 GiB on GPU 0 are in use by process 4242
  - facts:
      machines:
        - {launch: {job_is_running: true}, gpus: [{cuda_index: 0, compute_mode: exclusive, holders: [{pid: 4242}]}]}
    expect: silent
