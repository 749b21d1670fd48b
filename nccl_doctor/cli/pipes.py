"""Lets Ctrl-C end a pipe that never ends by itself, as from `tail -f`, so that what was read gets its report."""

import contextlib
import os
import signal
import stat
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO

from nccl_doctor.errors import DoctorError
from nccl_doctor.sources.logs.named import Input, NamedStream


class Pipes:
    def __init__(self, paths: Sequence[str]) -> None:
        self.inputs: list[Input] = [self._watched(path) for path in dict.fromkeys(paths)]
        self.was_interrupted = False
        self._open: set[int] = set()

    @contextlib.contextmanager
    def ended_by_interrupt(self) -> Iterator[None]:
        """Within this, the first Ctrl-C ends the pipes, if one is open. Any other ends the command."""
        previous = signal.getsignal(signal.SIGINT)
        if previous is signal.default_int_handler and any(isinstance(one, NamedStream) for one in self.inputs):
            signal.signal(signal.SIGINT, self._end)
        try:
            yield
        except DoctorError:
            if self.was_interrupted:  # Nothing had come yet.
                raise KeyboardInterrupt from None
            raise
        finally:
            signal.signal(signal.SIGINT, previous)

    def _watched(self, path: str) -> Input:
        with contextlib.suppress(OSError, ValueError):
            mode = os.stat(0 if path == "-" else path).st_mode
            if stat.S_ISFIFO(mode) or (path == "-" and not stat.S_ISREG(mode)):
                return NamedStream("<stdin>" if path == "-" else path, partial(self._opened, path))
        return path

    @contextlib.contextmanager
    def _opened(self, path: str) -> Iterator[IO[bytes]]:
        source = os.devnull if self.was_interrupted else os.dup(0) if path == "-" else path
        with open(source, "rb", buffering=0) as pipe:
            self._open.add(pipe.fileno())
            try:
                yield pipe
            finally:
                self._open.discard(pipe.fileno())

    def _end(self, _signal: int, _frame: object) -> None:
        """Python repeats the read that the signal broke off, and then finds the end of the file."""
        if not self._open:
            raise KeyboardInterrupt
        self.was_interrupted = True
        with open(os.devnull, "rb") as nothing:
            while self._open:
                os.dup2(nothing.fileno(), self._open.pop())
