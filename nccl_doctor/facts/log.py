"""What the reader finds in the inputs, before anything is known about the job."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from nccl_doctor.facts.evidence import Evidence, Frame, NotChecked, user_frame
from nccl_doctor.facts.pickling import quick_to_pickle
from nccl_doctor.records import read_only

Level = Literal["info", "warning", "error"]
LONG_LIFE_LINES = 200
"""So much output without an error, before the job is stopped from outside, does not come from a dead job."""
DIGIT_MASK = bytes.maketrans(b"123456789abcdef", b"0" * 15)
"""Turns a line into its shape. The length stays, so that a field has one place in all lines of a shape."""


def shape(text: str) -> bytes:
    """What the same message from different ranks has in common: its text, with all decimal and hex digits alike."""
    return text.lower().encode("utf-8", "replace").translate(DIGIT_MASK)


@quick_to_pickle
@dataclass(slots=True, eq=False)
class Message:
    """One thing that one process printed. It is never saved, and not frozen: the model fills in some fields.

    `text` has no launcher prefix, no `host:pid:tid [dev]` header and no logger prefix; an NCCL line keeps its
    `init.cc:521 NCCL WARN`. A Python traceback is one message: `text` is the exception with its further lines
    (`Last error:` and the line after it, for one), `line` is the exception's, and quoted source is left out.
    """

    file: str
    line: int
    text: str
    rank: int | None = None
    """The global rank. The reader takes it from `[rank2]:`; the model of the job fills in the others."""
    local_rank: int | None = None
    task: str | None = None
    """The label that a launcher gave the stream (`srun -l`, mpirun, pdsh, a pod). It need not be a rank."""
    host: str | None = None
    pid: int | None = None
    device: int | None = None
    level: Level | None = None
    origin: str | None = None
    """The source file and line that a logger's prefix names, such as `ProcessGroupNCCL.cpp:689`."""
    time: float | None = None
    """Whole seconds since 1 January, on the writer's clock. They go on counting if the logs cross New Year."""
    exception: str | None = None
    """The class of the Python exception that `text` starts with, as printed."""
    frames: tuple[Frame, ...] = ()
    """The traceback, outermost first."""
    chained: bool = False
    """Another exception was raised while this one was handled."""
    count: int = 1
    """How many like messages of this process this one stands for."""
    source: str | None = None
    """The statement that raised an exception, if that has no text of its own."""
    survived: bool = False
    """The process made or closed a communicator afterwards, or trained on. The model fills in this and the rest."""
    before_progress: bool = False
    """The job visibly kept training afterwards."""
    raised_from: str | None = None
    """The exception with which its chain began."""
    after_end: bool = False
    """The job had already reached its end."""
    after_failure: bool = False
    """The process had already timed out, lost a peer or been told to stop."""
    aside: Literal["ignored", "thread"] | None = None
    """An exception that did not end the process: it was ignored, or it ended only a background thread."""

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.file, self.line, self.text, time=self.time)

    @property
    def user_frame(self) -> Frame | None:
        return user_frame(self.frames)

    @property
    def is_relayed(self) -> bool:
        """Ray's driver printed it for a worker, under a label such as `(Worker pid=41)`."""
        return "pid=" in (self.task or "")


@read_only
class LogFile:
    """What is kept of one log."""

    name: str
    messages: tuple[Message, ...] = ()
    """In the order of the file."""
    traces: tuple[Message, ...] = ()
    """The last `NCCL_DEBUG_SUBSYS=COLL` lines of each process and communicator, in the order of the file."""
    progress: tuple[Message, ...] = ()
    """The last lines that show the job at work, such as a step's loss or a progress bar, in the order of the file."""
    tail: tuple[Evidence, ...] = ()
    """The last lines, whatever they say, with their prefixes."""
    excerpt: tuple[Message, ...] = ()
    """Every line around the output of a tool such as nccl-tests, nvidia-smi or py-spy."""


@read_only
class Document:
    """An input that is read whole: a Flight Recorder dump, RAS status as JSON, or a saved report."""

    name: str
    kind: Literal["pickle", "json"]
    load: Callable[[], bytes]
    """Fetches it anew, since thousands of dumps do not fit in memory. JSON is UTF-8 without a BOM."""


@read_only
class Reading:
    """The inputs, sorted by their kind."""

    logs: tuple[LogFile, ...] = ()
    documents: tuple[Document, ...] = ()
    scripts: tuple[str, ...] = ()
    """Paths of the Python files, notebooks and shell scripts among the inputs."""
    not_checked: tuple[NotChecked, ...] = ()
