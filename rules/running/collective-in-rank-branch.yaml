format: 2
id: collective-in-rank-branch
title: Only some ranks reach a collective
action: fix-code
for_each: checked in scripts, call in checked.uneven_collectives
let:
  hang: job.hang
  rank_0_stands_apart: hang.waiting == [0] or hang.absent == [0] or any([other.ranks == [0] for other in hang.mismatch.calls] or [False])
  is_in_branch: not (call.uneven_rounds or call.leader_first or call.early_exit or known(call.other_name))
  what_happens:
    - when: call.uneven_rounds
      text: This loop runs more often on some ranks than on others, and each round issues {{ call.name }}.
    - when: known(call.other_name)
      text: >-
        At this point {{ call.callers }} will issue {{ call.name }}, and the others {{ call.other_name }}
        ({{ call.other_at.place }}).
    - when: call.leader_first
      text: "{{ call.callers }} runs {{ call.name }} first, while the others wait in a barrier."
    - when: is_in_branch or call.early_exit
      text: Only {{ call.callers }} will reach {{ call.name }}.
    - {when: call.hidden and not call.strategies, text: That call communicates with all the ranks.}
    - {when: call.early_exit, text: The others can leave earlier.}
evidence: [call.at, call.other_at, call.branch_at, call.break_at, call.via_at]
cases:
  # The log shows who waits for whom, and this branch does not divide the ranks that way.
  - when: hang and call.sets_apart_rank_0 and not (rank_0_stands_apart or hang.everyone_waits)
    role: risk
    message: Only {{ call.callers }} can reach {{ call.name }} here. That would hang the job too, but other ranks are at fault in this log.
  - when: call.condition in ['data', 'clock', 'file']
    role: risk
    title: A rank can skip a collective
    effect: [ends-process, stalls-rank]
    explains: [collective-mismatch]
    message:
      - "The test at {{ call.branch_at.place }} depends on"
      - {when: call.condition == 'data', text: "the rank's own data."}
      - {when: call.condition == 'clock', text: "the rank's own clock."}
      - {when: call.condition == 'file', text: "a file that is written right after it, so a late rank may find it and an early one not."}
      - If it comes out differently on two ranks, one waits in {{ call.name }} for the other.
    fix:
      - when: call.condition == 'file'
        text: Let only rank 0 test for the file and write it. Put the barrier after that branch, where every rank passes.
        code: |
          if {{ call.is_first }} and not os.path.exists(path):
              ...
          {{ call.at.code }}
      - when: call.condition != 'file'
        text: Agree on the test first, so that all the ranks go the same way.
        code: |
          flag = torch.tensor(int({{ call.branch_at.marked }}), device="cuda")
          {{ call.any_rank }}
  - when: known(call.condition)
    role: risk
    effect: [ends-process, stalls-rank]
    explains: [collective-mismatch]
    message:
      - "{{ what_happens }}"
      - when: call.condition == 'strategy'
        text: With {{ join(call.strategies, ' or ') }} that call communicates with all the ranks, and the job hangs.
      - {when: call.condition == 'option', text: "Whether the job hangs here depends on its options."}
      - {when: call.condition == 'name', text: "The job hangs here, if the names mean what they usually do."}
      - {when: call.condition == 'caller', text: "The job hangs here, unless the other ranks make the same call elsewhere."}
      - {when: call.condition == 'share', text: "The job hangs unless the number of ranks divides the list evenly."}
  - role: cause
    effect: [ends-process, stalls-rank]
    explains: [collective-mismatch]
    cases:
      - when: call.uneven_rounds
        title: The ranks issue a collective unequally often
        message: "{{ what_happens }} In the last round, the ranks that are left wait for those that have finished."
      - when: known(call.other_name)
        title: The ranks issue different collectives
        message: "{{ what_happens }} Collectives are paired by their order, so the job hangs or computes nonsense."
      - message: "{{ what_happens }} It will wait for them until the timeout."
why: >-
  A collective ends only when every rank of its group has called it. The ranks that skip it go on to their next one, or
  exit, and the job hangs. Wrapping a model in DDP, backward, and the state_dict of an FSDP model are collectives too.
fix:
  - when: call.uneven_rounds
    text: Give every rank the same number of rounds, or move the collective behind the loop.
  - when: known(call.other_name)
    text: Issue the same collectives in the same order on every rank. Move them out of the branch.
  - when: call.leader_first
    text: Move the call behind the block, and keep inside only what one rank can do alone, such as a download.
  - when: call.early_exit
    text: Let every rank get to this call. If one rank decides that the job stops, broadcast that decision first.
  - when: is_in_branch and call.name == 'forward'
    text: For work on one rank, call the model inside the DDP wrapper. An FSDP model must run on every rank.
    code: model.module(inputs)
  - when: is_in_branch and call.via_at is None
    text:
      when: known(call.advice)
      text: "{{ call.advice }}"
      else: Move only the collective out of the branch. Writing a file stays inside.
    code: {when: known(call.corrected), text: "{{ call.corrected }}"}
  - when: is_in_branch and known(call.via_at)
    text: >-
      Call the function that leads to it on every rank, and test for the rank inside it, around the file writes only.
      Or take the collective out of that function.
examples:
  - files:
      train.py: |
        from accelerate import Accelerator
        accelerator = Accelerator()
        if accelerator.is_main_process:
            accelerator.save_state("out")
    expect: risk
    says: With DeepSpeed or FSDP
    advises: decides by itself which ranks write
  - files:
      train.py: |
        import torch, torch.distributed as dist
        def train(model, loader):
            for batch in loader:
                loss = model(batch)
                if torch.isnan(loss):
                    continue
                dist.all_reduce(loss)
    expect: risk
    says: depends on the rank's own data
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
