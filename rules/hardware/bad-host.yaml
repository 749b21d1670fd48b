format: 2
id: bad-host
title: One host fails where the others pass
stage: run
action: exclude-host
effect: breaks-link
cases:
  - for_each: odd in probe.odd_ones
    when: odd.problem == 'fails' and odd.kind == 'host'
    role: cause
    confidence: possible
    hosts: odd.hosts
    message: Every pair with {{ odd.label }} failed twice, while pairs of the other hosts passed.
    evidence: [odd.pairs]
    fix:
      - text: Probe {{ odd.label }} alone, to see whether the fault is inside it or in its network link.
        command: nccl-doctor probe --pairs
      - text: Until then, keep the job off it; in Slurm, with --exclude={{ odd.label }}.
        cost: The job needs another host, or runs on fewer.
why: The hosts ran the same test two at a time, so the fault is in this host's set-up, its GPUs or its network link.
fix:
  - text: Probe that host alone, and keep the job off it until it passes.
examples:
  - facts: {probe: {odd_ones: [{kind: host, label: node2, hosts: [node2]}]}}
    expect: cause
    says: Every pair with node2
  - facts: {probe: {odd_ones: [{kind: gpu, label: GPU 2}]}}
    expect: silent
