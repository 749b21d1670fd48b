format: 2
id: peer-unreachable
title: A rank cannot connect to another
stage: init
effect: fails-job
follows: [ends-process, kills-job, blocks-connections]
log:
  connect:
    - '[Cc]onnect to (?P<peer>\S[^\s<]{0,100})[^:\n]{0,30}? (?:failed ?: |returned (?:\d{1,3}\()?|failed with error )(?P<reason>[A-Z][a-z A-Z]+)'
    - '(?:SO_ERROR|connect): (?P<reason>[A-Z][a-z A-Z]+), remote=\[(?P<peer>[^\]]+)\]'
    - 'connect \[(?P<peer>[^\]]+)\]:\d+: (?P<reason>[A-Z][a-z A-Z]+)'
    - 'Call to connect (?:returned |failed ?: |timeout ?: )(?P<reason>[A-Z][a-z A-Z]+)'
    - 'socket(?:Poll|Start)Connect: (?:[Cc]onnect returned (?:\d{1,3}\()?(?P<reason>[A-Z][a-z A-Z]+)|exceeded (?:retries|timeouts))'
    - 'poll\(\) returned \d+, no POLLOUT events|socketPollConnect poll\(\) failed'
    - 'Connect timeout \[(?P<peer>[^\]]+)\]:\d+'
  silence:
    - 'Call to (?:recv from|send to|recv|send) (?:(?P<peer>[^\s<]{1,100})<\d{1,5}> )?failed ?: (?P<reason>Connection timed out|No route to host)'
  unwound:
    - 'INFO misc/socket\.cc:56[47] -> 2'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  peer: log.peer or 'a peer'
  reason: {when: log.reason, text: " ({{ log.reason }})"}
  from_backend: >-
    matches(log.text, 'NCCL|CCOM|[Ss]ocket\w*Connect|Net ?: |Last error|[Gg]loo|pair\.cc|<\d+>|Call to connect')
  no_answer: matches(log.text, 'No route to host|timed out|is unreachable|exceeded timeouts|Connect timeout|POLLOUT')
cases:
  # NCCL 2.18 prints no warning when a connection fails, only the line that returned the error.
  - when: log.kind == 'unwound'
    role: risk
    confidence: possible
    effect: fails-nccl-call
    explains: [lost-peer]
    message: >-
      A rank{{ on_host }} failed to connect to a peer, and this NCCL release does not say which. A firewall blocks it,
      the peer uses an interface that cannot be reached, or it had already died.
  - when: matches(log.text, 'NCCL INFO') and (log.survived or job.finished)
    role: noise
    message: A peer was not yet listening, and NCCL's next try got through.
  - when: matches(log.text, 'NCCL INFO')
    role: risk
    confidence: possible
    effect: hangs-job
    message: >-
      A rank{{ on_host }} keeps trying to connect to {{ peer }} ({{ log.reason or 'no answer' }}). A few tries are
      normal; if the log ends here, it never got through.
  - when: log.kind == 'silence'
    role: cause
    confidence: possible
    stage: run
    message: >-
      An open connection to {{ peer }} went silent. That machine went down, or a firewall or NAT between them drops idle
      connections.
  - when: from_backend and no_answer
    role: cause
    message: >-
      A rank{{ on_host }} could not connect to {{ peer }}{{ reason }}. A firewall blocks it, or there is no route
      between the two interfaces.
  # Once the job has run, a refusal means that the peer has died. Other errors can come late: NCCL connects on first use.
  - when: from_backend and (not job.connected or 'refused' not in log.text) and not job.finished
    role: cause
    confidence: possible
    message: >-
      A rank{{ on_host }} was turned away by {{ peer }}{{ reason }}. A firewall rejects it, the address is on the wrong
      network, or that peer had already died.
  - for_each: host in probe.hosts
    when: not probe.ok and known(host.broken) and not known(host.working)
    role: cause
    title: Hosts cannot open connections to each other
    explains: [bad-host, bad-gpu-or-link]
    hosts: host.host if host.broken.reached == 0 and any([known(other.working) for other in probe.hosts]) else []
    message:
      - "{{ host.broken.hosts }} cannot connect to {{ host.host }} at {{ host.broken.address }} ({{ host.broken.error }})."
      - {when: probe.baseline.ok, text: gloo passed only because it connects in one direction.}
    evidence: [host.routes, probe.proof]
    why: >-
      The master port is not enough. Each rank listens on ports that the kernel picks at random, and the other hosts
      connect to those, so a firewall that opens only some ports stops the job.
    fix:
      - text: >-
          Allow all TCP traffic between the job's hosts, in both directions: in their firewalls and in the cloud's
          security group. At the least, open this range of ports.
        command: sysctl net.ipv4.ip_local_port_range
      - text: If the hosts run in containers, give those the host's network (docker run --network host).
