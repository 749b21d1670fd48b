format: 2
id: port-in-use
title: The master port is already taken
stage: rendezvous
effect: ends-process
log:
  fatal:
    - 'server socket has failed to listen on any local network address(?:\. port: (?P<port>\d{1,5}))?'
    - 'Error: The server socket has failed to bind.{0,100}EACCES'
    - 'RuntimeError: Address already in use|EADDRINUSE'
    - 'Tried to launch distributed communication on port .?(?P<port>\d+)'
    - 'Call to bind failed ?: Address already in use|bind: Address already in use'
  one:
    - 'server socket has failed to (?:bind to|listen on) \S+:(?P<port>\d+) \((?:errno|system error): (?:98|48|10048)'
  any:
    - '[Aa]ddress already in use'
    - 'Only one usage of each socket address'
  stranger:
    - 'Stop_waiting response is expected'
    - 'Ping failed, invalid value returned from server'
clues:
  port:
    - 'server socket has failed to (?:bind to|listen on) \S+:(?P<port>\d+) \('
  foreign:
    - 'server socket has failed to bind to .{0,80}(?:Cannot assign requested address|Permission denied)'
    - 'name: EACCES, message: permission denied'
let:
  port: log.port or clue.port.port
  the_port: {when: port, text: "Port {{ port }}", else: The master port}
  taken: {when: log.host, text: "taken on {{ log.host }}", else: taken}
  listen: {when: log.host, text: "listen on {{ log.host }}", else: listen}
role: cause
cases:
  - when: matches(log.text, 'NCCL INFO|ras/client_support') or (log.kind == 'any' and not known(log.exception))
    role: silent
  # With the c10d rendezvous every agent on the master's host tries to be the server, and the losers carry on as clients.
  - when: log.kind == 'one' or (not known(log.exception) and (job.finished or job.connected))
    role: risk
    message: >-
      A process could not listen on port {{ port or 'MASTER_PORT' }}. That is harmless if another launcher of this job
      has it, and fatal if a different job does.
  - when: log and clue.foreign
    title: The master cannot listen on its address
    message: "Rank 0 may not listen on this address or port: the address is not one of its own, or the port is below 1024."
    fix:
      - text: Set MASTER_ADDR to an address of the machine with node rank 0, and MASTER_PORT to a port above 1024.
  - when: log.kind == 'any'
    message: A server of this job could not {{ listen }}, because another process has its port.
  - when: log.kind == 'stranger'
    confidence: possible
    message: >-
      Something answered at the master's port, but not as this job's store does. Another program or a proxy has the
      port, or the master runs another release of torch.
  # One failure can be printed twice, as a launcher's summary does.
  - when: log and sum([hit.count for hit in logs if hit.kind == 'fatal' and hit.exception]) > 2
    message: >-
      {{ the_port }} is {{ taken }}, and several processes failed to listen on it. Only rank 0 should try, so each may
      have been started as a job of its own.
    fix:
      - text: Start one torchrun for each node, with no mp.spawn inside it. Under Slurm, that is one task a node.
        command: srun --ntasks-per-node=1 torchrun ...
      - text: If these are separate jobs or tries, give each a free port. On one machine, torchrun --standalone picks one.
        command: torchrun --master-port=29517 train.py
  - when: log
    message: "{{ the_port }} is {{ taken }}. Another job has it, an earlier run is still alive, or two processes of this job both act as rank 0."
  - for_each: machine in machines if machine.launch.port_taken and not machine.launch.job_is_running
    let:
      launch: machine.launch
      holder: launch.port_holder
      by_holder: {when: holder, text: ", by process {{ holder.pid }} ({{ holder.name or 'no name' }})"}
      in_use: {when: holder, text: "in use by process {{ holder.pid }}", else: in use}
    evidence: machine.setting['MASTER_PORT']
    why: >-
      The first rank listens on this port for the others. If it is taken, the job stops with "address already in use",
      or its ranks join another job.
    cases:
      # Only rank 0 listens.
      - when: launch.master.is_local is False or 0 < launch.rank < (launch.world_size or launch.rank + 1)
        role: silent
      - when: "'MASTER_PORT' in machine.env"
        confidence: certain
        title: The master port is taken
        message: MASTER_PORT={{ launch.port }} is already in use on this machine{{ by_holder }}.
        fix:
          - when: holder
            text: If process {{ holder.pid }} is left over from a job of yours, stop it.
            command: ps -fp {{ holder.pid }}
          - text: Choose another port, the same on every machine.
            command: export MASTER_PORT={{ launch.port % 60000 + 1 }}
          - text: On one machine, torchrun --standalone finds a free port by itself.
      - when: machine.visible_gpus
        role: risk
        title: torchrun's default port is taken
        message: Port {{ launch.port }} is {{ in_use }}. A job that names no other port may fail to start.
        fix:
          - text: Name another port, or on one machine let torchrun find a free one.
            command: torchrun --standalone --nproc-per-node {{ machine.visible_gpus }} train.py
  - when: probe.meeting.problem == 'port-taken'
    confidence: certain
    hosts: probe.meeting.hostname
    message: Port {{ probe.meeting.port }} is taken on {{ probe.meeting.hostname }}, so the other hosts cannot meet there.
    fix:
      - text: Choose another port on every host, or stop what holds this one if it is a leftover of yours.
        command: ss -ltnp
