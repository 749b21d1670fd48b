format: 2
id: p2p-unsupported/diagnostics
title: The GPUs cannot access each other's memory
log:
  pair:
    - 'p2p: (?P<step>peer-memory import|launch/check|topology check) failed srcRank=(?P<one>\d+) .{0,60}dstRank=(?P<other>\d+)'
  total:
    - 'p2p: only (?P<passed>\d+)/(?P<tried>\d+) GPU-to-GPU peer accesses passed'
    - 'p2p: (?P<passed>\d+)/(?P<tried>\d+) directed GPU P2P edges verified'
message:
  when: log.kind == 'pair'
  text: In NCCL's diagnostics, rank {{ log.one }} could not reach rank {{ log.other }}'s GPU ({{ log.step }} failed).
  else: In NCCL's diagnostics, only {{ log.passed }} of {{ log.tried }} direct accesses between GPUs worked.
cases:
  - when: log and job.finished
    role: risk
  - when: log
    role: cause
examples:
  - log: 'node0:41 NCCL DIAG [INFO] p2p: 4/6 directed GPU P2P edges verified'
    expect: cause
  - log: 'node0:41 NCCL DIAG [INFO] p2p: peer-memory import failed srcRank=0 srcCudaDev=0 srcNvmlDev=0 dstRank=1 dstCudaDev=1 dstNvmlDev=1 path=PXB handle=CUMEM reason=import; check CUDA IPC support'
    expect: cause
    says: rank 0 could not reach rank 1's GPU
  - log: |
      node0:41 NCCL DIAG [INFO] p2p: only 52/56 GPU-to-GPU peer accesses passed verification
      # Out of bounds values : 0 OK
    expect: risk
  - log: 'node0:41 NCCL DIAG [OK]   p2p: verified P2P access in both directions between every GPU pair (56 peer accesses)'
    expect: silent
