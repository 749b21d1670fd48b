format: 2
id: rank-exception/watched
title: The job's own code raised an exception
cases:
  - for_each: hang in job.hangs
    let:
      own: hang.absent_error
      is_leaving: "'leaving' in hang.locations.activity"
    when: hang.kind == 'hang' and hang.fatal and own and (is_leaving or 'exited' in hang.locations.activity)
    role: cause
    confidence: certain
    title: A rank raised an exception, and the others wait for it
    blame: hang.absent
    affected: hang.victims
    effect: [ends-process, hangs-until-killed]
    follows: ends-process
    message: "{{ ranks(hang.absent) }} raised {{ own.type }}: {{ own.text }} (at {{ own.at.place or 'an unknown line' }}). Now {{ hang.whereabouts }}."
    evidence: [own.at, hang.lines]
    fix:
      - text: Fix that exception.
      - when: is_leaving
        text: Do not call destroy_process_group in a `finally`. It can wait for the other ranks, so the traceback never shows.
  # The job's output went elsewhere, or the disk was full.
  - for_each: watch in watches if watch.exit_status, process in watch.ranks or watch.processes
    let:
      own: process.error
      # Ray prints a worker's exception from another process, without its rank.
      printed: "[message for message in job.messages if own.type in message.text and (process.rank is None or known(message.rank))]"
    when: own.is_own and len(printed or []) == 0
    role: cause
    blame: process.rank
    follows: ends-process
    message: "{{ ranks(process.rank) or 'The job' }} raised {{ own.type }}: {{ own.text }} (at {{ own.at.place or 'an unknown line' }})."
    evidence: own.at
examples:
  - facts:
      watches:
        - processes: [{rank: 1, left: 5, error: {type: KeyError, text: "'label'", at: {file: data.py, line: 17}}}]
          standstill:
            is_hang: true
            positions: [{rank: 0, activity: collective, groups: [{count: 8}]}, {rank: 1, activity: leaving, groups: [{count: 7}]}]
    expect: cause
    ranks: [1]
    line: 17
  - facts:
      watches:
        - exit_status: 1
          processes: [{rank: 1, left: 5, error: {type: KeyError, text: "'label'", at: {file: data.py, line: 17}}}]
    expect: cause
    says: "Rank 1 raised KeyError: 'label' (at data.py:17)"
  - facts:
      watches: [{exit_status: 0, processes: [{rank: 1, left: 5}]}]
    expect: silent
