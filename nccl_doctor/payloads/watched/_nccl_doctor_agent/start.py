"""Installs the agent's hooks in this process."""

from __future__ import annotations

import atexit
import os
import sys
import time
from _thread import get_ident

from . import batches, cuda, debug_settings, frameworks, groups, loaders, record, steps, threads
from .heartbeat import Heartbeat
from .record import quietly, state
from .wrap import AfterImport, wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

OTHER_CUDA_LIBRARIES = ("cupy", "jax", "numba", "pycuda", "tensorflow", "cuda.bindings")
_INIT_PARAMETERS = ("backend", "init_method", "timeout", "world_size", "rank")
_heartbeat = Heartbeat()


def start() -> None:
    if not os.path.isdir(record.FOLDER):  # The launcher has copied the environment to another host.
        return
    record.begin()
    state["cwd"] = quietly(os.getcwd)
    cuda.watch_settings()
    hooks: dict[str, Callable[[Any], None]] = {
        "torch.version": debug_settings.add_old_names,
        "torch.cuda": _torch_loaded,
        "torch.cuda.graphs": _graphs_loaded,
        groups.C10D: _distributed_loaded,
        "torch.distributed.launcher.api": _launcher_loaded,
        "torch.multiprocessing.spawn": _spawn_loaded,
        **batches.HOOKS,
        "torch.utils.data": loaders.watch_loaders,
        "torchdata.stateful_dataloader.worker": loaders.watch_workers,
        **frameworks.HOOKS,
        **dict.fromkeys(OTHER_CUDA_LIBRARIES, _library_loaded),
    }
    sys.meta_path.insert(0, AfterImport(hooks))
    wrap(sys, "exit", before=_exit_requested)
    wrap(sys.modules["_sitebuiltins"].Quitter, "__call__", before=lambda given, _: _exit_requested(given[1:], _))
    wrap(os, "_exit", before=_exiting_now)
    atexit.register(quietly, _ending)
    os.register_at_fork(before=lambda: quietly(cuda.before_fork), after_in_child=lambda: quietly(_forked))
    if state["environment"].get(cuda.MASK) != os.environ.get("_NCCL_DOCTOR_FIRST_MASK"):
        record.note()  # It shows that a mask which the parent set late was meant for this child.
    if _is_awaited_from_its_start():
        record.note()
        _heartbeat.start()


def _is_awaited_from_its_start() -> bool:
    """Lightning's first rank starts the others and waits at once, long before they have imported torch."""
    is_later_rank = "NODE_RANK" in os.environ and os.environ.get("LOCAL_RANK", "0") != "0"
    return is_later_rank and not os.path.exists(os.path.join(record.FOLDER, f"{os.getppid()}.joined"))


def _forked() -> None:
    global _heartbeat
    _heartbeat = Heartbeat()
    cuda.after_fork()


def _torch_loaded(module: Any) -> None:
    cuda.watch_torch(module)
    _heartbeat.start(sample=hasattr(sys.modules["torch._C"], "_cuda_init"))
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    record.note(python=sys.executable, script=script and os.path.abspath(script))


def _library_loaded(_module: Any) -> None:
    cuda.check_driver(record.stack())
    _heartbeat.start(sample=True)


def _graphs_loaded(module: Any) -> None:
    def replayed(*_: Any) -> None:
        _heartbeat.extra_progress += 1

    wrap(module.CUDAGraph, "replay", before=replayed)
    steps.watch_captures(module)


def _launcher_loaded(module: Any) -> None:
    def launching(*_: Any) -> None:
        _heartbeat.sample_until = 0
        record.note(launcher=True)

    wrap(module, "launch_agent", before=launching)


def _spawn_loaded(module: Any) -> None:
    def worker_starts(arguments: Any, _options: Any) -> None:
        _heartbeat.start()
        record.note(spawn_index=int(arguments[1]))

    def worker_ends(_arguments: Any, error: BaseException | None) -> None:
        if isinstance(error, SystemExit) and "exit_at" not in state:  # It was raised without `sys.exit`.
            _note_exit(record.describe(error)["stack"])

    wrap(module, "_wrap", worker_starts, worker_ends)


def _distributed_loaded(module: Any) -> None:
    wrap(module, "init_process_group", _joining, _joined)
    wrap(module, "destroy_process_group", _leaving, _left)
    wrap(module, "new_group", before=_making_group)


def _making_group(arguments: Any, options: dict[str, Any]) -> None:
    members = arguments[0] if arguments else options.get("ranks")
    # An iterator must be left to torch, and with local synchronisation only the members make the call.
    if isinstance(members, (list, tuple, range, type(None))) and not options.get("use_local_synchronization"):
        number = state["new_groups"] = state.get("new_groups", 0) + 1
        listed = sorted(map(int, members or ()))
        record.add_event("made_groups", {"number": number, "members": listed, "stack": record.stack()})


