format: 2
id: rdma-path-failed
title: The all_reduce fails over RDMA and passes over TCP
stage: init
effect: breaks-link
for_each: change in probe.remedy
when: change.name in ['NCCL_NET', 'NCCL_IB_DISABLE'] and known(change.value) and probe.baseline.outcome != 'wrong'
role: cause
confidence: possible
message: "{{ probe.story }}. So the fault is in the InfiniBand or RoCE network, or in how NCCL uses it."
evidence: [probe.proof, probe.baseline.failures]
why: >-
  NCCL uses every active RDMA port. One that is not connected to the other hosts, a wrong GID index on RoCE, or a low
  limit on locked memory is enough to stop it.
fix:
  - text: Test each adapter between two hosts with ib_write_bw, and list only those that work in NCCL_IB_HCA.
    command: ibv_devinfo
  - text: Until then, use the setting that passed.
    command: export {{ change.name }}={{ change.value }}
    cost: Hosts then talk over TCP, which is many times slower.
examples:
  - facts: {probe: {experiments: [{outcome: hung}], remedy: [{name: NCCL_NET, value: Socket}]}}
    expect: cause
  - facts: {probe: {experiments: [{outcome: hung}]}}
    expect: silent
