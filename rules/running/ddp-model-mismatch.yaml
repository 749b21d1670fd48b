format: 2
id: ddp-model-mismatch
title: The ranks built different models
stage: init
action: fix-code
effect: ends-process
log:
  count:
    - 'DDP expects same model across all ranks, but Rank (?P<one>\d+) has (?P<mine>-?\d+) params, while rank (?P<other>\d+) has inconsistent (?P<theirs>-?\d+)'
    - 'DDP expects same model across all ranks'
  shape:
    - 'params\[(?P<index>\d+)\] in this process with sizes (?P<sizes>\[[\d, ]*\]) appears not to match'
    - 'appears not to match (?:sizes|strides) of the same (?:model )?param'
let:
  what: {when: log.index, text: "parameter {{ log.index }} has the shape {{ log.sizes }}, which", else: the layout of a parameter}
role: cause
cases:
  - when: log.kind == 'count' and (int(log.theirs) <= 0 or int(log.theirs) > 1000000)
    confidence: possible
    effect: fails-job
    title: DDP's first collective, which compares the models, failed
    message: >-
      Rank {{ log.one }} has {{ log.mine }} parameters and read "{{ log.theirs }}" for rank {{ log.other }}. No real
      model has that count: the exchange itself timed out or returned garbage, so rank {{ log.other }} is not to blame.
    fix:
      - text: Test whether the GPUs can talk to each other at all.
        command: nccl-doctor probe --gpus all
      - text: >-
          If that passes, make sure that every rank selects its own GPU and wraps the model in DDP at the same point,
          with no slow work or collective on only some ranks before it.
  - let:
      size: job.world_size or len(job.processes)
      usual: first([n for n in unique(logs.mine) if 2 * len(unique([hit.one for hit in logs if hit.mine == n])) > size])
      odd: sorted(unique([int(hit.other) for hit in logs if hit.mine == usual and 0 < int(hit.theirs) <= 1000000]))
    when: len(odd) == 1
    confidence: certain
    blame: odd
    evidence: "[hit.evidence for hit in logs if hit.mine == usual]"
    message: >-
      {{ ranks(odd) }} has {{ first([hit.theirs for hit in logs if hit.mine == usual]) }} trainable parameters, but most ranks have {{ usual }}.
  - when: log.kind == 'count'
    explains: [ddp-unused-parameters]
    message:
      when: log.one
      text: Rank {{ log.one }} has {{ log.mine }} trainable parameters, but rank {{ log.other }} has {{ log.theirs }}.
      else: The ranks have different numbers of trainable parameters.
  - when: log
    confidence: certain
    explains: [ddp-unused-parameters]
    message: On {{ ranks(log.rank) or 'one rank' }}, {{ what }} differs from rank 0's.
why: >-
  DistributedDataParallel averages gradients parameter by parameter, so it first checks that every rank has the same
  trainable parameters, in the same order and shapes.
fix:
  - text: >-
      Build the model from the same values on every rank. Look for a size that comes from the rank's own data (a
      vocabulary, a number of classes), layers made in the order of a set, and layers frozen on some ranks only.
examples:
  - log: "RuntimeError: DDP expects same model across all ranks, but Rank 1 has 20 params, while rank 0 has inconsistent 0 params."
    expect: cause
    ranks: []
    says: the exchange itself
  - log:
      - "RuntimeError: DDP expects same model across all ranks, but Rank 1 has 20 params, while rank 0 has inconsistent 22 params."
      - "RuntimeError: DDP expects same model across all ranks, but Ra"
      - "[rank1]: RuntimeError: [1]: params[0] in this process with sizes [9, 8] appears not to match sizes of the same param in process 0."
      - "RuntimeError: replicas[0][0] in this process with strides [1, 8] appears not to match strides of the same param in process 0."
    expect: cause
  - log: |
      [rank0]: RuntimeError: DDP expects same model across all ranks, but Rank 0 has 4 params, while rank 2 has inconsistent 6 params.
      [rank2]: RuntimeError: DDP expects same model across all ranks, but Rank 2 has 6 params, while rank 0 has inconsistent 4 params.
      [rank1]: RuntimeError: DDP expects same model across all ranks, but Rank 1 has 4 params, while rank 2 has inconsistent 6 params.
    expect: cause
    ranks: [2]
    says: Rank 2 has 6 trainable parameters, but most ranks have 4
  - log: "INFO DDP uses the same model across all ranks"
    expect: silent
