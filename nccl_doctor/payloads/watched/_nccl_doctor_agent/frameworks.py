"""Hooks for what a framework does later, or elsewhere, than the line that asked for it."""

from __future__ import annotations

from . import record
from .record import state
from .wrap import wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LIGHTNING_METRICS = "trainer.connectors.logger_connector.result"


def _lightning_loaded(module: Any) -> None:
    wrap(module._ResultMetric, "__init__", before=_metric_logged)


def _metric_logged(arguments: Any, _options: Any) -> None:
    """Notes the first `self.log` of a metric that Lightning reduces at the epoch's end, when that line has returned."""
    _, metadata, is_tensor = arguments
    reduced = metadata.on_epoch and not metadata.sync.rank_zero_only and (metadata.sync.should or not is_tensor)
    if reduced and all(known["name"] != metadata.name for known in state.get("deferred", ())):
        record.add_event("deferred", {"name": str(metadata.name), "stack": record.stack()})


def _ray_loaded(module: Any) -> None:
    """Ray Train catches what the training function raises, and kills the worker later."""
    wrap(module, "construct_user_exception_with_traceback", before=lambda arguments, _: _failed(arguments[0]))


def _failed(error: BaseException) -> None:
    record.note_error(error)
    record.note()


HOOKS = {
    f"lightning.pytorch.{_LIGHTNING_METRICS}": _lightning_loaded,
    f"pytorch_lightning.{_LIGHTNING_METRICS}": _lightning_loaded,
    "ray.train.v2._internal.execution.worker_group.thread_runner": _ray_loaded,
}
