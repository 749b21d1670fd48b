format: 2
id: collective-in-rank-branch
title: Only some ranks reach a collective
action: fix-code
for_each: checked in scripts, call in checked.uneven_collectives
let:
  hang: job.hang
  rank_0_stands_apart: hang.waiting == [0] or hang.absent == [0] or any([other.ranks == [0] for other in hang.mismatch.calls] or [False])
evidence: [call.at, call.branch_at, call.via_at]
cases:
  # The log shows who waits for whom, and this branch does not divide the ranks that way.
  - when: hang and call.sets_apart_rank_0 and not (rank_0_stands_apart or hang.everyone_waits)
    role: risk
    message: Only {{ call.callers }} can reach {{ call.name }} here. That would hang the job too, but other ranks are at fault in this log.
  - role: cause
    effect: [ends-process, stalls-rank]
    explains: [collective-mismatch]
    cases:
      - when: call.uneven_rounds
        title: The ranks issue a collective unequally often
        message: >-
          This loop runs more often on some ranks than on others, and each round issues {{ call.name }}. In the last round,
          the ranks that are left wait for those that have finished.
        evidence: [call.at, call.branch_at]
        fix:
          - text: Give every rank the same number of rounds, or move the collective behind the loop.
      - when: known(call.other_name)
        title: The ranks issue different collectives
        message: >-
          At this point {{ call.callers }} will issue {{ call.name }}, and the others {{ call.other_name }}
          ({{ call.other_at.place }}). Collectives are paired by their order, so the job hangs or computes nonsense.
        evidence: [call.at, call.other_at, call.branch_at]
        fix:
          - text: Issue the same collectives in the same order on every rank. Move them out of the branch.
      - message:
          - Only {{ call.callers }} will reach {{ call.name }}.
          - {when: call.hidden, text: That call communicates with all the ranks.}
          - {when: call.early_exit, text: The others can leave earlier.}
          - It will wait for them until the timeout.
why: >-
  A collective ends only when every rank of its group has called it. The ranks that skip it go on to their next one, or
  exit, and the job hangs. Wrapping a model in DDP, backward, and the state_dict of an FSDP model are collectives too.
fix:
  - when: call.name == 'forward'
    text: For work on one rank, call the model inside the DDP wrapper. An FSDP model must run on every rank.
    code: model.module(inputs)
  - when: "'state_dict' in call.name"
    text: Gather the state on every rank, and write it on one.
    code: |
      state = model.state_dict()
      if dist.get_rank() == 0:
          torch.save(state, path)
  - when: call.early_exit
    text: Let every rank get to this call. If one rank decides that the job stops, broadcast that decision first.
  - when: not call.early_exit and 'state_dict' not in call.name
    text: Move the call out of the branch, and keep only the rank's own work inside.
    code: |
      if dist.get_rank() == 0:
          ...
      {{ call.via_at.code or call.at.code }}
examples:
  - files:
      train.py: |
        import torch.distributed as dist
        dist.init_process_group("nccl")
        for shard in range(dist.get_rank(), 101, dist.get_world_size()):
            dist.barrier()
    expect: cause
    says: more often on some ranks
  - files:
      train.py: |
        import torch.distributed as dist
        dist.init_process_group("nccl")
        if dist.get_rank() == 0:
            dist.barrier()
    expect: cause
    line: 4
    says: Only rank 0 will reach barrier
  - files:
      train.py: |
        import torch.distributed as dist
        dist.init_process_group("nccl")
        if dist.get_rank() == 0:
            dist.broadcast(weights, 0)
        else:
            dist.barrier()
    expect: cause
    says: and the others barrier
  - facts:
      jobs: [{waits: [{waiting: [0, 1, 3], absent: [2]}]}]
      scripts: [{uneven_collectives: [{name: barrier, callers: rank 0}]}]
    expect: risk
  - files:
      train.py: |
        import torch.distributed as dist
        dist.init_process_group("nccl")
        if dist.get_rank() != 0:
            dist.barrier()
        prepare()
        if dist.get_rank() == 0:
            dist.barrier()
    expect: silent
