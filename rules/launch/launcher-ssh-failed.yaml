format: 2
id: launcher-ssh-failed
title: The launcher could not start the job on another host
stage: launch
effect: [ends-process, blocks-rendezvous]
log:
  login:
    - '(?:(?P<user>[\w.-]{1,60})@(?P<node>[\w.-]{1,100}): )?Permission denied \((?:publickey|password|gssapi)'
    - 'Host key verification failed'
    - 'Using hostfile at .{1,300} but host=(?P<node>\S+) was not reachable via ssh'
    - 'Command .{1,6}ssh\b.{1,200}hostname.{1,60} returned non-zero exit status 255'
  network:
    - 'ssh: connect to host (?P<node>\S+) port \d+: '
    - '(?:kex|ssh)_exchange_identification: '
  tool:
    - 'launcher .(?:pdsh|openmpi|mpich|mvapich). not installed'
    - 'rcmd: socket: Permission denied|: connect: Connection refused.{0,20}rcmd|no such rcmd module'
  daemon:
    - '(?:orted|prted|hydra_pmi_proxy): (?:command )?not found'
    - '(?:ORTE|PRTE) was unable to reliably start one or more daemons'
    - 'ORTE does not know how to route a message to the specified daemon'
    - 'error: Task launch for \S+ failed on node (?P<node>[\w.-]+)'
  status:
    - '(?P<node>[\w.-]{1,100}): ssh exited with exit code (?:255|127)'
let:
  node: first(unique(logs.node))
  target: node or 'another host'
role: cause
cases:
  - when: log.user == 'git' or log.node in ['github.com', 'gitlab.com'] or (log.kind == 'status' and (job.connected or job.exits))
    role: silent
  - when: log.kind == 'tool'
    message: pdsh, with which the launcher starts the other hosts, is missing or does not use ssh.
    fix:
      - text: Install pdsh on this host, and have it use ssh.
        command: export PDSH_RCMD_TYPE=ssh
  - when: log.kind == 'login'
    message: ssh could not log in to {{ target }} without asking, so no rank started there.
  - when: log.kind == 'network'
    message: ssh got no connection to {{ target }}, so no rank started there.
    fix:
      - text: Check that sshd runs there, also inside a container, and that the hostfile has the right name and ssh port.
        command: ssh -o BatchMode=yes {{ node }} hostname
  - when: log
    confidence: possible
    follows: ends-process
    message: The launcher could not start its program on {{ target }}.
why: >-
  DeepSpeed's launcher, pdsh and mpirun log in to every host of the hostfile with ssh, and start the ranks there. The login
  must work without a password or a question, and its shell must find the same programs as yours.
fix:
  - text: Set up passwordless ssh from this host to every host of the job, itself included, and accept their host keys.
    command: ssh-copy-id {{ node }}; ssh -o BatchMode=yes {{ node }} hostname
  - text: >-
      Check that such a login finds the job's programs on its PATH. It does not activate your environment; with Open MPI,
      pass `--prefix`.
    command: ssh {{ node }} 'which python orted'
examples:
  - log: "gpu2: ann@gpu2: Permission denied (publickey,password).\npdsh@gpu1: gpu2: ssh exited with exit code 255"
    expect: cause
    says: could not log in to gpu2
  - log:
      - "Host key verification failed."
      - "RuntimeError: Using hostfile at hosts but host=gpu2 was not reachable via ssh."
      - "subprocess.CalledProcessError: Command '['ssh gpu2 hostname -I']' returned non-zero exit status 255."
      - "ssh: connect to host gpu2 port 22: Connection refused"
      - "kex_exchange_identification: read: Connection reset by peer"
      - "RuntimeError: launcher 'pdsh' not installed."
      - "pdsh@gpu1: gpu2: rcmd: socket: Permission denied"
      - "bash: orted: command not found"
      - "ORTE was unable to reliably start one or more daemons."
      - "ORTE does not know how to route a message to the specified daemon"
      - "srun: error: Task launch for StepId=12.0 failed on node gpu2: Communication connection failure"
    expect: cause
  - log:
      - "git@github.com: Permission denied (publickey)."
      - "pdsh@gpu1: gpu2: ssh exited with exit code 1"
    expect: silent
