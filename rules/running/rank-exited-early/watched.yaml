format: 2
id: rank-exited-early/watched
title: A rank finished while the others still needed it
for_each: hang in job.hangs
when: hang.absent_finished and hang.fatal and not known(hang.mismatch)
let:
  leaver: first(hang.absent_locations)
  waiters: {when: hang.waiting, text: "{{ hang.who_waits }}", else: the others were still at work}
role: cause
confidence: certain
effect: [ends-process, stalls-rank, blocks-rendezvous, hangs-until-killed]
blame: hang.absent
affected: hang.victims
evidence: hang.lines
cases:
  - when: known(leaver.exit_code)
    title: A rank called exit while the others still needed it
    message: "{{ hang.absent_whereabouts }}, while {{ waiters }}."
    fix:
      - text: Find out why only {{ ranks(hang.absent) }} got to {{ leaver.at.place or 'that call' }}. The other ranks' errors follow from it.
      - text: If the job is meant to stop there, let all ranks decide that together, and then leave on every rank.
        code: |
          flag = torch.tensor(int(should_stop), device=device)
          dist.all_reduce(flag, op=dist.ReduceOp.MAX)
          if flag.item():
              break
  - when: hang.uneven
    title: A rank ran out of batches before the others
    message: "{{ hang.uneven.batch_counts }}. So {{ ranks(hang.absent) }} finished, while {{ waiters }}."
    fix:
      - text: "{{ hang.uneven.advice }}"
      - text: Or let all ranks stop at the smallest number of batches, which they agree on with an all_reduce before the loop.
  - when: hang.skipped
    title: A rank skipped a training step
    confidence: likely
    message: "{{ ranks(hang.skipped) }} went past a batch without its backward pass, and finished while {{ waiters }}."
    fix:
      - text: >-
          Look for a `continue`, a caught exception or a `return None` on {{ ranks(hang.skipped) }}, such as for a NaN
          loss or an empty batch. Every rank must run backward for every batch.
      - text: Let all ranks skip a batch together, after an all_reduce of a flag, or run backward on a loss of zero.
examples:
  - facts:
      watches:
        - processes: [{rank: 0, loaders: [{asked: 16, in_use: true}]}, {rank: 1, left: 19, loaders: [{asked: 17}]}]
          standstill:
            is_hang: true
            positions: [{rank: 0, activity: collective, op: backward, groups: [{count: 8}]}, {rank: 1, activity: exited, groups: [{count: 7}]}]
    expect: cause
    advises: Every rank must run backward
  - facts:
      watches:
        - exit_status: 1
          processes:
            - {rank: 0, joined: true}
            - {rank: 1, joined: true, left: 19, exit_called: 19, exit_code: 1, exit_at: {file: train.py, line: 25}}
    expect: cause
    ranks: [1]
    says: Rank 1 called exit(1) at train.py:25
  - facts:
      watches:
        - processes:
            - {rank: 0, loaders: [{batches: 15, in_use: true, at: {file: train.py, line: 27, callee: lightning.pytorch.trainer.trainer.fit}}]}
            - {rank: 1, left: 19, loaders: [{batches: 14, complete: true}]}
          standstill:
            is_hang: true
            positions: [{rank: 0, activity: collective, groups: [{count: 8}]}, {rank: 1, activity: exited, groups: [{count: 7}]}]
    expect: cause
    ranks: [1]
    advises: use_distributed_sampler
