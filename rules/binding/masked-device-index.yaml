format: 1
id: masked-device-index
title: A GPU is named by its number outside the mask
stage: init
action: fix-code
effect: [ends-process, picks-missing-gpu]
log:
  lightning:
    - 'You requested (?:gpu|GPU)s?: ?\[(?P<want>[\d, ]+)\]\s*But your machine only has: ?\[(?P<have>[\d, ]+)\]'
  deepspeed:
    - 'No slot .(?P<want>\d+). specified on host'
  ordinal:
    - '(?:CUDA|HIP) error: invalid device ordinal|: invalid device ordinal at|device < device_num INTERNAL ASSERT'
clues:
  mask:
    - 'CUDA_VISIBLE_DEVICES[=: ]{1,2}.?(?P<value>[1-9][\d,]*)'
cases:
  # Rank 0 asks for GPU 0 unless the number comes from somewhere else, such as the mask.
  - when: log.kind == 'ordinal' and clue.mask and log.rank == 0
    role: cause
    confidence: likely
    evidence:
      - clue.mask
    message: >-
      CUDA_VISIBLE_DEVICES is {{ clue.mask.value }}, and even the first rank asked for a GPU that is not there. The
      script seems to use the numbers from the mask; inside the process they start at 0.
  - when: log.kind == 'ordinal' and clue.mask and ',' not in clue.mask.value and log.rank is None and not job.exits
    role: cause
    confidence: possible
    evidence: [clue.mask]
    message: >-
      CUDA_VISIBLE_DEVICES is {{ clue.mask.value }}, so the process has one GPU and its number is 0. The script asked
      for another, perhaps for cuda:{{ clue.mask.value }}.
  - when: log.kind == 'lightning' and len(split(log.want, ',')) <= len(split(log.have, ','))
    role: cause
    confidence: likely
    message: >-
      The job asks for GPUs [{{ log.want }}]. It sees enough GPUs, but inside the process they are numbered [{{
      log.have }}].
    fix:
      - text: Ask for a number of GPUs, and choose which ones with CUDA_VISIBLE_DEVICES or the scheduler.
        code: Trainer(accelerator="gpu", devices={{ len(split(log.want, ',')) }})
  - when: log.kind == 'deepspeed'
    role: cause
    confidence: likely
    action: fix-setup
    message: >-
      DeepSpeed was told to use GPU {{ log.want }}, but it numbers the visible GPUs from 0 and has none with that
      number.
    fix:
      - text: 'Choose the GPUs in one place: unset CUDA_VISIBLE_DEVICES and keep --include.'
        command: unset CUDA_VISIBLE_DEVICES
  # `check`
  - for_each: checked in scripts, choice in checked.device_choices if known(choice.visible)
    when: choice.kind == 'global-rank' and not choice.mask_per_rank and choice.multi_node
    role: silent
  # More ranks than GPUs in a common mask is duplicate-gpu.
  - for_each: checked in scripts, choice in checked.device_choices if known(choice.visible)
    when: choice.kind in ['local-rank', 'global-rank'] and not choice.mask_per_rank
    role: silent
  - for_each: checked in scripts, choice in checked.device_choices if known(choice.visible)
    when: choice.mask_per_rank and choice.visible == 1
    role: cause
    confidence: likely
    effect: [ends-process, picks-missing-gpu]
    message: >-
      Each process sees only its own GPU, and inside it that GPU is cuda:0. This line asks for the rank's number, which
      exists only in the first process.
    evidence: [choice.at, choice.mask_at, choice.also_at]
    fix:
      - text: Use device 0 in every process.
        code: "{{ choice.with_translated_index }}"
      - text: Or let every process see all the GPUs, and keep this line.
  - for_each: checked in scripts, choice in checked.device_choices if known(choice.visible)
    when: choice.repeats_mask
    role: risk
    effect: picks-missing-gpu
    message: >-
      One value goes into CUDA_VISIBLE_DEVICES and is then used as the GPU's number. The mask renumbers that GPU to 0,
      so this fails for every GPU but the first.
    evidence: [choice.at, choice.mask_at, choice.also_at]
    fix:
      - text: Choose the GPU with the mask alone, and use device 0.
        code: "{{ choice.with_translated_index }}"
  - for_each: checked in scripts, choice in checked.device_choices if known(choice.visible)
    when: choice.assumed
    role: risk
    confidence: possible
    effect: picks-missing-gpu
    message: >-
      As the options stand, this asks for cuda:{{ choice.highest }}, but the process sees {{ plural(choice.visible,
      'GPU') }}, numbered from 0.
    evidence: [choice.at, choice.mask_at, choice.also_at]
    fix:
      - when: known(choice.translated)
        text: Inside the process, that GPU is number {{ choice.translated }}.
        code: "{{ choice.with_translated_index }}"
      - text: Count from 0 inside the process, whichever GPUs it is given.
  - for_each: checked in scripts, choice in checked.device_choices if known(choice.visible)
    role: cause
    confidence: certain
    effect: [ends-process, picks-missing-gpu]
    message: >-
      This asks for cuda:{{ choice.highest }}, but {{ 'with CUDA_VISIBLE_DEVICES=' + choice.mask + ' ' if
      known(choice.mask) else '' }}the process sees {{ plural(choice.visible, 'GPU') }}, numbered from 0.
    evidence: [choice.at, choice.mask_at, choice.also_at]
    fix:
      - when: known(choice.translated)
        text: Inside the process, that GPU is number {{ choice.translated }}.
        code: "{{ choice.with_translated_index }}"
      - text: Count from 0 inside the process, whichever GPUs it is given.
  # `run`
  - for_each: watch in watches, process in watch.processes, choice in [process.refused]
    when: >-
      choice.mask.entries and choice.index >= len(choice.mask.entries) and (str(choice.index) in choice.mask.entries
      or (len(choice.mask.entries) == 1 and (known(process.mask_change) or 'CUDA_VISIBLE_DEVICES' in process.settings.name)))
    role: cause
    confidence: certain
    blame: process.rank
    effect: [ends-process, hides-gpu, picks-missing-gpu]
    explains: [global-rank-as-device, invalid-visible-devices]
    message: >-
      {{ choice.at.place }} selects GPU {{ choice.index }} in {{ process.label }}, but {{ process.mask_change.at.place +
      ' had set ' if process.mask_change else '' }}CUDA_VISIBLE_DEVICES={{ choice.mask.value }}{{ ', which' if
      process.mask_change else '' }} leaves only {{ 'cuda:0' if len(choice.mask.entries) == 1 else 'cuda:0 to cuda:' +
      str(len(choice.mask.entries) - 1) }}.
    evidence: [choice.at, process.mask_change.at]
  - for_each: watch in watches, process in watch.processes, choice in [process.refused]
    when: >-
      choice is None and len(process.mask.entries) == 1 and known(process.mask_change)
      and 'invalid device ordinal' in process.error.text
    role: cause
    blame: process.rank
    message: >-
      {{ process.error.at.place }} names a GPU that {{ process.label }} does not have: {{ process.mask_change.at.place }}
      had set CUDA_VISIBLE_DEVICES={{ process.mask.value }}, which leaves only cuda:0.
    evidence: [process.error.at, process.mask_change.at]
