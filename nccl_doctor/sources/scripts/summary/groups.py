"""Facts about the ranks and the world size that init_process_group is given."""

import re
from collections.abc import Iterator
from dataclasses import replace

from nccl_doctor.domain import cuda_calls
from nccl_doctor.domain.launchers import is_loopback
from nccl_doctor.facts.script import ScriptGroup, TaskCount, UnboundGroup
from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.conditions import holds, may_run, must_run
from nccl_doctor.sources.scripts.source import snippet
from nccl_doctor.sources.scripts.summary.variables import binds_itself, uses_nccl
from nccl_doctor.sources.scripts.summary.worlds import Layout, World
from nccl_doctor.sources.scripts.terms import DEFAULT_DEVICE, LOCAL, UNDECIDED, WORKER
from nccl_doctor.sources.scripts.trace import MASK, Collective, DeviceUse, Event, GroupInit, Milestone, Trace

_SETS_MASK = re.compile(rf"{MASK}\W*=")


def groups(layout: Layout) -> Iterator[ScriptGroup]:
    worlds = layout.worlds()
    for group in layout.groups:
        if not worlds or not any(may_run(group.path, point) for point in worlds[-1].points):
            continue
        address = terms.evaluate(group.address, {}, defaults=bool(layout.start.launcher and layout.start.multi_node))
        # A fixed localhost is what shows that a job stays on one machine, unless its ranks count machines.
        counts_machines = (
            terms.mentions(group.rank, "node")
            or terms.mentions(group.world, "nodes")
            or (layout.offset_rank is not None and layout.multi_node)
        )
        fact = ScriptGroup(
            at=group.site.snippet(),
            rank_at=snippet(group.rank_site),
            world_at=snippet(group.world_site),
            launch_at=layout.launch_at,
            spawned=layout.is_child,
            processes=layout.per_node and layout.per_node * (layout.nodes or 1),
            nodes=layout.nodes,
            multi_node=True if counts_machines else layout.multi_node,
            rank_is_local=terms.bare(group.rank) == (WORKER if layout.is_child else LOCAL),
            loopback=address if is_loopback(address) and terms.evaluate(group.world, {}, False) != 1 else None,
            master_at=snippet(group.address_site),
            assumed=any(terms.mentions(value, "option") for value in (group.world, layout.process.count)),
        )
        results = [_numbers(fact, layout, group, world) for world in worlds if _applies(layout, group, world)]
        if len(results) == len(worlds) and all(map(_is_inconsistent, results)):
            has_one_size = len({result.world_size for result in results}) == 1
            fact = results[0] if has_one_size else replace(results[0], world_size=None)
        yield fact


def _is_inconsistent(fact: ScriptGroup) -> bool:
    return fact.repeated_rank is not None or fact.rank_too_high is not None or fact.too_few


def _applies(layout: Layout, group: GroupInit, world: World) -> bool:
    """Whether all these processes make this call, and mean to join one group with it."""
    process = layout.process
    is_plural = process.count is not None if layout.is_child else process.start.launcher not in (None, "python")
    if not is_plural and not (terms.varies(group.rank) or process.reads_local_rank or terms.is_constant(group.rank)):
        return False
    if layout.is_child and process.count is None:
        return False
    has_own_store = terms.varies(group.port) or (
        layout.is_child and group.port is not None and terms.evaluate(group.port, {}) is UNDECIDED and group.world == 1
    )
    return not has_own_store and all(must_run(group.path, point, process.born) for point in world.points)


