format: 2
id: efa-misconfigured
title: The EFA or libfabric plugin fails
stage: init
effect: ends-process
log:
  start:
    - 'NET/OFI (?:aws-ofi-nccl initialization failed|Unable to find a protocol that worked|Only EFA provider is supported|Could(?: not|n.t) find any optimal provider|Failed to initialize \w+ protocol|Initializing plugin failed|OFI fi_getinfo\(\) call failed)'
  transfer:
    - 'NET/OFI (?:Request .{0,40}|Operation .{0,40})completed with error|Unresponsive receiver|Unreachable remote'
    - 'NET/OFI Unable to insert remote address'
  fork:
    - 'A process has executed an operation involving a call.{0,40}fork|Libfabric EFA provider is operating in a condition'
  other:
    - 'WARN NET/OFI (?P<what>.{4,120})'
    - "NET/OFI Couldn't (?:open|enable|allocate|create)|OFI Unable to (?:register|retrieve|post)"
    - 'Unable to write to EQ: '
    - ':efa:mr:\w+\(\):\d+<warn> Unable to register MR'
    - 'Libfabric EFA provider has encountered an internal error'
clues:
  memory:
    - '(?:Unable to create extended CQ|RC: -12, E[Rr]{2}[Oo][Rr]): Cannot allocate memory'
  fell:
    - 'Using network (?:Socket|IB)'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  not_needed: job.machines == 1 or job.uses_ib
  is_optional: matches(log.what, 'GDRCopy|gdr handle|Unknown link (speed|width)|ncclGetVersion|GIN only supports')
  is_error: >-
    matches(log.text, 'RC:|[Ee]rror|ERROR|[Ff]ail|Unable|Couldn|Could not (reg|cre|all)')
    or matches(log.text, 'Caught|Unexpected|Invalid|Insufficient|requires')
  failed: {when: clue.memory, text: could not pin memory, else: did not start}
cases:
  - when: matches(log.text, 'NCCL INFO') or (log.kind == 'fork' and not matches(log.text, 'EFA'))
    role: silent
  - when: not_needed and (log.kind == 'start' or job.finished)
    role: noise
    message: The EFA plugin did not start. This job does not need it.
  - when: is_optional and not known(log.exception)
    role: noise
    message: The libfabric plugin does without an optional feature.
  - when: log.kind == 'start' and known(log.exception) and not clue.fell
    role: cause
    confidence: possible
    explains: [net-plugin-failed]
    message: The EFA plugin did not start{{ on_host }}, and NCCL failed with that as its last warning.
  - when: log.kind == 'start' or (log.kind == 'other' and (clue.fell or job.finished or log.survived))
    role: risk
    explains: [net-plugin-failed]
    message: >-
      The EFA plugin {{ failed }}{{ on_host }}, so NCCL looks for another network. Between machines that means TCP,
      which is far slower; on one machine it is harmless.
    if_stopped_earlier: The EFA plugin did not start. That is not why this job failed.
  - when: known(log.what) and not is_error
    role: risk
    confidence: possible
    message: 'The libfabric plugin warns: {{ log.what }}'
  - role: cause
    explains: [net-plugin-failed]
    cases:
      - when: matches(log.text, 'Unable to register memory \(type = 2\).*Invalid argument')
        message: >-
          The libfabric plugin could not register GPU memory with the adapter{{ on_host }}. Its release does not fit
          NCCL's, or GPUDirect RDMA is not set up.
        fix:
          - text: Update the EFA installer. NCCL 2.19 and later need 1.29.1 at least.
          - text: With an older installer, this avoids the fault.
            command: export FI_EFA_SET_CUDA_SYNC_MEMOPS=0
      - when: log.kind == 'transfer'
        stage: run
        message: >-
          A libfabric transfer{{ on_host }} failed. At the start of a job, the security group usually blocks EFA; later,
          the peer has died or its adapter has failed.
        fix:
          - text: >-
              Give the security group an inbound and an outbound rule that allow all traffic from and to itself, and
              keep all nodes in one subnet.
          - text: If the job had been running, read the peer's log first.
      - when: log.kind == 'fork'
        message: >-
          The process forked, as a DataLoader does, and libfabric stopped it to protect memory that EFA had registered.
        fix:
          - text: Make libfabric safe for forks.
            command: export FI_EFA_FORK_SAFE=1
      # The plugin has hundreds of warnings, and not all of them end a job.
      - confidence: possible
        message:
          when: known(log.what)
          text: "The libfabric plugin failed{{ on_host }}: {{ log.what }}"
          else: The libfabric plugin failed{{ on_host }}.
