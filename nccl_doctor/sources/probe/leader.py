"""Member 0: waits for the others, checks their interfaces, and runs the trials across all of them."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.codec import ShapeError, to_data
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.machine import Interface, Launch, Machine
from nccl_doctor.facts.probe import Absentee, Experiment, Meeting, Probe, ProbeHost, RankResult, Route
from nccl_doctor.sources.probe import reach
from nccl_doctor.sources.probe.inquiry import Options, investigate
from nccl_doctor.sources.probe.member import SLACK_SECONDS, Ending, Hello, Member, Order, Reply
from nccl_doctor.sources.probe.progress import Narrator
from nccl_doctor.sources.probe.run import Probed, limits_of
from nccl_doctor.sources.probe.trial import RankReport, Seat, Trial

Record = TypeVar("Record")
_FAREWELL_SECONDS = 5.0


class Leader:
    def __init__(self, member: Member, narrator: Narrator) -> None:
        self._member, self._narrator = member, narrator
        self._hellos: dict[int, Hello] = {}

    def lead(self, meeting: Meeting, options: Options, wait: float) -> Probed:
        self._narrator.say(f"Waiting up to {wait:g} s for {meeting.expected} doctors at {meeting.host}:{meeting.port}")
        self._hellos = self._collect(Hello, "hello", range(meeting.expected), wait)
        firsts: dict[str, int] = {}
        for number, hello in self._hellos.items():
            firsts.setdefault(hello.place, number)
        names = _distinct({number: self._hellos[number].host for number in firsts.values()})
        described = self._order(Order("describe", tuple(names), listen=len(names) > 1), SLACK_SECONDS)
        machines = {number: reply.machine for number, reply in described.items() if reply.machine}
        gaps = dict.fromkeys(gap for reply in described.values() for gap in reply.not_checked)
        facts = Facts(machines=tuple(machines.values()), not_checked=tuple(gaps))
        meeting = self._attendance(replace(meeting, hosts=tuple(names.values())), names.keys() - machines.keys(), wait)
        on_gpu = all(hello.gpus for hello in self._hellos.values())
        if meeting.problem:
            return Probed(facts + Facts(probe=Probe("nccl" if on_gpu else "gloo", meeting.expected, meeting=meeting)))

        routes = self._routes(described, machines, names, on_gpu) if len(names) > 1 else {}
        hosts = {number: ProbeHost(name, routes=tuple(routes.get(number, ()))) for number, name in names.items()}
        for route in filter(None, (host.broken for host in hosts.values())):
            self._narrator.say(f"  cannot connect {route.evidence.text}")
        seats = self._seats({number: hosts[firsts[hello.place]] for number, hello in self._hellos.items()}, on_gpu)
        facts = replace(facts, machines=tuple(_as_seated(machine, seats) for machine in facts.machines))
        probe = investigate(self._run, seats, facts.machines, options, self._narrator.say)
        ranks: dict[str, list[int]] = {}
        for rank, seat in enumerate(seats):
            ranks.setdefault(seat.host, []).append(rank)
        probe = replace(
            probe, meeting=meeting, hosts=tuple(replace(h, ranks=tuple(ranks.get(h.host, ()))) for h in hosts.values())
        )
        if not on_gpu and any(host.broken for host in hosts.values()):
            probe = replace(probe, ok=False)  # gloo connects two ranks in one direction only, so it can pass by luck.
        self._member.bench.clear()
        limits = list(limits_of(probe, options, self._member.bench.survivors))
        if not on_gpu and any(hello.gpus for hello in self._hellos.values()):
            bare = dict.fromkeys(hello.host for hello in self._hellos.values() if not hello.gpus)
            limits.append(NotChecked("The GPUs", f"CUDA sees no GPU on {', '.join(bare)}, so no host used its own."))
        return Probed(facts + Facts(probe=probe, not_checked=tuple(limits)), tuple(self._member.bench.baseline_logs))

    def dismiss(self, ending: Ending) -> None:
        """The store may end with this process, so wait until the others have heard."""
        self._order(Order("end", tuple(self._hellos), ending=ending), _FAREWELL_SECONDS)

    def _attendance(self, meeting: Meeting, mute: Iterable[int], wait: float) -> Meeting:
        for hello in self._hellos.values():
            if hello.expected != meeting.expected:
                error = (
                    f"{meeting.hostname} expects {meeting.expected} members, and {hello.host} expects {hello.expected}"
                )
                return replace(meeting, problem="conflict", error=error)
        planned = dict(enumerate(self._member.invitation.planned_hosts))
        missing = [Absentee(n, planned.get(n)) for n in range(meeting.expected) if n not in self._hellos]
        missing += [Absentee(number, self._hellos[number].host) for number in mute]
        return replace(meeting, problem="missing", missing=tuple(missing), waited=wait) if missing else meeting

    def _routes(
        self, described: Mapping[int, Reply], machines: Mapping[int, Machine], names: Mapping[int, str], on_gpu: bool
    ) -> dict[int, list[Route]]:
        """The chosen interfaces first; a host's others only if that one fails."""
        self._narrator.say(f"Checking the connections between {len(names)} hosts")
        ring = list(names)
        partners = min(len(ring) - 1, reach.MOST_PARTNERS)
        testers = {n: tuple(ring[(i + step + 1) % len(ring)] for step in range(partners)) for i, n in enumerate(ring)}
        routes: dict[int, list[Route]] = {number: [] for number in names}

        def attempt(interfaces: Iterable[tuple[int, Interface]], chosen: bool) -> None:
            targets = [
                reach.Target(
                    n, interface.name, interface.address or "", described[n].port, described[n].token, testers[n]
                )
                for n, interface in interfaces
            ]
            replies = self._order(Order("reach", tuple(ring), targets=tuple(targets)), SLACK_SECONDS) if targets else {}
            answers = {number: iter(reply.errors) for number, reply in replies.items()}
            for target in targets:
                errors = {names[n]: next(answers[n], "") for n in target.testers if n in answers}
                failed = {name: error for name, error in errors.items() if error}
                place = (names[target.member], target.interface, target.address, chosen)
                route = Route(*place, len(errors) - len(failed), tuple(failed), next(iter(failed.values()), None))
                routes[target.member].append(route)

        choices = {number: reach.chosen_interface(machine, on_gpu) for number, machine in machines.items()}
        attempt([(number, interface) for number, interface in choices.items() if interface], chosen=True)
        troubled = [number for number in names if not any(route.works for route in routes[number])]
        attempt(
            [(n, other) for n in troubled for other in reach.other_interfaces(machines[n], choices[n])], chosen=False
        )
        return routes

    def _seats(self, hosts: Mapping[int, ProbeHost], on_gpu: bool) -> list[Seat]:
        users = Counter(uuid for hello in self._hellos.values() for uuid in hello.uuids)
        seats = []
        for number, hello in self._hellos.items():
            working = hosts[number].working
            seat = Seat(
                number, hosts[number].host, address=hello.address, interface=working.interface if working else None
            )
            gpus = zip(hello.gpus, hello.uuids, strict=False)
            seats += [replace(seat, gpu=gpu, shared=users[uuid] > 1) for gpu, uuid in gpus] if on_gpu else [seat]
        return seats

    def _run(self, trials: Sequence[Trial]) -> list[Experiment]:
        started = time.monotonic()
        members = tuple(number for trial in trials for number in trial.members)
        replies = self._order(Order("trials", members, trials=tuple(trials)), trials[0].timeout + SLACK_SECONDS)
        experiments = []
        for trial in trials:
            told = {r.result.rank: r for n in trial.members if n in replies for r in replies[n].reports}
            reports = [
                told.get(rank) or RankReport(RankResult(rank, seat.host, seat.gpu, outcome="silent"))
                for rank, seat in enumerate(trial.seats)
            ]
            experiments.append(self._member.bench.conclude(trial, reports, started))
        return experiments

    def _order(self, order: Order, patience: float) -> dict[int, Reply]:
        number, started = self._member.orders, time.monotonic()
        self._member.store.put(f"order/{number}", to_data(order))
        self._member.obey(order)
        return self._collect(Reply, f"reply/{number}", order.members, patience - (time.monotonic() - started))

    def _collect(self, record: type[Record], prefix: str, members: Iterable[int], patience: float) -> dict[int, Record]:
        """In the order of the members. One that posts nonsense counts as one that posted nothing."""
        deadline = time.monotonic() + patience
        found: dict[int, Record] = {}
        for number in sorted(members):
            try:
                while (
                    value := self._member.read(record, f"{prefix}/{number}")
                ) is None and time.monotonic() < deadline:
                    time.sleep(0.02)
            except ShapeError:
                continue
            if value is not None:
                found[number] = value
        return found


def _as_seated(machine: Machine, seats: Sequence[Seat]) -> Machine:
    """The probe knows its shape better than the launcher: nodes may be one machine, and its ranks can share a GPU."""
    launch = replace(machine.launch, nnodes=len({seat.host for seat in seats}))
    if any(seat.shared for seat in seats) or launch.nnodes != machine.launch.nnodes:
        launch = Launch(launch.launcher, nnodes=launch.nnodes, master=launch.master, job_is_running=True)
    return replace(machine, launch=launch)


def _distinct(names: Mapping[int, str]) -> dict[int, str]:
    counts = Counter(names.values())
    return {number: name if counts[name] == 1 else f"{name}#{number}" for number, name in names.items()}
