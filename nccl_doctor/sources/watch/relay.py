"""Passes the job's output on and keeps a copy, in a process of its own.

So the job never waits for the doctor, and keeps its output if the doctor is killed. This file is run as a script, and
imports only the standard library.
"""

import contextlib
import errno
import os
import select
import signal
import sys
import threading
import time

MAX_LOG_BYTES = 32 << 20
_CHUNK = 1 << 16
_QUIET_SECONDS = 0.1
_MAX_BACKLOG = 1 << 20


class BoundedLog:
    """A file that keeps the start and the end of what it is given: the first error, and the last."""

    def __init__(self, path: str, limit: int = MAX_LOG_BYTES) -> None:
        self._limit, self._lock = limit, threading.Lock()
        self._file = None
        with contextlib.suppress(OSError):
            self._file = open(path, "a+b", buffering=0)  # noqa: SIM115 (it lives as long as this object)

    def append(self, data: bytes) -> None:
        with self._lock, contextlib.suppress(OSError):
            if self._file:
                self._file.write(data)
                if self._file.tell() > self._limit:
                    self._drop_middle(self._file.fileno(), self._file.tell())

    def _drop_middle(self, file: int, size: int) -> None:
        part = self._limit // 4
        head, tail = os.pread(file, part, 0), os.pread(file, part, size - part)
        os.ftruncate(file, head.rfind(b"\n") + 1 or part)
        os.write(file, b"[nccl-doctor left out lines here to save space]\n" + tail[tail.find(b"\n") + 1 :])


def _deliver(target: int, data: bytes) -> bool:
    """Writes all of `data`. Returns False if nobody reads any more."""
    while data:
        try:
            data = data[os.write(target, data) :]
        except BlockingIOError:
            select.select([], [target], [])
        except OSError as error:
            return error.errno not in (errno.EPIPE, errno.EIO, errno.ECONNRESET)  # A full disk costs only these lines.
    return True


def _copy(source: int, target: int, log: BoundedLog, job_ended: int, drained: threading.Event) -> None:
    """Copies `source` to `target` and the log. Sets `drained` after the job's last output, even if a child lives on."""
    unfinished, backlog, deadline = b"", None, 0.0
    try:
        while True:
            draining = backlog is not None and not drained.is_set()
            watched = [source] if backlog is not None else [source, job_ended]
            ready = select.select(watched, [], [], _QUIET_SECONDS if draining else None)[0]
            if job_ended in ready:
                backlog, deadline = _MAX_BACKLOG, time.monotonic() + 10 * _QUIET_SECONDS
            if draining and (not ready or (backlog or 0) <= 0 or time.monotonic() > deadline):
                log.append(unfinished)
                unfinished = b""
                drained.set()
            if source in ready:
                data = os.read(source, _CHUNK)
                # Whole lines only, so that the two streams do not cut into each other in the copy.
                lines, newline, unfinished = (unfinished + data).rpartition(b"\n")
                log.append(lines + newline)
                if len(unfinished) > _CHUNK:
                    log.append(unfinished)
                    unfinished = b""
                before = time.monotonic()
                if not data or not _deliver(target, data):
                    return
                if backlog is not None:
                    backlog, deadline = backlog - len(data), deadline + time.monotonic() - before
    except OSError:  # A terminal says so when its last writer has gone.
        pass
    finally:
        log.append(unfinished)
        os.close(source)  # If our reader has gone, the job now learns it, as it would have without us.
        drained.set()


def main(log_path: str, job_ended: str, report_drained: str, *routes: str) -> None:
    """Relays each route, `source:target`. The descriptor `job_ended` closes when the job has ended."""
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_IGN)
    log, events = BoundedLog(log_path), []
    for route in routes:
        events.append(threading.Event())
        threading.Thread(target=_copy, args=(*map(int, route.split(":")), log, int(job_ended), events[-1])).start()
    for event in events:
        event.wait()
    os.close(int(report_drained))


if __name__ == "__main__":
    main(*sys.argv[1:])
