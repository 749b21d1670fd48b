"""Why the ranks of a watched job went different ways: loaders of unequal length, or a call that only some made."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from nccl_doctor.domain.frameworks import DEFERRED_LOG, RAY_BARRIER, TORCH, TRAINING_STEPS, collective_of, framework_of
from nccl_doctor.domain.inner_calls import inner_call
from nccl_doctor.domain.operations import DDP_SYNC
from nccl_doctor.facts.evidence import Evidence, SourceLine
from nccl_doctor.facts.hang import Hang, LoneCall, UnevenLoaders
from nccl_doctor.facts.script import Script, UnevenCollective
from nccl_doctor.facts.snippet import Snippet
from nccl_doctor.facts.watch import Loader, Position
from nccl_doctor.model.watch_endings import Processes

Site = tuple[str, str | None]
"""A line, with the call that it makes: all of a Lightning job may run under one `trainer.fit`."""
Branches = Mapping[str, Snippet | None]
"""By the place of a collective that `check` finds only some ranks to reach: the line of the condition."""
_LINES_OF_A_STEP = 15


def branches_in(scripts: Sequence[Script]) -> Branches:
    calls = (call for script in scripts for call in script.uneven_collectives)
    return {place: call.branch_at for call in calls for place in _places(call)}


def _places(call: UnevenCollective) -> set[str]:
    return {at.place for at in (call.at, call.via_at) if at}


def agreeing(script: Script, hang: Hang | None) -> Script:
    """The script without the suspect collectives that the job does not bear out: all but the lone call."""
    seen = hang.lone_call.at.place if hang and hang.lone_call and hang.lone_call.at else None
    return replace(
        script, uneven_collectives=tuple(call for call in script.uneven_collectives if seen in _places(call))
    )


def at_deferred_line(position: Position, processes: Processes) -> Position:
    """Moves a reduction that Lightning makes at an epoch's end to the `self.log` that not every rank has called."""
    own = processes[position.rank].deferred if position.rank in processes else ()
    names = [{call.name for call in process.deferred} for process in processes.values()]
    line = next((call.at for call in own if not all(call.name in others for others in names)), None)

    def moved(at: SourceLine | None) -> SourceLine | None:
        return line if line and at and (at.callee or "").endswith(f".{DEFERRED_LOG}") else at

    return replace(position, at=moved(position.at), calls=tuple(replace(c, at=moved(c.at)) for c in position.calls))


def uneven_loaders(processes: Processes) -> UnevenLoaders | None:
    """A loader that ends sooner on some ranks, while a rank with more batches is still reading it."""
    by_site: dict[int, dict[int, Loader]] = defaultdict(dict)
    for process in processes.values():
        for loader in process.loaders:
            by_site[loader.site][process.rank or 0] = loader
    for loaders in by_site.values():
        fewest = min((loader.batches for loader in loaders.values() if loader.complete), default=None)
        longer = {rank: loader for rank, loader in loaders.items() if fewest is not None and loader.batches > fewest}
        if fewest is not None and any(loader.in_use for loader in longer.values()):
            short = sorted(rank for rank, loader in loaders.items() if loader.complete and loader.batches == fewest)
            most = max(longer.values(), key=lambda loader: loader.batches)
            length = most.batches if most.complete else None
            return UnevenLoaders(tuple(short), fewest, tuple(sorted(longer)), length, most.at)
    return None


def skipping_ranks(positions: Mapping[int, Position], processes: Processes, branches: Branches) -> tuple[int, ...]:
    """Ranks that have asked for more batches than those that wait in a backward pass, and so left that pass out."""
    waiting = [processes[rank] for rank, p in positions.items() if rank in processes and p.fresh and _in_backward(p)]
    asked = {loader.site: loader.asked for process in waiting for loader in process.loaders if loader.in_use}
    others = (process for process in processes.values() if process not in waiting)
    ahead = (p for p in others if any(loader.asked > asked.get(loader.site, loader.asked) for loader in p.loaders))
    found = tuple(sorted(process.rank or 0 for process in ahead))
    return found or _past_a_branch(positions, branches) or _back_in_forward(positions)


