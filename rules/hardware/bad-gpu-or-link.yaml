format: 2
id: bad-gpu-or-link
title: One GPU or link fails where the others pass
stage: run
action: exclude-host
effect: breaks-link
for_each: odd in probe.odd_ones
let:
  pairs: {when: odd.kind == 'link', text: The pair of, else: Every pair with}
# Links that a setting cures are that setting's story: P2P often works under one PCIe switch and not between two.
when: odd.problem == 'fails' and (odd.kind == 'gpu' or (odd.kind == 'link' and len(probe.remedy) == 0))
role: cause
explains: [p2p-hang, p2p-unsupported]
hosts: odd.hosts
message: "{{ pairs }} {{ odd.label }} failed twice, while other pairs passed."
evidence: [odd.pairs]
why: >-
  The software is the same for all pairs. What differs is the card, its slot, riser or NVLink bridge, and the PCIe or
  network switches on the way.
fix:
  - text: Look for driver errors and at the path of the failing pairs. Then reset, reseat or replace the part.
    command: sudo dmesg | grep -i xid; nvidia-smi topo -m
  - when: len(probe.remedy) > 0
    text: "Until then, use what passed with all GPUs: {{ probe.remedy.text }}."
    cost: It slows the good pairs too.
  - text: Or leave the GPU out, with CUDA_VISIBLE_DEVICES.
    cost: The job has fewer GPUs.
examples:
  - facts: {probe: {odd_ones: [{kind: gpu, label: GPU 2, hosts: [node0], pairs: [{gpus: [0, 2], outcome: hung}]}]}}
    expect: cause
    says: Every pair with GPU 2 failed twice
  - facts: {probe: {odd_ones: [{kind: link, label: GPUs 0 and 2}], remedy: [{name: NCCL_P2P_DISABLE, value: '1'}]}}
    expect: silent
