"""How launchers say that processes ended."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.domain.log_lines import number
from nccl_doctor.facts.job import Exit
from nccl_doctor.facts.log import Message
from nccl_doctor.model.transcript import Transcript

# Linux's numbers: the machine that reads a log is not the one that wrote it.
_SIGNALS = dict(enumerate("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM".split(), 1))  # noqa: SIM905
_MAX_TASKS = 1024
"""On one host."""
_CLEAN_UP_SIGNALS = ("SIGTERM", "SIGKILL", "SIGINT", "SIGHUP")


def _signal(code: int | None) -> str | None:
    if code is None or code >= 0:
        return None
    return f"SIG{_SIGNALS[-code]}" if -code in _SIGNALS else f"signal {-code}"


def read_exits(transcript: Transcript) -> list[Exit]:
    """Reads the exits in one file. Only within a file does a pid name one process."""
    stopped = {int(found["pid"]) for found in transcript.matches(lines.STOPPING) if "Killing sub" not in found[0]}
    exits: dict[object, Exit] = {}
    for end in _summary(transcript):
        exits.setdefault((end.pid, end.rank), end)
    summarised = {end.pid for end in exits.values()}
    for message, found in transcript.find(lines.FAILED):
        if int(found["pid"]) not in summarised:
            exits[found["pid"], message.task] = replace(_exit(message, found), blamed_by_launcher=True)
    by_torchrun = bool(exits)
    for line in lines.OTHER_EXITS:
        for message, found in transcript.find(line):
            end = _exit(message, found)
            if not (by_torchrun and end.rank is None and end.pid is None):
                exits.setdefault(found[0], end)
    first_lines = {int(found["pid"]): message.evidence for message, found in transcript.find(lines.FAILED)}
    return [
        replace(end, by_launcher=_is_clean_up(end, stopped), evidence=first_lines.get(end.pid or 0, end.evidence))
        for end in exits.values()
    ]


def _is_clean_up(end: Exit, stopped: set[int]) -> bool:
    if end.signal == "SIGTERM" and end.local_rank is not None and end.pid and not end.blamed_by_launcher:
        return True
    return end.pid in stopped and end.signal in _CLEAN_UP_SIGNALS


def _exit(message: Message, found: re.Match[str]) -> Exit:
    fields = found.groupdict()
    code = -int(fields["number"]) if "number" in fields else number(found, "code")
    named = message.rank if "Child process" in found[0] else None  # Lightning names the child in its prefix.
    return Exit(
        rank=number(found, "rank") if "rank" in fields else named,
        local_rank=number(found, "local"),
        host=fields.get("host"),
        pid=number(found, "pid") or None,
        code=code,
        signal=fields.get("signal") or _signal(code),
        evidence=message.evidence,
    )


def _summary(transcript: Transcript) -> Iterator[Exit]:
    """Reads torchrun's table. The tables of several hosts may interleave, so each stream has its own entry."""
    entries: dict[str | None, dict[str, Any]] = defaultdict(dict)
    table = transcript.with_any(lines.ROOT_CAUSE, lines.SUMMARY_HOST, lines.SUMMARY_RANK, lines.SUMMARY_CODE)
    for message, found in table:
        if lines.ROOT_CAUSE in found:
            entries[message.task] = {"blamed_by_launcher": True}
        entry = entries[message.task]
        if host := found.get(lines.SUMMARY_HOST):
            entry["host"] = None if host["host"] == "localhost" else host["host"]
        if rank := found.get(lines.SUMMARY_RANK):
            entry.update(rank=int(rank["rank"]), local_rank=int(rank["local"]))
        if end := found.get(lines.SUMMARY_CODE):
            code = int(end["code"])
            yield Exit(**entry, code=code, signal=_signal(code), pid=int(end["pid"]), evidence=message.evidence)
            del entries[message.task]


def hosts_of_tasks(transcript: Transcript) -> dict[str, str]:
    """The host of each of srun's tasks that ended badly, by the label that `srun -l` gives its lines."""
    hosts = {}
    for found in transcript.matches(lines.TASK_EXIT):
        for first, last in re.findall(r"(\d{1,6})(?:-(\d{1,6}))?", found["tasks"]):
            tasks = range(int(first), int(last or first) + 1)[:_MAX_TASKS]
            hosts.update(dict.fromkeys(map(str, tasks), found["host"]))
    return hosts


def failed_host(transcript: Transcript) -> str | None:
    """The one host whose tasks failed, if srun had to stop those of the others."""
    ends = transcript.matches(lines.TASK_EXIT)
    failed = {end["host"] for end in ends if end["how"] not in ("Terminated", "Killed")}
    return failed.pop() if len(failed) == 1 and len({end["host"] for end in ends}) > 1 else None
