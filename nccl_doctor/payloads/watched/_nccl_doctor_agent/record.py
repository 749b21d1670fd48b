"""What this process has seen, and the file that the doctor reads it from."""

from __future__ import annotations

import _thread
import marshal
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    Stack = list[tuple[str, int | None, str, str | None]]

FOLDER = os.environ.get("_NCCL_DOCTOR_WATCH", "")
HEARTBEAT_SECONDS = float(os.environ.get("_NCCL_DOCTOR_HEARTBEAT", "1"))
SETTINGS = ("CUDA", "NCCL", "NCLL", "NCC_", "TORCH_NCCL", "TORCH_DIST", "GLOO_")
LAUNCHER = ("RANK", "LOCAL_RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT", "TORCHELASTIC_RESTART_COUNT")
LOCAL_RANK_ALIASES = ("OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID")
SECRET_WORDS = ("TOKEN", "SECRET", "PASSW", "CREDENTIAL", "_KEY")
MAX_FRAMES, MAX_EVENTS, MAX_TEXT = 200, 64, 600
_OURS = os.path.dirname(__file__)

state: dict[str, Any] = {}


def is_setting(name: str) -> bool:
    return name.upper().startswith(SETTINGS) and not any(word in name.upper() for word in SECRET_WORDS)


def environment() -> dict[str, str]:
    wanted = LAUNCHER + LOCAL_RANK_ALIASES
    return {name: os.environ[name][:MAX_TEXT] for name in os.environ if name in wanted or is_setting(name)}


def begin() -> None:
    """Starts the record of a new process."""
    state.clear()
    state.update(pid=os.getpid(), parent=os.getppid(), started=time.time(), environment=environment(), revision=0)


def _birth() -> int:
    """Returns the process's start time, which tells it from a later one with the same pid."""
    try:
        with open("/proc/self/stat", "rb") as file:
            return int(file.read().rpartition(b")")[2].split()[19])
    except OSError:
        return 0


def path(suffix: str) -> str:
    if "birth" not in state:
        state["birth"] = _birth()
    return os.path.join(FOLDER, f"{state['pid']}-{state['birth']}.{suffix}")


def write(suffix: str, data: bytes) -> None:
    draft = path(f"{_thread.get_ident()}.draft")
    with open(draft, "wb") as file:
        file.write(data)
    os.replace(draft, path(suffix))


def publish() -> None:
    path("state")
    write("state", marshal.dumps(state, 4))


def note(**facts: Any) -> None:
    state.update(facts, revision=state["revision"] + 1, noted=time.time())
    publish()


def add_event(kind: str, event: dict[str, Any]) -> None:
    """Keeps the first events and the latest, so that a loop cannot fill the disk."""
    events = state.setdefault(kind, [])
    events.append(event)
    if len(events) > MAX_EVENTS:
        del events[MAX_EVENTS // 2]
    note()


def _without_collecting(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a built-in function that makes frame objects for other threads.

    Only Python 3.11 may collect garbage in the middle of that. If a finalizer then lets the other thread run on,
    its frame is freed while it is being read, and the job crashes or deadlocks.
    """
    if sys.version_info[:2] != (3, 11) or not __import__("gc").isenabled():
        return function(*arguments)
    collector = sys.modules["gc"]
    calls = (collector.disable, __import__("_functools").partial(function, *arguments), collector.enable)
    try:
        # `map` lets no other thread run between the calls, so none finds the collector off or turns it on too early.
        return list(map(__import__("_operator").call, calls))[1]
    except BaseException:
        collector.enable()
        raise


def current_frames() -> dict[int, FrameType]:
    frames: dict[int, FrameType] = _without_collecting(sys._current_frames)
    return frames


def caller_of(frame: FrameType) -> FrameType | None:
    """Returns `frame.f_back`, in a way that is safe for a frame of another thread."""
    caller: FrameType | None = _without_collecting(getattr, frame, "f_back")
    return caller


def frame_of(thread: int) -> FrameType | None:
    return current_frames().get(thread)


def stack(frame: FrameType | None = None) -> Stack:
    """Returns the stack, outermost first and without our frames. A module's top level also has the module's name."""
    frames: Stack = []
    frame = frame or sys._getframe()
    while frame is not None and len(frames) < MAX_FRAMES:
        code = frame.f_code
        if not code.co_filename.startswith(_OURS):
            module = str(frame.f_globals.get("__name__")) if code.co_name == "<module>" else None
            frames.append((str(code.co_filename), frame.f_lineno, str(code.co_name), module))
        frame = caller_of(frame)
    return frames[::-1]


def describe(error: BaseException) -> dict[str, Any]:
    traceback = error.__traceback__
    frames: Stack = []
    while traceback is not None:
        code = traceback.tb_frame.f_code
        if not code.co_filename.startswith(_OURS):
            frames.append((str(code.co_filename), traceback.tb_lineno, str(code.co_name), None))
        traceback = traceback.tb_next
    first_line = str(error).strip().partition("\n")[0][:MAX_TEXT]
    return {"type": type(error).__name__, "text": first_line, "stack": frames[-MAX_FRAMES:]}


def note_error(error: BaseException | None) -> None:
    if error is not None and not isinstance(error, SystemExit) and "error" not in state:
        state["error"] = {**describe(error), "time": time.time()}


def quietly(action: Callable[..., Any], *arguments: Any) -> Any:
    """Calls `action` and ignores its errors: the job must not notice a fault of the agent, or a full disk."""
    try:
        return action(*arguments)
    except Exception:
        return None
