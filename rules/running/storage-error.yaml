format: 2
id: storage-error
title: The file system failed
action: retry
effect: ends-process
log:
  - '(?P<what>Stale (?:NFS )?file handle)(?:: .(?P<path>[^''"]{1,300}))?'
  - '(?:\[Errno (?:5|107|108|121)\] |\(os error 5\)|IoError.{0,60})(?P<what>Input/output error|Transport endpoint is not connected|Cannot send after transport endpoint shutdown|Remote I/O error)(?:: .(?P<path>[^''"]{1,300}))?'
let:
  who: ranks(logs.rank) or 'The job'
  target: {when: log.path, text: "{{ log.path }}", else: a file}
  at_line: {when: log.user_frame, text: " (at {{ log.user_frame.place }})"}
  in_cache: matches(log.path or '', 'triton|inductor|\.cache') or any([matches(file, '/triton/|_inductor') for file in log.frames.file])
role: cause
cases:
  - when: log.level in ['warning', 'info'] or log.aside or job.finished
    role: risk
    action: none
    message: "{{ who }} got \"{{ log.what }}\" for {{ target }}, and went on."
  - when: log
    blame: log.rank
    message: "{{ who }} got \"{{ log.what }}\" for {{ target }}{{ at_line }}. That comes from the file system, not from NCCL."
why: >-
  On a shared file system such as NFS or Lustre, a file can be replaced by another host while it is open, and a server or
  a mount can fail for a moment. The rank that meets this stops, and the others lose their peer.
fix:
  - when: in_cache
    text: Give each host a cache on its own disk, so that ranks do not replace each other's files.
    command: export TRITON_CACHE_DIR=/tmp/triton-$USER TORCHINDUCTOR_CACHE_DIR=/tmp/inductor-$USER
  - text: Run the job again from its last checkpoint. If this recurs, check the mount on that host and tell the storage's administrators.
    command: sudo dmesg -T | grep -iE 'nfs|lustre|gpfs|i/o error'
  - text: Let only one rank write each file on the shared file system, and copy data that is read often to a local disk.
examples:
  - log: "[rank5]: OSError: [Errno 116] Stale file handle: '/home/ann/.triton/cache/a.json'"
    expect: cause
    ranks: [5]
    advises: TRITON_CACHE_DIR
  - log: "OSError: [Errno 5] Input/output error: '/data/shard-7'"
    expect: cause
  - log: "WARNING: retrying after [Errno 116] Stale file handle"
    expect: risk
  - log: "gpu1:7:9 [0] misc/ibvwrap.cc:1 NCCL WARN Call to ibv_reg_mr failed with error Input/output error"
    expect: silent
