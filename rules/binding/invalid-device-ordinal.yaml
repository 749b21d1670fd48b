format: 2
id: invalid-device-ordinal
title: A process asked for a GPU that is not there
stage: init
action: fix-setup
effect: ends-process
follows: picks-missing-gpu
log:
  index:
    - 'invalid device ordinal'
    - '(?:cuda|hip)ErrorInvalidDevice\b'
    - 'Error: Invalid device (?:id\b|argument \d)'
    - 'device_id cuda:\d+ is out of range'
    - 'Device index out of range'
    - 'Device \d+ is not available, available devices are'
    - 'listed an invalid (?:GPU|Device) id'
    - 'local[ _]rank \d+ is out of bounds'
    - 'device < device_num INTERNAL ASSERT'
    - 'The device index is out of range'
    - 'Device \d+ is not recognized, available devices'
  checkpoint:
    - 'deserialize object on CUDA device (?P<index>\d+) but torch.cuda.device_count\(\) is (?P<have>[1-9]\d*)'
  count:
    - 'You requested (?:gpu|GPU)s?: ?\[(?P<want>[\d, ]+)\]\s*But your machine only has: ?\[(?P<have>[\d, ]*)\]'
    - 'You requested (?:gpu|GPU)s?: ?\['
    - 'insufficient CUDA devices for DDP'
    - 'Error: The number of required (?:GPU|device)s exceeds the total number'
    - 'is larger than the number of available GPUs'
    - 'less than max local gpu count'
    - 'Invalid number of GPUs: \d+ requested but only'
    - 'Invalid CUDA .(?:--)?device[ =][\d,]+. requested'
  lookup:
    - 'IndexError: list index out of range'
let:
  who: ranks(sorted(unique(logs.rank))) or 'A process'
  on_host: {when: known(log.host), text: " on {{ log.host }}"}
  from_driver_start: matches(log.text, 'cuInit|cudaGetDeviceCount|CUDA initialization')
  from_transport: >-
    matches(log.text, 'Cuda failure (\d+ )?.invalid|IPC handle|peer with device') and not matches(log.text,
    'init\.c\w*:\d+ ')
  sees_enough: len(split(log.want, ',')) <= len(split(log.have, ','))
role: cause
cases:
  # The same words from cuInit mean a bad mask, and from NCCL's transports a hidden peer.
  - when: from_driver_start or from_transport
    role: silent
  - when: log.kind == 'checkpoint'
    action: fix-code
    message: >-
      The checkpoint was saved from GPU {{ log.index }}, and this process sees only {{ plural(int(log.have), 'GPU') }}.
    fix:
      - text: Load the checkpoint onto the CPU, and move the model afterwards.
        code: state = torch.load(path, map_location="cpu")
  - when: log.kind == 'count'
    cases:
      - when: log.level in ['info', 'warning'] or log.have == '' or sees_enough
        role: silent
      - when: known(log.have)
        message: The job asks for GPUs [{{ log.want }}], and the process sees only [{{ log.have }}].
      - message: The job asks for more GPUs than the process can see.
  - when: log.kind != 'lookup' or matches(last(log.frames).function, 'physical_device_id')
    blame: log.rank
    message: >-
      {{ who }} asked for a GPU number beyond the GPUs that are visible{{ on_host }}. Most often the job starts more
      processes on a machine than it has GPUs.
  - for_each: machine in machines
    let:
      local_rank: machine.launch.local_rank
      asked_by: machine.launch.sources['local_rank']
    when: 0 < machine.visible_gpus <= local_rank and not machine.gpu_per_rank and 'NCCL_HOSTID' not in machine.env
    title: The local rank has no GPU
    message: >-
      {{ asked_by }} asks for GPU {{ local_rank }}, but the job sees only {{ plural(machine.visible_gpus, 'GPU') }}.
    evidence:
      - {file: launch, text: "{{ asked_by }}"}
      - machine.setting['CUDA_VISIBLE_DEVICES']
    why: A script takes its local rank as its device number, and CUDA numbers the visible GPUs from 0.
    fix:
      - text: >-
          Start at most {{ plural(machine.visible_gpus, 'process', 'processes') }} on this machine, and count local
          ranks from 0 on each machine.
  - for_each: watch in watches, process in watch.processes
    let:
      choice: process.refused
      mask: {when: choice.mask, text: " (CUDA_VISIBLE_DEVICES={{ choice.mask.value }})"}
    when: choice.index >= process.visible_gpus > 0
    confidence: certain
    blame: process.rank
    message: >-
      {{ choice.at.place }} selects GPU {{ choice.index }} in {{ process.label }}, which sees only
      {{ plural(process.visible_gpus, 'GPU') }}{{ mask }}.
    evidence: choice.at
