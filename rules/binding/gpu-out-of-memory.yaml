format: 1
id: gpu-out-of-memory
title: The GPU ran out of memory
stage: run
action: fix-setup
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
    - 'rror 2: out of memory|Cuda error \S+ .out of memory|NVML_SUCCESS == r INTERNAL ASSERT FAILED at \S*CUDACachingAllocator'
    - 'Test CUDA failure \S+ .out of memory|OOM when allocating tensor with shape|RESOURCE_EXHAUSTED: Out of memory'
    - 'No available memory for the cache blocks|Not enough memory. Please try to increase --mem-fraction-static'
  handle:
    - 'CUBLAS_STATUS_NOT_INITIALIZED when calling .?cublasCreate'
clues:
  host:
    - 'Failed to CUDA host alloc'
  fault:
    - 'device-side assert triggered|\] Assertion .{1,150} failed'
cases:
  - when: matches(log.text, 'NCCL INFO')
    role: silent
  - when: >-
      not known(log.exception) and matches(log.text, '[Ii]f you |[Tt]o avoid|[Tt]o prevent|may (cause|lead|result)|in
      case of') and not known(log.amount)
    role: silent
  - when: >-
      log and not known(log.exception) and (job.finished or matches(log.text, '[Rr]etrying|[Ss]kipping|attempting to
      recover|trying batch size|[Rr]educing|failed to allocate .* from device'))
    role: risk
    confidence: likely
    effect: stalls-rank
    message: >-
      {{ ranks(sorted(unique(logs.rank))) or 'A process' }} ran out of GPU memory and carried on. If only some ranks
      skip a batch, the others wait for them in the next collective.
  # No real tensor is that large: a size was read from the wrong collective.
  - when: log.amount == 'more than 1EB'
    role: silent
  - when: log.kind == 'handle' and clue.fault
    role: silent
  - when: log.kind == 'handle'
    role: cause
    confidence: possible
    message: >-
      cuBLAS could not start. Usually the GPU has no memory left for it; an earlier crash of a kernel does the same.
  - when: log.kind == 'nccl' and clue.host
    role: cause
    confidence: likely
    message: >-
      NCCL could not get pinned host memory{{ ' on ' + log.host if known(log.host) else '' }}. CUDA words this as "out
      of memory", but the GPU may have room.
    fix:
      - text: Free host memory and lift the limit on locked memory (for Docker, --ulimit memlock=-1).
        command: ulimit -l unlimited
      - text: Under WSL, which pins little memory, update WSL and the Windows driver.
  - when: log.kind == 'nccl'
    role: cause
    confidence: likely
    blame: log.rank
    message: >-
      NCCL found no room for its own buffers on the GPU{{ ' on ' + log.host if known(log.host) else '' }}. It
      allocates them at a group's first collective, and cannot use memory that torch has cached.
    fix:
      - text: 'Leave a GiB or two free: lower the batch size, or gpu_memory_utilization in vLLM.'
      - text: >-
          Run one collective on each group before the model is loaded, or release torch's cache before the first one.
        code: torch.cuda.empty_cache()
      - text: Check that no other process holds the GPU.
        command: nvidia-smi
  - when: log
    role: cause
    confidence: likely
    blame: log.rank
    message: >-
      {{ ranks(sorted(unique(logs.rank))) or 'A process' }} {{ 'could not allocate ' + log.amount if known(log.amount)
      else 'ran out of memory' }} on the GPU{{ ', at ' + log.user_frame.place if known(log.user_frame) else '' }}.
  # `probe`
  - for_each: rank in probe.baseline.failures
    when: matches(rank.error, 'out of memory')
    role: cause
    confidence: certain
    stage: init
    action: fix-setup
    title: The GPU has no room for the probe
    hosts: rank.host
    message: GPU {{ rank.gpu }} on {{ rank.host }} had no room for a rank, which takes about 1 GiB.
    evidence: [rank]
    why: Each process needs GPU memory for CUDA and for NCCL's buffers before it holds any data.
    fix:
      - text: See what fills it. Stop that if it is a leftover of yours, or choose other GPUs with --gpus.
        command: nvidia-smi
why: >-
  The model, its optimizer state, the activations and NCCL's buffers must all fit on each GPU, beside whatever other
  processes hold. When one rank runs out it stops, and the others then report timeouts or lost connections.
fix:
  - text: 'Need less: a smaller batch or sequence, activation checkpointing, bf16, or sharding with FSDP or ZeRO.'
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
  # `probe`
  - facts: {probe: {experiments: [{outcome: error, ranks: [{gpu: 0, host: node0, outcome: error, error: 'CUDA error: out of memory'}]}]}}
    expect: cause
    says: GPU 0 on node0 had no room
