format: 2
id: ranks-missing
title: Fewer ranks joined than the job expects
stage: rendezvous
effect: fails-job
follows: [ends-process, kills-job, blocks-rendezvous]
log:
  count:
    - '(?P<joined>\d+)/(?P<expected>\d+) (?:clients|workers) joined'
    - 'Timed out initializing process group in store based barrier(?: on rank: (?P<waiter>\d+))?.{0,120}world_size=(?P<expected>\d+), (?:worker_count|num_workers_joined)=(?P<joined>\d+)'
  waiting:
    - 'Waiting in store based barrier.{0,140}world_size=(?P<expected>\d+), (?:worker_count|num_workers_joined)=(?P<joined>\d+)'
  timeout:
    - 'Timed out initializing process group in store based barrier|seconds waiting for (?:clients|workers)'
    - 'RendezvousTimeout(?:Error|Exception)'
    - 'wait timeout after \d+ms, keys: \S*(?:torchelastic/(?:assigned_ranks|role_info)|torch\.rendezvous|/init/|//cpu//)'
    - 'Timed out waiting for (?:mpirun|tasks|all tasks|Gloo) to start'
    - 'Cannot provide a placement group of'
  socket:
    - 'Error: (?:Socket Timeout|wait timeout after)'
  lightning:
    - '[Ii]nitializing (?:distributed|ddp): GLOBAL_RANK: \d+, MEMBER: (?P<member>\d+)/(?P<expected>\d+)'
clues:
  registered:
    - 'All (?:distributed|DDP) processes registered|Completed store-based barrier|LOCAL_RANK: \d+ - CUDA_VISIBLE_DEVICES|NCCL INFO Bootstrap'
let:
  while_joining: >-
    any([matches(frame.function, 'rendezvous|_share_and_gather|_assign_worker_ranks|init_process_group|_store_based_barrier|_create_c10d_store|_new_process_group_helper|synchronize|get_all$')
    for frame in log.frames])
  members_seen: len(unique(logs.member))
  any_exception: any([known(message.exception) for message in job.messages])
role: cause
cases:
  - when: int(log.joined) >= int(log.expected) or matches(log.text, 'keep-alive heartbeat|failed to shutdown')
    role: silent
  - when: log.kind == 'count'
    let:
      # These leave out `log`, so that they are worked out once and not for each rank's line.
      counted: first([hit for hit in logs if hit.kind == 'count' and int(hit.joined) < int(hit.expected)])
      unheard: other_ranks(logs.waiter, counted.expected)
      # A rank may have joined and printed nothing, so the silent ones are the absent only if the numbers agree.
      is_settled: len(unheard) == int(counted.expected) - int(counted.joined) and len(unique(logs.joined)) == 1
    blame: unheard if is_settled else []
    message:
      - >-
        Only {{ log.joined }} of {{ log.expected }} joined before the time ran out. The others never started, died
        early, or were given another master address.
      - {when: is_settled, text: "Every rank waited but {{ ranks(unheard) }}."}
      - {when: unheard and not is_settled and len(unique(logs.waiter)) > 1, text: "Look among {{ ranks(unheard) }}; the rest waited."}
  - when: log.kind == 'timeout' or (log.kind == 'socket' and while_joining)
    message: >-
      The job waited for all its nodes and ranks to join, and the time ran out. Some never started, died early, or
      were given another endpoint.
  - when: log.kind == 'socket' and len(log.frames) == 0 and 'cuda' not in log.text and not job.connected
    confidence: possible
    message: A rank waited at the master for the others, and the time ran out. Some never started, died early, or were still busy.
  - when: log and (clue.registered or job.connected or job.finished)
    role: silent
  - when: log.kind == 'waiting'
    role: risk
    effect: [hangs-job, fails-job]
    message: "{{ log.joined }} of {{ log.expected }} ranks have joined and wait for the rest. If the log ends here, the others never came."
  - when: log.kind == 'lightning' and members_seen < int(log.expected) and not any_exception
    role: risk
    confidence: possible
    message: >-
      Only {{ members_seen }} of {{ log.expected }} Lightning processes show here, and none reports that
      all have joined. If the job hangs at this point, the others were never started.
    fix:
      - text: Under Slurm, start with srun, and make --ntasks-per-node equal devices and --nodes equal num_nodes.
  - let:
      meeting: probe.meeting
      missing: meeting.missing
    when: meeting.problem == 'missing'
    confidence: certain
    blame: missing.member
    hosts: missing.host
    message:
      - {when: meeting.launcher == 'manual', text: "Node {{ ranks(missing.member) }}", else: "The launcher's {{ ranks(missing.member) }}"}
      - {when: unique(missing.host), text: "({{ unique(missing.host) }})"}
      - "did not come to {{ meeting.host }}:{{ meeting.port }} in {{ meeting.waited }} s. Present: {{ meeting.hosts }}."
    fix:
      - text: >-
          Read what the probe printed on the missing {{ pick(missing, 'host', 'hosts') }}. If it printed
          nothing, it never started there: check that nccl-doctor is installed and on the PATH.
      - text: If it says that it cannot reach the master, allow TCP to port {{ meeting.port }} on {{ meeting.host }}.
  - for_each: hang in job.hangs if hang.kind == 'hang' and hang.fatal
    when: hang.in_rendezvous and not hang.absent
    role: symptom
    action: get-evidence
    title: The job waits for all its ranks to meet
    affected: hang.waiting
    effect: [fails-job, hangs-until-killed]
    message:
      - For {{ hang.seconds }} s now, {{ hang.whereabouts }}.
      - when: hang.unseen
        text: Nothing is seen of {{ ranks(hang.unseen) }}.
        else: Either another node has not started, or not all can reach the master.
    evidence: [hang]
