format: 2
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
role: cause
cases:
  - when: log.kind == 'ordinal' and clue.mask
    evidence: clue.mask
    cases:
      # Rank 0 asks for GPU 0 unless the number comes from somewhere else, such as the mask.
      - when: log.rank == 0
        message: >-
          CUDA_VISIBLE_DEVICES is {{ clue.mask.value }}, and even the first rank asked for a GPU that is not there. The
          script seems to use the numbers from the mask; inside the process they start at 0.
      - when: "',' not in clue.mask.value and log.rank is None and not job.exits"
        confidence: possible
        message: >-
          CUDA_VISIBLE_DEVICES is {{ clue.mask.value }}, so the process has one GPU and its number is 0. The script
          asked for another, perhaps for cuda:{{ clue.mask.value }}.
  - let:
      wanted: len(split(log.want, ','))
      visible: len(split(log.have, ','))
    when: log.kind == 'lightning' and wanted <= visible
    message: >-
      The job asks for GPUs [{{ log.want }}]. It sees enough GPUs, but inside the process they are numbered
      [{{ log.have }}].
    fix:
      - text: Ask for a number of GPUs, and choose which ones with CUDA_VISIBLE_DEVICES or the scheduler.
        code: Trainer(accelerator="gpu", devices={{ wanted }})
  - when: log.kind == 'deepspeed'
    action: fix-setup
    message: >-
      DeepSpeed was told to use GPU {{ log.want }}, but it numbers the visible GPUs from 0 and has none with that
      number.
    fix:
      - text: 'Choose the GPUs in one place: unset CUDA_VISIBLE_DEVICES and keep --include.'
        command: unset CUDA_VISIBLE_DEVICES
why: >-
  CUDA_VISIBLE_DEVICES renumbers the GPUs that it leaves. With CUDA_VISIBLE_DEVICES=4,5 they are cuda:0 and cuda:1, and
  cuda:4 does not exist. When each process is given a single GPU, that GPU is cuda:0 in all of them.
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
