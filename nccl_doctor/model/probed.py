"""The hang of the probe's own small job."""

from dataclasses import replace

from nccl_doctor.domain.operations import WORLD
from nccl_doctor.facts.dumps import Entry
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.hang import Hang, Location
from nccl_doctor.facts.probe import STAGES, Experiment, RankResult
from nccl_doctor.model.hang_words import doing, group_locations, who
from nccl_doctor.model.history import History
from nccl_doctor.model.wait_graph import find_hang
from nccl_doctor.model.world import World

_BEFORE_PEERS = STAGES[: STAGES.index("rendezvous")]


def probed_hang(experiment: Experiment) -> Hang | None:
    """A hang in which some ranks are to blame. When all of them wait, the probe's further experiments say why."""
    stuck = {result.rank: result for result in experiment.ranks if result.outcome in ("hung", "stopped")}
    frozen = any(result.outcome == "stopped" for result in stuck.values())
    locations = {rank: _location(result, frozen) for rank, result in stuck.items()}
    history = History(located=set(stuck), members={WORLD: stuck.keys()}, awaited={WORLD: 0})
    history.pending[WORLD] = {rank: Entry(0, place.op) for rank, place in locations.items() if place.waits}
    hang = find_hang(history, World((), {}))
    if not (hang and hang.absent):
        return None
    joined = group_locations(locations.values())
    return replace(
        hang,
        source="probe",
        seconds=round(experiment.timeout),
        absent_hosts=tuple(sorted({host for rank in hang.absent if (host := stuck[rank].host)})),
        locations=joined,
        evidence=tuple(Evidence("probe", None, f"{who(place)} {doing(place)}") for place in reversed(joined)),
    )


def _location(result: RankResult, some_are_frozen: bool) -> Location:
    if result.outcome == "stopped":
        return Location((result.rank,), "frozen", stage=result.stage)
    if result.stage in _BEFORE_PEERS and not some_are_frozen:
        return Location((result.rank,), "busy", stage=result.stage)
    return Location((result.rank,), "collective", f"stage {result.stage}")
