format: 1
id: gpu-busy
title: The GPU is held by another process
stage: init
action: fix-setup
effect: [ends-process, hides-gpu]
follows: crowds-gpu
log:
  exclusive:
    - 'busy or unavailable'
    - 'cudaErrorDevicesUnavailable|CUDA_ERROR_DEVICE_UNAVAILABLE|CUDA_ERROR_DEVICE_ALREADY_IN_USE|exclusive-thread device already in use'
  mps:
    - 'MPS client failed to connect|MPS server is not ready to accept|CUDA_ERROR_MPS_'
  memory:
    - 'Free memory on device (?:cuda:\d{1,2} )?\((?P<free>[\d.]+)/(?P<total>[\d.]+) GiB\) on startup is less than'
    - 'The memory capacity is unbalanced. Some GPUs may be occupied'
cases:
  - when: log and job.finished and not known(log.exception) and 'NCCL INFO' not in log.text
    role: risk
    confidence: possible
    message: >-
      A GPU{{ ' on ' + log.host if known(log.host) else '' }} was busy at first, and the job finished all the same.
  - when: log.kind == 'exclusive' and matches(log.text, 'CUDA|[Cc]uda|HIP|device')
    role: cause
    confidence: likely
    message: >-
      {{ ranks(sorted(unique(logs.rank))) or 'A process' }} could not get the GPU{{ ' on ' + log.host if
      known(log.host) else '' }}. Usually it is in exclusive mode and another process, or another rank of this job,
      already has it.
  - when: log.kind == 'mps'
    role: cause
    confidence: likely
    message: >-
      The GPU is shared through NVIDIA's MPS service, which did not accept this process. It serves one user at a time.
    fix:
      - text: Ask the owner of the MPS daemon to restart it, or stop it if it is a leftover of your own.
        command: echo quit | nvidia-cuda-mps-control
  - when: log.kind == 'memory'
    role: cause
    confidence: likely
    message: >-
      {{ 'Only ' + log.free + ' of ' + log.total + ' GiB were free' if known(log.free) else 'Some GPUs had little free
      memory' }} before the job began. Another process holds the rest.
  # `scan`
  - for_each: machine in machines if not machine.launch.job_is_running, gpu in machine.gpus if gpu.visible
    when: gpu.compute_mode == 'prohibited'
    role: cause
    confidence: certain
    stage: init
    action: fix-setup
    title: A GPU is closed to CUDA programs
    hosts: machine.host if len(machines) > 1 else None
    message: The compute mode of {{ gpu.label }} is "prohibited".
    why: In this mode no process can create a CUDA context on the GPU.
    fix:
      - text: Leave it out of CUDA_VISIBLE_DEVICES, or ask an administrator to open it.
        command: sudo nvidia-smi -i {{ gpu.index }} -c DEFAULT
  - for_each: machine in machines if not machine.launch.job_is_running, gpu in machine.gpus if gpu.visible
    when: gpu.holders and all(startswith(holder.name or '', 'nvidia-cuda-mps') for holder in gpu.holders)
    role: silent
  - for_each: machine in machines if not machine.launch.job_is_running, gpu in machine.gpus if gpu.visible
    when: gpu.compute_mode == 'exclusive' and gpu.holders
    role: cause
    stage: init
    action: fix-setup
    title: Another process holds a GPU
    hosts: machine.host if len(machines) > 1 else None
    message: "{{ gpu.label }} is in exclusive mode, and process {{ gpu.holders[0].pid }} has it."
    why: >-
      A GPU's memory is shared by all who use it, and in exclusive mode only one process may use it at all. Ranks of a
      job that hung or was killed often live on and keep their GPUs.
    fix:
      - text: See what runs there, and stop it if it is left over from a job of yours.
        command: nvidia-smi
      - text: Otherwise name only free GPUs in CUDA_VISIBLE_DEVICES.
  - for_each: machine in machines if not machine.launch.job_is_running, gpu in machine.gpus if gpu.visible
    when: gpu.memory_used > 2147483648 and (gpu.holders or gpu.memory_used > gpu.memory_total / 4)
    role: risk
    stage: init
    action: fix-setup
    title: Another process holds a GPU
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      {{ size(gpu.memory_used) }} of the {{ size(gpu.memory_total) }} on GPU {{ gpu.index }} are in use{{ ' by ' +
      pick(gpu.holders, 'process ', 'processes ') + join(gpu.holders.pid) if gpu.holders else '' }}.
    why: >-
      A GPU's memory is shared by all who use it, and in exclusive mode only one process may use it at all. Ranks of a
      job that hung or was killed often live on and keep their GPUs.
    fix:
      - text: See what runs there, and stop it if it is left over from a job of yours.
        command: nvidia-smi
      - text: Otherwise name only free GPUs in CUDA_VISIBLE_DEVICES.
why: >-
  A GPU in exclusive mode admits one process, and in any mode the memory that one process holds is lost to the others.
  The holder is often a rank left over from an earlier run, or a rank of this job that touched GPU 0 before it
  selected its own.
fix:
  - text: See who holds the GPU. Stop it if it is yours, or choose other GPUs.
    command: nvidia-smi --query-compute-apps=gpu_bus_id,pid,process_name,used_memory --format=csv
  - text: Have each rank select its GPU before any other CUDA work.
    code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
  - text: If the GPU is meant to be shared, an administrator can turn exclusive mode off.
    command: sudo nvidia-smi --compute-mode=DEFAULT
examples:
  - log: 'ValueError: Free memory on device (3.2/79.1 GiB) on startup is less than desired GPU memory utilization (0.9, 71.2 GiB).'
    expect: cause
    says: Only 3.2 of 79.1 GiB
  - log:
      - 'RuntimeError: CUDA error: CUDA-capable device(s) is/are busy or unavailable'
      - 'CUDARuntimeError: cudaErrorDevicesUnavailable'
      - 'RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 805: MPS client failed to connect to the MPS control daemon or the MPS server'
      - 'ValueError: The memory capacity is unbalanced. Some GPUs may be occupied by other processes.'
    expect: cause
  - log: 'OSError: the license server is busy or unavailable'
    expect: silent
  - log: |
      warning: all CUDA-capable devices are busy or unavailable
      # Out of bounds values : 0 OK
    expect: risk
  # `scan`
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
