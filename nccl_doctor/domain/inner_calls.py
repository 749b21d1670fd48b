"""Collectives that a framework issues by itself, which only a stack shows. `frameworks.py` has the public ones."""

from typing import NamedTuple

from nccl_doctor.domain.frameworks import DEFERRED_LOG, LIGHTNING, framework_of


class InnerCall(NamedTuple):
    module: str
    """The end of its name."""
    functions: tuple[str, ...]
    title: str
    advice: str


_SAME_METRIC = "Log the monitored metric on every rank with sync_dist=True, and give all ranks the same callback."
_CALLBACK_HOOKS = ("on_train_batch_end", "on_train_epoch_end", "on_validation_end")
_INNER_CALLS = (
    InnerCall("callbacks.model_checkpoint", _CALLBACK_HOOKS, "Lightning's ModelCheckpoint", _SAME_METRIC),
    InnerCall("callbacks.early_stopping", _CALLBACK_HOOKS, "Lightning's EarlyStopping", _SAME_METRIC),
    InnerCall(
        "torch.nn.parallel.distributed",
        ("_sync_buffers",),
        "DDP's forward",
        "For work on one rank, call the model inside the wrapper: `model.module(inputs)`. DDP's own forward sends "
        "buffers, such as BatchNorm's, to all ranks.",
    ),
    InnerCall(
        "._fsdp_state",
        ("_pre_forward",),
        "FSDP's forward",
        "Run the model on every rank, also to evaluate or to generate: each holds only a part of the weights.",
    ),
)


def inner_call(module: str, function: str) -> InnerCall | None:
    return next((call for call in _INNER_CALLS if function in call.functions and module.endswith(call.module)), None)


def hides_its_caller(module: str, function: str) -> bool:
    """Whether this frame says more than the `trainer.fit` that it runs under."""
    is_known = function == DEFERRED_LOG or inner_call(module, function) is not None
    return is_known and framework_of(module) is LIGHTNING
