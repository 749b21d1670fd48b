format: 2
id: late-visible-devices/in-script
title: CUDA_VISIBLE_DEVICES was set too late
for_each: checked in scripts, change in checked.assignments if change.already == 'cuda'
let:
  compares_gpus: matches(change.already_at.code, 'mem_get_info|total_memory')
  and_restart: {when: checked.language == 'notebook', text: ", and restart the kernel"}
role: cause
evidence: [change.at, change.already_at]
cases:
  - when: change.then in ['child', 'maybe-child']
    role: silent
  - when: change.repeats
    effect: [picks-missing-gpu, shares-gpu]
    message: >-
      This line runs more than once. CUDA reads the variable only at its first use ({{ change.already_at.place }}), so
      every later round stays on the first round's GPU.
    fix:
      - text: Leave the variable alone and select the GPU by its number, or start a new process for each GPU.
        code: torch.cuda.set_device(index)
  - effect: [picks-missing-gpu, shares-gpu, crowds-gpu]
    message: >-
      CUDA has already read CUDA_VISIBLE_DEVICES at {{ change.already_at.place }}, so it ignores this line, and the
      process stays on the GPUs that it saw then.
    fix:
      - when: change.per_rank
        text: Remove the line, and have each process select its GPU by its local rank, before init_process_group.
        code: torch.cuda.set_device(local_rank)
      - when: change.per_rank
        text: Or set the variable before that call, and then use cuda:0 in every process.
      - when: not change.per_rank and compares_gpus
        text: To pick a GPU by asking CUDA about them, leave the variable alone and select the one that you found.
        code: torch.cuda.set_device(index)
      - when: not change.per_rank and not compares_gpus
        text: Set the variable before that call{{ and_restart }}.
        code: |
          {{ change.at.code }}
          {{ change.already_at.code }}
      - when: not change.per_rank
        text: Or set the variable in the shell that starts the job.
examples:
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
