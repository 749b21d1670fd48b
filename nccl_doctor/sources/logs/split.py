"""Removes the prefixes from a line, and splits lines that processes wrote onto each other."""

import re
from collections.abc import Iterable
from functools import lru_cache
from sys import intern

from nccl_doctor.facts.log import Level
from nccl_doctor.lazy import lazy
from nccl_doctor.sources.logs.clock import parse_time
from nccl_doctor.sources.logs.line import Line
from nccl_doctor.sources.logs.patterns import TRACEBACK_HEADER
from nccl_doctor.sources.logs.prefixes import CLOCK, HOST, NCCL, NCCL_IDS, PREFIXES, SOURCE, STAMP, Prefix

_TRACEBACK = r"Traceback \(most recent call last\)"
_FRAME = r'File "[^"]{1,400}", line \d'
# What can only start a line. Each branch opens with a fixed character, which keeps the search quick.
_START = lazy(
    rf"\[(?:rank\d{{1,7}}\]:|default\d{{1,3}}\]:|\d{{1,9}},\d{{1,7}}\]<std|[IWEF](?:\d{{3,4}} {CLOCK})? {SOURCE}\] )"
    rf"|:\d{{1,9}}:\d{{1,10}} \[-?\d{{1,10}}\] |{_TRACEBACK}|{_FRAME}|terminate called |Fatal Python error: "
    rf"|W\d{{4}} {CLOCK} +\d|E\d{{4}} {CLOCK} +\d|I\d{{4}} {CLOCK} +\d|slurmstepd: error|srun: error"
    r"|/s[\],]|/it[\],]"
)
_MAY_HOLD_START = lazy(r"\] |\]:|\]<|raceback \(|ile \"|erminate c|thon error|: error|/s[\],]|/it[\],]")
_BAR = lazy(r"\[\d\d:\d\d[\d:]{0,6}[<,]")
_BAR_END = lazy(r"(?:[^\[\]]{0,300})\]")
_HOST_AT_END = lazy(rf"(?:\[{STAMP}\] )?([A-Za-z0-9<][\w.<>-]{{0,99}})$")
_LABEL = lazy(r" {0,8}([A-Za-z0-9][\w.-]{0,99}):(?: |$)")
_AFTER_LABEL = lazy(
    rf"(?m)^[> ]{{0,8}}([A-Za-z0-9][\w.-]{{0,99}}): (?:\[rank\d+\]:|\[default\d+\]:|{HOST}{NCCL_IDS}|{_TRACEBACK}"
    rf"|  {_FRAME}|\[?[IWEF]\d{{3,4}} {CLOCK}|\[[IWEF] {SOURCE}\]|\[?{STAMP}|\([\w ]{{0,60}}pid="
    rf"|(?<=\d: )[\w.]{{1,100}}Error: )",
)
_ROLE_AND_RANK = lazy(r"\[rank(\d)\]:\[rank\1\]:")
_NOT_A_LABEL = lazy(
    r"(?i)(?:.*(?:error|exception|warning)|info|debug|traceback|stderr|stdout|srun|mlx\d.*|kernel|message)$"
)
_NO_DIGITS = str.maketrans("", "", "0123456789")
_LEVELS: dict[str, Level] = {"D": "info", "I": "info", "W": "warning", "E": "error", "C": "error", "F": "error"}
_MAX_PREFIXES = 16
_GPUS_PER_NODE_STEP = 4


@lru_cache(maxsize=512)
def _candidates(first: str) -> list[tuple[Prefix, re.Pattern[str]]]:
    """Returns the prefixes that a line with this first character may have."""
    if first.isalnum():
        prefixes = [prefix for prefix in PREFIXES if prefix.example[0].isalnum()]
    else:
        prefixes = [prefix for prefix in PREFIXES if prefix.example[0] == first]
    return [(prefix, lazy(prefix.pattern)) for prefix in (NCCL, *prefixes)]


@lru_cache(maxsize=1024)  # Behind their outer prefix, ranks print the same lines.
def _known_prefix(text: str) -> tuple[dict[str, str], str, bool] | None:
    """Returns the fields of the prefix that opens the text, the rest of the text, and whether it is a header."""
    text = text.lstrip(" ")
    for prefix, pattern in _candidates(text[:1]):
        if found := pattern.match(text):
            fields = {name: value for name, value in found.groupdict().items() if value or name == "hook"}
            return fields, text[found.end() :], prefix.is_header
    return None


def _add_task(line: Line, label: str) -> None:
    line.task = label if line.task is None else f"{line.task} {label}"[:300]


def _fill_in(line: Line, fields: dict[str, str]) -> None:
    """Copies the named groups of a prefix into the line."""
    if "hook" in fields:
        # `torchrun --role rank --tee 3`, as torchtitan runs it, puts `[rank<local>]:` before `[rank<global>]:`. Two
        # ranks glued together look the same, so this assumes that a node has a multiple of four GPUs.
        rank = int(fields["rank"])
        if line.rank is not None and rank >= line.rank and (rank - line.rank) % _GPUS_PER_NODE_STEP == 0:
            line.local_rank = line.rank
        line.from_hook = bool(fields["hook"])
    for name, value in fields.items():
        if name in ("rank", "local_rank", "pid", "device"):
            setattr(line, name, int(value))
        elif name in ("host", "origin"):
            setattr(line, name, intern(value))
        elif name == "task":
            _add_task(line, value)
        elif name == "level":
            line.level = _LEVELS[value[0]]
        elif name == "time":
            line.time = parse_time(value)


