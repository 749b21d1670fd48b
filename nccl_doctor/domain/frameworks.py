"""What torch and the frameworks on top of it call ranks, devices and collectives. `check` and `run` both read this.

A name in a row is the last part of a function, method or attribute: Accelerate's `gather` stands for
`accelerate.utils.gather` and for `accelerator.gather` alike. To add a framework, add it to `FRAMEWORKS`.
"""

from functools import lru_cache
from typing import TypeVar

from nccl_doctor.domain.framework_rows import Collective, Framework, Meaning, Strategy

Cell = TypeVar("Cell")


def _each(names: str, cell: Cell) -> dict[str, Cell]:
    return dict.fromkeys(names.split(), cell)


_SHARDED: tuple[Strategy, ...] = ("DeepSpeed", "FSDP")
_SHARDED_WEIGHTS: tuple[Strategy, ...] = ("ZeRO-3", "FSDP")
_WRITES_ITSELF = "Call it on every rank. It decides by itself which ranks write."
_GATHER_THEN_WRITE = "Gather the state on every rank, and write it on one."
_READ_EVERYWHERE = "Read it on every rank, before the branch."
_BARRIER, _ALL_REDUCE, _ALL_GATHER = Collective("barrier"), Collective("all_reduce"), Collective("all_gather")
_BROADCAST = Collective("broadcast")
_C10D = {
    **_each("barrier monitored_barrier", Collective("barrier", group_at=0)),
    **_each("all_reduce all_reduce_coalesced", Collective("all_reduce", group_at=2)),
    **_each("broadcast broadcast_object_list", Collective("broadcast", group_at=2)),
    **_each("all_gather all_gather_into_tensor all_gather_object", Collective("all_gather", group_at=2)),
    **_each("all_gather_single _all_gather_base", Collective("all_gather", group_at=2)),
    **_each("reduce_scatter reduce_scatter_tensor reduce_scatter_single", Collective("reduce_scatter", group_at=3)),
    **_each("gather gather_object", Collective("gather", group_at=3)),
    **_each("scatter scatter_object_list", Collective("scatter", group_at=3)),
    "reduce": Collective("reduce", group_at=3),
    "all_to_all": Collective("all_to_all", group_at=2),
    "all_to_all_single": Collective("all_to_all", group_at=4),
}

