"""The variables that NCCL, torch, CUDA and the launchers read, and what they make of a value."""
