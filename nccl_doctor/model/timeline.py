"""Follows each process's lines in order, to learn how far it got and how it ended."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.facts.job import Ending, Exit, Process, Progress
from nccl_doctor.facts.log import Message
from nccl_doctor.model.attempts import Segment
from nccl_doctor.model.ending import mark_after_end
from nccl_doctor.model.errors import link_chains
from nccl_doctor.model.hardware import bus_address
from nccl_doctor.model.identity import RankTable, is_fatal
from nccl_doctor.model.survival import WAITS, mark_asides, mark_before_progress, mark_caught
from nccl_doctor.model.transcript import Found


def process_key(message: Message) -> Hashable:
    """The rank that printed a message, or else its host and pid; None if neither is known."""
    if message.rank is not None:
        return message.rank
    return None if message.pid is None or "NCCL" not in message.text else (message.host, message.pid)


@dataclass
class _Timeline:
    first: Message | None = None
    opened: set[str] = field(default_factory=set)
    closed: set[str] = field(default_factory=set)
    """With `opened`, its communicators."""
    progress: Progress = "unknown"
    waited: bool = False
    """It timed out or lost a peer."""
    aborted: bool = False
    python_ended: bool = False
    raised: bool = False
    """An exception of its own ended it."""
    warned: bool = False


def trace_processes(segments: Sequence[Segment], table: RankTable) -> tuple[Process, ...]:
    """Returns the processes. Each message and each exit is marked with what came before and after it."""
    timelines: dict[Hashable, _Timeline] = defaultdict(_Timeline)
    exits = {end.rank: end for end in table.exits if end.rank is not None}
    for segment in segments:
        link_chains(segment)
        mark_asides(segment)
        mark_before_progress(segment, table.exits)
    mark_caught(segments, table.exits)
    for segment in segments:
        mark_after_end(segment)
        _follow(segment, timelines, exits)
    files_with_waits = {segment.file for segment in segments if segment.transcript.has(*WAITS)}
    for position, end in enumerate(table.exits):
        timeline = timelines.get(end.rank) if end.rank is not None else None
        unplaced = end.rank is None and end.evidence is not None and end.evidence.file in files_with_waits
        if (timeline and (timeline.waited or timeline.raised)) or (unplaced and end.signal != "SIGKILL"):
            table.exits[position] = replace(end, after_failure=True)
    keys: list[Hashable] = [key for key in dict.fromkeys([*timelines, *exits]) if key is not None]
    return tuple(_process(key, timelines[key], exits.get(key) if isinstance(key, int) else None, table) for key in keys)


def _follow(segment: Segment, timelines: dict[Hashable, _Timeline], exits: dict[int, Exit]) -> None:
    anyone_waited = told_to_stop = False
    undecided: dict[Hashable, list[Message]] = defaultdict(list)
    for message, found in segment.transcript:
        key = process_key(message)
        timeline = timelines[key]
        timeline.first = timeline.first or message
        if "NCCL INFO" in message.text:
            if _follow_communicators(found, timeline) and key is not None:
                for earlier in undecided.pop(key, ()):
                    earlier.survived = True
        else:
            if lines.ROOT_CAUSE in found:  # What follows a launcher's last words comes from another host.
                anyone_waited = told_to_stop = False
            exited_by_itself = message.rank in exits and (exits[message.rank].code or 0) > 0
            waited = anyone_waited if key is None else timeline.waited
            message.after_failure = waited or (told_to_stop and not exited_by_itself)
            if not (message.before_progress or found.keys().isdisjoint(WAITS)):
                timeline.waited = anyone_waited = True
            elif message.exception or _is_warning(message):
                timeline.raised |= is_fatal(message) and not message.after_failure
                timeline.warned |= _is_warning(message)
            elif lines.PYTHON_ENDED in found:
                timeline.python_ended = True
            told_to_stop |= lines.TOLD_TO_STOP in found
        if lines.INIT not in found:
            undecided[key].append(message)


def _is_warning(message: Message) -> bool:
    return (message.level == "error" or "NCCL WARN" in message.text) and not message.before_progress


def _follow_communicators(found: Found, timeline: _Timeline) -> bool:
    """Follows the making and closing of communicators. Returns whether the line shows that something worked."""
    if init := found.get(lines.INIT):
        is_complete = init["step"] == "COMPLETE"
        timeline.opened.add(init["comm"])
        timeline.closed.discard(init["comm"])
        timeline.progress = "running" if is_complete or timeline.progress == "running" else "init"
        return is_complete
    if closed := found.get(lines.CLOSED):
        timeline.closed.add(closed["comm"])
        timeline.aborted |= closed["how"] == "Abort"
        return closed["how"] == "Destroy"
    if timeline.progress == "unknown":
        timeline.progress = "bootstrap"
    return False


def _ending(timeline: _Timeline, end: Exit | None) -> Ending:
    if timeline.raised:
        return "exception"
    if end is not None:
        if end.by_launcher:
            return "stopped"
        if timeline.waited or end.signal == "SIGABRT":
            return "aborted"
        return "signal" if end.signal else "exception"
    closed_all = bool(timeline.closed) and timeline.opened <= timeline.closed
    if timeline.waited:
        return "aborted" if closed_all else "unknown"
    # torch also ends a healthy communicator by aborting it.
    clean = closed_all and not (timeline.aborted and (timeline.warned or timeline.progress == "init"))
    return "finished" if clean or (timeline.python_ended and not timeline.warned) else "unknown"


def _process(key: Hashable, timeline: _Timeline, end: Exit | None, table: RankTable) -> Process:
    rank = key if isinstance(key, int) else None
    first = timeline.first
    message, init = table.world_inits[rank] if rank in table.world_inits and rank is not None else (first, None)
    ending = _ending(timeline, end)
    local_rank, device = (first.local_rank, first.device) if first else (None, None)
    return Process(
        rank=rank,
        local_rank=end.local_rank if end else local_rank,
        host=(message and message.host) or (end.host if end else None),
        pid=(message and message.pid) or (end.pid if end else None),
        device=lines.number(init, "device") if init else device,
        bus_id=bus_address(init["bus"]) if init and init["bus"] else None,
        progress="finished" if ending == "finished" else timeline.progress,
        ending=ending,
    )
