"""Flight Recorder dumps, pickle and JSON, without torch."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any, TypeVar

from nccl_doctor.domain.operations import WORLD, op_name
from nccl_doctor.facts.dumps import UNNAMED, Dump, Entry
from nccl_doctor.facts.evidence import Evidence, Frame, SourceLine
from nccl_doctor.facts.job import MAX_RANK

MALFORMED = (TypeError, ValueError, LookupError, AttributeError, OverflowError, RecursionError)
"""What reading a field of the wrong type or shape raises."""
KEPT_PER_GROUP, KEPT_AT_LEAST = 64, 8
"""Of the finished collectives. A mismatch that let so many more finish is not what hung the job."""
KEPT_IN_ALL = 4096
"""Of one group's finished collectives, over all dumps. The more ranks there are, the fewer each keeps."""
_T = TypeVar("_T")
_NUMBERS = ("pg_id", "seq_id", "collective_seq_id", "p2p_seq_id")
_LAGGING = ("nccl2:", "nccl-lazy:")
_RANK_IN_NAME = re.compile(r"(\d{1,6})(?:\.(?:json|pkl|pickle|dump|bin|txt|log|gz|bz2|xz|zst))*$")


class DumpError(ValueError):
    """The message completes "The file ..."."""


def is_dump(data: Any) -> bool:
    if isinstance(data, list):  # torch 2.2
        return all(isinstance(entry, dict) and "profiling_name" in entry for entry in data[:1]) and bool(data)
    return isinstance(data, dict) and "version" in data and bool(data.keys() & {"entries", "pg_config", "pg_status"})


