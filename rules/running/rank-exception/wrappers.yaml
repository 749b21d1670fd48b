format: 2
id: rank-exception/wrappers
title: The code does not fit the model's distributed wrapper
fallback: true
log:
  attribute:
    - '(?:DataParallel|DeepSpeedEngine). object has no attribute'
  prefix:
    - '(?:Missing|Unexpected) key\(s\) in state_dict: "module\.'
  sharded:
    - "Error: 'weight' must be 2-D|non-zero number of elements, but its data is not allocated yet"
  mixed:
    - 'got mixed torch\.Tensor and DTensor'
  flatten:
    - 'Must flatten tensors with uniform '
  zero:
    - 'still have inflight params|no_sync context manager is incompatible with gradient partitioning'
when: log.is_own_error and log.level != 'warning' and not (log.survived or job.finished)
role: cause
blame: log.rank
effect: ends-process
follows: ends-process
message: "{{ ranks(logs.rank) or 'A process' }} raised {{ raised }}"
why: DDP, FSDP and DeepSpeed put the model inside a wrapper, and the last two keep only a shard of each weight on a rank.
fix:
  - when: log.kind == 'attribute'
    text: Your own attributes and methods are on the wrapped model. Reach them through `model.module`.
  - when: log.kind == 'prefix'
    text: The keys differ by the wrapper's prefix `module.`. Save and load through `model.module`, or strip the prefix.
  - when: log.kind == 'sharded'
    text: >-
      A weight was used while it was sharded. Call the wrapped model itself and not a part of it, or gather the weights first
      (FSDP's `summon_full_params`, DeepSpeed's `zero.GatheredParameters`).
  - when: log.kind == 'mixed'
    text: >-
      Some tensors of that operation are sharded and some are not. Shard every parameter (call `fully_shard` on the root
      too) before the optimizer is made, or convert with `full_tensor()` or `distribute_tensor`.
  - when: log.kind == 'flatten'
    text: Cast all parameters of a wrapped unit to one dtype. With frozen ones, as in LoRA, pass `use_orig_params=True`.
  - when: log.kind == 'zero'
    text: Upgrade DeepSpeed, and with it transformers and accelerate. Some of their releases do not work together here.
  - when: "'inflight' in log.text"
    text: If the data decides which modules run, set stage3_prefetch_bucket_size to 0, or use ZeRO stage 2.
examples:
  - log:
      - "AttributeError: 'DistributedDataParallel' object has no attribute 'encode'"
      - "RuntimeError: Error(s) in loading state_dict for Net:\n\tUnexpected key(s) in state_dict: \"module.fc.bias\"."
    expect: cause
    advises: model.module
  - log:
      - "RuntimeError: 'weight' must be 2-D"
      - "RuntimeError: aten.add.Tensor: got mixed torch.Tensor and DTensor"
      - "ValueError: Must flatten tensors with uniform dtype but got torch.float32 and torch.bfloat16"
      - "RuntimeError: still have inflight params [{'id': 1}]"
    expect: cause
