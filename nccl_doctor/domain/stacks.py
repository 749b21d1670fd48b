"""How frameworks, launchers, schedulers and containers show in a log, and what each calls the usual remedies."""

from typing import NamedTuple

from nccl_doctor.records import read_only


class Marks(NamedTuple):
    """Texts that give a part of the stack away."""

    in_errors: tuple[str, ...] = ()
    """Common texts. They count in the messages, loggers' headers and tracebacks that are read anyway."""
    banners: tuple[str, ...] = ()
    """Rare texts, whose lines the reader looks for."""


# In each table the first that shows wins. Many torch jobs import TensorFlow or JAX only to log or to load data.
LIBRARIES = {
    "torch": Marks(("/torch/", "torch/distributed", "torch.", "ProcessGroup", "c10d", "c10::", "WorkNCCL")),
    "paddle": Marks(("/paddle/", "Paddle", "paddle.distributed", "workerlog.", "(External) ")),
    "jax": Marks(
        (
            "/jax/",
            "jaxlib",
            "jax.errors",
            "XlaRuntimeError",
            "JaxRuntimeError",
            "external/xla/",
            "clique",
            "PjRT",
            "JAX ",
            "RendezvousKey",
        )
    ),
    "tensorflow": Marks(
        (
            "/tensorflow/",
            "tensorflow.python",
            "tensorflow/core/",
            "nccl_archive",
            "OpKernel",
            "nccl_ops",
            "nccl_manager",
        )
    ),
}
FRAMEWORKS = {
    "nemo": Marks(("/nemo/", "[NeMo "), ("Experiments will be logged at",)),
    "lightning": Marks(
        ("/lightning/", "_lightning/", "lightning_fabric", "Trainer.fit", "processes registered", "GLOBAL_RANK: ")
    ),
    "trainer": Marks(("transformers/trainer", "'train_runtime'"), ("***** Running training *****",)),
    "vllm": Marks(("/vllm/", "vLLM", "Vllm", "vllm.", "EngineCore", "Engine core "), ("vLLM is using nccl",)),
    "sglang": Marks(("/sglang/", "sglang.", "mem-fraction-static"), ("sglang is using nccl", "server_args=ServerArgs")),
    "tensorrt-llm": Marks(("tensorrt_llm", "[TensorRT-LLM]", "[TRT-LLM]")),
    "megatron": Marks(("/megatron/", "[after training is done]"), ("> initializing torch distributed",)),
    "accelerate": Marks(("/accelerate/", "`accelerate launch`")),
    "deepspeed": Marks(("/deepspeed/", "DeepSpeed", "dist_world_size="), ("DeepSpeed info: version",)),
    "ray": Marks(("/ray/", "ray.exceptions", "ray::", "raylet"), ("Connected to Ray cluster",)),
    "horovod": Marks(("/horovod/", "Horovod")),
}
TORCH_FRAMEWORKS = frozenset(FRAMEWORKS) - {"ray", "horovod"}
GPU_MAKERS = {
    "amd": Marks(
        ("HIP error", "HIP out of", "HIP failure", "hipError", "hipIpc", "HSA_", "RCCL", "rccl-", "/rocm", "+hip"),
        ("RCCL version", "AMD Instinct", "AMD Radeon"),
    ),
    "nvidia": Marks(("CUDA error", "CUDA out of", "Cuda failure", "+cuda", "NVRM", "NVIDIA")),
}  # fmt: skip
LAUNCHERS = {
    "accelerate": Marks(("accelerate/commands/launch", "`accelerate launch`")),
    "deepspeed": Marks(("deepspeed/launcher", "dist_world_size=", "exits with return code")),
    "torchrun": Marks(("distributed/elastic", "distributed.elastic", "distributed/run.py", "(exitcode: ")),
    "spawn": Marks(("multiprocessing/spawn.py", "multiprocessing.spawn")),
    "ray": Marks(("ray.exceptions", "raylet", "Ray cluster", "Ray instance")),
    "jsrun": Marks(("jsrun", "(first noticed rank")),
    "mpirun": Marks(("mpirun ", "mpiexec", "prterun", "orterun")),
    "srun": Marks(("srun: ",)),
}
SCHEDULERS = {
    "slurm": Marks(("srun: ", "slurmstepd", "SLURM", "CANCELLED AT")),
    "pbs": Marks(("PBS: ", "PBS_", "/pbs/"), ("Walltime Used:", "resources_used.walltime")),
    "lsf": Marks(("TERM_RUNLIMIT", "TERM_MEMLIMIT", "(first noticed rank"), ("Sender: LSF System",)),
    "kubernetes": Marks(("OOMKilled", "kubelet", ".svc.cluster.local", "Pod was ")),
}
CONTAINERS = {
    "apptainer": Marks(("apptainer", "singularity", "Singularity")),
    "enroot": Marks(("pyxis: ", "enroot")),
    "kubernetes": SCHEDULERS["kubernetes"],
    "docker": Marks(("docker: ", "dockerd", "/docker/")),
}
BANNERS = tuple(
    banner.lower()
    for table in (LIBRARIES, FRAMEWORKS, GPU_MAKERS, LAUNCHERS, SCHEDULERS, CONTAINERS)
    for marks in table.values()
    for banner in marks.banners
)