why: >-
  Rank 0 listens on MASTER_PORT (29500 by default) so that the other ranks can find it. Only one process on a machine
  can listen on a port.
fix:
  - text: Give this job a port of its own. On one machine, torchrun --standalone picks a free one.
    command: torchrun --master-port=29517 train.py
  - text: See who has the port, and stop it if it is a leftover of yours.
    command: ss -ltnp
  - text: 'Use one launcher only: one torchrun for each node, and no mp.spawn inside it.'
examples:
  - log: |
      1: RuntimeError: The server socket has failed to listen on any local network address. useIpv6: 0, code: -98, name: EADDRINUSE
      2: RuntimeError: The server socket has failed to listen on any local network address. useIpv6: 0, code: -98, name: EADDRINUSE
      3: RuntimeError: The server socket has failed to listen on any local network address. useIpv6: 0, code: -98, name: EADDRINUSE
    expect: cause
    says: several processes failed to listen
  - log: 'torch.distributed.DistNetworkError: The server socket has failed to bind. port: 80, useIpv6: false, code: -13, name: EACCES, message: permission denied'
    expect: cause
    says: below 1024
  - log: 'torch.distributed.DistNetworkError: The server socket has failed to listen on any local network address. port: 29500, useIpv6: false, code: -98, name: EADDRINUSE, message: address already in use'
    expect: cause
    says: Port 29500
  - log: |
      [W socket.cpp:426] [c10d] The server socket has failed to bind to [::]:80 (errno: 13 - Permission denied).
      RuntimeError: The server socket has failed to listen on any local network address.
    expect: cause
    says: may not listen
  - log:
      - 'RuntimeError: Address already in use'
      - 'ConnectionError: Tried to launch distributed communication on port `29500`, but another process is utilizing it.'
      - 'node1:41:52 [0] misc/socket.cc:380 NCCL WARN Call to bind failed : Address already in use'
      - "zmq.error.ZMQError: Address already in use (addr='tcp://127.0.0.1:5570')"
      - 'RuntimeError: Ping failed, invalid value returned from server'
    expect: cause
  - log: '[W socket.cpp:426] [c10d] The server socket has failed to bind to [::]:29400 (errno: 98 - Address already in use).'
    expect: risk
  - log: 'node1:41:52 [0] NCCL INFO RAS failed to establish a client listening socket: Address already in use'
    expect: silent
  - log: 'OSError: [WinError 10048] Only one usage of each socket address is normally permitted'
    expect: cause
  - log: 'RuntimeError: Stop_waiting response is expected'
    expect: cause
  # `scan`
  - facts:
      machines:
        - launch: {rank: 1, world_size: 2, port: 29500, port_taken: true}
          settings: [{name: MASTER_PORT, value: '29500'}]
    expect: silent
  - facts:
      machines:
        - launch: {port: 29500, port_taken: true, port_holder: {pid: 77, name: python}}
          settings: [{name: MASTER_PORT, value: '29500'}]
    expect: cause
    says: by process 77 (python)
  - facts: {machines: [{launch: {port: 29500, port_taken: true}, visible_gpus: 2}]}
    expect: risk
  # `probe`
  - facts: {probe: {meeting: {problem: port-taken, hostname: node0, port: 29500}}}
    expect: cause
    says: Port 29500 is taken on node0