why: >-
  CUDA_VISIBLE_DEVICES renumbers the GPUs that it leaves. With CUDA_VISIBLE_DEVICES=4,5 they are cuda:0 and cuda:1,
  and cuda:4 does not exist. When each process is given a single GPU, that GPU is cuda:0 in all of them.
fix:
  - text: Count from 0 inside the process. With one visible GPU for each process, always use cuda:0.
  - text: Or give every process the same mask, and select by the local rank.
    code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
examples:
  - log: 'MisconfigurationException: You requested gpu: [4, 5] But your machine only has: [0, 1]'
    expect: cause
    says: '[4, 5]'
  - log: |
      Setting CUDA_VISIBLE_DEVICES=4,5
      [rank0]: RuntimeError: CUDA error: invalid device ordinal
    expect: cause
    says: is 4,5
  - log: "ValueError: No slot '4' specified on host 'localhost'"
    expect: cause
  - log:
      - |
        Setting CUDA_VISIBLE_DEVICES=4,5
        [rank2]: RuntimeError: CUDA error: invalid device ordinal
      - 'You requested gpu: [0, 1, 2] But your machine only has: [0, 1]'
    expect: silent
  - log: |
      $ CUDA_VISIBLE_DEVICES=3 python train.py --gpu 3
      RuntimeError: CUDA error: invalid device ordinal
    expect: cause
    says: one GPU
  # `check`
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
  # `run`
  - facts:
      watches:
        - processes:
            - rank: 1
              changes: [{setting: {name: CUDA_VISIBLE_DEVICES, value: "1"}, at: {file: train.py, line: 5}}]
              selections: [{index: 1, error: invalid device ordinal, at: {file: train.py, line: 8}, mask: {value: "1", entries: ["1"]}}]
    expect: cause
    ranks: [1]
    line: 8
    says: train.py:5 had set CUDA_VISIBLE_DEVICES=1, which leaves only cuda:0
  - facts:
      watches:
        - processes:
            - rank: 1
              mask: {value: "1", entries: ["1"]}
              changes: [{setting: {name: CUDA_VISIBLE_DEVICES, value: "1"}, at: {file: train.py, line: 5}}]
              error: {type: RuntimeError, text: "CUDA error: invalid device ordinal", at: {file: train.py, line: 12}}
    expect: cause
    line: 12
  - facts:
      watches:
        - processes:
            - rank: 2
              selections: [{index: 2, error: invalid device ordinal, at: {file: train.py, line: 8}, mask: {value: "0,1", entries: ["0", "1"]}}]
    expect: silent
