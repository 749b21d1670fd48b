"""The hang that stacks of a job's processes show: like stacks are grouped, so that the odd one stands out."""

import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from nccl_doctor.domain.operations import DDP_SYNC, DDP_SYNC_CALLS, WORLD
from nccl_doctor.facts.dumps import Entry
from nccl_doctor.facts.evidence import Frame
from nccl_doctor.facts.hang import Activity, Hang, Location
from nccl_doctor.facts.outputs import StackDump
from nccl_doctor.model.history import History, as_line
from nccl_doctor.model.wait_graph import find_hang
from nccl_doctor.model.world import World

KEPT_FRAMES = 30
# Launchers, loaders' workers and other helpers, which `py-spy dump` over all Python processes also catches.
_HELPER = re.compile(
    r"_worker_loop |_invoke_run |launch_agent |join .*multiprocessing/spawn|.* \S*(?:resource_tracker|compile_worker/"
    r"|deepspeed/launcher/|accelerate/commands/)"
)
_COLLECTIVE = re.compile(
    r"_?(all_?reduce|all_?gather|all_to_all|reduce_scatter|broadcast|(monitored_)?barrier|batch_isend)"
    r"|nccl(AllReduce|AllGather|ReduceScatter|Broadcast|Send|Recv)"
)
_ONLY_IN_C10D = re.compile(r"(reduce|gather|scatter|i?send|i?recv)")
_SET_UP = re.compile(
    r"(init_process_group|rendezvous|new_group|init_device_mesh|ncclCommInitRank\w*|init_model_parallel_group"
    r"|init(ialize)?_(model_parallel|distributed(_environment)?))$"
)
_WAITS_FOR_GPU = re.compile(r"synchronize$|cu(da)?(Stream|Device|Event|Ctx)Synchronize")


def dumped_hang(dumps: Sequence[StackDump]) -> Hang | None:
    """One moment of the job. Stacks name neither groups nor positions, so all waits count as one."""
    dumps = [dump for dump in dumps if not any(_HELPER.match(f"{f.function} {f.file}") for f in dump.frames)]
    ranks = [dump.rank for dump in dumps if dump.rank is not None]
    if len(set(ranks)) < len(dumps):  # Labels that repeat, or that only some have, are not the job's ranks.
        dumps = [replace(dump, rank=None) for dump in dumps]
    if not dumps or (len(dumps) == 1 and _WAITS_FOR_GPU.match(_activity(dumps[0].frames)[1] or "")):
        return None  # Any busy program is often seen waiting for its GPU.
    locations = _with_majority_waiting(_grouped(dumps))
    history = History(snapshot=True, awaited={WORLD: 0})
    for index, location in enumerate(locations):
        for rank in location.ranks or [-1 - index]:
            history.located.add(rank)
            if location.waits:
                history.pending[WORLD][rank] = Entry(0, location.op, at=location.at)
    history.members[WORLD] = history.located
    hang = find_hang(history, World((), {})) or Hang(snapshot=True)
    odd = [location for location in locations if not location.waits]
    return replace(
        hang,
        from_stacks=True,
        everyone_waits=False,  # A paste need not show every rank.
        all_others_wait=False,
        absent_pid=next((pid for location in odd for pid in location.pids), None)
        if len(odd) < len(locations)
        else None,
        locations=tuple(sorted(locations, key=lambda location: (not location.waits, -location.processes))),
    )


def _grouped(dumps: Sequence[StackDump]) -> list[Location]:
    together: dict[tuple[object, ...], list[StackDump]] = defaultdict(list)
    for dump in dumps:
        own = _own_frame(dump.frames)
        together[(*_activity(dump.frames), own.place, own.function)].append(dump)
    locations = []
    for same in together.values():
        frames = same[0].frames
        activity, op = _activity(frames)
        locations.append(
            Location(
                ranks=tuple(sorted(dump.rank for dump in same if dump.rank is not None)),
                activity=activity,
                op=op,
                at=as_line(_own_frame(frames)),
                processes=len(same),
                pids=tuple(dump.pid for dump in same if dump.pid),
                frames=frames[-KEPT_FRAMES:],
                dumped=same[0].lines[frames.index(_own_frame(frames))],
            )
        )
    return locations


def _with_majority_waiting(locations: list[Location]) -> list[Location]:
    """NCCL calls return at once, so a waiting rank often stands at the next line that needs the GPU's result."""
    largest = max(locations, key=lambda location: location.processes)
    is_majority = largest.processes > max(sum(location.processes for location in locations) / 2, 1)
    if len(locations) == 1 or not is_majority or any(location.waits for location in locations):
        return locations
    waiting = replace(largest, activity="collective", op=largest.frames[-1].function)
    return [waiting if location is largest else location for location in locations]


def _activity(frames: Sequence[Frame]) -> tuple[Activity, str | None]:
    if set_up := next((frame for frame in reversed(frames) if _SET_UP.match(frame.function)), None):
        return "rendezvous", set_up.function
    python = [frame for frame in frames if frame.file.endswith(".py")]
    for frame in python:
        if frame.function in DDP_SYNC_CALLS:
            return "collective", DDP_SYNC
        if frame.file.endswith("distributed_c10d.py"):
            if frame.function == "destroy_process_group":
                return "leaving", None
            if _COLLECTIVE.match(frame.function) or _ONLY_IN_C10D.match(frame.function):
                return "collective", frame.function
    # Engines call NCCL through wrappers of their own. Further out, such a name says little of what runs now.
    innermost = frames[frames.index(python[-1]) :] if python else frames
    call = next((f for f in innermost if _COLLECTIVE.match(f.function) or _WAITS_FOR_GPU.match(f.function)), None)
    return ("collective", call.function) if call else ("busy", None)


def _own_frame(frames: Sequence[Frame]) -> Frame:
    """The innermost frame of the job's own code; failing that, of its framework."""
    python = [frame for frame in frames if frame.file.endswith(".py") and not _is_torch_or_python(frame)]
    return ([frame for frame in python if not frame.is_library] or python or frames)[-1]


def _is_torch_or_python(frame: Frame) -> bool:
    """py-spy shortens a path to its package, so the folder of the installation cannot tell."""
    path = re.split(r"-packages/|/lib/python[\d.]+/(?!site-|dist-)", frame.file)[-1]
    package = path.partition("/")[0].removesuffix(".py")
    return package == "torch" or package in sys.stdlib_module_names or path.endswith("distributed_c10d.py")