def _numbers(fact: ScriptGroup, layout: Layout, group: GroupInit, world: World) -> ScriptGroup:
    process = layout.process
    is_plural = layout.is_child or process.start.launcher not in (None, "python")
    size_is_known = layout.per_node is not None or terms.mentions(process.count, "gpus")
    points, given = world.points, terms.bare(group.rank)
    if is_plural and not terms.varies(given):  # A rank option that nothing here sets is one default for them all.
        points = tuple({key: value for key, value in point.items() if key != given} for point in points)
    ranks = [terms.evaluate(group.rank, point) for point in points]
    size = terms.evaluate(group.world, points[0])
    # The user is expected to override a default such as --world-size 1; but --nodes never counts processes.
    is_default = terms.mentions(group.world, "option") and terms.bare(group.world) != terms.bare(process.count)
    is_default = is_default and not (terms.is_op(group.world, "option") and "node" in group.world.args[0])
    spans_machines = layout.offset_rank is not None and layout.start.multi_node is None
    if type(size) is not int or size < 1 or (is_default and (size == 1 or spans_machines)):
        size = None
    fact = replace(fact, world_size=size)
    if any(type(rank) is not int or rank < 0 for rank in ranks):
        return fact
    is_meant_for_many = is_plural or (process.reads_local_rank and size != 1) or terms.varies(group.rank)
    repeated = next((rank for rank in ranks if ranks.count(rank) > 1), None) if is_meant_for_many else None
    if not is_plural and not terms.varies(group.rank) and not terms.is_constant(group.rank):
        return fact
    too_high = max(ranks) if size is not None and max(ranks) >= size else None
    total = world.nodes * world.per_node
    is_local = is_loopback(terms.evaluate(group.address, {})) or terms.bare(group.rank) == WORKER
    stays_here = layout.nodes is not None and (not layout.is_child or layout.start.nodes or is_local)
    too_few = bool(is_plural and size_is_known and stays_here and size is not None and size > total)
    if too_few and layout.is_child and process.parent and process.parent.group:  # The parent is a rank too.
        too_few = False
    return replace(fact, repeated_rank=repeated, rank_too_high=too_high, too_few=too_few)


def unbound(layout: Layout, trace: Trace) -> UnboundGroup | None:
    """An NCCL group whose ranks never select a GPU."""
    process, group, script = layout.process, next(iter(layout.groups), None), trace.source.text
    if group is None or group.eager or process.cut_short or layout.per_node == 1:
        return None
    if uses_nccl(group) is False or MASK in process.env or not (uses_nccl(group) or re.search("nccl|cuda", script)):
        return None
    uses = [event for event in process.events if isinstance(event, DeviceUse)]
    later = next((use for use in uses if use.selects), None)
    texts = [script, *(source.text for source in trace.sources.values() if process.whole)]
    if _SETS_MASK.search(script) or (not later and (process.surely_set_up or "set_device" in "".join(texts))):
        return None
    around = "".join(group.site.source.lines[max(group.site.line - 20, 0) : group.site.line + 20])
    names_own_gpu = any(terms.varies(use.index) for use in uses) or "local_rank" in around.lower()
    if not (names_own_gpu or process.reads_local_rank or "% torch.cuda" in script):
        return None  # Each process may be shown one GPU.
    until = process.events.index(later) if later else None
    events = [e for e in process.events[:until] if all(holds(test, group.path) is not False for test in e.path)]
    used_at = snippet(next((e.site for e in events if _uses_current(e, group)), None), "this uses the current GPU")
    # Few jobs get by without the current GPU, so code that is not seen is taken to use it.
    may_use = cuda_calls.USES_CURRENT.search(script) or (names_own_gpu and (process.calls_unseen or not process.whole))
    if used_at is None and (later or binds_itself(group) or not may_use):
        return None
    local = process.index_name or 'int(os.environ["LOCAL_RANK"])'
    return UnboundGroup(
        group.site.snippet(),
        used_at,
        snippet(later.call_site if later else None, "the GPU is selected only here"),
        local,
        not (process.whole or later),
    )


def _uses_current(event: Event, group: GroupInit) -> bool:
    if isinstance(event, Collective):  # Without a device, a barrier has to guess one.
        return event.op == "barrier" and "barrier()" in event.site.text and not binds_itself(group)
    if isinstance(event, DeviceUse):
        return bool(event.index == DEFAULT_DEVICE)
    return isinstance(event, Milestone) and event.kind == "current-device"


def task_counts(layout: Layout) -> Iterator[TaskCount]:
    """Under srun, Lightning starts no processes of its own, and counts on one task for each device."""
    start, launch = layout.start, layout.start.launch
    if start.launcher != "srun" or launch is None or "SLURM_JOB_NAME" in start.env:
        return
    slurm = {"nproc": (start.per_node, launch.per_launcher_at), "nnodes": (start.nodes, launch.started_at)}
    for quantity, (value, site) in layout.process.expected.items():
        expected, (started, asked_at) = terms.evaluate(value, {}), slurm[quantity]
        if type(expected) is int and started and 0 < expected != started and "SLURM" not in site.source.text:
            at = site.snippet("the number that the program counts on")
            yield TaskCount(
                quantity == "nnodes", expected, started, at, asked_at or launch.at, not terms.is_constant(value)
            )
