format: 2
id: mixed-gpu-models
title: The GPUs are not all of one model
stage: launch
for_each: machine in machines if len(unique(gpu.name for gpu in machine.gpus if gpu.name)) > 1
let:
  visible_models: unique(gpu.name for gpu in machine.gpus if gpu.visible and gpu.name)
  visible_indices: "[gpu.index for gpu in machine.gpus if gpu.visible]"
  selects_others: any(str(index) not in machine.mask.entries for index in visible_indices)
  listing: "join([str(gpu.index) + ': ' + gpu.name for gpu in machine.gpus], ', ')"
role: risk
evidence:
  - {file: NVML, text: "{{ listing }}"}
cases:
  - when: len(visible_models) > 1
    message: The job would see {{ visible_models }}.
  - when: selects_others and matches(machine.mask.value, '^[0-9]')
    confidence: certain
    title: CUDA and nvidia-smi number the GPUs differently
    message: CUDA_VISIBLE_DEVICES={{ machine.mask.value }} selects what nvidia-smi calls GPU {{ visible_indices }}.
why: >-
  CUDA numbers GPUs from the fastest down, and nvidia-smi by their slots, so one number can mean two different cards. A
  job that spans models also runs at the pace of the slowest, with the memory of the smallest.
fix:
  - when: machine.env['CUDA_DEVICE_ORDER'] != 'PCI_BUS_ID' or 'CUDA_DEVICE_ORDER' not in machine.env
    text: Make CUDA count as nvidia-smi does.
    command: export CUDA_DEVICE_ORDER=PCI_BUS_ID
  - text: Name cards of one model in CUDA_VISIBLE_DEVICES. A UUID means the same card in any order.
    command: nvidia-smi -L
examples:
  - facts: {machines: [{gpus: [{name: NVIDIA T400, cuda_index: 1}, {index: 1, name: NVIDIA A100, cuda_index: 0}]}]}
    expect: risk
    says: NVIDIA T400 and NVIDIA A100
  - facts:
      machines:
        - mask: {value: '0', entries: ['0']}
          gpus: [{name: NVIDIA T400}, {index: 1, name: NVIDIA A100, cuda_index: 0}]
    expect: risk
    says: calls GPU 1
  - facts:
      machines:
        - mask: {value: '1', entries: ['1']}
          gpus: [{name: NVIDIA T400}, {index: 1, name: NVIDIA A100, cuda_index: 0}]
    expect: silent