why: >-
  After the ranks meet at the master's port, they connect to each other directly, on ports that the system picks at
  random. Opening the master's port alone is not enough.
fix:
  - text: Allow all TCP ports between the job's machines, in their firewalls and the cloud's security group.
  - text: Check that the address is on the network that the machines share. If not, name the right interface on each.
    command: export NCCL_SOCKET_IFNAME=eth0 GLOO_SOCKET_IFNAME=eth0
  - text: Read that peer's log. If it failed first, its error is the cause.
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/networking_troubleshooting.rst
examples:
  - log: 'node1:41:52 [0] misc/socket.cc:483 NCCL WARN Net : Connect to 10.0.0.2<41234> failed : No route to host'
    expect: cause
    says: 10.0.0.2
  - log: 'node1:41:52 [0] misc/socket.cc:39 NCCL WARN socketProgressOpt: Call to recv from 10.0.0.2<41234> failed : Connection timed out'
    expect: cause
    says: went silent
  - log:
      - 'node1:41:52 [0] misc/socket.cc:483 NCCL WARN socketStartConnect: Connect to 10.0.0.2<41234> failed : Software caused connection abort'
      - 'RuntimeError: [pair.cc:152] SO_ERROR: Connection timed out, remote=[10.0.0.2]:14215'
      - 'RuntimeError: [gloo/transport/tcp/pair.cc:799] connect [10.0.0.2]:60817: No route to host'
      - 'RuntimeError: [gloo/transport/tcp/pair.cc:211] Connect timeout [10.0.0.2]:60817'
      - 'node1:41:52 [0] include/socket.h:360 NCCL WARN Call to connect failed : Connection timed out'
      - 'node1:41:52 [0] misc/socket.cc:490 NCCL WARN socketStartConnect: exceeded timeouts (3)'
      - node1:41:52 [0] misc/socket.cc:586 NCCL WARN socketPollConnect poll() returned 1, no POLLOUT events
    expect: cause
  - log:
      - node1:41:52 [0] NCCL INFO misc/socket.cc:564 -> 2
      - node1:41:52 [0] NCCL INFO Call to connect returned Connection timed out, retrying
    expect: risk
  - log: |
      node1:41:52 [0] NCCL INFO Call to connect returned Connection refused, retrying
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Init COMPLETE
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Destroy COMPLETE
    expect: noise
  - log: 'Connect to database failed : Connection refused'
    expect: silent
  - log: |
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 1 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
      node1:41:52 [0] misc/socket.cc:48 NCCL WARN socketStartConnect: Connect to 10.0.0.2<41234> failed : Software caused connection abort
    expect: cause
  - facts:
      probe:
        experiments: [{outcome: hung}]
        hosts: [{host: node1, routes: [{interface: eth0, address: 10.0.0.2, chosen: true, hosts: [node0], error: no answer in 4 s}]}]
    expect: cause
    says: node0 cannot connect to node1 at 10.0.0.2
  - facts: {probe: {experiments: [{outcome: hung}], hosts: [{host: node1, routes: [{chosen: true, reached: 1}]}]}}
    expect: silent
