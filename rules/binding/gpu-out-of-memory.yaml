format: 2
id: gpu-out-of-memory
title: The GPU ran out of memory
stage: run
action: fix-setup
host_fault: false
effect: ends-process
follows: crowds-gpu
log:
  torch:
    - '(?:CUDA|HIP) out of memory\.? Tried to allocate (?P<amount>(?:more than )?[\d.]+ ?\w+)'
    - '(?:CUDA|HIP) out of memory|torch\.(?:cuda\.)?OutOfMemoryError'
  nccl:
    - '(?:Cuda|HIP) failure:? (?:\d{1,3} )?.?out of memory'
    - 'Failed to CUDA (?:calloc|malloc|host alloc)'
    - '\[Rem Allocator\] Allocation failed'
  other:
    - '(?:CUDA|HIP|Cuda|driver) [Ee]rror:? .?out of memory|cuda runtime error \(2\) ?: out of memory|\[CUDA\]: out of memory'
    - 'CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation|hipErrorOutOfMemory|CUBLAS_STATUS_ALLOC_FAILED|CUDNN_STATUS_ALLOC_FAILED'
    - 'rror 2: out of memory'
    - 'Cuda error \S+ .out of memory'
    - 'NVML_SUCCESS == r INTERNAL ASSERT FAILED at \S*CUDACachingAllocator'
    - 'Test CUDA failure \S+ .out of memory'
    - 'Out of memory error on GPU \d|HAMI-core ERROR.{0,100}Device \d+ OOM'
    - 'OOM when allocating tensor with shape'
    - 'RESOURCE_EXHAUSTED: Out of memory'
    - 'No available memory for the cache blocks'
    - 'Not enough memory. Please try to increase --mem-fraction-static'
  cache:
    - 'KV cache is needed, which is larger than|maximum number of tokens that can be stored in KV cache'
  handle:
    - 'CUBLAS_STATUS_NOT_INITIALIZED when calling .?cublasCreate'
clues:
  host:
    - 'Failed to CUDA host alloc'
  fault:
    - 'device-side assert triggered|\] Assertion .{1,150} failed'
let:
  who: ranks(sorted(unique(logs.rank))) or 'A process'
  on_host: {when: known(log.host), text: " on {{ log.host }}"}
  at_line: {when: known(log.user_frame), text: ", at {{ log.user_frame.place }}"}
  is_advice: matches(log.text, '[Ii]f you |[Tt]o avoid|[Tt]o prevent|may (cause|lead|result)|in case of')
  recovers: >-
    matches(log.text, '[Rr]etrying|[Ss]kipping|[Rr]educing|attempting to recover|trying batch size') or
    matches(log.text, 'failed to allocate .* from device')
role: cause
cases:
  - when: matches(log.text, 'NCCL INFO') or (is_advice and not known(log.exception) and not known(log.amount))
    role: silent
  - when: not known(log.exception) and (job.finished or recovers)
    role: risk
    effect: stalls-rank
    message: >-
      {{ who }} ran out of GPU memory and carried on. If only some ranks skip a batch, the others wait for them in the
      next collective.
  # No real tensor is that large: a size was read from the wrong collective.
  - when: log.amount == 'more than 1EB'
    role: silent
  - when: log.kind == 'handle' and clue.fault
    role: silent
  - when: log.kind == 'handle'
    confidence: possible
    message: >-
      cuBLAS could not start. Usually the GPU has no memory left for it; an earlier crash of a kernel does the same.
  - when: "'cumem_allocator' in log.text"
    message: vLLM could not take its memory back as it woke up. The training side still holds it.
    fix:
      - text: Lower the rollout's gpu_memory_utilization, or offload the actor's parameters and optimizer while vLLM generates.
  - when: log.kind == 'cache'
    message: After the weights, the GPUs have too little room for the KV cache of one request of the full length.
    fix:
      - text: Lower --max-model-len, raise --gpu-memory-utilization, or spread the model over more GPUs.
  - when: log.kind == 'nccl' and clue.host
    message: >-
      NCCL could not get pinned host memory{{ on_host }}. CUDA words this as "out of memory", but the GPU may have room.
    fix:
      - text: Free host memory and lift the limit on locked memory (for Docker, --ulimit memlock=-1).
        command: ulimit -l unlimited
      - text: Under WSL, which pins little memory, update WSL and the Windows driver.
  - when: log.kind == 'nccl'
    blame: log.rank
    message: >-
      NCCL found no room for its own buffers on the GPU{{ on_host }}. It allocates them at a group's first collective,
      and cannot use memory that the framework has cached.
    fix:
      - text: 'Leave a GiB or two free: lower the batch size, or gpu_memory_utilization in vLLM.'
      - text: >-
          Run one collective on each group before the model is loaded, or release torch's cache before the first one.
        code: torch.cuda.empty_cache()
      - text: Check that no other process holds the GPU.
        command: nvidia-smi
  - when: log
    blame: log.rank
    message:
      when: known(log.amount)
      text: "{{ who }} could not allocate {{ log.amount }} on the GPU{{ at_line }}."
      else: "{{ who }} ran out of memory on the GPU{{ at_line }}."
