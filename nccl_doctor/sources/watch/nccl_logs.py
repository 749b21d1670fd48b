"""Keeps NCCL's log files small, although NCCL holds them open and only ever writes on."""

import contextlib
import os
from pathlib import Path

from nccl_doctor.sources.watch.folder import HIDDEN
from nccl_doctor.sources.watch.relay import BoundedLog

MAX_BYTES = 8 << 20
MAX_FILES = 256


class NcclLogs:
    def __init__(self, folder: Path, limit: int = MAX_BYTES) -> None:
        self._folder, self._limit = folder, limit
        self._copies: dict[Path, tuple[BoundedLog, int]] = {}

    def exist(self) -> bool:
        """Whether the job has started NCCL, which it may do where no agent sees it."""
        return any(self._folder.glob("nccl.*.log"))

    def trim(self) -> None:
        """Hides each log that outgrows the limit, and moves its lines into a bounded copy that takes its name."""
        with contextlib.suppress(OSError):
            logs = sorted(self._folder.glob("nccl.*.log"), key=os.path.getmtime)
            for log in logs[:-MAX_FILES]:  # A job that restarts for ever.
                log.unlink()
            for log in logs[-MAX_FILES:]:
                hidden = log.with_name(HIDDEN + log.name)
                if hidden not in self._copies and log.stat().st_size > self._limit:
                    log.rename(hidden)
                    self._copies[hidden] = BoundedLog(str(log), self._limit), 0
        for hidden in self._copies:
            with contextlib.suppress(OSError):
                self._move_lines(hidden)

    def _move_lines(self, hidden: Path) -> None:
        copy, offset = self._copies[hidden]
        with open(hidden, "r+b", buffering=0) as file:
            file.seek(offset)
            end = os.fstat(file.fileno()).st_size
            while offset < end + self._limit and (data := file.read(self._limit // 4)):
                copy.append(data.replace(b"\0", b""))
                offset += len(data)
            file.truncate(0)  # NCCL goes on at its old offset, after a hole that takes no room.
        self._copies[hidden] = copy, offset

    def close(self) -> None:
        self.trim()
        for hidden in self._copies:
            with contextlib.suppress(OSError):
                hidden.unlink()
