format: 2
id: p2p-unsupported/cumem-clash
title: Two processes cannot share GPU memory
log:
  - 'p2p\.cc:\d+ (?:\(\w{1,60}\) )?NCCL WARN Cuda failure:? (?:\d{1,3} )?.?(?:invalid argument|invalid resource)'
clues:
  no_handle:
    - 'proxy\.cc:\d+ (?:\(proxyGetFd\) )?NCCL WARN Cuda failure 1 .invalid argument'
  cumem_off:
    - 'NCCL_CUMEM_ENABLE set by environment to 0'
  weight_sync:
    - 'executing method .?(?:update_weight|init_process_group|init_weight_update)'
let:
  has_sign: clue.no_handle or clue.weight_sync or clue.cumem_off or has(job.stack.frameworks, 'vllm')
when: has_sign and not (log.survived or job.finished)
evidence: [clue.no_handle, clue.cumem_off]
role: cause
confidence: possible
effect: ends-process
message: >-
  CUDA refused a peer's GPU buffer{{ on_host }}. The usual reason is that only some of the processes have
  NCCL_CUMEM_ENABLE=0, which many releases of vLLM and SGLang set for their own workers.
why: NCCL has two ways to share GPU memory, cuMem and CUDA IPC. All ranks of a group must use the same.
fix:
  - text: Give every process of the group the same value, the trainer's too. With Ray, put it in runtime_env.
    command: export NCCL_CUMEM_ENABLE=0
  - text: If they agree already, let every process see all the job's GPUs, or turn direct transfers off.
    command: export NCCL_P2P_DISABLE=1
    cost: Traffic goes through host memory, which is slower.
examples:
  - log:
      - |
        node1:41:52 [0] transport/p2p.cc:272 NCCL WARN Cuda failure 'invalid argument'
        ERROR 06-13 13:24:49 worker_base.py:148] Error executing method update_weight.
      - |
        node1:41:52 [0] NCCL INFO NCCL_CUMEM_ENABLE set by environment to 0.
        node1:41:53 [0] proxy.cc:1612 (proxyGetFd) NCCL WARN Cuda failure 1 'invalid argument'
        node1:41:52 [0] transport/p2p.cc:272 NCCL WARN Cuda failure 1 'invalid argument'
    expect: cause
    advises: NCCL_CUMEM_ENABLE=0
  - log: "node1:41:52 [0] transport/p2p.cc:272 NCCL WARN Cuda failure 'invalid argument'"
    expect: silent
