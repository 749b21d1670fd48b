"""Cuts one file where its job was started again: by the launcher, or as a new run that appended to the file."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.log import LogFile, Message
from nccl_doctor.model.runs import NEW_RUN_SECONDS, STARTS, run_starts, starts_after_edits
from nccl_doctor.model.transcript import Found, Transcript, match_kinds

LOG_DIR = re.compile(r"attempt_(?P<attempt>\d{1,4})[/\\](?P<local>\d{1,4})[/\\][^/\\]+$")
_QUICKEST_RUN_SECONDS = 5
"""A launcher cannot start, start its workers and see one fail in less time."""


@dataclass
class Segment:
    """What one file holds of one attempt."""

    file: str
    attempt: int
    transcript: Transcript
    traces: list[Message] = field(default_factory=list)
    progress: list[Message] = field(default_factory=list)
    tail: tuple[Evidence, ...] = ()
    is_replaced: bool = False
    """A line that opens a run follows it."""

    @property
    def ends_run(self) -> bool:
        """Whatever follows in the file is a new run, and no restart by the launcher."""
        return self.is_replaced or self.transcript.has(lines.SUMMARY_START, lines.SUMMARY_CODE)


@dataclass
class _Seen:
    """What the current attempt has shown so far."""

    pids: set[int] = field(default_factory=set)
    places: set[tuple[int, int]] = field(default_factory=set)
    """Ranks, each with the size of its communicator."""
    named_ranks: set[int] = field(default_factory=set)
    failed_locals: set[int] = field(default_factory=set)
    agents: set[tuple[str | None, int]] = field(default_factory=set)
    failed_pids: set[int] = field(default_factory=set)
    failed_at: float | None = None
    failure_times: tuple[float | None, float | None] = (None, None)
    """Of the last two failures that were new."""
    failed_position: int = -1
    """Of the latest line on which a launcher reported a failure that was new."""
    in_last_entry: bool = False
    """Within the root cause, which is the last entry of a launcher's table."""
    summarised: bool = False
    summarised_ranks: set[int] = field(default_factory=set)
    summary_ends: list[int] = field(default_factory=list)
    """The position after each launcher's table."""
    end: int | None = None
    """The position after the launcher's last word on a failure."""


def split_attempts(log: LogFile) -> list[Segment]:
    rows = [(message, match_kinds(message.text)) for message in log.messages]
    transcript = Transcript(rows)
    in_log_dir = LOG_DIR.search(log.name)
    if in_log_dir:
        attempt = int(in_log_dir["attempt"])
        return [Segment(log.name, attempt, transcript, list(log.traces), list(log.progress), log.tail)]
    runs = dict(run_starts(rows)) if transcript.has(*STARTS) else {}
    last_run = max(runs, default=0)
    runs.update({last_run + start: line for start, line in starts_after_edits(rows[last_run:])})
    cuts = dict(runs)
    if transcript.has(lines.FAILED, lines.TOLD_TO_STOP, lines.RESTARTING, lines.SUMMARY_CODE):
        for start, end in pairwise([0, *runs, len(rows)]):
            cuts.update({start + cut: rows[start + cut - 1][0].line for cut in _cuts(rows[start:end])})
    segments = [
        Segment(log.name, n, Transcript(rows[start:end]) if cuts else transcript, is_replaced=end in runs)
        for n, (start, end) in enumerate(pairwise([0, *sorted(cuts), len(rows)]))
    ]
    last_lines = sorted(cuts.values())
    segments[-1].tail = tuple(line for line in log.tail if (line.line or 0) > max(last_lines, default=0))
    for trace in log.traces:
        segments[bisect_left(last_lines, trace.line)].traces.append(trace)
    for progress in log.progress:
        segments[bisect_left(last_lines, progress.line)].progress.append(progress)
    return segments


def _cuts(rows: list[tuple[Message, Found]]) -> Iterator[int]:
    seen, position = _Seen(), 0
    while position < len(rows):
        message, found = rows[position]
        cut = None
        if lines.RESTARTING in found and (seen.pids or seen.named_ranks):
            cut = position + 1
        elif seen.summary_ends and _begins_run(message, found, seen):
            cut = seen.summary_ends[-1]
        elif seen.end is not None and _begins_attempt(message, found, seen):
            cut = seen.end
        if cut is None:
            _note(message, found, position, seen)
            position += 1
        else:
            yield cut
            seen, position = _Seen(), cut


def _begins_run(message: Message, found: Found, seen: _Seen) -> bool:
    """Tells whether a line after a launcher's table belongs to a new run, and not to another host of this one."""
    later = None if message.time is None or seen.failed_at is None else message.time - seen.failed_at
    if lines.LAUNCHER_START in found:
        # The files of several hosts may have been joined, but then this host started before the failure.
        return later is not None and later >= 0
    if listed := found.get(lines.SUMMARY_RANK):
        return int(listed["rank"]) in seen.summarised_ranks and not (_repeats_table(seen) or _fails_alongside(seen))
    return message.rank in seen.summarised_ranks and later is not None and later > NEW_RUN_SECONDS


def _repeats_table(seen: _Seen) -> bool:
    """Tells whether no launcher has reported a new failure since the last table, as when two streams hold it."""
    return seen.failed_position < seen.summary_ends[-1]


def _fails_alongside(seen: _Seen) -> bool:
    """Tells whether the latest failure is too near the one before to be of a new run.

    Launchers share ranks when every task of a host starts its own.
    """
    before, latest = seen.failure_times
    return before is not None and latest is not None and abs(latest - before) < _QUICKEST_RUN_SECONDS


def _begins_attempt(message: Message, found: Found, seen: _Seen) -> bool:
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
    if stopping := found.get(lines.STOPPING):
        seen.pids.add(int(stopping["pid"]))
    if listed := found.get(lines.SUMMARY_RANK):
        seen.summarised_ranks.add(int(listed["rank"]))
    if lines.ROOT_CAUSE in found:
        seen.in_last_entry = True
    if failed := found.get(lines.FAILED):
        if int(failed["pid"]) not in seen.failed_pids:
            seen.failed_position = position
            seen.failure_times = seen.failure_times[1], message.time
        seen.failed_pids.add(int(failed["pid"]))
        seen.pids.add(int(failed["pid"]))
        seen.failed_locals.add(int(failed["local"]))
        seen.failed_at = seen.failed_at if seen.summary_ends else message.time
        if message.pid is not None:
            seen.agents.add((message.task, message.pid))
        seen.end = position + 1
    elif lines.SUMMARY_START in found or lines.SUMMARY_CODE in found:
        seen.summarised, seen.end = True, position + 1
        if seen.in_last_entry and lines.SUMMARY_CODE in found:
            seen.in_last_entry = False
            seen.summary_ends.append(position + 1)
    elif lines.TOLD_TO_STOP in found:
        seen.end = position + 1
