"""One watched run, from the start of the job to its exit status."""

from __future__ import annotations

import argparse
import os
import signal
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nccl_doctor.sources.watch.job import STOPPING
from nccl_doctor.sources.watch.session import KILLED, Session, say

if TYPE_CHECKING:
    from nccl_doctor.sources.watch.monitor import Monitor
    from nccl_doctor.sources.watch.reporter import Reporter

NOT_EXECUTABLE, NOT_FOUND = 126, 127


class _Watcher(threading.Thread):
    """All the work is done here, so that the main thread is always free to pass a signal on."""

    def __init__(self, session: Session, args: argparse.Namespace) -> None:
        super().__init__(daemon=True)
        self._session, self._options = session, args
        self.parts: tuple[Monitor, Reporter] | None = None

    def run(self) -> None:
        from nccl_doctor.sources.watch.monitor import Monitor
        from nccl_doctor.sources.watch.reporter import Reporter

        reporter = Reporter(self._session, self._options)
        self.parts = Monitor(self._session, reporter), reporter
        self.parts[0].follow()


def watch_command(command: Sequence[str], args: argparse.Namespace) -> int:
    try:
        session = Session(command, args.dir, args.hang_timeout, args.kill_after)
    except OSError as error:
        say(f"cannot run {command[0]}: {error.strerror}.")
        return NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE
    job, watcher = session.job, _Watcher(session, args)
    watcher.start()
    status = job.wait()
    try:
        if session.streams:
            received = job.signals_received
            session.streams.drain(give_up=lambda: job.signals_received > received)
        for number in STOPPING:  # From now on a signal skips the report.
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, signal.default_int_handler)
        watcher.join()
        if watcher.parts:
            monitor, reporter = watcher.parts
            reporter.final(monitor.finish(status))
    except KeyboardInterrupt:
        pass
    except Exception as error:
        say(f"no report, because of a fault of its own: {error!r}")
    finally:
        session.close()
    if job.died_of_interrupt:  # Only so does a shell's loop stop at Ctrl-C.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.kill(os.getpid(), signal.SIGINT)
    return KILLED if job.killed else status