def read_dump(file: str, data: Any, dumps: int = 1) -> Dump:
    """Reads the last entries of each group in one of so many dumps."""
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
        most = min(max(KEPT_IN_ALL // dumps, KEPT_AT_LEAST), KEPT_PER_GROUP)
        _read_entries(top.get("entries") or [], top.get("pg_status") or {}, names, dump, most)
    except MALFORMED:
        raise DumpError("is a Flight Recorder dump with fields of an unknown form") from None
    return dump


def _word(value: Any) -> str:
    if not isinstance(value, (str, int)):
        raise TypeError
    return str(value)[:300]


def _count(value: Any) -> int:
    number = int(value)
    if not -1 <= number < 1 << 64:
        raise ValueError
    return number


def _detail(read: Callable[[Any], _T], value: Any) -> _T | None:
    """Reads a field that a hang can be explained without. If it has an unknown form, the dump still counts."""
    try:
        return read(value) if value else None
    except MALFORMED:
        return None


def _read_groups(config: Any, dump: Dump) -> dict[str, str]:
    """Returns the name under which the model knows each group."""
    names = {}
    for key, group in config.items():
        name = _word(key)
        names[name] = WORLD if group.get("desc") == "default_pg" else name
        listed = group.get("ranks") or ()
        if members := _parse_ranks(listed) if isinstance(listed, str) else _ranks(listed):
            dump.members[names[name]] = members
    return names


@lru_cache(maxsize=32)
def _parse_ranks(listed: str) -> frozenset[int]:
    """Every dump of a job lists the whole world."""
    return _ranks(re.findall(r"\d{1,6}", listed))


def _ranks(listed: Iterable[Any]) -> frozenset[int]:
    return frozenset(rank for rank in map(int, listed) if 0 <= rank < MAX_RANK)


def _read_entries(entries: Any, status: Any, names: dict[str, str], dump: Dump, most: int) -> None:
    kept: dict[str, int] = {}
    timed = {entry.get("pg_id") for entry in entries[-KEPT_PER_GROUP:] if "duration_ms" in entry}
    # A group that is seldom used may have its last entry anywhere, so the others' old entries are passed over quickly.
    full: dict[Any, list[Any]] = {}
    wanted = (entry for entry in reversed(entries) if full.get(entry.get("pg_id")) != [entry.get("process_group")])
    for entry, batch in _calls(wanted):
        named = entry.get("process_group")
        # Before torch 2.4 a group has only a number of this process's own, of which 0 is the world.
        local = _word(entry.get("pg_id", 0))
        group = names.get(_word(named[0]), _word(named[0])) if named else WORLD if local == "0" else UNNAMED + local
        unfinished = (batch or entry).get("state") != "completed" and not (entry.get("retired") and _is_gloo(entry))
        unfinished |= entry is entries[-1] and not _is_batch(entry) and _is_being_issued(entry, status.get(local))
        dump.lags |= _word(entry.get("profiling_name", "")).startswith(_LAGGING)
        kept[group] = kept.get(group, 0) + (not unfinished)
        if kept[group] > most:
            full[entry.get("pg_id")] = [named and (tuple if isinstance(named, tuple) else list)(map(_word, named))]
            if names and len(full) >= len(status) and all(kept.get(name, 0) > most for name in names.values()):
                break
        else:
            dump.entries.append(_read_entry(entry, group, unfinished, dump))
            if entry.get("pg_id") in timed and not dump.lags:
                dump.entries[-1][1].started = (batch or entry).get("state") != "scheduled"
            if batch:  # Its calls may differ by rank, and none of them waits for another.
                dump.entries[-1][1].op = "batch_isend_irecv" if entry.get("is_p2p") else "coalesced"
    dump.entries.reverse()


def _calls(newest_first: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    """Yields each call, with the entry that closes its batch if it has one. Only that entry is ever completed."""
    for _, together in groupby(
        newest_first, key=lambda entry: [_word(number or 0) for number in map(entry.get, _NUMBERS)]
    ):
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
    seq = _count(entry.get("collective_seq_id", entry.get("seq_id", 0)))
    if entry.get("is_p2p") or op_name(label) in ("send", "recv"):
        seq, group = _count(entry.get("p2p_seq_id", seq)), _pair(label, group, dump)
    shapes = _detail(_shapes, entry.get("input_sizes")) or []
    # The list form of all_gather allows each rank a size of its own. The ranks must then agree on the outputs.
    if label.endswith(":all_gather"):
        outputs = _detail(_shapes, entry.get("output_sizes")) or []
        shapes = outputs if len(set(map(math.prod, outputs))) > 1 else shapes
    state = "not finished" if unfinished else "finished"
    call = Entry(
        seq=seq,
        op=op_name(label),
        elements=min(sum(map(math.prod, shapes)), 1 << 62) if shapes else None,
        dtype=_detail(_dtype, entry.get("input_dtypes")),
        at=_detail(_caller, entry.get("frames")),
        evidence=Evidence(dump.file, None, f"rank {dump.rank}: {label} #{seq}, input sizes {shapes[:4]}, {state}"),
        timeout_ms=_detail(_count, entry.get("timeout_ms")),
    )
    return group, call, unfinished


def _shapes(sizes: Any) -> list[list[int]]:
    if not all(isinstance(shape, (list, tuple)) for shape in sizes):
        raise TypeError
    return [list(map(_count, shape[:32])) for shape in sizes]


def _dtype(dtypes: Any) -> str | None:
    first = dtypes[0] if isinstance(dtypes, (list, tuple)) else None
    return first[:40] if first and isinstance(first, str) else None


def _caller(frames: Any) -> SourceLine | None:
    """Returns the innermost line of the job's own Python. torch lists a stack from the inside out."""
    for frame in frames[:200]:
        if _is_own_code(frame["filename"]):
            return _line(frame["filename"], _count(frame["line"]), _word(frame["name"]))
    return None


@lru_cache(maxsize=4096)
def _is_own_code(file: str) -> bool:
    return file.endswith(".py") and not Frame(file).is_library


@lru_cache(maxsize=4096)
def _line(file: str, line: int, function: str) -> SourceLine:
    return SourceLine(file[:300], line, function)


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
