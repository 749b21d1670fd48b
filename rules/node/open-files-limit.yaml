format: 2
id: open-files-limit
title: The process ran out of file descriptors
stage: init
effect: ends-process
log:
  plain:
    - 'Too many open files|too many open files'
  disguised:
    - 'received 0 items of ancdata'
    - '\[Proxy Service(?: UDS)?\] Poll failed: Invalid argument'
    - 'UDS: Socket creation error : 24\b'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  who: ranks(sorted(unique(logs.rank))) or 'A process'
  is_advice: matches(log.text, 'can cause|may (cause|lead|result)|[Ii]f you |[Tt]o avoid')
cases:
  - when: not known(log.exception) and (job.finished or is_advice)
    role: risk
    message: The limit on open files is low{{ on_host }}, and a large job may reach it.
  - role: cause
    explains: [port-in-use, shm-too-small, shm-segment-missing, ib-device-open-failed]
    message:
      when: log.kind == 'plain'
      text: "{{ who }} reached the limit on open files and sockets{{ on_host }}."
      else: A call failed{{ on_host }} in the way that it does when a process has reached its limit on open files.
  - for_each: machine in machines
    let:
      limit: machine.limits.open_files
      job_size: max(machine.launch.world_size or 0, (machine.local_ranks or 0) * (machine.launch.nnodes or 1))
    when: 0 <= limit < max(1024, 2 * job_size)
    role: risk
    title: A process may open too few files
    message: >-
      A process may open only {{ limit }} files and sockets. NCCL needs hundreds, and rank 0 needs more for every rank
      of the job.
    evidence: [{file: limits, text: "ulimit -n: {{ limit }}"}]
    why: >-
      Every connection counts as an open file. At the limit, NCCL reports "Too many open files", or prints one warning
      and hangs.
    fix:
      - when: machine.limits.open_files_hard > limit
        text: Raise the limit in the job script.
        command: ulimit -n {{ min(machine.limits.open_files_hard, 65536) }}
      - text: >-
          For a higher ceiling, use --ulimit nofile=65536 for a container, or have nofile raised in
          /etc/security/limits.conf.
why: >-
  Every socket, shared memory segment and tensor from a DataLoader worker takes a file descriptor. The usual limit of
  1,024 is too low for a large job, above all on the master, which holds a connection for each rank.
fix:
  - text: Raise the limit where the job starts. For Docker, add --ulimit nofile=131072.
    command: ulimit -n "$(ulimit -Hn)"
  - text: >-
      If it happens only after a while, something leaks: batches kept in a list without .clone(), or groups made in a
      loop.
  - text: For DataLoader workers, share tensors by name.
    code: torch.multiprocessing.set_sharing_strategy("file_system")
    cost: A killed job can leave files in /dev/shm.
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/runtime_and_mpi_issues.rst
examples:
  - log:
      - 'node1:41:52 [0] misc/socket.cc:420 NCCL WARN Call to accept failed : Too many open files'
      - 'OSError: [Errno 24] Too many open files'
      - 'RuntimeError: received 0 items of ancdata'
      - 'node1:41:52 [0] proxy.cc:1648 NCCL WARN [Proxy Service] Poll failed: Invalid argument'
      - 'node1:41:52 [0] misc/ipcsocket.cc:30 NCCL WARN UDS: Socket creation error : 24'
    expect: cause
  - log: 'WARNING Found ulimit of 1024. This can cause fd limit errors like `OSError: [Errno 24] Too many open files`.'
    expect: risk
  - log: open files                      (-n) 1024
    expect: silent
  - facts: {machines: [{launch: {nproc: 8, nnodes: 128}, limits: {open_files: 1024, open_files_hard: 524288}}]}
    expect: risk
    says: only 1024 files
  - facts: {machines: [{launch: {nproc: 8, nnodes: 2}, limits: {open_files: 1024}}]}
    expect: silent
