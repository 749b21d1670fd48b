format: 2
id: nccl-api-misuse
title: The job called NCCL in a way that it refuses
action: fix-code
effect: ends-process
log:
  capture:
    - 'must either be all uncaptured or all captured|Either none or all communicators in a ncclGroup'
  blocking:
    - 'Blocking and nonblocking communicators are not allowed in the same group'
  revoked:
    - 'communicator was revoked'
  initializer:
    - 'argument must be initialized via (?P<macro>NCCL_\w+_INITIALIZER)'
  symmetric:
    - 'Coll (?P<op>\w+) size \d+ symmetric registration check failed on rank (?P<member>\d+)'
role: cause
cases:
  - when: log.kind == 'capture'
    message: One batch of NCCL calls ran partly inside the capture of a CUDA graph, and partly outside it.
    fix:
      - text: Issue every call of the batch on streams that the same graph captures, or move it out of the capture.
  - when: log.kind == 'blocking'
    message: One batch of NCCL calls mixes blocking and non-blocking communicators.
    fix:
      - text: Create all the groups in one mode. In torch, set this before the first is made.
        command: export TORCH_NCCL_USE_COMM_NONBLOCKING=0
  - when: log.kind == 'revoked'
    confidence: possible
    follows: [ends-process, hangs-job]
    message: A collective was issued on a communicator that had been revoked, which programs do after a failure.
    fix:
      - text: Look for the earlier error. After a revoke, use only the group that the shrink or split returns.
  - when: log.kind == 'initializer'
    message: An extension passed NCCL a structure that was not set up with {{ log.macro }}. It was probably written for an older NCCL.
    fix:
      - text: Update the extension and rebuild it against this NCCL, or load the NCCL release that it was written for.
  - when: log
    message: In {{ log.op }}, the buffer of the group's rank {{ log.member }} is not registered in the same way as rank 0's.
    fix:
      - text: Take the tensors from the same symmetric pool on all ranks, in the same order and with the same sizes.
why: NCCL checks that the calls of one batch (ncclGroupStart to ncclGroupEnd), and those of all ranks, fit together.
examples:
  - log:
      - 'node1:41:52 [0] enqueue.cc:2596 NCCL WARN Streams given to a communicator within a NCCL group must either be all uncaptured or all captured by the same graph.'
      - 'node1:41:52 [0] group.cc:333 NCCL WARN Either none or all communicators in a ncclGroup() can be CUDA graph captured.'
    expect: cause
    says: CUDA graph
  - log:
      - 'node1:41:52 [0] group.cc:61 NCCL WARN Blocking and nonblocking communicators are not allowed in the same group.'
      - 'node1:41:52 [0] enqueue.cc:3129 NCCL WARN AllReduce: communicator was revoked'
      - 'node1:41:52 [0] misc/argcheck.cc:90 NCCL WARN Coll AllReduce size 1024 symmetric registration check failed on rank 3: sendReg 0 recvReg 0 mismatch with rank 0 sendReg 1 recvReg 1'
    expect: cause
  - log: 'node1:41:52 [0] NCCL INFO Comm config Blocking set to 1'
    expect: silent
  - log: "gpu1:10:10 [0] dev_runtime.cc:9 NCCL WARN ncclDevCommRequirements_t argument must be initialized via NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER"
    expect: cause
