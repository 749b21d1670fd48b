"""Peels the prefixes that launchers, collectors and loggers stack before a line, and splits glued lines."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from sys import intern

from nccl_doctor.facts.log import Level
from nccl_doctor.sources.logs.lazy import lazy
from nccl_doctor.sources.logs.line import Line
from nccl_doctor.sources.logs.wording import TRACEBACK_HEADER

_CLOCK = r"\d\d:\d\d:\d\d(?:[.,:]\d{1,9})?"
_ZONE = r"(?:Z| ?[+-]\d\d:?\d\d| UTC)?"
_STAMP = rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T _]|\d\d/\d\d/\d{{4}} |\d\d-\d\d ){_CLOCK}{_ZONE}"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_LEVEL = r"(?:DEBUG|INFO|WARNING|WARN|ERROR|CRITICAL|FATAL)"
_SOURCE = r"[\w./<>+-]{1,200}:\d{1,6}"
_HOST = r"[\w<.*][\w.<>*-]{0,99}"
_NCCL_IDS = r":(\d{1,9}):\d{1,10} \[(-?\d{1,10})\] "

_NCCL_HEADER = lazy(rf"(?!\d\d:\d\d:\d\d )({_HOST}){_NCCL_IDS}")
_DATED = r"(\d\d?)(\d\d) (\d\d:\d\d:\d\d)[.\d]{0,10}"
_TORCH_HEADER = lazy(rf"\[rank(\d{{1,7}})\]:\[([IWEF]){_DATED} ({_SOURCE})\] ?")
"""The commonest stack of prefixes, in one step."""
_TRACEBACK = r"Traceback \(most recent call last\)"
_FRAME = r'File "[^"]{1,400}", line \d'
# What can only start a line. Each branch opens with a fixed character, which keeps the search quick.
_START = lazy(
    rf"\[(?:rank\d{{1,7}}\]:|default\d{{1,3}}\]:|\d{{1,9}},\d{{1,7}}\]<std|[IWEF](?:\d{{3,4}} {_CLOCK})? {_SOURCE}\] )"
    rf"|:\d{{1,9}}:\d{{1,10}} \[-?\d{{1,10}}\] |{_TRACEBACK}|{_FRAME}|terminate called |Fatal Python error: "
    rf"|W\d{{4}} {_CLOCK} +\d|E\d{{4}} {_CLOCK} +\d|I\d{{4}} {_CLOCK} +\d|slurmstepd: error|srun: error"
    r"|/s[\],]|/it[\],]"
)
_MAY_HOLD_START = lazy(r"\] |\]:|\]<|raceback \(|ile \"|erminate c|thon error|: error|/s[\],]|/it[\],]")
_BAR = lazy(r"\[\d\d:\d\d[\d:]{0,6}[<,]")
_BAR_END = lazy(r"(?:[^\[\]]{0,300})\]")
_HOST_AT_END = lazy(rf"(?:\[{_STAMP}\] )?([A-Za-z0-9<][\w.<>-]{{0,99}})$")
_LABEL = lazy(r" {0,8}([A-Za-z0-9][\w.-]{0,99}):(?: |$)")
_AFTER_LABEL = lazy(
    rf"(?m)^[> ]{{0,8}}([A-Za-z0-9][\w.-]{{0,99}}): (?:\[rank\d+\]:|\[default\d+\]:|{_HOST}{_NCCL_IDS}|{_TRACEBACK}"
    rf"|  {_FRAME}|\[?[IWEF]\d{{3,4}} {_CLOCK}|\[[IWEF] {_SOURCE}\]|\[?{_STAMP}|\([\w ]{{0,60}}pid="
    rf"|(?<=\d: )[\w.]{{1,100}}Error: )",
)
_ROLE_AND_RANK = lazy(r"\[rank(\d)\]:\[rank\1\]:")
_NOT_A_LABEL = lazy(
    r"(?i)(?:.*(?:error|exception|warning)|info|debug|traceback|stderr|stdout|srun|mlx\d.*|kernel|message)$"
)
_NO_DIGITS = str.maketrans("", "", "0123456789")
_LEVELS: dict[str, Level] = {"D": "info", "I": "info", "W": "warning", "E": "error", "C": "error", "F": "error"}
_DAYS_BEFORE = (0, 0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335)  # As in a leap year: many stamps have none.


@lru_cache(maxsize=4096)
def _seconds(month: str, day: str, clock: str) -> float | None:
    if not 1 <= int(month) <= 12:
        return None
    days = _DAYS_BEFORE[int(month)] + int(day) - 1
    return float(((days * 24 + int(clock[:2])) * 60 + int(clock[3:5])) * 60 + int(clock[6:8]))


def _time(stamp: str) -> float | None:
    found = re.search(r"(?:\d{4}[-/])?(\d\d)[-/](\d\d)(?:/\d{4})?[T _](\d\d:\d\d:\d\d)", stamp)
    return found and _seconds(*found.groups())


def _add_task(line: Line, label: str) -> None:
    line.task = label if line.task is None else f"{line.task} {label}"[:300]


def _nccl(line: Line, found: re.Match[str]) -> None:
    host, pid, device = found.groups()
    line.host, line.pid, line.headed, line.text = intern(host), int(pid), True, found.string[found.end() :]
    if device[0] != "-" and len(device) <= 3:
        line.device = int(device)


def _skip(line: Line, found: re.Match[str]) -> None:
    """A collector's stamp is dropped too: its clock is not the one in the job's own stamps."""


def _task(line: Line, found: re.Match[str]) -> None:
    _add_task(line, found[1])


def _rank(line: Line, found: re.Match[str]) -> None:
    rank = int(found[1])
    if line.rank is not None and rank >= line.rank and (rank - line.rank) % 4 == 0:
        line.local_rank = line.rank  # `torchrun --role rank --tee 3`, as torchtitan runs it.
    line.rank, line.from_hook = rank, bool(found[2])


def _logged_rank(line: Line, found: re.Match[str]) -> None:
    line.rank = int(found[1])


def _local_rank(line: Line, found: re.Match[str]) -> None:
    line.local_rank = int(found[1])


def _device(line: Line, found: re.Match[str]) -> None:
    line.device, line.headed = int(found[1]), True


def _actor(line: Line, found: re.Match[str]) -> None:
    _add_task(line, found[1])
    line.pid = int(found[2])


def _journal(line: Line, found: re.Match[str]) -> None:
    """The name need not be the one that the job knows, as in a container; the kernel's lines have no other."""
    if found[2] == "kernel":
        line.host = found[1]
    else:
        _add_task(line, found[1])


