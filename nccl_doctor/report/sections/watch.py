"""What `run` and `scan --pid` saw: each process's CUDA state, and where the ranks stood."""

from collections.abc import Iterator

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.evidence import SourceLine
from nccl_doctor.facts.hang import Location
from nccl_doctor.facts.watch import Position, Watch, WatchedProcess
from nccl_doctor.model.hang_words import MAX_LOCATIONS, doing, who
from nccl_doctor.report.blocks import Block, Cell, Pairs, Section, Table
from nccl_doctor.words import rank_names

MAX_STACKS, MAX_FRAMES = 6, 12


def sections(facts: Facts) -> list[Section]:
    outcomes = tuple((watch.host, _outcome(watch)) for watch in facts.watches if watch.kind == "run")
    return [
        Section("The run", (Pairs(outcomes),), brief=True),
        *_locations(facts),
        Section("CUDA in each process", (_cuda_state(facts),), brief=True),
        Section("Variables that the job changed", (_changes(facts),), detail=True, brief=True),
        Section("Python stacks", _stacks(facts), detail=True),
    ]


def _outcome(watch: Watch) -> Cell:
    ranks = [process.rank for process in watch.ranks if process.rank is not None]
    names = f", {rank_names(ranks)}" if ranks else ""
    seconds = f"{watch.updated - watch.started:,.0f} s"
    if watch.exit_status is None:
        return Cell(f"{watch.program}{names}: still running when last seen, after {seconds}", "warn")
    text = f"{watch.program}{names}: exit status {watch.exit_status} after {seconds}"
    return Cell(text, "bad" if watch.exit_status else "good")


def _locations(facts: Facts) -> Iterator[Section]:
    """Lists where the ranks were, if they were in more places than the finding names."""
    hangs = [hang for job in facts.jobs for hang in job.watched]
    for hang in hangs:
        if len(hang.locations) > MAX_LOCATIONS:
            rows = tuple((who(location), doing(location)) for location in hang.locations)
            yield Section("Where the ranks were", (Pairs(rows),), brief=True)
    for watch in facts.watches:
        if watch.kind == "attach" and watch.standstill and not hangs:
            rows = tuple((_name(p), doing(Location((), p.activity, p.op, p.at))) for p in watch.standstill.positions)
            yield Section("Where the ranks are", (Pairs(rows),), brief=True)


def _name(position: Position) -> str:
    return f"process {position.pid}" if position.rank is None else f"rank {position.rank}"


def _place(line: SourceLine | None) -> str:
    return "" if line is None else line.place if line.exact else f"near {line.place}"


def _cuda_state(facts: Facts) -> Table:
    rows = tuple(
        _cuda_row(process, watch)
        for watch in facts.watches
        for process in sorted(watch.processes, key=lambda process: (process.rank is None, process.rank))
        if watch.kind != "run" or (process.driver_started and _matters(process, watch))
    )
    return Table(("Process", "Local rank", "Mask", "CUDA initialised", "Selected", "Contexts"), rows)


def _matters(process: WatchedProcess, watch: Watch) -> bool:
    """Launchers and helpers count the GPUs too."""
    involved = process.contexts or process.selections or process.changes or process.used_after_fork
    return process.rank is not None or not watch.ranks or bool(involved)


def _cuda_row(process: WatchedProcess, watch: Watch) -> tuple[str, ...]:
    started = "before its fork" if process.driver_inherited else _place(process.driver_at) or "yes"
    chosen = [f"{choice.index}{' (failed)' if choice.error else ''}" for choice in process.selections]
    if process.bound_device is not None and not chosen:
        chosen = [str(process.bound_device)]
    contexts = [f"cuda:{index}" for index in process.contexts]
    if watch.kind == "attach":  # From outside, CUDA's numbers are not known.
        contexts = [uuid[:12] for uuid in process.uuids]
    return (
        process.label,
        "" if process.local_rank is None else str(process.local_rank),
        "?" if process.mask_is_stale else repr(process.mask.value) if process.mask else "none",
        started if process.driver_started else "not yet" if watch.kind == "self" else "no context",
        ", ".join(chosen) or ("none" if watch.kind == "run" else ""),
        ", ".join(contexts) or "none",
    )


def _changes(facts: Facts) -> Table:
    rows = []
    for change in (change for watch in facts.watches for process in watch.processes for change in process.changes):
        text = f"{change.setting.name} removed" if change.removed else change.setting.text
        rows.append((_place(change.at), text, "after" if change.after_driver else "before"))
    return Table(("Line", "Change", "CUDA's start"), list(dict.fromkeys(rows)))


def _stacks(facts: Facts) -> tuple[Block, ...]:
    """Lists one stack for each place, with those of the ranks that do not wait first."""
    positions = [position for watch in facts.watches if watch.standstill for position in watch.standstill.positions]
    distinct: dict[object, Position] = {}
    for position in sorted(positions, key=lambda position: position.waits):
        if position.stack:
            distinct.setdefault(position.stack, position)
    blocks: list[Block] = []
    for position in list(distinct.values())[:MAX_STACKS]:
        frames = tuple((frame.place, frame.function) for frame in position.stack[-MAX_FRAMES:])
        blocks += [Cell(f"{_name(position).capitalize()}, innermost last", "strong"), Pairs(frames)]
    return tuple(blocks)
