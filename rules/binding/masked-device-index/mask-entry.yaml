format: 2
id: masked-device-index/mask-entry
title: An entry of the mask is used as the GPU's number
for_each: checked in scripts, choice in checked.device_choices if choice.kind == 'mask-entry'
role: risk
effect: picks-missing-gpu
message: >-
  This device is looked up in CUDA_VISIBLE_DEVICES. CUDA numbers the listed GPUs from 0, so that is right only for a
  mask such as 0,1,2.
evidence: [choice.at, choice.also_at]
fix:
  - text: Use the position in the mask, which is the local rank.
    code: "{{ choice.with_local_index }}"
examples:
  - files:
      train.py: |
        import os, torch
        gpus = [int(entry) for entry in os.environ["CUDA_VISIBLE_DEVICES"].split(",")]
        torch.cuda.set_device(gpus[int(os.environ["LOCAL_RANK"])])
    expect: risk
    line: 3
  - files:
      train.py: |
        import os, torch
        gpus = os.environ["CUDA_VISIBLE_DEVICES"].split(",")
        torch.cuda.set_device(int(os.environ["RANK"]) % len(gpus))
    expect: silent
