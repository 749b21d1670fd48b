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

# What a piece of code suggests.
TORCH_2 = re.compile(
    r"torch\.compile|scaled_dot_product_attention|device_mesh|fully_shard|set_default_device|torch\.accelerator"
    r"|torch\.amp\.GradScaler|torch\.func\b|(?i:torch)\s?(?:[=>~]=\s?)?2\.\d"
)
TORCH_1 = re.compile(r"(?i)torch\s?(?:[=<~]=\s?)?1\.\d|torch\s?<\s?2")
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
GPUS_ASSIGNED = re.compile(
    r"(?i)gpus-per-task|gpu-bind|virtual.local.rank|(?:one|single|1) (?:GPU|process|rank|task) "
    r"(?:per|for each|in each) (?:pod|container|node|machine|host)"
    r"|sees? (?:only |exactly |just )*(?:one|a single|its own) GPU"
)


def moves_defaults(script: str) -> bool:
    return "set_default_" in script or "with torch.device" in script


def may_name_device(word: str) -> bool:
    return "cuda" in word or word.rpartition("=")[2] in set("0123456789")
