format: 2
id: master-unreachable
title: A rank cannot reach the master
stage: rendezvous
effect: fails-job
follows: [ends-process, kills-job, blocks-rendezvous]
log:
  connect:
    - 'client socket has timed out after \w+ while trying to connect to \((?P<master>[^,\s]+), (?P<port>\d+)'
    - 'client socket has failed to connect to any network address of \((?P<master>[^,\s]+), (?P<port>\d+)'
    - 'client socket has (?:timed out after|failed to connect to any)'
    - 'connect\(\) timed out'
  store:
    - 'The connection to the C10d store has failed'
  bare:
    - 'DistNetworkError: .{0,80}(?:Connection refused|Connection timed out|No route to host|Network is unreachable)'
    - '(?:RuntimeError|ValueError): (?:Connection refused|Connection timed out|No route to host|Network is unreachable)'
  retry:
    - 'TCP client failed to connect/validate to host (?P<master>\S+):(?P<port>\d+)'
    - 'client socket has failed to connect to \[?(?P<master>[^\s\]]+)\]?:(?P<port>\d+) \((?:errno|system error): (?:110|113|101|10060)'
    - 'server socket on \[?(?P<master>[^\s\]]+)\]?:(?P<port>\d+) is not yet listening'
clues:
  lost:
    - 'failed to send a keep-alive heartbeat|failed to shutdown the rendezvous|DistNetworkError: (?:Broken pipe|Connection reset|[Ff]ailed to recv)|RuntimeError: (?:Broken pipe|Connection reset)'
let:
  who: ranks(sorted(unique(logs.rank))) or 'A process'
  raised_elsewhere: len(log.frames) > 0 and not any([matches(frame.file, 'rendezvous|distributed_c10d') for frame in log.frames])
  meeting: probe.meeting
  endpoint: "{{ meeting.host }}:{{ meeting.port }}"
role: cause
cases:
  # The store was reached once, so its host went away later: that is a lost peer.
  - when: (log.kind == 'store' and clue.lost) or (log.kind in ['store', 'bare'] and job.connected)
    role: silent
  - when: log.kind == 'bare' and raised_elsewhere
    role: silent
  - when: not known(log.exception) and (job.finished or job.connected or log.survived)
    role: noise
    message: A rank had to wait for the master at first, and then reached it.
  - when: log.kind == 'retry'
    role: risk
    effect: [hangs-job, fails-job]
    message: A rank keeps trying to reach the master at {{ log.master }}, port {{ log.port }}. If the log ends here, it never got through.
  - when: log.master == 'localhost' or startswith(log.master, '127.')
    message: >-
      Nothing answered at {{ log.master }}, port {{ log.port }}. That address means "this machine": either rank 0 is
      not running, or it runs on another machine.
    fix:
      - text: On several machines, give all of them the real address of the first as MASTER_ADDR.
        command: torchrun --nnodes=2 --node-rank=N --master-addr=FIRST_NODE --master-port={{ log.port }} train.py
      - text: On one machine, check that a process with rank 0 starts and stays alive; its output holds the reason if not.
  - when: log.kind == 'connect' and known(log.master)
    message: >-
      {{ who }} could not connect to the master at {{ log.master }}, port {{ log.port }}. Rank 0 is not running there,
      or a firewall is in the way.
  - when: log.kind == 'store'
    confidence: possible
    message: The launcher could not connect to the rendezvous endpoint. No launcher is listening there, or a firewall is in the way.
  - when: log
    message: "{{ who }} could not connect to the master. Rank 0 is not running at MASTER_ADDR and MASTER_PORT, or a firewall is in the way."
  - when: meeting.problem == 'unreachable' and meeting.member == 0
    confidence: certain
    title: The master's address does not lead to rank 0
    message: "{{ meeting.hostname }} has number 0, so it is the master, but it cannot reach itself at {{ endpoint }} ({{ meeting.error }})."
    fix:
      - text: Name the host with node rank 0 as the master, with a port above 1023, the same on every host.
  - when: meeting.problem == 'unreachable'
    confidence: certain
    message: "{{ meeting.hostname }} tried {{ endpoint }} for {{ meeting.waited }} s: {{ meeting.error }}."
    evidence: [{file: probe, text: "{{ meeting.host }} is {{ meeting.addresses }} on {{ meeting.hostname }}"}]
    fix:
      - when: all([in_network(address, '127.0.0.0/8', '::1/128') for address in meeting.addresses])
        text: That address means "this machine". If rank 0 runs on another, give that one's real address.
      - when: meeting.error == 'Connection refused'
        text: Nothing listens there, or a firewall rejects it. Check that rank 0 runs on {{ meeting.host }} at the same time and with the same port.
      - text: >-
          Allow TCP to port {{ meeting.port }} on {{ meeting.host }}, in its firewall and in the cloud's security group,
          and check that there is a route to it.
  - when: meeting.problem == 'stranger'
    title: Another program answers on the master's port
    message: "{{ meeting.hostname }} reached {{ endpoint }}, but what listens there is not the probe. It may be a job that is still running."
    fix:
      - text: Choose another port, on every host. On the master, this shows who holds that one.
        command: ss -ltnp
