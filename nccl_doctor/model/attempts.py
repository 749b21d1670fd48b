"""Cuts one file at the points where its job was started again."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from nccl_doctor.facts.log import LogFile, Message
from nccl_doctor.model import lines
from nccl_doctor.model.transcript import Found, Transcript

LOG_DIR = re.compile(r"attempt_(?P<attempt>\d{1,4})[/\\](?P<local>\d{1,4})[/\\][^/\\]+$")


@dataclass
class Part:
    """What one file holds of one attempt."""

    file: str
    attempt: int
    said: Transcript
    traces: list[Message] = field(default_factory=list)


@dataclass
class _Seen:
    pids: set[int] = field(default_factory=set)
    places: set[tuple[int, int]] = field(default_factory=set)
    """Ranks, each with the size of its communicator."""
    named_ranks: set[int] = field(default_factory=set)
    failed_locals: set[int] = field(default_factory=set)
    agents: set[tuple[str | None, int]] = field(default_factory=set)
    summarised: bool = False
    end: int | None = None
    """The position after the launcher's last word on a failure."""


def split_attempts(log: LogFile) -> list[Part]:
    said = Transcript.of(log.messages)
    in_log_dir = LOG_DIR.search(log.name)
    cuts = [] if in_log_dir or not said.has(lines.FAILED, lines.TOLD_TO_STOP, lines.RESTARTING) else list(_cuts(said))
    if not cuts:
        return [Part(log.name, int(in_log_dir["attempt"]) if in_log_dir else 0, said, list(log.traces))]
    spans = zip([0, *cuts], [*cuts, None], strict=True)
    parts = [Part(log.name, attempt, said.cut(start, end)) for attempt, (start, end) in enumerate(spans)]
    for trace in log.traces:
        earlier = (part for part in parts[:-1] if trace.line <= part.said.messages[-1].line)
        next(earlier, parts[-1]).traces.append(trace)
    return parts


def _cuts(said: Transcript) -> Iterator[int]:
    seen = _Seen()
    for position, (message, found) in enumerate(said):
        if lines.RESTARTING in found and (seen.pids or seen.named_ranks):
            yield position + 1
            seen = _Seen()
            continue
        if seen.end is not None and _begins_anew(message, found, seen):
            yield seen.end
            seen = _Seen()
        _note(message, found, position, seen)


def _begins_anew(message: Message, found: Found, seen: _Seen) -> bool:
    if lines.FAILED in found:
        # An agent that gives up prints a summary; one that reports a second failure has restarted its workers.
        return (message.task, message.pid) in seen.agents and not seen.summarised
    init = found.get(lines.INIT)
    if init is None or message.pid is None or message.pid in seen.pids:
        return False
    rank = int(init["rank"])
    if (rank, int(init["size"])) in seen.places:
        return True
    return not seen.summarised and rank in seen.failed_locals and (rank in seen.named_ranks or not seen.named_ranks)


def _note(message: Message, found: Found, position: int, seen: _Seen) -> None:
    if message.rank is not None:
        seen.named_ranks.add(message.rank)
    if message.pid is not None and seen.end is None:
        seen.pids.add(message.pid)
        if init := found.get(lines.INIT):
            seen.places.add((int(init["rank"]), int(init["size"])))
    seen.pids.update(int(found[line]["pid"]) for line in (lines.FAILED, lines.STOPPING) if line in found)
    if failed := found.get(lines.FAILED):
        seen.failed_locals.add(int(failed["local"]))
        if message.pid is not None:
            seen.agents.add((message.task, message.pid))
        seen.end = position + 1
    elif lines.SUMMARY_START in found or lines.SUMMARY_CODE in found:
        seen.summarised, seen.end = True, position + 1
    elif lines.TOLD_TO_STOP in found:
        seen.end = position + 1
