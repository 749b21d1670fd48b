format: 2
id: process-group-initialized-twice
title: The process group was set up twice
stage: init
action: fix-code
effect: ends-process
log:
  - 'trying to initialize the default process group|initialize the default process group twice'
  - 'Error: [\w -]{0,40}parallel group is already initialized'
  - 'specified group name has already been created'
let:
  who: ranks(sorted(unique(logs.rank))) or 'A process'
  at_line: {when: log.user_frame, text: ", at {{ log.user_frame.place }}"}
role: cause
message: "{{ who }} set up a process group that already exists{{ at_line }}."
why: >-
  A process has one default group. Accelerate, Lightning, DeepSpeed and the Hugging Face Trainer make it themselves,
  and a notebook keeps it when a cell is run again.
fix:
  - text: Remove your own call if a framework makes the group, or make it only once.
    code: |
      if not dist.is_initialized():
          dist.init_process_group("nccl")
  - text: To make a new one, as between tests or trials, end the old one first.
    code: dist.destroy_process_group()
examples:
  - log:
      - 'ValueError: trying to initialize the default process group twice!'
      - 'AssertionError: data parallel group is already initialized'
      - 'ValueError: The specified group name has already been created, please use a different group name'
    expect: cause
  - log: torch distributed is already initialized, skipping initialization ...
    expect: silent
