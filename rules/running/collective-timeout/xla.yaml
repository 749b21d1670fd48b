format: 2
id: collective-timeout/xla
title: XLA gave up on a collective
log:
  - 'Termination timeout (?:for .{1,400})?of \d+ seconds exceeded'
role: symptom
effect: ends-process
message: Not all of this process's devices arrived at a collective in time, and XLA ended it. The cause is not in this input.
fix:
  - text: Look for an earlier error on one device, such as running out of memory, which keeps it from arriving.
  - text: Check that every process runs the same program with the same shapes, and turn on NCCL's log.
    command: export NCCL_DEBUG=INFO
examples:
  - log: "Termination timeout for `all reduce` of 40 seconds exceeded. Exiting to ensure a consistent program state."
    expect: symptom
