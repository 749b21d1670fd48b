"""Passes over the `NCCL INFO` lines that tell nothing, which are most of a large job's start-up, without parsing them.

Those are the lines without a literal. In a job of many processes they are also the lines that their host has printed
already, and the `Init START` of a communicator whose `Init COMPLETE` follows.
"""

from dataclasses import dataclass, field
from functools import lru_cache

from nccl_doctor.facts.log import DIGIT_MASK
from nccl_doctor.facts.log import shape as shape_of
from nccl_doctor.lazy import lazy
from nccl_doctor.sources.logs import limits
from nccl_doctor.sources.logs.clean import clean
from nccl_doctor.sources.logs.copies import Copies
from nccl_doctor.sources.logs.search import INFO_MARK, Prefilter
from nccl_doctor.sources.logs.split import PrefixParser

_MAX_SHAPES = 10_000
_MAX_HEADERS = 200_000
_MAX_TEXTS = 200
"""Of one host."""
_INIT = lazy(r"(?P<comm>.*comm 0x\w+ rank \d+ nranks (?P<size>\d{1,7})\b.*) - Init (?:(?P<start>START)|COMPLETE)\s*$")
_SIZES = lazy(r"comm 0x\w+ rank \d+ (nRanks \d+ nNodes \d+ localRanks \d+) localRank \d+(?: MNNVL \d)?\s*$")
_CHANNEL = lazy(r"(?:Channel|Ring) 00\S* : \d+\[\w+\] -> \d+\[\w+\] (.*)")
_ALL = slice(None)


@dataclass(slots=True, eq=False)
class _Kind:
    """The lines that differ only in their numbers."""

    literals: list[bytes]
    """Those that such a line may hold."""
    is_structural: bool
    of_host: slice | None
    """The part that a host's processes print alike. None where the words mean something else in each process."""
    comm: slice | None = None
    """Of an `Init` line: the part that its `START` and its `COMPLETE` share."""
    size: slice | None = None
    is_start: bool = False


@dataclass(slots=True)
class _Host:
    texts: set[bytes] = field(default_factory=set)
    devices: set[bytes] = field(default_factory=set)


_Held = tuple[_Kind, int, bytes]
"""A line that matters only if no `Init COMPLETE` follows, with its kind and its number."""


@dataclass(slots=True)
class _Process:
    host: _Host
    device: bytes
    first_text: bytes | None = None
    is_on_record: bool = False
    """A line of it is kept or held, so the model knows that it started."""
    greeting: _Held | None = None
    """That line, if its host has printed the same."""
    start: _Held | None = None
    starting: bytes = b""


class _Kinds:
    """Tells the kind of a line's text. A job's files share this."""

    def __init__(self, prefilter: Prefilter) -> None:
        self._prefilter = prefilter
        self._by_shape: dict[bytes, _Kind] = {}
        self._silent = _Kind([], False, None)
        self.by_text: dict[bytes, _Kind] = {}
        """A kind without literals stands for a text that holds none."""

    def of(self, text: bytes, prefixes: PrefixParser) -> _Kind | None:
        shape = text.translate(DIGIT_MASK)
        kind = self._by_shape.get(shape)
        if kind is None:
            if len(text) > 2000 or not _is_plain(b"host:1:1 [0", text, prefixes):
                return None
            if len(self._by_shape) >= _MAX_SHAPES:
                self._by_shape.clear()
            kind = self._by_shape[shape] = self._new(text.decode())
        lower = (INFO_MARK + text).lower()
        for literal in kind.literals:
            if literal in lower:
                break
        else:
            kind = self._silent
        if len(self.by_text) >= _MAX_SHAPES:
            self.by_text.clear()
        self.by_text[text] = kind
        return kind

    def _new(self, text: str) -> _Kind:
        message = "NCCL INFO " + text
        literals = [literal.encode(errors="replace") for literal in self._prefilter.candidates(shape_of(message))]
        kind = _Kind(literals, self._prefilter.literals_in(message)[1], None if "comm 0x" in text else _ALL)
        if alike := _SIZES.match(text) or _CHANNEL.match(text):
            kind.of_host = slice(*alike.span(1))
        elif init := _INIT.match(text):
            kind.comm, kind.size = slice(*init.span("comm")), slice(*init.span("size"))
            kind.is_start = bool(init["start"])
        return kind


_kinds = lru_cache(maxsize=1)(_Kinds)


