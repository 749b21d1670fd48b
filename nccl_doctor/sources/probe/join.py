"""A probe across hosts: finding the store, and then leading or following. Every way to fail there is a fact."""

from __future__ import annotations

import contextlib
import errno
import ipaddress
import os
import sys
import time
import zlib
from collections.abc import Callable
from dataclasses import replace

from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.probe import Meeting, MeetingProblem, Probe
from nccl_doctor.sources.machine.children import start_payload
from nccl_doctor.sources.machine.scan import scan_machine
from nccl_doctor.sources.probe.bench import Bench
from nccl_doctor.sources.probe.inquiry import Options, choose_gpus
from nccl_doctor.sources.probe.invitation import Invitation
from nccl_doctor.sources.probe.leader import Leader
from nccl_doctor.sources.probe.member import SLACK_SECONDS, Ending, Hello, Member, Reply
from nccl_doctor.sources.probe.progress import Narrator
from nccl_doctor.sources.probe.run import Probed, require_runnable
from nccl_doctor.sources.probe.store import Server, Store, Stranger

Reporter = Callable[[Probed], int]
"""Writes the report, and returns the exit status."""

_ATTEMPT_SECONDS = 3.0
_RESOLVING_SECONDS = 10.0


class _NoMeeting(Exception):
    def __init__(self, problem: MeetingProblem, error: str) -> None:
        self.problem, self.error = problem, error


def probe_together(invitation: Invitation, options: Options, python: str | None, wait: float, report: Reporter) -> int:
    """Under a launcher only member 0 reports, unless the others cannot reach it. By hand, every host does."""
    nnodes = invitation.expected if invitation.launcher == "manual" else None
    python = require_runnable(python)
    facts = scan_machine(python, nnodes=nnodes, job_is_running=True, timeout=options.scan_timeout)
    return _Session(invitation, options, facts, wait, report).attend(python)


