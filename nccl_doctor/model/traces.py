"""Each rank's last `NCCL_DEBUG_SUBSYS=COLL` lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.domain.operations import WORLD, op_name
from nccl_doctor.facts.dumps import UNNAMED, Entry
from nccl_doctor.facts.log import Message
from nccl_doctor.model.history import History
from nccl_doctor.model.identity import RankTable

_TYPES = dict(
    enumerate(("int8", "uint8", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64", "bfloat16"))
)
_Trace = tuple[Message, re.Match[str]]
_INFO = len("NCCL INFO ")
MIN_LEADERS = 2
"""A log that merely stops often ends with one of two ranks a line ahead."""


def read_traces(traces: Sequence[Message], table: RankTable) -> History:
    history = History(snapshot=True)
    comm_ids = {(message.host, message.pid, init["comm"]): init["id"] for message, init in table.inits}
    world_ids = {init["id"] for _, init in table.world_inits.values()} - {None}
    tails: dict[tuple[str | None, int | None, str], list[_Trace]] = defaultdict(list)
    for message in traces:
        if line := lines.TRACE.regex.search(message.text, _INFO):
            tails[message.host, message.pid, line["comm"]].append((message, line))
    sizes = {key: lines.number(tail[0][1], "size") for key, tail in tails.items()}
    alike = Counter((key[:2], size) for key, size in sizes.items())
    calls: dict[str, dict[Hashable, Entry]] = defaultdict(dict)
    for position, (key, tail) in enumerate(tails.items()):
        comm_id, only_one = comm_ids.get(key), alike[key[:2], sizes[key]] == 1
        is_world = comm_id in world_ids or (not comm_id and only_one and sizes[key] == table.world_size)
        if comm_id or only_one:
            group, rank = WORLD if is_world else comm_id or f"{UNNAMED}{sizes[key]}", table.rank_of(tail[0][0])
            _record(history, group, -1 - position if rank is None else rank, _entries(tail, calls[group]))
    for message, init in table.inits:
        if init["id"] in history.issued and (rank := table.rank_of(message)) is not None:
            history.members[init["id"]] = {*history.members.get(init["id"], ()), rank}
    for group, reached in history.issued.items():
        _mark_leaders(history, group, reached)
    return history


def _entries(tail: Sequence[_Trace], calls: dict[Hashable, Entry]) -> list[Entry]:
    """The last line says where this rank stands. Of an earlier call, one line serves all the ranks that made it."""
    entries = []
    for message, line in tail:
        call = op, seq, count, dtype = line.group("op", "seq", "count", "type")
        entry = None if message is tail[-1][0] else calls.get(call)
        if entry is None:
            entry = Entry(int(seq, 16), op_name(op), int(count), _TYPES.get(int(dtype[:3])), evidence=message.evidence)
            calls.setdefault(call, entry)
        entries.append(entry)
    return entries


def _record(history: History, group: str, rank: int, entries: Sequence[Entry]) -> None:
    numbers = [entry.seq for entry in entries]
    distinct = len(set(numbers))
    if len(entries) > 1 and distinct == 1:
        return  # Recent releases count only the collectives that use the network.
    history.reached(group, rank, entries[-1].seq)
    history.last_entries[rank] = entries[-1]
    if entries[-1].evidence:
        history.alive[rank] = entries[-1].evidence
    for position, entry in enumerate(entries):
        # Grouped calls share a number, and the tail may begin in the middle of such a group.
        if numbers.count(entry.seq) == 1 and (position > 0 or distinct == len(entries)):
            history.record(group, rank, entry, pending=False)


def _mark_leaders(history: History, group: str, reached: dict[int, int]) -> None:
    """Records a wait if nearly all ranks end on one collective. A trace does not say what finished."""
    front = max(reached.values())
    leaders = [rank for rank, seq in reached.items() if seq == front]
    behind = len(reached) - len(leaders)
    if not group.startswith(UNNAMED) and 0 < behind <= max(1, len(reached) // 64) and len(leaders) >= MIN_LEADERS:
        for rank in leaders:
            entry = history.entries[group][front].get(rank)
            if entry and entry.op not in ("send", "recv"):
                history.record(group, rank, entry, pending=True)
