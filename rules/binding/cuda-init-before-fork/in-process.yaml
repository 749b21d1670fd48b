format: 2
id: cuda-init-before-fork/in-process
title: CUDA was started before the process forked
for_each: watch in watches, process in watch.processes
let:
  start: process.driver_at
  fork: process.forked_at
  use: process.used_after_fork
  initialised: {when: start.module, text: "`import {{ start.module }}` initialised CUDA", else: CUDA was initialised}
  at_line: {when: start, text: " at {{ start.place }}"}
  parent_rank: "[other.rank for other in watch.processes if other.pid == process.parent]"
role: cause
confidence: certain
cases:
  - when: known(use)
    blame: process.rank if known(process.rank) else parent_rank
    message: >-
      {{ initialised }}{{ at_line }}, then {{ fork.place or 'the process' }} forked, so the child could not use CUDA at
      {{ use.place }}.
    evidence:
      - {file: "{{ start.file }}", line: "{{ start.line }}", text: "{{ start.evidence.text }}", note: CUDA is initialised}
      - {file: "{{ fork.file }}", line: "{{ fork.line }}", text: "{{ fork.evidence.text }}", note: the process forks}
      - {file: "{{ use.file }}", line: "{{ use.line }}", text: "{{ use.evidence.text }}", note: the child needs CUDA}
  - when: watch.kind == 'self' and process.driver_inherited
    effect: fails-job
    message: This process was forked from one that had initialised CUDA, so it cannot use CUDA.
examples:
  - facts:
      watches:
        - processes:
            - driver_inherited: true
              driver_at: {file: train.py, line: 4}
              forked_at: {file: train.py, line: 20}
              used_after_fork: {file: train.py, line: 9}
    expect: cause
    line: 4
    says: CUDA was initialised at train.py:4, then train.py:20 forked
  - facts:
      watches: [{kind: self, processes: [{driver_inherited: true}]}]
    expect: cause
  - facts:
      watches: [{processes: [{driver_started: true, forks_after_driver: 4}]}]
    expect: silent
