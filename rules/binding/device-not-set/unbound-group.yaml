format: 2
id: device-not-set/unbound-group
title: The group starts before any GPU is selected
for_each: checked in scripts, group in checked.unbound_groups
role: risk
effect: [shares-gpu, crowds-gpu]
let:
  what: {when: known(group.used_at), text: "{{ group.used_at.place }}", else: whatever is given no device}
message:
  - The NCCL group starts here, and
  - when: known(group.selected_later_at)
    text: the GPU is selected only at {{ group.selected_later_at.place }}. Before that,
    else: this file never selects a GPU. Unless other code does,
  - "{{ what }} can use GPU 0 in every process. That fills GPU 0, and can hang the job."
evidence: [group.at, group.used_at, group.selected_later_at]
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
    says: train.py:4 can use GPU 0
  - files:
      train.py: |
        import os, torch, torch.distributed as dist
        dist.init_process_group("nccl")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        torch.cuda.synchronize()
    expect: silent
