"""The phrases from which rules and reports build their sentences about a hang."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from nccl_doctor.domain.frameworks import TORCH, framework_of
from nccl_doctor.facts.evidence import Evidence, SourceLine
from nccl_doctor.facts.hang import Call, Hang, Helper, Location, Mismatch, UnevenLoaders
from nccl_doctor.words import counted, rank_names

MAX_LOCATIONS = 4
_VERBS = {
    "collective": ("waits in", "wait in"),
    "rendezvous": ("waits in", "wait in"),
    "busy": ("is", "are"),
    "frozen": ("is suspended", "are suspended"),
    "leaving": ("is in destroy_process_group", "are in destroy_process_group"),
    "exited": ("has left", "have left"),
    "gone": ("has been killed", "have been killed"),
}


def group_locations(single: Iterable[Location]) -> tuple[Location, ...]:
    """Joins the ranks that are in one place. Those that wait come first, and then the larger groups."""
    together = defaultdict(list)
    for location in single:
        helper = location.helper and (location.helper.suspended, location.helper.at and location.helper.at.place)
        place = location.stage, location.at and location.at.place, helper
        together[location.activity, location.op, location.exit_code, location.working, place].append(location)
    joined = [
        replace(same[0], ranks=tuple(sorted({rank for location in same for rank in location.ranks})))
        for same in together.values()
    ]
    return tuple(sorted(joined, key=lambda location: (not location.waits, -len(location.ranks), location.ranks)))


def who(subject: Location | Call) -> str:
    """Such as `ranks 0, 1 and 3`."""
    if isinstance(subject, Location) and subject.processes and not subject.ranks:
        is_named = subject.processes == len(subject.pids) == 1
        return f"process {subject.pids[0]}" if is_named else counted(subject.processes, "process", "processes")
    return rank_names(subject.ranks) if subject.ranks else "another process"


def doing(location: Location) -> str:
    """Such as `wait in all_reduce at train.py:88`."""
    is_plural = max(len(location.ranks), location.processes) > 1
    if location.helper:
        return _awaiting(location, location.helper, is_plural)
    words = [_VERBS[location.activity][is_plural]]
    if location.exit_code is not None:
        words = [f"called exit({location.exit_code})"]
    elif location.waits:
        words.append(location.op or "a collective")
    elif location.stage:
        words.append(f"{'still ' if location.activity == 'busy' else ''}in stage {location.stage}")
    elif location.activity == "busy" and not location.at:
        words.append("busy elsewhere")
    elif location.activity == "busy" and location.at:
        return " ".join(filter(None, [*words, "busy" if location.working else "", _in_function(location.at)]))
    if location.at:
        words.append(f"at {location.at.place}")
    return " ".join(words)


def _in_function(at: SourceLine) -> str:
    return f"at {at.place}" if at.function.startswith("<") else f"in {at.function} at {at.place}"


def _awaiting(location: Location, helper: Helper, is_plural: bool) -> str:
    """Such as `waits at train.py:25 for its loader worker, which is in __getitem__ at data.py:15`."""
    verb, owner, its = ("wait", "their", "s, which are") if is_plural else ("waits", "its", ", which is")
    waits = f"{verb} at {location.at.place}" if location.at else verb
    if helper.suspended:
        return f"{waits} for {owner} {helper.kind}{its} suspended"
    if helper.at:
        return f"{waits} for {owner} {helper.kind}{its} {'busy ' if location.working else ''}{_in_function(helper.at)}"
    return f"{waits} for {owner} DataLoader"


def line(location: Location) -> SourceLine | None:
    """The line that holds the ranks up: their helper's, if they wait for one."""
    return location.helper.at if location.helper and location.helper.at else location.at


def evidence(location: Location) -> Evidence | None:
    at = line(location)
    quoted = location.dumped or (at.evidence if at else None)
    return replace(quoted, note=who(location)) if quoted else None


def main_locations(hang: Hang) -> tuple[Location, ...]:
    """A few of the locations, those of the absent ranks first."""
    return tuple(dict.fromkeys([*absent_locations(hang), *hang.locations]))[:MAX_LOCATIONS]


