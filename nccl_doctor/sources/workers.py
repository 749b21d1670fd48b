"""Shares work among child processes. Where they cannot be had, this process does it, with the same results."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain, islice, starmap
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from nccl_doctor.sources.cores import Workers

_T = TypeVar("_T")
_AHEAD = 3
"""Tasks in memory for each worker."""
_TICK_SECONDS = 0.2
_is_in_task = _was_interrupted = False
"""In a worker."""


def map_in_processes(
    function: Callable[..., _T],
    tasks: Iterator[tuple[Any, ...]],
    workers: Workers,
    in_child: Callable[..., _T] | None = None,
    while_waiting: Callable[[], object] = tuple,
) -> Iterator[_T]:
    """Like `itertools.starmap`. Unlike a pool's own `map`, it takes tasks only as results are used.

    `in_child` stands in for `function` where a crash does no harm. `while_waiting` is called a few times a second.
    """
    unanswered: deque[tuple[Any, ...]] = deque()
    # Ctrl-C can leave the locks of a future's own wait in disorder. A SimpleQueue is safe from that.
    answers: deque[SimpleQueue[Future[_T]]] = deque()

    def submit(pool: ProcessPoolExecutor, count: int) -> None:
        for task in islice(tasks, count):
            unanswered.append(task)
            answers.append(SimpleQueue())
            pool.submit(_work, in_child or function, *task).add_done_callback(answers[-1].put)

    def answer() -> _T:
        done = answers.popleft()
        while True:
            with suppress(Empty):
                result = done.get(timeout=_TICK_SECONDS).result()
                unanswered.popleft()
                return result
            while_waiting()

    try:
        with ProcessPoolExecutor(workers.most, initializer=_start_worker) as pool, _passing_on_interrupt():
            submit(pool, _AHEAD * workers.most)
            workers.meanwhile()
            while answers:
                yield answer()
                submit(pool, 1)
    except (OSError, RuntimeError):  # No semaphores, a limit on processes or threads, or a killed worker.
        for child in multiprocessing.active_children():  # A pool that only half started does not end them.
            child.kill()
        yield from starmap(function, chain(unanswered, tasks))


@contextmanager
def confined(cpu_seconds: float, more_bytes: int) -> Iterator[None]:
    """For a worker: past the time it is killed, and past the memory it gets a MemoryError."""
    if sys.platform != "linux":
        raise OSError("a limit on memory holds only on Linux")
    import resource

    size = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if soft == resource.RLIM_INFINITY or size + more_bytes < soft:
        resource.setrlimit(resource.RLIMIT_AS, (size + more_bytes, hard))
    signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))


@contextmanager
def _passing_on_interrupt() -> Iterator[None]:
    """A pool waits for its tasks as it ends, and one task may take minutes."""
    try:
        yield
    except KeyboardInterrupt:
        for pid in filter(None, (child.pid for child in multiprocessing.active_children())):
            os.kill(pid, signal.SIGINT)
        raise


def _work(function: Callable[..., _T], *task: Any) -> _T:
    """Ctrl-C ends this task and all later ones, but never the sending of a result: the pool would wait for its rest."""
    global _is_in_task
    try:
        _is_in_task = True
        if _was_interrupted:
            raise KeyboardInterrupt
        return function(*task)
    finally:
        _is_in_task = False


def _interrupt(*_: object) -> None:
    """A terminal and the parent both send the signal, so this takes no lock, and raises once for a task."""
    global _is_in_task, _was_interrupted
    _was_interrupted = True
    if _is_in_task:
        _is_in_task = False
        raise KeyboardInterrupt


def _start_worker() -> None:
    gc.disable()  # Its passes over a dump take a third as long as unpickling it.
    signal.signal(signal.SIGINT, _interrupt)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """If the parent is killed, its workers would otherwise wait for tasks for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
