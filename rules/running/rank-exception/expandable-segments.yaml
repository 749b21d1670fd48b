format: 2
id: rank-exception/expandable-segments
title: Expandable segments clash with shared GPU memory
action: fix-setup
effect: ends-process
log:
  - 'Expandable segments are not compatible with memory pool'
  - 'expandable_segments:True cannot be shared between processes'
  - 'MemPool doesn.t currently support expandable_segments'
  - 'TorchMemorySaver is disabled for the current process because expandable_segments'
  - 'pidfd_(?:getfd|open)(?: syscall|: Operation not permitted)'
role: cause
message: "The job shares or pools GPU memory, which fails with torch's expandable segments: {{ log.summary }}"
why: >-
  Memory from expandable segments cannot go through CUDA's ordinary IPC. Sharing it needs a system call that old kernels
  lack and containers often forbid, and memory pools such as that of vLLM's sleep mode refuse it.
fix:
  - text: Turn expandable segments off. Some frameworks set them in their own source, so look there too.
    command: export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:False
    cost: GPU memory may fragment more.
examples:
  - log:
      - "AssertionError: Expandable segments are not compatible with memory pool."
      - "RuntimeError: Tensors allocated with expandable_segments:True cannot be shared between processes."
      - "RuntimeError: torch.cuda.MemPool doesn't currently support expandable_segments."
      - "RuntimeError: TorchMemorySaver is disabled for the current process because expandable_segments is not supported yet."
      - "RuntimeError: pidfd_getfd: Operation not permitted"
    expect: cause
