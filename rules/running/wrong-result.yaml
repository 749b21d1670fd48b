format: 2
id: wrong-result
title: The all_reduce gave a wrong sum
action: exclude-host
effect: fails-job
log:
  - 'Out of bounds values : (?P<count>\d+) FAILED'
role: cause
confidence: certain
cases:
  - when: log
    hosts: '[]'  # Rank 0 prints the count for all.
    message: nccl-tests found {{ log.count }} wrong results. Data is being corrupted, so do not trust training that ran here.
    why: >-
      A wrong result means that data changed or got lost on its way: through PCIe peer-to-peer writes that an IOMMU
      misroutes, a failing GPU or link, or a bug in NCCL.
    fix:
      - text: Find out which card, link or transport is to blame.
        command: nccl-doctor probe --pairs
  - when: probe.baseline.outcome == 'wrong'
    let:
      when_repeated: {when: probe.intermittent, text: ", then was right when repeated"}
    hosts: "[host for odd in probe.odd_ones if odd.problem == 'wrong' for host in odd.hosts]"
    affected: probe.baseline.failures.rank
    message: "{{ probe.story }}{{ when_repeated }}. Data is being corrupted, so do not trust training that ran here."
    evidence: [probe.baseline.failures, probe.proof]
  - for_each: odd in probe.odd_ones
    let:
      pairs: {when: odd.kind == 'link', text: "The pair of {{ odd.label }}", else: "Every pair with {{ odd.label }}"}
    when: odd.problem == 'wrong'
    hosts: odd.hosts
    message: "{{ pairs }} gave wrong sums, while other pairs were right."
    evidence: [odd.pairs]
why: >-
  The probe adds small whole numbers, for which there is exactly one right answer. A wrong one means that data changed or
  got lost on its way: through PCIe peer-to-peer writes that an IOMMU misroutes, a failing GPU or link, or a bug in NCCL.
fix:
  - when: has(probe.remedy.name, 'NCCL_P2P_DISABLE') or has(probe.remedy.name, 'NCCL_P2P_LEVEL')
    text: On bare metal, turn ACS off in the BIOS and boot with iommu=pt. Update the NVIDIA driver, and probe again.
  - when: len(probe.pairs) == 0
    text: Find out whether one card or link is to blame.
    command: nccl-doctor probe --pairs
  - text: Keep jobs off this hardware, look for driver errors, and try a newer NCCL.
    command: sudo dmesg | grep -i xid
  - when: len(probe.remedy) > 0
    text: "If you must go on, use what passed: {{ probe.remedy.text }}."
    cost: It is slower, and only avoids the faulty path.
examples:
  - log: "# Out of bounds values : 12 FAILED"
    expect: cause
  - facts:
      probe:
        experiments: [{outcome: wrong, ranks: [{stage: collective, outcome: wrong, error: 'element 0 of 2 is 1, not 3'}]}]
        remedy: [{name: NCCL_P2P_DISABLE, value: '1'}]
    expect: cause
    says: gave a wrong sum, and passed twice with NCCL_P2P_DISABLE=1
  - facts: {probe: {odd_ones: [{kind: gpu, problem: wrong, label: GPU 2}]}}
    expect: cause
    says: Every pair with GPU 2
  - facts: {probe: {ok: true, experiments: [{outcome: ok}]}}
    expect: silent
