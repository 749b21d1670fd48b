"""Redacts a whole diagnosis: first learns the names, then rewrites every string."""

import contextlib
import getpass
import re
import socket
from collections.abc import Sequence
from functools import partial
from itertools import islice

from nccl_doctor.facts.diagnosis import Diagnosis
from nccl_doctor.facts.log import Message
from nccl_doctor.report.redact.addresses import Addresses
from nccl_doctor.report.redact.names import Names
from nccl_doctor.report.redact.opaque import find_opaque
from nccl_doctor.report.redact.paths import Paths
from nccl_doctor.report.redact.pseudonyms import Pseudonyms, Span
from nccl_doctor.report.redact.public import is_public_name
from nccl_doctor.report.strings import map_strings

MAX_MESSAGES = 5000  # Only for names that the report itself never shows in a known place.


def hide_names(diagnosis: Diagnosis, words: Sequence[str] = (), only_words: bool = False) -> Diagnosis:
    pseudonyms = Pseudonyms()
    names, addresses, paths = Names(pseudonyms), Addresses(pseudonyms), Paths(pseudonyms)

    def learn(text: str, label: str) -> str:
        names.learn(text, label)
        addresses.learn(text, label)
        return text

    map_strings(diagnosis, learn)
    _learn_from_logs(names, [message for job in diagnosis.facts.jobs for message in job.messages])
    _learn_this_machine(names)
    for job in diagnosis.jobs:  # A job may go by the name of its folder.
        if re.fullmatch(r"[\w-]+", job.job) and not is_public_name(job.job):
            names.add("name", job.job)
    patterns = [re.compile(re.escape(word.strip()), re.IGNORECASE) for word in words if word.strip()]

    def rewrite(text: str, label: str) -> str:
        spans: list[Span] = []
        if not only_words:
            spans += [*addresses.find(text), *names.find(text, label), *paths.find(text, label)]
            spans += find_opaque(text, pseudonyms)
        for pattern in patterns:
            name = partial(pseudonyms.name, "word", pattern)
            spans += [Span(*found.span(), name) for found in pattern.finditer(text)]
        return _replace(text, spans)

    return map_strings(diagnosis, rewrite)


def _learn_from_logs(names: Names, messages: list[Message]) -> None:
    for host in dict.fromkeys(message.host for message in messages):
        names.learn(host or "", "host")
    for task in dict.fromkeys(message.task for message in messages):  # pdsh and kubectl label a stream with its host.
        if task and re.fullmatch(r"[a-z][a-z\d.-]*\d[a-z\d.-]*", task):
            names.add("host", task)
    paths = dict.fromkeys(frame.file for message in messages for frame in message.frames)
    texts = dict.fromkeys(message.text for message in sorted(messages, key=lambda m: m.level in (None, "info")))
    for text in (*paths, *islice(texts, MAX_MESSAGES)):
        names.learn(text)


def _learn_this_machine(names: Names) -> None:
    """Adds the names of this host and user, which the paths of the inputs may hold."""
    names.add("host", socket.gethostname())
    with contextlib.suppress(KeyError, OSError, ImportError):  # A container's user may have no name.
        names.add("user", getpass.getuser())


def _replace(text: str, spans: list[Span]) -> str:
    """Replaces each span with its pseudonym. Spans that overlap become one, under the pseudonym of the first."""
    parts, done = [], 0
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if span.start >= done:
            parts += [text[done : span.start], span.pseudonym()]
        done = max(done, span.end)
    return "".join(parts) + text[done:]
