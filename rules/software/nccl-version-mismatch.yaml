format: 2
id: nccl-version-mismatch
title: The ranks load different NCCL releases
stage: init
effect: ends-process
log:
  checked:
    - 'Mismatched NCCL version detected(?: ?: ?rank (?P<one>\d{1,7}) version (?P<first>\d{4,5}) rank (?P<other>\d{1,7}) version (?P<second>\d{4,5}))?'
  garbage:
    - 'with family -?\d+ is neither AF_INET'
    - 'Message truncated ?: ?received [\d,]+ bytes instead of'
  banner:
    - '^NCCL version (?P<release>2\.\d+\.\d+)\+cuda'
let:
  of_hosts: unique(hosts.nccl_version)
  in_banners: unique(logs.release)
  which: {when: log.one, text: ": rank {{ log.one }} has {{ log.first }} and rank {{ log.other }} has {{ log.second }}"}
role: cause
cases:
  - when: log.kind == 'banner' and len(in_banners) > 1 and len(of_hosts) <= 1 and not job.finished
    role: risk
    confidence: possible
    effect: fails-nccl-call
    message: "This log shows more than one NCCL release: {{ in_banners }}. Ranks of one group must all use the same."
  - when: log.kind == 'banner'
    role: silent
  - when: log.kind == 'checked'
    confidence: certain
    message: The ranks run different NCCL releases{{ which }}.
  - when: log and len(of_hosts) > 1
    evidence: hosts.version_line
    message: The machines run NCCL {{ of_hosts }}, and cannot read each other's start-up messages.
  - when: log
    confidence: possible
    message: >-
      A rank could not make sense of a peer's start-up message. Most often the two run different NCCL releases; it
      also happens when they create their groups in a different order.
  - when: len(of_hosts) > 1 and not job.finished
    role: risk
    evidence: hosts.version_line
    effect: [breaks-link, blocks-connections]
    message: "The machines run different NCCL releases: {{ of_hosts }}."
  - for_each: difference in differences
    let:
      with_usual: {when: difference.usual, text: ", with NCCL {{ difference.usual }}"}
    when: difference.aspect == 'nccl'
    title: The hosts load different releases of NCCL
    hosts: difference.odd_hosts
    message: NCCL is {{ difference.text }}.
    evidence: [{file: saved scans, text: "NCCL {{ difference.text }}"}]
    why: The messages that ranks exchange change between releases. Recent releases refuse such a job; older ones hang or crash.
    fix:
      - text: Use the same Python environment or image on every host{{ with_usual }}. If you do already, compare LD_LIBRARY_PATH and LD_PRELOAD.
why: >-
  NCCL's start-up messages change from release to release, so all ranks must load the same one. Releases before 2.23
  do not check, and fail with errors that look like network faults.
fix:
  - text: >-
      Use one environment or image on all machines. To compare, run with this, and read each machine's "NCCL version"
      line.
    command: export NCCL_DEBUG=VERSION
  - text: Check that LD_LIBRARY_PATH is the same on all of them. ssh and mpirun do not pass it on by themselves.
examples:
  - log: 'node1:41:52 [0] init.cc:720 NCCL WARN Mismatched NCCL version detected : rank 8 version 22602 rank 0 version 22705'
    expect: cause
    says: '22602'
  - log: |
      node1:41:52 [0] NCCL INFO NCCL version 2.22.3+cuda12.4
      node2:77:88 [0] NCCL INFO NCCL version 2.21.5+cuda12.4
      node1:41:52 [0] bootstrap.cc:77 NCCL WARN Message truncated : received 136 bytes instead of 128
    expect: cause
    says: 2.22.3 and 2.21.5
  - log:
      - 'ncclSocketInit: connecting to address with family 0 is neither AF_INET(2) nor AF_INET6(10)'
      - 'node1:41:52 [0] bootstrap.cc:77 NCCL WARN Message truncated : received 136 bytes instead of 128'
    expect: cause
  - log:
      - |
        NCCL version 2.21.5+cuda12.4
        NCCL version 2.19.3+cuda12.3
      - |
        node1:41:52 [0] NCCL INFO NCCL version 2.22.3+cuda12.4
        node2:77:88 [0] NCCL INFO NCCL version 2.27.3+cuda12.4
    expect: risk
  - log:
      - NCCL version 2.21.5+cuda12.4
      - |
        node1:41:52 [0] NCCL INFO NCCL version 2.22.3+cuda12.4
        node2:77:88 [0] NCCL INFO NCCL version 2.22.3+cuda12.4
    expect: silent
  # `scan`
  - facts:
      machines:
        - {host: a, stack: {nccl_version: 2.28.9}}
        - {host: b, stack: {nccl_version: 2.28.9}}
        - {host: c, stack: {nccl_version: 2.21.5}}
    expect: cause
    says: 2.21.5 on c
  - facts: {machines: [{host: a, stack: {nccl_version: 2.28.9}}, {host: b}]}
    expect: silent
