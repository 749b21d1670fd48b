format: 2
id: rank-exited-early
title: A rank finished while the others still needed it
action: fix-code
effect: stalls-rank
follows: [ends-process, kills-job, stalls-rank]
log:
  - 'Detected at least one rank that exhausted inputs'
role: cause
cases:
  - for_each: hang in job.hangs
    when: hang.absent_finished and hang.fatal and (hang.locations or not hang.snapshot) and not (known(hang.mismatch) and hang.locations)
    blame: hang.absent
    affected: hang.victims
    evidence: hang.lines
    timed: false
    effect: [stalls-rank, blocks-rendezvous, hangs-until-killed]
    message:
      - "{{ ranks(hang.absent) }} shut down without an error, while {{ hang.who_waits }}."
      - {when: hang.absent_whereabouts, text: "{{ hang.absent_whereabouts }}."}
    cases:
      - {when: hang.locations, confidence: certain}
      - confidence: likely
  - when: log
    message: One rank ran out of batches before the others, and `join(throw_on_early_termination=True)` stopped them all.
why: >-
  Every rank must run the same number of collectives. A rank whose data runs out first, or that decides alone to stop,
  leaves its loop and exits with no error. The others then wait for it, and report a timeout or a closed connection.
fix:
  - text: >-
      Give every rank the same number of batches (DistributedSampler, or `drop_last=True`), or wrap the loop in
      `with model.join():` under DDP.
  - text: Make a decision to stop early on all ranks together, with an all_reduce of a flag, before any `break` or exit.
examples:
  - log: |
      gpu1:11:11 [1] NCCL INFO comm 0x55aa10 rank 1 nranks 2 cudaDev 1 busId 2000 - Init COMPLETE
      gpu1:10:10 [0] NCCL INFO comm 0x55aa00 rank 0 nranks 2 cudaDev 0 busId 1000 - Init COMPLETE
      gpu1:11:11 [1] NCCL INFO comm 0x55aa10 rank 1 nranks 2 cudaDev 1 busId 2000 - Destroy COMPLETE
      [rank0]:[E ProcessGroupNCCL.cpp:523] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600010 milliseconds before timing out.
    expect: cause
    ranks: [1]
    says: Rank 1 shut down without an error
  - log: |
      gpu1:11:11 [1] NCCL INFO comm 0x55aa10 rank 1 nranks 2 cudaDev 1 busId 2000 - Init COMPLETE
      gpu1:11:11 [1] NCCL INFO comm 0x55aa10 rank 1 nranks 2 cudaDev 1 busId 2000 - Destroy COMPLETE
    expect: silent
  - log: 'RuntimeError: Detected at least one rank that exhausted inputs. Throwing across all ranks.'
    expect: cause
  - facts:
      watches:
        - exit_status: 1
          processes:
            - rank: 0
              joined: true
              left: 20
              groups: [{count: 8}]
              error: {type: RuntimeError, from_peers: true, time: 20, at: {file: train.py, line: 88}}
            - {rank: 1, joined: true, left: 19, groups: [{count: 7}], exit_at: {file: train.py, line: 95}}
    expect: cause
    ranks: [1]
    line: 95
