"""NCCL's RAS status, as text and as JSON."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.log import Message
from nccl_doctor.model import lines
from nccl_doctor.model.ledger import WORLD, Ledger, Op, op_name
from nccl_doctor.model.transcript import Found, Transcript
from nccl_doctor.sources.dumps.recorder import MAX_RANK, DumpError

_TEXT_LINES = (
    lines.RAS_START,
    lines.RAS_ROW,
    lines.RAS_COMM,
    lines.RAS_OP,
    lines.RAS_COUNT,
    lines.RAS_RANK,
    lines.RAS_MISSING,
)


@dataclass
class Communicator:
    counts: dict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """For each rank that answered, how many it launched of each collective."""
    missing: set[int] = field(default_factory=set)
    evidence: dict[int, Evidence] = field(default_factory=dict)


@dataclass
class Snapshot:
    file: str
    form: str
    """Text lists only what differs, so its counts compare only with other text."""
    communicators: dict[str, Communicator] = field(default_factory=dict)
    """By hash; WORLD for the one of all ranks. Ranks are global."""
    taken: str = ""


def mend_json(text: bytes) -> bytes:
    """NCCL 2.28.9 leaves out a comma in the entry of a missing rank."""
    return re.sub(rb'("nvml_dev": \d{1,6})(\s{1,40}"status")', rb"\1,\2", text) if b'"missing_ranks"' in text else text


def is_status(data: Any) -> bool:
    return isinstance(data, dict) and "communicators" in data and "nccl_version" in data


def read_json(file: str, data: Any) -> Snapshot:
    snapshot = Snapshot(file, "json", taken=str(data.get("timestamp"))[:40])
    try:
        everyone = [[*comm["ranks"], *comm.get("missing_ranks", ())] for comm in data["communicators"]]
        world = max(everyone, key=len, default=[])
        global_ranks = {_process(rank): int(rank["rank"]) for rank in world}
        if any(_process(rank) not in global_ranks for ranks in everyone for rank in ranks):
            global_ranks = {}
        for comm, ranks in zip(data["communicators"], everyone, strict=True):
            found = snapshot.communicators[WORLD if ranks is world and global_ranks else str(comm["hash"])] = (
                Communicator()
            )
            for entry in ranks:
                rank = global_ranks.setdefault(_process(entry), -1 - len(global_ranks))
                if rank >= MAX_RANK:
                    raise ValueError
                if "collective_counts" not in entry:
                    found.missing.add(rank)
                    continue
                launched = {name[:40]: int(count) for name, count in entry["collective_counts"].items() if count}
                found.counts[rank] = Counter({op_name(name): count for name, count in launched.items()})
                found.evidence[rank] = Evidence(file, None, f"rank {entry['rank']} has launched {json.dumps(launched)}")
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
        raise DumpError("is RAS status with fields of an unknown form") from None
    return snapshot


def _process(entry: Any) -> tuple[str, int, int]:
    return str(entry.get("host"))[:80], int(entry.get("pid", -1 - entry["rank"])), int(entry.get("cuda_dev", 0))


@dataclass
class _Block:
    """One `#0-0 (hash) MISMATCH` paragraph."""

    incomplete: bool = False
    op: str = "collective"
    tiers: list[tuple[str, int, int, list[int], Evidence]] = field(default_factory=list)
    """Collective, count, how many ranks have it, and those that are named."""


def read_text(said: Transcript) -> Iterator[Snapshot]:
    """Only the communicator of all ranks: text does not say which global ranks the others hold."""
    rows = said.with_any(*_TEXT_LINES) if said.has(lines.RAS_COMM) else []
    starts = [position for position, (_, found) in enumerate(rows) if lines.RAS_START in found]
    for start, end in zip([0, *starts], [*starts, len(rows)], strict=True):
        if world := _read_world(rows[start:end]):
            file = rows[start][0].file
            yield Snapshot(file, "text", {WORLD: world}, taken=f"{file}:{start}")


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
    for op in dict.fromkeys(tier[0] for tier in tiers):
        size = min(max(size, sum(tier[2] for tier in tiers if tier[0] == op) + len(world.missing)), MAX_RANK)
        _spread([tier for tier in tiers if tier[0] == op], size, world)
    if world.missing and not tiers:
        world.counts.update({rank: Counter() for rank in range(size) if rank not in world.missing})
    return world if world.counts else None


def _read_line(message: Message, found: Found, block: _Block, world: Communicator) -> None:
    named = found.get(lines.RAS_RANK)
    if kind := found.get(lines.RAS_OP):
        block.op = op_name(kind["op"])
    elif tier := found.get(lines.RAS_COUNT):
        ranks = [int(tier["rank"])] if tier["rank"] else []
        block.tiers.append((block.op, int(tier["count"] or 0), int(tier["many"] or 1), ranks, message.evidence))
    elif block.incomplete and (missing := found.get(lines.RAS_MISSING) or named):
        gone = lines.rank_list(missing[0].partition("--")[0])
        world.missing.update(gone)
        world.evidence.update(dict.fromkeys(gone, message.evidence))
    elif named and block.tiers:
        block.tiers[-1][3].append(int(named["rank"]))


def _spread(tiers: Sequence[tuple[str, int, int, list[int], Evidence]], size: int, world: Communicator) -> None:
    """Only the small tiers name their ranks; the rest are known if one tier is left for them."""
    named = {rank for tier in tiers for rank in tier[3]} | world.missing
    rest = [rank for rank in range(size) if rank not in named]
    unnamed = sum(not tier[3] for tier in tiers)
    for op, count, _, ranks, evidence in tiers:
        for rank in ranks or (rest if unnamed == 1 else ()):
            world.counts[rank][op] = count
            world.evidence.setdefault(rank, evidence)


def enter_snapshots(snapshots: Sequence[Snapshot]) -> Ledger:
    """A busy job's counts differ too. Only counts that stay the same show a hang."""
    same_form = [s for s in snapshots if s.form == "json"] or list(snapshots)
    distinct = list({snapshot.taken: snapshot for snapshot in same_form}.values())
    if not distinct:
        return Ledger()
    *earlier, last = sorted(distinct, key=lambda snapshot: snapshot.taken if snapshot.form == "json" else "")
    ledger = Ledger(snapshot=not earlier)
    if earlier and _counts(earlier[-1]) != _counts(last):
        return ledger
    for group, comm in last.communicators.items():
        _enter(group, comm, ledger)
    return ledger


def _counts(snapshot: Snapshot) -> dict[str, dict[int, Counter[str]]]:
    return {name: comm.counts for name, comm in snapshot.communicators.items()}


def _enter(group: str, comm: Communicator, ledger: Ledger) -> None:
    ledger.members[group] = comm.counts.keys() | comm.missing
    common = Counter[str]()
    for position, counts in enumerate(comm.counts.values()):
        common = common & counts if position else counts
    for rank, counts in comm.counts.items():
        evidence = comm.evidence.get(rank) or next(iter(comm.evidence.values()), Evidence())
        ledger.alive.setdefault(rank, evidence)
        ledger.fully_recorded.add(rank)
        ledger.reached(group, rank, counts.total())
        extra = counts - common
        if extra or comm.missing:
            name = next(iter(extra)) if len(extra) == 1 and "collective" not in extra else None
            ledger.record(group, rank, Op(common.total() + bool(extra), name, evidence=evidence), pending=True)
