"""The job's standard streams. They behave as they would without the doctor, and it gets a copy where that is possible.

| The output goes to | The job gets | The copy comes from |
| A file | That file | Reading the file |
| A pipe, a socket or /dev/null | A pipe | The relay |
| A terminal | A pseudo-terminal | The relay |
| Anything else, or nowhere | The same | There is none |
"""

import contextlib
import fcntl
import io
import os
import select
import stat
import subprocess
import sys
import termios
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nccl_doctor.sources.watch.follow import FileFollower
from nccl_doctor.sources.watch.relay import BoundedLog, write_all

_RELAY = Path(__file__).with_name("relay.py")
_STANDBY = "trap '' HUP INT QUIT TERM USR1 USR2 ALRM XCPU; read -r word <&2 || exec cat 2>/dev/null"
"""It takes the relay's place if that ends without a word, since the job would otherwise die of SIGPIPE."""


def reserve_closed_streams() -> None:
    """Keeps the doctor's own files off the descriptors 0 to 2. The job does not inherit the stand-ins."""
    with contextlib.suppress(OSError):
        while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= 2:
            pass
        os.close(descriptor)


def _is_writable(target: int) -> bool:
    poller = select.poll()
    poller.register(target, 0)
    return not poller.poll(0) and fcntl.fcntl(target, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY


def _can_relay(target: int) -> bool:
    """Whether a write can fail only because the reader has gone. The relay passes that on, and no other error."""
    status = os.fstat(target)
    is_null = os.path.samestat(status, os.stat(os.devnull))
    return is_null or stat.S_ISFIFO(status.st_mode) or stat.S_ISSOCK(status.st_mode) or os.isatty(target)


class Streams:
    """The job's two outputs. Standard input and the controlling terminal stay as they are, so job control works."""

    def __init__(self, log: Path | None) -> None:
        self.for_job: dict[int, int] = {}
        self._terminals: dict[int, str] = {}
        self._followers: dict[int, FileFollower] = {}
        self._helpers: list[subprocess.Popen[bytes]] = []
        if log:
            with contextlib.suppress(OSError):  # The job then writes straight to our streams.
                self._connect(log)

    def _connect(self, log: Path) -> None:
        targets = [target for target in (1, 2) if _is_writable(target)]
        merged = len(targets) == 2 and os.path.sameopenfile(1, 2)  # One channel for both keeps their order.
        distinct, copy = targets[:1] if merged else targets, BoundedLog(str(log))
        for target in distinct:
            if stat.S_ISREG(os.fstat(target).st_mode):
                with contextlib.suppress(OSError):
                    self._followers[target] = FileFollower(target, copy)
        if merged and self._followers:
            self._followers[2] = self._followers[1]
        if relayed := [target for target in distinct if _can_relay(target)]:
            self.for_job = self._start_relay(log, relayed)
            if merged:
                self.for_job[2] = self.for_job[1]

    def _start_relay(self, log: Path, targets: list[int]) -> dict[int, int]:
        """Returns, for each target, the descriptor that leads to it through the relay."""
        job_ended, self._announce_end = os.pipe()
        self._drained, report_drained = os.pipe()
        passed, routes, inlets = [job_ended, report_drained], [], {}
        try:
            for target in targets:
                source, inlets[target] = self._channel(target)
                from_relay, to_standby = os.pipe()
                passed += [source, to_standby]
                routes.append(f"{source}:{target}:{to_standby}")
                self._start_helper(["/bin/sh", "-c", _STANDBY], stdin=source, stdout=target, stderr=from_relay)
                os.close(from_relay)
            command = [sys.executable, "-I", "-S", str(_RELAY), str(log), str(job_ended), str(report_drained), *routes]
            self._start_helper(command, stdin=subprocess.DEVNULL, pass_fds=passed)
        finally:
            for descriptor in passed:
                os.close(descriptor)
        return inlets

    def _start_helper(self, command: list[str], **streams: Any) -> None:
        self._helpers.append(subprocess.Popen(command, start_new_session=True, **streams))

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
        """Lets go of the job's ends, and gives the doctor outputs of its own that never fail."""
        for descriptor in set(self.for_job.values()):
            os.close(descriptor)
        sys.stdout, sys.stderr = self._own_output(1, sys.stdout), self._own_output(2, sys.stderr)

    def _own_output(self, target: int, original: Any) -> io.TextIOWrapper:
        raw: Any = _OwnOutput(target, self._followers.get(target))
        return io.TextIOWrapper(raw, getattr(original, "encoding", "utf-8"), "backslashreplace", write_through=True)

    def resize(self) -> None:
        for target, name in self._terminals.items():
            with contextlib.suppress(OSError):
                terminal = os.open(name, os.O_WRONLY | os.O_NOCTTY)
                try:
                    _copy_size(target, terminal)
                finally:
                    os.close(terminal)

    def catch_up(self) -> None:
        """Copies what the job has written to files since the last call."""
        for follower in self._followers.values():
            follower.catch_up()

    def drain(self, give_up: Callable[[], bool]) -> None:
        """Waits until all that the job wrote has been passed on."""
        for follower in self._followers.values():
            follower.finish()
        if not self.for_job:
            return
        os.close(self._announce_end)
        poller = select.poll()
        poller.register(self._drained, select.POLLIN)
        while not poller.poll(200) and not give_up():
            pass
        with contextlib.suppress(subprocess.TimeoutExpired):  # They serve a child of the job that is still running.
            for helper in self._helpers:
                helper.wait(0.2)


class _OwnOutput(io.RawIOBase):
    """One of the doctor's own outputs. What cannot be written is dropped, so that the job's status stays ours."""

    def __init__(self, target: int, follower: FileFollower | None) -> None:
        self._target, self._follower = target, follower

    def write(self, data: Any) -> int:
        own = bytes(data)
        unseen = self._follower.leaving_out(own) if self._follower else contextlib.nullcontext()
        with unseen, contextlib.suppress(OSError):
            write_all(self._target, own)
        return len(own)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._target

    def isatty(self) -> bool:
        return os.isatty(self._target)


def _copy_size(source: int, target: int) -> None:
    fcntl.ioctl(target, termios.TIOCSWINSZ, fcntl.ioctl(source, termios.TIOCGWINSZ, bytes(8)))