class PrefixParser:
    """Parses the lines of one file. It learns the file's own prefixes that look like text, such as `gpu7: `."""

    def __init__(self) -> None:
        self._labels: set[str] = set()
        self._role_is_rank = False
        self._custom: list[re.Pattern[str]] = []

    def learn(self, sample: str) -> None:
        """Learns the launcher's labels from the start of the file."""
        self._role_is_rank = self._role_is_rank or len(_ROLE_AND_RANK.findall(sample)) >= 2
        lines = sample.split("\n", 200)[:200]
        labels = [found[1] for line in lines if (found := _LABEL.match(line))]
        if len(labels) >= 0.9 * len(lines) - 1 and len(labels) >= 3:
            self._add_labels(label for label in labels if label.islower() and not label.isalpha())
        self._add_labels(found[1] for found in _AFTER_LABEL.finditer(sample))

    def _add_labels(self, labels: Iterable[str]) -> None:
        self._labels.update(label.translate(_NO_DIGITS) for label in set(labels) if not _NOT_A_LABEL.match(label))

    def lines(self, number: int, text: str, before: Line | None = None, task: str | None = None) -> list[Line]:
        """Parses a raw line into the lines that it holds, usually one. They inherit the labels of `before`."""
        lines: list[Line] = []
        task, local_rank = (before.task, before.local_rank) if before else (task, None)
        while True:
            line = self.line(number, text)
            if line.task is None:
                line.task = task
                if line.local_rank is None:
                    line.local_rank = local_rank
            lines.append(line)
            cut = self._next_start(line.text) if _MAY_HOLD_START.search(line.text) else 0
            if not cut:
                return lines
            if line.text.startswith('File "', cut) and self._learn_custom(line.text[:cut]):
                lines.pop()
                continue
            line.text, text = line.text[:cut], line.text[cut:]
            task, local_rank = line.task, line.local_rank
            if text.startswith(("Traceback", 'File "')) and line.rank is not None:
                text = f"[rank{line.rank}]: {text}"

    def line(self, number: int, text: str) -> Line:
        """Parses a raw line that is known to hold only one."""
        line = Line(number, text)
        for _ in range(_MAX_PREFIXES):
            if line.has_header or not (self._strip_known(line) or self._strip_learned(line)):
                break
        if line.rank is not None and (line.local_rank is not None or self._role_is_rank):
            self._tell_role_from_rank(line, text)
        return line

    def _tell_role_from_rank(self, line: Line, text: str) -> None:
        """Reads a single `[rank2]:` as a local rank, in a file whose torchrun role is called `rank`."""
        if line.local_rank is not None:
            self._role_is_rank = self._role_is_rank or f"[rank{line.local_rank}]:[rank" in text
        elif line.origin is None:
            line.local_rank, line.rank = line.rank, None
            if line.from_hook:  # Then the space after the colon was part of the text.
                line.text, line.from_hook = " " + line.text, False

    @staticmethod
    def _strip_known(line: Line) -> bool:
        known = _known_prefix(line.text)
        if known:
            fields, line.text, line.has_header = known
            _fill_in(line, fields)
        return bool(known)

    def _strip_learned(self, line: Line) -> bool:
        text = line.text
        if found := _LABEL.match(text):
            label = found[1].translate(_NO_DIGITS)
            if label not in self._labels and len(self._labels) < 100_000:
                self._add_labels(after[1] for after in _AFTER_LABEL.finditer(text[:600]))
            if label in self._labels:
                _add_task(line, found[1])
                line.text = text[found.end() :]
                return True
        for pattern in self._custom:
            if found := pattern.match(text):
                line.text = text[found.end() :]
                return True
        return False

    def _learn_custom(self, before_frame: str) -> bool:
        """Learns as a prefix what stands before the `  File "..."` of a traceback. Returns whether it is new."""
        prefix = before_frame.removesuffix("  ")
        if len(self._custom) >= 8 or len(prefix) > 200 or not re.search(r"[\]|:>] $", prefix) or "Traceback" in prefix:
            return False
        pattern = re.compile(re.sub(r"\d+", r"\\d{1,20}(?!\\d)", re.escape(prefix)))
        if pattern in self._custom:
            return False
        self._custom.append(pattern)
        return True

    def _next_start(self, text: str) -> int:
        """Returns where another line starts within this one, or 0."""
        indent = len(text) - len(text.lstrip())
        for found in _START.finditer(text, indent + 1):
            start = found.start()
            if text[start] == "/":  # A progress bar leaves its line open.
                end = _BAR_END.match(text, start)
                if end and _BAR.search(text, max(0, start - 60), start) and text[end.end() :].strip():
                    return end.end()
            elif text[start] == ":":
                host = _HOST_AT_END.search(text, max(0, start - 140), start)
                if host and host.start() > indent:
                    return host.start()
            elif text[start] == "T" and TRACEBACK_HEADER.match(text, indent):
                continue
            elif text[start - 1] not in "'\"":
                before = text[:start].removesuffix("Original ")  # That word belongs to a DataLoader's traceback.
                return len(before) if len(before) > indent else start
        return 0