why: >-
  The model, its optimizer state, the activations and NCCL's buffers must all fit on each GPU, beside whatever other
  processes hold. When one rank runs out it stops, and the others then report timeouts or lost connections.
fix:
  - text:
      when: job.stack.less_memory
      text: "Use less GPU memory. {{ job.stack.less_memory }}"
      else: 'Need less: a smaller batch or sequence, activation checkpointing, bf16, or sharding with FSDP or ZeRO.'
  - text: >-
      Check for other processes on the GPU. If every rank shows on GPU 0, call set_device first and load checkpoints
      with map_location="cpu".
    command: nvidia-smi
  - text: If torch reports much memory as reserved but unallocated, let it grow its segments.
    command: export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True
examples:
  - log: '[rank2]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 2 has a total capacity of 79.15 GiB of which 1.10 GiB is free.'
    expect: cause
    says: could not allocate 2.00 GiB
    ranks: [2]
  - log: |
      node1:41:52 [0] include/alloc.h:39 NCCL WARN Cuda failure 'out of memory'
      node1:41:52 [0] include/alloc.h:44 NCCL WARN Failed to CUDA host alloc 4096 bytes
    expect: cause
    says: pinned host memory
  - log:
      - 'torch.cuda.OutOfMemoryError: Allocation on device'
      - node1:41:52 [0] include/alloc.h:124 NCCL WARN Cuda failure 2 'out of memory'
      - Failed to CUDA calloc 10485760 bytes
      - node1:41:52 [0] bootstrap.cc:279 NCCL WARN [Rem Allocator] Allocation failed (segment 0, fd 130)
      - 'RuntimeError: CUDA error: out of memory'
      - 'RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`'
      - "Failed: Cuda error custom_all_reduce.cuh:364 'out of memory'"
      - "node1: Test CUDA failure common.cu:690 'out of memory'"
      - 'ValueError: No available memory for the cache blocks. Try increasing `gpu_memory_utilization`'
    expect: cause
  - log: 'WARNING: CUDA out of memory, skipping batch'
    expect: risk
  - log:
      - node1:41:52 [0] NCCL INFO include/alloc.h:60 Cuda failure 2 'out of memory'
      - 'WARNING: If you encounter CUDA out of memory, reduce the batch size'
      - 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate more than 1EB memory.'
    expect: silent
  - log: 'RuntimeError: CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(handle)`'
    expect: cause
  - log: |
      Indexing.cu:1: f: block: [0,0,0], thread: [1,0,0] Assertion `i < n` failed.
      RuntimeError: CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(handle)`
    expect: silent
  - log: 'node1:41:52 [0] include/alloc.h:60 NCCL WARN Failed to CUDA host alloc 4096 bytes'
    expect: cause
    says: pinned host memory
  - log:
      - 'RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 2: out of memory'
      - 'RuntimeError: NVML_SUCCESS == r INTERNAL ASSERT FAILED at "../c10/cuda/CUDACachingAllocator.cpp":830'
      - 'Out of memory error on GPU 0. Cannot allocate 2.0GB memory on GPU 0'
      - 'ResourceExhaustedError: OOM when allocating tensor with shape[64,512] and type float'
      - 'XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 1073741824 bytes.'
      - 'RuntimeError: Not enough memory. Please try to increase --mem-fraction-static.'
    expect: cause
  - log: "ValueError: To serve at least one request, (9.00 GiB KV cache is needed, which is larger than the available KV cache memory"
    expect: cause
    advises: --max-model-len
  - log: "RuntimeError: CUDA Error: out of memory at csrc/cumem_allocator.cpp:9"
    expect: cause
    advises: offload
