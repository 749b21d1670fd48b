format: 2
id: opaque-nccl-error/ras
title: NCCL's RAS service reports an error
for_each: error in job.ras_errors if error.error not in ['dead', 'Remote process error']
role: symptom
affected: error.ranks
evidence: error.evidence
let:
  who: ranks(error.ranks) or plural(error.count, 'rank')
message: >-
  NCCL's RAS status shows "{{ error.error }}" on {{ who }}. That names only a kind of error, but no peer's exit leads to it,
  so the fault is on that side.
fix:
  - text: Add the output of {{ who }}. The cause is in its first NCCL WARN line.
    command: nccl-doctor parse FOLDER
  - text: If it has none, run the job again with NCCL's log on.
    command: export NCCL_DEBUG=INFO
examples:
  - log: |
      #0-0 (6d85ce610bac6715) ERROR
        Asynchronous error on 1 rank
        Rank 5 reported System error -- GPU 1 managed by process 1505 on node 10.0.0.2
    expect: symptom
    says: '"System error" on rank 5'
