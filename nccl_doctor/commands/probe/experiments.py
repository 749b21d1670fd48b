"""The course of a probe, on one host or many: the baseline, the pairs, and the search for a remedy. No I/O."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from typing import Literal

from nccl_doctor.commands.probe.search import RemedySearch, candidates, deadline_after, is_worth_searching
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.probe import PairResult, Probe
from nccl_doctor.model.pairs import MIN_TO_COMPARE, find_outliers, mark_slow, problem_of
from nccl_doctor.records import read_only
from nccl_doctor.sources.machine.scan import DEFAULT_TIMEOUT as SCAN_TIMEOUT
from nccl_doctor.sources.probe.settings import diagnostics, standing_changes
from nccl_doctor.sources.probe.trial import Engine, Placement, RunTrials, Trial
from nccl_doctor.words import counted

DEFAULT_TIMEOUT = 60.0
MIN_SCAN_TIMEOUT = 10.0

Pair = tuple[Placement, Placement]


@read_only
class ProbeOptions:
    gpus: tuple[int, ...] | Literal["all"] | None = None
    engine: Engine | None = None
    timeout: float = DEFAULT_TIMEOUT
    pairs: bool = False
    experiments: bool = True
    python: str | None = None
    bandwidth: bool = False

    @property
    def scan_timeout(self) -> float:
        return min(SCAN_TIMEOUT, max(self.timeout, MIN_SCAN_TIMEOUT))


def choose_gpus(machine: Machine, asked: tuple[int, ...] | Literal["all"]) -> tuple[int, ...]:
    """Turn the value of `--gpus` into CUDA's indices."""
    count = machine.visible_gpus or 0
    if asked == "all":
        return tuple(range(count))
    if max(asked) >= count:
        seen = {0: "no GPU", 1: "only GPU 0"}.get(count, f"only GPUs 0 to {count - 1}")
        mask = f" under CUDA_VISIBLE_DEVICES={machine.mask.value}" if machine.mask else ""
        raise DoctorError(f"--gpus names GPU {max(asked)}, but CUDA sees {seen} on {machine.host}{mask}.")
    return asked


def run_experiments(
    run: RunTrials,
    ranks: Sequence[Placement],
    machines: Sequence[Machine],
    options: ProbeOptions,
    say: Callable[[str], None],
) -> Probe:
    """Run the baseline, and what its result calls for. `machines` has one entry a host, in the order of the ranks."""
    on_gpu = ranks[0].gpu is not None
    has_torch = all(machine.stack.torch_version or machine.stack.torch_path for machine in machines)
    engine: Engine = (options.engine or ("torch" if has_torch else "nccl")) if on_gpu else "torch"
    quick: Engine = "nccl" if on_gpu and all(machine.stack.nccl_path for machine in machines) else engine
    trial = Trial(tuple(ranks), engine, options.timeout, bandwidth=options.bandwidth)
    say(f"Running an all_reduce between {_describe(ranks)}")
    (baseline,) = run([trial])

    pairs: list[PairResult] = []
    if (baseline.ok or is_worth_searching(baseline)) and (chosen := _choose_pairs(ranks, options, baseline.ok)):
        say(f"Testing pairs of {'GPUs' if len(machines) == 1 else 'hosts'}: {len(chosen)}")
        pairs = _test_pairs(run, replace(trial, engine=quick, timeout=deadline_after(baseline)), chosen, machines[0])
    search = RemedySearch(run, trial, baseline, quick)
    if options.experiments and is_worth_searching(baseline):
        say("Looking for the smallest change that makes it pass")
        search.find(candidates(machines, ranks))
    return Probe(
        backend="nccl" if on_gpu else "gloo",
        ranks=len(ranks),
        ok=baseline.ok and all(pair.outcome == "ok" for pair in pairs),
        engine=engine,
        shared_gpu=any(rank.shared for rank in ranks),
        changed=(*standing_changes(machines[0], ranks), *diagnostics(machines[0], ranks)),
        experiments=(baseline, *search.experiments),
        remedy=search.remedy,
        intermittent=search.intermittent,
        pairs=tuple(pairs),
        odd_ones=find_outliers(pairs),
    )


def _describe(ranks: Sequence[Placement]) -> str:
    hosts, gpus = {rank.host for rank in ranks}, dict.fromkeys(str(rank.gpu) for rank in ranks)
    where = f" on {len(hosts)} hosts" if len(hosts) > 1 else ""
    if ranks[0].gpu is None:
        return f"{counted(len(ranks), 'rank')}{where} with gloo (no GPU)"
    return counted(len(ranks), "rank") + (where or f" on {'GPUs' if len(gpus) > 1 else 'GPU'} {', '.join(gpus)}")


