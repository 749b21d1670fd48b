"""Shares work among child processes. Where they cannot be had, this process does it, with the same results."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, starmap
from typing import Any, TypeVar

_T = TypeVar("_T")
_AHEAD = 3
"""Tasks in memory for each worker."""


def map_in_processes(function: Callable[..., _T], tasks: Iterator[tuple[Any, ...]], workers: int) -> Iterator[_T]:
    """Like `itertools.starmap`. Unlike a pool's own `map`, it takes tasks only as results are used."""
    unanswered: deque[tuple[Any, ...]] = deque()
    futures: deque[Future[_T]] = deque()

    def answer() -> _T:
        result = futures.popleft().result()
        unanswered.popleft()
        return result

    try:
        with ProcessPoolExecutor(workers, initializer=_start_worker) as pool:
            for task in tasks:
                unanswered.append(task)
                futures.append(pool.submit(function, *task))
                if len(futures) >= _AHEAD * workers:
                    yield answer()
            while futures:
                yield answer()
    except (OSError, RuntimeError):  # No semaphores, a limit on processes or threads, or a killed worker.
        for child in multiprocessing.active_children():  # A pool that only half started does not end them.
            child.kill()
        yield from starmap(function, chain(unanswered, tasks))


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """If the parent is killed, its workers would otherwise wait for tasks for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
