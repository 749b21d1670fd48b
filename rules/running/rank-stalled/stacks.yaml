format: 2
id: rank-stalled/stacks
title: A rank is somewhere else while the others wait
for_each: hang in job.hangs
let:
  odd: first(hang.absent_locations)
  in_loader: any(matches(frame.file, 'data/dataloader\.py$') for frame in odd.frames)
when: hang.from_stacks and hang.absent_locations and not (hang.absent_died or hang.absent_finished)
role: cause
blame: hang.absent
affected: hang.victims
evidence: hang.lines
message:
  - In these stacks, {{ hang.whereabouts }}.
  - {when: in_loader, text: "The odd one is waiting for its data loader."}
cases:
  - when: odd.processes < sum(hang.locations.processes) / 2 or not hang.snapshot
  - confidence: possible
fix:
  - when: in_loader
    text: >-
      Dump the loader's workers too: one is stuck in reading or in a lock, or has died. To test that, run with
      num_workers=0.
    command: py-spy dump --subprocesses --pid {{ hang.absent_pid }}
  - text: >-
      Find out why {{ odd.who }} {{ pick(odd.processes, 'does', 'do') }} not get past {{ odd.at.place }}. Look for work or
      an `if` that the others do not have: every rank must call every collective.
  - when: hang.snapshot
    text: This is one moment. Dump again after a minute, to see that nothing has moved.
    command: py-spy dump --native --pid {{ hang.absent_pid }}
examples:
  - log: |
      Thread 41 (active): "MainThread"
          all_reduce (torch/distributed/distributed_c10d.py:2806)
          <module> (train.py:88)
      Thread 42 (idle): "MainThread"
          _try_get_data (torch/utils/data/dataloader.py:1251)
          <module> (train.py:80)
    expect: cause
    says: process 41 waits in all_reduce at train.py:88; process 42 is at train.py:80
    advises: --subprocesses --pid 42
  - log: |
      [rank0]: Thread 0x00007f01 (most recent call first):
      [rank0]:   File "/app/train.py", line 88 in <module>
      [rank1]: Thread 0x00007f02 (most recent call first):
      [rank1]:   File "/app/train.py", line 88 in <module>
      [rank2]: Thread 0x00007f03 (most recent call first):
      [rank2]:   File "/app/train.py", line 12 in save
      [rank2]:   File "/app/train.py", line 95 in <module>
    expect: cause
    ranks: [2]
  - log: |
      Thread 41 (active): "MainThread"
          <module> (train.py:88)
      Thread 42 (active): "MainThread"
          <module> (train.py:80)
    expect: silent
