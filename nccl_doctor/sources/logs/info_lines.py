"""Passes over the `NCCL INFO` lines that tell nothing, which are most of a large job's start-up, without parsing them.

Those are the lines without a literal and, in a job of many processes, the lines that their host has printed already.
"""

from dataclasses import dataclass, field
from functools import lru_cache

from nccl_doctor.facts.log import DIGIT_MASK
from nccl_doctor.facts.log import shape as shape_of
from nccl_doctor.sources.logs import deduplicate
from nccl_doctor.sources.logs.clean import clean
from nccl_doctor.sources.logs.search import Prefilter
from nccl_doctor.sources.logs.split import PrefixParser

MARK = b"] NCCL INFO "
_MAX_SHAPES = 10_000
_MAX_HEADERS = 200_000
_MAX_TEXTS = 200
"""Of one host."""


@dataclass(slots=True, eq=False)
class _Kind:
    """The lines that differ only in their numbers."""

    literals: list[bytes]
    """Those that such a line may hold."""
    is_structural: bool
    is_own: bool
    """It is about a communicator, so its words mean something else in each process."""


@dataclass(slots=True)
class _Host:
    texts: set[bytes] = field(default_factory=set)
    devices: set[bytes] = field(default_factory=set)


@dataclass(slots=True)
class _Process:
    host: _Host
    device: bytes
    first_text: bytes | None = None
    is_on_record: bool = False
    """A line of it has been kept, so the model knows that it started."""


@lru_cache(maxsize=1)
def _kinds(prefilter: Prefilter) -> dict[bytes, _Kind]:
    """By shape. A job's files share them."""
    return {}


class InfoLines:
    def __init__(self, prefilter: Prefilter, prefixes: PrefixParser) -> None:
        self._prefilter, self._prefixes = prefilter, prefixes
        self._kinds = _kinds(prefilter)
        self._copies: dict[_Kind, tuple[int, bytes, int]] = {}
        self._header_shapes: dict[bytes, bool] = {}
        self._headers: dict[bytes, _Process] = {}
        self._processes: dict[tuple[bytes, bytes], _Process] = {}
        self._hosts: dict[bytes, _Host] = {}

    def passes_over(self, number: int, line: bytes) -> bool:
        """Tells whether a line that holds `MARK` need not be read."""
        header, _, text = line.partition(MARK)
        shape = text.translate(DIGIT_MASK)
        kind = self._kinds.get(shape) or self._kind(shape, text)
        process = self._headers.get(header) or self._process(header)
        if kind is None or process is None:
            return False
        for literal in kind.literals:
            if literal in line.lower():
                break
        else:
            return True
        if kind.is_own or len(self._processes) <= deduplicate.SHARERS or not _is_copy(process, kind, text):
            return False
        self._copies[kind] = number, line, self._copies[kind][2] + 1 if kind in self._copies else 1
        return True

    def copies(self) -> list[tuple[int, bytes, int]]:
        """The last copy of each kind that was passed over, with its number and how many it stands for."""
        return sorted(self._copies.values())

    def _kind(self, shape: bytes, text: bytes) -> _Kind | None:
        if len(text) > 2000 or not self._is_plain(b"host:1:1 [0", text):
            return None
        if len(self._kinds) >= _MAX_SHAPES:
            self._kinds.clear()
        message = "NCCL INFO " + text.decode()
        literals = [literal.encode(errors="replace") for literal in self._prefilter.candidates(shape_of(message))]
        kind = self._kinds[shape] = _Kind(literals, self._prefilter.literals_in(message)[1], "comm 0x" in message)
        return kind

    def _process(self, header: bytes) -> _Process | None:
        shape = header.translate(DIGIT_MASK)
        if shape not in self._header_shapes and len(self._header_shapes) < _MAX_SHAPES and len(header) < 500:
            self._header_shapes[shape] = header.count(b":") >= 2 and self._is_plain(header, b"text")
        if not self._header_shapes.get(shape) or len(self._processes) >= _MAX_HEADERS:
            return None
        *_, before, pid, thread = header.rsplit(b":", 3)
        name = before.rpartition(b" ")[2]
        if (name, pid) not in self._processes:
            host = self._hosts.setdefault(name, _Host())
            self._processes[name, pid] = _Process(host, thread.rpartition(b"[")[2])
        if len(self._headers) >= _MAX_SHAPES * 8:  # With a time stamp, each line has its own.
            self._headers.clear()
        process = self._headers[header] = self._processes[name, pid]
        return process

    def _is_plain(self, header: bytes, text: bytes) -> bool:
        """Tells whether this is one line of NCCL's, which needs no cleaning and is no part of another message."""
        raw = (header + MARK + text).decode(errors="ignore").removesuffix("\r")
        if not text.isascii() or clean(raw) != raw or any(sign in raw for sign in ('{"', "\r", "\\n")):
            return False
        line, *others = self._prefixes.lines(0, raw)
        return not others and line.has_header and line.origin is None and line.text.startswith("NCCL INFO ")


def _is_copy(process: _Process, kind: _Kind, text: bytes) -> bool:
    """Tells whether the process's host has printed this line since the job was last started."""
    host = process.host
    if process.first_text is None or process.first_text == text:  # In a container, a restart brings the same pids.
        process.first_text, process.is_on_record = text, False
        if process.device in host.devices:
            host.texts.clear()
            host.devices.clear()
        host.devices.add(process.device)
    if text in host.texts and (process.is_on_record or not kind.is_structural):
        return True
    process.is_on_record |= kind.is_structural
    if len(host.texts) < _MAX_TEXTS:
        host.texts.add(text)
    return False
