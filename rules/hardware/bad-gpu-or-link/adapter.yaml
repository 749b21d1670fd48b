format: 2
id: bad-gpu-or-link/adapter
title: One GPU cannot reach the other hosts
for_each: odd in probe.odd_ones
let:
  rail: first(odd.pairs).rail
  where: {when: odd.kind == 'link', text: "The pair of {{ odd.label }}", else: "Every pair of hosts with {{ odd.label }}"}
when: odd.problem == 'fails' and odd.kind in ['adapter', 'link'] and known(rail)
role: cause
effect: breaks-link
explains: [rdma-path-failed, gpudirect-rdma-failed]
hosts: odd.hosts
message: "{{ where }} failed twice, while the same hosts passed on other GPUs."
evidence: [odd.pairs]
why: Each GPU sends through its nearest adapter. So the fault is in that adapter, its cable or its switch port.
fix:
  - text: Find the adapter that is nearest to GPU {{ rail }}, and have its link checked.
    command: nvidia-smi topo -m; ibstat
  - text: Until then, leave that adapter out with NCCL_IB_HCA on all hosts, or run without the host.
    cost: Two GPUs then share an adapter, which can halve the bandwidth between hosts.
examples:
  - facts: {probe: {odd_ones: [{kind: adapter, label: GPU 5 of node2, hosts: [node2], pairs: [{rail: 5, outcome: hung}]}]}}
    expect: cause
    advises: nearest to GPU 5
  - facts: {probe: {odd_ones: [{kind: host, label: node2, pairs: [{rail: 0}]}]}}
    expect: silent
