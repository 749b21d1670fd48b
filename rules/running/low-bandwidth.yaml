format: 2
id: low-bandwidth
title: One link is far slower than its like
for_each: odd in probe.odd_ones
let:
  pairs: {when: odd.kind == 'link', text: "The pair of {{ odd.label }}", else: "Every pair with {{ odd.label }}"}
  suspect: {when: odd.kind != 'link', text: "{{ odd.label }}", else: one of the two}
  reached: max(odd.pairs.bus_bandwidth_gb_s)
  usual: max(odd.pairs.usual_gb_s)
  between_gpus: len(first(odd.pairs).gpus) > 0
when: odd.problem == 'slow'
role: risk
hosts: odd.hosts
message: "{{ pairs }} reached {{ reached }} GB/s at best in two tries, where like pairs reach {{ usual }} GB/s."
evidence: odd.pairs
why: A collective is as slow as its slowest link, so one bad card, cable or port slows every rank of the job.
fix:
  - when: between_gpus
    text: If no other job is using it, check the card's PCIe width and its NVLinks, and reseat the card, riser or bridge.
    command: nvidia-smi -q | grep -A2 'Link Width'; nvidia-smi nvlink --status
  - when: not between_gpus
    text: >-
      If no other job is using it, compare the speed of the network link on {{ odd.hosts }} with the others' (ibstat,
      ethtool), and check its cable and switch port.
  - text: Until then, leave {{ suspect }} out of the job.
    cost: The job has fewer GPUs.
examples:
  - facts:
      probe:
        ok: true
        odd_ones: [{kind: gpu, problem: slow, label: GPU 3, pairs: [{gpus: [0, 3], bus_bandwidth_gb_s: 2.9, usual_gb_s: 21.5}]}]
    expect: risk
    says: Every pair with GPU 3 reached 2.9 GB/s
  - facts: {probe: {ok: true, pairs: [{gpus: [0, 1], bus_bandwidth_gb_s: 21.0}]}}
    expect: silent
