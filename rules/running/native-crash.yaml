format: 2
id: native-crash
title: A process crashed in compiled code
action: fix-code
host_fault: true
effect: ends-process
follows: ends-process
log:
  signal:
    - 'Fatal Python error: (?P<what>Segmentation fault|Bus error|Illegal instruction|Floating.point exception)'
    - '(?P<what>Segmentation fault|Illegal instruction|Floating point exception)(?: +\(core dumped\)|$|: |\.$| \(\d+\)|  )'
    - 'Caught signal (?:4|7|8|11) \((?P<what>[A-Za-z ]+)'
    - '\*\*\* (?P<what>SIGSEGV|SIGILL|SIGFPE|SIGBUS) (?:received|\(@)'
    - 'Segfault encountered'
    - '\]: (?P<what>segfault) at [0-9a-f]+ ip '
    - 'Signal \d+ \((?P<what>SIGSEGV|SIGILL|SIGFPE|SIGBUS)\) received by PID'
    - 'Windows fatal exception: (?P<what>access violation)'
  heap:
    - '(?P<what>double free or corruption|corrupted (?:size vs\. prev_size|double-linked list)|stack smashing detected)'
    - '(?P<what>(?:free|munmap_chunk|malloc|realloc)\(\): (?:invalid|corrupted|double free|unaligned|memory corruption)[a-z ]*)'
  exception:
    - 'terminate called after throwing an instance of .(?P<what>[\w:]+)'
clues:
  explained:
    - 'atchdog thread terminated with exception'
    - 'Watchdog caught collective'
    - 'what\(\): .{0,200}(?:NCCL|nccl|Connection|[tT]imed? ?out|out of memory|gloo|Socket)'
  what:
    - 'what\(\): +(?P<text>.{1,200})'
  in_nccl:
    - 'libnccl(?P<plugin>-[\w-]{1,20})?\.so[.\d]{0,10}\(\S{0,80}\+0x'
let:
  who: ranks(log.rank) or 'A process'
  called_from: {when: log.user_frame, text: ", called from {{ log.user_frame.place }}"}
role: cause
cases:
  - when: "'DataLoader worker' in log.text"
    role: silent
  - for_each: end in job.exits
    let:
      unnamed: {when: known(end.local_rank), text: "Local rank {{ end.local_rank }}", else: A process}
      who: ranks(end.rank) or unnamed
      # 139 is a shell's status for SIGSEGV, and 3221225477 is Windows' for an access violation.
      crashed: end.signal in ['SIGSEGV', 'SIGBUS', 'SIGILL', 'SIGFPE'] or end.code in [139, 3221225477]
    when: crashed and not end.after_failure
    blame: end.rank
    hosts: end.host
    evidence: [end]
    timed: false
    message:
      - "{{ who }} was ended by {{ end.signal or 'a memory fault' }}: it crashed inside a compiled library, with no Python exception."
      - {when: end.signal == 'SIGBUS', text: "A bus error usually means that /dev/shm is full, or that a mapped file changed."}
  - when: log.kind == 'exception' and (clue.explained or startswith(log.what, 'c10::Dist', 'gloo::'))
    role: silent
  - when: log.after_failure or (log.kind == 'signal' and job.exits and all(job.exits.after_failure))
    role: symptom
    confidence: possible
    effect: []
    follows: [ends-process, fails-job]
    message: "{{ who }} crashed while it was going down after an earlier error."
  - when: log.kind == 'exception'
    confidence: possible
    effect: fails-job
    blame: log.rank
    evidence: [clue.what]
    message: "{{ who }} aborted on a C++ exception that nothing caught: {{ clue.what.text or log.what }}"
  - when: log
    blame: log.rank
    message: "{{ who }} crashed inside a compiled library ({{ log.what or 'segmentation fault' }}){{ called_from }}."
  - for_each: rank in probe.baseline.failures
    when: known(rank.signal) and rank.signal not in ['SIGKILL', 'SIGTERM'] and len(probe.remedy) == 0
    confidence: possible
    action: fix-setup
    blame: rank.rank
    hosts: rank.host
    message: >-
      The probe's rank {{ rank.rank }} died of {{ rank.signal }} in stage {{ rank.stage }}. None of your code ran, so the
      fault is in the installed libraries or the machine.
    evidence: [rank]
    fix:
      - when: rank.signal == 'SIGBUS'
        text: Check that /dev/shm has room.
        command: df -h /dev/shm
      - text: Try a fresh environment that holds only torch, without LD_PRELOAD and LD_LIBRARY_PATH.
        command: env -u LD_PRELOAD -u LD_LIBRARY_PATH nccl-doctor probe
