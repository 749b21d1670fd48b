"""Recognises what a job is made of, and words advice in those terms."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse

from nccl_doctor.domain import stacks
from nccl_doctor.facts.diagnosis import Fix
from nccl_doctor.facts.log import Message, shape
from nccl_doctor.facts.stack import JobStack

_SAMPLE = 400
"""Banners stand at the start of a log and errors at its end, so this many messages of each end are enough."""


def read_stack(messages: Sequence[Message], more: Iterable[str] = ()) -> JobStack:
    """`more` are other texts that may give it away, such as the files in a watched process's stack."""
    sample = messages if len(messages) <= 2 * _SAMPLE else [*messages[:_SAMPLE], *messages[-_SAMPLE:]]
    one_of_each = {shape(text): text for text in (message.text[:1000] for message in sample)}  # Ranks print the same.
    places = {place for m in sample for place in (m.origin or "", *(frame.file for frame in m.frames))}
    text = "\n".join(places.union(one_of_each.values(), more))

    def shown(table: Mapping[str, stacks.Marks]) -> Iterator[str]:
        return (
            name for name, marks in table.items() if any(mark in text for mark in (*marks.in_errors, *marks.banners))
        )

    frameworks = tuple(shown(stacks.FRAMEWORKS))
    return JobStack(
        library="torch" if stacks.TORCH_FRAMEWORKS.intersection(frameworks) else next(shown(stacks.LIBRARIES), None),
        frameworks=frameworks,
        gpu_maker=next(shown(stacks.GPU_MAKERS), None),
        launcher=next(shown(stacks.LAUNCHERS), None),
        scheduler=next(shown(stacks.SCHEDULERS), None),
        container=next(shown(stacks.CONTAINERS), None),
    )


def suited_fixes(fixes: Sequence[Fix], stack: JobStack) -> tuple[Fix, ...]:
    """Leaves out the fixes, sentences and commands that need a tool which this job does not have."""
    lacks = {
        stacks.NVIDIA_TOOLS: stack.gpu_maker == "amd",
        stacks.TORCH_TOOLS: stack.not_torch,
        stacks.SLURM_TOOLS: stack.scheduler not in (None, "slurm"),
    }

    def is_foreign(text: str | None) -> bool:
        return any(lacking and re.search(tools, text or "") for tools, lacking in lacks.items())

    suited = []
    for fix in fixes:
        text = re.sub(stacks.TORCH_AS_A_NAME, stacks.LIBRARY_NAMES.get(stack.library or "", "torch"), fix.text)
        sentences = re.split(r"(?<=\.) (?=[A-Z])", text)
        if not is_foreign(sentences[0]):
            command = stacks.AMD_COMMANDS.get(fix.command or "") if is_foreign(fix.command) else fix.command
            text = " ".join(filterfalse(is_foreign, sentences))
            suited.append(Fix(text, command, fix.cost, None if is_foreign(fix.code) else fix.code))
    return tuple(suited) if suited or not fixes else (Fix(stacks.NEUTRAL_FIX),)


def _wording(stack: JobStack, table: Mapping[str, str]) -> str | None:
    return next((table[name] for name in (*stack.frameworks, stack.library or "") if name in table), None)


def longer_timeout(stack: JobStack) -> str | None:
    """The setting that gives collectives more time."""
    return _wording(stack, stacks.TIMEOUT_SETTINGS)


def less_memory(stack: JobStack) -> str | None:
    """A sentence on how to need less GPU memory."""
    return _wording(stack, stacks.MEMORY_SETTINGS)


def scheduler_words(stack: JobStack) -> stacks.SchedulerWords | None:
    return stacks.SCHEDULER_WORDS.get(stack.scheduler or "")


FIELDS = {JobStack: (longer_timeout, less_memory, scheduler_words)}
