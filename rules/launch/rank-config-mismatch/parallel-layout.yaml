format: 2
id: rank-config-mismatch/parallel-layout
title: The configuration is for another number of processes
log:
  layout:
    - '(?:does not match|must be equal to|must equal) the world size'
    - 'world[_ ]size \(\d+\) is not (?:divisible by|equal to)'
    - 'Loading a checkpoint for MP=\d+ but world size is'
    - 'Invalid parallel dims: .{0,200}WORLD_SIZE'
    - 'train_batch_size is not equal to micro_batch_per_gpu'
  heads:
    - 'must be divisible by tensor parallel size'
role: cause
cases:
  - when: "'train_batch_size' in log.text"
    message: DeepSpeed's train_batch_size does not fit the number of processes that it sees.
    fix:
      - text: Leave train_batch_size out of the configuration, and DeepSpeed works it out.
      - text: If the last number of the message is 1 though you use several GPUs, start the job with deepspeed or torchrun.
  - when: log.kind == 'heads'
    title: The model cannot be split over this number of GPUs
    message: "{{ log.summary }}"
    fix:
      - text: Choose a tensor parallel size that divides that number, and use the other GPUs for pipeline or data parallelism.
  - explains: [port-in-use]
    message: The number of processes does not fit the parallel layout that the job was configured with. {{ log.summary }}
    fix:
      - text: Start as many processes as the product of the parallel sizes (tensor, pipeline, data), or change those sizes.
examples:
  - log:
      - 'ValueError: The product of the parallel sizes must equal the world size'
      - 'AssertionError: Loading a checkpoint for MP=2 but world size is 1'
      - 'RuntimeError: world_size (6) is not divisible by tensor_model_parallel_size (4)'
      - 'AssertionError: Invalid parallel dims: dp_shard(4) * tp(4) != WORLD_SIZE(8)'
    expect: cause
  - log: 'AssertionError: train_batch_size is not equal to micro_batch_per_gpu * gradient_acc_step * world_size 8 != 4 * 1 * 1'
    expect: cause
    says: train_batch_size
  - log: "ValueError: Total number of attention heads (12) must be divisible by tensor parallel size (8)."
    expect: cause
    advises: divides
