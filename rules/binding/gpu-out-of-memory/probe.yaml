format: 2
id: gpu-out-of-memory/probe
title: The GPU has no room for the probe
for_each: rank in probe.baseline.failures
when: matches(rank.error, 'out of memory')
role: cause
confidence: certain
stage: init
hosts: rank.host
message: GPU {{ rank.gpu }} on {{ rank.host }} had no room for a rank, which takes about 1 GiB.
evidence: rank
why: Each process needs GPU memory for CUDA and for NCCL's buffers before it holds any data.
fix:
  - text: See what fills it. Stop that if it is a leftover of yours, or choose other GPUs with --gpus.
    command: nvidia-smi
examples:
  - facts: {probe: {experiments: [{outcome: error, ranks: [{gpu: 0, host: node0, outcome: error, error: 'CUDA error: out of memory'}]}]}}
    expect: cause
    says: GPU 0 on node0 had no room
