format: 2
id: collective-mismatch
title: The ranks issued different collectives
action: fix-code
effect: ends-process
log:
  checked:
    - 'Detected mismatch between collectives on ranks'
    - 'Collectives differ in the following aspects'
    - 'Mismatched collective detected'
    - 'Detected a disagreement on list (?:length|contents) between rank'
    - 'disagreement between rank\d+ and rank\d+'
    - 'Cannot apply desired operation due to shape mismatches'
    - 'Forward order differs across ranks'
    - 'Collective sequence number: \d+ has errors'
    - 'Mismatched (?:ALLREDUCE|ALLGATHER|BROADCAST|allreduce|allgather|broadcast) tensor shapes'
  size:
    - 'message truncated ?: receiving (?P<got>\d+) bytes instead of (?P<expected>\d+)'
    - 'collective mismatch error'
    - 'op\.preamble\.length <= op\.nbytes'
  garbage:
    - 'Tried to allocate more than 1EB memory'
  suspected:
    - 'this may be caused by a collective mismatch around rank'
    - 'Trying to (?:send|recv) to self without a matching'
cases:
  - for_each: hang in job.hangs
    role: cause
    effect: [stalls-rank, hangs-until-killed]
    let:
      mismatch: hang.mismatch
      group: {when: mismatch.group, text: "group {{ mismatch.group }}", else: their group}
      position: {when: known(mismatch.seq), text: "At collective #{{ mismatch.seq }}", else: At the same time}
    blame: mismatch.odd
    affected: mismatch.calls.ranks
    evidence: mismatch.evidence
    cases:
      - when: mismatch.differs_in == 'count'
        message: "The ranks are out of step: {{ mismatch.comparison }}. One side issued an extra collective or skipped one."
      - when: mismatch.proven
        confidence: certain
        effect: [ends-process, stalls-rank, hangs-until-killed]
        message: "{{ position }} of {{ group }}, {{ mismatch.comparison }}."
      - when: mismatch
        message: >-
          {{ position }}, {{ mismatch.comparison }}. The log does not name their group; if it is one group, they can never
          finish.
      - when: hang.crossed_groups and hang.fatal
        title: The ranks use their groups in different orders
        blame: hang.crossed_groups.odd
        affected: hang.victims
        evidence: hang.lines
        message: "{{ hang.crossed_groups.comparison }}. Each side waits for the other in another group, so neither can go on."
        fix:
          - text: Issue the collectives in the same order on all ranks, also across different groups.
      - when: hang.circular and hang.fatal
        title: The ranks wait for each other in a circle
        affected: hang.victims
        evidence: hang.lines
        message:
          - when: hang.op == 'recv' and not hang.indirect
            text: "{{ ranks(hang.victims) }} each wait to receive, and none of them sends."
            else: "{{ ranks(hang.victims) }} wait for each other, each in a call that another has not reached."
          - {when: hang.whereabouts, text: "{{ hang.whereabouts }}."}
        fix:
          - when: hang.op in ['send', 'recv']
            text: Pair each send with a receive. Let one side send first and the other receive first, or use `batch_isend_irecv`.
          - text: Issue the collectives in the same order on all ranks, also across different groups.
  - when: log
    role: cause
    let:
      who: ranks(log.rank) or 'A rank'
      received: {when: log.got, text: "{{ size(int(log.got)) }} where it expected {{ size(int(log.expected)) }}", else: data of another size than it expected}
    cases:
      - when: log.kind == 'checked'
        confidence: certain
        message:
          - A check of the ranks' calls found that they differ. The evidence shows what each one issued.
          - {when: log.user_frame, text: "The call is at {{ log.user_frame.place }}."}
      - when: log.kind == 'size'
        message: >-
          {{ who }} received {{ received }}. It is the receiver: the rank with the odd size may be another. Different
          NCCL_PROTO or NCCL_ALGO settings between hosts can do the same.
      - when: log.kind == 'suspected'
        message: NCCL found a call that has no matching call on the other side.
      - when: log.kind == 'garbage'
        explains: [gpu-out-of-memory]
        message: >-
          {{ who }} tried to allocate more than an exabyte. An object collective, such as all_gather_object, read its size
          from another rank's different collective.
why: >-
  NCCL pairs collectives only by their order. Every rank must issue the same operations, with the same sizes and types,
  in the same order. If one differs, the job hangs or silently computes wrong values. The usual reasons are ranks with
  different numbers of batches, a collective under a condition that differs by rank (logging a metric, saving, skipping
  a batch with a NaN), and shapes that depend on the data.
fix:
  - text: Pad the tensors to one size and give them one dtype on all ranks, or use `all_gather_object` for uneven data.
    when: job.hang.mismatch.differs_in in ['size', 'type']
  - text: >-
      Make every rank take the same path: the same number of batches, and no collective under a condition that only
      some ranks meet.
  - text: To get an exception at the first call that differs, with both sides named, run once with this.
    command: export TORCH_DISTRIBUTED_DEBUG=DETAIL
    cost: Every collective is checked first, which is slow.