def _past_a_branch(positions: Mapping[int, Position], branches: Branches) -> tuple[int, ...]:
    """The ranks that are not in a backward pass which `check` finds that a rank can skip."""
    if not any(_in_backward(p) and p.at and p.at.place in branches for p in positions.values()):
        return ()
    return tuple(sorted(rank for rank, position in positions.items() if not _in_backward(position)))


def _back_in_forward(positions: Mapping[int, Position]) -> tuple[int, ...]:
    """Without a record or a loader: ranks that wait in DDP's forward pass, just above the others' backward pass."""
    backward = next((p.at for p in positions.values() if _in_backward(p) and not p.calls), None)

    def is_just_above(at: SourceLine | None) -> bool:
        if at is None or backward is None or (at.file, at.function) != (backward.file, backward.function):
            return False
        return 0 < (backward.line or 0) - (at.line or 0) <= _LINES_OF_A_STEP

    return tuple(sorted(rank for rank, p in positions.items() if p.op == DDP_SYNC and is_just_above(p.at)))


def _in_backward(position: Position) -> bool:
    """On a GPU, the backward pass issues its collectives from a thread that has no Python stack."""
    has_no_line = any(c.pending and not c.at for c in position.calls) and any(call.at for call in position.calls)
    in_stack = position.op == "backward" or any(frame.function == "backward" for frame in position.stack)
    return position.waits and (has_no_line or in_stack)


def lone_call(hang: Hang, positions: Mapping[int, Position], branches: Branches) -> LoneCall | None:
    """The call that some ranks made and the rest never did. `check` or the table of frameworks must know it."""
    reached: dict[Site, set[int]] = defaultdict(set)
    for rank, position in positions.items():
        for line in (position.at if position.waits else None, *(call.at for call in position.calls)):
            if line:
                reached[_site(line)].add(rank)
    calls = [_described(op, at, reached[_site(at)], branches) for op, at in _suspects(hang, positions, branches)]
    some = [call for call in calls if 0 < len(call.ranks) < len(positions)]
    unproven = [c for c in some if c.framework and not (hang.skipped or _is_routine(c, positions))]
    known = [call for call in some if call.branch_at] or unproven
    # A plain barrier is more often what the other ranks went on to.
    return min(known, key=lambda call: (len(call.ranks), call.op == "barrier", call.ranks), default=None)


def _site(line: SourceLine) -> Site:
    return line.place, line.callee


def _described(op: str | None, at: SourceLine, ranks: set[int], branches: Branches) -> LoneCall:
    branch = branches.get(at.place)
    branch_at = Evidence(branch.evidence.file, branch.evidence.line, branch.code) if branch else None
    call = LoneCall(tuple(sorted(ranks)), op, at, branch_at=branch_at)
    module, _, function = (at.callee or "").rpartition(".")
    if inner := inner_call(module, function):
        return replace(call, framework=inner.title, advice=inner.advice)
    framework, row = framework_of(module), collective_of(module, function)
    if framework is None or row is None or framework is TORCH or function in TRAINING_STEPS:
        return call
    # Lightning puts a barrier before its all_reduce, which would mean nothing to the user.
    op = row.op if op in (None, "barrier", RAY_BARRIER) else op
    return replace(call, op=op, framework=framework.title, advice=row.advice, is_first=framework.is_first)


def _suspects(
    hang: Hang, positions: Mapping[int, Position], branches: Branches
) -> Iterator[tuple[str | None, SourceLine]]:
    """The calls at which the ranks part. An earlier one may have been paired with the others' next, unnoticed."""
    yield from ((call.op, call.at) for call in (hang.mismatch.calls if hang.mismatch else ()) if call.at)
    for position in positions.values():
        if position.waits and position.at:
            yield position.op, position.at
        yield from ((call.op, call.at) for call in position.calls if call.at and call.at.place in branches)


def _is_routine(lone: LoneCall, positions: Mapping[int, Position]) -> bool:
    """Whether a rank has come back to this line, so that the others must have joined it before."""
    for position in positions.values():
        sites = [_site(call.at) for call in position.calls if call.at]
        if lone.at and sum(site == _site(lone.at) for site, _ in groupby(sites)) > 1:
            return True
    return False
