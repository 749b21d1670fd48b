"""What became of each process: how far it got, how it ended, and what it said only after it had failed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from nccl_doctor.facts.job import Ending, Exit, Process, Progress
from nccl_doctor.facts.log import Message
from nccl_doctor.model import lines
from nccl_doctor.model.attempts import Part
from nccl_doctor.model.hardware import bus_address
from nccl_doctor.model.identity import Roster, is_fatal
from nccl_doctor.model.transcript import Found

_LINES_PER_FRAME = 5
_FAILING = (lines.WORK, lines.STATUS, lines.GLOO_WAIT, lines.PEER_LOST)


def speaker(message: Message) -> Hashable:
    if message.rank is not None:
        return message.rank
    return None if message.pid is None or "NCCL" not in message.text else (message.host, message.pid)


@dataclass
class _Course:
    first: Message | None = None
    opened: set[str] = field(default_factory=set)
    closed: set[str] = field(default_factory=set)
    progress: Progress = "unknown"
    failing: bool = False
    raised: bool = False
    warned: bool = False
    aborted: bool = False
    python_ended: bool = False


def follow(parts: Sequence[Part], roster: Roster) -> tuple[Process, ...]:
    """Also marks the parts' messages and the roster's exits."""
    courses: dict[Hashable, _Course] = defaultdict(_Course)
    ends = {end.rank: end for end in roster.exits if end.rank is not None}
    failing_files = {part.file for part in parts if _follow_part(part, courses, ends)}
    for position, end in enumerate(roster.exits):
        course = courses.get(end.rank) if end.rank is not None else None
        unplaced = end.rank is None and end.evidence is not None and end.evidence.file in failing_files
        if (course and (course.failing or course.raised)) or (unplaced and end.signal != "SIGKILL"):
            roster.exits[position] = replace(end, after_failure=True)
    keys: list[Hashable] = [key for key in dict.fromkeys([*courses, *ends]) if key is not None]
    processes = [_process(key, courses[key], ends.get(key) if isinstance(key, int) else None, roster) for key in keys]
    return tuple(sorted(processes, key=lambda process: (process.rank is None, process.rank or 0)))


def _follow_part(part: Part, courses: dict[Hashable, _Course], ends: dict[int, Exit]) -> bool:
    _mark_asides(part)
    anyone_failing = told_to_stop = False
    last_success: dict[Hashable, int] = {}
    for position, (message, found) in enumerate(part.said):
        key = speaker(message)
        course = courses[key]
        course.first = course.first or message
        if "NCCL INFO" in message.text:
            if _note_progress(found, course) and key is not None:
                last_success[key] = position
            continue
        if lines.ROOT_CAUSE in found:  # What follows a launcher's last words comes from another host.
            anyone_failing = told_to_stop = False
        exited_by_itself = message.rank in ends and (ends[message.rank].code or 0) > 0
        late = (course.failing if key is not None else anyone_failing) or (told_to_stop and not exited_by_itself)
        if late:
            part.said.messages[position] = replace(message, after_failure=True)
        if not found.keys().isdisjoint(_FAILING):
            course.failing = anyone_failing = True
        elif not late and is_fatal(message):
            course.raised = True
        course.warned |= message.level == "error" or "NCCL WARN" in message.text
        course.python_ended |= lines.PYTHON_ENDED in found
        told_to_stop |= lines.TOLD_TO_STOP in found
    _mark_survived(part, last_success)
    return part.said.has(*_FAILING)


def _note_progress(found: Found, course: _Course) -> bool:
    """Whether the line shows that something worked."""
    if init := found.get(lines.INIT):
        course.opened.add(init["comm"])
        course.closed.discard(init["comm"])
        course.progress = "running" if init["step"] == "COMPLETE" or course.progress == "running" else "init"
        return init["step"] == "COMPLETE"
    if closed := found.get(lines.CLOSED):
        course.closed.add(closed["comm"])
        course.aborted |= closed["how"] == "Abort"
        return closed["how"] == "Destroy"
    if course.progress == "unknown":
        course.progress = "bootstrap"
    return False


def _mark_asides(part: Part) -> None:
    """Python announces an exception that it survives with one line before the traceback."""
    announced: dict[Hashable, tuple[int, bool]] = {}
    for position, (message, found) in enumerate(part.said if part.said.has(lines.ASIDE) else ()):
        stream = (message.task, message.local_rank)
        if header := found.get(lines.ASIDE):
            announced[stream] = (message.line, bool(header["thread"]))
        elif message.exception and stream in announced:
            line, in_thread = announced.pop(stream)
            if message.line - line <= _LINES_PER_FRAME * (len(message.frames) + 2):
                part.said.messages[position] = replace(message, aside="thread" if in_thread else "ignored")
                if message.chained:
                    announced[stream] = (message.line, in_thread)


def _mark_survived(part: Part, last_success: dict[Hashable, int]) -> None:
    for position, message in enumerate(part.said.messages):
        if position < last_success.get(speaker(message), 0) and "- Init " not in message.text:
            part.said.messages[position] = replace(message, survived=True)


def _ending(course: _Course, end: Exit | None) -> Ending:
    if course.raised:
        return "exception"
    if end is not None:
        if end.by_launcher:
            return "stopped"
        return "aborted" if course.failing or end.signal == "SIGABRT" else "signal" if end.signal else "exception"
    closed_all = bool(course.closed) and course.opened <= course.closed
    if course.failing:
        return "aborted" if closed_all else "unknown"
    # torch also ends a healthy communicator by aborting it.
    clean = closed_all and not (course.aborted and (course.warned or course.progress == "init"))
    return "finished" if clean or (course.python_ended and not course.warned) else "unknown"


def _process(key: Hashable, course: _Course, end: Exit | None, roster: Roster) -> Process:
    rank = key if isinstance(key, int) else None
    message, init = roster.world_inits.get(rank, (course.first, None)) if rank is not None else (course.first, None)
    ending = _ending(course, end)
    return Process(
        rank=rank,
        local_rank=end.local_rank if end else course.first.local_rank if course.first else None,
        host=(message and message.host) or (end.host if end else None),
        pid=(message and message.pid) or (end.pid if end else None),
        device=lines.number(init, "device") if init else message.device if message else None,
        bus_id=bus_address(init["bus"]) if init and init["bus"] else None,
        progress="finished" if ending == "finished" else course.progress,
        ending=ending,
    )
