format: 2
id: invalid-nccl-setting/scratch-reclaim
title: RCCL needs HSA_NO_SCRATCH_RECLAIM=1
stage: init
log:
  - 'FATAL ERROR\]: (?:Please set )?HSA_NO_SCRATCH_RECLAIM=1'
role: cause
confidence: certain
message: RCCL refuses to start with this ROCm runtime and GPU firmware unless HSA_NO_SCRATCH_RECLAIM=1 is set.
why: With older firmware the runtime takes scratch memory back after each kernel, which makes RCCL's kernels very slow.
fix:
  - text: Set it for every rank.
    command: export HSA_NO_SCRATCH_RECLAIM=1
examples:
  - log: "[FATAL ERROR]: HSA_NO_SCRATCH_RECLAIM=1 must be set"
    expect: cause
