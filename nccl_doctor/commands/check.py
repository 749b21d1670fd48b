"""`check`: reads scripts without running them."""

from collections.abc import Sequence

from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.sources.scripts.read import read_scripts


def read_facts(paths: Sequence[str]) -> Facts:
    facts = read_scripts(paths)
    if not facts.scripts:
        reasons = "\n".join(f"Could not check {gap.what}: {gap.why}" for gap in facts.not_checked)
        raise DoctorError(reasons or "There is nothing to check.")
    return facts