def _glog(line: Line, found: re.Match[str]) -> None:
    level, month, day, clock, thread, line.origin = found.groups()
    line.level, line.headed = _LEVELS[level], True
    if clock:
        line.time = _seconds(month, day, clock)
    # Python's loggers print the pid here, or a huge thread id; glog prints a thread's.
    line.pid = int(thread) if thread and len(thread) <= 7 and ".py:" in line.origin else None


def _logger(line: Line, found: re.Match[str]) -> None:
    fields = found.groupdict()
    line.level = _LEVELS[fields["level"][0]]
    line.origin = fields.get("origin") or line.origin
    if fields.get("stamp"):
        line.time = _time(fields["stamp"])


def _dated_warning(line: Line, found: re.Match[str]) -> None:
    line.time = _time(found[1])


_DIGIT = "0123456789"
_ALPHANUMERIC = ""
_Apply = Callable[[Line, re.Match[str]], None]
_OWN_STAMP = rf"(?P<stamp>{_STAMP})"
_OWN_LEVEL = rf"(?P<level>{_LEVEL})"
_ORIGIN = rf"(?P<origin>{_SOURCE})"
_END = r"(?: |$)"
_NAME = r"[\w.]{1,200}"
_BRACKETED_LOGGER = (  # torch 2.1, DeepSpeed, Hydra
    rf"\[{_OWN_STAMP}\] ?(?:{_NAME}: |\[{_NAME}\])?\[{_OWN_LEVEL}\](?: \[{_ORIGIN}(?::[\w<>]{{1,80}})?\])?"
    rf"(?:\({_NAME}\))?(?: -)? ?"
)
_JOURNAL = (
    rf"(?:{_MONTH} [ \d]?\d {_CLOCK}|{_STAMP}) ([\w.-]{{1,100}}) (kernel|[\w.@/-]{{1,100}}(?:\[\d{{1,9}}\])?):{_END}"
)
_BRACKETED_STAMP = (  # Jenkins, `dmesg -T`
    rf"\[(?:task )?(?:{_STAMP}|{_CLOCK}|\w{{3}} {_MONTH} [ \d]?\d {_CLOCK} \d{{4}})"
    rf"(?: [A-Z]{{2}}\d{{1,4}}){{0,4}}\]{_END}"
)
_ACTOR = rf"\(((?:[\w.:\[\]= -]{{1,100}} )?pid=(\d{{1,9}})(?:, ip=[\w.:]{{1,45}})?)\){_END}"
# The characters that a prefix can start with, a text that it must hold, its pattern, and what it tells.
_PREFIXES: tuple[tuple[str, str, str, _Apply], ...] = (
    ("[", "[rank", r"\[rank(\d{1,7})\]:( ?)", _rank),
    ("[", ":", rf"\[([IWEF])(?:{_DATED})? ()({_SOURCE})\] ?", _glog),
    ("IWEF", "]", rf"([IWEF])(?:\d{{4}})?{_DATED} +(\d{{1,20}}) ({_SOURCE})\] ?", _glog),
    ("[", "NCCL WARN", rf"\[([\d-]{{10}} {_CLOCK})\] (?={_HOST}{_NCCL_IDS})", _dated_warning),
    ("[", "]:", r"\[(?:[A-Za-z_]{1,30}(?:\d{1,5}\|)?)?(\d{1,3})\]:", _local_rank),  # torchrun --tee
    ("[", "[rank: ", r"\[rank: (\d{1,7})\] ", _logged_rank),  # Lightning
    (_ALPHANUMERIC, "] ||", rf"[0-9a-f]{{8}} \[rank=(\d{{1,7}})\] \|\|(){_END}", _rank),  # Determined
    ("[", "<std", r"\[[\w.@-]{1,100},(\d{1,7})\] ?<std(?:out|err)>:(?: (?=\S|  \S))?", _task),  # Open MPI
    ("[", "<std", r"\[(\d{1,7})\]<std(?:out|err)>:", _task),  # Horovod
    ("[", "NCCL ", r"\[(\d{1,2})\] (?=(?:\S{1,200} )?NCCL (?:INFO|WARN))", _device),  # The header was cut off.
    ("[", "]", rf"\[(\d{{1,7}})\]{_END}(?!joined |finished |started )", _task),  # MPICH
    ("[", "[pod/", rf"\[pod/([\w.-]{{1,253}})/[\w.-]{{1,100}}\]{_END}", _task),
    ("(", "pid=", _ACTOR, _actor),  # Ray, vLLM
    ("DIWEC", ":", rf"{_OWN_LEVEL} {_OWN_STAMP} \[?{_ORIGIN}\]{_END}", _logger),  # vLLM
    ("DIWEC", ":", rf"{_OWN_LEVEL}:(?:root|__main__|\w{{1,40}}\.{_NAME}):", _logger),
    ("[", "]", _BRACKETED_LOGGER, _logger),
    ("[", "|", rf"\[{_OWN_LEVEL}\|{_ORIGIN}\] {_OWN_STAMP} >> ", _logger),  # transformers
    ("[", "]", rf"\[{_OWN_LEVEL}\]{_END}", _logger),
    (_DIGIT, " | ", rf"{_OWN_STAMP} \| {_OWN_LEVEL} {{0,8}}\| (?:[\w.:<>]{{1,200}} [|-] )?", _logger),  # loguru
    (_DIGIT, " - ", rf"{_OWN_STAMP} - (?:{_NAME} - )?{_OWN_LEVEL} - (?:{_NAME} - )?", _logger),
    (_DIGIT, ": ", rf"{_OWN_STAMP}: (?P<level>[IWEF]) {_ORIGIN}\] ", _logger),  # TensorFlow
    ("JFMASOND", ": ", _JOURNAL, _journal),
    (_DIGIT, "]:", _JOURNAL.replace(r"\])?)", r"\]))"), _journal),  # After an ISO date, only with a pid.
    (_DIGIT, " kernel: ", _JOURNAL, _journal),
    (_DIGIT, ":", rf"{_STAMP}(?: std(?:out|err) [FP]| \d\d[OE]\+?| \|)?(?:[ \t]|$)", _skip),  # CI, Kubernetes
    (_DIGIT, ":", rf"{_CLOCK}{_END}", _skip),
    ("[", ":", _BRACKETED_STAMP, _skip),
    ("[", ".", r"\[ {0,8}\+?\d{1,9}\.\d{6}\] ", _skip),  # dmesg
    (_DIGIT, ":", rf"(\d{{1,6}}|\d{{1,3}}(?:\.\d{{1,3}}){{3}}):{_END}", _task),  # srun -l, pdsh
    (">", "", r">(?: |$|(?=[>\[]))", _skip),
    ("|", ":", rf"\| (?={_STAMP})", _skip),
    ("E", "E", r"E(?: {3}|$)", _skip),  # pytest
    (_ALPHANUMERIC, " |", rf"([a-z][\w.-]{{0,99}}(?:[_-]\d{{1,4}}|(?=  ))) {{1,40}}\|{_END}", _task),  # docker compose
    (_ALPHANUMERIC, "\t", rf"[^\t]{{1,200}}\t[^\t]{{1,200}}\t(?={_STAMP})", _skip),  # gh run view --log
)  # fmt: skip
_compiled = cache(re.compile)