examples:
  - log: |
      [E ProcessGroupNCCL.cpp:719] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=40, OpType=ALLREDUCE, Timeout(ms)=1800000) ran for 1800001 milliseconds before timing out.
      [E ProcessGroupNCCL.cpp:719] [Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=43, OpType=ALLREDUCE, Timeout(ms)=1800000) ran for 1800001 milliseconds before timing out.
    expect: cause
    ranks: []
    says: out of step
  - log: |
      [E ProcessGroupNCCL.cpp:475] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=40, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=1800000) ran for 1800001 milliseconds before timing out.
      [E ProcessGroupNCCL.cpp:475] [Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=40, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=1800000) ran for 1800001 milliseconds before timing out.
      [E ProcessGroupNCCL.cpp:475] [Rank 2] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=40, OpType=_ALLGATHER_BASE, NumelIn=1, NumelOut=3, Timeout(ms)=1800000) ran for 1800001 milliseconds before timing out.
    expect: cause
    ranks: [2]
    says: ranks 0 and 1 called all_reduce of 8 elements, but rank 2 called all_gather of 1 element.
  - log: "RuntimeError: Detected mismatch between collectives on ranks. Rank 1 is running collective: CollectiveFingerPrint(SequenceNumber=5, OpType=BROADCAST, TensorShape=[2], TensorDtypes=Long), but Rank 0 is running collective: CollectiveFingerPrint(SequenceNumber=5, OpType=ALLREDUCE, TensorShape=[2], TensorDtypes=Long)."
    expect: cause
    ranks: []
    says: rank 1 called broadcast
  - log:
      - "Collectives differ in the following aspects: Op type: BARRIERvs ALLGATHER"
      - "gpu1:7:7 [0] enqueue.cc:300 NCCL WARN Mismatched collective detected, please check your collective calls at and around rank 1."
      - "RuntimeError: Detected a disagreement on list length between rank0 and rank1:"
      - "RuntimeError: disagreement between rank0 and rank3: rank0: [1, 2], rank3: [1, 4]"
      - "accelerate.utils.operations.DistributedOperationException: Cannot apply desired operation due to shape mismatches. All shapes across devices must be valid."
      - "RuntimeError: Forward order differs across ranks: rank 0 is all-gathering 1 parameters while rank 1 is all-gathering 2 parameters"
      - "Collective sequence number: 12 has errors"
      - "horovod.common.exceptions.HorovodInternalError: Mismatched ALLREDUCE tensor shapes: One rank sent a tensor of shape [8], but another rank sent a tensor of shape [4]."
      - "gpu1:7:9 [0] transport/net_socket.cc:504 NCCL WARN NET/Socket : peer 10.0.0.2<4000> message truncated : receiving 1048576 bytes instead of 65536."
      - "gpu1:7:9 [0] transport/net_ib.cc:1100 NCCL WARN NET/IB : req 0/1 tag 0 peer 10.0.0.2<4000> collective mismatch error, local size 8 remote size 4"
      - "  what():  [enforce fail at pair.cc:446] op.preamble.length <= op.nbytes. 800 vs 4"
      - "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate more than 1EB memory."
    expect: cause
  # The root of a broadcast may run ahead of the others.
  - log: |
      [rank1]:[E ProcessGroupNCCL.cpp:616] [Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=40, OpType=BROADCAST, NumelIn=8, NumelOut=8, Timeout(ms)=1800000) ran for 1800001 milliseconds before timing out.
      [rank0]:[E ProcessGroupNCCL.cpp:616] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=42, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=1800000) ran for 1800001 milliseconds before timing out.
    expect: silent
  - log: "[rank1]:[E101 10:00:02.1 ProcessGroupNCCL.cpp:1914] [PG ID 0 PG GUID 0(default_pg) Rank 1] Received a dump signal due to a collective timeout from  rank 0 and we will try our best to dump the debug info. Last enqueued NCCL work: 9, last completed NCCL work: 8.This is most likely caused by incorrect usages of collectives, e.g., wrong sizes used across ranks"
    expect: silent
  - log:
      - 'node1:41:52 [0] enqueue.cc:700 NCCL WARN Trying to send to self without a matching recv'
      - 'node1:41:52 [0] proxy.cc:90 NCCL WARN Error encountered, this may be caused by a collective mismatch around rank 3'
    expect: cause
  - facts:
      watches:
        - standstill:
            is_hang: true
            positions:
              - {rank: 0, activity: collective, calls: [{op: all_reduce, seq: 5, data: 8 x Float, at: {file: train.py, line: 88}}]}
              - {rank: 1, activity: collective, calls: [{op: barrier, seq: 5, at: {file: train.py, line: 70}}]}
              - {rank: 2, activity: collective, calls: [{op: all_reduce, seq: 5, data: 8 x Float, at: {file: train.py, line: 88}}]}
    expect: cause
    ranks: [1]
    says: ranks 0 and 2 called all_reduce of 8 elements at train.py:88, but rank 1 called barrier at train.py:70
  - facts:
      watches:
        - standstill:
            is_hang: true
            positions:
              - {rank: 0, activity: collective, op: all_reduce, group: a, groups: [{name: a, count: 2}, {name: b, count: 1}]}
              - {rank: 1, activity: collective, op: all_reduce, group: b, groups: [{name: a, count: 1}, {name: b, count: 2}]}
    expect: cause
    ranks: []
    says: Rank 0 first called all_reduce of group a, but rank 1 first called all_reduce of group b
  - facts:
      watches:
        - standstill:
            is_hang: true
            positions:
              - {rank: 0, activity: collective, op: recv, world_size: 2, groups: [{count: 1}]}
              - {rank: 1, activity: collective, op: recv, world_size: 2, groups: [{count: 1}]}
    expect: cause
    advises: Pair each send with a receive
