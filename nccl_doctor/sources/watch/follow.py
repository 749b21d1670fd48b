"""Copies the job's output out of the file that it goes to. The job writes there itself, and sees each write error."""

import contextlib
import fcntl
import os
import threading
from collections.abc import Iterator

from nccl_doctor.sources.watch.relay import CHUNK, MAX_LOG_BYTES, BoundedLog, LineCopy


class FileFollower:
    def __init__(self, target: int, log: BoundedLog) -> None:
        """Follows the file behind the descriptor `target`. Raises OSError if that cannot be read."""
        self._file = os.open(f"/proc/self/fd/{target}", os.O_RDONLY)
        appends = fcntl.fcntl(target, fcntl.F_GETFL) & os.O_APPEND
        self._offset = os.fstat(target).st_size if appends else os.lseek(target, 0, os.SEEK_CUR)
        self._copy, self._lock = LineCopy(log), threading.RLock()

    def catch_up(self, leave_out: bytes = b"") -> None:
        with self._lock, contextlib.suppress(OSError):
            size = os.fstat(self._file).st_size
            if size < self._offset:  # The file was emptied, as by logrotate.
                self._offset = 0
            while self._offset < size:
                wanted = size - self._offset if leave_out else 16 * CHUNK
                if not (data := os.pread(self._file, wanted, self._offset)):
                    break
                self._offset = max(self._offset + len(data), size - MAX_LOG_BYTES)
                self._copy.append(data.replace(leave_out, b"", 1))

    @contextlib.contextmanager
    def leaving_out(self, own: bytes) -> Iterator[None]:
        """Keeps what the doctor itself writes meanwhile out of the copy, where it would be taken for the job's."""
        with self._lock:
            self.catch_up()
            yield
            self.catch_up(own)

    def finish(self) -> None:
        with self._lock:
            self.catch_up()
            self._copy.flush()
