format: 2
id: node-config-drift/diagnostics
title: The ranks of this job are not set up alike
log:
  variable:
    - 'NCCL environment: (?P<name>NCCL_\w+)=(?P<value>.{0,200}) on rank\(s\) \{(?P<ranks>[\d,]{1,300})'
  trait:
    - '(?P<name>GPU inventory|driver version): (?:(?P<aspect>count|model) )?mismatch across .{0,60}rank\(s\) \{(?P<ranks>[\d,]{1,300}).{0,20} differ from rank (?P<one>\d+) \((?P<value>[^)]{0,100})'
let:
  values: >-
    unique([each.value + ' on ' + ranks(split(each.ranks, ',')) for each in logs if each.name == log.name])
  must_agree: >-
    matches(log.name, '^NCCL_(ALGO|PROTO|NET|NET_PLUGIN|IB_DISABLE|NVLS_ENABLE|CUMEM_ENABLE|BUFFSIZE|NTHREADS)$')
    or matches(log.name, '_(NCHANNELS|CTAS|CHUNKSIZE|NTHREADS|PERTHREAD|PER_CONNECTION)$')
  odd: ranks(split(log.ranks, ','))
  trait: {when: log.aspect, text: "GPU {{ log.aspect }}", else: driver version}
role: risk
cases:
  - when: log.kind == 'variable'
    title: "{{ log.name }} differs between the ranks"
    fix:
      - text: >-
          Give {{ log.name }} one value on every host. Look in the job script, shell profiles, ~/.nccl.conf and
          /etc/nccl.conf.
    cases:
      # These name a host's own devices and files, or only choose what is logged.
      - when: matches(log.name, 'HOSTID|RAS_ADDR|_FILE$|IFNAME|IB_HCA|GID_INDEX|^NCCL_DEBUG')
        role: silent
      - when: must_agree
        confidence: certain
        effect: [hangs-job, fails-nccl-call]
        message: >-
          NCCL's diagnostics show that {{ log.name }} is {{ join(values, '; ') }}. All ranks must agree on it, or they can hang or
          mix up their data.
        cases:
          - when: log.name == 'NCCL_CUMEM_ENABLE'
            explains: [p2p-unsupported]
          - explains: [collective-mismatch, wrong-result]
      - confidence: possible
        message: NCCL's diagnostics show that {{ log.name }} is {{ join(values, '; ') }}.
  - when: log
    message: >-
      NCCL's diagnostics show another {{ trait }} on {{ odd }} than on rank {{ log.one }}, which has {{ log.value }}.
examples:
  - log: |
      node0:41 NCCL DIAG [INFO] NCCL environment: mismatch across 4 ranks in comm 0x7bf1 for NCCL_BUFFSIZE
      node0:41 NCCL DIAG [INFO] NCCL environment: NCCL_BUFFSIZE=4194304 on rank(s) {0,1}
      node0:41 NCCL DIAG [INFO] NCCL environment: NCCL_BUFFSIZE=1048576 on rank(s) {2,3}
    expect: risk
    says: NCCL_BUFFSIZE is 4194304 on ranks 0 and 1; 1048576 on ranks 2 and 3
  - log:
      - 'node0:41 NCCL DIAG [INFO] NCCL environment: NCCL_CUMEM_ENABLE=0 on rank(s) {1}'
      - 'node0:41 NCCL DIAG [INFO] NCCL environment: NCCL_IB_TIMEOUT=(unset) on rank(s) {0}'
      - 'node0:41 NCCL DIAG [INFO] GPU inventory: count mismatch across 16 ranks in comm 0x7bf1, rank(s) {8,9} differ from rank 0 (8)'
    expect: risk
  - log: '[INFO] NVIDIA graphics driver version: mismatch across 16 ranks in comm 0x7bf1, rank(s) {8,9} differ from rank 0 (580.65.06)'
    expect: risk
    says: another driver version on ranks 8 and 9
  - log:
      - 'node0:41 NCCL DIAG [INFO] NCCL environment: NCCL_HOSTID=host1 on rank(s) {1}'
      - 'node0:41 NCCL DIAG [OK]   NCCL environment: NCCL_* env vars consistent across 2 ranks in comm 0x7bf1'
    expect: silent
