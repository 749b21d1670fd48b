"""How training scripts spell things: torch's other names, tell-tale code, and what comments say about a launch."""

import re

# Names in torch.
RESPELLINGS = (
    ("torch.distributed.distributed_c10d.", "torch.distributed."),
    ("torch.multiprocessing.spawn.", "multiprocessing."),
    ("torch.multiprocessing.", "multiprocessing."),
    ("torch.accelerator.", "torch.cuda."),
)
SHAPE = ("shape", "ndim", "dtype", "device")
CUSTOMARY_IMPORTS = {"os": "os", "torch": "torch", "dist": "torch.distributed", "mp": "torch.multiprocessing"}
PLAIN_SAMPLERS = ("RandomSampler", "SequentialSampler")

# Names in Python.
PURE_METHODS = frozenset(
    {"split", "strip", "lstrip", "rstrip", "lower", "upper", "replace", "startswith", "endswith"}
    | {"count", "isdigit", "index", "rsplit", "partition", "removeprefix", "join"}
)
CLOCKS = ("time", "monotonic", "perf_counter")
FILE_TESTS = ("exists", "isfile", "isdir", "is_file", "is_dir")
RANDOM_CALLS = ("rand", "randn", "randint", "random")
READS_FORM = ("size", "dim", "keys", "isinstance", "hasattr", "range", "parameters")
"""Calls whose result is the same for every rank's batch."""
READS_VALUES = ("isnan", "isinf", "isfinite", "any", "all", "item", "numel")

# What a piece of code suggests.
_TORCH_2 = re.compile(
    r"torch\.compile|scaled_dot_product_attention|device_mesh|fully_shard|set_default_device|torch\.accelerator"
    r"|torch\.amp\.GradScaler|torch\.func\b|(?i:torch)\s?(?:[=>~]=\s?)?2\.\d"
)
_TORCH_1 = re.compile(r"(?i)torch\s?(?:[=<~]=\s?)?1\.\d|torch\s?<\s?2")
_OPENMMLAB_LAUNCHER = re.compile(r"""--launcher["'][^)]{0,120}["']pytorch["']""")
LOOKS_COLLECTIVE = re.compile(r"barrier|gather|reduce|broadcast|scatter|all_to_all|wait_for|_first")
WORTH_UNROLLING = re.compile(r"environ|putenv|subprocess|new_group|system\(|\.start\(|env\[")
AS_DEVICE = re.compile(r"""(?:\.cuda\(|cuda:\{|set_device\(|\.to\(|device=|cuda["'], ?)(\w+)[)},]""")
EVENS_OUT = re.compile(r"(?://|%) ?[\w.]*(?:world|num_proc)|pad|ceil\(|\.join\(\)|Join\(|join_uneven")
ABOUT_RANKS = re.compile(r"(?i)rank|dist\.|distributed|replica|world|shard|subset")
STARTS_CHILDREN = re.compile(
    r"vllm|\bray\b|subprocess\.|spawn\(|Process\(|Pool\(|joblib|lightning|dask|submitit|sglang"
)

# What comments and docstrings say about the launch.
LAUNCH_WORDS = re.compile(
    r"(?:\b[A-Z_]+=\S+ +){0,8}"
    r"\b(?:torchrun|srun|mpirun|deepspeed|accelerate launch|python[\d.]* +(?:-u +)?-m +torch\.dist)"
)
NUMBER_WORDS = {"two": 2, "three": 3, "four": 4, "six": 6, "eight": 8, "sixteen": 16}
SEVERAL_NODES = re.compile(
    rf"(?i)\b(\d{{1,4}}|{'|'.join(NUMBER_WORDS)})[- ](?:nodes?|machines|hosts|servers)\b"
    rf"|\bmulti-?node\b|\bnnodes[= ](\d{{1,4}})"
)
ONE_NODE = re.compile(r"(?i)\b(?:single|one|1)[- ](?:node|machine|host|server|workstation|box)\b(?! per)")
_GPUS_ASSIGNED = re.compile(
    r"(?i)gpus-per-task|gpu-bind|virtual.local.rank|(?:one|single|1) (?:GPU|process|rank|task) "
    r"(?:per|for each|in each) (?:pod|container|node|machine|host)"
    r"|sees? (?:only |exactly |just )*(?:one|a single|its own) GPU"
)


def moves_defaults(script: str) -> bool:
    return "set_default_" in script or "with torch.device" in script


def saves_shards(script: str) -> bool:
    return any(word in script for word in ("LOCAL_STATE_DICT", "SHARDED_STATE_DICT", "NO_SHARD"))


def torch_major(script: str) -> int | None:
    return 2 if _TORCH_2.search(script) else 1 if _TORCH_1.search(script) else None


def is_for_old_launcher(script: str) -> bool:
    """Whether a script with the option --local_rank is written for torch.distributed.launch."""
    if "deepspeed" in script.lower() or _TORCH_1.search(script):
        return False
    has_no_other_source = "LOCAL_RANK" not in script and ("set_device" in script or "device_ids" in script)
    return has_no_other_source or "distributed.launch" in script or _OPENMMLAB_LAUNCHER.search(script) is not None


def says_gpus_are_assigned(script: str) -> bool:
    """Whether it tells of a wrapper, a scheduler or a container that shows each process a GPU of its own."""
    return _GPUS_ASSIGNED.search(script) is not None


def may_name_device(word: str) -> bool:
    return "cuda" in word or word.rpartition("=")[2] in set("0123456789")
