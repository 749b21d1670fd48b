"""The processes of the ranks: starting them, following their stages, and leaving nothing of them behind."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from nccl_doctor.domain.probe_output import LAST_ERROR
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.probe import RankOutcome, RankResult
from nccl_doctor.sources.machine import procfs
from nccl_doctor.sources.machine.children import PAYLOADS
from nccl_doctor.sources.probe.trial import Engine, Placement, RankReport, transports_in

_MARK = "@nccl-doctor "
MAX_OUTPUT_BYTES = 256 << 10
DYING_SECONDS = 5
# It outlives a doctor that was killed, and unlike a rank's own watch it also ends ranks that are stopped or stuck.
_GUARD = """
trap '' INT TERM HUP
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf -- "$FOLDER"
"""


class Guard:
    """Owns a scratch folder and the ranks' process groups, and removes both when the doctor is gone."""

    def __init__(self) -> None:
        try:
            self.folder = Path(tempfile.mkdtemp(prefix="nccl-doctor-probe-"))
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"FOLDER": str(self.folder), "PATH": f"{os.defpath}:{os.environ.get('PATH', '')}"},
                start_new_session=True,
                bufsize=0,
            )
        except OSError as error:
            raise DoctorError(f"The probe needs /bin/sh and a temporary folder (set TMPDIR): {error}.") from None

    def watch(self, groups: list[int]) -> None:
        """Name the process groups to kill, in place of the earlier ones."""
        _send(self._process, " ".join(map(str, groups)))

    def close(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        try:
            self._process.communicate(timeout=DYING_SECONDS)  # Closes the pipe, which ends the guard.
        except subprocess.TimeoutExpired:
            self._process.kill()


class RankProcess:
    """One rank. It starts to load its libraries at once, and learns the rest in `begin`."""

    def __init__(self, python: str, engine: Engine, rank: int, environ: Mapping[str, str]) -> None:
        self.engine, self.rank, self._environ = engine, rank, dict(environ)
        self.stage = "start"
        self._started = time.time()
        self._entered = {"start": 0.0}
        self._status: dict[str, Any] = {}
        self._events_read = 0
        self._segments: set[bytes] = set()
        try:
            # Files, not pipes: a rank that logs a lot must never wait for the doctor.
            self._events, self._log = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
            self._process = subprocess.Popen(
                [python, str(PAYLOADS / "probe_rank.py"), engine, f"rank={rank}"],
                stdin=subprocess.PIPE,
                stdout=self._events,
                stderr=self._log,
                env=environ,
                start_new_session=True,
                bufsize=0,
            )
        except OSError as error:
            raise DoctorError(f"The probe could not start {python}: {error.strerror}.") from None
        self.group = self._process.pid

    def begin(self, request: Mapping[str, Any], environ: Mapping[str, str]) -> None:
        unset = [name for name in self._environ if name not in environ]
        different = {name: value for name, value in environ.items() if self._environ.get(name) != value}
        _send(self._process, json.dumps({**request, "unset": unset, "set": different}))

    def poll(self) -> RankOutcome | None:
        """Read the rank's new events, and return its outcome; None while it is under way."""
        ended = self._process.poll() is not None
        fresh = os.pread(self._events.fileno(), MAX_OUTPUT_BYTES, self._events_read)
        whole = fresh[: fresh.rfind(b"\n") + 1]
        self._events_read += len(whole)
        for line in whole.decode(errors="replace").splitlines():
            if line.startswith(_MARK):
                self._status.update(json.loads(line.removeprefix(_MARK)))
                self.stage = self._status["stage"]
                self._entered.setdefault(self.stage, round(max(0.001, self._status["time"] - self._started), 3))
        if "wrong" in self._status:
            return "wrong"
        if "error" in self._status:
            return "error"
        return "ok" if self.stage == "done" else "crashed" if ended else None

    def report(self, placement: Placement, unfinished: RankOutcome) -> RankReport:
        """Say how the rank ended. Call it before any is killed, so that the log holds nothing caused by that."""
        outcome, task = self.poll(), procfs.task(self._pid())
        outcome = outcome or ("stopped" if task and task.state in "Tt" else unfinished)
        log = _head_and_tail(self._log)
        error, name = self._status.get("wrong") or _deciding_line(self._status.get("error", "")), None
        if outcome == "crashed":
            status = self._process.returncode
            name = next((known.name for known in signal.Signals if known in (-status, status - 128)), None)
            error = f"it died of {name}" if name else f"it exited with status {status}"
            if not name and (last_line := log.strip().rpartition("\n")[2]):
                error += f" ({last_line[:200]})"
        result = RankResult(
            rank=self.rank,
            host=placement.host,
            gpu=placement.gpu,
            stage=self.stage,
            outcome=outcome,
            error=error or None,
            signal=name,
            seconds=self._entered[self.stage],
            startup_seconds=self._entered.get("collective"),
        )
        return RankReport(result, log, transports_in(log), self._status.get("latency"), self._status.get("transfer"))

    def kill(self) -> None:
        # NCCL unlinks a segment once both ends have it, so a rank that is killed sooner would leave it behind.
        self._segments = set(re.findall(rb"(/dev/shm/nccl-\S+)$", procfs.read(self._pid(), "maps"), re.MULTILINE))
        with contextlib.suppress(OSError):
            os.killpg(self.group, signal.SIGKILL)

    def reap(self, deadline: float) -> bool:
        """Wait for the end, and clean up. False if it still lives, as a process that is stuck in the driver does."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(max(deadline - time.monotonic(), 0))
        for segment in self._segments:
            with contextlib.suppress(OSError):
                os.unlink(segment)
        for file in filter(None, (self._process.stdin, self._events, self._log)):
            file.close()
        return self._process.poll() is not None

    def _pid(self) -> int:
        """`--python` may be a wrapper, so the pid that the rank gave counts, if it is in our process group."""
        pid = int(self._status.get("pid", self.group))
        with contextlib.suppress(OSError):
            if os.getpgid(pid) == self.group:
                return pid
        return self.group


def _send(process: subprocess.Popen[bytes], line: str) -> None:
    assert process.stdin is not None
    with contextlib.suppress(OSError):
        process.stdin.write(f"{line}\n".encode())


def _deciding_line(error: str) -> str:
    first, last = error.strip().partition("\n")[0], error.partition(LAST_ERROR)[2].strip().partition("\n")[0]
    return (last or first)[:300]


def _head_and_tail(file: IO[bytes]) -> str:
    size, half = os.fstat(file.fileno()).st_size, MAX_OUTPUT_BYTES // 2
    if size <= MAX_OUTPUT_BYTES:
        return os.pread(file.fileno(), size, 0).decode(errors="replace")
    head, tail = os.pread(file.fileno(), half, 0), os.pread(file.fileno(), half, size - half)
    return (head[: head.rfind(b"\n") + 1] + tail.partition(b"\n")[2]).decode(errors="replace")
