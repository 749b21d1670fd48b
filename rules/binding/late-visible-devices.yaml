format: 1
id: late-visible-devices
title: CUDA_VISIBLE_DEVICES was set too late
stage: init
action: fix-code
effect: [ends-process, picks-missing-gpu]
log:
  count:
    - 'device >= 0 && device < (?:static_cast<\w+>\()?num_gpus'
    - '< num_gpus INTERNAL ASSERT FAILED'
    - 'CUDA call failed lazily at initialization with error: (?:CUDA error: )?[Ii]nvalid device'
  guess:
    - 'changing env variable CUDA_VISIBLE_DEVICES after program start'
cases:
  - when: log.kind == 'count'
    role: cause
    confidence: likely
    message: >-
      torch counted the GPUs once, and CUDA later found fewer. That happens when the program changes
      CUDA_VISIBLE_DEVICES after torch, or a library that it imports, has looked at the GPUs.
  - when: log
    role: risk
    confidence: possible
    message: >-
      torch suggests that CUDA_VISIBLE_DEVICES changed after the start. It says so for any unknown CUDA error, so this
      applies only if the program does set the variable.
  # `check`
  - for_each: checked in scripts, change in checked.assignments if change.already == 'cuda'
    when: change.then in ['child', 'maybe-child']
    role: silent
  - for_each: checked in scripts, change in checked.assignments if change.already == 'cuda'
    when: change.repeats
    role: cause
    effect: [picks-missing-gpu, shares-gpu]
    message: >-
      This line runs more than once. CUDA reads the variable only at its first use ({{ change.already_at.place }}), so
      every later round stays on the first round's GPU.
    evidence: [change.at, change.already_at]
    fix:
      - text: Leave the variable alone and select the GPU by its number, or start a new process for each GPU.
        code: torch.cuda.set_device(index)
  - for_each: checked in scripts, change in checked.assignments if change.already == 'cuda'
    role: cause
    confidence: likely
    effect: [picks-missing-gpu, shares-gpu, crowds-gpu]
    message: >-
      CUDA has already read CUDA_VISIBLE_DEVICES at {{ change.already_at.place }}, so it ignores this line, and the
      process stays on the GPUs that it saw then.
    evidence: [change.at, change.already_at]
    fix:
      - when: change.per_rank
        text: Remove the line, and have each process select its GPU by its local rank, before init_process_group.
        code: torch.cuda.set_device(local_rank)
      - when: change.per_rank
        text: Or set the variable before that call, and then use cuda:0 in every process.
      - when: not change.per_rank and matches(change.already_at.code, 'mem_get_info|total_memory')
        text: To pick a GPU by asking CUDA about them, leave the variable alone and select the one that you found.
        code: torch.cuda.set_device(index)
      - when: not change.per_rank and not matches(change.already_at.code, 'mem_get_info|total_memory')
        text: >-
          Set the variable before that call{{ ', and restart the kernel' if checked.language == 'notebook' else '' }}.
        code: |
          {{ change.at.code }}
          {{ change.already_at.code }}
      - when: not change.per_rank
        text: Or set the variable in the shell that starts the job.
  # `run`
  - for_each: watch in watches, process in watch.late_masks[-1:], change in [process.ignored_mask]
    when: not (watch.failed or change.by_library) or watch.shared_gpus or any([known(p.refused) for p in watch.late_masks])
    role: cause
    confidence: certain
    blame: watch.late_masks.rank
    effect: [fails-job, picks-missing-gpu, shares-gpu]
    explains: [device-not-set, masked-device-index]
    message: >-
      {{ change.at.place }} {{ 'removed CUDA_VISIBLE_DEVICES' if change.removed else 'set ' + change.setting.text }},
      but {{ ('`import ' + process.driver_at.module + '` had initialised CUDA' if process.driver_at.module else
      'CUDA had been initialised') + (' at ' if process.driver_at.exact else ' near ') + process.driver_at.place
      if process.driver_at else 'CUDA had been initialised before' }}, so it was ignored. {{ ranks(watch.late_masks.rank)
      or 'The process' }} still {{ pick(unique(watch.late_masks.rank) or 1, 'sees', 'see') }} {{
      'CUDA_VISIBLE_DEVICES=' + process.mask.value if process.mask else 'every GPU' }}.
    evidence:
      - change.at
      - {file: "{{ process.driver_at.file }}", line: "{{ process.driver_at.line }}", text: "{{ process.driver_at.evidence.text }}", note: CUDA read the variable here}
      - process.driver_at.imported_at
    fix:
      - when: known(process.rank)
        text: Leave the variable alone, and have each rank select its GPU instead.
        code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
      - text: >-
          Set the variable in the shell that starts the job, or move {{ change.at.place }} above {{ '`import ' +
          process.driver_at.module + '`' if process.driver_at.module else process.driver_at.place or 'all imports' }}.
          {{ 'In a notebook, restart the kernel first.' if watch.kind == 'self' else '' }}
  - for_each: watch in watches, process in watch.late_masks[-1:], change in [process.ignored_mask]
    role: risk
    confidence: certain
    blame: watch.late_masks.rank
    effect: [hides-gpu, picks-missing-gpu, shares-gpu, crowds-gpu]
    message: >-
      {{ change.at.place }} {{ 'removed CUDA_VISIBLE_DEVICES' if change.removed else 'set ' + change.setting.text }},
      but CUDA had been initialised {{ 'at ' + process.driver_at.place if process.driver_at else 'before' }}, so it was
      ignored.
    evidence: [change.at, process.driver_at, process.driver_at.imported_at]
  - for_each: watch in watches if watch.kind == 'self', process in watch.processes if process.ignored_mask is None
    when: process.mask_is_stale
    role: cause
    confidence: certain
    effect: fails-job
    message: >-
      CUDA_VISIBLE_DEVICES has changed since CUDA was initialised in this process, and CUDA ignores that: it still sees
      {{ plural(process.visible_gpus, 'GPU') }}.
    fix:
      - text: >-
          Restart Python (in a notebook, the kernel), and set the variable before anything else runs, imports included.
