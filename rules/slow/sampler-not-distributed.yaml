format: 2
id: sampler-not-distributed
title: Every rank reads the whole data set
role: risk
effect: slows-job
action: fix-code
why: >-
  DDP and FSDP average the ranks' gradients, but do not divide the data. If every rank reads all of it, an epoch takes as
  long as on one GPU, and equal batches give the gradient that one GPU would.
fix:
  - when: job.stack.framework == 'accelerate'
    text: Pass the loader through Accelerate too, which divides it among the ranks.
    code: loader = accelerator.prepare(loader)
  - when: job.stack.framework == 'lightning'
    text: Let Lightning add the sampler. Remove use_distributed_sampler=False, or with Fabric call fabric.setup_dataloaders(loader).
  - text: Give each rank its own part with a DistributedSampler, in place of shuffle=True.
    code: |
      sampler = DistributedSampler(dataset)  # from torch.utils.data
      loader = DataLoader(dataset, batch_size, sampler=sampler)
  - text: Call sampler.set_epoch(epoch) at the start of each epoch, or every epoch has the same order.
cases:
  - when: known(job.same_samples)
    let:
      same: job.same_samples
      loader: {when: same.at, text: "The DataLoader that is read at {{ same.at.place }}", else: The DataLoader}
    evidence: same.at
    cases:
      - when: same.size is None
        message: "{{ loader }} gives every rank the same samples, since its IterableDataset does not divide them. More GPUs are no faster."
        fix:
          - text: >-
              A DistributedSampler cannot divide an IterableDataset. Have __iter__ yield only this rank's share, or use
              split_dataset_by_node for a Hugging Face data set.
            code: itertools.islice(samples, dist.get_rank(), None, dist.get_world_size())
      - when: same.same_order
        confidence: certain
        message: "{{ loader }} gives every rank the same {{ plural(same.size, 'sample') }} in the same order, so more GPUs are no faster."
      - message: >-
          {{ loader }} gives every rank all {{ plural(same.size, 'sample') }}, each in an order of its own, so an epoch is
          no faster with more GPUs.
examples:
  - facts: {jobs: [{same_samples: {size: 160, at: {file: train.py, line: 22}}}]}
    expect: risk
    says: read at train.py:22 gives every rank the same 160 samples in the same order
    advises: DistributedSampler
  - facts: {jobs: [{same_samples: {size: 160, same_order: false}}]}
    expect: risk
    says: an order of its own
  - facts: {jobs: [{same_samples: {}}]}
    expect: risk
    advises: split_dataset_by_node
  - facts: {jobs: [{pace: {steps: 90, step: 40}}]}
    expect: silent
