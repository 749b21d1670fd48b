format: 2
id: custom-allreduce-failed
title: The server's own all-reduce failed
stage: init
explains: [p2p-unsupported, cuda-kernel-fault, native-crash]
exceptions: true
log:
  kernel:
    - '(?:custom_all_reduce|quick_all_reduce)\w{0,10}\.(?:cuh?|hip|h):\d+ .(?P<error>[^'']{1,100})'
  tensorrt:
    - '\[TensorRT-LLM\].{0,200}(?P<error>peer access is not supported)'
    - '\[TensorRT-LLM\].{0,200}(?:cudaIpc\w+Handle|cudaDeviceEnablePeerAccess).{0,200}: (?P<error>[a-z ]{5,60})'
clues:
  expandable:
    - 'expandable_segments: ?True'
let:
  is_other_trouble: matches(log.text, 'out of memory') or (log.level in ['info', 'warning'] and not matches(log.text, 'Failed:'))
  is_in_it: any([matches(file, 'custom_all_reduce|quick_all_reduce') for file in log.frames.file[-4:]])
role: cause
cases:
  - when: (log.kind in ['kernel', 'tensorrt'] or is_in_it) and is_other_trouble
    role: silent
  - when: log.kind == 'tensorrt'
    message: TensorRT-LLM's custom all-reduce needs direct access between the GPUs, and CUDA answered "{{ log.error }}".
    fix:
      - text: >-
          Have TensorRT-LLM use NCCL: set `allreduce_strategy` to NCCL, or on older releases build the engine with
          `--use_custom_all_reduce disable`.
        cost: Small all-reduces take a little longer.
  - when: log.kind == 'kernel' or is_in_it
    message: >-
      The custom all-reduce, which bypasses NCCL, failed with "{{ log.error or log.summary }}". NCCL's variables do not
      affect it.
why: >-
  vLLM, SGLang and TensorRT-LLM reduce small tensors with kernels of their own, which read the other GPUs' memory through
  CUDA IPC. That fails where peer access is missing or broken, and for memory from expandable segments.
fix:
  - text: Turn it off, so that NCCL does the work. In Python, pass `disable_custom_all_reduce=True`.
    command: YOUR_COMMAND --disable-custom-all-reduce
    cost: Small all-reduces take a little longer.
  - text:
      when: clue.expandable
      text: Or keep it, and take `expandable_segments:True` out of PYTORCH_CUDA_ALLOC_CONF. Such memory cannot be shared.
      else: If PYTORCH_CUDA_ALLOC_CONF sets `expandable_segments:True`, remove that instead. Such memory cannot be shared.
examples:
  - log: "Failed: Cuda error /src/custom_all_reduce.cuh:455 'invalid argument'\nPYTORCH_CUDA_ALLOC_CONF=expandable_segments:True"
    expect: cause
    advises: Or keep it
  - log:
      - "[TensorRT-LLM][ERROR] CUDA runtime error in error: peer access is not supported between these two devices"
      - "RuntimeError: [TensorRT-LLM][ERROR] CUDA runtime error in cudaIpcOpenMemHandle(&p, h, f): invalid argument"
      - |
        Traceback (most recent call last):
          File "/env/vllm/distributed/device_communicators/custom_all_reduce.py", line 9, in register_graph_buffers
        RuntimeError: CUDA error: an illegal memory access was encountered
    expect: cause
  - log:
      - "Failed: Cuda error custom_all_reduce.cuh:364 'out of memory'"
      - "WARNING 05-01 10:00:00 custom_all_reduce.py:145] Custom allreduce is disabled because it's not supported"
      # SGLang falls back to NCCL after this.
      - "[2025-05-01 10:00:00 TP0] Setup Custom allreduce failed with invalid argument. To silence this warning"
    expect: silent