class _Session:
    def __init__(self, invitation: Invitation, options: Options, facts: Facts, wait: float, report: Reporter) -> None:
        self._invitation, self._options, self._facts, self._wait, self._report = (
            invitation,
            options,
            facts,
            wait,
            report,
        )
        self._machine = facts.machines[0]
        self._by_hand = invitation.launcher == "manual"
        self._narrator = Narrator(invitation.member == 0 or self._by_hand)
        self._gpus = _own_gpus(self._machine, invitation, options)
        self._meeting = Meeting(
            invitation.launcher,
            invitation.host,
            invitation.port,
            invitation.addresses,
            self._machine.host,
            invitation.member,
            invitation.expected,
        )

    def attend(self, python: str) -> int:
        started = time.monotonic()
        try:
            with contextlib.ExitStack() as stack:
                store = self._open_store(stack)
                bench = stack.enter_context(Bench(python, self._narrator, self._invitation.member))
                bench.machine = self._machine
                description = Reply(self._machine, self._facts.not_checked)
                member = Member(self._invitation, store, bench, self._hello(store), description)
                stack.callback(member.close)
                return self._take_part(member)
        except _NoMeeting as failure:
            waited = round(time.monotonic() - started)
            meeting = replace(self._meeting, problem=failure.problem, error=failure.error[:300], waited=waited)
        if self._invitation.local_rank and meeting.problem != "conflict":
            time.sleep(_ATTEMPT_SECONDS)  # The host's first member reports; an early exit would get it killed.
            return 1
        probe = Probe("nccl" if self._gpus else "gloo", meeting.expected, meeting=meeting)
        return self._report(Probed(self._facts + Facts(probe=probe)))

    def _take_part(self, member: Member) -> int:
        leader = Leader(member, self._narrator)
        try:
            if twin := member.introduce():
                raise _NoMeeting(
                    "conflict", f"{twin.host} and {self._machine.host} are both number {self._meeting.member}"
                )
            if self._invitation.member:
                self._narrator.say(f"Joined {self._meeting.host}:{self._meeting.port}; following node 0")
                ending = member.follow(2 * (self._wait + SLACK_SECONDS))
            else:
                probed = leader.lead(self._meeting, self._options, self._wait)
        except (OSError, ValueError) as error:
            raise _NoMeeting("lost", getattr(error, "strerror", None) or str(error)) from None
        if self._invitation.member == 0:
            return self._report_and_dismiss(leader, probed)
        if ending.probe is None or not self._by_hand:
            return int(ending.status != 0)
        facts = Facts(ending.machines or (self._machine,), probe=ending.probe, not_checked=ending.not_checked)
        return self._report(Probed(facts, ending.logs))

    def _report_and_dismiss(self, leader: Leader, probed: Probed) -> int:
        """In this order, because a launcher kills every member as soon as one exits with a failure."""
        status, facts = 1, probed.facts
        try:
            status = self._report(probed)
        finally:
            whole = Ending(status, facts.probe, facts.machines, facts.not_checked, probed.logs)
            for ending in (whole, Ending(status, facts.probe)) if self._by_hand else (Ending(status),):
                with contextlib.suppress(OSError):  # The whole may be too large to post.
                    leader.dismiss(ending)
                    break
        return status

    def _hello(self, store: Store) -> Hello:
        machine = self._machine
        addresses = sorted(address for interface in machine.network.interfaces or () for address in interface.addresses)
        place = f"{machine.host}/{zlib.crc32(' '.join(addresses).encode()):08x}"
        uuids = {gpu.cuda_index: gpu.uuid for gpu in machine.gpus if not gpu.mig}
        own = tuple(
            uuids.get(index) or f"{place}/{machine.mask and machine.mask.value}/{index}" for index in self._gpus
        )
        expected, timeout = self._invitation.expected, self._options.timeout
        return Hello(expected, machine.host, place, store.local_address, self._gpus, own, timeout, os.urandom(8).hex())

    def _open_store(self, stack: contextlib.ExitStack) -> Store:
        invitation = self._invitation
        addresses = invitation.addresses or self._resolve()
        self._meeting = replace(self._meeting, addresses=addresses)
        serves = invitation.member == 0 and not invitation.torch_store
        if serves:
            stack.callback(self._serve(addresses).close)
        elif self._by_hand:
            self._narrator.say(f"Connecting to {invitation.host}:{invitation.port} for up to {self._wait:g} s")
        deadline = time.monotonic() + (0 if serves else self._wait)
        while True:
            failures: list[OSError] = []
            for address in addresses:
                try:
                    store = Store(
                        address, invitation.port, invitation.job, torch=invitation.torch_store, timeout=_ATTEMPT_SECONDS
                    )
                except OSError as error:
                    failures.append(error)
                else:
                    stack.callback(store.close)
                    return store
            if any(isinstance(error, Stranger) for error in failures):
                raise _NoMeeting("stranger", "what listens there is not nccl-doctor")
            if time.monotonic() >= deadline:
                raise _NoMeeting("unreachable", failures[0].strerror or "no answer")
            time.sleep(0.2)

    def _serve(self, addresses: tuple[str, ...]) -> Server:
        invitation = self._invitation
        own = {a.partition("/")[0] for interface in self._machine.network.interfaces or () for a in interface.addresses}
        if invitation.addresses and own.isdisjoint(addresses):
            raise DoctorError(f"Rank 0 does not run where mpirun does. Add --master {self._machine.host}:29500.")
        # A host's own name may resolve to 127.0.1.1 here and to its real address elsewhere.
        local = _is_loopback(invitation.host) or (invitation.all_local and _is_loopback(addresses[0]))
        _allow_files(2 * invitation.expected)
        try:
            return Server(invitation.port, invitation.expected, addresses[0] if local else None)
        except OSError as error:
            problem: MeetingProblem = "port-taken" if error.errno == errno.EADDRINUSE else "unreachable"
            raise _NoMeeting(problem, os.strerror(error.errno or errno.EIO)) from None

    def _resolve(self) -> tuple[str, ...]:
        """The name of a pod may appear a moment late."""
        host, deadline = self._invitation.host, time.monotonic() + min(self._wait, _RESOLVING_SECONDS)
        with contextlib.suppress(ValueError):
            return (str(ipaddress.ip_address(host.strip("[]"))),)
        while True:
            answer = start_payload(sys.executable, "resolve", {"names": [host]}, _RESOLVING_SECONDS).answer()
            found = answer.data.get(host, {})
            if found.get("addresses"):
                return tuple(sorted(found["addresses"], key=lambda address: ":" in address))
            if time.monotonic() >= deadline:
                raise _NoMeeting("unresolved", found.get("error") or "the resolver gave no answer")
            time.sleep(1)


def _own_gpus(machine: Machine, invitation: Invitation, options: Options) -> tuple[int, ...]:
    """A launcher's task takes one GPU, by its local rank. A doctor that is alone on its host may take several."""
    if options.gpus is not None and (machine.launch.nproc or 1) == 1:
        return tuple(choose_gpus(machine, options, ()))
    choice = choose_gpus(machine, replace(options, gpus=options.gpus or "all"), ())
    return (choice[invitation.local_rank % len(choice)],) if choice else ()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _allow_files(count: int) -> None:
    """The store holds a connection for each member. The ranks inherit the limit, so it is raised only if it must be."""
    import resource

    with contextlib.suppress(OSError, ValueError):
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < count:
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
