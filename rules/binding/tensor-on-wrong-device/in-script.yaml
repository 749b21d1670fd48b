format: 2
id: tensor-on-wrong-device/in-script
title: A collective is given a CPU tensor
for_each: checked in scripts, tensor in checked.cpu_tensors
effect: ends-process
evidence: [tensor.at, tensor.made_at]
cases:
  - when: tensor.is_proven
    role: cause
    message: "{{ tensor.name }} gets a tensor that {{ tensor.made_at.place }} made on the CPU. NCCL works only on the GPU."
  - role: risk
    message: >-
      {{ tensor.name }} gets a tensor that {{ tensor.made_at.place }} made on the CPU. That fails if the group's only
      backend is NCCL.
fix:
  - text: Make the tensor on this rank's GPU. A tensor's .to() and .cuda() return a copy, so keep their result.
    code: "{{ tensor.made_at.before }}{{ tensor.made_at.marked }}.cuda(){{ tensor.made_at.after }}"
  - text: Or give the group a CPU backend as well.
    code: dist.init_process_group("cpu:gloo,cuda:nccl")
examples:
  - files:
      train.py: |
        import torch, torch.distributed as dist
        dist.init_process_group("nccl")
        total = torch.zeros(2)
        dist.all_reduce(total)
    expect: cause
    line: 4
  - files:
      train.py: |
        import torch, torch.distributed as dist
        def count(seen):
            total = torch.tensor([seen])
            total.cuda()
            dist.all_reduce(total)
    expect: risk
  - files:
      train.py: |
        import torch, torch.distributed as dist
        dist.init_process_group("gloo")
        dist.all_reduce(torch.zeros(2))
    expect: silent
