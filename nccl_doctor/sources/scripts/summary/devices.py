"""Facts about which GPU each process picks."""

import re
from collections.abc import Iterator
from dataclasses import replace

from nccl_doctor.domain.idioms import says_gpus_are_assigned
from nccl_doctor.domain.keywords import names_rank
from nccl_doctor.domain.mask import read_mask
from nccl_doctor.facts.script import DeviceChoice, IndexKind, RankArgument
from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.conditions import Path, may_run, must_run, narrow
from nccl_doctor.sources.scripts.python.libraries.frameworks import GROUP_RANK
from nccl_doctor.sources.scripts.python.libraries.options import RANK_OPTION
from nccl_doctor.sources.scripts.source import Site, snippet
from nccl_doctor.sources.scripts.summary.variables import uses_nccl
from nccl_doctor.sources.scripts.summary.worlds import MANY_NODES, Layout, World
from nccl_doctor.sources.scripts.terms import DEFAULT_DEVICE, LOCAL, UNDECIDED, UNSET, Point, Taint, Unknown, Value
from nccl_doctor.sources.scripts.trace import MASK, Collective, CudaCall, DeviceUse

MAX_CHOICES = 40
MAX_OTHER_LINES = 8
MAX_USES = 300


class Devices:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.process = layout, layout.process
        self.worlds = layout.worlds()
        self.points = self.worlds[-1].points if self.worlds else ()
        events = self.process.events
        uses = [event for event in events if isinstance(event, DeviceUse)][:MAX_USES]
        uses = [use for use in uses if any(may_run(use.path, point) for point in self.points)]
        self.uses = [use for use in uses if not use.is_mention]
        self.mentions = [use for use in uses if use.is_mention]
        calls = {(event.path, event.mask): event for event in reversed(events) if isinstance(event, CudaCall)}
        self.calls = sorted(calls.values(), key=events.index)[:MAX_CHOICES]
        self.one_mask = len({call.mask for call in self.calls}) == 1
        self.given: Path = self.process.born + (layout.groups[0].path if layout.groups else ())

    def choices(self) -> Iterator[DeviceChoice]:
        alike: dict[Value, list[DeviceUse]] = {}
        for use in (*self.uses, *(use for use in self.mentions if self._kind(use) in ("global-rank", "mask-entry"))):
            alike.setdefault((_written(use.index), use.syntax == "mask"), []).append(use)
        shared, beyond = self._shared(), set()
        for uses in list(alike.values())[:MAX_CHOICES]:
            if shared and shared[0] in uses and shared[0].index != DEFAULT_DEVICE and not uses[0].selects:
                uses = [shared[0], *uses]
            first = shared[0] if shared and shared[0] in uses and shared[0].index == DEFAULT_DEVICE else uses[0]
            choice = self._describe(first, uses)
            if shared and shared[0] in uses:
                choice = self._with_sharing(choice, *shared)
            if choice.highest is not None:
                if choice.at in beyond:  # One round stands for a loop.
                    continue
                beyond.add(choice.at)
                indexes = {use.index for use in self.uses if use.site == first.site}
                if len(indexes) > 1 and first.syntax != "list":  # No one number is right for every round.
                    choice = replace(choice, translated=None)
            if choice.kind != "other" or choice.highest is not None or choice.repeats_mask or choice.gpus_shared:
                yield choice

    def _describe(self, use: DeviceUse, alike: list[DeviceUse]) -> DeviceChoice:
        layout, kind = self.layout, self._kind(use)
        sites = [site for other in alike if other.is_named for site in (other.site, other.call_site) if site]
        if kind == "global-rank":  # A helper may be right, and its caller pass the wrong rank.
            sites += [site for other in alike for site in other.callers if names_rank(site.text)]
            sites += use.callers[-1:] if not names_rank(use.site.text) else ()
        lines = {(site.source, site.line): site for site in sites if site.line != use.site.line}
        others = list(lines.values())[:MAX_OTHER_LINES] if kind != "default" else []
        origin = next((site for site in _rank_origins(use.index)[:1] if site.line != use.site.line), None)
        choice = DeviceChoice(
            at=use.site.snippet(),
            also_at=tuple(site.snippet("and here") for site in others),
            syntax=use.syntax,
            kind=kind,
            index_at=snippet(origin, "the global rank is read here"),
            local_index=self._local_index(use),
            is_proven=kind == "global-rank" and any(map(self._is_surely_global, alike)),
            one_node_by_design=layout.one_node_by_design,
            nodes=layout.nodes,
            multi_node=layout.multi_node,
            per_node=layout.per_node,
            launch_at=layout.launch_at,
            assumed=terms.mentions(use.index, "option", "guess") and kind != "global-rank",
        )
        return choice if use.syntax == "mask" or use.is_mention else self._with_mask(choice, use)

    def _kind(self, use: DeviceUse) -> IndexKind:
        index = use.index
        if terms.taint_of(index) is Taint.MASK and use.syntax != "mask" and MASK not in self.process.env:
            return "mask-entry"
        if not terms.varies(index) and not any(_written(index) in point for point in self.points):
            value = terms.evaluate(index, {})
            return "default" if value == DEFAULT_DEVICE else "constant" if type(value) is int else "other"
        spread = self.layout.worlds(MANY_NODES)
        last = spread[-1].points[-1] if spread else None
        if last is None or not may_run(use.path, last):
            return "other"
        # Where the other choice is a local rank, the global one is only the fallback for a run on one machine.
        is_fallback = any(part == LOCAL or terms.name_of(part) == GROUP_RANK for part in terms.parts(_written(index)))
        value, rank = terms.evaluate(index, last), self.layout.rank(last)
        if use.is_named and (value == rank or (not is_fallback and rank in terms.outcomes(index, last))):
            return "global-rank"
        return "local-rank" if value == last[terms.WORKER if self.layout.is_child else LOCAL] else "other"

    def _is_surely_global(self, use: DeviceUse) -> bool:
        last = self.layout.worlds(MANY_NODES)[-1].points[-1]
        is_certain = (
            not use.is_mention and not terms.mentions(use.index, "guess") and must_run(use.path, last, self.given)
        )
        return is_certain and terms.evaluate(use.index, last) == self.layout.rank(last)

    def _local_index(self, use: DeviceUse) -> str | None:
        process = self.process
        if self.layout.is_child:
            return process.index_name
        if process.framework.has_own_terms:
            code = " ".join(site.text[site.start : site.end] for site in (use.site, *_rank_origins(use.index)))
            own = re.search(r"([\w.()]+\.)(?:process_index|global_rank)", code)
            return own[1] + process.framework.local_rank.partition(".")[2] if own else process.framework.local_rank
        if process.start.launcher == "mpirun":
            return 'int(os.environ["OMPI_COMM_WORLD_LOCAL_RANK"])'
        by_slurm = process.start.launcher == "srun" or (process.scheduler_ranks and "SLURM" in use.site.source.text)
        return f'int(os.environ["{"SLURM_LOCALID" if by_slurm else "LOCAL_RANK"}"])'

    def _mask(self, use: DeviceUse, point: Point) -> tuple[Value, Site | None]:
        """The mask that CUDA read. It is not known if the first call that may have read it saw another."""
        given = (*self.given, *use.path)
        if self.one_mask:
            return narrow(self.calls[0].mask, given), self.calls[0].mask_site
        for call in self.calls:
            if must_run(call.path, point, given):
                return narrow(call.mask, given), call.mask_site
            if may_run(call.path, point) and call.mask != self.calls[-1].mask:
                return UNDECIDED, None
        return (self.calls[-1].mask, self.calls[-1].mask_site) if self.calls else (UNSET, None)

    def _entries(self, use: DeviceUse, point: Point) -> tuple[str, ...] | None:
        """The GPUs that a process sees; None if that is not known."""
        mask = self._mask(use, point)[0]
        if mask is UNSET:
            count = self.layout.start.gpus
            return (
                tuple(f"task {point[LOCAL]}: {n}" if count == 1 else str(n) for n in range(min(count or 0, 64))) or None
            )
        value = terms.evaluate(mask, point)
        if value is UNDECIDED and terms.is_op(entry := terms.bare(mask), "item") and terms.varies(entry.args[1]):
            is_list = not isinstance(entry.args[0], Unknown) or entry.args[0].name == "split"
            return (f"entry {terms.evaluate(entry.args[1], point)}",) if is_list else None
        parsed = read_mask(value) if isinstance(value, str) else None
        return parsed.entries if parsed and not parsed.problem else None

    def _with_mask(self, choice: DeviceChoice, use: DeviceUse) -> DeviceChoice:
        if not self.worlds or use.is_trial or (self.process.forked_after is not None and not self.process.whole):
            return choice
        mask, site = self._mask(use, self.points[-1])
        if mask is UNSET and not self.layout.start.gpus:
            return choice
        per_rank = terms.varies(mask) or (mask is UNSET and self.layout.start.gpus_per_task)
        choice = replace(choice, mask_per_rank=per_rank, assumed=choice.assumed or terms.mentions(mask, "option"))
        if mask is UNSET:
            choice = replace(choice, mask_at=snippet(self.layout.start.gpus_site, "the GPUs that are asked for"))
        else:
            size = len(self._entries(use, self.points[-1]) or ()) or None
            choice = replace(choice, mask_at=snippet(site, "the mask is set here"), mask_size=size)
        start = self.layout.start
        if start.launch and not self.layout.is_child:
            choice = replace(choice, mask_from_launch=mask is UNSET or mask == start.env.get(MASK))
        beyond = [self._beyond(use, world) for world in self.worlds]
        if all(beyond) and (found := beyond[0]):
            index, entries, value = found
            translated = 0 if len(entries) == 1 else entries.index(str(index)) if str(index) in entries else None
            shown = value if isinstance(value, str) else None
            return replace(choice, highest=index, visible=len(entries), mask=shown, translated=translated)
        is_open = not (terms.is_constant(mask) or terms.varies(mask) or terms.is_op(terms.bare(mask), "batch"))
        if is_open and terms.bare(mask) == _written(use.index) and must_run(use.path, self.points[-1], self.given):
            return replace(choice, repeats_mask=True, visible=1, translated=0, assumed=True)
        return choice

    def _beyond(self, use: DeviceUse, world: World) -> tuple[int, tuple[str, ...], Value] | None:
        """The highest index that lies outside what its process sees."""
        for point in reversed(world.points):
            index, entries = terms.evaluate(use.index, point), self._entries(use, point)
            if type(index) is int and entries and index >= len(entries) and must_run(use.path, point, self.given):
                return index, entries, terms.evaluate(self._mask(use, point)[0], point)
        return None

    def _gpus_used(self, use: DeviceUse, world: World) -> int | None:
        """Among the processes of one machine; None unless two of them surely meet on one GPU."""
        cards = []
        for point in world.first_node:
            if not must_run(use.path, point, self.given):
                return None
            index, mask = terms.evaluate(use.index, point), self._mask(use, point)[0]
            index, entries = 0 if index == DEFAULT_DEVICE else index, self._entries(use, point)
            if type(index) is not int or (entries is None and mask is not UNSET) or (entries and index >= len(entries)):
                return None
            cards.append(entries[index] if entries else str(index))
        return len(set(cards)) if len(set(cards)) < len(cards) else None

    def _shared(self) -> tuple[DeviceUse, int] | None:
        layout, process = self.layout, self.process
        groups = [group for group in layout.groups if any(may_run(group.path, point) for point in self.points)]
        if not groups or not self.worlds or not process.whole or process.cut_short or not all(map(uses_nccl, groups)):
            return None
        group, is_launched = groups[0], layout.is_child or layout.start.per_node
        if terms.evaluate(group.world, {}, defaults=False) == 1 or not (terms.varies(group.rank) or layout.is_child):
            return None
        by_scheduler = process.scheduler_ranks or layout.start.launcher in ("srun", "mpirun")
        # The scheduler may show each task one GPU; a script that works out an index does not count on that.
        picks_its_own = process.reads_local_rank or any(use.selects and terms.varies(use.index) for use in self.uses)
        if not is_launched and by_scheduler and not picks_its_own:
            return None
        script = group.site.source.text
        is_assigned = (MASK in script and MASK not in process.env) or says_gpus_are_assigned(script)
        if is_assigned and not layout.is_child and not layout.start.launch:
            return None
        if layout.start.gpus_per_task or (layout.start.launcher in ("srun", "mpirun") and layout.start.binds_gpus):
            return None
        uses = [use for use in self.uses if use.syntax != "mask"]
        uses = [use for use in uses if terms.evaluate(use.index, self.points[0]) != terms.NOT_CUDA]
        if any(_is_rank_option(use.index) or terms.mentions(use.index, "guess") for use in uses):
            return None  # rank_argument tells that story.
        counts = {use: [self._gpus_used(use, world) for world in self.worlds] for use in uses}
        colliding = [use for use, found in counts.items() if all(found) and (is_launched or not self._is_soft(use))]
        if process.hidden_setup:
            colliding = [use for use in colliding if not _may_be_default(use.index)]
        sure = [use for use in colliding if use.communicates_at]
        communicates = any(isinstance(event, Collective) and event.connects for event in process.events)
        unguarded = [use for use in uses if use in colliding or not _only_sometimes(use, self.points)]
        if not sure and not (colliding and communicates and len(colliding) == len(unguarded)):
            return None
        if not sure and process.hidden_setup:
            return None
        use = (sure or colliding)[0]
        return use, counts[use][0] or 1

    def _is_soft(self, use: DeviceUse) -> bool:
        """Each process may be given its own value by hand."""
        point = self.points[-1]
        is_open = terms.evaluate(use.index, point, defaults=False) is UNDECIDED
        by_option = is_open and terms.evaluate(use.index, point) != DEFAULT_DEVICE
        return by_option or terms.mentions(self._mask(use, point)[0], "option")

    def _with_sharing(self, choice: DeviceChoice, use: DeviceUse, gpus: int) -> DeviceChoice:
        following = self.uses[self.uses.index(use) :]
        later = next((other.call_site for other in following if other.selects and terms.varies(other.index)), None)
        site = use.communicates_at if use.communicates_at and use.communicates_at.line != use.site.line else None
        return replace(
            choice,
            gpus_shared=gpus,
            shared_at=snippet(site, "the ranks communicate from there"),
            selected_later_at=snippet(later, "the device is selected only here"),
        )

    def rank_argument(self) -> RankArgument | None:
        fact = self.process.rank_argument
        if fact is None or fact.passed:
            is_used = not self.process.reads_local_rank and any(terms.mentions(use.index, "local") for use in self.uses)
            return fact and replace(fact, is_used=is_used)
        if len(self.points) < 2 or any(use.selects and terms.varies(use.index) for use in self.uses):
            return fact
        for use in self.uses:
            if _is_rank_option(use.index) and len({terms.evaluate(use.index, point) for point in self.points}) == 1:
                return replace(fact, used_at=use.site.snippet("every rank gets the default here"))
        return fact


def _written(index: Value) -> Value:
    """The value that the script gave as the device."""
    while terms.is_op(index := terms.bare(index), "or_current", "index", "some"):
        index = index.args[0]
    return index


def _rank_origins(index: Value) -> list[Site]:
    """Where the global rank in an index was read."""
    return [part.origin for part in terms.parts(index) if terms.is_op(part, "rank") and part.origin]


def _is_rank_option(index: Value) -> bool:
    return RANK_OPTION in map(terms.name_of, terms.parts(index))


def _may_be_default(index: Value) -> bool:
    return index == DEFAULT_DEVICE or terms.is_op(index, "or_current", "if")


def _only_sometimes(use: DeviceUse, points: tuple[Point, ...]) -> bool:
    """A constant device in a branch says nothing about where the other tensors go."""
    return terms.is_constant(use.index) and not all(must_run(use.path, point) for point in points)