why: >-
  A signal such as SIGSEGV ends a process at once, without a traceback. It comes from compiled code: often an extension
  built for another torch or CUDA release, a second copy of a library on the library path, or a bug in a library.
fix:
  - when: clue.in_nccl or has(job.processes.progress, 'init') or (job.stack.launcher == 'mpirun' and not known(job.stack.framework))
    text: >-
      If it crashed in NCCL, run once without plugins. If it still does, upgrade NCCL. A crash in MPI's UCX goes away with
      UCX_TLS=tcp.
    command: NCCL_NET_PLUGIN=none NCCL_DEBUG=INFO YOUR_COMMAND
  - text: Run again with Python's fault handler, which prints the line that was running when the crash came.
    command: export PYTHONFAULTHANDLER=1
  - text: Rebuild compiled extensions (flash-attn, apex, DeepSpeed's ops) against the installed torch, and check the libraries that load.
    command: nccl-doctor scan
examples:
  - log: "ERROR:torch.distributed.elastic.multiprocessing.api:failed (exitcode: -11) local_rank: 1 (pid: 77) of binary: /usr/bin/python"
    expect: cause
    says: Local rank 1 was ended by SIGSEGV
  - log:
      - "Fatal Python error: Segmentation fault"
      - "run.sh: line 4: 77 Segmentation fault      (core dumped) python train.py"
      - "[gpu1:77   :0:77] Caught signal 8 (Floating point exception - integer divide by zero)"
      - "*** SIGSEGV received at time=1700000000 on cpu 3 ***"
      - "!!!!!!! Segfault encountered !!!!!!!"
      - "[ 100.5] python[77]: segfault at 0 ip 00007f00 sp 00007ffd error 4 in libfoo.so"
      - "  traceback : Signal 11 (SIGSEGV) received by PID 77"
      - "Windows fatal exception: access violation"
      - "double free or corruption (!prev)"
      - "free(): invalid pointer"
      - "terminate called after throwing an instance of 'std::out_of_range'\n  what():  vector::_M_range_check"
    expect: cause
  - log: |
      [E ProcessGroupNCCL.cpp:475] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=4, OpType=ALLREDUCE, Timeout(ms)=1800000) ran for 1800001 milliseconds before timing out.
      Fatal Python error: Segmentation fault
    expect: fallout
  - log:
      - "RuntimeError: DataLoader worker (pid 7) is killed by signal: Segmentation fault."
      - "terminate called after throwing an instance of 'std::runtime_error'\n  what():  NCCL error: unhandled system error"
      - "terminate called after throwing an instance of 'c10::Error'\n[E ProcessGroupNCCL.cpp:916] [Rank 0] NCCL watchdog thread terminated with exception: CUDA error: unknown error"
    expect: silent
  # `probe`
  - facts: {probe: {experiments: [{outcome: error, ranks: [{rank: 0, stage: import, outcome: crashed, signal: SIGSEGV}]}]}}
    expect: cause
    says: died of SIGSEGV in stage import
  - log: "Caught signal 11 (Segmentation fault: address not mapped)\n 1 /usr/lib/libnccl.so.2(+0x1a2b) [0x7f00]"
    expect: cause
    advises: without plugins
