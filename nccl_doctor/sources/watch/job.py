"""The job's process: starts it, gives it each signal exactly once, and ends it on request."""

import contextlib
import errno
import os
import queue
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence

from nccl_doctor.sources.machine import procfs
from nccl_doctor.sources.watch.environment import MARKER
from nccl_doctor.sources.watch.streams import Streams

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
FORWARDED_SIGNALS = (*STOP_SIGNALS, signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM, signal.SIGXCPU)
GRACE_SECONDS = 10
_SWEEP_SECONDS = 0.1
"""Slurm and `timeout` signal one process after another; this long after ours, the job has had its own."""


def _start_detector() -> subprocess.Popen[bytes] | None:
    """Starts an idle process in our process group. A signal that kills it went to the whole group, job included."""
    quiet = subprocess.DEVNULL
    try:
        return subprocess.Popen("ulimit -c 0; exec cat", shell=True, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)
    except OSError:
        return None


def _stop_detector(detector: subprocess.Popen[bytes] | None) -> int | None:
    """Ends that process, and returns its status."""
    if detector is None:
        return None
    detector.send_signal(signal.SIGCONT)
    detector.communicate()
    return detector.returncode


def _start(
    command: Sequence[str], environment: Mapping[str, str], outputs: Mapping[int, int]
) -> subprocess.Popen[bytes]:
    """Starts the command as a shell would, which runs a script without `#!` itself."""

    def start(words: Sequence[str]) -> subprocess.Popen[bytes]:
        # Inherited descriptors stay open: MPI launchers and process substitution rely on them.
        return subprocess.Popen(words, env=environment, stdout=outputs.get(1), stderr=outputs.get(2), close_fds=False)

    try:
        return start(command)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
    return start([shutil.which("bash") or "/bin/sh", shutil.which(command[0]) or command[0], *command[1:]])


class JobProcess:
    """The running job. It stays in our process group, so the terminal treats it as it would without us."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str], streams: Streams) -> None:
        self.stop_signal: signal.Signals | None = None
        self.signals_received = 0
        self.interrupted_by_terminal = self.killed = False
        self.ended = threading.Event()
        self._marker = environment.get(MARKER)
        self._signals: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._detector = _start_detector()
        for number in FORWARDED_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # Under nohup the job must inherit that.
                signal.signal(number, self._receive)
        # This also undoes an inherited SIG_IGN, under which the kernel would discard the job's status.
        signal.signal(signal.SIGCHLD, lambda *_: self._signals.put(0))
        signal.signal(signal.SIGWINCH, lambda *_: streams.resize())
        try:
            self._process = _start(command, environment, streams.for_job)
        except OSError:
            _stop_detector(self._detector)
            raise
        finally:
            streams.handed_over()
        self.pid = self._process.pid

    def _receive(self, number: int, _frame: object) -> None:
        if number in STOP_SIGNALS:
            self.signals_received += 1
            self.stop_signal = self.stop_signal or signal.Signals(number)
        self._signals.put(number)

    def wait(self) -> int:
        """Passes signals on until the job ends, and returns its status as a shell gives it."""
        while self._process.poll() is None or not self._signals.empty():
            with contextlib.suppress(queue.Empty):
                # The timeout lets Python run a handler for a signal that the kernel gave to another thread.
                if number := self._signals.get(timeout=0.1):
                    self._forward(number)
        self.ended.set()
        _stop_detector(self._detector)
        status = self._process.wait()
        return status if status >= 0 else 128 - status

    def _forward(self, number: int) -> None:
        time.sleep(_SWEEP_SECONDS)
        waiting = [self._signals.get() for _ in range(self._signals.qsize())]
        for other in waiting:
            if other != number:
                self._signals.put(other)
        used, self._detector = self._detector, _start_detector()
        to_group = _stop_detector(used) == -number
        self.interrupted_by_terminal |= to_group and number == signal.SIGINT
        with contextlib.suppress(OSError):
            if self._process.poll() is not None:
                return
            if not to_group:
                os.kill(self.pid, number)
            elif os.getpgid(self.pid) == self.pid:  # It has made a group of its own, as `timeout` does.
                os.killpg(self.pid, number)

    @property
    def died_of_interrupt(self) -> bool:
        return self.interrupted_by_terminal and self._process.returncode == -signal.SIGINT

    def members(self) -> list[procfs.Task]:
        """Lists the job's processes. Workers change session and orphans lose their parent, but all keep our marker."""
        everyone = procfs.tasks()
        marked = [t.pid for t in everyone if self._marker and procfs.environment(t.pid).get(MARKER) == self._marker]
        return procfs.family(marked if self.ended.is_set() else [self.pid, *marked], everyone)

    def kill(self) -> None:
        """Sends SIGTERM to all of the job's processes, and SIGKILL to those that outlive the grace period."""
        self.killed = True
        members = self.members()
        for number in (signal.SIGTERM, signal.SIGKILL):
            if not members:  # No /proc.
                self._process.send_signal(number)
            for member in members:
                if procfs.task(member.pid, member.birth):
                    with contextlib.suppress(OSError):
                        os.kill(member.pid, number)
                        os.kill(member.pid, signal.SIGCONT)
            deadline = time.monotonic() + GRACE_SECONDS
            while time.monotonic() < deadline:
                if self.ended.is_set() and not any(procfs.task(member.pid, member.birth) for member in members):
                    break
                time.sleep(0.05)
            members = [*members, *self.members()]