class InfoLines:
    def __init__(self, prefilter: Prefilter, prefixes: PrefixParser, copies: Copies) -> None:
        self._prefixes, self._copies = prefixes, copies
        self._kinds = _kinds(prefilter)
        self._header_shapes: dict[bytes, bool] = {}
        self._headers: dict[bytes, _Process] = {}
        self._processes: dict[tuple[bytes, bytes], _Process] = {}
        self._hosts: dict[bytes, _Host] = {}
        self._is_crowd = False

    def passes_over(self, number: int, line: bytes, header: bytes, text: bytes) -> bool:
        """Tells whether a line need not be read. `header` and `text` stand before and after its `INFO_MARK`."""
        kind = self._kinds.by_text.get(text) or self._kinds.of(text, self._prefixes)
        process = self._headers.get(header) or self._process(header)
        if kind is None or process is None:
            return False
        if not kind.literals:
            return True
        if not self._is_crowd and not self._finds_crowd(kind, text):
            return False
        if kind.comm:
            return self._follow_init(process, (kind, number, line), text[kind.comm])
        if kind.of_host is None:
            return False
        if process.first_text is None or process.first_text == text:  # In a container, a restart brings the same pids.
            self._begin(process, text)
        said, printed = text[kind.of_host], process.host.texts
        is_first = kind.is_structural and not process.is_on_record
        process.is_on_record |= is_first
        if said not in printed:
            if len(printed) < _MAX_TEXTS:
                printed.add(said)
            return False
        if is_first:
            process.greeting = kind, number, line
        else:
            self._copies.count(kind, number, line)
        return True

    def flush(self) -> None:
        for process in self._processes.values():
            self._release(process)

    def _finds_crowd(self, kind: _Kind, text: bytes) -> bool:
        """One host's log of a large job is still read whole."""
        size = text[kind.size] if kind.size else b""
        is_large = size.isdigit() and int(size) > limits.CROWD
        self._is_crowd = len(self._processes) > (limits.CROWD // 8 if is_large else limits.CROWD)
        return self._is_crowd

    def _follow_init(self, process: _Process, held: _Held, comm: bytes) -> bool:
        """Holds back an `Init START`. Returns whether the line is one."""
        is_start = held[0].is_start
        if not is_start and process.starting == comm:
            for needless in filter(None, (process.greeting, process.start)):
                self._copies.count(*needless)
            process.greeting = process.start = None
        elif process.start:
            self._release(process)
        if is_start:
            process.start, process.starting = held, comm
        return is_start

    def _begin(self, process: _Process, text: bytes) -> None:
        """Notes a process's first line. On a device that was in use, it shows that the job was started again."""
        self._release(process)
        host = process.host
        process.first_text, process.is_on_record = text, False
        if process.device in host.devices:
            host.texts.clear()
            host.devices.clear()
        host.devices.add(process.device)

    def _release(self, process: _Process) -> None:
        for _, number, line in filter(None, (process.greeting, process.start)):
            self._copies.keep(number, line)
        process.greeting = process.start = None

    def _process(self, header: bytes) -> _Process | None:
        shape = header.translate(DIGIT_MASK)
        if shape not in self._header_shapes and len(self._header_shapes) < _MAX_SHAPES and len(header) < 500:
            self._header_shapes[shape] = header.count(b":") >= 2 and _is_plain(header, b"text", self._prefixes)
        if not self._header_shapes.get(shape) or len(self._processes) >= _MAX_HEADERS:
            return None
        *_, before, pid, thread = header.rsplit(b":", 3)
        name = before.rpartition(b" ")[2]
        process = self._processes.get((name, pid))
        if process is None:
            host = self._hosts.get(name) or self._hosts.setdefault(name, _Host())
            process = self._processes[name, pid] = _Process(host, thread.rpartition(b"[")[2])
        if len(self._headers) >= _MAX_SHAPES * 8:  # With a time stamp, each line has its own.
            self._headers.clear()
        self._headers[header] = process
        return process


def _is_plain(header: bytes, text: bytes, prefixes: PrefixParser) -> bool:
    """Tells whether this is one line of NCCL's, which needs no cleaning and is no part of another message."""
    raw = (header + INFO_MARK + text).decode(errors="ignore").removesuffix("\r")
    if not text.isascii() or clean(raw) != raw or any(sign in raw for sign in ('{"', "\r", "\\n")):
        return False
    line, *others = prefixes.lines(0, raw)
    return not others and line.has_header and line.origin is None and line.text.startswith("NCCL INFO ")
