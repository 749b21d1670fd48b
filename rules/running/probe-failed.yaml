format: 2
id: probe-failed
title: The probe failed, and no cause was found
stage: teardown
action: get-evidence
class: opaque-error
effect: fails-job
let:
  baseline: probe.baseline
  first_step: {when: baseline.stage == 'CUDA', text: opened its GPU, else: loaded its libraries}
  nothing_helped: {when: len(probe.experiments) > 2 and len(probe.remedy) == 0, text: ", and no setting that was tried helped"}
role: symptom
confidence: certain
cases:
  - when: probe.meeting.problem == 'lost'
    title: The probe lost its master
    message: >-
      {{ probe.meeting.hostname }} reached {{ probe.meeting.host }}:{{ probe.meeting.port }}, but then lost it:
      {{ probe.meeting.error }}.
    fix:
      - text: Read what the probe printed on {{ probe.meeting.host }}. Use one release of nccl-doctor on all hosts.
      - when: probe.meeting.launcher == 'torchrun'
        text: With torch older than 2.2, add --master HOST:PORT, with a port that torchrun does not use.
  - when: known(probe.meeting.problem)
    role: silent
  - when: len(baseline.silent) > 0
    title: A host stopped answering during the probe
    effect: ends-process
    blame: baseline.silent.rank
    hosts: baseline.silent.host
    message: The doctor on {{ unique(baseline.silent.host) }} joined, but never reported its ranks.
    fix:
      - text: Check whether that host froze, ran out of memory or lost its network.
        command: sudo dmesg -T | tail
  - when: probe.intermittent
    title: The probe failed once, and then passed
    action: retry
    message: >-
      {{ probe.story }}, but passed when it was repeated with the same settings. The fault comes and goes, or the first
      start was slow.
    evidence: [baseline.failures, probe.experiments]
    fix:
      - text: Run it a few more times, and keep the log of a run that fails.
        command: nccl-doctor probe --save-log probe.log
  - when: baseline.outcome == 'hung' and baseline.stage in ['start', 'import', 'CUDA']
    title: The probe hung in stage {{ baseline.stage }}
    message: After {{ baseline.timeout }} s, no rank had {{ first_step }}. That is before any communication, so the network is not to blame.
    evidence: [baseline.ranks]
    fix:
      - when: baseline.stage == 'CUDA'
        text: Look for driver errors. A driver that hangs needs a GPU reset or a reboot.
        command: sudo dmesg | grep -i xid
      - when: baseline.stage != 'CUDA'
        text: Time the import. On a slow network file system it can take minutes; then raise the probe's --timeout.
        command: time python -c "import torch"
  - when: baseline.outcome == 'hung'
    title: The probe hung in stage {{ baseline.stage or 'start' }}
    message: The all_reduce did not end in {{ baseline.timeout }} s{{ nothing_helped }}.
    evidence: [baseline.ranks]
  - when: len(baseline.failures) > 0
    title: The probe failed in stage {{ baseline.stage }}
    affected: baseline.failures.rank
    effect: [fails-job, fails-nccl-call]
    message: "The probe's {{ first(baseline.failures).evidence.text }}"
    evidence: [baseline.failures]
    fix:
      - when: baseline.stage in ['start', 'import']
        text: Repair the installation until this works in the job's Python, or name another with --python.
        command: python -c "import torch.distributed"
      - text: Keep the whole log, and post it with this report.
        command: nccl-doctor probe --save-log probe.log --format markdown
  - when: baseline.ok and any([known(host.broken) for host in probe.hosts])
    role: silent
  - when: not probe.ok
    message: Not every all_reduce of the probe passed.
    evidence: ["[pair for pair in probe.pairs if pair.outcome != 'ok']"]
why: >-
  The probe runs none of your code: it only adds up numbers across ranks. So a real job would fail here in the same
  way, and the fault is in the machine, its software or its settings.
fix:
  - when: probe.backend == 'nccl' and not probe.shared_gpu and len(probe.pairs) == 0
    text: Find out whether one card or link is to blame.
    command: nccl-doctor probe --pairs
  - text: Keep the whole log, and post it with this report.
    command: nccl-doctor probe --save-log probe.log --format markdown
examples:
  - facts: {probe: {meeting: {problem: lost, hostname: node1, host: node0, port: 29500, error: the connection was closed}}}
    expect: symptom
    says: lost it
  - facts: {probe: {meeting: {problem: port-taken}}}
    expect: silent
  - facts: {probe: {experiments: [{outcome: hung, ranks: [{rank: 0, stage: collective, outcome: hung}, {rank: 1, host: node1, outcome: silent}]}]}}
    expect: symptom
    ranks: [1]
  - facts: {probe: {intermittent: true, experiments: [{outcome: hung}, {purpose: repeat}]}}
    expect: symptom
    says: passed when it was repeated
  - facts: {probe: {experiments: [{outcome: hung, timeout: 60, ranks: [{stage: import, outcome: hung}]}]}}
    expect: symptom
    says: no rank had loaded its libraries
  - facts: {probe: {experiments: [{outcome: hung, timeout: 60, ranks: [{stage: collective, outcome: hung}]}]}}
    expect: symptom
    says: did not end in 60 s
  - facts: {probe: {experiments: [{outcome: error, ranks: [{stage: import, outcome: error, error: 'ImportError: odd'}]}]}}
    expect: symptom
    says: 'rank 0 failed in stage import: ImportError: odd'
  - facts: {probe: {experiments: [{outcome: ok}], pairs: [{gpus: [0, 1], outcome: hung}]}}
    expect: symptom
  - facts: {probe: {experiments: [{outcome: ok}], hosts: [{host: node1, routes: [{chosen: true, hosts: [node0]}]}]}}
    expect: silent
  - facts: {probe: {ok: true}}
    expect: silent
