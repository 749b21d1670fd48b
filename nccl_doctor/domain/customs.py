"""Names that no framework defines, but that nearly every project uses alike.

`check` falls back on them where it cannot see a definition. What rests on one of them is a risk, never a cause.
"""

import re
import sys

from nccl_doctor.domain.framework_rows import Collective, Framework, Strategy
from nccl_doctor.domain.frameworks import FRAMEWORKS

_LEADERS = [
    *(word + tail for word in ("main", "master") for tail in ("", "_process", "_proc", "_rank", "_worker")),
    *("primary", "chief", "leader", "rank_zero", "rank_0", "rank0"),
]

CUSTOM = Framework(
    "custom",
    "the project's own helpers",
    packages=(),
    values={
        **dict.fromkeys(("global_rank", "world_rank", "get_rank", "get_global_rank", "get_world_rank"), "rank"),
        **dict.fromkeys(("ddp_rank", "dist_rank", "distributed_rank"), "rank"),
        **dict.fromkeys(("local_rank", "get_local_rank", "LOCAL_RANK"), "local_rank"),
        **dict.fromkeys(("RANK", "GLOBAL_RANK"), "rank"),
        **{f"is_{scope}{word}": "is_first" for scope in ("", "global_", "world_") for word in _LEADERS},
        **{f"is_local_{word}": "is_local_first" for word in _LEADERS},
        **dict.fromkeys(("master_process", "main_process", "if_main_process", "rank0"), "is_first"),
    },
    decorators=dict.fromkeys(("master_only", "main_process_only", "rank0_only", "only_on_main_process"), "is_first"),
    goes_first={"torch_distributed_zero_first": "is_local_first"},
    selects_device=("set_device",),
    collectives={
        **dict.fromkeys(("barrier", "dist_barrier"), Collective("barrier", group_at=0)),
        **dict.fromkeys(("reduce_dict", "reduce_tensor", "all_reduce_mean", "all_reduce"), Collective("all_reduce")),
        **dict.fromkeys(("all_gather", "all_gather_object", "concat_all_gather"), Collective("all_gather")),
        "synchronize_between_processes": Collective("all_reduce"),
        "broadcast_object_list": Collective("broadcast"),
    },
)
RANK_DECORATORS = {name: test for owner in (*FRAMEWORKS.values(), CUSTOM) for name, test in owner.decorators.items()}
DEVICE_VARIABLES = ("device", "_device", "device_id", "gpu", "gpu_id")
DEVICE_KEYWORDS = ("device", "device_id", "device_ids", "device_map", "map_location", "output_device")
OWN_DATA = ("batch", "loss")
"""Variables that differ from rank to rank."""
GROUP_PARAMETERS = ("group", "process_group", "pg")
"""With the default None, they are the whole world for some caller."""
INDEXED_DATA_SETS = ("TensorDataset", "ImageFolder", "MNIST", "FashionMNIST", "CIFAR")
VAGUE_VARIABLES = ("trainer", "strategy", "args", "engine", "model")
"""Projects have classes of their own by these names, so they are a framework's only in a file that imports it."""
ANY_OBJECT = ("engine", "model")
"""Even there, these may be something else."""
_SETTINGS = re.compile(r"(?i)(?:args|cfg|config|opts?|env|world|state|context|ctx|dist\w*)$")
_MODULE = r"(?:dist|distributed|dist_utils|distributed_utils|ddp|ddp_utils|comm)\."
_COLLECTIVE_NAME = re.compile(
    rf"\b(?:(?P<barrier>(?:[a-z]*_){{0,2}}barrier|wait_for_everyone|{_MODULE}synchronize)"
    rf"|(?P<all_reduce>\w*all_?reduce\w*|{_MODULE}reduce_\w+)"
    rf"|(?P<all_gather>\w*all_?gather\w*|collect_results\w*|{_MODULE}gather\w*)"
    rf"|(?P<broadcast>broadcast_object\w*|(?:sync|shared)_random_seed|{_MODULE}broadcast\w*))$"
)

