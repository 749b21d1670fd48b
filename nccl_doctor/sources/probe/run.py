"""A probe of this machine."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from nccl_doctor.engine.rule import RuleSet
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.machine import Gpu, Machine
from nccl_doctor.facts.probe import Probe
from nccl_doctor.sources.machine.interpreter import choose_python
from nccl_doctor.sources.probe.bench import Bench
from nccl_doctor.sources.probe.inquiry import Options, choose_gpus, investigate
from nccl_doctor.sources.probe.progress import Narrator
from nccl_doctor.sources.probe.trial import Seat

_ROOM_BYTES = 3 << 30
_NO_TORCH = "No module named 'torch'"


class CannotProbe(DoctorError):
    """There is nothing here to run an all_reduce with."""


@dataclass(frozen=True)
class Probed:
    facts: Facts
    """With the probe, and not yet with its log."""
    logs: tuple[str, ...] = ()
    """The output of each rank of the baseline."""

    def with_log(self, rules: RuleSet, name: str | None = None) -> Facts:
        from nccl_doctor.sources.probe.logs import merge, read_log

        return self.facts + read_log(merge(self.logs), self.facts.probe or Probe(), rules, name)


def probe_machine(facts: Facts, rules: RuleSet, python: str | None = None) -> Facts:
    """`scan --probe`: the facts of a scan of this machine, with those of a probe added."""
    try:
        return probe_here(Options(), python or facts.machines[0].stack.python, lambda _: facts).with_log(rules)
    except CannotProbe as error:
        return facts + Facts(not_checked=(NotChecked("A live all_reduce", str(error)),))


def probe_here(options: Options, python: str | None, scan: Callable[[str], Facts]) -> Probed:
    """`scan` takes the job's Python, and runs while the ranks load their libraries."""
    python, narrator = require_runnable(python), Narrator()
    with Bench(python, narrator) as bench:
        bench.warm_up(options.engine or "torch", 2)
        facts = scan(python)
        bench.machine = machine = facts.machines[0]
        probe = investigate(bench.run, local_seats(machine, options), [machine], options, narrator.say)
    if any(_NO_TORCH in (rank.error or "") for rank in probe.experiments[0].ranks):
        way_out = "use --engine nccl" if probe.backend == "nccl" else "run it on a machine with a GPU"
        raise CannotProbe(f"{python} has no torch. Name the job's Python with --python, or {way_out}.")
    gaps = tuple(limits_of(probe, options, bench.survivors))
    return Probed(facts + Facts(probe=probe, not_checked=gaps), tuple(bench.baseline_logs))


def require_runnable(python: str | None) -> str:
    if os.name != "posix":
        raise CannotProbe("The probe needs Linux or macOS. On Windows, run it inside WSL.")
    return choose_python(python)


def local_seats(machine: Machine, options: Options) -> list[Seat]:
    full = {gpu.cuda_index for gpu in machine.gpus if _is_full(gpu)}
    roomy = sorted(sorted(range(machine.visible_gpus or 0), key=full.__contains__)[:2])
    gpus = choose_gpus(machine, replace(options, gpus=options.gpus or ("all" if options.pairs else None)), roomy)
    if len(gpus) != 1:
        return [Seat(host=machine.host, gpu=gpu) for gpu in gpus or (None, None)]
    if any(gpu.cuda_index == gpus[0] and gpu.compute_mode == "exclusive" for gpu in machine.gpus):
        return [Seat(host=machine.host, gpu=gpus[0])]  # A second rank would fail, and that would be the doctor's doing.
    return [Seat(host=machine.host, gpu=gpus[0], shared=True)] * 2


def _is_full(gpu: Gpu) -> bool:
    return gpu.memory_total is not None and gpu.memory_total - (gpu.memory_used or 0) < _ROOM_BYTES


def limits_of(probe: Probe, options: Options, survivors: Sequence[int] = ()) -> Iterator[NotChecked]:
    if probe.backend == "gloo":
        yield NotChecked("NCCL", "A GPU was lacking, so the probe ran on the CPU with gloo. NCCL was not tested.")
    elif probe.shared_gpu:
        why = "The probe's ranks shared one GPU. That tests the software stack, but no link between GPUs."
        why += " A real job needs a GPU for each rank." * bool(probe.meeting)
        yield NotChecked("Links between GPUs", why)
    elif probe.ranks == 1:
        yield NotChecked("Links between GPUs", "The probe had one rank. That tests the software stack, but no link.")
    if options.pairs and not probe.pairs:
        yield NotChecked("Pairs", "They need two GPUs on one host, or three hosts, and ranks that get as far as NCCL.")
    if survivors:
        why = f"Process {survivors[0]} did not end on SIGKILL, so it is stuck in a driver. See: sudo dmesg | tail"
        yield NotChecked("Clean-up", why)
