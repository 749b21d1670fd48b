"""Progress on standard error: a line for each experiment, and on a terminal the stage that it is in."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import time

from nccl_doctor.facts.probe import Experiment
from nccl_doctor.sources.probe.trial import Trial


class Narrator:
    def __init__(self, enabled: bool = True) -> None:
        self._enabled = enabled and sys.stderr is not None
        self._live = self._enabled and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._trial: Trial | None = None
        self._started = 0.0
        self._shown = ""

    def say(self, text: str) -> None:
        self._write(text, "\n")
        self._shown = ""

    def stage(self, trial: Trial, stage: str) -> None:
        if trial is not self._trial:
            self._trial, self._started = trial, time.monotonic()
        if self._live:
            text = f"  {_name(trial)}: {stage}, {time.monotonic() - self._started:.0f} of {trial.timeout:g} s"
            text = text[: shutil.get_terminal_size().columns - 1]
        elif trial.purpose == "baseline" and stage not in ("start", "done"):
            text = f"  stage {stage}"
        else:
            return
        if text != self._shown:
            self._write(text, "" if self._live else "\n")
            self._shown = text

    def result(self, trial: Trial, experiment: Experiment) -> None:
        self.say(f"  {_name(trial)}: {experiment.summary} ({experiment.seconds:.1f} s)")

    def _write(self, text: str, end: str) -> None:
        if self._enabled:
            printable = "".join(character if character.isprintable() else "?" for character in text)
            with contextlib.suppress(OSError):
                sys.stderr.write(("\r\x1b[K" if self._live else "") + printable + end)
                sys.stderr.flush()


def _name(trial: Trial) -> str:
    if trial.purpose != "pair":
        again = ", again" if trial.purpose in ("repeat", "confirm") else ""
        return Experiment(changes=trial.changes).label + again
    first, second = trial.seats
    return f"GPUs {first.gpu} and {second.gpu}" if first.host == second.host else f"{first.host} and {second.host}"
