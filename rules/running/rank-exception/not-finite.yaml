format: 2
id: rank-exception/not-finite
title: The loss or the gradients are no longer finite
fallback: true
log:
  scale:
    - 'Current loss scale already at minimum'
  nan:
    - 'found (?:NaN|Inf) in local (?:grad norm|forward loss)'
when: log.is_own_error and log.level != 'warning' and not (log.survived or job.finished)
role: cause
blame: log.rank
effect: ends-process
follows: ends-process
message: "{{ ranks(logs.rank) or 'A process' }} raised {{ raised }}"
why: The framework checks each step's numbers, and stops before a NaN reaches the weights. NCCL is not at fault.
fix:
  - when: log.kind == 'scale'
    text: Every step overflows in fp16. Train in bf16 if the GPUs have it; else lower the learning rate.
  - text: Run again from the last checkpoint. If it fails at the same step, check that batch and the learning rate.
  - text: If it fails at other steps but always on the same GPU, have that GPU tested.
examples:
  - log: "Exception: Current loss scale already at minimum - cannot decrease scale anymore. Exiting run."
    expect: cause
    advises: bf16
  - log: "[rank5]: AssertionError: Rank 5: found NaN in local grad norm in backward pass"
    expect: cause
    ranks: [5]