def absent_locations(hang: Hang) -> tuple[Location, ...]:
    if hang.from_stacks and any(location.waits for location in hang.locations):  # Their ranks may be unknown.
        return tuple(location for location in hang.locations if not location.waits)[: MAX_LOCATIONS - 1]
    absent = set(hang.absent)
    return tuple(location for location in hang.locations if absent.intersection(location.ranks))[: MAX_LOCATIONS - 1]


def whereabouts(hang: Hang) -> str | None:
    """Such as `ranks 0 and 1 wait in all_reduce at train.py:88; rank 2 is in load_batch at data.py:17`."""
    shown = main_locations(hang)
    clauses = [f"{who(location)} {doing(location)}" for location in hang.locations if location in shown]
    if len(shown) < len(hang.locations):
        clauses.append("others are elsewhere")
    return "; ".join(clauses) or None


def absent_whereabouts(hang: Hang) -> str | None:
    """Such as `rank 2 is in load_batch at data.py:17`."""
    return "; ".join(f"{who(location)} {doing(location)}" for location in absent_locations(hang)) or None


def call(hang: Hang) -> str:
    """Such as `all_reduce #4 of group 2 at train.py:70`."""
    words = [hang.op or ("a collective" if hang.seq is None else "collective")]
    if hang.seq is not None:
        words.append(f"#{hang.seq}")
    if hang.group:
        words.append(f"of group {hang.group}")
    if hang.place:
        words.append(f"at {hang.place.place}")
    return " ".join(words)


def who_waits(hang: Hang) -> str:
    """Such as `ranks 0, 1 and 3 wait in all_reduce #4 at train.py:70`."""
    ranks = rank_names(hang.waiting) if hang.waiting else "other ranks"
    return f"{ranks} {'waits' if len(hang.waiting) == 1 else 'wait'} in {call(hang)}"


def last_call(hang: Hang) -> str | None:
    """The last collective of the absent rank, such as `all_reduce at train.py:64`; None if several are absent."""
    if len(hang.absent) != 1 or not hang.absent_last_op:
        return None
    return f"{hang.absent_last_op} at {hang.absent_place.place}" if hang.absent_place else hang.absent_last_op


def victims(hang: Hang) -> tuple[int, ...]:
    return tuple(sorted({*hang.waiting, *hang.indirect}))


def lines(hang: Hang) -> tuple[Evidence, ...]:
    """The evidence: lines of the user's code where they are known, and then lines of logs and dumps."""
    return (*filter(None, map(evidence, main_locations(hang))), *hang.evidence)


def comparison(mismatch: Mismatch) -> str:
    """Such as `ranks 0 and 1 called all_reduce of 8 elements, but rank 2 called barrier at train.py:70`."""
    verb = {"count": "timed out in", "group": "first called"}.get(mismatch.differs_in, "called")
    return ", but ".join(
        f"{who(call)} {verb} {call.summary}" + (f" at {call.place.place}" if call.place else "")
        for call in mismatch.calls
    )


def batch_counts(loaders: UnevenLoaders) -> str:
    """Such as `The loader read at train.py:23 ends after 14 batches on rank 1, and after 16 on ranks 0 and 2`."""
    which = f"The loader read at {loaders.at.place}" if loaders.at else "A loader"
    longer = f"and after {loaders.most}" if loaders.most else "but has more"
    short = f"{counted(loaders.fewest, 'batch', 'batches')} on {rank_names(loaders.short)}"
    return f"{which} ends after {short}, {longer} on {rank_names(loaders.long)}"


def advice(loaders: UnevenLoaders) -> str:
    """How to even them out, in the terms of the framework that reads them."""
    framework = framework_of(loaders.at.callee or "") if loaders.at else None
    return (framework or TORCH).even_batches


FIELDS = {
    UnevenLoaders: (batch_counts, advice),
    Hang: (call, who_waits, last_call, victims, lines, whereabouts, absent_whereabouts, absent_locations),
    Location: (who, doing, evidence, line),
    Mismatch: (comparison,),
}
