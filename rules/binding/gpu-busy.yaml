format: 2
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
    - 'Error in memory profiling\. Initial free memory'
let:
  who: ranks(sorted(unique(logs.rank))) or 'A process'
  on_host: {when: known(log.host), text: " on {{ log.host }}"}
role: cause
cases:
  - when: log and job.finished and not known(log.exception) and 'NCCL INFO' not in log.text
    role: risk
    confidence: possible
    message: A GPU{{ on_host }} was busy at first, and the job finished all the same.
  - when: log.kind == 'exclusive' and matches(log.text, 'CUDA|[Cc]uda|HIP|device')
    message: >-
      {{ who }} could not get the GPU{{ on_host }}. Usually it is in exclusive mode and another process, or another rank
      of this job, already has it.
  - when: log.kind == 'mps'
    message: >-
      The GPU is shared through NVIDIA's MPS service, which did not accept this process. It serves one user at a time.
    fix:
      - text: Ask the owner of the MPS daemon to restart it, or stop it if it is a leftover of your own.
        command: echo quit | nvidia-cuda-mps-control
  - when: log.kind == 'memory'
    message:
      - when: known(log.free)
        text: Only {{ log.free }} of {{ log.total }} GiB were free before the job began.
        else: Some GPUs had little free memory before the job began, or it changed during the start.
      - Another process holds the rest.
    fix:
      - text: See who holds the GPU. Stop it if it is yours, or choose other GPUs.
        command: nvidia-smi --query-compute-apps=gpu_bus_id,pid,process_name,used_memory --format=csv
      - text: To share the GPU, ask for less of it, with vLLM's --gpu-memory-utilization or SGLang's --mem-fraction-static.
why: >-
  A GPU in exclusive mode admits one process, and in any mode the memory that one process holds is lost to the others.
  The holder is often a rank left over from an earlier run, or a rank of this job that touched GPU 0 before it selected
  its own.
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
  - log: "AssertionError: Error in memory profiling. Initial free memory 20 GiB, current free memory 30 GiB."
    expect: cause
