format: 2
id: collective-mismatch/zero3
title: Ranks ran different modules under ZeRO stage 3
log:
  - '[dD]isagreement (?:on list \w+ )?between rank0 and rank\d+'
role: cause
effect: ends-process
message: DeepSpeed found that the ranks ask for different parameters at the same step. They took different paths through the model.
why: >-
  ZeRO stage 3 gathers each module's parameters from all ranks just before it runs. So every rank must run the same modules
  in the same order, whatever its batch holds.
fix:
  - text: >-
      Make every rank run every module, for example with a dummy image where a batch has none. For a mixture of experts,
      pass its block's class to `deepspeed.utils.set_z3_leaf_modules`.
  - text: Or use ZeRO stage 2.
    cost: Each GPU must then hold all the parameters.
examples:
  - log: "RuntimeError: Detected a disagreement on list length between rank0 and rank1:"
    expect: cause
