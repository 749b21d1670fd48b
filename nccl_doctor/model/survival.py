"""Marks the errors that did not end the job: those that Python set aside, and those that the job survived."""

import math
from collections.abc import Hashable, Sequence
from itertools import groupby

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.facts.job import Exit
from nccl_doctor.facts.log import LONG_LIFE_LINES, Message, shape
from nccl_doctor.model.attempts import Segment
from nccl_doctor.model.identity import is_fatal

WAITS = (lines.WORK, lines.STATUS, lines.GLOO_WAIT, lines.PEER_LOST)
"""The lines of a process that timed out or lost a peer."""
_ENDINGS = (lines.WORK, lines.GLOO_WAIT, lines.FAILED, lines.STOPPING, lines.TOLD_TO_STOP, *lines.OTHER_EXITS)
_KILLS = ("SIGKILL", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
_MANY_BUFFERS_LINES = 2000
"""More steps than dying processes can have held in their buffers."""
_HELD_BACK_LINES = 30
_OPENING = 30
_LINES_PER_FRAME = 5
_ENTRY_POINTS = ("<module>", "_run_module_as_main", "_bootstrap", "_wrap")
FLUSH_SECONDS = 30
"""The other ranks may print a few more steps after one has died."""


def mark_asides(segment: Segment) -> None:
    """Marks the exceptions that were announced as ignored, or as a thread's, on the line before their traceback."""
    if not segment.transcript.has(lines.ASIDE):
        return
    for message in segment.transcript.messages:
        if message.frames and message.frames[0].function == "_bootstrap_inner":  # Threads tear each other's notices.
            message.aside = "thread"
    announced: dict[Hashable, tuple[int, bool]] = {}
    for message, found in segment.transcript:
        stream = (message.task, message.local_rank)
        if header := found.get(lines.ASIDE):
            announced[stream] = (message.line, bool(header["thread"]))
        elif message.exception and stream in announced:
            line, in_thread = announced.pop(stream)
            is_near = message.line - line <= _LINES_PER_FRAME * (len(message.frames) + 2)
            if is_near and (in_thread or not looks_uncaught(message)):
                message.aside = "thread" if in_thread else "ignored"
                if message.chained:
                    announced[stream] = (message.line, in_thread)


def mark_before_progress(segment: Segment, exits: Sequence[Exit]) -> None:
    """Marks the errors after which the job visibly kept working.

    The order of lines alone can deceive: a dying process writes its traceback at once, and its buffered steps as it
    exits. So progress after the launcher's first reaction does not count, and an exception that looks uncaught needs
    a later time stamp, or another exception after the progress that ended the job in its place.
    """
    transcript = segment.transcript
    endings = transcript.with_any(*_ENDINGS)
    first_ending = endings[0][0].line if endings else math.inf
    # A bar that is drawn again at the same count, as around each line of output, shows no progress.
    steps = _without_held_back(segment)
    runs = groupby(steps, key=lambda line: line.text.partition(" [")[0] if "%|" in line.text else line.line)
    progress = [first for _, (first, *_) in runs if first.line < first_ending]
    if len(progress) < 2:
        return
    last = progress[-1]
    later_errors = {
        message.text
        for message, found in transcript
        if last.line < message.line < first_ending and is_fatal(message) and found.keys().isdisjoint(WAITS)
    }
    # A process may also catch an exception, print it and exit. Then its exit has no other explanation.
    failed_later = {message.rank for message in transcript.messages if message.line > last.line and is_fatal(message)}
    silent_exit = None not in failed_later and any(
        (end.code or 0) > 0 and end.rank not in failed_later for end in exits
    )
    # A process that is killed flushes nothing, so its steps stand where they were printed.
    was_killed = all(end.signal in _KILLS for end in exits) and not transcript.has(lines.WORK, lines.GLOO_WAIT)
    last_raised = max((m.line for m in transcript.messages if looks_uncaught(m) and is_fatal(m)), default=0)
    for message in transcript.messages:
        if message.line > progress[-2].line:
            break
        may_have_come_last = message.count > 1 and (bool(endings) or not message.exception)
        if may_have_come_last or "NCCL INFO" in message.text:
            continue
        if message.time is not None and last.time is not None:
            went_on = last.time > message.time + (FLUSH_SECONDS if looks_uncaught(message) else 0)
        elif looks_uncaught(message):
            # Where the error output was put before the steps, it opens the file.
            is_long_ago = message.line > LONG_LIFE_LINES and last.line - message.line > _MANY_BUFFERS_LINES
            went_on = (bool(later_errors) and message.text not in later_errors) or (is_long_ago and not endings)
        elif message.frames:
            went_on = bool(later_errors) or not silent_exit
        else:
            went_on = bool(later_errors) or (was_killed and message.line > last_raised) or not endings
        if went_on:
            message.survived = message.before_progress = True
    if not endings and not exits:
        _mark_recurring(transcript.messages)


def _without_held_back(segment: Segment) -> list[Message]:
    """Ray holds back its workers' lines to count their repeats. A driver that dies prints them after its traceback."""
    if not any(line.is_relayed for line in segment.progress):
        return segment.progress
    own = (m.line for m in reversed(segment.transcript.messages) if m.frames and not m.is_relayed and is_fatal(m))
    raised = next(own, math.inf)
    return [m for m in segment.progress if not (m.is_relayed and raised < m.line <= raised + _HELD_BACK_LINES)]


def _mark_recurring(messages: Sequence[Message]) -> None:
    """Marks the last of the exceptions that a job prints again and again as it works."""
    raised = [(message, shape(message.text[:_OPENING])) for message in messages if message.exception]
    survived = {opening for message, opening in raised if message.before_progress}
    for message, opening in raised:
        if opening in survived and not looks_uncaught(message):
            message.survived = message.before_progress = True


def mark_caught(segments: Sequence[Segment], exits: Sequence[Exit]) -> None:
    """Marks the exceptions that the job caught and printed, where it shows no steps but visibly lived on."""
    raised = [m for segment in segments for m in segment.transcript.messages if is_fatal(m) and m.frames]
    if not raised or any(map(looks_uncaught, raised)) or any(not end.by_launcher for end in exits):
        return
    if any(segment.transcript.has(*WAITS) for segment in segments):
        return
    last = raised[-1]
    for segment in segments:
        if segment.file == last.file:
            stops = [message.line for message, _ in segment.transcript.find(lines.TOLD_TO_STOP)]
            end = min(stops, default=0)
            errors = [m.line for m in segment.transcript.messages if m.level == "error" and last.line <= m.line < end]
            lived_on = end - max(errors, default=end) > LONG_LIFE_LINES
        else:
            lived_on = segment.transcript.has(lines.REACHED_END)
        for message in raised if lived_on else ():
            message.survived = message.before_progress = True


def looks_uncaught(message: Message) -> bool:
    """Tells whether a traceback reaches up to the start of the program. A caught one begins at its `try`."""
    return bool(message.frames) and message.frames[0].function in _ENTRY_POINTS
