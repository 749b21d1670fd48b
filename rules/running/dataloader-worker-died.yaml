format: 2
id: dataloader-worker-died
title: A DataLoader worker died
effect: ends-process
follows: [ends-process, kills-job]
log:
  signal:
    - 'DataLoader worker \(pid \d+\) is killed by signal: (?P<signal>[A-Za-z ]{1,40}\w)'
    - 'Unexpected (?P<signal>segmentation fault|floating-point exception) encountered in worker'
  gone:
    - 'DataLoader worker \(pid(?:\(s\))? [\d, ]+\) exited unexpectedly'
clues:
  shared_memory:
    - 'insufficient shared memory|out of shared memory'
let:
  owner: ranks(log.rank) or 'the job'
role: cause
blame: log.rank
cases:
  - when: log.signal == 'Bus error' or clue.shared_memory
    role: silent
  - when: log.after_failure or log.aside == 'ignored' or log.signal in ['Terminated', 'Hangup', 'Interrupt']
    role: symptom
    confidence: possible
    effect: []
    follows: [ends-process, kills-job, fails-job]
    blame: "[]"
    action: get-evidence
    message: A DataLoader worker of {{ owner }} was stopped by a signal as the job went down.
    fix:
      - text: Look for an earlier error, and ask the scheduler why the job ended.
  - when: log.signal == 'Killed'
    explains: [killed-by-signal]
    message: >-
      A DataLoader worker of {{ owner }} was killed with SIGKILL. Most often the kernel did that, because the host or the
      job's limit ran out of RAM (not GPU memory).
  - when: log.kind == 'signal'
    action: fix-code
    explains: [native-crash]
    message: A DataLoader worker of {{ owner }} crashed ({{ log.signal }}) in compiled code, such as an image or video decoder.
    fix:
      - text: Run once with `num_workers=0` and Python's fault handler, which shows the line and lets you find the sample.
        command: export PYTHONFAULTHANDLER=1
      - text: If it only crashes in workers, a library does not survive the fork. Pass `multiprocessing_context="spawn"`.
  - when: log
    message: A DataLoader worker of {{ owner }} vanished without an exception. Most often it was killed for want of RAM or of shared memory.
why: >-
  Each rank starts `num_workers` processes that read its data. Each holds batches of its own, and gradually a copy of the
  data set's Python objects. When one of them dies, its rank raises an error, and the other ranks lose their peer.
fix:
  - text:
      - Use less RAM for loading, with a lower
      - {when: "job.stack.framework == 'trainer'", text: "`dataloader_num_workers`,", else: "`num_workers` or `prefetch_factor`,"}
      - or ask for more memory. If it dies only after hours, keep the data set's index in arrays, not in Python lists.
  - text: See whether the kernel's OOM killer did it, and whether /dev/shm has room.
    command: sudo dmesg -T | grep -i 'killed process'; df -h /dev/shm
examples:
  - log: |
      [rank3]: RuntimeError: DataLoader worker (pid 7) is killed by signal: Killed.
      [rank3]: RuntimeError: DataLoader worker (pid(s) 7) exited unexpectedly
    expect: cause
    ranks: [3]
    says: SIGKILL
  - log:
      - "ERROR: Unexpected segmentation fault encountered in worker."
      - "RuntimeError: DataLoader worker (pid(s) 7, 8) exited unexpectedly"
    expect: cause
  - log: "RuntimeError: DataLoader worker (pid 7) is killed by signal: Terminated."
    expect: symptom
  - log: "RuntimeError: DataLoader worker (pid 7) is killed by signal: Bus error. It is possible that dataloader's workers are out of shared memory."
    expect: silent
