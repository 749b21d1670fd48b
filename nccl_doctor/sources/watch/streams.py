"""Gives the job a standard output and error that look like the real ones, and lead to them through the relay."""

import contextlib
import fcntl
import os
import select
import subprocess
import sys
import termios
from collections.abc import Callable
from pathlib import Path

_RELAY = Path(__file__).with_name("relay.py")


class Streams:
    """The job's two outputs. Standard input and the controlling terminal stay as they are, so job control works."""

    def __init__(self, log: Path) -> None:
        self.for_job: dict[int, int] = {}
        self._terminals: dict[int, str] = {}
        routes = {}
        # One channel for both keeps their order.
        merged = os.path.sameopenfile(1, 2)
        for target in (1,) if merged else (1, 2):
            routes[target], self.for_job[target] = self._channel(target)
        self.for_job.setdefault(2, self.for_job[1])
        job_ended, self._announce_end = os.pipe()
        self._drained, report_drained = os.pipe()
        passed = (job_ended, report_drained, *routes.values())
        words = [str(log), str(job_ended), str(report_drained), *(f"{source}:{to}" for to, source in routes.items())]
        self._relay = subprocess.Popen(
            [sys.executable, "-I", "-S", str(_RELAY), *words],
            stdin=subprocess.DEVNULL,
            pass_fds=passed,
            start_new_session=True,
        )
        for descriptor in passed:
            os.close(descriptor)

    def _channel(self, target: int) -> tuple[int, int]:
        if os.isatty(target):
            with contextlib.suppress(OSError, termios.error):
                master, slave = os.openpty()
                modes = termios.tcgetattr(target)
                modes[1] &= ~termios.OPOST  # The real terminal turns newlines into CR LF, and once is enough.
                termios.tcsetattr(slave, termios.TCSANOW, modes)
                _copy_size(target, slave)
                self._terminals[target] = os.ttyname(slave)
                return master, slave
        return os.pipe()

    def handed_over(self) -> None:
        for descriptor in set(self.for_job.values()):
            os.close(descriptor)

    def resize(self) -> None:
        for target, name in self._terminals.items():
            with contextlib.suppress(OSError):
                terminal = os.open(name, os.O_WRONLY | os.O_NOCTTY)
                try:
                    _copy_size(target, terminal)
                finally:
                    os.close(terminal)

    def drain(self, give_up: Callable[[], bool]) -> None:
        """Waits until all that the job wrote has been passed on."""
        os.close(self._announce_end)
        while not select.select([self._drained], [], [], 0.2)[0] and not give_up():
            pass
        with contextlib.suppress(subprocess.TimeoutExpired):  # It serves a child of the job that is still running.
            self._relay.wait(0.2)


def _copy_size(source: int, target: int) -> None:
    fcntl.ioctl(target, termios.TIOCSWINSZ, fcntl.ioctl(source, termios.TIOCGWINSZ, bytes(8)))
