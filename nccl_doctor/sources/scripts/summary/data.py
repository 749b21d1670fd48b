"""Facts about the data that ranks work on: loaders that give each rank everything, and tensors left on the CPU."""

from collections.abc import Iterator

from nccl_doctor.facts.script import CpuTensor, WholeLoader
from nccl_doctor.sources.scripts.conditions import Path, holds, may_run, must_run
from nccl_doctor.sources.scripts.source import snippet
from nccl_doctor.sources.scripts.summary.worlds import Layout
from nccl_doctor.sources.scripts.terms import evaluate, varies
from nccl_doctor.sources.scripts.trace import Collective, LoaderMade, Milestone


def whole_loaders(layout: Layout) -> Iterator[WholeLoader]:
    events = layout.process.events
    loaders = [event for event in events if isinstance(event, LoaderMade)]
    wrap = next((e for e in events if isinstance(e, Milestone) and e.kind in ("data-parallel", "prepared")), None)
    if wrap is None or not loaders or layout.per_node == layout.nodes == 1:
        return

    def is_for_all(path: Path) -> bool:
        return not any(varies(condition) or holds(condition, wrap.path) is False for condition in path)

    has_sampler = any(loader.is_distributed for loader in loaders)
    for loader in loaders:
        is_used = is_for_all(loader.path) and any(map(is_for_all, loader.used))
        is_used = is_used and (loader.shuffles or wrap.kind != "prepared")
        # Beside a distributed loader, another that shuffles is mostly its stand-in for a run on one GPU.
        if loader.gives_all and is_used and not (has_sampler and loader.shuffles):
            yield WholeLoader(
                loader.site.snippet(),
                snippet(loader.via, "the loader is made through this call"),
                wrap.site.snippet("the ranks train one model"),
                is_for_evaluation=has_sampler or (not loader.shuffles and loader is not loaders[0]),
                needs_prepare=wrap.kind == "prepared",
            )


def cpu_tensors(layout: Layout) -> Iterator[CpuTensor]:
    backends = {evaluate(group.backend, {}) for group in layout.groups}
    for event in layout.process.events:
        if not isinstance(event, Collective) or event.cpu_tensor is None:
            continue
        script, worlds = event.site.source.text, layout.worlds()
        if not worlds or not may_run(event.path, worlds[0].points[0]) or "gloo" in script.lower():
            continue
        if backends == {"nccl"} or (not layout.groups and ("cuda" in script or "nccl" in script)):
            is_proven = bool(layout.groups) and must_run(event.path, worlds[0].points[0], layout.groups[0].path)
            made = event.cpu_tensor.snippet("the tensor is made on the CPU")
            yield CpuTensor(event.name, event.site.snippet(), made, is_proven)