why: >-
  A job starts only when as many ranks as WORLD_SIZE have reached the master. The ones that report the timeout did
  their part; the fault lies with those that are absent.
fix:
  - text: >-
      Read the log of each node that did not join. Its first error is the cause; no log at all means that it was never
      started.
  - text: >-
      Check that the nodes started equal --nnodes, each with its own --node-rank, and all with the same endpoint and
      --rdzv-id.
  - text: Under Slurm, put srun before torchrun, or only the first node runs it.
examples:
  - log: 'torch.distributed.DistStoreError: Timed out after 901 seconds waiting for clients. 1/2 clients joined.'
    expect: cause
    says: Only 1 of 2
  - log: |
      0: RuntimeError: Timed out initializing process group in store based barrier on rank: 0, for key: store_based_barrier_key:1 (world_size=4, worker_count=2, timeout=0:30:00)
      3: RuntimeError: Timed out initializing process group in store based barrier on rank: 3, for key: store_based_barrier_key:1 (world_size=4, worker_count=2, timeout=0:30:00)
    expect: cause
    ranks: [1, 2]
    says: Every rank waited but ranks 1 and 2
  - log: 'RuntimeError: Timed out initializing process group in store based barrier on rank: 0, for key: store_based_barrier_key:1 (world_size=2, worker_count=1, timeout=0:30:00)'
    expect: cause
    ranks: [1]
  - log: |
      0: RuntimeError: Timed out initializing process group in store based barrier on rank: 0, for key: store_based_barrier_key:1 (world_size=8, worker_count=4, timeout=0:30:00)
      3: RuntimeError: Timed out initializing process group in store based barrier on rank: 3, for key: store_based_barrier_key:1 (world_size=8, worker_count=4, timeout=0:30:00)
    expect: cause
    ranks: []
    says: Look among ranks 1, 2 and 4-7
  - log:
      - 'RuntimeError: Timed out initializing process group in store based barrier on rank: 0, for key: store_based_barrier_key:1 (world_size=8, worker_count=4, timeout=0:30:00)'
      - 'RuntimeError: Timed out initializing process group in store based barrier on rank: 0'
      - torch.distributed.elastic.rendezvous.api.RendezvousTimeoutError
      - 'torch.distributed.DistStoreError: wait timeout after 900000ms, keys: /none/torchelastic/role_info/1'
      - 'Exception: Timed out waiting for tasks to start. Please check connectivity between servers.'
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 9, in <module>
            main()
          File "/env/site-packages/torch/distributed/elastic/agent/server/api.py", line 637, in _share_and_gather
            role_infos = store_util.synchronize(
        RuntimeError: Socket Timeout
      - 'torch.distributed.DistStoreError: Socket Timeout'
    expect: cause
  - log:
      - 'Waiting in store based barrier to initialize process group for rank: 0, key: store_based_barrier_key:1 (world_size=8, worker_count=4, timeout=0:30:00)'
      - 'Initializing distributed: GLOBAL_RANK: 0, MEMBER: 1/4'
    expect: risk
  - log:
      - 'Waiting in store based barrier to initialize process group for rank: 0, key: store_based_barrier_key:1 (world_size=2, worker_count=4, timeout=0:30:00)'
      - |
        Initializing distributed: GLOBAL_RANK: 0, MEMBER: 1/2
        All distributed processes registered. Starting with 2 processes
    expect: silent
  - log: 'ValueError: Cannot provide a placement group of placement_group_specs=[{''GPU'': 1.0}] within 1800 seconds.'
    expect: cause
  # `probe`
  - facts: {probe: {meeting: {problem: missing, launcher: srun, host: node0, port: 29500, waited: 60, missing: [{member: 2, host: node2}], hosts: [node0, node1]}}}
    expect: cause
    ranks: [2]
    says: rank 2 (node2) did not come
  # `run`
  - facts:
      watches:
        - standstill: {is_hang: true, positions: [{rank: 0, activity: rendezvous, op: init_process_group, world_size: 3}]}
    expect: symptom
    says: Nothing is seen of ranks 1 and 2
