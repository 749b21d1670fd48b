"""Asks NCCL's RAS service for the status of one job."""

from __future__ import annotations

import contextlib
import ipaddress
import json
import os
import re
import socket
import struct
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.load import load_rules
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.model.ras import read_json
from nccl_doctor.report.strings import map_strings
from nccl_doctor.sources.watch import procfs

DEFAULT_PORT = 28028
SECONDS_APART = 2.0
_LISTENING = "0A"
_TEXT_COUNT = re.compile(r"up to operation (\d+)")
_TRIES, _GREETING_SECONDS, _TIMEOUT, _LONGEST = 4, 1.5, 15.0, 32 << 20


def find(address: str | None, pids: Callable[[], Iterable[int]]) -> tuple[str, int] | None:
    """Where this job listens, given its NCCL_RAS_ADDR. Only the port is taken from that: the kernel says the rest."""
    digits = (address or "").rpartition(":")[2]
    port = int(digits) if digits.isascii() and digits.isdecimal() and len(digits) < 6 else DEFAULT_PORT
    listeners = dict(_listeners(port))
    ours = set().union(*map(procfs.sockets, pids() if listeners else ())).intersection(listeners)
    if not ours:
        return None
    if len(ours) < len(listeners):
        raise DoctorError(
            f"Another job listens on port {port} too, and they answer in turn. Give each its own NCCL_RAS_ADDR."
        )
    return listeners[min(ours)], port


def _listeners(port: int) -> Iterator[tuple[str, str]]:
    """The inode and the address of each, in our own network namespace."""
    for table, loopback in (("tcp", "127.0.0.1"), ("tcp6", "::1")):
        for line in procfs.read(os.getpid(), f"net/{table}").decode().splitlines()[1:]:
            fields = line.split()
            digits, _, local_port = fields[1].partition(":")
            if fields[3] == _LISTENING and int(local_port, 16) == port:
                words = [int(digits[start : start + 8], 16) for start in range(0, len(digits), 8)]
                address = ipaddress.ip_address(struct.pack(f"={len(words)}I", *words))
                yield fields[9], loopback if address.is_unspecified else str(address)


def status(address: tuple[str, int]) -> str:
    """All local ranks listen on the port, and the kernel may pick a frozen one: another connection may get another."""
    for _ in range(_TRIES):
        try:
            return _ask(address)
        except OSError as error:
            reason = error.strerror or error
    raise DoctorError(f"The job's RAS service gave no answer: {reason}.")


def _ask(address: tuple[str, int]) -> str:
    with socket.create_connection(address, _GREETING_SECONDS) as connection, connection.makefile("rb") as answers:
        # Only JSON names the counts of ranks that agree. An NCCL without it answers with an error, and then with text.
        for command in (b"TIMEOUT 2\n", b"SET FORMAT json\n"):
            connection.sendall(command)
            answers.readline(1000)
        connection.sendall(b"VERBOSE STATUS\n")
        connection.settimeout(_TIMEOUT)
        answer, deadline = bytearray(), time.monotonic() + _TIMEOUT
        with contextlib.suppress(ConnectionResetError, TimeoutError):
            while len(answer) < _LONGEST and time.monotonic() < deadline and (part := answers.read1(1 << 20)):
                answer += part
    if not answer:
        raise OSError("it sent no status")
    return answer.decode(errors="replace")


def read(answers: Sequence[str]) -> Facts:
    """As `parse` would read them from files."""
    with tempfile.TemporaryDirectory(prefix="nccl-doctor-") as folder:
        for number, answer in enumerate(answers, 1):
            Path(folder, file_name(number, answer)).write_text(answer, encoding="utf-8")
        facts = read_facts([folder], load_rules())
    return map_strings(facts, lambda text, _: "RAS status" if text.startswith(folder) else text)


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
    """A busy job's counts differ between ranks too. Only counts that stay put show a hang."""
    first = status(address)
    time.sleep(SECONDS_APART)
    return first, status(address)
