"""What NCCL, torch, frameworks and launchers are, as tables."""
