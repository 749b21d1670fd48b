"""Starts the job. Nothing slow is imported before that, and nothing that fails here keeps it from starting."""

import contextlib
import os
import shutil
import signal
import socket
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from nccl_doctor.sources.watch.environment import job_environment, users_environment
from nccl_doctor.sources.watch.folder import HIDDEN, RunFolder, default_path
from nccl_doctor.sources.watch.job import JobProcess
from nccl_doctor.sources.watch.streams import Streams
from nccl_doctor.words import visible

KILLED = 124
_MIN_HEARTBEAT, _MAX_HEARTBEAT = 0.1, 1.0


def say(text: str, new_line: bool = False) -> None:
    """Writes one line to standard error. `new_line` ends a progress bar's line first."""
    line = "nccl-doctor: " + visible(text).replace("\n", "\\n")
    with contextlib.suppress(OSError):
        os.write(2, (f"\n{line}\n" if new_line else f"{line}\n").encode())


class Session:
    def __init__(self, command: Sequence[str], path: str | None, hang_timeout: float, kill_after: float | None) -> None:
        """Makes the run folder and starts the job. Raises OSError if the command cannot be run."""
        self.command, self.hang_timeout, self.kill_after = command, hang_timeout, kill_after
        self.heartbeat = min(max(hang_timeout / 20, _MIN_HEARTBEAT), _MAX_HEARTBEAT)
        self.started, self.host = time.time(), socket.gethostname()
        self.users_environment = users_environment()
        self.folder = self._open_folder(Path(path) if path else default_path(self.users_environment))
        work = self._make_work_folder()
        self.work = work or Path(os.devnull)
        own = self.folder.own if self.folder else None
        self.environment = job_environment(self.users_environment, own, work, self.heartbeat)
        self.streams = None
        with contextlib.suppress(OSError):  # The job then writes straight to our streams.
            self.streams = Streams(own / "output.log") if own else None
        try:
            self.job = JobProcess(command, self.environment, self.streams)
        except OSError:
            self.close()
            raise
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # A notice from the background must not stop the job.

    def _open_folder(self, path: Path) -> RunFolder | None:
        try:
            return RunFolder(path, self.users_environment)
        except OSError as error:
            problem = f"the run folder {path} cannot be made ({error.strerror})"
        try:
            folder = RunFolder(Path(tempfile.mkdtemp(prefix="nccl-doctor-run-")), self.users_environment)
        except OSError:
            say(f"{problem}, so no logs are kept.")
            return None
        say(f"{problem}, so {folder.path} takes its place.")
        return folder

    def _make_work_folder(self) -> Path | None:
        """Makes the agents' folder, on a local disk if possible: they write to it every second."""
        for parent in (None, "/dev/shm", self.folder.own if self.folder else None):
            with contextlib.suppress(OSError):
                return Path(tempfile.mkdtemp(prefix=HIDDEN, dir=parent)).absolute()
        return None

    def close(self) -> None:
        shutil.rmtree(self.work, ignore_errors=True)
