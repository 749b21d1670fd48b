"""The ranks of a job as a grid, one character each."""

from collections import Counter
from collections.abc import Collection
from itertools import groupby
from typing import NamedTuple

from nccl_doctor.facts.job import MAX_RANK, Job, Process
from nccl_doctor.report.blocks import PICTURE_WIDTH, Cell, Pairs, Picture, Section, Tone
from nccl_doctor.report.layout import plain
from nccl_doctor.words import clip, rank_names

Line = tuple[str | Cell, ...]
ROW, GROUP, MAX_ROWS = 64, 16, 10
NUMBERED = 16  # Up to this many ranks, each has its number above it.
MAX_SQUARES = 4096


class State(NamedTuple):
    mark: str
    name: str
    tone: Tone


GUILTY = State("X", "guilty", "bad")
WAITING = State("w", "waiting", "warn")
FAILED = State("e", "failed", "warn")
STOPPED = State("s", "stopped", "dim")
FINISHED = State("+", "finished", "good")
SEEN = State(".", "end not seen", "dim")
SILENT = State("?", "silent", "dim")
STATES = (GUILTY, WAITING, FAILED, STOPPED, FINISHED, SEEN, SILENT)
REMARKS = {STOPPED: " (by the launcher)", SILENT: " (nothing in this input)"}


def grid(job: Job, guilty: Collection[int]) -> list[Section]:
    states = _states(job, guilty)
    kinds = set(states)
    if len(states) < 2 or kinds <= {SEEN, SILENT} or (len(kinds) == 1 and WAITING not in kinds):
        return []
    lines = _numbered(states) if len(states) <= NUMBERED else _rows(states)
    title = f"The {len(states):,} ranks" if job.world_size else f"The first {len(states):,} ranks (there may be more)"
    squares = tuple(Cell(state.name, state.tone) for state in states) if len(states) <= MAX_SQUARES else ()
    return [Section(title, (Picture(tuple(lines)), _legend(states)), glance=_glance(states), squares=squares)]


def _glance(states: list[State]) -> tuple[Picture, ...]:
    """Draws a small job with its legend beside it, and counts the ranks of a large one."""
    if len(states) > NUMBERED:
        counts = [f"{states.count(state):,} {state.name}" for state in STATES if state in states]
        return (Picture(((Cell(clip(f"{len(states):,} ranks: {', '.join(counts)}", PICTURE_WIDTH), "dim"),),)),)
    numbers, marks = _numbered(states)
    legend = Cell("    " + ", ".join(f"{state.mark} {state.name}" for state in STATES if state in states), "dim")
    if len(plain((*marks, legend))) <= PICTURE_WIDTH:
        return (Picture((numbers, (*marks, legend))),)
    return (Picture((numbers, marks, (legend,))),)


def _states(job: Job, guilty: Collection[int]) -> list[State]:
    known = {process.rank: _state(process) for process in job.processes if process.rank is not None}
    known.update(dict.fromkeys(guilty, GUILTY))
    size = max(job.world_size or 0, max(known, default=0) + 1)
    return [known.get(rank, SILENT) for rank in range(size if size <= MAX_RANK else 0)]


def _state(process: Process) -> State:
    if process.waiting:
        return WAITING
    if process.ending == "unknown":
        return FINISHED if process.progress == "finished" else SEEN
    return {"finished": FINISHED, "stopped": STOPPED}.get(process.ending, FAILED)


def _numbered(states: list[State]) -> list[Line]:
    numbers = Cell("rank" + "".join(f"{rank:>3}" for rank in range(len(states))), "dim")
    return [(numbers,), ("    ", *(Cell(f"{state.mark:>3}", state.tone) for state in states))]


def _rows(states: list[State]) -> list[Line]:
    """Rows of 64. Runs of rows that hold nothing rare are folded, so the odd rank stands out at any size."""
    rows = {start: states[start : start + ROW] for start in range(0, len(states), ROW)}
    drawn = set(rows) if len(rows) <= 4 else _unusual_rows(rows, Counter(states))
    margin = len(str(len(states) - 1))
    ruler = " ".join(f"+{offset}".ljust(GROUP) for offset in range(0, min(ROW, len(states)), GROUP))
    lines: list[Line] = [(Cell(" " * (margin + 2) + ruler.rstrip(), "dim"),)]
    for is_drawn, run in groupby(rows, drawn.__contains__):
        starts = list(run)
        if is_drawn:
            lines += [(Cell(f"{start:>{margin}}  ", "dim"), *_marks(rows[start])) for start in starts]
        else:
            folded = states[starts[0] : starts[-1] + ROW]
            text = f"{starts[0]:>{margin}}  to {starts[0] + len(folded) - 1}: {_tally(folded)}"
            lines.append((Cell(text, "dim"),))
    return lines


def _unusual_rows(rows: dict[int, list[State]], totals: Counter[State]) -> set[int]:
    kinds = {start: set(row) for start, row in rows.items()}
    mixed = [start for start in rows if len(kinds[start]) > 1 or GUILTY in kinds[start]]
    mixed.sort(key=lambda start: (GUILTY not in kinds[start], min(totals[state] for state in kinds[start])))
    return set(mixed[: MAX_ROWS if len(mixed) <= MAX_ROWS else MAX_ROWS // 2])


def _marks(row: list[State]) -> list[str | Cell]:
    cells: list[str | Cell] = []
    for start in range(0, len(row), GROUP):
        cells += [Cell(state.mark * len(list(run)), state.tone) for state, run in groupby(row[start : start + GROUP])]
        cells.append(" ")
    return cells[:-1]


def _tally(states: list[State]) -> str:
    counts = Counter(states).most_common()
    if len(counts) == 1:
        return f"all {counts[0][0].name}"
    parts = [f"{count:,} {state.name}" for state, count in counts[:2]]
    if rest := sum(count for _, count in counts[2:]):
        parts.append(f"{rest:,} other")
    return ", ".join(parts)


def _legend(states: list[State]) -> Pairs:
    rows = []
    for state in STATES:
        if ranks := [rank for rank, its in enumerate(states) if its is state]:
            total = f"{len(ranks):,} " if len(ranks) > NUMBERED else ""
            names = rank_names(ranks, 5).replace("ranks ", "ranks: " if total else "ranks ")
            rows.append((f"{state.mark} {state.name}", Cell(total + names + REMARKS.get(state, ""), state.tone)))
    return Pairs(tuple(rows))
