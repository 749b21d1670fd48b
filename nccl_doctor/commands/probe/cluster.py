"""A probe across hosts: joining the rendezvous, and then leading or following. Every way to fail there is a fact."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import replace

from nccl_doctor.commands.probe.experiments import ProbeOptions, choose_gpus
from nccl_doctor.commands.probe.leader import Leader
from nccl_doctor.commands.probe.run import require_python
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.probe import Probe
from nccl_doctor.model.rdma import ready_ports
from nccl_doctor.sources.machine.scan import scan_machine
from nccl_doctor.sources.probe.member import SLACK_SECONDS, Ending, Member
from nccl_doctor.sources.probe.progress import ProgressPrinter
from nccl_doctor.sources.probe.rendezvous import ATTEMPT_SECONDS, JoinPlan, RendezvousError, connect, resolve, serve
from nccl_doctor.sources.probe.runner import TrialRunner

WriteReport = Callable[[Facts, str], int]
"""Takes the facts and the log, and returns the exit status."""


def probe_together(plan: JoinPlan, options: ProbeOptions, wait: float, report: WriteReport) -> int:
    """Take part in a probe. By hand every host reports; under a launcher, member 0, or whoever cannot reach it."""
    python, by_hand = require_python(options), plan.rendezvous.launcher == "manual"
    nnodes = plan.rendezvous.expected if by_hand else None
    facts = scan_machine(python, nnodes=nnodes, job_is_running=True, timeout=options.scan_timeout)
    machine = facts.machines[0]
    rendezvous = replace(plan.rendezvous, hostname=machine.host)
    progress = ProgressPrinter(rendezvous.member == 0 or by_hand)
    gpus, started = own_gpus(machine, plan, options), time.monotonic()
    try:
        with contextlib.ExitStack() as stack:
            rendezvous = replace(rendezvous, addresses=resolve(rendezvous, wait))
            serves = rendezvous.member == 0 and not plan.torch_store
            if serves:
                stack.callback(serve(plan, rendezvous.addresses, machine).close)
            elif by_hand:
                progress.say(f"Connecting to {rendezvous.host}:{rendezvous.port} for up to {wait:g} s")
            store = stack.enter_context(contextlib.closing(connect(plan, rendezvous.addresses, 0 if serves else wait)))
            runner = stack.enter_context(TrialRunner(python, progress, rendezvous.member, machine))
            member = Member(rendezvous, store, runner, facts, gpus, options.timeout)
            stack.callback(member.close)
            if rendezvous.member:
                return _follow(member, wait, report)
            return _lead(member, plan, options, wait, report)
    except RendezvousError as error:
        waited = round(time.monotonic() - started)
        failed = replace(rendezvous, problem=error.problem, error=str(error)[:300], waited=waited)
    if plan.local_rank and failed.problem != "conflict":
        time.sleep(ATTEMPT_SECONDS)  # The host's first member reports; an early exit would get it killed.
        return 1
    return report(facts + Facts(probe=Probe("nccl" if gpus else "gloo", failed.expected, meeting=failed)), "")


def own_gpus(machine: Machine, plan: JoinPlan, options: ProbeOptions) -> tuple[int, ...]:
    """A launcher's task takes one GPU, by its local rank. A doctor that is alone on its host may take several.

    It takes all if the host has several adapters, since each GPU tests only the nearest.
    """
    gpus = choose_gpus(machine, options.gpus or "all")
    is_alone = plan.rendezvous.launcher == "manual" or machine.launch.nproc == 1
    for_adapters = is_alone and len(ready_ports(machine)) > 1
    if not gpus or for_adapters or (options.gpus and (machine.launch.nproc or 1) == 1):
        return gpus
    return (gpus[plan.local_rank % len(gpus)],)


def _follow(member: Member, wait: float, report: WriteReport) -> int:
    with member.registered():
        member.runner.progress.say(f"Joined {member.rendezvous.host}:{member.rendezvous.port}; following node 0")
        ending = member.follow(2 * (wait + SLACK_SECONDS))
    if ending.facts is None or member.rendezvous.launcher != "manual":
        return int(ending.status != 0)
    return report(replace(ending.facts, machines=ending.facts.machines or member.scan.machines), ending.log)


def _lead(member: Member, plan: JoinPlan, options: ProbeOptions, wait: float, report: WriteReport) -> int:
    leader, status = Leader(member), 1
    with member.registered():
        facts = leader.lead(plan.planned_hosts, options, wait)
    try:  # The report comes first, because a launcher kills every member as soon as one exits with a failure.
        status = report(facts, member.runner.log)
    finally:
        endings = [Ending(status, facts, member.runner.log), Ending(status, Facts(probe=facts.probe))]
        for ending in endings if member.rendezvous.launcher == "manual" else [Ending(status)]:
            with contextlib.suppress(OSError):  # The whole may be too large to post.
                leader.finish(ending)
                break
    return status
