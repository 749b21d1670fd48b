format: 2
id: ddp-unused-parameters
title: Some parameters got no gradient, and DDP waited for them
action: fix-code
effect: ends-process
log:
  unused:
    - 'Expected to have finished reduction in the prior iteration'
    - 'has parameters that were not used in producing (?:the )?loss'
    - 'which did not receive grad for rank'
  twice:
    - 'Expected to mark a variable ready only once'
    - 'has been marked as ready twice'
  changed:
    - 'Your training graph has changed in this iteration'
clues:
  names:
    - 'Parameters which did not receive grad for rank \d+: (?P<list>.{1,150})'
  indices:
    - 'Parameter indices which did not receive grad for rank \d+: (?P<list>[\d ]{0,60}\d)'
let:
  who: ranks(log.rank) or 'a rank'
  by_index: {when: clue.indices, text: "the parameters with the indices {{ clue.indices.list }}", else: some parameters}
  unused: {when: clue.names, text: "the parameters {{ clue.names.list }}", else: "{{ by_index }}"}
role: cause
cases:
  - when: log.kind == 'unused'
    confidence: certain
    message: On {{ who }}, {{ unused }} took no part in the loss, so the next forward pass found the last step's gradients unfinished.
  - when: log.kind == 'twice'
    title: DDP got two gradients for one parameter in one step
    message: A parameter took part in two backward passes of one step, or is used outside the module's `forward`.
    fix:
      - text: >-
          With gradient checkpointing, pass `use_reentrant=False` and leave `find_unused_parameters` off. Otherwise
          call `backward` once for each forward pass, and use parameters only inside `forward`.
  - when: log.kind == 'changed'
    message: DDP was given `static_graph=True`, but this step used other parameters than the first.
    fix:
      - text: Remove `static_graph=True`, and pass `find_unused_parameters=True` if the used parameters vary by step.
why: >-
  DistributedDataParallel waits for a gradient of every trainable parameter before it averages them. A parameter that
  does not reach the loss never gets one.
fix:
  - text: Remove the layers that are never used, or freeze them with `requires_grad_(False)` before wrapping the model.
  - text: If the used layers vary by step, pass `find_unused_parameters=True` to DistributedDataParallel.
    cost: DDP walks the autograd graph in every step.
  - text: To see the parameters' names, run once with this.
    command: export TORCH_DISTRIBUTED_DEBUG=INFO
examples:
  - log: |
      RuntimeError: Expected to have finished reduction in the prior iteration before starting a new one.
      Parameters which did not receive grad for rank 0: head.bias, head.weight
      Parameter indices which did not receive grad for rank 0: 2 3
    expect: cause
    says: head.bias, head.weight
  - log:
      - "RuntimeError: It looks like your LightningModule has parameters that were not used in producing the loss returned by training_step."
      - "Parameter indices which did not receive grad for rank 1: 7"
      - "RuntimeError: Expected to mark a variable ready only once."
      - "Parameter at index 3 with name proj.weight has been marked as ready twice."
      - "RuntimeError: Your training graph has changed in this iteration, e.g., one parameter is unused in first iteration"
    expect: cause
  - log: "[W reducer.cpp:1300] Warning: find_unused_parameters=True was specified in DDP constructor, but did not find any unused parameters in the forward pass."
    expect: silent
