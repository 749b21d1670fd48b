"""Ranks that wait for NCCL while they hold the GIL, as `torch.save` does. Their agents cannot say so, but RAS can."""

from collections.abc import Sequence
from dataclasses import replace

from nccl_doctor.facts.evidence import SourceLine
from nccl_doctor.facts.script import Script
from nccl_doctor.facts.watch import Position, Standstill

MAX_LINES_BACK = 10


def with_silent_waiters(
    parts: Sequence[Standstill], launched: Sequence[int], scripts: Sequence[Script]
) -> list[Standstill]:
    """Counts a silent rank as waiting if it has launched the collective that another is seen waiting in."""
    witness = next((p for part in parts for p in part.positions if _unfinished(p)), None)
    if witness is None or witness.rank is None or witness.rank >= len(launched):
        return list(parts)
    finished = launched[witness.rank] - _unfinished(witness)

    def corrected(position: Position) -> Position:
        is_silent = position.activity == "busy" and not position.fresh and not position.helper
        if not is_silent or position.rank not in range(len(launched)) or launched[position.rank or 0] <= finished:
            return position
        at = position.at and _call_before(position.at, scripts)
        waiting = replace(position, activity="collective", group=witness.group, seq=witness.seq, at=at, still=False)
        return replace(waiting, groups=witness.groups, calls=())  # Its own last report is out of date.

    return [replace(part, positions=tuple(map(corrected, part.positions))) for part in parts]


def is_silent_waiter(position: Position) -> bool:
    return position.waits and position.seq is not None and position.op is None


def _unfinished(position: Position) -> int:
    """How many collectives a rank has under way, if it waits in a group of all ranks and in no other."""
    whole = {group.name: group.count for group in position.groups if not group.members}
    pending = {call.group for call in position.calls if call.pending}
    if position.seq is None or position.group not in whole or pending != {position.group}:
        return 0
    return whole[position.group or ""] - position.seq + 1


def _call_before(blocked_at: SourceLine, scripts: Sequence[Script]) -> SourceLine:
    """NCCL's calls return at once. If `check` finds one just above that only some ranks make, that is the one."""
    last = blocked_at.line or 0
    found = (at for script in scripts for call in script.uneven_collectives for at in (call.at, call.via_at) if at)
    lines = {at.evidence.line or 0: at.code for at in found if at.evidence.file == blocked_at.file}
    line = max((line for line in lines if last - MAX_LINES_BACK <= line <= last), default=None)
    return replace(blocked_at, line=line, text=lines[line]) if line else blocked_at
