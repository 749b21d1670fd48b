format: 2
id: rank-stalled/kernel
title: A rank's GPU is stuck in an earlier kernel
for_each: hang in job.hangs
when: hang.absent_in_kernel and not known(hang.mismatch)
role: cause
blame: hang.absent
affected: hang.victims
evidence: hang.lines
let:
  absent: ranks(hang.absent)
message: >-
  {{ hang.who_waits }}. {{ absent }} issued it too, but {{ pick(hang.absent, 'its GPU has', 'their GPUs have') }} not reached it:
  earlier work there has not ended.
why: >-
  Python only queues work for the GPU, so a rank can issue a collective long after one of its kernels has begun to loop for
  ever. The other ranks' GPUs reach the collective and wait.
fix:
  - text: Run once with this. The stack of {{ absent }} then stops at the line that launched the kernel.
    command: CUDA_LAUNCH_BLOCKING=1 nccl-doctor run -- YOUR_COMMAND
    cost: The job runs more slowly.
  - text: If it is the same GPU each time, whatever the code, look for an Xid on its host.
    command: sudo dmesg -T | grep -i xid
examples:
  - facts: {jobs: [{waits: [{waiting: [0], op: all_reduce, absent: [1], absent_in_kernel: true}]}]}
    expect: cause
    ranks: [1]
    says: its GPU has not reached it
