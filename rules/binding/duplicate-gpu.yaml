format: 2
id: duplicate-gpu
title: Two ranks use the same GPU
stage: init
action: fix-setup
effect: ends-process
follows: shares-gpu
parts: [on-machine, launch-command, in-script, in-process]
log:
  pair:
    - 'Duplicate GPU detected ?: ?rank (?P<one>\d+) and rank (?P<other>\d+)'
  unnamed:
    - 'Duplicate GPU detected'
    - 'both on CUDA device [0-9a-f]'
    - 'Multiple [Rr]anks (?:are|detected) using the same GPU'
    - 'multiple ranks using the same NVML device'
    - 'detected allocations from overlapping devices'
let:
  sharing_ranks: sum([len(gpu.ranks) for gpu in job.shared_gpus])
  placement: join([ranks(gpu.ranks) + ' on ' + gpu.bus_id for gpu in job.shared_gpus], '; ')
  gpu_count: len(job.gpus)
  rank_count: sum([len(gpu.ranks) for gpu in job.gpus])
  one_machine: len(hosts) <= 1 and (job.multi_node is None or not job.multi_node)
  and_others: {when: len(logs) > 2, text: ", and so do other ranks"}
role: cause
confidence: certain
explains: [ddp-model-mismatch]
cases:
  - when: "'overlapping devices' in log.text and not job.shared_gpus"
    confidence: likely
    message: Symmetric memory found the same device number on several ranks. They share a GPU, or each sees only its own, as under Ray.
    fix:
      - text: With vLLM, also inside verl, do without symmetric memory.
        command: export VLLM_ALLREDUCE_USE_SYMM_MEM=0
      - text: Otherwise let every rank see all the GPUs, and select its own with torch.cuda.set_device.
  - when: log and 0 < len(job.shared_gpus) <= 4
    message: >-
      {{ sharing_ranks }} ranks share {{ plural(job.shared_gpus, 'GPU') }}: {{ placement }}. NCCL needs one GPU for each
      rank.
    fix:
      - when: gpu_count > 1 and one_machine
        text: >-
          Start one process for each GPU. If the machine has only these {{ gpu_count }}, that is {{ gpu_count }}
          processes, not {{ rank_count }}.
        command: torchrun --nproc-per-node={{ gpu_count }} train.py
      - text: If there is a GPU for every process, have each one select its own before any other CUDA work.
        code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
      - text: Count the GPUs that the job sees, and start no more processes on a machine than that.
        command: python -c "import torch; print(torch.cuda.device_count())"
  - when: log.kind == 'pair'
    message: Ranks {{ log.one }} and {{ log.other }} use the same GPU{{ and_others }}. NCCL needs one GPU for each rank.
  - when: log
    message: Several ranks of this job use the same GPU. NCCL needs one GPU for each rank.
why: >-
  Every process starts on GPU 0 until it selects another. Ranks end up together when the script never selects one, when
  a collective runs before it does, or when a machine runs more processes than it has visible GPUs. NCCL refuses this,
  because two ranks that wait for each other on one GPU can deadlock.
fix:
  - text: Have each process select its own GPU before any other CUDA work.
    code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
  - text: Start no more processes on a machine than it has visible GPUs.
    command: torchrun --nproc-per-node=gpu train.py
  - text: To try the code with several ranks on one GPU, use the gloo backend.
    cost: Much slower, and some collectives are missing.
examples:
  - log: |
      n1:10:10 [0] init.cc:521 NCCL WARN Duplicate GPU detected : rank 0 and rank 2 both on CUDA device 3b000
      n1:11:11 [1] init.cc:521 NCCL WARN Duplicate GPU detected : rank 1 and rank 3 both on CUDA device 5e000
    expect: cause
    says: '4 ranks share 2 GPUs: ranks 0 and 2 on 3b:00.0; ranks 1 and 3 on 5e:00.0'
  - log: 'Duplicate GPU detected : rank 1 and rank 0 both on CU'
    expect: cause
    says: Ranks 1 and 0
  - log:
      - 'ncclInvalidUsage: Duplicate GPU detected'
      - k 1 and rank 0 both on CUDA device 3b000
      - node1:41:52 [0] init.cc:1040 NCCL WARN Multiple ranks detected using the same GPU on this node. Set NCCL_MULTI_RANK_GPU_ENABLE=1
      - Multiple Ranks are using the same GPU/Partition.
      - node1:41:52 [0] nvls.cc:170 NCCL WARN NCCL_NVLS_ENABLE has been set to "1" and communicator has multiple ranks using the same NVML device.
      - 'RuntimeError: CUDASymmetricMemoryAllocator::rendezvous: detected allocations from overlapping devices from different ranks.'
    expect: cause
  - log: |
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
      node2:77:88 [0] NCCL INFO comm 0x6b20 rank 1 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
    expect: silent