def _rails(ranks: Sequence[Placement]) -> list[tuple[Placement, ...]]:
    """The first GPU of every host, then the second, and so on. Large machines give each GPU an adapter of its own."""
    hosts: dict[str, list[Placement]] = {}
    for rank in ranks:
        own = hosts.setdefault(rank.host, [])
        if not own or (rank.gpu is not None and not rank.shared):
            own.append(rank)
    return list(zip(*hosts.values(), strict=False))


def _choose_pairs(ranks: Sequence[Placement], options: ProbeOptions, passed: bool) -> dict[Pair, int | None]:
    """Choose the pairs, each with its rail if there are several.

    All hosts wait for the slowest, so only pairs can show which that is. A ring gives each host two partners.
    """
    rails = _rails(ranks)
    hosts = len(rails[0])
    if hosts == 1:
        has_own_gpus = len({rank.gpu for rank in ranks}) == len(ranks)
        return dict.fromkeys(combinations(ranks, 2)) if options.pairs and has_own_gpus else {}
    if (hosts < MIN_TO_COMPARE and len(rails) == 1) or not (options.pairs or options.experiments or passed):
        return {}
    chosen: dict[Pair, int | None] = {}
    indices = [rail[0].gpu for rail in rails]  # All 0 where each task sees only its own GPU.
    for number, rail in zip(indices if len(set(indices)) == len(rails) else range(len(rails)), rails, strict=True):
        pairs = combinations(rail, 2) if options.pairs else [*pairwise(rail), (rail[0], rail[-1])]
        chosen |= dict.fromkeys(pairs, number if len(rails) > 1 else None)
    return chosen


def in_rounds(pairs: Sequence[Pair]) -> Iterator[list[Pair]]:
    """Group pairs that can run side by side. Those that share a host share its links, and would slow each other."""
    while pairs:
        busy: set[str] = set()
        now: list[Pair] = []
        later: list[Pair] = []
        for pair in pairs:
            hosts = {rank.host for rank in pair}
            if busy & hosts:
                later.append(pair)
            else:
                now.append(pair)
                busy |= hosts
        yield now
        pairs = later


def _test_pairs(run: RunTrials, trial: Trial, pairs: Mapping[Pair, int | None], machine: Machine) -> list[PairResult]:
    gpus = [gpu.cuda_index for gpu in machine.gpus]
    links = {(gpu.cuda_index, peer): link for gpu in machine.gpus for peer, link in zip(gpus, gpu.links, strict=False)}

    def measure(chosen: Sequence[Pair]) -> Iterator[tuple[Pair, PairResult]]:
        for together in in_rounds(chosen):
            experiments = run([replace(trial, ranks=pair, purpose="pair") for pair in together])
            for (one, other), found in zip(together, experiments, strict=True):
                result = PairResult((), (one.host,), None, found.outcome, found.transports, found.bus_bandwidth_gb_s)
                if one.host == other.host and one.gpu is not None and other.gpu is not None:
                    yield (one, other), replace(result, gpus=(one.gpu, other.gpu), link=links.get((one.gpu, other.gpu)))
                else:
                    yield (one, other), replace(result, hosts=(one.host, other.host), rail=pairs[one, other])

    # If no pair passes on two rails, the fault is common to all, and each further hang would cost a deadline.
    first_rails = list(dict.fromkeys(pairs.values()))[:2]
    results = dict(measure([pair for pair, rail in pairs.items() if rail in first_rails]))
    if any(result.outcome == "ok" for result in results.values()):
        results.update(measure([pair for pair in pairs if pair not in results]))
        # Someone else's job can slow one measurement down, so a bad pair gets a second chance.
        marked = zip(results, mark_slow(list(results.values())), strict=True)
        for pair, second in measure([pair for pair, result in marked if problem_of(result)]):
            first = results[pair]
            if first.outcome != "wrong" and (second.bus_bandwidth_gb_s or 0) > (first.bus_bandwidth_gb_s or 0):
                results[pair] = second
    return mark_slow(list(results.values()))


def not_tested(probe: Probe, options: ProbeOptions, survivors: Sequence[int]) -> Iterator[NotChecked]:
    """Say what this probe could not show."""
    if probe.backend == "gloo":
        yield NotChecked("NCCL", "A GPU was lacking, so the probe ran on the CPU with gloo. NCCL was not tested.")
    elif probe.shared_gpu:
        why = "The probe's ranks shared one GPU. That tests the software stack, but no link between GPUs."
        yield NotChecked("Links between GPUs", f"{why} A real job needs a GPU for each rank." if probe.meeting else why)
    elif probe.ranks == 1:
        yield NotChecked("Links between GPUs", "The probe had one rank. That tests the software stack, but no link.")
    if options.pairs and not probe.pairs:
        yield NotChecked("Pairs", "They need two GPUs on a host, or three hosts, and ranks that get as far as NCCL.")
    if survivors:
        why = f"Process {survivors[0]} did not end on SIGKILL, so it is stuck in a driver. See: sudo dmesg | tail"
        yield NotChecked("Clean-up", why)