why: >-
  CUDA numbers the GPUs that a process can see from 0, whatever their numbers are in nvidia-smi. With two visible GPUs
  only cuda:0 and cuda:1 exist. A container, a Slurm allocation and CUDA_VISIBLE_DEVICES can each leave fewer than the
  machine has.
fix:
  - text: >-
      Count the GPUs from where the job runs, and start no more processes on a machine than that (--nproc-per-node,
      --num_processes, devices=).
    command: python -c "import torch; print(torch.cuda.device_count())"
  - text: Select the GPU by the local rank, not by the global rank or by its number in nvidia-smi.
    code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
  - text: Under Slurm ask for --gpus-per-node. With --gpus-per-task=1 each task sees only cuda:0.
refs:
  - https://github.com/ACEsuit/mace/issues/435
examples:
  - log: '[rank1]: RuntimeError: CUDA error: invalid device ordinal'
    expect: cause
    ranks: [1]
  - log: 'RuntimeError: Attempting to deserialize object on CUDA device 3 but torch.cuda.device_count() is 2.'
    expect: cause
    says: saved from GPU 3
  - log: 'MisconfigurationException: You requested gpu: [0, 1, 2] But your machine only has: [0, 1]'
    expect: cause
    says: '[0, 1, 2]'
  - log:
      - "node1: Test CUDA failure common.cu:941 'invalid device ordinal'"
      - 'RuntimeError: HIP error: hipErrorInvalidDevice'
      - 'AssertionError: Invalid device id'
      - 'ValueError: device_id cuda:2 is out of range. Please use a device index less than the number of accelerators available: 2.'
      - 'ValueError: Device 2 is not available, available devices are [0, 1]'
      - "InvalidArgumentError: 'visible_device_list' listed an invalid GPU id '2' but visible device count is 2"
      - 'AssertionError: DP adjusted local rank 2 is out of bounds.'
      - 'MisconfigurationException: You requested gpu: [0, 1, 2]'
      - 'AssertionError: insufficient CUDA devices for DDP command'
      - 'ValueError: The number of required GPUs exceeds the total number of available GPUs in the placement group.'
      - 'ValueError: World size (4) is larger than the number of available GPUs (2) in this node.'
      - 'Invalid number of GPUs: 8 requested but only 4 were found.'
      - "ValueError: Invalid CUDA 'device=0,1' requested. Use 'device=cpu' or pass valid CUDA device(s) if available"
    expect: cause
  - log:
      - 'E cuda_driver.cc:314] failed call to cuInit: CUDA_ERROR_INVALID_DEVICE: invalid device ordinal'
      - node1:41:52 [0] transport/p2p.cc:290 NCCL WARN Cuda failure 101 'invalid device ordinal'
      - 'WARNING: World size (16) is larger than the number of available GPUs (8) in this node. Waiting for more nodes.'
      - 'You requested GPUs: [2, 3] But your machine only has: [0, 1]'
    expect: silent
  - log: 'RuntimeError: 0 <= device && device < device_num INTERNAL ASSERT FAILED at CUDACachingAllocator.cpp:600'
    expect: cause
  - log: |
      Traceback (most recent call last):
        File "/lib/python3.12/vllm/platforms/cuda.py", line 9, in device_id_to_physical_device_id
          step()
      IndexError: list index out of range
    expect: cause
  - log: |
      Traceback (most recent call last):
        File "data.py", line 9, in load
          step()
      IndexError: list index out of range
    expect: silent
  - log:
      - 'RuntimeError: Device index out of range'
      - 'RuntimeError: The device index is out of range. It must be in [0, 2), but got 2.'
      - 'RuntimeError: Device 2 is not recognized, available devices are 0 and 1'
      - 'AssertionError: please set tensor_parallel_size to less than max local gpu count'
    expect: cause
  - facts: {machines: [{launch: {local_rank: 2, sources: {local_rank: LOCAL_RANK=2}}, visible_gpus: 2}]}
    expect: cause
    says: asks for GPU 2
  - facts: {machines: [{launch: {local_rank: 1}, visible_gpus: 2}]}
    expect: silent
  - facts:
      watches:
        - processes:
            - {rank: 2, local_rank: 2, visible_gpus: 2, selections: [{index: 2, error: invalid device ordinal, at: {file: train.py, line: 8}}]}
    expect: cause
    ranks: [2]
    says: train.py:8 selects GPU 2 in rank 2, which sees only 2 GPUs
