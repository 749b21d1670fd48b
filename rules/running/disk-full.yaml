format: 2
id: disk-full
title: A disk or quota is full
effect: ends-process
log:
  full:
    - '(?P<what>No space left on device|Disk quota exceeded)(?:: .(?P<path>[^''"]{1,300}))?'
    - 'Not enough (?:free )?disk space|database or disk is full'
    - 'low on resource: ephemeral-storage|ephemeral local storage usage exceeds|exceeded (?:its )?jobfs'
  write:
    - 'PytorchStreamWriter failed writing file'
    - 'inline_container\.cc:\d+\] \. unexpected pos \d+ vs \d+'
let:
  who: ranks(logs.rank) or 'The job'
  target: {when: log.path, text: "{{ log.path }}", else: a file}
  at_line: {when: log.user_frame, text: " (at {{ log.user_frame.place }})"}
  is_other_resource: matches(log.text, '/dev/shm|</torch_|NCCL|[sS]hared memory|posix_fallocate|inotify|ibv_') or last(log.frames).function == '__init__' and endswith(last(log.frames).file, 'synchronize.py')
role: cause
cases:
  - when: is_other_resource
    role: silent
  - when: log.level in ['warning', 'info'] or log.aside or job.finished
    role: risk
    message: "{{ who }} could not write {{ target }} for want of space, and went on. Output may be missing."
  - when: log.kind == 'full'
    confidence: certain
    message: "{{ who }} could not write {{ target }}{{ at_line }}: {{ log.what or 'there is no space left' }}."
  - when: log
    message: "{{ who }} could not finish writing a checkpoint{{ at_line }}. Nearly always the disk or the quota is full."
why: >-
  Checkpoints, caches and logs grow until a file system or a quota is full. The rank that writes next fails, and the
  others then lose their peer or time out. The last checkpoint may be cut short.
fix:
  - text: Free disk space, or write to a larger file system. Check the quota too, for bytes and for files.
    command: df -h {{ log.path or '.' }}; quota -s
  - text:
      - Keep fewer checkpoints
      - {when: "job.stack.framework == 'trainer'", text: (`save_total_limit`)}
      - {when: "job.stack.framework == 'lightning'", text: (`save_top_k`)}
      - and move caches out of the home folder and /tmp, with HF_HOME, TRITON_CACHE_DIR and TMPDIR.
examples:
  - log: "[rank0]: OSError: [Errno 28] No space left on device: '/out/step-9.pt'"
    expect: cause
    says: Rank 0 could not write /out/step-9.pt
  - log:
      - "OSError: [Errno 122] Disk quota exceeded"
      - "OSError: Not enough disk space. Needed: 90 GiB"
      - "Message: The node was low on resource: ephemeral-storage."
      - "RuntimeError: [enforce fail at inline_container.cc:778] . PytorchStreamWriter failed writing file data/9: file write failed"
      - "RuntimeError: [enforce fail at inline_container.cc:603] . unexpected pos 4096 vs 4000"
    expect: cause
  - log: "WARNING: could not write the cache: No space left on device"
    expect: risk
  - log: "RuntimeError: unable to write to file </torch_4121_3650_2>: No space left on device (28)"
    expect: silent
