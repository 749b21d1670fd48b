format: 2
id: rank-config-mismatch
title: The ranks disagree about who is in the job
stage: rendezvous
effect: ends-process
log:
  surplus:
    - 'store based barrier.{0,140}world_size=(?P<expected>\d+), (?:worker_count|num_workers_joined)=(?P<joined>\d+)'
    - '(?P<joined>\d+)/(?P<expected>\d+) (?:clients|workers) joined'
  size:
    - 'mismatch in (?:rank count|info) from procs(?:,? (?:nranks )?(?P<one>\d{1,6}) (?:vs|:) (?P<other>\d{1,6}))?'
  twice:
    - 'rank (?P<one>\d+) of (?P<expected>\d+) ranks has already checked in'
  range:
    - 'Invalid rank requested ?:'
    - 'rank \d+ exceeds ndev='
    - 'rank should be in the interval \[0'
    - '\] rank < size\b|\] rank >= 0\. |[Rr]ank must be (?:less|smaller) than (?:the )?world|rank < world_size'
    - 'new group.s (?:world size|rank) should be (?:less|within)'
    - 'Mesh should not be bigger than default world size'
    - 'invalid root (?:rank: )?-?\d'
role: cause
cases:
  - explains: [port-in-use]
    cases:
      - when: log.kind == 'surplus' and int(log.joined) > int(log.expected)
        message: >-
          {{ log.joined }} processes joined a job of {{ log.expected }}. Two launchers or two jobs share one port, or a
          file:// store is left from an earlier run.
        fix:
          - text: Use one launcher only, and a port that no other job uses. Delete the init_method file before each run.
          - text: Check that --nnodes times --nproc-per-node equals the world size that the script passes.
      - when: log.kind == 'size'
        confidence: certain
        let:
          sizes: {when: log.one, text: ", {{ log.one }} and {{ log.other }}"}
        message: The ranks were told different world sizes{{ sizes }}. NCCL gave up on the job, and the ranks wait for ever.
      - when: log.kind == 'twice'
        message: Two processes both claim to be rank {{ log.one }} of {{ log.expected }}.
      - when: log.kind == 'range'
        message: A rank number or group size lies outside the job. Ranks must run from 0 to the world size minus 1.
  - for_each: difference in differences
    when: difference.aspect == 'rendezvous'
    stage: launch
    title: The hosts disagree about the job
    hosts: difference.odd_hosts
    message: "{{ difference.subject }} is {{ difference.text }}."
    why: >-
      The ranks of one job must agree on where they meet and on how many they are, or they wait for each other until
      they time out.
    fix:
      - text: Work {{ difference.subject }} out once, and pass the same value to every host.
  - when: probe.meeting.problem == 'conflict'
    confidence: certain
    message: "The hosts disagree about the job: {{ probe.meeting.error }}."
    fix:
      - text: Give every host the same --nnodes and number of processes, and a --node-rank of its own, counting from 0.
why: >-
  Every process needs the same WORLD_SIZE, the number of processes on all machines together, and its own RANK from 0
  to WORLD_SIZE - 1. Numbers that are fixed in the script, or given differently to each node, break this.
fix:
  - text: Let the launcher set them, and pass no rank or world_size yourself.
    code: dist.init_process_group("nccl")
  - text: Give every node the same --nnodes and --nproc-per-node, and its own --node-rank, counted from 0.
examples:
  - log: 'Waiting in store based barrier to initialize process group for rank: 0, key: store_based_barrier_key:1 (world_size=2, worker_count=4, timeout=0:30:00)'
    expect: cause
    says: 4 processes joined
  - log: 'node1:41:52 [0] bootstrap.cc:327 NCCL WARN Bootstrap Root : mismatch in info from procs, nranks 4 vs 2, nroots 1 vs 1, iroot 0 vs 0'
    expect: cause
    says: 4 and 2
  - log:
      - 'torch.distributed.DistStoreError: Timed out after 901 seconds waiting for clients. 5/4 clients joined.'
      - 'node1:41:52 [0] bootstrap.cc:130 NCCL WARN Bootstrap Root : rank 0 of 4 ranks has already checked in'
      - 'node1:41:52 [0] init.cc:1620 NCCL WARN Invalid rank requested : 4/4'
      - 'node1:41:52 [0] init.cc:300 NCCL WARN rank 4 exceeds ndev=4'
      - 'ValueError: Invalid rank 4, rank should be in the interval [0, 3]'
      - 'RuntimeError: Mesh should not be bigger than default world size 2, but found 4 ranks!'
      - 'RuntimeError: [enforce fail at gloo/context.cc:27] rank < size. 2 vs 2'
      - "RuntimeError: the new group's world size should be less or equal to the world size set by init_process_group"
    expect: cause
  - log: 'torch.distributed.DistStoreError: Timed out after 901 seconds waiting for clients. 1/2 clients joined.'
    expect: silent
  - log: 'node1:41:52 [0] misc/argcheck.cc:50 NCCL WARN Broadcast : invalid root 4 (root should be in the 0..4 range)'
    expect: cause
  - facts:
      machines:
        - {host: a, settings: [{name: MASTER_PORT, value: '29500'}]}
        - {host: b, settings: [{name: MASTER_PORT, value: '29501'}]}
    expect: cause
  - facts: {probe: {meeting: {problem: conflict, error: node1 and node2 are both number 1}}}
    expect: cause
    says: both number 1
