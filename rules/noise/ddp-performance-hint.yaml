format: 2
id: ddp-performance-hint
title: A hint from DDP about speed
stage: run
action: none
log:
  - 'find_unused_parameters=True was specified in DDP constructor'
  - 'Grad strides do not match bucket view strides'
role: noise
message: DDP could be a little faster. The results are right.
why: >-
  DDP warns when it does work that may not be needed, such as searching for unused parameters or copying gradients
  into another layout.
examples:
  - log:
      - '[W reducer.cpp:1300] Warning: find_unused_parameters=True was specified in DDP constructor, but did not find any unused parameters in the forward pass.'
      - 'graph.py:744: UserWarning: Grad strides do not match bucket view strides.'
    expect: noise
  - log: Reducer buckets have been rebuilt in this iteration.
    expect: silent
