format: 2
id: nvls-failed/userbuffers
title: Transformer Engine cannot use CUDA multicast here
log:
  - 'does not support comm\+GEMM overlap with CUDA Multicast'
  - 'userbuffers-host\.cpp:\d+ in function \w+: CUDA Error'
role: cause
effect: ends-process
message: Overlapping tensor-parallel communication uses CUDA multicast, which these GPUs or this driver lack. NCCL is not involved.
why: Multicast needs GPUs from Hopper on, joined by NVSwitch, and a driver from 535 on.
fix:
  - text: Have Transformer Engine use CUDA IPC instead.
    command: export UB_SKIPMC=1
  - text: Or turn the overlap off (`--tp-comm-overlap` in Megatron, `ub_tp_comm_overlap` in NeMo).
    cost: Steps take somewhat longer.
examples:
  - log:
      - "AssertionError: CUDA device, driver and/or toolkit version does not support comm+GEMM overlap with CUDA Multicast."
      - "RuntimeError: userbuffers-host.cpp:208 in function create_communicator_grouped2: CUDA Error: operation not supported"
    expect: cause
