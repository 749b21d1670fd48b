"""Finds the smallest change that makes a failed all_reduce pass. No I/O: a runner does the experiments."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from nccl_doctor.domain.probe_output import OUT_OF_MEMORY
from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.probe import STAGES, Change, Experiment, Purpose
from nccl_doctor.model.machine import multi_node_nvlink
from nccl_doctor.model.probe import silent, stage, stopped
from nccl_doctor.sources.probe.settings import HOST_ID, MULTI_RANK, SWITCHES, is_permitted, shares_as_one_node
from nccl_doctor.sources.probe.trial import Engine, Placement, RunTrials, Trial

MIN_DEADLINE = 15.0
MAX_HANGS = 10
MAX_INTERFACES_TRIED = 4

Changes = tuple[Change, ...]


def deadline_after(baseline: Experiment) -> float:
    """Shorten the timeout to what this machine was seen to need, so that a later hang costs less."""
    progress = max(rank.seconds for rank in baseline.ranks)
    needed = 3 * (progress if baseline.outcome == "hung" else max(progress, baseline.seconds)) + 5
    return round(min(baseline.timeout, max(MIN_DEADLINE, needed)), 1)


def is_worth_searching(experiment: Experiment) -> bool:
    """Whether it failed inside NCCL. No setting helps a rank that failed earlier, or was stopped or killed."""
    killed = any(rank.signal in ("SIGKILL", "SIGTERM") for rank in experiment.ranks)
    gpu_is_full = any(OUT_OF_MEMORY in (rank.error or "") for rank in experiment.ranks)  # Others may be training there.
    if experiment.ok or stopped(experiment) or silent(experiment) or killed or gpu_is_full:
        return False
    return stage(experiment) in STAGES[STAGES.index("rendezvous") :]


def candidates(machines: Sequence[Machine], ranks: Sequence[Placement]) -> Changes:
    """List the changes that can matter, the mildest first: unsetting the user's own, the interface, the switches."""
    on_gpu, shared = ranks[0].gpu is not None, any(rank.shared for rank in ranks)
    prefixes = ("NCCL_", "TORCH_NCCL_") if on_gpu else ("GLOO_",)
    settings = [setting for machine in machines for setting in machine.setting.values() if setting.owner != "other"]
    own = [s.name for s in settings if s.name.startswith(prefixes) and s.status in ("known", "renamed", "unknown")]
    unset = [Change(name) for name in dict.fromkeys(own) if not (name in (HOST_ID, MULTI_RANK) and shared)]
    interfaces = [Change(f"{prefixes[0]}SOCKET_IFNAME", name) for name in _interfaces(machines, ranks)]
    switches = [switch for switch in SWITCHES if on_gpu and _can_matter(switch, machines, ranks)]

    def possible(changes: list[Change]) -> list[Change]:
        return [c for c in changes if is_permitted(c) and any(m.env.get(c.name) != c.value for m in machines)]

    interfaces = possible(interfaces)[:MAX_INTERFACES_TRIED]
    return (*possible(unset), *interfaces[:1], *possible(switches), *interfaces[1:])


def _interfaces(machines: Sequence[Machine], ranks: Sequence[Placement]) -> list[str]:
    if len({rank.host for rank in ranks}) == 1:
        already_on_loopback = any(rank.shared for rank in ranks) and not machines[0].env.get("NCCL_SOCKET_IFNAME")
        return [] if already_on_loopback else ["lo"]
    names = [[i.name for i in machine.network.interfaces or () if i.running] for machine in machines]
    common = [name for name in names[0] if name != "lo" and all(name in others for others in names)]
    reachable = ",".join(dict.fromkeys(rank.interface for rank in ranks if rank.interface))
    return list(dict.fromkeys(filter(None, [reachable, *common])))


def _can_matter(switch: Change, machines: Sequence[Machine], ranks: Sequence[Placement]) -> bool:
    hosts = [rank.host for rank in ranks if not rank.shared or shares_as_one_node(machines[0])]
    has = {"peers": len(hosts) > len(set(hosts)), "rdma": any(machine.rdma for machine in machines), "nothing": True}
    has["nvlink"] = has["peers"] and any(gpu.nvlinks_active for machine in machines for gpu in machine.gpus)
    has["multi-node nvlink"] = len(set(hosts)) > 1 and any(map(multi_node_nvlink, machines))
    return has[SWITCHES[switch]]


class RemedySearch:
    def __init__(self, run: RunTrials, trial: Trial, baseline: Experiment, quick_engine: Engine) -> None:
        self._run, self._baseline = run, baseline
        self._careful = replace(trial, timeout=deadline_after(baseline))
        self._quick = replace(self._careful, engine=quick_engine)
        self.experiments: list[Experiment] = []
        self.remedy: Changes = ()
        self.intermittent = False

    def find(self, changes: Changes) -> None:
        """Repeat the failure, look for a remedy, and confirm that with the baseline's engine."""
        # A failure that comes and goes would make any change look like a remedy; so would an engine without the fault.
        repeat = self._try(self._quick, (), "repeat")
        if not is_worth_searching(repeat) and self._quick != self._careful:
            self._quick = self._careful
            repeat = self._try(self._quick, (), "repeat")
        if not is_worth_searching(repeat):
            self.intermittent = repeat.ok
            return
        self._quick = replace(self._quick, timeout=deadline_after(repeat))
        # A hang costs a whole deadline and a pass does not, so after a hang start from the passing side.
        alone, together = ((change,) for change in changes if self._passes((change,))), self._narrow(changes)
        remedies = chain(together, alone) if self._baseline.outcome == "hung" else chain(alone, together)
        self.remedy = next((found for found in remedies if self._try(self._careful, found, "confirm").ok), ())

    def _narrow(self, changes: Changes) -> Iterator[Changes]:
        """Make the first change to each variable, then take back each that is not needed, the most drastic first."""
        kept = tuple(c for index, c in enumerate(changes) if all(c.name != other.name for other in changes[:index]))
        if not self._passes(kept):
            return
        for change in reversed(kept):
            fewer = tuple(other for other in kept if other != change)
            if self._passes(fewer):
                kept = fewer
        yield kept

    def _passes(self, changes: Changes) -> bool:
        for earlier in reversed(self.experiments):
            if earlier.engine == self._quick.engine and set(earlier.changes) == set(changes):
                return earlier.ok
        hangs = sum(experiment.outcome == "hung" for experiment in self.experiments)
        lost_a_host = any(map(silent, self.experiments))
        return hangs < MAX_HANGS and not lost_a_host and self._try(self._quick, changes, "search").ok

    def _try(self, trial: Trial, changes: Changes, purpose: Purpose) -> Experiment:
        self.experiments += self._run([replace(trial, changes=changes, purpose=purpose)])
        return self.experiments[-1]
