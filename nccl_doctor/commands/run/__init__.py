"""`run`: watches one job, from its start to its exit status."""

import contextlib
import os
import signal
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nccl_doctor.commands.run.session import KILLED, RunOptions, Session, say
from nccl_doctor.report.delivery import ReportOptions
from nccl_doctor.sources.watch.job import STOP_SIGNALS

if TYPE_CHECKING:
    from nccl_doctor.commands.run.monitor import Monitor

NOT_EXECUTABLE, NOT_FOUND = 126, 127


def watch_command(command: Sequence[str], options: RunOptions, report: ReportOptions) -> int:
    """Runs the command, reports on it, and returns its exit status."""
    try:
        session = Session(command, options)
    except OSError as error:
        say(f"cannot run {command[0]}: {error.strerror}.")
        return NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE
    job = session.job
    monitor: Monitor | None = None

    def watch() -> None:
        nonlocal monitor
        from nccl_doctor.commands.run.monitor import Monitor  # Slow to import, so the job starts first.

        monitor = Monitor(session, report)
        monitor.follow()

    watcher = threading.Thread(target=watch, daemon=True)  # The main thread stays free to pass signals on.
    with contextlib.suppress(RuntimeError):  # The job has used up the limit of threads.
        watcher.start()
    status = job.wait()
    try:
        received = job.signals_received
        session.streams.drain(give_up=lambda: job.signals_received > received)
        for number in STOP_SIGNALS:  # From now on a signal skips the report.
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, signal.default_int_handler)
        watcher.join()
        if monitor:
            monitor.finish(status)
    except KeyboardInterrupt:
        pass
    except Exception as error:
        say(f"no report, because of an internal error: {error!r}")
    finally:
        session.close()
    if job.died_of_interrupt:  # A shell's loop stops at Ctrl-C only if we die of it too.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.kill(os.getpid(), signal.SIGINT)
    return KILLED if job.killed else status
