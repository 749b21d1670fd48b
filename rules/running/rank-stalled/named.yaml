format: 2
id: rank-stalled/named
title: A rank never reached the collective
effect: hangs-job
log:
  barrier: 'Ranks? (?P<absent>[\d, ]+) failed to pass monitoredBarrier in (?P<milliseconds>\d+) ms'
  horovod: '\[missing ranks: (?P<absent>\d[\d, ]*)'
  analysed: 'Not all ranks joining collective'
clues:
  missing: '(?:missing|Missing|Stalled) ranks?: ?[\[{]?(?P<ranks>\d[\d, ]*)'
  lost_peer: 'Connection (?:closed|reset) by peer'
let:
  named: split(replace(log.absent or clue.missing.ranks, ' ', ''), ',')
  seconds: round(int(log.milliseconds) / 1000)
role: cause
blame: named
cases:
  - when: log.kind == 'barrier' and not clue.lost_peer
    message:
      - "{{ ranks(named) }} did not reach monitored_barrier within {{ seconds }} s."
      - {when: log.user_frame, text: "Rank 0 waited at {{ log.user_frame.place }}."}
  - when: log.kind == 'horovod' and not job.finished
    message: Horovod has waited for {{ ranks(named) }} to submit a tensor that the others did.
  - when: log.kind == 'analysed'
    evidence: clue.missing
    message: torch's trace analyser found that {{ ranks(named) or 'some ranks' }} never joined a collective.
examples:
  - log: "W horovod/common/operations.cc:588] HorovodAllreduce_grad_0 [missing ranks: 1, 3]"
    expect: cause
    ranks: [1, 3]
  - log: "RuntimeError: [Rank 0]: Ranks 1, 3 failed to pass monitoredBarrier in 5000 ms"
    expect: cause
    ranks: [1, 3]
  - log: |
      Not all ranks joining collective, sequence number: 12
      missing ranks: {2, 5}
    expect: cause
    ranks: [2, 5]
  - log: |
      RuntimeError: [Rank 0]: Rank 1 failed to pass monitoredBarrier in 5000 ms
       Original exception:
      [gloo/transport/tcp/pair.cc:598] Connection closed by peer [10.0.0.2]:4000
    expect: silent
