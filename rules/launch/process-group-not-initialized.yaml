format: 2
id: process-group-not-initialized
title: torch.distributed was used before it was set up
stage: init
action: fix-code
effect: ends-process
log:
  - 'Default process group (?:has not been|is not) initiali[sz]ed|make sure to call init_process_group'
  - 'DeepSpeed backend not set, please initialize it'
  - 'Horovod has not been initialized'
  - 'Error: [\w -]{0,40}parallel group is not initialized'
  - 'Error: Distributed environment (?:is )?not initialized'
  - 'Error: Invalid process group specified'
let:
  who: ranks(sorted(unique(logs.rank))) or 'A process'
  function: {when: log.user_frame, text: "a distributed function at {{ log.user_frame.place }}", else: a distributed function}
role: cause
cases:
  - when: any([matches(frame.file, 'batchnorm') for frame in log.frames])
    message: The model has SyncBatchNorm layers, which need a process group, and this run made none.
    fix:
      - text: For a run on one GPU, use plain BatchNorm (in a config, BN in place of SyncBN). Otherwise start the job with torchrun.
  - message: "{{ who }} called {{ function }} with no process group: before it was made, or after it was destroyed."
why: >-
  get_rank, barrier, DistributedSampler, DDP and SyncBatchNorm all need the group that init_process_group makes. Each
  process must make its own, and many scripts skip that step when they are started without a launcher.
fix:
  - text: Make the group first, in every process, and start the script with torchrun.
    code: dist.init_process_group("nccl")
  - text: In code that must also run alone, ask before calling.
    code: rank = dist.get_rank() if dist.is_initialized() else 0
examples:
  - log: |
      Traceback (most recent call last):
        File "/srv/train.py", line 9, in <module>
          main()
        File "/env/site-packages/torch/nn/modules/batchnorm.py", line 735, in forward
          world_size = get_world_size(group)
      RuntimeError: Default process group has not been initialized, please make sure to call init_process_group.
    expect: cause
    says: SyncBatchNorm
  - log:
      - 'ValueError: Default process group has not been initialized, please make sure to call init_process_group.'
      - 'AssertionError: DeepSpeed backend not set, please initialize it using init_process_group()'
      - 'AssertionError: tensor model parallel group is not initialized'
      - 'ValueError: Horovod has not been initialized; use hvd.init().'
      - 'RuntimeError: Distributed environment is not initialized'
    expect: cause
  - log: Initializing the default process group
    expect: silent
  - log: 'ValueError: Invalid process group specified'
    expect: cause
