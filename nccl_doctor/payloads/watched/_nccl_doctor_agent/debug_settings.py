"""Adapts the debug variables that the doctor set to the job's own choices and to its release of torch."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

OLD_NAMES = {
    "TORCH_FR_BUFFER_SIZE": "TORCH_NCCL_TRACE_BUFFER_SIZE",
    "TORCH_FR_DUMP_TEMP_FILE": "TORCH_NCCL_DEBUG_INFO_TEMP_FILE",
    "TORCH_FR_DUMP_ON_TIMEOUT": "TORCH_NCCL_DUMP_ON_TIMEOUT",
}
"""torch before 2.8 needs the old names. Later releases dump unasked, and warn about an old name that has a new one."""
_OVERRULES = {"NCCL_DEBUG": "NCCL_DEBUG_FILE", **{old: new for new, old in OLD_NAMES.items()}}


def is_ours(name: str, value: str | None) -> bool:
    return value is not None and os.environ.get(f"_NCCL_DOCTOR_{name}") == value


def withdraw_overruled(name: str, value: str | None) -> None:
    """Removes our variable that `name` overrules: a job that sets NCCL's log level expects the log on its screen."""
    ours = _OVERRULES.get(name)
    if ours and is_ours(ours, os.environ.get(ours)) and not (name in OLD_NAMES.values() and is_ours(ours, value)):
        del os.environ[ours]


def withdraw_overruled_at_start() -> None:
    for name in _OVERRULES:
        if name in os.environ and not is_ours(name, os.environ[name]):
            withdraw_overruled(name, os.environ[name])


def add_old_names(version: Any) -> None:
    if tuple(map(int, version.__version__.split(".")[:2])) < (2, 8):
        for new, old in OLD_NAMES.items():
            if is_ours(new, os.environ.get(new)):
                os.environ.setdefault(old, os.environ[new])
