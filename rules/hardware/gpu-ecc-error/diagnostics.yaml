format: 2
id: gpu-ecc-error/diagnostics
title: A GPU has memory errors
log:
  - 'ECC: (?P<how>uncorrected|corrected) volatile errors (?:at or above threshold \d+ )?on rank\(s\) \{(?P<ranks>[\d,]{1,300}).{0,20} \(worst=(?P<worst>\d+)\) across (?P<size>\d+) ranks'
let:
  members: split(log.ranks, ',')
  in_world: job.world_size is None or job.world_size == int(log.size)
role: risk
blame: members if in_world else []
message: >-
  NCCL's diagnostics found up to {{ log.worst }} {{ log.how }} memory errors, since the driver was loaded, on the GPU of
  {{ ranks(members) }}.
fix:
  - text: Use another host, and have the GPU reset. If the errors come back, it needs replacing.
    command: nvidia-smi -q -d ECC,ROW_REMAPPER
examples:
  - log: 'node0:41 NCCL DIAG [INFO] ECC: uncorrected volatile errors on rank(s) {5} (worst=2) across 16 ranks in comm 0x7bf1'
    expect: risk
    ranks: [5]
  - log: 'node0:41 NCCL DIAG [OK]   ECC: no uncorrected volatile errors across 16 ranks in comm 0x7bf1'
    expect: silent
