format: 2
id: job-stalled/stacks
title: Every stack stands at the same line
for_each: hang in job.hangs
let:
  place: hang.locations[0]
  in_loader: any(matches(frame.file, 'data/dataloader\.py$') for frame in place.frames)
when: hang.from_stacks and len(hang.locations) == 1 and place.activity == 'busy' and len(place.pids) > 1
role: cause
confidence: possible
action: get-evidence
evidence: hang.lines
message:
  - In these stacks, {{ hang.whereabouts }}, and none is in a collective.
  - when: in_loader
    text: All wait for their data loaders.
    else: They wait for something that they share, or for a collective that is queued on the GPU.
fix:
  - when: in_loader
    text: Dump the loaders' workers too, and check that the file system answers.
    command: py-spy dump --subprocesses --pid {{ first(place.pids) }}
  - text: >-
      See what that line waits for. If it is a CUDA call, an earlier collective has not finished: look for a rank that is
      not among these.
    command: py-spy dump --native --pid {{ first(place.pids) }}
examples:
  - log: |
      Thread 41 (idle): "MainThread"
      Thread 42 (idle): "MainThread"
          _try_get_data (torch/utils/data/dataloader.py:1251)
          <module> (train.py:80)
    expect: cause
    says: All wait for their data loaders
  - log: |
      Thread 41 (idle): "MainThread"
          <module> (train.py:80)
    expect: silent
