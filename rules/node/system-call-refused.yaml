format: 2
id: system-call-refused
title: The system refused NCCL a thread, CPU or socket
stage: init
effect: ends-process
log:
  thread:
    - 'NCCL WARN Thread creation failed: (?P<reason>.{1,80})'
    - 'Call to pthread_create failed ?: (?P<reason>.{1,80})'
  affinity:
    - 'sched_setaffinity failed(?: with error)? ?: (?P<reason>.{1,80})'
  socket:
    - 'UDS: Binding to socket (?P<path>\S+) failed : (?P<reason>[^(\n]{0,80}\w)'
  connections:
    - '\[Proxy service\] Too many connections \((?P<most>\d+) max'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
role: cause
cases:
  - when: log.kind == 'affinity' and not (known(log.exception) or 'NCCL WARN' in log.text)
    role: silent
  - when: log.kind == 'thread'
    title: NCCL could not start a thread
    message: NCCL could not start a thread{{ on_host }} ({{ log.reason }}).
    fix:
      - text: Raise the limit on processes (ulimit -u, or the container's pids limit), or start fewer loader workers.
        command: ulimit -u; cat /sys/fs/cgroup/pids.max
  - when: log.kind == 'affinity'
    title: NCCL could not move to the CPUs near its GPU
    message: NCCL could not move a thread to the CPUs near its GPU{{ on_host }} ({{ log.reason }}).
    fix:
      - text: Give each task CPUs near its GPU, or bind none (srun --cpu-bind=none), and unset NCCL_IGNORE_CPU_AFFINITY.
      - text: In a sandbox, allow the sched_setaffinity call.
  - when: log.kind == 'socket'
    title: NCCL could not create a local socket
    message: NCCL could not create the local socket {{ log.path }}{{ on_host }} ({{ log.reason }}).
    fix:
      - text: End what is left of earlier jobs, and check that the container may create Unix sockets and write to /tmp.
  - when: log
    confidence: possible
    title: NCCL's proxy has too many connections
    message: >-
      NCCL's helper thread{{ on_host }} reached its limit of {{ log.most }} connections. Something that is not a rank
      may be connecting to its port.
    fix:
      - text: Keep port scanners and health checks away from the job's ports. If there are none, try a newer NCCL.
why: NCCL starts helper threads, binds them to CPUs near the GPU, and opens sockets. Limits and sandboxes can forbid that.
examples:
  - log:
      - 'node1:41:52 [0] proxy.cc:1900 NCCL WARN Thread creation failed: Resource temporarily unavailable'
      - 'node1:41:52 [0] proxy.cc:1900 NCCL WARN Call to pthread_create failed: Resource temporarily unavailable'
    expect: cause
    advises: ulimit -u
  - log:
      - 'node1:41:52 [0] os/linux.cc:600 NCCL WARN sched_setaffinity failed with error: Invalid argument'
      - 'node1:41:52 [0] os/linux_ipcsocket.cc:68 NCCL WARN UDS: Binding to socket /tmp/nccl-socket-0-5a10 failed : Permission denied (13)'
      - 'node1:41:52 [0] proxy.cc:1816 NCCL WARN [Proxy service] Too many connections (577 max)'
    expect: cause
  - log: 'worker: sched_setaffinity failed: Invalid argument'
    expect: silent
