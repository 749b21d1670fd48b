format: 2
id: node-config-drift/ray-version
title: The machines of this job are not set up alike
log:
  ray: 'Version mismatch: The cluster was started with'
role: cause
stage: launch
message: A node runs another release of Ray or Python than the cluster's head.
examples:
  - log: 'RuntimeError: Version mismatch: The cluster was started with:'
    expect: cause
