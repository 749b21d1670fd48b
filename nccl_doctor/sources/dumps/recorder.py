"""Flight Recorder dumps, pickle and JSON, without torch."""

import math
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from nccl_doctor.domain.operations import WORLD, op_name
from nccl_doctor.facts.dumps import MAX_RANK, UNNAMED, Dump, Entry
from nccl_doctor.facts.evidence import Evidence, Frame, SourceLine, user_frame

KEPT_PER_GROUP = 64
"""Of the finished collectives. A mismatch that let so many more finish is not what hung the job."""
_NUMBERS = ("pg_id", "seq_id", "collective_seq_id", "p2p_seq_id")
_LAGGING = ("nccl2:", "nccl-lazy:")
_RANK_IN_NAME = re.compile(r"(\d{1,6})(?:\.(?:json|pkl|pickle|dump|bin|txt|log|gz|bz2|xz|zst))*$")


class DumpError(ValueError):
    """The message completes "The file ..."."""


def is_dump(data: Any) -> bool:
    if isinstance(data, list):  # torch 2.2
        return all(isinstance(entry, dict) and "profiling_name" in entry for entry in data[:1]) and bool(data)
    return isinstance(data, dict) and "version" in data and bool(data.keys() & {"entries", "pg_config", "pg_status"})


def read_dump(file: str, data: Any) -> Dump:
    if not is_dump(data):
        raise DumpError("is a pickle, but no Flight Recorder dump")
    named = _RANK_IN_NAME.search(file) or re.search(r"rank[-_]?(\d{1,6})(?!.*rank)", file)
    if named is None:
        raise DumpError("is a Flight Recorder dump, but its name does not end in the rank, which only the name tells")
    top = {"entries": data} if isinstance(data, list) else data
    dump = Dump(file, int(named[1]))
    try:
        version = top.get("comm_lib_version") or top.get("nccl_version")
        dump.nccl_version = version if isinstance(version, str) and re.fullmatch(r"[\d.]{3,20}", version) else None
        names = _read_groups(top.get("pg_config") or {}, dump)
        _read_entries(top.get("entries") or [], top.get("pg_status") or {}, names, dump)
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
        raise DumpError("is a Flight Recorder dump with fields of an unknown form") from None
    return dump


def _word(value: Any) -> str:
    if not isinstance(value, str | int):
        raise TypeError
    return str(value)[:300]


def _read_groups(config: Any, dump: Dump) -> dict[str, str]:
    """Returns the name under which the model knows each group."""
    names = {}
    for key, group in config.items():
        name = _word(key)
        names[name] = WORLD if group.get("desc") == "default_pg" else name
        listed = group.get("ranks") or ()
        ranks = map(int, re.findall(r"\d{1,6}", listed)) if isinstance(listed, str) else map(int, listed)
        if members := frozenset(rank for rank in ranks if 0 <= rank < MAX_RANK):
            dump.members[names[name]] = members
    return names


def _read_entries(entries: Any, status: Any, names: dict[str, str], dump: Dump) -> None:
    kept: dict[str, int] = {}
    timed = {entry.get("pg_id") for entry in entries[-KEPT_PER_GROUP:] if "duration_ms" in entry}
    for entry, batch in _newest_first(entries):
        named = entry.get("process_group")
        # Before torch 2.4 a group has only a number of this process's own, of which 0 is the world.
        local = _word(entry.get("pg_id", 0))
        group = names.get(_word(named[0]), _word(named[0])) if named else WORLD if local == "0" else UNNAMED + local
        unfinished = (batch or entry).get("state") != "completed" and not (entry.get("retired") and _is_gloo(entry))
        unfinished |= entry is entries[-1] and not _is_batch(entry) and _is_being_issued(entry, status.get(local))
        dump.lags |= _word(entry.get("profiling_name", "")).startswith(_LAGGING)
        kept[group] = kept.get(group, 0) + (not unfinished)
        if kept[group] <= KEPT_PER_GROUP:
            dump.entries.append(_read_entry(entry, group, unfinished, dump))
            if entry.get("pg_id") in timed and not dump.lags:
                dump.entries[-1][1].started = (batch or entry).get("state") != "scheduled"
            if batch:  # Its calls may differ by rank, and none of them waits for another.
                dump.entries[-1][1].op = "batch_isend_irecv" if entry.get("is_p2p") else "coalesced"
    dump.entries.reverse()


