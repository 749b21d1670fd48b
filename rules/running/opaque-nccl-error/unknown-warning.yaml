format: 2
id: opaque-nccl-error/unknown-warning
title: NCCL printed a warning that no rule knows
fallback: true
log:
  - '(?:(?P<place>[\w/.]{1,80}:\d{1,6}) (?:\(\w{1,80}\) )?)?NCCL (?P<grade>WARN|ATTN) (?P<said>\S.{0,299})'
clues:
  nccl_failed:
    - 'nccl(?:UnhandledCuda|System|Internal)Error|ncclInvalid(?:Usage|Argument)'
    - '(?:unhandled (?:cuda|system) error|internal error|invalid usage|invalid argument).{0,20}NCCL'
let:
  who: ranks(log.rank) or log.host or 'a rank'
  at: {when: log.place, text: " ({{ log.place }})"}
when: not (log.survived or log.after_end or log.after_failure or job.finished)
message: 'NCCL warned on {{ who }}{{ at }}: "{{ log.said }}"'
cases:
  - when: log.grade == 'WARN' and clue.nccl_failed
    role: symptom
    effect: fails-job
    title: NCCL failed after a warning that no rule knows
  - role: risk
    confidence: possible
why: NCCL's own line is the best account of what went wrong. If there are several, the first usually matters most.
fix:
  - text: Search NCCL's issues and source for those words, without the numbers.
  - text: Test NCCL without your code, which tells a fault of the machine from one of the job.
    command: nccl-doctor scan --probe
refs:
  - https://github.com/NVIDIA/nccl/issues
examples:
  - log:
      - |
        node1:41:52 [0] graph/search.cc:90 NCCL WARN Unknown pattern 9
        torch.distributed.DistBackendError: NCCL error in: NCCLUtils.cpp:94, internal error - please report this issue to the NCCL developers, NCCL version 2.30.7
        ncclInternalError: Internal check failed.
        Last error:
        Unknown pattern 9
      - |
        node1:41:52 [0] graph/search.cc:90 (ncclTopoCompute) NCCL WARN Unknown pattern 9
        RuntimeError: NCCL error: invalid usage (run with NCCL_DEBUG=WARN for details)
    expect: symptom
    says: 'on node1 (graph/search.cc:90): "Unknown pattern 9"'
  - log:
      - 'node1:41:52 [0] graph/search.cc:90 NCCL WARN Unknown pattern 9'
      - '[2026-01-02 00:00:05] node1:41:52 [0] graph/search.cc:90 (ncclTopoCompute) NCCL ATTN Unknown pattern 9'
    expect: risk
    says: Unknown pattern 9
  - log:
      - 'node1:41:52 [0] misc/ibvwrap.cc:63 NCCL WARN Failed to open libibverbs.so[.1]'
      - |
        node1:41:52 [0] graph/search.cc:90 NCCL WARN Unknown pattern 9
        node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
      - |
        node1:41:52 [0] graph/search.cc:90 NCCL WARN Unknown pattern 9
        step 1 loss 2.5
        step 2 loss 2.4
        step 3 loss 2.3
    expect: silent
