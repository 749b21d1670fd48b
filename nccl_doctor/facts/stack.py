"""What a job is made of. Advice is given in these terms, and stays neutral about what is unknown."""

from nccl_doctor.records import read_only


@read_only
class JobStack:
    """The software around a job, which chooses the advice."""

    library: str | None = None
    """`torch`, `jax`, `tensorflow` or `paddle`."""
    frameworks: tuple[str, ...] = ()
    """Those that users configure come first: `nemo`, `lightning`, `trainer`, `vllm`, `sglang`, `tensorrt-llm`,
    `megatron`, `accelerate`, `deepspeed`, `ray`, `horovod`."""
    gpu_maker: str | None = None
    """`nvidia` or `amd`."""
    launcher: str | None = None
    """The innermost: `accelerate`, `deepspeed`, `torchrun`, `spawn`, `ray`, `jsrun`, `mpirun` or `srun`."""
    scheduler: str | None = None
    """`slurm`, `pbs`, `lsf` or `kubernetes`."""
    container: str | None = None
    """`apptainer`, `enroot`, `kubernetes` or `docker`."""

    @property
    def framework(self) -> str | None:
        return next(iter(self.frameworks), None)

    @property
    def not_torch(self) -> bool:
        return self.library not in (None, "torch")
