format: 2
id: masked-device-index/in-script
title: A GPU is named by its number outside the mask
for_each: checked in scripts, choice in checked.device_choices if known(choice.visible)
effect: [ends-process, picks-missing-gpu]
evidence: [choice.at, choice.mask_at, choice.also_at]
cases:
  # With one mask for all the ranks, that is global-rank-as-device or duplicate-gpu.
  - when: choice.kind in ['local-rank', 'global-rank'] and not choice.mask_per_rank
    role: silent
  - when: choice.mask_per_rank and choice.visible == 1
    role: cause
    message: >-
      Each process sees only its own GPU, and inside it that GPU is cuda:0. This line asks for the rank's number, which
      exists only in the first process.
    fix:
      - text: Use device 0 in every process.
        code: "{{ choice.with_translated_index }}"
      - text: Or let every process see all the GPUs, and keep this line.
  - when: choice.repeats_mask
    role: risk
    effect: picks-missing-gpu
    message: >-
      One value goes into CUDA_VISIBLE_DEVICES and is then used as the GPU's number. The mask renumbers that GPU to 0,
      so this fails for every GPU but the first.
    fix:
      - text: Choose the GPU with the mask alone, and use device 0.
        code: "{{ choice.with_translated_index }}"
  - when: choice.assumed
    role: risk
    confidence: possible
    effect: picks-missing-gpu
    message: >-
      As the options stand, this asks for cuda:{{ choice.highest }}, but the process sees
      {{ plural(choice.visible, 'GPU') }}, numbered from 0.
  - let:
      with_mask: {when: known(choice.mask), text: " with CUDA_VISIBLE_DEVICES={{ choice.mask }}"}
    role: cause
    confidence: certain
    message: >-
      This asks for cuda:{{ choice.highest }}, but{{ with_mask }} the process sees {{ plural(choice.visible, 'GPU') }},
      numbered from 0.
fix:
  - when: known(choice.translated)
    text: Inside the process, that GPU is number {{ choice.translated }}.
    code: "{{ choice.with_translated_index }}"
  - text: Count from 0 inside the process, whichever GPUs it is given.
examples:
  - files:
      train.py: |
        import os, torch
        os.environ["CUDA_VISIBLE_DEVICES"] = os.environ["LOCAL_RANK"]
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    expect: cause
    line: 3
  - files:
      train.py: |
        import os, sys, torch
        gpu = sys.stdin.readline()
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu
        torch.zeros(1, device=f"cuda:{gpu}")
    expect: risk
    says: fails for every GPU but the first
  - files:
      job.sh: CUDA_VISIBLE_DEVICES=4,5 python train.py --device cuda:5
    expect: cause
    says: with CUDA_VISIBLE_DEVICES=4,5 the process sees 2 GPUs
  - files:
      job.sh: CUDA_VISIBLE_DEVICES=3 python train.py --gpu-id 3
    expect: risk
  - files:
      job.sh: CUDA_VISIBLE_DEVICES=4,5 torchrun --nproc-per-node 4 train.py
      train.py: |
        import os, torch
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    expect: silent
  - files:
      job.sh: CUDA_VISIBLE_DEVICES=4,5 torchrun --nnodes 2 --nproc-per-node 2 --rdzv-endpoint head:1 train.py
      train.py: |
        import os, torch
        torch.cuda.set_device(int(os.environ["RANK"]))
    expect: silent
