"""Starts the job. Nothing slow is imported before that, and nothing that fails here keeps it from starting."""

import contextlib
import os
import shutil
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nccl_doctor.sources.watch.environment import job_environment, users_environment
from nccl_doctor.sources.watch.folder import HIDDEN, LOG, RunFolder, default_path
from nccl_doctor.sources.watch.job import JobProcess
from nccl_doctor.sources.watch.streams import Streams, reserve_closed_streams
from nccl_doctor.words import visible

KILLED = 124
_MIN_HEARTBEAT, _MAX_HEARTBEAT = 0.1, 1.0


def say(text: str, new_line: bool = False) -> None:
    """Writes one line to standard error. `new_line` ends a progress bar's line first."""
    line = "nccl-doctor: " + visible(text).replace("\n", "\\n")
    sys.stderr.write(f"\n{line}\n" if new_line else f"{line}\n")


class RunOptions(NamedTuple):
    """The options of `run` that are not about the report. docs/run.md describes them."""

    folder: str | None
    share: bool
    hang_timeout: float
    kill_after: float | None
    kill_stalled: bool
    on_hang: str | None
    on_hang_timeout: float


class Session:
    def __init__(self, command: Sequence[str], options: RunOptions) -> None:
        """Makes the run folder and starts the job. Raises OSError if the command cannot be run."""
        reserve_closed_streams()
        self.command, self.options, self.hang_timeout = command, options, options.hang_timeout
        self.heartbeat = min(max(self.hang_timeout / 20, _MIN_HEARTBEAT), _MAX_HEARTBEAT)
        self.started, self.host = time.time(), socket.gethostname()
        self.users_environment = users_environment()
        self.folder, problem = self._open_folder(
            Path(options.folder) if options.folder else default_path(self.users_environment)
        )
        work = self._make_work_folder()
        self.work = work or Path(os.devnull)
        own = self.folder.own if self.folder else None
        self.environment = job_environment(self.users_environment, own, work, self.heartbeat)
        self.streams = Streams(own and own / LOG)
        try:
            self.job = JobProcess(command, self.environment, self.streams)
        except OSError:
            self.close()
            raise
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # A notice from the background must not stop the job.
        if problem:
            say(problem)

    def _open_folder(self, path: Path) -> tuple[RunFolder | None, str | None]:
        """Returns the run folder, and what to tell the user if it is not the one at `path`."""
        try:
            return RunFolder(path, self.users_environment, self.options.share), None
        except OSError as error:
            problem = f"the run folder {path} cannot be made ({error.strerror})"
        try:
            folder = RunFolder(Path(tempfile.mkdtemp(prefix="nccl-doctor-run-")), self.users_environment)
        except OSError:
            return None, f"{problem}, so no logs are kept."
        return folder, f"{problem}, so {folder.path} takes its place."

    def _make_work_folder(self) -> Path | None:
        """Makes the agents' folder, on a local disk if possible: they write to it every second."""
        for parent in (None, "/dev/shm", self.folder.own if self.folder else None):
            with contextlib.suppress(OSError):
                return Path(tempfile.mkdtemp(prefix=HIDDEN, dir=parent)).absolute()
        return None

    def close(self) -> None:
        shutil.rmtree(self.work, ignore_errors=True)
