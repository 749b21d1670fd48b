"""What a forum asks first: how the job was started, and with which versions."""

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.report.blocks import Quotes, Section


def launch_command(facts: Facts) -> Section:
    return Section("Launch command", (Quotes(_commands(facts)),))


def left_to_add(facts: Facts) -> list[str]:
    """Lists what a forum will ask about a job, and the input does not tell."""
    if not (facts.jobs or facts.watches) or facts.probe:
        return []
    has_versions = facts.machines or any(job.torch_version and job.nccl_version for job in facts.jobs)
    wishes = {
        "the launch command": _commands(facts),
        "the versions, which `nccl-doctor scan --format markdown` lists": has_versions,
    }
    return [wish for wish, known in wishes.items() if not known]


def _commands(facts: Facts) -> tuple[Evidence, ...]:
    watched = next((watch.command for watch in facts.watches if watch.command), None)
    return (Evidence(text=watched),) if watched else facts.commands
