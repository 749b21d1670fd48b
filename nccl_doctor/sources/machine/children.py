"""Whatever can hang or crash runs in a child with a deadline, and how the child ended is a fact."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import IO, Any, Literal

from nccl_doctor.records import read_only

PAYLOADS = Path(__file__).resolve().parents[2] / "payloads"
_GRACE = 0.5
_POLL = 0.05


@read_only
class Answer:
    outcome: Literal["ok", "hung", "crashed", "not-started"]
    data: dict[str, Any] = field(default_factory=dict)
    """The JSON objects that the child printed, one a line, merged. What it said before a hang survives."""
    error: str | None = None
    """How it ended, as a clause, unless the outcome is `ok`."""


class Child:
    """Starts at once, so that several can run side by side; `answer()` waits until the deadline at most."""

    def __init__(self, command: Sequence[str], timeout: float, environ: Mapping[str, str] | None = None) -> None:
        self._timeout, self._deadline = timeout, time.monotonic() + timeout
        self._output: list[bytes] = []
        self._errors: list[bytes] = []
        self._process: subprocess.Popen[bytes] | None = None
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environ,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            self._failure = f"{command[0]} could not be started ({getattr(error, 'strerror', None) or error})"
            return
        self._readers = [_drain(self._process.stdout, self._output), _drain(self._process.stderr, self._errors)]

    def answer(self) -> Answer:
        if self._process is None:
            return Answer("not-started", error=self._failure)
        try:
            while self._process.poll() is None and (left := self._deadline - time.monotonic()) > 0:
                if self._readers[0].is_alive():
                    self._readers[0].join(min(left, _POLL))  # Wakes the moment that the pipe closes.
                else:
                    time.sleep(0.001)
            status = self._process.poll()
        finally:
            self.stop()
        for reader in self._readers:
            reader.join(_GRACE)
        data = _merge(self._output[:])
        if status is None:
            return Answer("hung", data, f"it did not answer in {self._timeout:g} s")
        if status == 0:
            return Answer("ok", data)
        ending = f"it died of signal {-status}" if status < 0 else f"it exited with status {status}"
        last_words = b"".join(self._errors[-20:]).decode(errors="replace").strip().rpartition("\n")[2][:300]
        return Answer("crashed", data, f"{ending}: {last_words}" if last_words else ending)

    def stop(self) -> None:
        """Kill the child and what it started. A process that is stuck in the driver cannot die, so wait briefly."""
        if self._process is None or self._process.poll() is not None:
            return
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait(_GRACE)


def start_payload(
    python: str, name: str, request: Mapping[str, Any], timeout: float, environ: Mapping[str, str] | None = None
) -> Child:
    """Run `payloads/<name>.py` with the request as its one argument, in JSON."""
    return Child([python, str(PAYLOADS / f"{name}.py"), json.dumps(request)], timeout, environ)


def _drain(pipe: IO[bytes] | None, lines: list[bytes]) -> threading.Thread:
    def read() -> None:
        assert pipe is not None
        with pipe:
            for line in pipe:
                lines.append(line)

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    return thread


def _merge(lines: list[bytes]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for line in lines:
        if line.startswith(b"{"):  # Start-up hooks and libraries print too.
            with contextlib.suppress(ValueError):
                data.update(json.loads(line))
    return data
