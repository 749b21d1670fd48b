format: 2
id: rank-exited-early/with-status
title: A rank exited while the others still needed it
for_each: end in job.exits if end.code > 0 and end.code < 126
let:
  raised: any([message.is_own_error and message.rank in [None, end.rank] for message in job.messages if message.exception])
when: end.blamed_by_launcher and known(end.rank) and job.hang.peer_lost and not (end.after_failure or raised)
role: cause
confidence: possible
effect: ends-process
follows: ends-process
blame: end.rank
evidence: end
message: Rank {{ end.rank }} exited with status {{ end.code }} and no traceback, and the other ranks then lost it.
why: >-
  `sys.exit`, `exit` and `os._exit` end one rank without a traceback. The others go on to their next collective, and
  report a closed connection or a timeout.
fix:
  - text: Find the `sys.exit({{ end.code }})` or `exit({{ end.code }})` that this rank reached. Its last lines of output may say why.
  - text: If stopping is intended, decide it on all ranks together, with an all_reduce of a flag.
examples:
  - log: |
      [rank0]:[E101 10:00:00.1 ProcessGroupNCCL.cpp:552] [Rank 0] Collective WorkNCCL(SeqNum=3, OpType=ALLREDUCE, NumelIn=1, NumelOut=1, Timeout(ms)=600000) raised the following async exception: NCCL error: remote process exited or there was a network error, NCCL version 2.21.5
      Root Cause (first observed failure):
        rank      : 1 (local_rank: 1)
        exitcode  : 3 (pid: 77)
    expect: cause
    ranks: [1]
    says: status 3
