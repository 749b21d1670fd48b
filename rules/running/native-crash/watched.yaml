format: 2
id: native-crash/watched
title: A process crashed in compiled code
for_each: watch in watches if watch.exit_status, process in watch.ranks
when: process.signal in ['SIGSEGV', 'SIGFPE', 'SIGILL'] and process.left is None and process.exit_at
role: cause
confidence: certain
blame: process.rank
evidence: process.exit_at
message: "{{ ranks(process.rank) }} crashed with {{ process.signal }} while it was at {{ process.exit_at.place }}."
fix:
  - text: >-
      Look at the compiled library that {{ process.exit_at.place }} calls, and at the data that it was given. Check that
      it was built for this torch and this CPU.
examples:
  - facts: {watches: [{exit_status: 1, processes: [{rank: 1, signal: SIGSEGV, exit_at: {file: train.py, line: 25}}]}]}
    expect: cause
    ranks: [1]
    says: Rank 1 crashed with SIGSEGV while it was at train.py:25.