why: >-
  Before NCCL starts, every rank connects to a small server that rank 0 runs at MASTER_ADDR and MASTER_PORT. The
  others fail if rank 0 never starts, if they were given another address, or if the port is blocked.
fix:
  - text: While the job starts, test the port from the machine that failed.
    command: nc -zv MASTER_ADDR MASTER_PORT
  - text: Give every node the same address and port, those of the node with node rank 0, and read that node's log.
  - text: >-
      With --rdzv-backend=c10d, the endpoint's host must recognise the name as its own. Use what hostname prints
      there, or add --rdzv-conf is_host=1 on that node.
  - text: Open the firewall between the nodes, and run containers with --network=host.
examples:
  - log: 'torch.distributed.DistNetworkError: The client socket has timed out after 60000ms while trying to connect to (10.0.0.1, 29500).'
    expect: cause
    says: 10.0.0.1, port 29500
  - log: 'TimeoutError: The client socket has timed out after 60s while trying to connect to (127.0.0.1, 29500).'
    expect: cause
    says: this machine
  - log:
      - 'RuntimeError: The client socket has failed to connect to any network address of (node0, 29500).'
      - 'RuntimeError: connect() timed out. Original timeout was 1800000 ms.'
      - 'RuntimeError: The client socket has timed out after 60s'
      - 'torch.distributed.elastic.rendezvous.api.RendezvousConnectionError: The connection to the C10d store has failed. See inner exception for details.'
      - 'torch.distributed.DistNetworkError: Connection timed out'
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 9, in <module>
            main()
          File "/env/site-packages/torch/distributed/rendezvous.py", line 172, in _env_rendezvous_handler
            store = TCPStore(addr, port)
        RuntimeError: No route to host
    expect: cause
  - log:
      - '[W TCPStore.cpp:340] [c10d] TCP client failed to connect/validate to host 10.0.0.1:29500 - retrying (try=0, timeout=60000ms, delay=500ms): Connection reset by peer'
      - '[W socket.cpp:663] [c10d] The client socket has failed to connect to [node0]:29500 (errno: 113 - No route to host).'
      - '[I socket.cpp:833] [c10d - trace] The server socket on [node0]:29500 is not yet listening (errno: 111 - Connection refused), will retry.'
    expect: risk
  - log: |
      [rank0]:[W socket.cpp:663] [c10d] The client socket has failed to connect to [node0]:29500 (errno: 113 - No route to host).
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Init COMPLETE
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Destroy COMPLETE
    expect: noise
  - log:
      - |
        RuntimeError: Broken pipe
        torch.distributed.elastic.rendezvous.api.RendezvousConnectionError: The connection to the C10d store has failed.
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 9, in <module>
            main()
        RuntimeError: Connection refused
    expect: silent
  # `probe`
  - facts: {probe: {meeting: {problem: unreachable, hostname: node1, host: node0, port: 29500, error: Connection refused}}}
    expect: cause
    says: cannot reach itself
  - facts: {probe: {meeting: {problem: unreachable, member: 1, hostname: node1, host: node0, addresses: [10.0.0.1], port: 29500, waited: 60, error: no answer}}}
    expect: cause
    says: node1 tried node0:29500 for 60 s
  - facts: {probe: {meeting: {problem: stranger, member: 1, hostname: node1, host: node0, port: 29500}}}
    expect: cause
    says: not the probe
