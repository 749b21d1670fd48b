format: 2
id: collective-in-rank-branch/watched
title: Only some ranks reached a collective
for_each: hang in job.hangs
when: hang.lone_call and hang.fatal
let:
  call: hang.lone_call
  code: {when: call.at.text, text: "`{{ call.at.text }}`", else: The line}
  op: {when: call.op, text: "{{ 'an' if startswith(call.op, 'a') else 'a' }} {{ call.op }}", else: a collective}
  inside: {when: call.framework, text: " inside {{ call.framework }}"}
  others: first([place for place in hang.locations if not any(rank in call.ranks for rank in place.ranks)])
role: cause
effect: [ends-process, stalls-rank, hangs-until-killed]
explains: [collective-mismatch, rank-exited-early]
blame: hang.mismatch.odd or call.ranks
affected: "[rank for place in hang.locations for rank in place.ranks]"
evidence: [call.at, call.branch_at, hang.lines]
message:
  - "{{ code }} at {{ call.at.place }} runs {{ op }}{{ inside }}, and only {{ ranks(call.ranks) }} reached it."
  - {when: call.branch_at, text: "The ranks part at line {{ call.branch_at.line }}: `{{ call.branch_at.text }}`."}
  - {when: others, text: "{{ others.who }} {{ others.doing }}."}
cases:
  - {when: call.branch_at and not hang.snapshot, confidence: certain}
  - confidence: likely
fix:
  - {when: call.advice, text: "{{ call.advice }}"}
  - text: >-
      Let every rank run {{ call.at.place }}. Keep only what one rank does alone, such as printing or writing a file,
      under `if {{ call.is_first or 'dist.get_rank() == 0' }}:`.
  - when: not call.branch_at
    text: If the data decides whether a rank gets there, as with a `break` or a `continue`, let all ranks agree on that first.
examples:
  - facts:
      watches:
        - standstill:
            is_hang: true
            positions:
              - rank: 0
                activity: collective
                calls:
                  - op: barrier
                    seq: 5
                    at: {file: train.py, line: 17, text: "self.log('acc', acc, sync_dist=True)", callee: lightning.pytorch.core.module.log}
              - {rank: 1, activity: collective, calls: [{op: all_reduce, data: 9 x Float, seq: 5, at: {file: train.py, line: 28}}]}
    expect: cause
    ranks: [0]
    says: "`self.log('acc', acc, sync_dist=True)` at train.py:17 runs an all_reduce inside Lightning, and only rank 0 reached it."
    advises: rank_zero_only=True
  - facts:
      scripts: [{uneven_collectives: [{name: barrier, at: {evidence: {file: train.py, line: 9}}, branch_at: {evidence: {file: train.py, line: 8}}}]}]
      watches:
        - standstill:
            is_hang: true
            positions:
              - {rank: 0, activity: collective, op: barrier, at: {file: train.py, line: 9}, groups: [{count: 8}]}
              - {rank: 1, activity: exited, groups: [{count: 7}]}
    expect: cause
    says: The ranks part at line 8
