"""The words that show what a piece of Python may be about. They spare `check` from parsing and following the rest."""

import re

from nccl_doctor.domain.customs import CUSTOM, RANK_DECORATORS
from nccl_doctor.domain.frameworks import FRAMEWORKS

_PREFIXES = ("NCCL", "CUDA_", "MASTER_", "GLOO_", "TORCH_D", "nccl_", "cuda_vis")
_ENVIRONMENT = ("environ", "putenv", "system(", "subprocess")
_GROUPS = ("init_process_group", "init_device_mesh", "notebook_launcher", "init_distributed(", "distributed.launch")
_RANKS = ("rank", "RANK", "SLURM_PROCID", "process_index", "_main", "main_proc", "master", "_zero")
_STEMS = (
    *("barrier", "all_reduce", "all_gather", "gather(", "gather_", "broadcast", "scatter", "reduce(", "reduce_"),
    *("new_group", "sync_dist", "FSDP", "FullySharded", "fully_shard", "DistributedDataParallel", "DDP("),
    *("distributed.checkpoint", "torchmetrics", ".report(", "engine.backward", "accelerator.backward"),
    *("fabric.", "trainer.", "Trainer(", "allreduce", "allgather", "comm.synchronize(", "collect_results"),
)
"""With these, the table's plain verbs such as `save` and `test` may be collectives."""
_LONG_NAMES = {
    name
    for framework in (*FRAMEWORKS.values(), CUSTOM)
    for name in (*framework.goes_first, *(name for name, row in framework.collectives.items() if not row.is_everyday))
    if not name.isalpha() or len(name) > 8
} - {"state_dict", "load_state_dict", "clip_grad_norm_", "log_dir", "log_dict"}
_COLLECTIVES = (*_STEMS, *sorted(f"{name}(" for name in _LONG_NAMES if not any(stem in name for stem in _STEMS)))
_CHILDREN = ("multiprocessing", "ProcessPool", "os.fork", "num_proc=")
_LOADER_WORK = ("__getitem__", "__iter__", "collate_fn", "worker_init_fn")
SETUP = ("environ", "putenv", "torch.cuda", "distributed", "set_start_method", "DataLoader(", "accelerator.")
_DEVICES = (
    *("set_device", "device_map", "device_ids", "device_name(", '{"": '),
    *("cuda:{", "cuda:%", '"cuda:" +', "'cuda:' +", '"cuda", ', "'cuda', "),
)
_GLOBAL_RANK = re.compile(r"(?:rank(?<!local_rank)(?<!lora_rank)|RANK(?<!LOCAL_RANK)|PROCID|process_index)\b")
_RANK_AS_DEVICE = re.compile(
    r"(?:\.to\(|\.cuda\(|device\(|device(?:_id)? ?= ?|gpu(?:_id)? = )[\w.()]{0,40}(?:rank|_index)"
    r"|torch\.device\([^\n]{0,60}rank|(?:gpu|gpu_id|device_id|LOCAL_RANK..) = [^\n]{0,30}(?:RANK|PROCID|rank)"
)
_TESTS_RANK = re.compile(
    r"if [^\n]{0,160}?(?:[rR](?:ank|ANK)[^\n]{0,12}?(?:[=!]=|[<>]| in )|rank0?:|is_\w*main|master|_zero|is_rank"
    r"|main_proc|is_(?:leader|primary|chief|last_)|process_index|should_save)|_first\("
    rf"|@[\w.]*(?:{'|'.join(RANK_DECORATORS)})"
)
_TESTS_OWN_DATA = ("isnan(", "isfinite(", "isinf(", "numel() ==", ".any():", ".sum() ==", "continue\n", "time()")
_TESTS_LOSS = (".item() <", ".item() >", "loss <", "loss >")
_TESTS_FILE = ("exists(", "isfile(")
_MAKES_TENSOR = ("Tensor([", "tensor([")
_MAY_PART = (*_TESTS_OWN_DATA, *_TESTS_LOSS, *_TESTS_FILE, *_MAKES_TENSOR)
_TESTS_IF_EMPTY = re.compile(r"if (?:not [\w.]+|len\([\w.]+\) (?:==|>) 0|\w+):")
_SETUP_CALLS = ("environ", "init_process_group", "set_device", "torch.cuda.", "get_rank(", "barrier(", "all_reduce(")
_WORTH_FOLLOWING = (
    *("NCCL_", "CUDA_", "MASTER_", "GLOO_", "environ[", "--local_rank"),
    *("init_process_group", "spawn(", "Process(", "Pool("),
)
STORES_RANK = re.compile(
    r"(?i)self\.\w+(?:: \w+|(?:, [\w.]+)+)? = .*"
    r"(?:rank|main|master|_zero|leader|process_index|accelerator\(|fabric\(|metric|accuracy\(|fsdp\(|\.initialize\()"
)
MAY_HIDE_COLLECTIVE = re.compile(r"(?i)(?:save|checkpoint|eval|valid|sync|gather|reduce|compute|collect|seed)\w*\(")


def has_collective(text: str) -> bool:
    return any(word in text for word in _COLLECTIVES)


def sets_up_job(code: str) -> bool:
    """Whether a function that nothing calls sets variables, starts ranks, or gives a replicated model its data."""
    feeds_replicas = "DataLoader(" in code and ("DistributedDataParallel(" in code or "DDP(" in code)
    return feeds_replicas or any(word in code for word in _WORTH_FOLLOWING)


def touches_job(code: str) -> bool:
    return any(word in code for word in _SETUP_CALLS) or has_collective(code) or picks_device(code)


def may_part_ranks(text: str) -> bool:
    """Whether it has a test that can come out differently from rank to rank, or a tensor that may be on the CPU."""
    if any(word in text for word in _MAY_PART) or tests_rank(text):
        return True
    return "gather" in text and _TESTS_IF_EMPTY.search(text) is not None


def tests_rank(text: str) -> bool:
    return any(word in text for word in _RANKS) and _TESTS_RANK.search(text) is not None


def names_rank(text: str) -> bool:
    return _GLOBAL_RANK.search(text) is not None


def picks_device(text: str) -> bool:
    return any(word in text for word in _DEVICES) or _RANK_AS_DEVICE.search(text) is not None


def can_matter(text: str) -> bool:
    """A quick test that most files of a project fail: nothing in them could be a finding."""

    def has(words: tuple[str, ...]) -> bool:
        return any(word in text for word in words)

    return (
        has(_GROUPS)
        or (has(_ENVIRONMENT) and has(_PREFIXES))
        or "\nCUDA_VISIBLE_DEVICES" in text
        or (has(_RANKS) and picks_device(text) and names_rank(text))
        or (has((*_RANKS, "dist.", "accelerator.")) and has_collective(text) and may_part_ranks(text))
        or ("save" in text and tests_rank(text))
        or ("lightning" in text and has(("num_nodes=", "devices=")))
        or ("DataLoader(" in text and has(("DistributedDataParallel", ".prepare(")))
        or ("parse_args(" in text and has(("--local_rank", "deepspeed")))
        or ("cuda" in text and (has(_CHILDREN) or ("num_workers" in text and has(_LOADER_WORK))))
        or ("__main__" in text and has(("set_device", "DistributedDataParallel", "barrier(", "all_reduce(")))
        or ("torchrun" in text and "cuda" in text)
    )
