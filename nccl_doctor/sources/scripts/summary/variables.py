"""Facts about assignments to environment variables, and about forks: both turn on when CUDA starts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Literal

from nccl_doctor.domain.idioms import STARTS_CHILDREN
from nccl_doctor.domain.mask import read_mask
from nccl_doctor.domain.variables.catalogue import describe
from nccl_doctor.domain.versions import release
from nccl_doctor.facts.script import Assignment, ScriptFork
from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.conditions import may_run, must_run
from nccl_doctor.sources.scripts.source import Site, snippet
from nccl_doctor.sources.scripts.summary.worlds import Layout
from nccl_doctor.sources.scripts.terms import UNDECIDED, Point, Unknown
from nccl_doctor.sources.scripts.trace import (
    MASK,
    Collective,
    CudaCall,
    Event,
    GroupInit,
    Milestone,
    Process,
    Trace,
    Write,
)

Already = Literal["cuda", "communicator", "group"]
Then = Literal["gpu-work", "child", "new-group", "maybe-child"]


def _points(layout: Layout) -> Sequence[Point]:
    worlds = layout.worlds()
    return worlds[0].points if worlds else [{}]


def assignment(write: Write, trace: Trace, points: Sequence[Point] = ({},)) -> Assignment | None:
    """None for a variable that has nothing to do with GPUs or ranks."""
    values = [terms.evaluate(write.value, point) for point in points]
    value = values[0] if isinstance(values[0], str) else None
    if value == "" and terms.mentions(write.value, "option"):  # As in ${NAME:-}, which only passes a value on.
        value = None
    setting = describe(write.name, value)
    if setting.status == "unknown" or setting.owner == "other":
        return None
    is_mask = write.name == MASK
    mask = read_mask(value) if is_mask and value is not None else None
    is_raw = write.syntax == "python" and write.in_force and not isinstance(values[0], str | Unknown)
    is_raw = is_raw and not (values[0] is None and terms.mentions(write.value, "option"))
    numbers = [int(entry) for entry in mask.entries if entry.isdecimal()] if mask else []
    if write.stray_word and value is not None:
        mask = replace(read_mask(value), better_value=",".join(re.findall(r"\d+", f"{value} {write.stray_word}")))
    on_the_line = write.value_site if write.value_site and write.value_site.line == write.site.line else None
    return Assignment(
        setting=setting if setting.owner else replace(setting, value=None),  # The value could be a secret.
        mask=mask or (read_mask(",".join(re.findall(r"\d+", str(values[0])))) if is_mask and is_raw else None),
        at=write.site.snippet(),
        value_at=snippet(write.value_site, None if on_the_line else "the value is given here"),
        syntax=write.syntax,
        read_by_script=write.name in trace.names_read,
        not_text=type(values[0]).__name__.replace("ListConstant", "list") if is_raw else None,
        stray_word=write.stray_word,
        allocated_gpus=write.allocated_gpus if is_mask else None,
        highest_gpu=max(numbers, default=None),
        lost=write.lost,
        exported=write.exported,
        per_rank=terms.varies(write.value),
        job_at=snippet(write.job_site, "this command does not get it") if write.lost else None,
    )


def assignments(layout: Layout, trace: Trace) -> Iterator[Assignment]:
    events = layout.process.events
    for position, write in enumerate(events):
        if not isinstance(write, Write):
            continue
        points = [point for point in _points(layout) if may_run(write.path, point)]
        if not points or (fact := assignment(write, trace, points)) is None:
            continue
        if write.in_force and (read := _already_read(write, events[:position], points, fact)):
            kind, site = read
            note = {"cuda": "CUDA was initialised here", "group": "the process group was made here"}
            fact = replace(
                fact,
                already=kind,
                repeats=any(event.site == write.site for event in events[:position]),
                already_at=site.snippet(note.get(kind, "NCCL read its settings here")),
                then=_then(write, events[position + 1 :], layout.process),
            )
        yield fact


def _already_read(
    write: Write, earlier: list[Event], points: Sequence[Point], fact: Assignment
) -> tuple[Already, Site] | None:
    def happened(event: Event) -> bool:
        return any(must_run(event.path, point, write.path) for point in points)

    def changes(old: object) -> bool:
        same = [
            terms.evaluate(old, p) is not UNDECIDED and terms.evaluate(old, p) == terms.evaluate(write.value, p)
            for p in points
        ]
        return terms.bare(old) != terms.bare(write.value) and not all(same)

    if write.name == MASK:
        first = next((event for event in earlier if isinstance(event, CudaCall) and happened(event)), None)
        before = [event for event in earlier if isinstance(event, Write) and event.site == write.site]
        if before and not all(
            terms.is_constant(e.value) or isinstance(terms.bare(e.value), Unknown) for e in (*before, write)
        ):
            return None  # A helper that is called again most likely works out the same mask.
        names = map(terms.name_of, terms.parts(write.value))
        is_restored = any(name.endswith("_VISIBLE_DEVICES") for name in names) and not terms.varies(write.value)
        return ("cuda", first.site) if first and changes(first.mask) and not is_restored else None
    if fact.setting.owner not in ("nccl", "torch") or "NCCL_" not in write.name or not changes(write.old):
        return None
    ends = [index for index, event in enumerate(earlier) if isinstance(event, Milestone) and event.kind == "destroy"]
    earlier = earlier[ends[-1] :] if ends else earlier
    group = next((e for e in earlier if isinstance(e, GroupInit) and uses_nccl(e) and happened(e)), None)
    if group is None:  # A framework may have made the group, which a collective then shows.
        is_unseen = not ends and not any(isinstance(event, GroupInit) for event in earlier)
        on_gpu = any(isinstance(event, CudaCall) and happened(event) for event in earlier)
        used = (e for e in earlier if isinstance(e, Collective) and e.connects and e.members is None and happened(e))
        return ("communicator", first_use.site) if is_unseen and on_gpu and (first_use := next(used, None)) else None
    if fact.setting.owner == "torch":  # ProcessGroupNCCL reads these as it is made.
        return "group", group.site
    after = earlier[earlier.index(group) :]
    first_use = next((e for e in after if isinstance(e, Collective) and e.connects and happened(e)), None)
    connected = (
        group if group.eager or binds_itself(group) else first_use if first_use and first_use.members is None else None
    )
    return ("communicator", connected.site) if connected else None


def uses_nccl(group: GroupInit) -> bool | None:
    backend = terms.evaluate(group.backend, {})
    return None if backend is UNDECIDED else backend is None or "nccl" in str(backend).lower()


def binds_itself(group: GroupInit) -> bool:
    """From torch 2.15 an NCCL group picks its GPU by LOCAL_RANK, and connects, inside init_process_group."""
    return "legacy" not in str(terms.evaluate(group.backend, {})) and release(installed_torch() or "") >= (2, 15)


@cache
def installed_torch() -> str | None:
    """The version beside the doctor, read without importing it."""
    from importlib import metadata

    return next((found.version for found in metadata.distributions(name="torch")), None)


def _then(write: Write, later: list[Event], process: Process) -> Then | None:
    for event in later:
        if isinstance(event, Milestone) and event.kind == "child":
            return "child"
        if write.name != MASK:
            if isinstance(event, GroupInit) or (isinstance(event, Milestone) and event.kind == "new-group"):
                return "new-group"
        elif isinstance(event, CudaCall):
            return "gpu-work"
        elif isinstance(event, Write) and event.name == MASK and event.site != write.site:
            return "maybe-child"
    if write.name != MASK and any(isinstance(event, Collective) for event in later):
        return "gpu-work"
    return "maybe-child" if not process.whole or STARTS_CHILDREN.search(write.site.source.text) else None


def fork(layout: Layout) -> ScriptFork | None:
    child, parent = layout.process, layout.process.parent
    if parent is None or child.forked_after is None or child.site is None:
        return None

    def first(events: list[Event], in_child: bool) -> Event | None:
        calls = [event for event in events if isinstance(event, CudaCall) and (event.needs_context or not in_child)]
        return next((c for c in calls if any(must_run(c.path, point, child.born) for point in _points(layout))), None)

    before, after = first(parent.events[: child.forked_after], False), first(child.events, True)
    if before is None or after is None:
        return None
    return ScriptFork(
        child.how,
        child.site.snippet(),
        before.site.snippet("CUDA was initialised here, in the parent"),
        after.site.snippet("the child uses CUDA here"),
        child.by_default,
        assumed=any(not terms.evaluate(condition, {}) for condition in child.born[-1:]),
    )
