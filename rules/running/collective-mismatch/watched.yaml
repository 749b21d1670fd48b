format: 2
id: collective-mismatch/watched
title: The ranks issued different collectives
for_each: hang in job.hangs
when: hang.source == 'watch' and hang.fatal and hang.mismatch
let:
  mismatch: hang.mismatch
  loader: hang.uneven
role: cause
effect: [ends-process, stalls-rank, hangs-until-killed]
blame: mismatch.odd
affected: mismatch.calls.ranks
evidence: mismatch.evidence
cases:
  - when: loader
    title: The ranks have different numbers of batches
    confidence: certain
    blame: mismatch.odd or loader.short
    message: "{{ loader.batch_counts }}. So they fell out of step: {{ mismatch.comparison }}."
    fix:
      - text: "{{ loader.advice }}"
      - text: Or let all ranks stop at the smallest number of batches, which they agree on with an all_reduce before the loop.
  - when: hang.skipped
    title: A rank skipped a training step
    blame: hang.skipped
    message: "{{ ranks(hang.skipped) }} went past a batch without its backward pass, so the ranks fell out of step: {{ mismatch.comparison }}."
    fix:
      - text: >-
          Look for a `continue`, a caught exception or a `return None` on {{ ranks(hang.skipped) }}, such as for a NaN
          loss or an empty batch. Every rank must run backward for every batch.
      - text: Let all ranks skip a batch together, after an all_reduce of a flag, or run backward on a loss of zero.
  - when: mismatch.differs_in == 'members'
    title: The ranks disagree on a call of new_group
    confidence: certain
    message: "{{ mismatch.comparison }}."
    why: Groups are paired by the order in which they are made, so a call that one rank skips or alters confuses all later ones.
    fix:
      - text: Call `new_group` on every rank, members or not, with the same ranks and in the same order.
        code: |
          groups = [dist.new_group(ranks) for ranks in all_rank_lists]
  - when: not mismatch.proven
    message: "The ranks are in calls that cannot be paired: {{ mismatch.comparison }}."
examples:
  - facts:
      watches:
        - processes:
            - {rank: 0, loaders: [{batches: 16, complete: true, in_use: true, at: {file: train.py, line: 23}}]}
            - {rank: 1, loaders: [{batches: 14, complete: true}]}
          standstill:
            is_hang: true
            positions:
              - {rank: 0, activity: collective, calls: [{op: all_gather, seq: 5}]}
              - {rank: 1, activity: collective, calls: [{op: barrier, seq: 5}]}
    expect: cause
    ranks: [1]
    says: The loader read at train.py:23 ends after 14 batches on rank 1, and after 16 on rank 0.
  - facts:
      watches:
        - processes:
            - {rank: 0, made_groups: [{number: 1, members: [0, 1]}]}
            - {rank: 1, made_groups: [{number: 1, members: [0, 1]}]}
            - {rank: 2, made_groups: [{number: 1, members: [1, 2]}]}
          standstill:
            is_hang: true
            positions: [{rank: 0, activity: collective}, {rank: 1, activity: collective}, {rank: 2, activity: rendezvous, op: new_group}]
    expect: cause
    ranks: [2]
    says: Ranks 0 and 1 called new_group([0, 1]), but rank 2 called new_group([1, 2]).
  - facts:
      watches:
        - exit_status: 1
          processes:
            - {rank: 0, joined: true, signal: SIGTERM, ended_in_collective: true, exit_op: backward, exit_at: {file: train.py, line: 25}}
            - {rank: 1, joined: true, backends: [gloo], signal: SIGABRT, ended_in_collective: true, exit_op: all_reduce, exit_at: {file: train.py, line: 28}}
            - {rank: 2, joined: true, signal: SIGTERM, ended_in_collective: true, exit_op: backward, exit_at: {file: train.py, line: 25}}
    expect: cause
    ranks: [1]
  - facts:
      watches:
        - processes: [{rank: 0, loaders: [{asked: 16, in_use: true}]}, {rank: 1, loaders: [{asked: 17}]}]
          standstill:
            is_hang: true
            positions:
              - {rank: 0, activity: collective, stack: [{file: _tensor.py, function: backward}], calls: [{op: all_reduce, seq: 5}]}
              - {rank: 1, activity: collective, calls: [{op: all_gather, seq: 5}]}
    expect: cause
    ranks: [1]
    says: Rank 1 went past a batch
