format: 2
id: device-not-set/unbound-group
title: The ranks never select their GPUs
for_each: checked in scripts, group in checked.unbound_groups
role: risk
effect: [shares-gpu, crowds-gpu]
message: >-
  The NCCL group starts here, and the script never selects a GPU. So {{ group.used_at.place }} works on GPU 0 in every
  process, unless a library has selected another. That fills GPU 0, and can hang the job.
evidence: [group.at, group.used_at]
fix:
  - text: Select the GPU first, and tell the group.
    code: |
      device = torch.device("cuda", {{ group.local_index }})
      torch.cuda.set_device(device)
      dist.init_process_group("nccl", device_id=device)
examples:
  - files:
      train.py: |
        import os, torch, torch.distributed as dist
        dist.init_process_group("nccl")
        model = torch.nn.Linear(8, 8).to(int(os.environ["LOCAL_RANK"]))
        torch.cuda.synchronize()
    expect: risk
    line: 2
    says: So train.py:4 works on GPU 0
  - files:
      train.py: |
        import os, torch, torch.distributed as dist
        dist.init_process_group("nccl")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        torch.cuda.synchronize()
    expect: silent