# What the name of a call or a variable that cannot be followed suggests.
BYSTANDERS = sys.stdlib_module_names | {"torch", "torchvision", "torchaudio", "numpy", "tqdm", "wandb", "matplotlib"}
BYSTANDERS |= {"pandas", "PIL", "cv2", "sklearn", "scipy", "yaml", "loguru", "einops", "safetensors", "tensorboardX"}
MAY_SET_UP = re.compile(r"(?i)device|dist|ddp|setup|set_up|init|gpu|bind|cuda|launch|trainer|fabric|parallel|prepare")
# DETR's much-copied setup_for_distributed only silences print.
SETS_UP = re.compile(
    r"(?i)^(?!is_|xla_|\w*(?:count|name|type|memory|info))\w*(?:device|gpu|bind|cuda)"
    r"|(?:init|setup(?!_for_)).*(?:dist|ddp|parallel|env)|(?:dist|ddp).*(?:init|setup)"
)
MAY_SHARD = re.compile(r"(?i)prepare|setup|wrap|shard|dist|parallel|boost")
WORTH_RESOLVING = re.compile(r"(?i)rank|world|device|dist|barrier|sync|gather|reduce|broadcast|loader|main|master")
IS_DISTRIBUTED = re.compile(r"_?(?:is_|use_|using_)?(?:distributed|ddp)|is_dist(?:\w*_initialized)?")
ONLY_PRINTS = re.compile(r"(?i)print|logg|^log$|warn|info|verbosity")
A_GROUP = re.compile(r"(?i)group|pg|comm|mesh|^$")
AGREES = re.compile(r"(?i)reduce|gather|broadcast|sync|average|avg|dist_|all_")
WRITES = re.compile(r"mkdir|makedirs|save|dump|write|download|extract|touch|to_(?:csv|json|parquet)|copy")
LOADER = re.compile(r"(?i)loader|^(?:train|data)_?iter|_dl$")
MAY_TELL_RANKS_APART = re.compile(
    r"(?i)rank|main|master|zero|leader|primary|chief|root|first|last|src|coordinator|index"
)
ABOUT_STRATEGY = re.compile(r"(?i)deepspeed|fsdp|distributed_type|zero_?[123s]|shard|stage|\bds_|strategy")
MAY_WAIT = re.compile(r"(?i)sync|wait|barrier|broadcast|recv|receive|gather|reduce|worker|serve|loop")

_STRATEGY_MARKS: dict[Strategy, str] = {
    "DeepSpeed": r"deepspeed",
    "ZeRO-3": r"zero.?3|stage\W{0,3}3|stage_3",
    "FSDP": r"fsdp",
}


def collective_named(dotted: str) -> Collective | None:
    """What an imported function runs, by its name. A plain verb counts only in a module such as `dist_utils`."""
    match = _COLLECTIVE_NAME.search(dotted)
    return Collective(match.lastgroup) if match and match.lastgroup else None


def holds_global_rank(holder: str, script: str) -> bool:
    """Whether `holder.rank` counts the processes of the whole job. It may be a child's index, or LoRA's."""
    if f"{holder}.local_rank" in script:
        return True
    return _SETTINGS.search(holder) is not None and not re.search(r"spawn\(|[Ll]o[Rr][Aa]|LORA", script)


def strategies_in(text: str) -> set[Strategy]:
    """The strategies that a set-up call or a launch command names."""
    return {strategy for strategy, mark in _STRATEGY_MARKS.items() if re.search(mark, text, re.IGNORECASE)}


# Folders that hold no scripts of the project itself: by their name, or by a file in them.
TOOL_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".venv", "venv", ".eggs", ".ipynb_checkpoints", "__pycache__"}
    | {"node_modules", "site-packages", "dist-packages", ".mypy_cache", ".ruff_cache", ".pytest_cache", ".pixi"}
)
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
SHELL_SUFFIXES = (".sh", ".bash", ".sbatch", ".slurm", ".pbs")
MAY_BE_SCRIPTS = ("", ".yaml", ".yml", ".job", ".sub", ".batch", ".sl", ".slrm", ".run", ".srun", ".zsh")
"""Suffixes that leave it to the file's text."""
