"""The baseline's output as a job, for the log rules to judge."""

from __future__ import annotations

import dataclasses
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.rule import RuleSet
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.probe import Probe

UNSAVED_NAME = "probe output"


def merge(logs: Sequence[str]) -> str:
    """One log, with each line labelled as torch labels it."""
    return "".join(
        f"[rank{rank}]: {line}\n" for rank, log in enumerate(logs) for line in log.split("\n") if line.strip()
    )


def read_log(text: str, probe: Probe, rules: RuleSet, name: str | None = None) -> Facts:
    """`name` is where the user keeps the text."""
    if not text:
        return Facts()
    with tempfile.TemporaryDirectory(prefix="nccl-doctor-probe-") as folder:
        path = Path(folder, "probe.log")
        path.write_text(_without_own_settings(text, probe), encoding="utf-8", errors="replace")
        jobs = _renamed(read_facts([str(path)], rules).jobs, str(path), name or UNSAVED_NAME)
    machines = max(1, len(probe.hosts))
    # The log alone would suggest a job on several nodes whose ranks collide on one GPU.
    truth: dict[str, Any] = {"world_size": probe.ranks, "machines": machines, "multi_node": machines > 1}
    truth |= {"nodes": machines, "gpus": ()} if probe.shared_gpu else {}
    return Facts(jobs=tuple(replace(job, waits=(), finished=probe.ok, **truth) for job in jobs))


def _without_own_settings(text: str, probe: Probe) -> str:
    """Those lines are emptied, so that the others keep their numbers."""
    own = [f" {change.name} set " for change in probe.changed]
    return "\n".join("" if any(words in line for words in own) else line for line in text.split("\n"))


def _renamed(value: Any, old: str, new: str) -> Any:
    if isinstance(value, tuple):
        return tuple(_renamed(item, old, new) for item in value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: _renamed(getattr(value, f.name), old, new) for f in dataclasses.fields(value)})
    return new if value == old else value
