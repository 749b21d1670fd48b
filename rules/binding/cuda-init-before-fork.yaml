format: 2
id: cuda-init-before-fork
title: CUDA was started before the process forked
stage: init
action: fix-code
effect: [ends-process, hides-gpu]
log:
  named:
    - 'Cannot re-?initialize CUDA in forked|CUDA with multiprocessing, you must use the .spawn'
    - 'create new processes if CUDA is already initialized'
    - 'CUDA has been initialized before the .?notebook_launcher'
    - 'Could not start distributed process. Libraries known to initialize'
    - 'To launch a multi-GPU training from your notebook, (?:you need to avoid|the .?Accelerator)'
  code:
    - 'CUDA error: initialization error|cuda runtime error \(3\) ?: initialization error|cudaErrorInitializationError|(?:Cuda|HIP) failure:? (?:\d{1,3} )?.?initialization error'
    - 'error=3 : initialization error'
let:
  on_host: {when: known(log.host), text: " on {{ log.host }}"}
role: cause
cases:
  - when: log.kind == 'named'
    confidence: certain
    message: A forked process tried to use CUDA, which its parent had already started. A fork cannot inherit CUDA.
  - when: matches(log.text, 'Cuda failure')
    confidence: possible
    message: >-
      CUDA would not start inside NCCL{{ on_host }}. The process was forked after its parent had used CUDA, or the
      driver is in a bad state.
  - when: log
    message: >-
      CUDA reported an initialization error. This is what a forked process, such as a DataLoader worker, gets when it
      touches a GPU tensor of its parent.
  - for_each: checked in scripts, fork in checked.forks
    let:
      forks: {when: fork.by_default, text: forks (the default on Linux before Python 3.14), else: forks}
    effect: ends-process
    cases:
      - when: fork.assumed
        role: risk
        message: >-
          If an option makes {{ fork.how }} fork, its child uses CUDA at {{ fork.child_at.place }} and fails, because CUDA
          was initialised at {{ fork.parent_at.place }}. With the default options it does not.
      - message: >-
          {{ fork.how }} {{ forks }} after CUDA was initialised at {{ fork.parent_at.place }}, and the child uses CUDA at
          {{ fork.child_at.place }}. It will fail with "Cannot re-initialize CUDA in forked subprocess".
    evidence: [fork.at, fork.parent_at, fork.child_at]
    fix:
      - when: fork.how == 'DataLoader'
        text: Return CPU tensors from the dataset and from collate_fn, and move each batch in the training loop.
        code: batch = batch.to(device)
      - when: fork.how == 'notebook_launcher'
        text: Move all GPU work, that line included, into the function that is launched, and restart the kernel.
      - when: fork.how not in ['DataLoader', 'notebook_launcher', 'os.fork']
        text: Start the children with spawn. Name it before they are made, and wherever "fork" is named now.
        code: |
          if __name__ == "__main__":
              multiprocessing.set_start_method("spawn")
      - when: fork.how not in ['DataLoader', 'notebook_launcher']
        text: "{{ 'Keep' if fork.how == 'os.fork' else 'Or keep' }} CUDA out of the parent until the children exist."
why: >-
  A fork copies the process but not its connection to the GPU driver, and the copy cannot make a new one. Even
  torch.cuda.is_available() in the parent, or in a library that it imports, is enough.
fix:
  - text: Start the workers with spawn, or with torchrun. For vLLM set VLLM_WORKER_MULTIPROC_METHOD=spawn.
    code: torch.multiprocessing.set_start_method("spawn")
  - text: >-
      Or keep CUDA out of the parent until the workers exist. In a notebook, restart the kernel and move all GPU work
      into the training function.
  - text: In a Dataset, return CPU tensors, and move each batch to the GPU in the training loop.
examples:
  - log:
      - 'RuntimeError: Cannot re-initialize CUDA in forked subprocess.'
      - "RuntimeError: Lightning can't create new processes if CUDA is already initialized."
      - 'RuntimeError: CUDA has been initialized before the `notebook_launcher` could create a forked subprocess.'
      - 'ValueError: To launch a multi-GPU training from your notebook, you need to avoid running any instruction using `torch.cuda` in any cell.'
      - 'RuntimeError: CUDA error: initialization error'
      - node1:41:52 [0] init.cc:263 NCCL WARN Cuda failure 'initialization error'
    expect: cause
  - log: 'WARNING We must use the `spawn` multiprocessing start method. Reasons: CUDA is initialized'
    expect: silent
  - log: 'THCudaCheck FAIL file=THCGeneral.cpp line=47 error=3 : initialization error'
    expect: cause
  - log: 'RuntimeError: Could not start distributed process. Libraries known to initialize CUDA upon import have been imported already.'
    expect: cause
  - files:
      train.py: |
        import multiprocessing, torch
        def work():
            torch.ones(1).cuda()
        assert torch.cuda.is_available()
        multiprocessing.Process(target=work).start()
    expect: cause
    line: 5
  - files:
      train.py: |
        import os, torch
        assert torch.cuda.is_available()
        workers = int(os.environ.get("WORKERS", 0))
        list(torch.utils.data.DataLoader(rows, num_workers=workers, collate_fn=lambda rows: torch.stack(rows).cuda()))
    expect: risk
  - files:
      train.py: |
        import multiprocessing, torch
        def work():
            torch.ones(1).cuda()
        assert torch.cuda.device_count()
        multiprocessing.Process(target=work).start()
    expect: silent