why: >-
  On AWS, NCCL reaches the EFA adapters through the aws-ofi-nccl plugin and libfabric; Slingshot systems use the same
  plugin. It needs the devices in the container, unlimited locked memory, and versions that fit each other and NCCL.
fix:
  - text: >-
      Check from where the job runs that EFA is there. If not, attach EFA interfaces, and pass /dev/infiniband into the
      container.
    command: fi_info -p efa
  - text: Lift the limit on locked memory (for Docker, --ulimit memlock=-1).
  - text: Update the EFA installer and aws-ofi-nccl together, to releases that support your NCCL.
refs:
  - https://github.com/aws/aws-ofi-nccl/issues/663
  - https://github.com/awslabs/awsome-distributed-ai/issues/203
examples:
  - log: 'node1:41:52 [0] register_mr_buffers:544 NCCL WARN NET/OFI Unable to register memory (type = 2) for device 0. RC: -22, Error: Invalid argument'
    expect: cause
    says: could not register GPU memory
  - log: |
      torch.distributed.DistBackendError: NCCL error in: NCCLUtils.cpp:93, invalid usage, NCCL version 2.27.3
      Last error:
      NET/OFI aws-ofi-nccl initialization failed
    expect: cause
    says: last warning
  - log: |
      node1:41:52 [0] open:274 NCCL WARN NET/OFI Couldn't open CQ. RC: -12, ERROR: Cannot allocate memory
      node1:41:52 [0] NCCL INFO Using network Socket
    expect: risk
    says: could not pin memory
  - log:
      - 'node1:41:52 [0] ofi_process_cq:1160 NCCL WARN NET/OFI Request 0x7f10 completed with error. RC: 5. Error: 15 (Unresponsive receiver)'
      - Libfabric EFA provider is operating in a condition that could result in memory corruption or other system errors.
      - 'node1:41:52 [0] connect:80 NCCL WARN NET/OFI Unable to insert remote address into address vector for device 0'
      - 'Unable to write to EQ: Missing or unavailable event queue. err: Cannot allocate memory (-12)'
      - 'libfabric:41:1700000000::efa:mr:efa_mr_reg_impl():850<warn> Unable to register MR: Cannot allocate memory'
      - Libfabric EFA provider has encountered an internal error
      - |
        Last error:
        NET/OFI Couldn't open CQ. RC: -22, ERROR: Invalid argument
    expect: cause
  - log:
      - node1:41:52 [0] nccl_net_ofi_create_plugin:259 NCCL WARN NET/OFI aws-ofi-nccl initialization failed
      - node1:41:52 [0] platform_init:560 NCCL WARN NET/OFI GDR disabled on GDR-supported instance type p4d.24xlarge
    expect: risk
  - log: |
      node1:41:52 [0] nccl_net_ofi_init:1200 NCCL WARN NET/OFI Only EFA provider is supported
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Init COMPLETE
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Destroy COMPLETE
    expect: noise
  - log: node1:41:52 [0] NCCL INFO NET/OFI Failed to initialize rdma protocol
    expect: silent
  - log: 'node1:41:52 [0] create:30 NCCL WARN NET/OFI Failed to initialize GDRCopy: Failed to open gdr handle'
    expect: noise
