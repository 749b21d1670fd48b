"""torch and NCCL in the job's Python."""

from __future__ import annotations

import os
from collections.abc import Mapping

from nccl_doctor.facts.codec import from_data
from nccl_doctor.facts.machine import Stack
from nccl_doctor.sources.machine.children import Answer, start_payload


def find_stack(python: str, environ: Mapping[str, str] | None = None, timeout: float = 30.0) -> Stack:
    """The stack alone, without a scan. `nccl_path` is the libnccl that the job would load, with or without torch."""
    environ = os.environ if environ is None else environ
    return read_stack(python, start_payload(python, "stack", {}, timeout, environ).answer())


def read_stack(python: str, answer: Answer) -> Stack:
    return from_data(Stack, {**answer.data, "python": python})
