format: 2
id: net-plugin-failed/sharp
title: InfiniBand SHARP did not start
log:
  sharp:
    - 'SHARP coll init error|Cannot initialize CollNet|SHARP (?:group create|int8|Streaming).{0,60}(?:failed|error)|sharp_coll_\w+ failed|Cannot create SHARP job'
when: not matches(log.text, 'NCCL INFO')
role: risk
effect: fails-nccl-call
message: >-
  InfiniBand SHARP, which lets the switches do the sums, could not start. NCCL carries on without it, a little more
  slowly.
fix:
  - text: >-
      Ask the fabric's administrator whether SHARP (sharp_am) is running and has room for this job. Otherwise stop
      asking for it.
    command: export NCCL_COLLNET_ENABLE=0
examples:
  - log: 'node1:41:52 [0] sharp_plugin.c:320 NCCL WARN NET/IB : SHARP coll init error: Cannot create SHARP job(-11)'
    expect: risk
