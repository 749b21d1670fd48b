"""Finds where a new run begins in a file to which several were appended."""

from collections.abc import Iterator, Sequence

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.facts.log import Message
from nccl_doctor.model.transcript import Found

NEW_RUN_SECONDS = 120
"""The launchers of one job's hosts start, and give up, within this time of each other."""
STARTS = (lines.RUN_START, lines.LAUNCHER_START, lines.WORK_START)
_LAST_WORDS = frozenset((lines.SUMMARY_CODE, lines.TOLD_TO_STOP, *lines.OTHER_EXITS))
Row = tuple[Message, Found]


def run_starts(rows: Sequence[Row]) -> Iterator[tuple[int, int]]:
    """Yields the position of each later run's first message, and the last line of the run before it.

    A run is new when a line that opens runs comes a second time, and the first run is visibly over.
    """
    opened: dict[str, Message] = {}
    ended_at: int | None = None
    worked = False
    last_trouble = next((n for n in reversed(range(len(rows))) if _is_trouble(*rows[n])), -1)
    for position, (message, found) in enumerate(rows):
        if found.keys().isdisjoint(STARTS):
            worked = worked or bool(opened and (message.exception or message.rank is not None or found))
            is_last_word = not _LAST_WORDS.isdisjoint(found) or _ended_the_program(message)
            ended_at = position + 1 if opened and is_last_word else ended_at
            continue
        kind = next(kind for kind in STARTS if kind in found)
        first = opened.get(found[kind][0])
        gap = message.time - first.time if first and first.time is not None and message.time is not None else None
        if first is None:
            is_new = False
        elif kind is lines.WORK_START:
            is_new = ended_at is not None and not any(lines.RESTARTING in found for _, found in rows[:position])
        elif gap is not None:
            is_new = gap > NEW_RUN_SECONDS if kind is lines.LAUNCHER_START else gap > 0 and worked
        else:
            # Each host's launcher prints it. But had the other hosts' files been joined, they would show the failure.
            is_new = worked if kind is lines.RUN_START else ended_at is not None and last_trouble < position
        if is_new:
            begins_late = kind is lines.WORK_START and ended_at is not None
            yield (ended_at, rows[ended_at - 1][0].line) if begins_late and ended_at else (position, message.line - 1)
            opened, ended_at, worked = {}, None, False
        worked = worked or kind is lines.WORK_START
        opened.setdefault(found[kind][0], message)


def starts_after_edits(rows: Sequence[Row]) -> Iterator[tuple[int, int]]:
    """Like `run_starts`, for runs that nothing announces: the script was changed between two tracebacks."""
    calls_main_at: dict[str, int | None] = {}
    ended = -1
    for position, (message, found) in enumerate(rows):
        if message.exception and (entry := _entry_line(message)):
            file, line = entry
            if calls_main_at.setdefault(file, line) != line:
                # A script that does not compile prints nothing before its error.
                start = position if line is None else ended + 1
                yield start, rows[start - 1][0].line
                calls_main_at = {file: line}
        if _is_trouble(message, found):
            ended = position


def _entry_line(message: Message) -> tuple[str, int | None] | None:
    """The script, and its line that calls `main`. A script that does not even compile has no such line."""
    frames = message.frames
    if frames and message.exception == "SyntaxError" and not frames[-1].function:
        return frames[-1].file, None
    calls_main = [frame.function for frame in frames[:2]] == ["<module>", "main"] and frames[0].file == frames[1].file
    return (frames[0].file, frames[0].line) if calls_main else None


def _ended_the_program(message: Message) -> bool:
    """An uncaught exception without a rank: that of a launcher, or of a job that has only one process."""
    return message.rank is None and message.frames[:1] != () and message.frames[0].function == "<module>"


def _is_trouble(message: Message, found: Found) -> bool:
    return bool(message.exception) or lines.FAILED in found or not _LAST_WORDS.isdisjoint(found)
