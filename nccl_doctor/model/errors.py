"""Makes one error of a chain of exceptions, and picks the words that tell it."""

from collections import Counter
from collections.abc import Hashable, Sequence

from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.job import Job
from nccl_doctor.facts.log import Message
from nccl_doctor.lazy import lazy
from nccl_doctor.model.attempts import Segment
from nccl_doctor.model.identity import is_fatal
from nccl_doctor.model.survival import looks_uncaught

MAX_SUMMARY = 320
_NEAR_LINES = 60
_WRAPPER = lazy(
    r"RayTaskError|RemoteTraceback|TrainingFailedError|WorkerGroupError|FailedJobError"
    r"|^\S+: Caught \w+ in (?:DataLoader worker|replica|pin memory)|failed to import on the worker"
)
_FROM_OUTSIDE = lazy(
    r"KeyboardInterrupt|SystemExit|SIGTERM|by signal|timed-out|Rendezvous|Broken pipe|remote process|got 0 bytes"
    r"|Connection (?:closed|reset|refused)"
)


def link_chains(segment: Segment) -> None:
    """Notes on each later link of a chain the exception with which the chain began."""
    firsts: dict[Hashable, Message] = {}
    for message in segment.transcript.messages:
        if message.exception:
            process = (message.task, message.rank, message.local_rank)
            first = firsts.pop(process, message)
            if first.text != message.text:
                message.raised_from = summary(first)
            if message.chained:
                firsts[process] = first


def summary(message: Message) -> str:
    """The text on one line. An exception often says what is wrong only on its second or third."""
    text = " ".join(message.text.split())
    if message.source and message.source.startswith("assert"):
        text += f" in `{message.source}`"
    return text if len(text) <= MAX_SUMMARY else text[: MAX_SUMMARY - 4] + " ..."


def is_wrapper(message: Message) -> bool:
    """It only hands on an exception of another process or thread, whose own traceback follows."""
    return bool(_WRAPPER.search(message.text))


def is_own_error(message: Message) -> bool:
    """An exception that ended a process, and did not come from a peer's end or a signal."""
    return is_fatal(message) and not (message.after_failure or _FROM_OUTSIDE.search(message.text))


def ranks_that_raised(job: Job, messages: Sequence[Message]) -> tuple[int, ...]:
    """Whose the exceptions without a rank are, if they stand in one host's file, once for each failure in its table."""
    raised = Counter[str]()
    for message in messages:
        if is_fatal(message) and message.rank is None:
            raised[message.file] += message.count
    # Without the other hosts' files, the same error may stand in all of them. Two files may be one host's two streams.
    if len(raised) != 1 or not job.multi_node or len(job.files) < 3:
        return ()
    ((file, count),) = raised.items()
    failed = [end.rank for end in job.exits if (end.code or 0) > 0 and end.evidence and end.evidence.file == file]
    ranks = sorted(rank for rank in failed if rank is not None)
    return tuple(ranks) if len(ranks) == len(failed) == count else ()


def last_error(job: Job) -> Evidence | None:
    """The error line that stands just before the launcher's first word on a failure that nothing else accounts for."""
    reports = [end.evidence for end in job.exits if end.evidence and end.evidence.line]
    if not reports or job.hang or any(process.ending == "exception" for process in job.processes):
        return None
    first = min(reports, key=lambda report: report.line or 0)
    near = range((first.line or 0) - _NEAR_LINES, first.line or 0)
    errors = [m for m in job.messages if m.file == first.file and m.line in near and m.level == "error"]
    return next((m.evidence for m in reversed(errors) if not (m.exception or m.survived or m.origin)), None)


FIELDS = {Message: (summary, is_wrapper, is_own_error, looks_uncaught), Job: (last_error,)}
