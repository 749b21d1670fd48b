"""The command lines of launchers: their names, and which of their options take no value."""

LAUNCHERS = {
    "torchrun": "torchrun",
    "torch.distributed.run": "torchrun",
    "torch.distributed.launch": "torch.distributed.launch",
    "accelerate": "accelerate",
    "accelerate.commands.launch": "accelerate",
    "deepspeed": "deepspeed",
}
LAUNCHER_SWITCHES = {
    "standalone",
    "m",
    "module",
    "no-python",
    "run-path",
    "use-env",
    "virtual-local-rank",
    "no-local-rank",
}
LAUNCHER_SWITCHES |= {
    "multi-gpu",
    "cpu",
    "use-deepspeed",
    "use-fsdp",
    "use-megatron-lm",
    "same-network",
    "debug",
    "quiet",
    "q",
}
LAUNCHER_SWITCHES |= {
    "no-ssh",
    "no-ssh-check",
    "force-multi",
    "bind-cores-to-rank",
    "enable-cpu-affinity",
    "tpu",
    "fp16",
}
SURE_INDEX = ("local-rank",)
LIKELY_INDEX = ("gpu", "gpu-id", "gpu-ids", "device-id", "device-ids", "gpu-index", "cuda-device", "cuda")
SRUN_LETTERS = {
    "N": "nodes",
    "n": "ntasks",
    "G": "gpus",
    "w": "nodelist",
    "r": "relative",
    "l": "label",
    "u": "unbuffered",
}
SRUN_LETTERS |= {"K": "kill-on-bad-exit", "v": "verbose", "Q": "quiet", "O": "overcommit", "s": "oversubscribe"}
SRUN_LETTERS |= {letter: f"other-{letter}" for letter in "ACDJWacemopqtx"}
SRUN_SWITCHES = {"label", "unbuffered", "kill-on-bad-exit", "verbose", "quiet", "overcommit", "oversubscribe", "pty"}
SRUN_SWITCHES |= {"exclusive", "exact", "overlap", "requeue", "no-requeue", "no-kill", "preserve-env", "contiguous"}
SRUN_SWITCHES |= {"no-container-mount-home", "container-writable", "container-mount-home", "container-remap-root"}
MPI_SWITCHES = {"allow-run-as-root", "oversubscribe", "tag-output", "report-bindings", "display-map", "v", "l"}
MPI_SWITCHES |= {
    "use-hwthread-cpus",
    "verbose",
    "genvall",
    "envall",
    "prepend-rank",
    "timestamp-output",
    "gloo",
    "mpi",
}
MPI_PAIRS = ("mca", "gmca", "genv", "env")
"""These take two values."""
