format: 2
id: tensor-on-wrong-device
title: A tensor is not on this rank's GPU
stage: run
action: fix-code
effect: ends-process
log:
  cpu:
    - 'No backend type associated with device type (?:cpu|mps|meta)'
    - 'Tensors? must be CUDA and dense|only supports CUDA tensors|Tensors must be on a CUDA device'
    - '(?:ProcessGroupNCCL requires CUDA tensors|Expected (?:all_gather output )?tensor on [\w:]+ but found tensor on cpu)'
  ddp:
    - 'DistributedDataParallel device_ids and output_device arguments only work'
    - 'input module must be on the same type of devices'
    - 'module must have its parameters and buffers on device'
    - 'Inconsistent compute device and .?device_id'
    - 'FSDP only supports single device modules'
    - 'FSDP-managed module unexpectedly has parameters on'
    - 'loaded with .?device_map=.auto.{1,2} in any distributed mode'
    - 'loaded in 8-bit (?:or 4-bit )?precision on a different device'
  other:
    - 'Tensor found on device (?P<found>\w+:?\d*),? but backend constrained to (?P<wanted>\w+:?\d*)'
    - 'allocated on device (?P<found>\d+) mismatchs with NCCL device (?P<wanted>\d+)'
    - 'communicator is created to work on (?P<wanted>cuda:\d+), but the input tensor is on (?P<found>\w+:?\d*)'
    - 'Tensors must be on distinct GPU devices'
    - 'Expected list of tensors on the same device'
    - 'buff 0x[0-9a-f]+ is not a valid pointer'
  mixed:
    - 'Expected all tensors to be on the same device, but (?:found at least two devices, (?P<found>\w{3,4}:?\d{0,2}) and (?P<wanted>\w{3,4}:?\d{0,2}))?'
    - 'cuda\.\w+Tensor\) and weight type \(torch\.[A-Z]|Input type \(torch\.[A-Z]\w+\) and weight type \(torch\.cuda|SyncBatchNorm expected input tensor to be on'
    - 'to have the same device as tensor for argument|arguments are located on different GPUs'
    - 'indices should be either on cpu or on the same device'
    - 'device type for generator but found'
let:
  who: ranks(sorted(unique(logs.rank))) or 'A process'
role: cause
cases:
  - when: log.kind == 'cpu'
    let:
      at_line: {when: known(log.user_frame), text: " at {{ log.user_frame.place }}"}
    confidence: certain
    message: >-
      {{ who }} gave a CPU tensor (or a sparse one) to a collective{{ at_line }}. NCCL works only on dense tensors on
      the GPU.
    fix:
      - text: Move the tensor to this rank's GPU first. Losses, counters and metric states are the usual ones.
        code: tensor = tensor.to(torch.cuda.current_device())
      - text: Or give the group a CPU backend as well.
        code: dist.init_process_group("cpu:gloo,cuda:nccl")
  - when: log.kind == 'ddp'
    stage: init
    message: The model, or a part of it, is not on the GPU that its wrapper was told to use.
    fix:
      - text: Move the whole model to this rank's GPU before wrapping it, and do not use device_map="auto" with DDP.
        code: |
          torch.cuda.set_device(local_rank)
          model = DistributedDataParallel(model.to(local_rank), device_ids=[local_rank])
  - when: log.kind == 'other' and known(log.found)
    blame: log.rank
    message: >-
      {{ ranks(log.rank) or 'A process' }} gave a collective a tensor on {{ log.found }}, but its communicator belongs
      to {{ log.wanted }}.
  - when: log.kind == 'other'
    message: A collective was given tensors that are not on the GPU of its communicator.
  - when: log
    let:
      which: {when: known(log.found), text: ", {{ log.found }} and {{ log.wanted }}"}
      at_line: {when: known(log.user_frame), text: ", at {{ log.user_frame.place }}"}
    blame: log.rank
    message: "{{ who }} combined tensors from different devices{{ which }}{{ at_line }}."
why: >-
  Each rank works on one GPU, and NCCL reads only that GPU's memory. New tensors start on the CPU, a bare "cuda" means
  GPU 0 until set_device is called, and torch.load puts tensors back on the GPU that saved them.
fix:
  - text: Select the rank's GPU at the start, and put the model and every tensor there.
    code: |
      device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
      torch.cuda.set_device(device)
  - text: Load checkpoints with map_location="cpu", and remove any fixed "cuda:0".
examples:
  - log: 'RuntimeError: Tensor found on device cuda:0 but backend constrained to cuda:1'
    expect: cause
    says: on cuda:0
  - log: '[rank1]: RuntimeError: Expected all tensors to be on the same device, but found at least two devices, cuda:1 and cuda:0!'
    expect: cause
    says: cuda:1 and cuda:0
  - log:
      - 'RuntimeError: No backend type associated with device type cpu'
      - 'RuntimeError: Tensors must be CUDA and dense'
      - 'RuntimeError: Expected tensor on cuda:1 but found tensor on cpu'
      - 'ValueError: DistributedDataParallel device_ids and output_device arguments only work with single-device/multiple-device GPU modules or CPU modules'
      - "ValueError: DistributedDataParallel's input module must be on the same type of devices, but input module parameters locate in {'cpu', 'cuda'}."
      - 'RuntimeError: module must have its parameters and buffers on device cuda:0 (device_ids[0]) but found one of them on device: cpu'
      - 'ValueError: Inconsistent compute device and `device_id` on rank 1: cuda:0 vs cuda:1'
      - 'node1:41:52 [0] misc/argcheck.cc:24 NCCL WARN AllReduce : sendbuff allocated on device 0 mismatchs with NCCL device 1'
      - 'AssertionError: this nccl communicator is created to work on cuda:1, but the input tensor is on cuda:0'
      - 'RuntimeError: Tensors must be on distinct GPU devices'
      - 'RuntimeError: Input type (torch.FloatTensor) and weight type (torch.cuda.FloatTensor) should be the same'
      - "RuntimeError: Expected tensor for argument #1 'input' to have the same device as tensor for argument #2 'weight'; but device 1 does not equal 0"
    expect: cause
  - log: 'RuntimeError: Tensors must be contiguous'
    expect: silent
  - log:
      - "ValueError: You can't train a model that has been loaded with `device_map='auto'` in any distributed mode."
      - "ValueError: You can't train a model that has been loaded in 8-bit precision on a different device"
      - 'RuntimeError: FSDP only supports single device modules but got params on cuda:0 and cpu'
      - 'RuntimeError: An FSDP-managed module unexpectedly has parameters on cpu.'
      - 'RuntimeError: Expected list of tensors on the same device'
      - 'node1:41:52 [0] misc/argcheck.cc:16 NCCL WARN AllReduce : sendbuff 0x7f10 is not a valid pointer'
      - 'RuntimeError: indices should be either on cpu or on the same device as the indexed tensor (cpu)'
      - "RuntimeError: Expected a 'cuda' device type for generator but found 'cpu'"
    expect: cause
