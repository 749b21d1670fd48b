"""What to collect when the input shows neither a failure nor health."""

from __future__ import annotations

from nccl_doctor.engine.functions import ranks
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Fix


def next_steps(facts: Facts) -> tuple[Fix, ...]:
    steps = []
    if len(facts.jobs) == 1 and (missing := ranks(facts.jobs[0].unseen_ranks)):
        text = f"This input holds nothing from {missing}. Read all hosts' output together, standard error included."
        steps.append(Fix(text, "nccl-doctor parse FOLDER"))
    if not facts.watches:
        steps.append(Fix("If the job is stuck right now, look at one of its processes.", "nccl-doctor scan --pid PID"))
    if not any(watch.kind == "run" for watch in facts.watches):
        text = "Run the job with `nccl-doctor run`, which turns on NCCL's log and names the rank that holds up a hang."
        steps.append(Fix(text, "nccl-doctor run -- YOUR_COMMAND"))
    return (*steps, Fix("To rule out the machine, test NCCL without your code.", "nccl-doctor probe"))
