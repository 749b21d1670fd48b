"""Asks NCCL's RAS service for the status of one job."""

import contextlib
import json
import re
import socket
import time
from collections.abc import Callable, Iterable, Sequence

from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.sources.dumps.ras import read_json
from nccl_doctor.sources.inputs import read_input_facts
from nccl_doctor.sources.logs.named import NamedStream
from nccl_doctor.sources.machine import procfs, system

DEFAULT_PORT = 28028
SECONDS_APART = 2.0
_TEXT_COUNT = re.compile(r"up to operation (\d+)")
_TRIES, _GREETING_SECONDS, _TIMEOUT = 4, 1.5, 15.0
MAX_ANSWER_BYTES = 32 << 20


def find(address: str | None, pids: Callable[[], Iterable[int]]) -> tuple[str, int] | None:
    """Where this job listens, given its NCCL_RAS_ADDR. Only the port is taken from that: the kernel says the rest."""
    digits = (address or "").rpartition(":")[2]
    port = int(digits) if digits.isascii() and digits.isdecimal() and len(digits) < 6 else DEFAULT_PORT
    listeners = system.listeners(system.System(), port)
    ours = set().union(*map(procfs.sockets, pids() if listeners else ())).intersection(listeners)
    if not ours:
        return None
    if len(ours) < len(listeners):
        raise DoctorError(
            f"Another job listens on port {port} too, and they answer in turn. Give each its own NCCL_RAS_ADDR."
        )
    return listeners[min(ours)], port


def status(address: tuple[str, int]) -> str:
    # Only JSON names the counts of ranks that agree. An NCCL without it answers with an error, and then with text.
    return _ask(address, b"SET FORMAT json", b"VERBOSE STATUS")


def diagnostics(find_address: Callable[[], tuple[str, int] | None]) -> dict[str, bytes]:
    """Has NCCL compare GPUs, links, Xids and settings over the whole job. Returns the answer as a log, by its name.

    There is none before NCCL 2.32, which calls the command unknown.
    """
    with contextlib.suppress(DoctorError):
        if (address := find_address()) and "NCCL DIAG" in (answer := _ask(address, b"DIAGNOSTICS")):
            return {"nccl-diagnostics.log": answer.encode()}
    return {}


def _ask(address: tuple[str, int], *commands: bytes) -> str:
    """Asks with retries: all local ranks listen on the port, and the kernel may pick a frozen one."""
    for _ in range(_TRIES):
        try:
            return _converse(address, commands)
        except OSError as error:
            reason = error.strerror or error
    raise DoctorError(f"The job's RAS service gave no answer: {reason}.")


def _converse(address: tuple[str, int], commands: Sequence[bytes]) -> str:
    """Sends the commands, and returns the answer to the last. The others are answered with one line each."""
    *settings, question = b"TIMEOUT 2", *commands
    with socket.create_connection(address, _GREETING_SECONDS) as connection, connection.makefile("rb") as answers:
        for command in settings:
            connection.sendall(command + b"\n")
            answers.readline(1000)
        connection.sendall(question + b"\n")
        connection.settimeout(_TIMEOUT)
        answer, deadline = bytearray(), time.monotonic() + _TIMEOUT
        with contextlib.suppress(ConnectionResetError, TimeoutError):
            while len(answer) < MAX_ANSWER_BYTES and time.monotonic() < deadline and (part := answers.read1(1 << 20)):
                answer += part
                if answer.startswith((b"ERROR", b"BUSY")):  # After a refusal NCCL keeps the connection open.
                    break
    if not answer:
        raise OSError("it sent no status")
    return answer.decode(errors="replace")


def read(answers: Sequence[str]) -> Facts:
    """Turns answers into facts, as `parse` would from files."""
    return read_input_facts(NamedStream.of_text(file_name(n, answer), answer) for n, answer in enumerate(answers, 1))


def counts_moved(first: str, second: str) -> bool:
    def counts(answer: str) -> object:
        try:
            communicators = read_json("", json.loads(answer)).communicators
        except ValueError:  # Text, which names counts only where ranks differ.
            return _TEXT_COUNT.findall(answer)
        return {name: communicator.counts for name, communicator in communicators.items()}

    return counts(first) != counts(second)


def file_name(number: int, answer: str) -> str:
    return f"ras.{number}.{'json' if answer.lstrip().startswith('{') else 'txt'}"


def ask_twice(address: tuple[str, int]) -> tuple[str, str]:
    """Gets two answers, a moment apart. A busy job's counts differ too; only counts that stay put show a hang."""
    first = status(address)
    time.sleep(SECONDS_APART)
    return first, status(address)
