"""Tells whether a job reached its end, and what it was doing if it did not."""

from collections.abc import Sequence

from nccl_doctor.domain import endings
from nccl_doctor.domain import log_lines as lines
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.job import Chore, Job, StartUp
from nccl_doctor.facts.log import Message
from nccl_doctor.model.attempts import Segment
from nccl_doctor.model.identity import is_fatal
from nccl_doctor.model.transcript import Found

_FAILURES = (lines.GLOO_WAIT, lines.FAILED, lines.TOLD_TO_STOP, lines.TASK_EXIT, lines.KILLED)
_AT_SHUTDOWN = (lines.WORK, lines.PEER_LOST, lines.STORE_LOST, lines.CRASH)
_TROUBLES = frozenset((*_FAILURES, *lines.OTHER_EXITS, *_AT_SHUTDOWN))
_NEAR_LINES = 10
_LAST_WORDS_LINES = 40
"""Where no steps show that the work was done, final words must stand this near the end."""


def end_line(segment: Segment) -> int | None:
    """The line at which a file says that the job's work is over, if no more work follows."""
    last = segment.progress[-1] if segment.progress else None
    said = [message.line for message, _ in segment.transcript.find(lines.REACHED_END)]
    if said and (last is None or last.line <= said[-1] or _is_wrapping_up(last)):
        return said[-1]
    if last is None and _stage(segment):
        return None
    after_work = [line for line in segment.tail if last and last.line <= (line.line or 0)]
    for line in after_work if last else segment.tail[-_LAST_WORDS_LINES:]:
        if "NCCL INFO" in line.text:  # NCCL does not speak of the job's work, and may have written thousands of files.
            continue
        text = line.text.lower()
        is_final = endings.FINAL_WORDS.search(text) or (last and endings.BARE_DONE.search(text))
        if is_final and not endings.UNFINISHED.search(text):
            return line.line
    if last and segment.tail and endings.FULL_BAR.match(segment.tail[-1].text):
        return last.line
    return last.line if last and _is_last_step(last.text.lower()) else None


def _is_wrapping_up(progress: Message) -> bool:
    """A bar is drawn once more when it closes, and the final model is evaluated."""
    return "100%|" in progress.text or bool(endings.EVALUATION.search(progress.text.lower()))


def _is_last_step(text: str) -> bool:
    """Tells whether a line of progress counts the job's steps or epochs, and all of its counters are full."""
    counters = {found["name"]: found["total"] for found in endings.COUNTER.finditer(text)}
    is_full = all(int(found["done"]) == int(found["total"]) for found in endings.FRACTION.finditer(text))
    return is_full and bool(counters.get("epoch", any(counters.values())))


def mark_after_end(segment: Segment) -> None:
    """Marks the errors of shutdown: a broken connection or a crash after the job's work, and all that follows.

    An exception, a timeout or a kill at that point is a failure still, since it may have cost the final checkpoint.
    """
    trouble = next((row for row in segment.transcript if _is_trouble(*row)), None)
    if trouble is None or trouble[1].keys().isdisjoint(_AT_SHUTDOWN):
        return
    if any("async exception" not in message.text for message, _ in segment.transcript.find(lines.WORK)):
        return
    first, end = trouble[0], end_line(segment)
    if end is None or first.line < end:
        return
    is_killed = any(int(found["code"]) == -9 for found in segment.transcript.matches(lines.FAILED))
    if not is_killed:
        for message in segment.transcript.messages:
            is_own = is_fatal(message) and not lines.names_peers(message.text)
            message.after_end = message.line >= first.line and not is_own


def _is_trouble(message: Message, found: Found) -> bool:
    is_failure = is_fatal(message) or not _TROUBLES.isdisjoint(found)
    return is_failure and not (message.before_progress or "NCCL INFO" in message.text)


def is_finished(job: Job, segments: Sequence[Segment]) -> bool:
    if job.exits or any(process.ending in ("exception", "aborted") for process in job.processes):
        return False
    if any(segment.transcript.has(lines.SUCCESS) for segment in segments):
        return True
    # A traceback without a rank also runs the handlers that close communicators.
    if any(map(is_fatal, job.messages)):
        return False
    if job.processes and all(process.ending == "finished" for process in job.processes):
        return True
    return not any(_is_trouble(*row) for s in segments for row in s.transcript) and any(map(_ends_well, segments))


def _ends_well(segment: Segment) -> bool:
    """Tells whether a file says that the job is over, and no error stands just before that."""
    end = end_line(segment)
    if end is None:
        return False
    since = min(segment.progress[-1].line, end) if segment.progress else end - _NEAR_LINES
    return not any(since < m.line < end and m.level == "error" and not m.survived for m in segment.transcript.messages)


def stopped_in_start_up(job: Job, segments: Sequence[Segment]) -> StartUp | None:
    """Where the output stops, if that is in the start-up and nothing has failed."""
    if job.finished or job.exits or any(segment.progress or segment.traces for segment in segments):
        return None
    if any(_is_trouble(*row) for segment in segments for row in segment.transcript):
        return None
    stages = [stage for segment in segments if (stage := _stage(segment) or _first_step(job, segment))]
    # NCCL_DEBUG_FILE's files, one for each process, end after the set-up in a healthy job too.
    is_whole_output = len(segments) == 1 and len(job.processes) != 1
    return next((stage for stage in stages if stage.stage != "first-collective" or is_whole_output), None)


def _stage(segment: Segment) -> StartUp | None:
    if any(endings.NCCL_FAILED.search(line.text) for line in segment.tail[-_NEAR_LINES:]):
        return None
    last = _last_line(segment)
    return next((StartUp(stage, last) for stage, mark in endings.START_UP.items() if mark.search(last.text)), None)


def _first_step(job: Job, segment: Segment) -> StartUp | None:
    is_distributed = len(job.processes) > 1 or (job.world_size or 0) > 1
    last = _last_line(segment)
    is_unmoved = is_distributed and endings.UNMOVED_BAR.search(last.text) and not _is_named_chore(last.text)
    return StartUp("first-step", last) if is_unmoved else None


def _is_named_chore(text: str) -> bool:
    return bool((bar := endings.CHORE.search(text)) and bar["name"])


def _last_line(segment: Segment) -> Evidence:
    return next((line for line in reversed(segment.tail) if not endings.INTERRUPTION.match(line.text)), Evidence())


def last_chore(segments: Sequence[Segment]) -> Chore | None:
    """The longest unfinished bar of data preparation among the job's last lines."""
    last = [line for s in segments for line in (*(progress.evidence for progress in s.progress[-1:]), *s.tail)]
    chores = [
        Chore((bar["name"] or "").strip(), 3600 * int(bar["hours"] or 0) + 60 * int(bar["minutes"]), line)
        for line in last
        if "%|" in line.text and (bar := endings.CHORE.search(line.text))
    ]
    return max(chores, key=lambda chore: (bool(chore.name), chore.seconds), default=None)
