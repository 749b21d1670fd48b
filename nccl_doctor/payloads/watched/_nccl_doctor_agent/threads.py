"""Where this process's threads are: from a side thread, without the GIL, and at a fatal signal."""

from __future__ import annotations

import os
import sys
from _thread import get_ident, get_native_id

from . import record
from .record import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

MAX_THREADS = 64


def frames(first: int | None = None) -> dict[int, FrameType]:
    """Returns the frames of the job's threads, the oldest first unless `first` is among them."""
    found = record.current_frames()
    started = list(getattr(sys.modules.get("threading"), "_active", ()))  # It does not know our own threads.
    order = dict.fromkeys([first, *started])
    return {thread: found[thread] for thread in order if thread in found and thread != get_ident()}


def stacks(by_thread: dict[int, FrameType]) -> list[tuple[int | None, record.Stack]]:
    """Returns each thread's id in /proc, with its stack."""
    known = getattr(sys.modules.get("threading"), "_active", {})
    listed = list(by_thread.items())[:MAX_THREADS]
    return [(getattr(known.get(thread), "native_id", None), record.stack(frame)) for thread, frame in listed]


def take_only_requests() -> None:
    """Blocks signals in the calling thread, except SIGURG, with which the doctor asks for stacks."""
    signals = sys.modules["_signal"]
    signals.pthread_sigmask(signals.SIG_SETMASK, signals.valid_signals() - {signals.SIGURG})


def answer_requests() -> None:
    """Has SIGURG write all stacks. That needs no GIL, and is safe only while no thread runs Python."""
    signals = sys.modules["_signal"]
    if "stack_request" not in state and signals.getsignal(signals.SIGURG) == signals.SIG_DFL:
        file = _open("stacks")
        __import__("faulthandler").register(signals.SIGURG, file, all_threads=True)
        state["stack_request"] = (get_native_id(), file)


def show_life() -> None:
    """Shows that this thread still gets the GIL, so that no request comes. It needs no room on the disk."""
    if "stack_request" in state:
        os.utime(record.path("stacks"))


def record_fatal_signals() -> None:
    """Has a crash write all stacks, and the launcher's SIGTERM the main one. The process still dies of the signal.

    That is for gloo, which aborts at a mismatch, sooner than any heartbeat. Handlers of the job's own are left alone.
    """
    signals, faulthandler = sys.modules["_signal"], __import__("faulthandler")
    with open("/proc/self/status") as status:
        masks = [int(line.split()[1], 16) for line in status if line.startswith(("SigCgt", "SigIgn"))]
    taken = {number for number in range(1, 32) if any(mask >> number - 1 & 1 for mask in masks)}
    if taken.isdisjoint((signals.SIGABRT, signals.SIGSEGV, signals.SIGBUS, signals.SIGFPE, signals.SIGILL)):
        faulthandler.enable(_open("crash"))
        os.register_at_fork(after_in_child=faulthandler.disable)
    if signals.SIGTERM not in taken:
        # To walk the stack of another thread while that runs can turn the SIGTERM into a SIGSEGV.
        faulthandler.register(signals.SIGTERM, _open("terminated"), all_threads=False, chain=True)
        os.register_at_fork(after_in_child=lambda: _forget(signals.SIGTERM))


def _forget(number: int) -> None:
    """Keeps a forked child's stacks out of its parent's file, unless the job has set a handler since."""
    signals = sys.modules["_signal"]
    if signals.getsignal(number) == signals.SIG_DFL:
        sys.modules["faulthandler"].unregister(number)


def _open(suffix: str) -> int:
    """Opens a file for good, but not in the place of a standard stream that is closed."""
    opened = [os.open(record.path(suffix), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)]
    while opened[-1] <= 2:
        opened.append(os.dup(opened[0]))
    for descriptor in opened[:-1]:
        os.close(descriptor)
    return opened[-1]
