"""`--on-hang`: the user's own command, which runs when a hang is reported."""

import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Mapping

from nccl_doctor.commands.run.session import say
from nccl_doctor.facts.diagnosis import Diagnosis
from nccl_doctor.report.secrets import mask_secrets
from nccl_doctor.words import visible


def describe(diagnosis: Diagnosis, report: str, folder: str) -> dict[str, str]:
    """Returns the command's variables. They are its only input, so no text of the job's ever meets the shell."""
    headline = diagnosis.findings[0] if diagnosis.findings else None
    values = {
        "ID": headline.id if headline else "",
        "TITLE": headline.title if headline else "",
        "MESSAGE": headline.message if headline else "",
        "RANKS": ",".join(map(str, headline.ranks)) if headline else "",
        "HOSTS": ",".join(headline.hosts) if headline else "",
        "ACTION": diagnosis.action,
    }
    texts = {name: visible(mask_secrets(value)) for name, value in values.items()}
    return {f"NCCL_DOCTOR_{name}": value for name, value in {**texts, "REPORT": report, "DIR": folder}.items()}


class Hook:
    """Runs the command beside the watching, once at a time."""

    def __init__(self, command: str, timeout: float, environment: Mapping[str, str]) -> None:
        self._command, self._timeout, self._environment = command, timeout, environment
        self._thread: threading.Thread | None = None

    @property
    def running(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    def start(self, variables: Mapping[str, str]) -> None:
        if not self.running:
            self._thread = threading.Thread(target=self._run, args=(variables,), daemon=True)
            self._thread.start()

    def wait(self) -> None:
        if self._thread:
            self._thread.join()

    def _run(self, variables: Mapping[str, str]) -> None:
        environment = {**self._environment, **variables}
        # Standard input and output are the job's. A session of its own lets the deadline end all that it started.
        try:
            process = subprocess.Popen(
                self._command,
                shell=True,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            say(f"the --on-hang command could not be started: {error.strerror}.")
            return
        echo = threading.Thread(target=_echo, args=(process,), daemon=True)
        echo.start()
        try:
            status = process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            say(f"the --on-hang command was killed after {self._timeout:g} s.")
            return
        echo.join(1)
        if status:
            say(f"the --on-hang command ended with status {status}.")


def _echo(process: subprocess.Popen[bytes]) -> None:
    for line in process.stdout or ():
        say(f"--on-hang: {line.decode(errors='replace').rstrip()}")
