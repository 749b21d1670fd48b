format: 2
id: gpudirect-rdma-failed/transfer-engine
title: Mooncake cannot register memory with the adapter
log:
  - 'Failed to register memory(?: 0x\w+: |: addr 0x)'
  - 'Mooncake memory registration failed'
role: cause
effect: ends-process
when: log and not (log.survived or job.finished)
message: Mooncake, which moves the KV cache between hosts without NCCL, could not register its buffers for RDMA.
why: The adapter reads GPU memory directly, which needs a peer-memory module, and host memory only if it can be locked.
fix:
  - text: Load nvidia-peermem on every host, outside the container.
    command: sudo modprobe nvidia-peermem
  - text: Lift the limit on locked memory (for Docker, --ulimit memlock=-1), and name only the compute network's adapters.
examples:
  - log:
      - "E0101 10:00:00.000000 10 rdma_context.cpp:9] Failed to register memory 0x7f00: Bad address [14]"
      - "[2026-01-01 10:00:00 TP1] Mooncake memory registration failed."
    expect: cause
