"""Reads NCCL's RAS status from a log's text, and turns statuses of any form into a history."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.domain.operations import WORLD, op_name
from nccl_doctor.facts.dumps import Communicator, Entry, RasStatus
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.hang import RasError
from nccl_doctor.facts.job import MAX_RANK
from nccl_doctor.facts.log import Message
from nccl_doctor.model.history import History
from nccl_doctor.model.transcript import Found, Transcript

MAX_ERRORS = 100


class _Tier(NamedTuple):
    """The ranks that have launched one number of a collective."""

    op: str
    launched: int
    size: int
    named: list[int]
    evidence: Evidence


@dataclass
class _Block:
    """One `#0-0 (hash) MISMATCH` paragraph."""

    incomplete: bool = False
    op: str = "collective"
    tiers: list[_Tier] = field(default_factory=list)


def read_text(transcript: Transcript) -> Iterator[RasStatus]:
    """Reads the communicator of all ranks. Text does not say which global ranks the others hold."""
    rows = transcript.with_any(*lines.RAS) if transcript.has(lines.RAS_COMM) else []
    starts = [position for position, (_, found) in enumerate(rows) if lines.RAS_START in found]
    for start, end in zip([0, *starts], [*starts, len(rows)], strict=True):
        if world := _read_world(rows[start:end]):
            file = rows[start][0].file
            yield RasStatus(file, "text", {WORLD: world}, taken=f"{file}:{start}")


def _read_world(rows: Sequence[tuple[Message, Found]]) -> Communicator | None:
    world, size, world_hash = Communicator(), 0, None
    block: _Block | None = None
    blocks = []
    for message, found in rows:
        if row := found.get(lines.RAS_ROW):
            size = int(row["size"])
            if int(row["total"]) > size:  # Several communicators of the largest size, so none is the world.
                return None
        elif header := found.get(lines.RAS_COMM):
            world_hash = world_hash or (header["hash"] if header["group"] == "0" else None)
            block = _Block(header["state"] == "INCOMPLETE") if header["hash"] == world_hash else None
            blocks += [block] if block else []
        elif block:
            _read_line(message, found, block, world)
    tiers = [tier for block in blocks for tier in block.tiers]
    for op in dict.fromkeys(tier.op for tier in tiers):
        size = min(max(size, sum(tier.size for tier in tiers if tier.op == op) + len(world.missing)), MAX_RANK)
        _assign_counts([tier for tier in tiers if tier.op == op], size, world)
    if world.missing and not tiers:
        world.counts.update({rank: Counter() for rank in range(size) if rank not in world.missing})
    return world if world.counts else None


def _read_line(message: Message, found: Found, block: _Block, world: Communicator) -> None:
    named = found.get(lines.RAS_RANK)
    if kind := found.get(lines.RAS_OP):
        block.op = op_name(kind["op"])
    elif tier := found.get(lines.RAS_COUNT):
        ranks = [int(tier["rank"])] if tier["rank"] else []
        block.tiers.append(_Tier(block.op, int(tier["count"] or 0), int(tier["many"] or 1), ranks, message.evidence))
    elif block.incomplete and (missing := found.get(lines.RAS_MISSING) or named):
        gone = lines.rank_list(missing[0].partition("--")[0])
        world.missing.update(gone)
        world.evidence.update(dict.fromkeys(gone, message.evidence))
    elif named and block.tiers:
        block.tiers[-1].named.append(int(named["rank"]))


def _assign_counts(tiers: Sequence[_Tier], size: int, world: Communicator) -> None:
    """Gives each rank its count. Only small tiers name their ranks; the rest are known if one tier is left."""
    named = {rank for tier in tiers for rank in tier.named} | world.missing
    rest = [rank for rank in range(size) if rank not in named]
    unnamed = sum(not tier.named for tier in tiers)
    for op, count, _, ranks, evidence in tiers:
        for rank in ranks or (rest if unnamed == 1 else ()):
            world.counts[rank][op] = count
            world.evidence.setdefault(rank, evidence)


def read_errors(transcript: Transcript, statuses: Sequence[RasStatus]) -> tuple[RasError, ...]:
    """The errors in RAS's text, its notices of dead peers, and those of the last status in JSON."""
    errors = list(max(statuses, key=lambda status: status.taken).errors) if statuses else []
    for message, found in transcript.with_any(lines.RAS_ERROR, lines.RAS_DEAD):
        line = found.get(lines.RAS_ERROR) or found[lines.RAS_DEAD]
        fields, rank = line.groupdict(), lines.number(line, "rank")
        ranks = () if rank is None else (rank,)
        count = int(line["many"] or 1)
        errors.append(RasError(fields.get("error", "dead"), ranks, count, fields.get("host"), message.evidence))
    return tuple(errors[:MAX_ERRORS])


def ras_history(snapshots: Sequence[RasStatus]) -> History:
    """The history of the last status. It is empty if the counts moved since the one before, as a busy job's do."""
    same_form = [s for s in snapshots if s.form == "json"] or list(snapshots)
    distinct = list({snapshot.taken: snapshot for snapshot in same_form}.values())
    if not distinct:
        return History()
    *earlier, last = sorted(distinct, key=lambda snapshot: snapshot.taken if snapshot.form == "json" else "")
    history = History(snapshot=not earlier)
    if earlier and _counts(earlier[-1]) != _counts(last):
        return history
    for group, comm in last.communicators.items():
        _add_communicator(group, comm, history)
    return history


def launched(history: History) -> tuple[int, ...]:
    """Adds up each rank's counts in the groups of all ranks. Empty unless every rank has answered."""
    everyone = set(range(len(history.members.get(WORLD, ()))))
    whole = [counts for counts in history.issued.values() if counts.keys() == everyone]
    return tuple(sum(counts[rank] for counts in whole) for rank in sorted(everyone)) if whole else ()


def _counts(snapshot: RasStatus) -> dict[str, dict[int, Counter[str]]]:
    return {name: comm.counts for name, comm in snapshot.communicators.items()}


def _add_communicator(group: str, comm: Communicator, history: History) -> None:
    history.members[group] = comm.counts.keys() | comm.missing
    common = Counter[str]()
    for position, counts in enumerate(comm.counts.values()):
        common = common & counts if position else counts
    for rank, counts in comm.counts.items():
        evidence = comm.evidence.get(rank) or next(iter(comm.evidence.values()), Evidence())
        history.alive.setdefault(rank, evidence)
        history.fully_recorded.add(rank)
        history.reached(group, rank, counts.total())
        extra = counts - common
        if extra or comm.missing:
            name = next(iter(extra)) if len(extra) == 1 and "collective" not in extra else None
            history.record(group, rank, Entry(common.total() + bool(extra), name, evidence=evidence), pending=True)