# What a fix may not name, because that job does not have it.
NVIDIA_TOOLS = r"(?i)nvidia[-_]|fabric.?manager|compute-sanitizer|\bdcgmi?\b|\bnvcc\b"
TORCH_TOOLS = r"(?i)torch|init_process_group|DataLoader|set_device|nccl-doctor (?:scan --)?probe"
TORCH_AS_A_NAME = r"(?<!In )\btorch\b(?![._]| \d)"
"""As in "install a newer torch", where another library's name fits just as well."""
LIBRARY_NAMES = {"jax": "JAX", "tensorflow": "TensorFlow", "paddle": "Paddle"}
SLURM_TOOLS = r"\b(?:sacct|sinfo|scontrol|squeue|sbatch|srun|seff)\b"
AMD_COMMANDS = {"nvidia-smi": "rocm-smi --showpids --showmemuse", "nvidia-smi topo -m": "rocm-smi --showtopo"}
NEUTRAL_FIX = "Run the job again with NCCL_DEBUG=INFO, and read the first warning of each host."

TIMEOUT_SETTINGS = {
    "nemo": "`timeout=` of the Trainer's strategy",
    "lightning": "`DDPStrategy(timeout=timedelta(hours=2))`",
    "trainer": "`ddp_timeout` in TrainingArguments (`--ddp_timeout 7200`)",
    "sglang": "`--dist-timeout`",
    "megatron": "`--distributed-timeout-minutes`",
    "accelerate": "`Accelerator(kwargs_handlers=[InitProcessGroupKwargs(timeout=timedelta(hours=2))])`",
    "deepspeed": "`deepspeed.init_distributed(timeout=timedelta(hours=2))`",
    "ray": "`TorchConfig(timeout_s=7200)`",
    "torch": "`init_process_group(timeout=timedelta(hours=2))`",
}
_SERVING = "Lower {share} or {length}, or spread the model over more GPUs with {parallel}."
MEMORY_SETTINGS = {
    "nemo": "Lower `micro_batch_size` or the sequence length, recompute activations, or raise the model's parallelism.",
    "lightning": "Lower the batch size and raise `accumulate_grad_batches`, use `precision='bf16-mixed'`, or shard "
    "with `strategy='fsdp'`.",
    "trainer": "Lower `per_device_train_batch_size` and raise `gradient_accumulation_steps`, set "
    "`gradient_checkpointing`, or shard with FSDP or ZeRO stage 3.",
    "vllm": _SERVING.format(
        share="`--gpu-memory-utilization`", length="`--max-model-len`", parallel="`--tensor-parallel-size`"
    ),
    "sglang": _SERVING.format(share="`--mem-fraction-static`", length="`--chunked-prefill-size`", parallel="`--tp`"),
    "megatron": "Lower `--micro-batch-size` or `--seq-length`, recompute activations, or raise "
    "`--tensor-model-parallel-size` or `--pipeline-model-parallel-size`.",
    "deepspeed": "Lower the batch size for each GPU, checkpoint activations, or use a higher ZeRO stage or offloading.",
    "jax": "Lower the batch size or shard the arrays. If processes share a GPU, set XLA_PYTHON_CLIENT_MEM_FRACTION.",
    "tensorflow": "Lower the batch size. If processes share a GPU, set TF_FORCE_GPU_ALLOW_GROWTH=true.",
    "paddle": "Lower the batch size, recompute activations, or shard the model.",
}


@read_only
class SchedulerWords:
    """One scheduler's terms, for advice."""

    history: str
    """The command that shows why a job ended."""
    time_option: str
    memory_option: str


SCHEDULER_WORDS = {
    "slurm": SchedulerWords("sacct -j JOB --format=JobID,State%30,Elapsed,Timelimit,MaxRSS", "--time", "--mem"),
    "pbs": SchedulerWords("qstat -xf JOB", "-l walltime=", "-l mem="),
    "lsf": SchedulerWords("bhist -l JOB", "bsub -W", "bsub -M"),
    "kubernetes": SchedulerWords("kubectl describe pod POD", "activeDeadlineSeconds", "resources.limits.memory"),
}
