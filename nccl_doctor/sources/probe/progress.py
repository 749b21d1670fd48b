"""Progress on standard error: a line for each experiment, and on a terminal the stage that it is in."""

import contextlib
import os
import shutil
import sys

from nccl_doctor.facts.probe import Experiment
from nccl_doctor.model.probe import again, label, summary
from nccl_doctor.sources.probe.trial import Trial
from nccl_doctor.words import visible


class ProgressPrinter:
    def __init__(self, enabled: bool = True) -> None:
        self._enabled = enabled and sys.stderr is not None
        self._live = self._enabled and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._shown = ""

    def say(self, text: str) -> None:
        self._write(text, "\n")
        self._shown = ""

    def stage(self, trial: Trial, stage: str, seconds: float) -> None:
        if self._live:
            text = f"  {_name(trial)}: {stage}, {seconds:.0f} of {trial.timeout:g} s"
            text = text[: shutil.get_terminal_size().columns - 1]
        elif trial.purpose == "baseline" and stage not in ("start", "done"):
            text = f"  stage {stage}"
        else:
            return
        if text != self._shown:
            self._write(text, "" if self._live else "\n")
            self._shown = text

    def result(self, trial: Trial, experiment: Experiment) -> None:
        self.say(f"  {_name(trial)}: {summary(experiment)} ({experiment.seconds:.1f} s)")

    def _write(self, text: str, end: str) -> None:
        if self._enabled:
            with contextlib.suppress(OSError):
                print(("\r\x1b[K" if self._live else "") + visible(text), end=end, file=sys.stderr, flush=True)


def _name(trial: Trial) -> str:
    if trial.purpose != "pair":
        planned = Experiment(trial.purpose, changes=trial.changes)
        return label(planned) + again(planned)
    first, second = trial.ranks
    if first.host == second.host:
        return f"GPUs {first.gpu} and {second.gpu}"
    return f"{first.host} and {second.host}" + (f" (GPU {first.gpu})" if first.gpu else "")
