format: 2
id: ib-memlock-limit
title: Too little memory may be locked for RDMA
stage: init
effect: ends-process
log:
  verbs:
    - 'Call to (?P<call>ibv_(?:reg_mr|reg_mr_iova2|create_qp|create_qp_ex|create_cq|create_cq_ex|alloc_pd)) failed(?: with error (?P<reason>[A-Z][a-z A-Z/]{1,60}))?'
  limit:
    - 'RLIMIT_MEMLOCK is \d+ bytes|Please set max locked memory \(ulimit -l\)'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  call: {when: log.call, text: " ({{ log.call }})"}
  lacks_memory: matches(log.reason, '^(Cannot allocate|Resource temp|No space|Operation not permitted|Success|Can)')
cases:
  - when: matches(log.text, 'NCCL INFO') or (known(log.reason) and not lacks_memory)
    role: silent
  - when: log and job.finished and not known(log.exception)
    role: risk
    confidence: possible
    message: >-
      An RDMA adapter{{ on_host }} could not pin memory, and the job finished without it. Raise the limit on locked
      memory before the job needs that adapter.
  - when: log.kind == 'limit' and not matches(log.text, 'ERROR')
    role: risk
    effect: fails-nccl-call
    message: The limit on locked memory is too low for RDMA{{ on_host }}.
  - role: cause
    explains: [net-plugin-failed]
    message: >-
      The RDMA adapter{{ on_host }} could not pin memory{{ call }}. The limit on locked memory is too low; the machine
      is not out of memory.
  - for_each: machine in machines
    let:
      limit: machine.limits.memlock
      can_use_a_port: any(port.selected and port.state == 'ACTIVE' and port.access == 'ok' for port in machine.rdma)
    when: 0 <= limit < 256 * 1024 * 1024 and machine.limits.may_lock_memory is not True
    evidence: [{file: limits, text: "ulimit -l: {{ limit // 1024 }}"}]
    cases:
      - when: machine.multi_node and limit <= 8 * 1024 * 1024 and machine.rdma_in_use
        role: cause
        message: The job would use RDMA between machines, but a process may lock only {{ size(limit) }} of memory.
      - when: machine.uses_rdma and can_use_a_port
        role: risk
        message: >-
          A process may lock only {{ size(limit) }} of memory. That may be too little for a job that spans machines over
          RDMA.
    why: >-
      An RDMA adapter reads and writes memory that is locked in place. When the limit is reached, ibv_reg_mr or
      ibv_create_qp fails with "Cannot allocate memory".
    fix:
      - when: machine.limits.memlock_hard == -1
        text: Raise the limit in the job script.
        command: ulimit -l unlimited
      - when: machine.container
        text: Start the container with --ulimit memlock=-1, or give it the IPC_LOCK capability.
      - when: machine.launch.launcher in ['sbatch', 'srun']
        text: Slurm copies the limits of the shell that submitted the job. Submit with --propagate=NONE.
      - text: Have "* - memlock unlimited" added to /etc/security/limits.conf, and log in again.
why: >-
  An RDMA adapter reads memory directly, so that memory must be locked in place. The default limit, often 64 KiB or 8
  MiB, is far too low, and containers and Slurm jobs inherit it from whatever started them.
fix:
  - text: >-
      Check the limit inside the job; it should be unlimited. For Docker, add --ulimit memlock=-1 --cap-add IPC_LOCK.
    command: ulimit -l
  - text: >-
      On the host, set "* soft memlock unlimited" and "* hard memlock unlimited" in /etc/security/limits.conf, and
      LimitMEMLOCK=infinity for slurmd or containerd.
  - text: >-
      If it is unlimited already, try without GPUDirect RDMA. If that works, the GPU's memory is what cannot be
      registered.
    command: export NCCL_NET_GDR_LEVEL=LOC
    cost: Traffic between machines goes through host memory, which is slower.
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/networking_troubleshooting.rst
examples:
  - log: node1:41:52 [0] misc/ibvwrap.cc:190 NCCL WARN Call to ibv_create_cq failed with error Cannot allocate memory
    expect: cause
    says: ibv_create_cq
  - log: node1:41:52 [0] misc/ibvwrap.cc:252 NCCL WARN Call to ibv_reg_mr failed
    expect: cause
  - log: 'libibverbs: Warning: RLIMIT_MEMLOCK is 65536 bytes.'
    expect: risk
  - log: node1:41:52 [0] misc/ibvwrap.cc:252 NCCL WARN Call to ibv_reg_mr failed with error Bad address
    expect: silent
  - log: |
      node1:41:52 [0] misc/ibvwrap.cc:27 NCCL WARN Call to ibv_create_cq failed
      # Out of bounds values : 0 OK
    expect: risk
  - facts:
      machines:
        - {launch: {nnodes: 2}, limits: {memlock: 65536}, rdma: [{state: ACTIVE, access: ok, link_layer: InfiniBand}]}
    expect: cause
    says: only 64 KiB
  - facts: {machines: [{limits: {memlock: 65536}, rdma: [{state: ACTIVE, access: ok, link_layer: InfiniBand}]}]}
    expect: risk
  - facts: {machines: [{launch: {nnodes: 2}, limits: {memlock: 65536}}]}
    expect: silent