why: >-
  CUDA reads CUDA_VISIBLE_DEVICES once, at the first call that needs the driver; torch.cuda.is_available() is enough.
  A later change is ignored by CUDA but not always by torch, so the job runs on the wrong GPUs, or the two disagree on
  how many there are.
fix:
  - text: Set the variable in the shell that starts the job, and remove the assignment from the program.
    command: CUDA_VISIBLE_DEVICES=0,1 python train.py
  - text: >-
      If the program must set it, do so on its first lines, before any other import. In a notebook, restart the
      kernel.
    code: |
      import os
      os.environ["CUDA_VISIBLE_DEVICES"] = "0,1"
      import torch
  - text: If nothing sets it, check for MIG slices or a failed GPU, which give the same error.
    command: nvidia-smi -L
refs:
  - https://github.com/pytorch/pytorch/issues/131650
examples:
  - log:
      - 'RuntimeError: device >= 0 && device < num_gpus INTERNAL ASSERT FAILED at "CUDAContext.cpp":50, please report a bug to PyTorch.'
      - e < num_gpus INTERNAL ASSERT FAILED at "CUDAContext.cpp":50
      - 'torch.cuda.DeferredCudaCallError: CUDA call failed lazily at initialization with error: Invalid device id'
    expect: cause
  - log: 'UserWarning: CUDA initialization: CUDA unknown error - this may be due to an incorrectly set up environment, e.g. changing env variable CUDA_VISIBLE_DEVICES after program start.'
    expect: risk
  - log: '[INFO] [launch.py:184:main] Setting CUDA_VISIBLE_DEVICES=0,1'
    expect: silent
  # `check`
  - files:
      train.py: |
        import os, torch
        device = "cuda" if torch.cuda.is_available() else "cpu"
        os.environ["CUDA_VISIBLE_DEVICES"] = "2"
        torch.ones(1).to(device)
    expect: cause
    line: 3
    says: already read CUDA_VISIBLE_DEVICES at train.py:2
  - files:
      train.py: |
        import os, torch
        for gpu in "01":
            os.environ["CUDA_VISIBLE_DEVICES"] = gpu
            torch.ones(1).cuda()
    expect: cause
    says: runs more than once
  - files:
      train.py: |
        import os, subprocess, torch
        assert torch.cuda.is_available()
        os.environ["CUDA_VISIBLE_DEVICES"] = "2"
        subprocess.run(["python", "worker.py"])
    expect: silent
  # `run`
  - facts:
      watches:
        - exit_status: 0
          processes:
            - rank: 1
              driver_started: true
              driver_at: {file: utils.py, line: 4, text: "GPU = torch.cuda.is_available()", module: utils, imported_at: {file: train.py, line: 2, text: import utils}}
              changes:
                - {setting: {name: CUDA_VISIBLE_DEVICES, value: "1"}, after_driver: true, at: {file: train.py, line: 31}}
    expect: cause
    ranks: [1]
    line: 31
    says: train.py:31 set CUDA_VISIBLE_DEVICES=1, but `import utils` had initialised CUDA at utils.py:4, so it was ignored
  - facts:
      watches:
        - exit_status: 1
          processes:
            - changes:
                - {setting: {name: CUDA_VISIBLE_DEVICES, value: "1"}, after_driver: true, at: {file: train.py, line: 31}}
    expect: risk
  - facts:
      watches:
        - {kind: self, processes: [{driver_started: true, visible_gpus: 8, mask_is_stale: true}]}
    expect: cause
    says: still sees 8 GPUs
  - facts:
      watches:
        - exit_status: 0
          processes:
            - pid: 10
              changes:
                - {setting: {name: CUDA_VISIBLE_DEVICES, value: "1"}, after_driver: true, at: {file: launch.py, line: 9}}
            - {pid: 11, parent: 10, started: 5, start_mask: "1"}
    expect: silent
