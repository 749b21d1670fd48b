"""What follows from a probe's experiments. Rules read each function as a field of the record that it takes."""

from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.probe import STAGES, Experiment, PairResult, Probe, ProbeHost, RankResult, Route

_VERBS = {"ok": "passed", "wrong": "gave a wrong sum", "error": "failed"}
_RANK_VERBS = {"wrong": "got a wrong sum", "error": "failed", "stopped": "was stopped", "waiting": "was waiting"}


def _position(rank: RankResult) -> int:
    return STAGES.index(rank.stage) if rank.stage in STAGES else 0


def failures(experiment: Experiment) -> tuple[RankResult, ...]:
    """The ranks that failed by themselves, the earliest stage first."""
    return tuple(sorted((r for r in experiment.ranks if r.outcome in ("wrong", "error", "crashed")), key=_position))


def stage(experiment: Experiment) -> str | None:
    """Where it failed; for a hang, the stage of the rank that is furthest behind."""
    unfinished = failures(experiment) or [rank for rank in experiment.ranks if rank.outcome not in ("ok", "silent")]
    return min(unfinished, key=_position).stage if unfinished else None


def stopped(experiment: Experiment) -> tuple[RankResult, ...]:
    return tuple(rank for rank in experiment.ranks if rank.outcome == "stopped")


def silent(experiment: Experiment) -> tuple[RankResult, ...]:
    return tuple(rank for rank in experiment.ranks if rank.outcome == "silent")


def laggards(experiment: Experiment) -> tuple[RankResult, ...]:
    """The ranks that hung on their own while others got as far as waiting for them."""
    hung = [rank for rank in experiment.ranks if rank.outcome == "hung"]
    behind = tuple(rank for rank in hung if _position(rank) < STAGES.index("rendezvous"))
    return behind if len(behind) < len(hung) else ()


def works(route: Route) -> bool:
    return route.reached > 0 and not route.hosts


def broken(host: ProbeHost) -> Route | None:
    """The chosen interface, if some host could not reach it."""
    return host.chosen if host.chosen and host.chosen.hosts else None


def working(host: ProbeHost) -> Route | None:
    return next(filter(works, host.routes), None)


def proof(probe: Probe) -> tuple[Experiment, ...]:
    """The baseline, and the experiments that passed with the remedy."""
    passes = (e for e in probe.experiments if probe.remedy and e.ok and set(e.changes) == set(probe.remedy))
    return (*probe.experiments[:1], *passes)


def story(probe: Probe) -> str:
    """Such as "The probe hung in stage collective, and passed twice with NCCL_P2P_DISABLE=1"."""
    start = f"The probe {summary(probe.baseline) if probe.baseline else 'did not run'}"
    parts = [f"without {c.name}" if c.value is None else f"with {c.text}" for c in probe.remedy]
    return f"{start}, and passed twice {' and '.join(parts)}" if parts else start


def summary(result: Experiment | RankResult) -> str:
    """How it ended, such as `hung in stage collective`."""
    if isinstance(result, Experiment):
        verb = _VERBS.get(result.outcome, result.outcome)
        return f"{verb} in stage {stage(result)}" if stage(result) and result.outcome != "wrong" else verb
    if result.outcome in ("ok", "silent"):
        return "passed" if result.outcome == "ok" else "its host stopped answering"
    ending = f"{_RANK_VERBS.get(result.outcome, result.outcome)} in stage {result.stage}"
    return f"{ending}: {result.error}" if result.error else ending


def label(result: Experiment | PairResult) -> str:
    """What was tried."""
    if isinstance(result, PairResult):
        hosts = " and ".join(result.hosts) + ("" if result.rail is None else f" (GPU {result.rail})")
        return f"GPUs {' and '.join(map(str, result.gpus))}" if result.gpus else hosts
    if len(result.changes) > 3:
        return f"{len(result.changes)} changes together"
    return ", ".join(change.text for change in result.changes) or "your settings"


def again(experiment: Experiment) -> str:
    """What to put after the label of an experiment that was tried before."""
    return ", again" if experiment.purpose in ("repeat", "confirm") else ""


def evidence(result: Experiment | RankResult | PairResult | Route) -> Evidence:
    match result:
        case Experiment():
            text = f"{label(result)}{again(result)}: {summary(result)}"
        case RankResult():
            text = f"rank {result.rank}{f' on {result.host}' if result.host else ''} {summary(result)}"
        case PairResult(outcome="ok", bus_bandwidth_gb_s=speed) if speed:
            text = f"{label(result)}: {speed:.3g} GB/s"
        case PairResult():
            text = f"{label(result)}: {_VERBS.get(result.outcome, result.outcome)}"
        case Route():
            outcome = f"from {', '.join(result.hosts[:4])}: {result.error}" if result.hosts else "connected"
            text = f"to {result.host} at {result.address} ({result.interface}) {outcome}"
    return Evidence("probe", None, text)


FIELDS = {
    Probe: (proof, story),
    Experiment: (failures, stage, stopped, silent, laggards, summary, label, evidence),
    RankResult: (summary, evidence),
    PairResult: (label, evidence),
    ProbeHost: (broken, working),
    Route: (works, evidence),
}