def _newest_first(entries: Any) -> Iterator[tuple[Any, Any]]:
    """Yields each call, with the entry that closes its batch if it has one. Only that entry is ever completed."""
    for _, together in groupby(reversed(entries), key=lambda entry: [entry.get(key) for key in _NUMBERS]):
        last, *earlier = together
        members = [entry for entry in earlier if not entry.get("retired")] if _is_batch(last) else []
        yield from ((entry, last) for entry in members) if members else [(last, None)]
        yield from ((entry, None) for entry in earlier[len(members) :])


def _is_being_issued(entry: Any, status: Any) -> bool:
    """Whether the rank is still inside the call, waiting for a peer to connect. torch calls that completed."""
    seq = entry.get("p2p_seq_id" if entry.get("is_p2p") else "collective_seq_id")
    return bool(status and seq) and not entry.get("retired") and int(status["last_enqueued_collective"]) < seq


def _is_batch(entry: Any) -> bool:
    return _word(entry.get("profiling_name", "")).endswith(":coalesced")


def _is_gloo(entry: Any) -> bool:
    return _word(entry.get("profiling_name", "")).startswith("gloo")


def _read_entry(entry: Any, group: str, unfinished: bool, dump: Dump) -> tuple[str, Entry, bool]:
    label = _word(entry.get("profiling_name", ""))
    seq = int(entry.get("collective_seq_id", entry.get("seq_id", 0)))
    if entry.get("is_p2p") or op_name(label) in ("send", "recv"):
        seq, group = int(entry.get("p2p_seq_id", seq)), _pair(label, group, dump)
    shapes = _shapes(entry.get("input_sizes"))
    # The list form of all_gather allows each rank a size of its own. The ranks must then agree on the outputs.
    if label.endswith(":all_gather") and len(set(map(math.prod, outputs := _shapes(entry.get("output_sizes"))))) > 1:
        shapes = outputs
    dtypes = entry.get("input_dtypes") or [None]
    stack = (entry.get("frames") or [])[:200]
    frames = tuple(Frame(_word(f["filename"]), int(f["line"]), _word(f["name"])) for f in reversed(stack))
    state = "not finished" if unfinished else "finished"
    caller = user_frame(tuple(frame for frame in frames if frame.file.endswith(".py")))
    call = Entry(
        seq=seq,
        op=op_name(label),
        elements=min(sum(map(math.prod, shapes)), 1 << 62) if shapes else None,
        dtype=dtypes[0] and _word(dtypes[0]),
        at=SourceLine(caller.file, caller.line, caller.function) if caller else None,
        evidence=Evidence(dump.file, None, f"rank {dump.rank}: {label} #{seq}, input sizes {shapes[:4]}, {state}"),
        timeout_ms=int(entry["timeout_ms"]) if entry.get("timeout_ms") else None,
    )
    return group, call, unfinished


def _shapes(sizes: Any) -> list[list[int]]:
    return [[int(size) for size in shape[:32]] for shape in sizes or ()]


def _pair(label: str, group: str, dump: Dump) -> str:
    """Names the group of a send or a receive. It waits for one peer, so the two are a group of their own."""
    ends = re.search(r"(\d{1,6}) ?(?:->|<-) ?(\d{1,6})", label)
    members = sorted(dump.members.get(group, ()))
    if ends is None or max(int(ends[1]), int(ends[2])) >= len(members):
        return f"{UNNAMED}{group} send/recv"
    pair = sorted(members[int(end)] for end in ends.groups())
    name = f"{UNNAMED}{group} {pair[0]}<->{pair[1]}"
    dump.members[name] = frozenset(pair)
    return name