TORCH = Framework(
    "torch",
    "PyTorch",
    packages=("torch.distributed",),
    objects=("ZeroRedundancyOptimizer",),
    own_names=("consolidate_state_dict",),
    values={"get_rank": "rank", "get_world_size": "world_size", "get_node_local_rank": "local_rank"},
    sets_up=("init_device_mesh",),
    collectives={**_C10D, "consolidate_state_dict": Collective("broadcast", advice=_GATHER_THEN_WRITE)},
)
FSDP = Framework(
    "fsdp",
    "FSDP",
    packages=("torch.distributed.fsdp", "torch.distributed._composable.fsdp", "torch.distributed.tensor"),
    own_names=("full_tensor",),
    collectives={
        **_each("state_dict optim_state_dict", Collective("all_gather", advice=_GATHER_THEN_WRITE)),
        **_each("full_optim_state_dict summon_full_params", Collective("all_gather", advice=_GATHER_THEN_WRITE)),
        "full_tensor": Collective("all_gather", advice=_GATHER_THEN_WRITE),
        "clip_grad_norm_": _ALL_REDUCE,
    },
)
CHECKPOINT = Framework(
    "checkpoint",
    "torch.distributed.checkpoint",
    packages=("torch.distributed.checkpoint",),
    collectives={
        **_each("save async_save save_state_dict", Collective("gather", unless=("no_dist",), advice=_WRITES_ITSELF)),
        **_each("load load_state_dict", Collective("gather", unless=("no_dist",))),
        **_each(
            "get_state_dict get_model_state_dict get_optimizer_state_dict",
            Collective("all_gather", under=("FSDP",), advice=_GATHER_THEN_WRITE),
        ),
    },
)
ACCELERATE = Framework(
    "accelerate",
    "Accelerate",
    packages=("accelerate",),
    objects=("Accelerator", "PartialState", "AcceleratorState"),
    variables=("accelerator", "_accelerator", "distributed_state"),
    own_names=(
        *("process_index", "local_process_index", "is_main_process", "is_local_main_process", "is_last_process"),
        *("wait_for_everyone", "gather_for_metrics", "pad_across_processes"),
        *("main_process_first", "local_main_process_first"),
    ),
    values={
        "process_index": "rank",
        "local_process_index": "local_rank",
        "num_processes": "world_size",
        "is_main_process": "is_first",
        "is_local_main_process": "is_local_first",
        "is_last_process": "is_last",
    },
    decorators={"on_main_process": "is_first", "on_local_main_process": "is_local_first", "on_last_process": "is_last"},
    goes_first={"main_process_first": "is_first", "local_main_process_first": "is_local_first"},
    sets_up=("Accelerator", "PartialState", "AcceleratorState"),
    shards_data=("prepare", "prepare_data_loader"),
    hooks={"register_save_state_pre_hook": "save_state", "register_load_state_pre_hook": "load_state"},
    collectives={
        "wait_for_everyone": _BARRIER,
        **_each("gather gather_for_metrics gather_object pad_across_processes", _ALL_GATHER),
        **_each("reduce check_trigger backward", _ALL_REDUCE),
        **_each("broadcast broadcast_object_list", _BROADCAST),
        "save_state": Collective("barrier", under=_SHARDED, advice=_WRITES_ITSELF),
        "load_state": Collective("barrier", under=_SHARDED),
        "save_model": Collective("all_gather", under=_SHARDED_WEIGHTS, advice=_WRITES_ITSELF),
        "get_state_dict": Collective("all_gather", under=_SHARDED_WEIGHTS, advice=_GATHER_THEN_WRITE),
        "clip_grad_norm_": Collective("all_reduce", under=("FSDP",)),
    },
    local_rank="accelerator.local_process_index",
    is_first="accelerator.is_main_process",
    any_rank='flag = accelerator.reduce(flag, "sum")',
)
TRAINER = Framework(
    "trainer",
    "the Hugging Face Trainer",
    packages=("transformers", "trl"),
    objects=("Trainer", "Seq2SeqTrainer", "SFTTrainer", "DPOTrainer", "GRPOTrainer", "TrainingArguments"),
    variables=("trainer", "training_args", "args"),
    own_names=("is_world_process_zero", "is_local_process_zero"),
    values={
        "process_index": "rank",
        "local_process_index": "local_rank",
        **_each("is_world_process_zero should_save", "is_first"),
        "is_local_process_zero": "is_local_first",
    },
    goes_first={"main_process_first": "is_local_first"},
    sets_up=("TrainingArguments", "Seq2SeqTrainingArguments", "SFTConfig"),
    collectives={
        **_each("evaluate predict _nested_gather", _ALL_GATHER),
        "train": _ALL_REDUCE,
        **_each("save_model push_to_hub", Collective("all_gather", under=_SHARDED_WEIGHTS, advice=_WRITES_ITSELF)),
        "_save_checkpoint": Collective("barrier", under=_SHARDED, advice=_WRITES_ITSELF),
        "unwrap_model_for_generation": Collective("all_gather", under=("ZeRO-3",)),
        "from_pretrained": Collective("broadcast", under=("ZeRO-3",), is_everyday=True),
    },
    even_batches="Give the Trainer the same data set on every rank, since it splits that itself, or set `max_steps`.",
    local_rank="training_args.local_process_index",
    is_first="trainer.is_world_process_zero()",
)
_LIGHTNING_RANKS: dict[str, Meaning] = {
    "global_rank": "rank",
    "local_rank": "local_rank",
    "node_rank": "node_rank",
    "world_size": "world_size",
    "is_global_zero": "is_first",
}
_SYNCS_METRICS = Collective("all_reduce", under=("sync_dist=True",), advice=_READ_EVERYWHERE)
_LIGHTNING_COUNTS = {"devices": "nproc", "gpus": "nproc", "num_nodes": "nnodes"}
_LIGHTNING_CALLS = {"barrier": _BARRIER, "broadcast": _BROADCAST, "all_gather": _ALL_GATHER, "all_reduce": _ALL_REDUCE}
LIGHTNING = Framework(
    "lightning",
    "Lightning",
    packages=("lightning", "pytorch_lightning", "lightning_utilities"),
    objects=("Trainer", "LightningModule"),
    variables=("trainer", "strategy", "pl_module"),
    own_names=("is_global_zero",),
    values=_LIGHTNING_RANKS,
    decorators={"rank_zero_only": "is_first"},
    sets_up=("Trainer",),
    counts=_LIGHTNING_COUNTS,
    shards_data=("fit", "validate", "test", "predict"),
    collectives={
        **_LIGHTNING_CALLS,
        **_each("reduce reduce_boolean_decision manual_backward", _ALL_REDUCE),
        **_each("fit validate test", _BARRIER),
        "log_dir": _BROADCAST,
        "save_checkpoint": Collective("barrier", advice=_WRITES_ITSELF),
        **_each(
            "log log_dict",
            Collective(
                "all_reduce",
                needs="sync_dist",
                unless=("rank_zero_only",),
                advice="Log on every rank. If only rank 0 has the value, pass rank_zero_only=True and no sync_dist.",
            ),
        ),
    },
    properties={
        "log_dir": Collective("broadcast", advice=_READ_EVERYWHERE),
        **_each("callback_metrics logged_metrics", _SYNCS_METRICS),
    },
    even_batches=(
        "Lightning needs the same number of batches on every rank. Give all ranks one data set and leave "
        "`use_distributed_sampler=True`, or set `limit_train_batches` (`limit_val_batches`) to the smallest count."
    ),
    local_rank="self.local_rank",
    is_first="self.trainer.is_global_zero",
    any_rank="flag = self.trainer.strategy.reduce_boolean_decision(bool(flag), all=False)",
)
FABRIC = Framework(
    "fabric",
    "Lightning Fabric",
    packages=("lightning.fabric", "lightning.Fabric", "lightning_fabric"),
    objects=("Fabric",),
    variables=("fabric", "_fabric"),
    values=_LIGHTNING_RANKS,
    decorators={"rank_zero_only": "is_first"},
    goes_first={"rank_zero_first": "is_first"},
    sets_up=("Fabric",),
    counts=_LIGHTNING_COUNTS,
    shards_data=("setup_dataloaders",),
    collectives={
        **_LIGHTNING_CALLS,
        "backward": _ALL_REDUCE,
        "save": Collective("barrier", advice=_WRITES_ITSELF),
        "load": _BARRIER,
    },
    local_rank="fabric.local_rank",
    is_first="fabric.is_global_zero",
    any_rank='flag = fabric.all_reduce(flag, reduce_op="max")',
)
DEEPSPEED = Framework(
    "deepspeed",
    "DeepSpeed",
    packages=("deepspeed",),
    objects=("initialize", "get_accelerator"),
    variables=("model_engine", "ds_engine", "deepspeed_engine", "engine", "model"),
    own_names=("save_16bit_model", "_zero3_consolidated_16bit_state_dict"),
    values={
        **_each("get_rank global_rank", "rank"),
        **_each("get_local_rank local_rank", "local_rank"),
        **_each("get_world_size world_size", "world_size"),
    },
    sets_up=("init_distributed", "initialize", "init_inference"),
    selects_device=("set_device",),
    names_device=("device_name", "device"),
    collectives={
        **_C10D,
        "backward": _ALL_REDUCE,
        "save_checkpoint": Collective("barrier", advice="Call it on every rank: each writes its own part."),
        "load_checkpoint": Collective("barrier", under=("ZeRO-3",)),
        "save_16bit_model": Collective("all_gather", under=("ZeRO-3",), advice=_WRITES_ITSELF),
        **_each(
            "_zero3_consolidated_16bit_state_dict GatheredParameters",
            Collective("all_gather", under=("ZeRO-3",), advice=_GATHER_THEN_WRITE),
        ),
    },
)
RAY = Framework(
    "ray",
    "Ray Train",
    packages=("ray.train", "ray.air.session"),
    objects=("get_context",),
    values={
        "get_world_rank": "rank",
        "get_local_rank": "local_rank",
        "get_node_rank": "node_rank",
        "get_world_size": "world_size",
        "get_local_world_size": "nproc",
    },
    sets_up=("prepare_model", "get_device"),
    shards_data=("prepare_data_loader",),
    collectives={
        "report": Collective("barrier", advice="Report on every worker. All but one may pass checkpoint=None."),
        "barrier": _BARRIER,
        "broadcast_from_rank_zero": _BROADCAST,
    },
    local_rank="ray.train.get_context().get_local_rank()",
    is_first="ray.train.get_context().get_world_rank() == 0",
)
MEGATRON = Framework(
    "megatron",
    "Megatron",
    packages=("megatron",),
    values={"safe_get_rank": "rank", "is_rank0": "is_first", "is_last_rank": "is_last"},
    sets_up=("initialize_megatron", "pretrain"),
    collectives={
        "save_checkpoint": Collective("barrier", advice=_WRITES_ITSELF),
        **_each("load_checkpoint initialize_model_parallel", _BARRIER),
        "average_losses_across_data_parallel_group": _ALL_REDUCE,
    },
)
HOROVOD = Framework(
    "horovod",
    "Horovod",
    packages=("horovod.torch",),
    values={"rank": "rank", "local_rank": "local_rank", "size": "world_size", "local_size": "nproc"},
    collectives={
        **_each("allreduce allreduce_", _ALL_REDUCE),
        **_each("allgather allgather_object", _ALL_GATHER),
        **_each("broadcast broadcast_object broadcast_parameters broadcast_optimizer_state", _BROADCAST),
    },
    local_rank="hvd.local_rank()",
    is_first="hvd.rank() == 0",
    any_rank="flag = hvd.allreduce(flag, op=hvd.Sum)",
)
TORCHMETRICS = Framework(
    "torchmetrics",
    "TorchMetrics",
    packages=("torchmetrics",),
    collectives={
        "compute": Collective(
            "all_gather", advice="Compute on every rank, or make the metric with sync_on_compute=False."
        )
    },
)
FRAMEWORKS = {
    framework.name: framework
    for framework in (
        *(TORCH, FSDP, CHECKPOINT, ACCELERATE, TRAINER, LIGHTNING, FABRIC),
        *(DEEPSPEED, RAY, MEGATRON, HOROVOD, TORCHMETRICS),
    )
}

