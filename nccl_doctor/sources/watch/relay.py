"""Passes the job's output on and keeps a copy, in a process of its own.

So the job never waits for the doctor, and keeps its output if the doctor is killed. This file is run as a script, and
imports only the standard library.
"""

import contextlib
import os
import select
import signal
import sys
import threading
import time

MAX_LOG_BYTES = 32 << 20
CHUNK = 1 << 16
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


class LineCopy:
    """Gives a log whole lines only, so that the two streams do not cut into each other there."""

    def __init__(self, log: BoundedLog) -> None:
        self._log, self._unfinished = log, b""

    def append(self, data: bytes) -> None:
        lines, newline, self._unfinished = (self._unfinished + data).rpartition(b"\n")
        self._log.append(lines + newline)
        if len(self._unfinished) > CHUNK:
            self.flush()

    def flush(self) -> None:
        self._log.append(self._unfinished)
        self._unfinished = b""


def write_all(target: int, data: bytes) -> None:
    """Writes all of `data`, also to a descriptor that does not block. Raises OSError."""
    while data:
        try:
            data = data[os.write(target, data) :]
        except BlockingIOError:
            select.select([], [target], [])


def _copy(source: int, target: int, standby: int, copy: LineCopy, job_ended: int, drained: threading.Event) -> None:
    """Copies `source` to `target` and the log. Sets `drained` after the job's last output, even if a child lives on."""
    backlog, deadline = None, 0.0
    poller = select.poll()
    poller.register(source, select.POLLIN)
    poller.register(job_ended, select.POLLIN)
    poller.register(target, 0)  # This reports only that its reader has gone.
    try:
        while True:
            draining = backlog is not None and not drained.is_set()
            ready = dict(poller.poll(1000 * _QUIET_SECONDS if draining else None))
            if job_ended in ready:
                poller.unregister(job_ended)
                backlog, deadline = _MAX_BACKLOG, time.monotonic() + 10 * _QUIET_SECONDS
            if draining and (not ready or (backlog or 0) <= 0 or time.monotonic() > deadline):
                copy.flush()
                drained.set()
            if source in ready:
                data = os.read(source, CHUNK)
                if not data:
                    return
                copy.append(data)
                before = time.monotonic()
                write_all(target, data)
                if backlog is not None:
                    backlog, deadline = backlog - len(data), deadline + time.monotonic() - before
            elif target in ready:
                return
    except OSError:  # Our reader has gone, or a terminal's last writer.
        pass
    finally:
        copy.flush()
        with contextlib.suppress(OSError):
            os.write(standby, b"done\n")
        os.close(source)  # If our reader has gone, the job now learns it, as it would have without us.
        drained.set()


def main(log_path: str, job_ended: str, report_drained: str, *routes: str) -> None:
    """Relays each route, `source:target:standby`. The descriptor `job_ended` closes when the job has ended."""
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_IGN)
    log, events = BoundedLog(log_path), []
    for route in routes:
        events.append(threading.Event())
        arguments = (*map(int, route.split(":")), LineCopy(log), int(job_ended), events[-1])
        threading.Thread(target=_copy, args=arguments).start()
    for event in events:
        event.wait()
    os.close(int(report_drained))


if __name__ == "__main__":
    main(*sys.argv[1:])
