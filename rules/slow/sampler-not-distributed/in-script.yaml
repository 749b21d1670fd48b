format: 2
id: sampler-not-distributed/in-script
title: Every rank reads the whole data set
for_each: checked in scripts, loader in checked.whole_loaders
role: risk
action: fix-code
effect: slows-job
evidence: [loader.at, loader.via_at, loader.wrap_at]
cases:
  - when: loader.needs_prepare
    message: This loader is not given to accelerator.prepare, so each rank trains on the whole data set.
    fix:
      - text: Prepare it with the model.
        code: model, optimizer, loader = accelerator.prepare(model, optimizer, loader)
  - when: loader.is_for_evaluation
    confidence: possible
    message: >-
      This loader has no distributed sampler, so every rank evaluates the whole set. The result is right, but more GPUs
      make it no faster.
    fix:
      - text: Give it a DistributedSampler, and sum the ranks' results with all_reduce.
        code: DataLoader(dataset, sampler=DistributedSampler(dataset, shuffle=False), ...)
        cost: The sampler repeats a few samples to make the shares equal.
  - message: >-
      Nothing divides this loader among the ranks, so each trains on the whole data set. More GPUs will not make an epoch
      shorter.
examples:
  - files:
      train.py: |
        import accelerate, torch
        model = accelerate.Accelerator().prepare(model)
        fit(model, torch.utils.data.DataLoader(rows, shuffle=True))
    expect: risk
    advises: Prepare it
  - files:
      train.py: |
        import torch
        model = torch.nn.parallel.DistributedDataParallel(model)
        for batch in torch.utils.data.DataLoader(rows, shuffle=True):
            model(batch).backward()
    expect: risk
    line: 3
  - files:
      train.py: |
        import torch
        from torch.utils.data import DataLoader, DistributedSampler
        model = torch.nn.parallel.DistributedDataParallel(model)
        fit(model, DataLoader(rows, sampler=DistributedSampler(rows)), DataLoader(held_out, shuffle=False))
    expect: risk
    says: every rank evaluates the whole set
  - files:
      train.py: |
        import torch
        from torch.utils.data import DataLoader, DistributedSampler
        model = torch.nn.parallel.DistributedDataParallel(model)
        fit(model, DataLoader(rows, sampler=DistributedSampler(rows)))
    expect: silent
