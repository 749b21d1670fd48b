format: 2
id: host-out-of-memory
title: The host ran out of RAM
host_fault: false
effect: [ends-process, hangs-until-killed]
log:
  killed:
    - '[oO]ut of memory: Kill(?:ed)? process (?P<victim>\d+) \((?P<name>[^)]+)\)'
    - 'Detected \d+ oom[-_]kill event'
    - 'error: (?P<node>[^ :]+): tasks? (?P<tasks>[\d,-]+): Out Of Memory'
    - '\bOOMKilled\b(?!.?: false)'
    - 'invoked oom-killer'
    - 'oom-kill:constraint=CONSTRAINT_'
    - '(?:[eE]xceeded (?:job|step) memory limit|exceeded memory limit \(|TERM_MEMLIMIT|job killed: [pv]?mem)'
    - 'killed due to (?:the node running low on memory|memory pressure)'
    - 'has exceeded memory allocation on node (?P<node>[\w.-]+)|Cgroup mem(?:sw)? limit exceeded'
    - 'The node was low on resource: memory'
    - '\bOUT_OF_ME(?:MORY +|\+ +)0:125'
  refused:
    - 'DefaultCPUAllocator: (?:can.t allocate memory|not enough memory)'
    - 'OSError: \[Errno 12\] Cannot allocate memory'
    - '^(?:[\w.]*_Array)?MemoryError(?:$|: Unable to allocate|: std::bad_alloc|\n)'
    - 'instance of .std::bad_alloc'
    - 'WARN Failed to malloc \d+ bytes|WARN malloc of \d+ bytes failed|malloc\(size=\d+\) returned null'
let:
  victim: {when: log.victim, text: "Process {{ log.victim }} ({{ log.name }})", else: A process of the job}
  named_ranks: "[process.rank for process in job.processes if process.pid == int(log.victim)]"
  killed_ranks: "[end.rank for end in job.exits if end.signal == 'SIGKILL' and not end.by_launcher]"
  # A task of srun need not be a rank, but it is if that rank alone does not wait.
  silent_task: "[first(hang.unseen) for hang in job.hangs if len(hang.unseen) == 1 and str(first(hang.unseen)) == log.tasks]"
  who: ranks(log.rank) or 'A process'
  at_line: {when: log.user_frame, text: ", at {{ log.user_frame.place }}"}
role: cause
cases:
  - when: log.kind == 'killed'
    confidence: certain
    timed: false
    blame: named_ranks + killed_ranks + silent_task
    hosts: log.node
    message: "{{ victim }} was killed because {{ log.node or 'the host' }} or the job's memory limit had no RAM left. This is CPU memory, not GPU memory."
  - when: log.kind == 'refused'
    blame: log.rank
    effect: ends-process
    message: "{{ who }} asked for more RAM than the host would give{{ at_line }}. This is CPU memory, not GPU memory."
why: >-
  Each rank is a process with its own copy of whatever it loads, and each DataLoader worker may copy more. Eight ranks
  that each read a checkpoint on the CPU need eight times its size. When the limit is reached the kernel kills one
  process, and the other ranks lose their peer.
fix:
  - text: >-
      Use less RAM: load weights straight to the GPU or with `mmap=True`, lower `num_workers`, and stream the data. If it
      dies only after hours, look for a list that grows with every step.
  - text:
      when: job.stack.scheduler
      text: Or ask for more memory, with `{{ job.stack.scheduler_words.memory_option }}`.
      else: Or give the job more memory, by raising the limit of its scheduler or its container.
examples:
  - log: |
      srun: error: gpu2: task 1: Out Of Memory
      [rank0]:[E ProcessGroupNCCL.cpp:523] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600010 milliseconds before timing out.
      [rank2]:[E ProcessGroupNCCL.cpp:523] [Rank 2] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600010 milliseconds before timing out.
    expect: cause
    ranks: [1]
  - log:
      - "[ 100.5] Memory cgroup out of memory: Killed process 77 (python) total-vm:100kB"
      - "slurmstepd: error: Detected 2 oom_kill events in StepId=12.0. Some of the step tasks have been OOM Killed."
      - "srun: error: gpu2: task 0: Out Of Memory"
      - "      Reason:       OOMKilled"
      - "[ 100.5] python invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0"
      - "[ 100.5] oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),task=python,pid=77"
      - "slurmstepd: error: Exceeded job memory limit"
      - "ray.exceptions.OutOfMemoryError: Task was killed due to the node running low on memory."
      - "Job 12 has exceeded memory allocation on node gpu2"
      - "Message: The node was low on resource: memory."
      - "12.batch  batch  OUT_OF_ME+    0:125"
      - "RuntimeError: [enforce fail at alloc_cpu.cpp:117] err == 0. DefaultCPUAllocator: can't allocate memory: you tried to allocate 9000000000 bytes."
      - "OSError: [Errno 12] Cannot allocate memory"
      - "numpy.core._exceptions._ArrayMemoryError: Unable to allocate 90.0 GiB for an array"
      - "terminate called after throwing an instance of 'std::bad_alloc'"
    expect: cause
  - log:
      - "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"
      - '"OOMKilled": false,'
    expect: silent
  - log: 'node1:41:52 [0] include/alloc.h:48 NCCL WARN Failed to malloc 17179869184 bytes'
    expect: cause
