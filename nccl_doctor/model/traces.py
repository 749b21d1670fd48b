"""Each rank's last `NCCL_DEBUG_SUBSYS=COLL` lines."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from nccl_doctor.facts.log import Message
from nccl_doctor.model import lines
from nccl_doctor.model.identity import Roster
from nccl_doctor.model.ledger import UNNAMED, WORLD, Ledger, Op, op_name

_TYPES = dict(
    enumerate(("int8", "uint8", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64", "bfloat16"))
)
MIN_WITNESSES = 2
"""A log that merely stops often ends with one of two ranks a line ahead."""


def read_traces(traces: Sequence[Message], roster: Roster) -> Ledger:
    ledger = Ledger(snapshot=True)
    comm_ids = {(message.host, message.pid, init["comm"]): init["id"] for message, init in roster.inits}
    world_ids = {init["id"] for _, init in roster.world_inits.values()} - {None}
    tails: dict[tuple[str | None, int | None, str], list[Op]] = defaultdict(list)
    sizes: dict[Hashable, int | None] = {}
    ranks: dict[Hashable, int] = {}
    for message in traces:
        if (line := lines.TRACE.regex.search(message.text)) is None:
            continue
        key = (message.host, message.pid, line["comm"])
        if key not in ranks:
            rank = roster.rank_of(message)
            ranks[key], sizes[key] = -1 - len(ranks) if rank is None else rank, lines.number(line, "size")
        op = Op(int(line["seq"], 16), op_name(line["op"]), int(line["count"]), _TYPES.get(int(line["type"][:3])))
        op.evidence = message.evidence
        tails[key].append(op)
    alike = Counter((key[:2], sizes[key]) for key in tails)
    for key, ops in tails.items():
        comm_id, only_one = comm_ids.get(key), alike[key[:2], sizes[key]] == 1
        is_world = comm_id in world_ids or (not comm_id and only_one and sizes[key] == roster.world_size)
        if comm_id or only_one:
            _record(ledger, WORLD if is_world else comm_id or f"{UNNAMED}{sizes[key]}", ranks[key], ops)
    for message, init in roster.inits:
        if init["id"] in ledger.issued and (rank := roster.rank_of(message)) is not None:
            ledger.members[init["id"]] = {*ledger.members.get(init["id"], ()), rank}
    for group, reached in ledger.issued.items():
        _mark_leaders(ledger, group, reached)
    return ledger


def _record(ledger: Ledger, group: str, rank: int, ops: Sequence[Op]) -> None:
    repeats = Counter(op.seq for op in ops)
    if len(ops) > 1 and len(repeats) == 1:
        return  # Recent releases count only the collectives that use the network.
    ledger.reached(group, rank, ops[-1].seq)
    ledger.last_ops[rank] = ops[-1]
    if ops[-1].evidence:
        ledger.alive[rank] = ops[-1].evidence
    for position, op in enumerate(ops):
        # Grouped calls share a number, and the tail may begin in the middle of such a group.
        if repeats[op.seq] == 1 and (position > 0 or len(repeats) == len(ops)):
            ledger.record(group, rank, op, pending=False)


def _mark_leaders(ledger: Ledger, group: str, reached: dict[int, int]) -> None:
    """A trace does not say what finished, so only this counts as a wait: nearly all ranks end on one collective."""
    front = max(reached.values())
    leaders = [rank for rank, seq in reached.items() if seq == front]
    behind = len(reached) - len(leaders)
    if not group.startswith(UNNAMED) and 0 < behind <= max(1, len(reached) // 64) and len(leaders) >= MIN_WITNESSES:
        for rank in leaders:
            op = ledger.ops[group][front].get(rank)
            if op and op.name not in ("send", "recv"):
                ledger.record(group, rank, op, pending=True)