def _joining(arguments: Any, options: dict[str, Any]) -> None:
    given = {**dict(zip(_INIT_PARAMETERS, arguments)), **options}
    cuda.entering()
    _heartbeat.subject = get_ident()
    _heartbeat.start()
    facts: dict[str, Any] = {"joining": record.stack(), "environment_at_join": record.environment()}
    for name in ("rank", "world_size"):
        if given.get(name) is not None and int(given[name]) >= 0:
            facts[name] = int(given[name])
    if given.get("device_id") is not None:
        device = given["device_id"]
        facts["bound_device"] = device if isinstance(device, int) else device.index
    facts["asked_backend"] = str(given.get("backend") or "")
    for stale in ("left", "left_at", "final_calls", "exit_at", "new_groups", "made_groups"):
        state.pop(stale, None)
    _heartbeat.extra_progress += 1
    record.note(**facts)


def _joined(_arguments: Any, error: BaseException | None) -> None:
    cuda.leaving()
    if error is None:
        c10d = sys.modules[groups.C10D]
        state.update(rank=int(c10d.get_rank()), world_size=int(c10d.get_world_size()), joined=True)
        quietly(groups.refresh)
        quietly(steps.start)
        if state.get("backends") == ["gloo"]:
            quietly(threads.record_fatal_signals)
        if not hasattr(sys.excepthook, "__wrapped__"):
            wrap(sys, "excepthook", before=_uncaught)
        record.note()
        with open(os.path.join(record.FOLDER, f"{state['pid']}.joined"), "w"):
            pass


def _uncaught(arguments: Any, _options: Any) -> None:
    """Records an exception before it is printed, since the launcher may kill this rank long before its exit."""
    if state["pid"] == os.getpid() and "joined" in state and getattr(sys, "last_value", None) is arguments[1]:
        record.note_error(arguments[1])
        _record_last_calls()
        record.note()


def _leaving(arguments: Any, options: dict[str, Any]) -> None:
    _heartbeat.closing = True
    _heartbeat.settle()
    group = arguments[0] if arguments else options.get("group")
    if group is None or group is sys.modules[groups.C10D].GroupMember.WORLD:
        # In a `finally`, the exception that is on its way out may never be printed: this call can block for good.
        record.note_error(sys.exc_info()[1])
        _record_final_state()
        record.note(left=time.time(), left_at=record.stack())
    else:
        groups.refresh()


def _left(*_: Any) -> None:
    _heartbeat.closing = False


def _record_final_state() -> None:
    quietly(steps.stop)
    quietly(cuda.check_driver, state.get("sampled"))
    quietly(cuda.check_contexts)
    _record_last_calls()
    _heartbeat.report()


def _record_last_calls() -> None:
    if "joined" in state and "left" not in state:
        quietly(groups.refresh)
        if "error" not in state:
            state["final_calls"] = quietly(groups.final_calls)
        elif state.get("backends") == ["gloo"]:  # After an error NCCL's recorder may wait for a GPU that hangs.
            state["final_calls"] = quietly(groups.calls, False)


def _exit_requested(arguments: Any, _options: Any) -> None:
    code = arguments[0] if arguments else None
    state["exit_code"] = int(code) if isinstance(code, int) else int(code is not None)
    _note_exit(record.stack())
    if state["exit_code"]:
        record.note_error(sys.exc_info()[1])  # As in `mp.spawn`, which catches what its workers raise.


def _note_exit(stack: record.Stack) -> None:
    """Notes the line at which a rank gives up its process group by exiting, and the signal that made it."""
    is_passed_on = bool(stack) and "/multiprocessing/" in stack[-1][0]  # It ends every worker with an exit of its own.
    if "left" not in state and not is_passed_on:
        state["exit_at"] = stack
        state["exit_time"] = time.time()
        state["exit_signal"] = _signal_in_hand()


def _signal_in_hand() -> int | None:
    """Returns the signal whose handler is running."""
    signals, frame = sys.modules["_signal"], sys._getframe()
    handlers = {getattr(signals.getsignal(number), "__code__", None): number for number in range(1, 32)}
    while frame.f_back and frame.f_code not in handlers:
        frame = frame.f_back
    return handlers.get(frame.f_code)


def _exiting_now(arguments: Any, options: Any) -> None:
    """Records an `os._exit`. That is a job's last resort when CUDA hangs, so nothing here may ask CUDA or wait."""
    if state["revision"] and state["pid"] == os.getpid():
        quietly(groups.refresh)
        _note_exit(record.stack())
        record.note(exit_code=int(arguments[0] if arguments else options["status"]), ended=time.time())


def _ending() -> None:
    _heartbeat.stopped = True
    _heartbeat.settle()
    if state["revision"] and state["pid"] == os.getpid():
        record.note_error(getattr(sys, "last_value", None))
        _record_final_state()
        record.note(ended=time.time())
