"""A probe of this machine, and the facts of any probe with its log."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.commands.probe.experiments import ProbeOptions, choose_gpus, not_tested, run_experiments
from nccl_doctor.domain.probe_output import NO_TORCH
from nccl_doctor.engine.rule import RuleSet
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.machine import Machine
from nccl_doctor.sources.logs.named import NamedStream
from nccl_doctor.sources.machine.interpreter import choose_python
from nccl_doctor.sources.machine.scan import scan_machine
from nccl_doctor.sources.probe.progress import ProgressPrinter
from nccl_doctor.sources.probe.runner import TrialRunner
from nccl_doctor.sources.probe.trial import Placement

MIN_FREE_BYTES = 3 << 30


class CannotProbe(DoctorError):
    """There is nothing here to run an all_reduce with."""


def probe_here(options: ProbeOptions, facts: Facts | None = None) -> tuple[Facts, str]:
    """Return the facts and the log of a probe. Without the `facts` of a scan, one is made while the ranks start."""
    python, progress = require_python(options), ProgressPrinter()
    with TrialRunner(python, progress) as runner:
        runner.warm_up(options.engine or "torch", 2)
        facts = facts or scan_machine(python, timeout=options.scan_timeout, needs_port=False)
        runner.machine = machine = facts.machines[0]
        probe = run_experiments(runner.run, place_ranks(machine, options), [machine], options, progress.say)
    if any(NO_TORCH in (rank.error or "") for rank in probe.experiments[0].ranks):
        way_out = "use --engine nccl" if probe.backend == "nccl" else "run it on a machine with a GPU"
        raise CannotProbe(f"{python} has no torch. Name the job's Python with --python, or {way_out}.")
    return facts + Facts(probe=probe, not_checked=tuple(not_tested(probe, options, runner.survivors))), runner.log


def add_probe(scan: Facts, rules: RuleSet) -> Facts:
    """`scan --probe`: add a probe to the facts of a scan. One that cannot run is no reason to lose the scan."""
    try:
        return with_log(*probe_here(ProbeOptions(python=scan.machines[0].stack.python), scan), rules)
    except CannotProbe as error:
        return scan + Facts(not_checked=(NotChecked("A live all_reduce", str(error)),))


def require_python(options: ProbeOptions) -> str:
    if os.name != "posix":
        raise CannotProbe("The probe needs Linux or macOS. On Windows, run it inside WSL.")
    return choose_python(options.python)


def place_ranks(machine: Machine, options: ProbeOptions) -> list[Placement]:
    """Put a rank on each chosen GPU, by default the first two with room; two on a lone GPU, or on the CPU."""
    gpus: Sequence[int] = choose_gpus(machine, options.gpus or "all")
    if not (options.gpus or options.pairs):
        free = {gpu.cuda_index: gpu.memory_total - (gpu.memory_used or 0) for gpu in machine.gpus if gpu.memory_total}
        gpus = sorted(sorted(gpus, key=lambda index: free.get(index, MIN_FREE_BYTES) < MIN_FREE_BYTES)[:2])
    # A second rank would fail on a GPU in exclusive mode, and that would be the doctor's doing.
    if len(gpus) == 1 and not any(g.cuda_index == gpus[0] and g.compute_mode == "exclusive" for g in machine.gpus):
        return [Placement(host=machine.host, gpu=gpus[0], shared=True)] * 2
    return [Placement(host=machine.host, gpu=gpu) for gpu in gpus or (None, None)]


def with_log(facts: Facts, log: str, rules: RuleSet, name: str | None = None) -> Facts:
    """Add the baseline's output as a job, for the log rules to judge. `name` is where the user keeps it."""
    probe = facts.probe
    if probe is None or not log:
        return facts
    # The lines about the doctor's own settings are emptied, so that the others keep their numbers.
    own = [f" {change.name} set " for change in probe.changed]
    log = "\n".join("" if any(words in line for words in own) else line for line in log.split("\n"))
    jobs = read_facts([NamedStream.of_text(name or "probe output", log)], rules).jobs
    machines = max(1, len(probe.hosts))
    known: dict[str, Any] = {"world_size": probe.ranks, "machines": machines, "multi_node": machines > 1}
    if probe.shared_gpu:  # The log alone would suggest a job on several nodes whose ranks collide on one GPU.
        known |= {"nodes": machines, "gpus": ()}
    # The log breaks off because the doctor ended the ranks. The probe's own record says how far they got.
    known |= {"waits": (), "stops_in": None, "finished": probe.ok}
    return facts + Facts(jobs=tuple(replace(job, **known) for job in jobs))
