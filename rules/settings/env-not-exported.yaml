format: 2
id: env-not-exported
title: A variable never reaches the job
stage: launch
action: fix-code
for_each: checked in scripts, change in checked.assignments if known(change.lost) and known(change.setting.owner)
let:
  name: change.setting.name
  value: change.setting.value or '...'
role: cause
evidence: [change.at, change.job_at]
cases:
  - when: change.lost == 'not-exported'
    message: "{{ name }} is set without export, so it stays in this shell, and the job runs without it."
    fix:
      - text: Export it.
        code: export {{ name }}={{ change.written_value }}
  - when: change.lost == 'subshell'
    message: "{{ name }} is set in a shell of its own, which ends before the job starts and takes the variable with it."
    fix:
      - when: checked.language == 'notebook'
        text: Set it in the kernel, from which every later command inherits it.
        code: "%env {{ name }}={{ value }}"
      - when: checked.language == 'python'
        text: Set it in this process, from which every later command inherits it.
        code: os.environ["{{ name }}"] = "{{ value }}"
      - when: checked.language == 'shell'
        text: Export it in the shell that starts the job, outside any parentheses. Read a file of settings with source.
        code: export {{ name }}={{ change.written_value }}
  - when: change.lost in ['other-command', 'spaced']
    message:
      when: change.lost == 'spaced'
      text: With spaces around =, the shell does not set {{ name }}.
      else: "{{ name }} is set only for the command on its line, which is not the job."
    fix:
      - text: Export it on a line of its own.
        code: export {{ name }}={{ change.written_value }}
  - when: change.lost == 'not-forwarded'
    message: The job is started with a fresh environment, which lacks {{ name }}.
    fix:
      - text: >-
          ssh, sudo, docker, mpirun and srun --export pass on only the variables that they are told to. Name it there,
          or set it directly before the job's command.
        code: env {{ name }}={{ change.written_value }} torchrun ...
  - when: change.lost == 'unused-copy'
    message: "{{ name }} is set in a copy of the environment that the command is not given."
    fix:
      - text: Pass the copy to the call.
        code: subprocess.run(command, env=env)
  - message: "{{ name }} is set as a Python variable, which CUDA never sees."
    fix:
      - text: Set it in the environment, before the first use of CUDA.
        code: os.environ["{{ name }}"] = "{{ value }}"
why: >-
  A program gets a copy of the exported variables of the process that starts it, and nothing else. A plain assignment
  stays in the shell, and a shell that has ended, such as that of a notebook's ! line, leaves nothing behind.
fix:
  - text: Export the variable in the shell that starts the job.
examples:
  - files:
      job.sh: |
        CUDA_VISIBLE_DEVICES=2,3
        torchrun --nproc-per-node 2 train.py
    expect: cause
    line: 1
  - files:
      job.sh: |
        (export NCCL_DEBUG=INFO)
        torchrun train.py
    expect: cause
    says: a shell of its own
  - files:
      job.sh: NCCL_DEBUG=INFO cd work && torchrun train.py
    expect: cause
    says: only for the command on its line
  - files:
      start.py: |
        import os, subprocess
        env = dict(os.environ, NCCL_DEBUG="INFO")
        subprocess.run(["torchrun", "train.py"])
    expect: cause
    says: a copy of the environment
  - files:
      job.sh: |
        set -a
        CUDA_VISIBLE_DEVICES=2,3
        torchrun --nproc-per-node 2 train.py
    expect: silent
  - files:
      job.sh: |
        export NCCL_DEBUG=INFO
        sudo torchrun train.py
    expect: cause
    says: a fresh environment
  - files:
      train.py: |
        import torch
        CUDA_VISIBLE_DEVICES = "1"
        torch.ones(1).cuda()
    expect: cause
    says: as a Python variable
