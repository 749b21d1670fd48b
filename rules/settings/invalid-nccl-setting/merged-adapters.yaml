format: 2
id: invalid-nccl-setting/merged-adapters
title: NCCL cannot merge these adapters into one
log:
  - 'Tried to merge too many NICs\. (?P<asked>\d+) > (?P<most>\d+)'
  - 'Fusing NET devices from different NUMA domains is not supported'
role: cause
effect: ends-process
message:
  when: log.asked
  text: NCCL tried to merge {{ log.asked }} adapters into one, and can merge {{ log.most }} at most.
  else: NCCL tried to merge adapters that belong to different CPU sockets.
why: NCCL treats nearby ports as one faster adapter. NCCL_NET_MERGE_LEVEL and NCCL_NET_FORCE_MERGE say which.
fix:
  - text: Let NCCL merge only the ports of one card.
    command: unset NCCL_NET_MERGE_LEVEL NCCL_NET_FORCE_MERGE
  - text: If neither is set, as with many virtual functions of one card, merge none, or name fewer in NCCL_IB_HCA.
    command: export NCCL_NET_MERGE_LEVEL=LOC
    cost: A GPU may then use only one port of its card.
examples:
  - log:
      - 'node1:41:52 [0] graph/topo.cc:1285 NCCL WARN TOPO/NET : Tried to merge too many NICs. 8 > 4'
      - 'node1:41:52 [0] graph/topo.cc:1566 NCCL WARN Fusing NET devices from different NUMA domains is not supported.'
    expect: cause
  - log: 'node1:41:52 [0] NCCL INFO TOPO/NET : Made vNic 8'
    expect: silent
