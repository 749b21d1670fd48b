format: 2
id: rank-config-mismatch/init-arguments
title: init_process_group gets a wrong rank or world size
for_each: checked in scripts, group in checked.groups
role: cause
action: fix-code
cases:
  - let:
      local_rank_repeats: group.rank_is_local and not group.spawned and job.multi_node and group.loopback is None
      mistake:
        when: group.rank_is_local
        text: The local rank is passed as the rank, and it starts at 0 again on every machine
        else: Several processes join as rank {{ group.repeated_rank }}
      wrong_size:
        when: group.world_size != group.processes
        text: ", with a world size of {{ group.world_size }} for {{ group.processes }} processes"
    when: known(group.repeated_rank) or local_rank_repeats
    effect: [blocks-rendezvous, shares-gpu, hangs-job, fails-job]
    explains: [port-in-use]
    message: "{{ mistake }}{{ wrong_size }}. Each needs a rank of its own."
    evidence: [group.rank_at or group.at, group.at, group.launch_at]
    fix:
      - when: group.spawned
        text: Make the rank from the index that each child is given, and count all the processes in the world size.
        code: dist.init_process_group(..., rank=node * per_node + index, world_size=nodes * per_node)
      - when: not group.spawned
        text: Pass neither rank nor world_size. torch reads them from the launcher's variables.
        code: dist.init_process_group("nccl")
  - when: known(group.rank_too_high) or group.too_few
    effect: [blocks-rendezvous, hangs-job, fails-job]
    message:
      - The world size is {{ group.world_size or 'too small' }}, but
      - when: group.too_few
        text: only {{ group.processes or 'fewer' }} processes are started, and they wait for the others.
        else: a process joins as rank {{ group.rank_too_high }}, and ranks count from 0.
    evidence: [group.world_at or group.at, group.at, group.launch_at]
    fix:
      - when: group.spawned
        text: Use one number for both.
        code: mp.spawn(worker, args=(world_size,), nprocs=world_size)
      - when: not group.spawned
        text: Pass neither rank nor world_size. torch reads them from the launcher's variables.
        code: dist.init_process_group("nccl")
examples:
  - files:
      train.py: |
        import torch.distributed as dist, torch.multiprocessing as mp
        def work(index):
            dist.init_process_group("nccl", rank=0, world_size=2)
        mp.spawn(work, nprocs=2)
    expect: cause
    says: Several processes join as rank 0
  - files:
      train.py: |
        import torch.distributed as dist, torch.multiprocessing as mp
        def work(index):
            dist.init_process_group("nccl", rank=index, world_size=4)
        mp.spawn(work, nprocs=2)
    expect: cause
    says: only 2 processes are started
