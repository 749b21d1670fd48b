"""The CUDA-context state: who initialised the driver and with which mask, settings, selected devices and forks."""

from __future__ import annotations

import os
import sys

from . import debug_settings, driver, groups, record
from .record import state
from .wrap import wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MASK = "CUDA_VISIBLE_DEVICES"
# What the C library holds: `os.putenv` changes that without touching `os.environ`.
_settings = record.environment()


def check_driver(stack: record.Stack | None, exact: bool = False) -> bool:
    """Returns whether the driver has started. The first time, it records `stack` as the line that started it."""
    if "driver" not in state:
        visible = driver.visible_gpus()
        if visible is None:
            return False
        state.setdefault("driver", {"mask": _settings.get(MASK), "visible": visible, "stack": stack, "exact": exact})
        record.note()
    return True


def check_contexts() -> None:
    if "driver" in state and not state["driver"].get("inherited"):
        devices = driver.devices()
        if devices and devices != state.get("devices"):
            record.note(devices=devices)


def watch_settings() -> None:
    for owner in (os, os.environ, getattr(os, "environb", None)):  # Python 3.8 keeps the functions in the mappings.
        wrap(owner, "putenv", before=_changing)
        wrap(owner, "unsetenv", before=_changing)
    debug_settings.withdraw_overruled_at_start()


def _changing(arguments: Any, _options: Any) -> None:
    name = os.fsdecode(arguments[0])
    if not record.is_setting(name):
        return
    value = os.fsdecode(arguments[1])[: record.MAX_TEXT] if len(arguments) > 1 else None
    previous = _settings.get(name)
    if value is not None:
        debug_settings.withdraw_overruled(name, value)
    if value == previous or (value is None and debug_settings.is_ours(name, previous)):
        return
    after_driver = record.quietly(check_driver, None)
    if value is None:
        del _settings[name]
    else:
        _settings[name] = value
    change = {"name": name, "value": value, "stack": record.stack()}
    record.add_event("changes", {**change, "after_driver": bool(after_driver), **groups.nccl_stage()})


def watch_torch(cuda: Any) -> None:
    """Wraps torch's only direct ways to start the driver. It looks these functions up at each call."""
    native = sys.modules["torch._C"]
    wrap(native, "_cuda_getDeviceCount", entering, leaving)
    wrap(native, "_cuda_init", entering, _torch_initialized)
    wrap(native, "_cuda_setDevice", entering, _selected)
    if hasattr(native, "_cuda_init"):
        wrap(native, "_accelerator_setDeviceIndex", entering, _selected)


def entering(*_: Any) -> None:
    if "driver" not in state:
        check_driver(state.get("sampled"))
        state["in_call"] = True


def leaving(*_: Any) -> None:
    if state.pop("in_call", False):
        check_driver(record.stack(), exact=True)


def _torch_initialized(_arguments: Any, error: BaseException | None) -> None:
    leaving()
    if error is None:
        record.note(first_use=record.stack())
    elif state.get("driver", {}).get("inherited"):
        _used_after_fork()


def _selected(arguments: Any, error: BaseException | None) -> None:
    index = int(arguments[0])
    leaving()
    if error is None and index >= 0:
        state["current"] = index
    seen = state.get("selections", ())
    # Some libraries select a device in every step, so only news is written.
    if index >= 0 and not any(known["index"] == index and bool(known["error"]) == bool(error) for known in seen):
        failure = error and record.describe(error)["text"]
        selection = {"index": index, "error": failure, "stack": record.stack(), "mask": _settings.get(MASK)}
        record.add_event("selections", selection)


def before_fork() -> None:
    started = check_driver(state.get("sampled"))
    state["forking"] = record.stack()
    if started:
        state["forks"] = state.get("forks", 0) + 1
        if state["forks"] == 1:
            record.note()


def after_fork() -> None:
    """Starts the child's record, but writes nothing yet: data loaders fork all the time."""
    parent = dict(state)
    record.begin()
    state.update(forked_at=parent.get("forking", []), cwd=parent.get("cwd"))
    if "driver" in parent:
        state["driver"] = {**parent["driver"], "inherited": True}
        cuda = sys.modules.get("torch.cuda")
        if cuda is not None and not hasattr(cuda._is_in_bad_fork, "__wrapped__"):
            wrap(cuda, "_is_in_bad_fork", before=_asked_about_fork)


def _asked_about_fork(*_: Any) -> None:
    # Seeding asks too, and is harmless. `_lazy_init` asks in order to refuse.
    original = vars(sys.modules["torch.cuda"]._is_in_bad_fork)["__wrapped__"]
    if sys._getframe(3).f_code.co_name == "_lazy_init" and original():
        _used_after_fork()


def _used_after_fork() -> None:
    if "used_after_fork" not in state:
        record.note(used_after_fork=record.stack())
