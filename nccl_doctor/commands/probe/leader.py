"""Member 0: waits for the others, checks their interfaces, and runs the trials across all of them."""

import contextlib
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from nccl_doctor.commands.probe.experiments import ProbeOptions, not_tested, run_experiments
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.codec import ShapeError, to_data
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.machine import Interface, Launch, Machine
from nccl_doctor.facts.probe import Experiment, MissingMember, Probe, ProbeHost, RankResult, Rendezvous, Route
from nccl_doctor.model.probe import broken, evidence, working, works
from nccl_doctor.sources.probe import reach
from nccl_doctor.sources.probe.member import SLACK_SECONDS, Ending, Hello, Member, Record, Reply, Request
from nccl_doctor.sources.probe.trial import Placement, RankReport, Trial

_FINISH_SECONDS = 5.0


class Leader:
    def __init__(self, member: Member) -> None:
        self._member, self._say = member, member.runner.progress.say
        self._hellos: dict[int, Hello] = {}

    def lead(self, planned_hosts: Sequence[str], options: ProbeOptions, wait: float) -> Facts:
        """Gather the members and their scans, and if all have joined, probe."""
        rendezvous = self._member.rendezvous
        self._say(f"Waiting up to {wait:g} s for {rendezvous.expected} doctors at {rendezvous.host}:{rendezvous.port}")
        self._hellos = self._collect(Hello, "hello", range(rendezvous.expected), time.monotonic() + wait)
        first_members: dict[str, int] = {}
        for number, hello in self._hellos.items():
            first_members.setdefault(hello.host_id, number)
        names = _distinct({number: self._hellos[number].host for number in first_members.values()})
        described = self._ask(Request("describe", tuple(names), listen=len(names) > 1), SLACK_SECONDS)
        machines = {number: reply.machine for number, reply in described.items() if reply.machine}
        gaps = list(dict.fromkeys(gap for reply in described.values() for gap in reply.not_checked))
        rendezvous = replace(rendezvous, hosts=tuple(names.values()))
        rendezvous = self._with_problem(rendezvous, planned_hosts, names.keys() - machines.keys(), wait)
        without_gpu = dict.fromkeys(hello.host for hello in self._hellos.values() if not hello.gpus)
        if rendezvous.problem:
            probe = Probe("gloo" if without_gpu else "nccl", rendezvous.expected, meeting=rendezvous)
            return Facts(machines=tuple(machines.values()), probe=probe, not_checked=tuple(gaps))

        routes = self._routes(described, machines, names, on_gpu=not without_gpu) if len(names) > 1 else {}
        hosts = {number: ProbeHost(name, routes=tuple(routes.get(number, ()))) for number, name in names.items()}
        broken_routes = list(filter(None, map(broken, hosts.values())))
        for route in broken_routes:
            self._say(f"  cannot connect {evidence(route).text}")
        host_of = {number: hosts[first_members[hello.host_id]] for number, hello in self._hellos.items()}
        ranks = self._place(host_of, on_gpu=not without_gpu)
        scans = tuple(_with_shape(machine, ranks) for machine in machines.values())
        probe = run_experiments(self._run, ranks, scans, options, self._say)
        numbers = defaultdict(list)
        for number, rank in enumerate(ranks):
            numbers[rank.host].append(number)
        placed = tuple(replace(host, ranks=tuple(numbers[host.host])) for host in hosts.values())
        probe = replace(probe, meeting=rendezvous, hosts=placed)
        if without_gpu and broken_routes:
            probe = replace(probe, ok=False)  # gloo connects two ranks in one direction only, so it can pass by luck.
        self._member.runner.end_ranks()
        gaps += not_tested(probe, options, self._member.runner.survivors)
        if without_gpu and any(hello.gpus for hello in self._hellos.values()):
            why = f"CUDA sees no GPU on {', '.join(without_gpu)}, so no host used its own."
            gaps.append(NotChecked("The GPUs", why))
        return Facts(machines=scans, probe=probe, not_checked=tuple(dict.fromkeys(gaps)))

    def finish(self, ending: Ending) -> None:
        """Tell the others the result. The store may end with this process, so wait until they have it."""
        self._ask(Request("end", tuple(self._hellos), ending=ending), _FINISH_SECONDS)

    def _with_problem(
        self, found: Rendezvous, planned: Sequence[str], silent: Iterable[int], wait: float
    ) -> Rendezvous:
        """Add the members that disagree about the job's size, never joined, or fell silent."""
        for hello in self._hellos.values():
            if hello.expected != found.expected:
                error = f"{found.hostname} expects {found.expected} members, and {hello.host} expects {hello.expected}"
                return replace(found, problem="conflict", error=error)
        never_joined = [number for number in range(found.expected) if number not in self._hellos]
        missing = [MissingMember(number, planned[number] if planned else None) for number in never_joined]
        missing += [MissingMember(number, self._hellos[number].host) for number in silent]
        return replace(found, problem="missing", missing=tuple(missing), waited=wait) if missing else found

    def _routes(
        self, described: Mapping[int, Reply], machines: Mapping[int, Machine], names: Mapping[int, str], on_gpu: bool
    ) -> dict[int, list[Route]]:
        """Have a few neighbours connect to each host's chosen interface, and to its others if that fails."""
        self._say(f"Checking the connections between {len(names)} hosts")
        ring = list(names)
        partners = min(len(ring) - 1, reach.MAX_PARTNERS)
        testers = {n: tuple(ring[(i + step + 1) % len(ring)] for step in range(partners)) for i, n in enumerate(ring)}
        routes: dict[int, list[Route]] = {number: [] for number in names}

        def attempt(interfaces: Iterable[tuple[int, Interface]], chosen: bool) -> None:
            targets = tuple(
                reach.Target(n, each.name, each.address or "", described[n].port, described[n].token, testers[n])
                for n, each in interfaces
            )
            replies = self._ask(Request("reach", tuple(ring), targets=targets), SLACK_SECONDS) if targets else {}
            answers = {number: iter(reply.errors) for number, reply in replies.items()}
            for target in targets:
                errors = {names[n]: next(answers[n], "") for n in target.testers if n in answers}
                failed = {name: error for name, error in errors.items() if error}
                place = (names[target.member], target.interface, target.address, chosen)
                route = Route(*place, len(errors) - len(failed), tuple(failed), next(iter(failed.values()), None))
                routes[target.member].append(route)

        choices = {number: reach.chosen_interface(machine, on_gpu) for number, machine in machines.items()}
        attempt([(number, interface) for number, interface in choices.items() if interface], chosen=True)
        unreached = [number for number in names if not any(map(works, routes[number]))]
        attempt([(n, i) for n in unreached for i in reach.other_interfaces(machines[n], choices[n])], chosen=False)
        return routes

    def _place(self, hosts: Mapping[int, ProbeHost], on_gpu: bool) -> list[Placement]:
        """Give each member a rank on each GPU that it offered, or one on the CPU."""
        users = Counter(uuid for hello in self._hellos.values() for uuid in hello.uuids)
        ranks = []
        for number, hello in self._hellos.items():
            route = working(hosts[number])
            interface = route.interface if route else None
            rank = Placement(number, hosts[number].host, address=hello.address, interface=interface)
            gpus = zip(hello.gpus, hello.uuids, strict=False)
            ranks += [replace(rank, gpu=gpu, shared=users[uuid] > 1) for gpu, uuid in gpus] if on_gpu else [rank]
        return ranks

    def _run(self, trials: Sequence[Trial]) -> list[Experiment]:
        started = time.monotonic()
        members = tuple(number for trial in trials for number in trial.members)
        replies = self._ask(Request("trials", members, trials=tuple(trials)), trials[0].timeout + SLACK_SECONDS)
        experiments = []
        for trial in trials:
            received = {r.result.rank: r for n in trial.members if n in replies for r in replies[n].reports}
            reports = [
                received.get(number) or RankReport(RankResult(number, rank.host, rank.gpu, outcome="silent"))
                for number, rank in enumerate(trial.ranks)
            ]
            experiments.append(self._member.runner.conclude(trial, started, reports))
        return experiments

    def _ask(self, request: Request, patience: float) -> dict[int, Reply]:
        number, deadline = self._member.requests, time.monotonic() + patience
        self._member.store.put(f"request/{number}", to_data(request))
        self._member.answer(request)
        return self._collect(Reply, f"reply/{number}", request.members, deadline)

    def _collect(self, record: type[Record], prefix: str, members: Iterable[int], deadline: float) -> dict[int, Record]:
        """Wait for each member's value, in their order. Nonsense counts as no value."""
        found: dict[int, Record] = {}
        for number in sorted(members):
            with contextlib.suppress(ShapeError):
                if value := self._member.read(record, f"{prefix}/{number}", deadline):
                    found[number] = value
        return found


def _with_shape(machine: Machine, ranks: Sequence[Placement]) -> Machine:
    """Replace the launcher's numbers by the probe's own: nodes may be one machine, and ranks can share a GPU."""
    launch, nnodes = machine.launch, len({rank.host for rank in ranks})
    if any(rank.shared for rank in ranks) or nnodes != launch.nnodes:
        launch = Launch(launch.launcher, nnodes=nnodes, master=launch.master, job_is_running=True)
    return replace(machine, launch=launch)


def _distinct(names: Mapping[int, str]) -> dict[int, str]:
    counts = Counter(names.values())
    return {number: name if counts[name] == 1 else f"{name}#{number}" for number, name in names.items()}