TRAINING_STEPS = ("fit", "train", "backward", "manual_backward")
"""The calls in which a rank is when it merely goes on training."""
RAY_BARRIER = "Ray Train's barrier"
"""What `ray.train.report` waits in. It is no collective of torch's, so no recorder has it."""
DEFERRED_LOG = "_get_cache"
"""The function in which Lightning reduces, at the end of an epoch, what `self.log` was given."""

RANK_OPTIONS = {
    "torch.distributed.launch": ("--local-rank", "use-env"),
    "deepspeed": ("--local_rank", "no-local-rank"),
}
"""The option that a launcher adds to the script's own, and the switch that stops it. The others only set variables."""


@lru_cache(maxsize=4096)
def framework_of(dotted: str) -> Framework | None:
    """The framework that a module, or a name in one, belongs to. The longest package wins."""
    owners = [
        (len(package), framework)
        for framework in FRAMEWORKS.values()
        for package in framework.packages
        if f"{dotted}.".startswith(f"{package}.")
    ]
    return max(owners, key=lambda owner: owner[0])[1] if owners else None


def collective_of(module: str, function: str) -> Collective | None:
    """The row for a function of a framework's module, such as `log` of `lightning.pytorch.core.module`."""
    framework = framework_of(module)
    return framework.collectives.get(function) if framework else None
