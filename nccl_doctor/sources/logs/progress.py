"""A progress bar on standard error that shows only on a terminal, and only once the work has proved slow."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import rich.progress

PATIENCE_SECONDS = 0.5
REDRAW_SECONDS = 0.1


class Progress:
    """`with Progress("Reading", total) as bar: bar.advance(n)`. Without a total the bar only pulses."""

    def __init__(self, description: str, total: int | None = None, *, enabled: bool = True) -> None:
        self.description = description
        self.total = total
        self.done = 0
        self._enabled = enabled and sys.stderr is not None and sys.stderr.isatty()
        self._next_draw = time.monotonic() + PATIENCE_SECONDS
        self._bar: rich.progress.Progress | None = None

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def advance(self, amount: int = 1) -> None:
        self.done += amount
        if self._enabled and time.monotonic() >= self._next_draw:
            bar = self._bar or self._start()
            bar.update(bar.task_ids[0], completed=self.done, total=self.total, refresh=True)
            self._next_draw = time.monotonic() + REDRAW_SECONDS

    def _start(self) -> rich.progress.Progress:
        import rich.console
        import rich.progress

        console = rich.console.Console(stderr=True)
        self._bar = rich.progress.Progress(
            console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
        )
        self._bar.add_task(self.description, total=self.total)
        self._bar.start()
        return self._bar
