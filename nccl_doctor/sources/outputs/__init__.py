"""Readers of what forums ask people to paste: the output of nccl-tests, collect_env, nvidia-smi and others."""
