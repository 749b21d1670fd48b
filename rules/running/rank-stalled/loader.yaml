format: 2
id: rank-stalled/loader
title: A rank waits for its data, and the others for that rank
for_each: hang in job.hangs
when: hang.fatal and not (hang.absent_work or known(hang.mismatch)) and worker.kind == 'loader worker'
let:
  worker: first(hang.absent_locations).helper
role: cause
blame: hang.absent
hosts: hang.absent_hosts
affected: hang.victims
evidence: hang.lines
message: "{{ hang.absent_whereabouts }}. So {{ hang.who_waits }}."
cases:
  - {when: hang.absent_are_alive and not hang.snapshot, confidence: certain}
  - confidence: likely
fix:
  - when: worker.suspended
    text: A signal or a debugger has suspended the worker. If that was not meant, let it go on, on its host.
    command: kill -CONT {{ worker.pid }}
  - when: worker.at
    text: >-
      Find out why {{ worker.at.place }} does not return in the worker. Look for a file or a server that does not
      answer, or a lock that another thread held when the worker was forked.
  - text: >-
      If the hang goes away with `num_workers=0`, the fork is at fault: open files and clients inside the worker, or
      give the DataLoader `multiprocessing_context="spawn"`.
  - text: Give the DataLoader a `timeout`, so that a stuck worker raises an error.
examples:
  - facts:
      watches:
        - standstill:
            is_hang: true
            positions:
              - {rank: 0, activity: collective, op: all_reduce, groups: [{count: 8}]}
              - rank: 1
                at: {file: train.py, line: 25}
                helper: {at: {file: data.py, line: 15, function: __getitem__}}
                groups: [{count: 7}]
    expect: cause
    ranks: [1]
    line: 15
    says: Rank 1 waits at train.py:25 for its loader worker, which is in __getitem__ at data.py:15.
  - facts:
      watches:
        - standstill:
            snapshot: true
            positions: [{rank: 0, activity: collective}, {rank: 1, fresh: false, helper: {pid: 77, suspended: true}}]
    expect: cause
    advises: has suspended the worker
