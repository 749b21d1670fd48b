format: 2
id: rank-stalled/first-collective
title: A rank never began the group's first collective
stage: init
effect: hangs-job
log:
  first_collective:
    - '(?:\[(?P<group_rank>\d+)\] is setting up \w+ communicator and )?retrieving (?:nccl|rccl)UniqueId from \[0\] via c10d key-value store(?!.*(?:reset|Broken pipe|closed|0 bytes))'
let:
  waiting: ranks(logs.rank) or 'A rank'
  is_default_group: log.rank is None or log.rank == int(log.group_rank)
when: log and not clue.lost_peer
role: cause
confidence: possible
blame: "[0] if int(log.group_rank) and is_default_group else []"
message:
  - "{{ waiting }} waited for the first rank of the group to begin their first collective, and it never did."
  - {when: log.user_frame, text: "The call is at {{ log.user_frame.place }}."}
  - That rank was busy (preparing data, for one), had failed, or takes another path through the code.
fix:
  - text: >-
      Read the output of the group's first rank; for the default group, that is rank 0. Do slow work for one rank,
      such as downloading or tokenising, before the job starts.
  - text: If it shows nothing, run the job with `nccl-doctor run`, which shows the line at which each rank stands.
    command: nccl-doctor run -- YOUR_COMMAND
examples:
  - log:
      - "RuntimeError: [1] is setting up NCCL communicator and retrieving ncclUniqueId from [0] via c10d key-value store by key '0', but store->get('0') got error: Socket Timeout"
      - "[rank2]: torch.distributed.DistBackendError: [2] is setting up NCCL communicator and retrieving ncclUniqueId from [0] via c10d key-value store by key '0', but store->get('0') got error: wait timeout after 600000ms, keys: //worker/attempt_0/default_pg/0//cuda//0"
    expect: cause
    ranks: [0]