@lru_cache(maxsize=512)
def _starting_with(character: str) -> tuple[tuple[str, str, _Apply], ...]:
    return tuple(
        (needs, pattern, apply)
        for first, needs, pattern, apply in _PREFIXES
        if (character in first if first else character.isalnum())
    )


class Peeler:
    """Some prefixes look like ordinary text (`gpu7: `), so each file's own are learnt from where they stand."""

    def __init__(self) -> None:
        self._labels: set[str] = set()
        self._role_is_rank = False
        self._custom: list[re.Pattern[str]] = []

    def learn(self, sample: str) -> None:
        self._role_is_rank = self._role_is_rank or len(_ROLE_AND_RANK.findall(sample)) >= 2
        lines = sample.split("\n", 200)[:200]
        labels = [found[1] for line in lines if (found := _LABEL.match(line))]
        if len(labels) >= 0.9 * len(lines) - 1 and len(labels) >= 3:
            self._add_labels(label for label in labels if label.islower() and not label.isalpha())
        self._add_labels(found[1] for found in _AFTER_LABEL.finditer(sample))

    def _add_labels(self, labels: Iterable[str]) -> None:
        self._labels.update(label.translate(_NO_DIGITS) for label in set(labels) if not _NOT_A_LABEL.match(label))

    def lines(self, number: int, text: str, before: Line | None = None, task: str | None = None) -> list[Line]:
        """The lines that were written onto this one: mostly just one."""
        lines: list[Line] = []
        task, local_rank = (before.task, before.local_rank) if before else (task, None)
        while True:
            line = self.line(number, text)
            if line.task is None:
                line.task = task
                if line.local_rank is None and local_rank is not None:
                    line.local_rank = local_rank
            lines.append(line)
            cut = self._glue(line.text) if _MAY_HOLD_START.search(line.text) else 0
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
        """For a line to which no other is glued."""
        line = Line(number, text)
        if found := _NCCL_HEADER.match(text):
            _nccl(line, found)
        elif found := _TORCH_HEADER.match(text):
            rank, level, month, day, clock, line.origin = found.groups()
            line.rank, line.level, line.time, line.headed = int(rank), _LEVELS[level], _seconds(month, day, clock), True
            line.text = text[found.end() :]
        else:
            self._peel(line)
            if line.rank is not None and (line.local_rank is not None or self._role_is_rank):
                self._tell_role_from_rank(line, text)
        return line

    def _tell_role_from_rank(self, line: Line, text: str) -> None:
        """Where the role is called `rank`, a single `[rank2]:` is the launcher's, and names the local rank."""
        if line.local_rank is not None:
            self._role_is_rank = self._role_is_rank or f"[rank{line.local_rank}]:[rank" in text
        elif line.origin is None:
            line.local_rank, line.rank = line.rank, None
            line.text, line.from_hook = " " * line.from_hook + line.text, False

    def _peel(self, line: Line) -> None:
        text = line.text
        for _ in range(16):
            rest = text.lstrip(" ")
            if not rest:
                break
            if found := _NCCL_HEADER.match(rest):
                _nccl(line, found)
                return
            for needs, pattern, apply in _starting_with(rest[0]):
                if needs in rest and (found := _compiled(pattern).match(rest)):
                    apply(line, found)
                    text = rest[found.end() :]
                    break
            else:
                found = self._learnt(line, text)
                if not found:
                    break
                text = text[found.end() :]
            if line.headed:
                break
        line.text = text

    def _learnt(self, line: Line, text: str) -> re.Match[str] | None:
        if found := _LABEL.match(text):
            label = found[1].translate(_NO_DIGITS)
            if label not in self._labels and len(self._labels) < 100_000:
                self._add_labels(after[1] for after in _AFTER_LABEL.finditer(text[:600]))
            if label in self._labels:
                _add_task(line, found[1])
                return found
        for pattern in self._custom:
            if found := pattern.match(text):
                return found
        return None

    def _learn_custom(self, before_frame: str) -> bool:
        """Whatever stands before the `  File "..."` of a traceback stands before its other lines too."""
        prefix = before_frame.removesuffix("  ")
        if len(self._custom) >= 8 or len(prefix) > 200 or not re.search(r"[\]|:>] $", prefix) or "Traceback" in prefix:
            return False
        pattern = re.compile(re.sub(r"\d+", r"\\d{1,20}(?!\\d)", re.escape(prefix)))
        if pattern in self._custom:
            return False
        self._custom.append(pattern)
        return True

    def _glue(self, text: str) -> int:
        """Where another line starts within this one, or 0."""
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
                return start - 9 if text.endswith("Original ", 0, start) and start > indent + 9 else start
        return 0
