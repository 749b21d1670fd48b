"""Finds, among a process's threads, the one that trains, and what it waits for inside its own rank."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nccl_doctor.sources.watch import stacks
from nccl_doctor.sources.watch.stacks import RawStack

_DUMPED_THREAD = re.compile(r"(?m)^(?:Current t|T)hread .*$")
_DUMPED_FRAME = re.compile(r'  File "(.*)", line (\d+) in (.*)')
_WAITS_FOR_THREAD = ("/threading.py", "/queue.py", "/concurrent/futures/_base.py")


class Thread(NamedTuple):
    id: int | None = None
    """Its number in /proc."""
    stack: RawStack = ()


def read_dump(text: str) -> list[Thread]:
    """Reads faulthandler's output, which lists the main thread last and each stack from the inside out."""
    parts = (_DUMPED_FRAME.findall(part) for part in reversed(_DUMPED_THREAD.split(text)))
    found = (without_agent([(file, int(line), name, None) for file, line, name in reversed(part)]) for part in parts)
    return [Thread(None, stack) for stack in found if stack]


def without_agent(stack: RawStack) -> RawStack:
    """Leaves out the agent's frames, and all of a thread that is the agent's own."""
    is_ours = ["/_nccl_doctor_agent/" in file for file, *_ in stack]
    return [] if any(is_ours[:1]) else [frame for frame, ours in zip(stack, is_ours, strict=True) if not ours]


def training_thread(threads: Sequence[Thread]) -> Thread:
    """The first thread, unless it only serves or awaits another, as the main thread of a Ray worker does."""
    if not threads:
        return Thread()
    first, *others = threads
    if _runs_own_code(first) and not _joins(first):
        return first
    waiting = (thread for thread in threads if stacks.activity(thread.stack)[0] != "busy")
    return next(waiting, None) or max(filter(_runs_own_code, others), key=_depth, default=first)


def awaited_thread(threads: Sequence[Thread], trainer: Thread) -> Thread | None:
    """The job's other thread, if the one that trains waits for a queue, an event or a future."""
    if not (trainer.stack and trainer.stack[-1][0].endswith(_WAITS_FOR_THREAD)):
        return None
    return next((thread for thread in threads if thread is not trainer and _runs_own_code(thread)), None)


def waits_for_loader(stack: RawStack) -> bool:
    return any(file.endswith("dataloader.py") and name in ("_get_data", "_try_get_data") for file, _, name, _ in stack)


def loading_stack(threads: Sequence[Thread]) -> RawStack:
    """What a loader's worker is loading; empty if it is idle. A forked worker's stack begins with its parent's."""
    stack = threads[0].stack if threads else ()
    start = max((index for index, (_, _, name, _) in enumerate(stack) if name == "_worker_loop"), default=0)
    is_idle = any(file.endswith("multiprocessing/queues.py") for file, *_ in stack[start + 1 : start + 2])
    return () if is_idle else stack[start:]


def _runs_own_code(thread: Thread) -> bool:
    return any(not frame.is_library for frame in stacks.frames(thread.stack))


def _joins(thread: Thread) -> bool:
    innermost = thread.stack[-2:]
    return any(file.endswith(_WAITS_FOR_THREAD) and name in ("join", "result") for file, _, name, _ in innermost)


def _depth(thread: Thread) -> tuple[bool, int]:
    """A thread that the job starts to log or to prefetch runs its own function at once, with no framework around it."""
    return any("/ray/" in file for file, *_ in thread.stack), len(thread.stack)
