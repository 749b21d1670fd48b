format: 2
id: peer-gpu-hidden
title: Each rank is cut off from the other GPUs
stage: init
action: fix-setup
effect: [ends-process, picks-missing-gpu]
log:
  import:
    - '(?:Cuda|HIP) failure:? (?:\d{1,3} )?.?invalid device ordinal'
    - '(?:failed to open CUDA IPC handle|failed to peer with device).{0,40}invalid device ordinal'
    - 'nvmlDeviceGetHandleByPciBusId\(\) failed: Not Found'
  argument:
    - '(?:p2p|transport)\.cc:\d+ (?:\(\w{1,60}\) )?NCCL WARN (?:Cuda|HIP) failure:? (?:\d{1,3} )?.?invalid argument'
    - 'failed to open CUDA IPC handle ?: \d+ invalid argument'
clues:
  # A peer asked for a cuMem handle of memory that has none: see p2p-unsupported/cumem-clash.
  cumem_clash: 'proxy\.cc:\d+ (?:\(proxyGetFd\) )?NCCL WARN Cuda failure 1 .invalid argument'
let:
  on_host: {when: known(log.host), text: " on {{ log.host }}"}
  all_on_gpu_0: len(job.processes) > 1 and all([process.device == 0 for process in job.processes])
role: cause
confidence: possible
explains: [p2p-unsupported]
cases:
  - when: log.kind == 'argument' and clue.cumem_clash
    role: silent
  - when: log.kind == 'import' and not log.survived and not matches(log.text, 'NCCL INFO|init\.c\w*:\d+ ')
    confidence: likely
    message: >-
      NCCL could not map the memory of a neighbouring GPU{{ on_host }}, because this process is not allowed to see that
      GPU. The number of processes is not the problem.
  - when: log.kind == 'argument' and all_on_gpu_0
    message: >-
      Every rank calls its GPU number 0, and NCCL failed to map a neighbour's memory. The ranks seem to be confined to
      one GPU each.
  - when: log.kind == 'argument' and matches(log.text, 'transport[.]cc')
    message: >-
      CUDA refused a buffer of a neighbouring GPU{{ on_host }}. That is typical of ranks that are confined to one GPU
      each.
why: >-
  GPUs in one machine exchange data by mapping each other's memory, so each process must be able to open its neighbours'
  GPUs. Slurm's --gpus-per-task and --gpu-bind, and one container for each GPU, take that right away.
fix:
  - text: Let every task see all the job's GPUs on its node, and select one by the local rank.
    command: srun --gpus-per-node=8 --ntasks-per-node=8 --gpu-bind=none python train.py
  - text: With containers, put all the GPUs of a node in one container.
  - text: As a stopgap, turn direct GPU-to-GPU transfers off.
    command: export NCCL_P2P_DISABLE=1
    cost: Traffic goes through host memory, several times slower than NVLink.
refs:
  - https://github.com/NVIDIA/nccl/issues/1066
  - https://github.com/NVIDIA/nccl/issues/1948
examples:
  - log:
      - node1:41:52 [0] transport/p2p.cc:290 NCCL WARN Cuda failure 101 'invalid device ordinal'
      - 'node1:41:52 [0] transport/p2p.cc:238 NCCL WARN failed to open CUDA IPC handle : 101 invalid device ordinal'
      - 'node1:41:52 [0] misc/nvmlwrap.cc:183 NCCL WARN nvmlDeviceGetHandleByPciBusId() failed: Not Found'
      - |
        n1:10:10 [0] transport/p2p.cc:238 NCCL WARN failed to open CUDA IPC handle : 1 invalid argument
        n1:11:11 [0] transport/p2p.cc:238 NCCL WARN failed to open CUDA IPC handle : 1 invalid argument
      - |
        n1:10:10 [0] transport/p2p.cc:290 NCCL WARN Cuda failure 'invalid argument'
        n1:11:11 [0] transport/p2p.cc:290 NCCL WARN Cuda failure 'invalid argument'
      - node1:41:52 [0] transport.cc:154 NCCL WARN Cuda failure 'invalid argument'
    expect: cause
  - log: 'RuntimeError: CUDA error: invalid device ordinal'
    expect: silent
  - log: |
      node1:41:52 [0] transport/p2p.cc:322 NCCL WARN Cuda failure 'invalid argument'
      node1:41:53 [0] proxy.cc:1612 (proxyGetFd) NCCL WARN Cuda failure 1 'invalid argument'
    expect: silent
