- id: nccl-doctor
  name: nccl-doctor check
  description: Find multi-GPU mistakes in Python files, notebooks, launch scripts and manifests.
  entry: nccl-doctor check --skip-unreadable
  language: python
  files: \.(py|ipynb|sh|bash|sbatch|slurm|pbs|ya?ml)$
  # A launch script and the program that it starts must be read by one process.
  require_serial: true
  # Risks, and files that could not be checked, do not block a commit, so they are shown either way.
  verbose: true
