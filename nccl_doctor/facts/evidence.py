"""Where a fact was seen, and what could not be seen."""

from dataclasses import dataclass

from nccl_doctor.facts.pickling import quick_to_pickle
from nccl_doctor.records import read_only


@quick_to_pickle
@dataclass(frozen=True, slots=True)
class Evidence:
    """A line of a file. For a machine, `file` names the origin (`environment`, `NVML`) and `line` is None."""

    file: str = ""
    line: int | None = None
    text: str = ""
    note: str | None = None
    """A label for the line, such as "CUDA was initialised here"."""
    column: int | None = None
    """With `end_column`, the part of a line of source to underline: from 1, the end not included."""
    end_column: int | None = None
    time: float | None = None

    @property
    def place(self) -> str:
        """Such as `job.log:118` or `train.py:12:5`."""
        numbers = [] if self.line is None else [self.line, *filter(None, [self.column])]
        return ":".join([self.file, *map(str, numbers)])


@dataclass(frozen=True, slots=True)
class NotChecked:
    """A gap in what was read or tried, and its reason."""

    what: str
    why: str
    is_partial_log: bool = False
    """Part of a log was left out, so the rest cannot show that the job was healthy."""


@read_only
class Frame:
    """One frame of a Python stack."""

    file: str
    line: int | None = None
    function: str = ""

    @property
    def is_library(self) -> bool:
        path = "/" + self.file.replace("\\", "/")
        installed = ("/site-packages/", "/dist-packages/", "/lib/python", "/Lib/", "/torch/", "/<", "/runpy.py")
        if path.endswith((".pyx", ".pxi")):  # Cython names the sources of a wheel as they lay when it was built.
            return True
        return any(part in path for part in installed) or ("/bin/" in path and not path.endswith(".py"))

    @property
    def place(self) -> str:
        """Such as `train.py:88`."""
        name = self.file.replace("\\", "/").rpartition("/")[2]
        return name if self.line is None else f"{name}:{self.line}"


@read_only
class SourceLine:
    """The innermost line of the job's own code in a stack."""

    file: str = ""
    line: int | None = None
    function: str = ""
    text: str | None = None
    module: str | None = None
    """The module that the job's code was importing at the time, with the line that imports it."""
    imported_at: Evidence | None = None
    exact: bool = True
    """False if the line was found by sampling."""
    callee: str | None = None
    """The collective of a framework that the line calls, such as `accelerate.accelerator.gather`."""

    @property
    def place(self) -> str:
        return Frame(self.file, self.line).place

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.file, self.line, self.text or f"in {self.function}")


@read_only
class RaisedError:
    """The exception that ended the process."""

    type: str = ""
    text: str = ""
    at: SourceLine | None = None
    time: float = 0.0
    from_peers: bool = False
    """It came out of a collective or a rendezvous."""

    @property
    def is_own(self) -> bool:
        return not self.from_peers and self.type not in ("KeyboardInterrupt", "SignalException")


def user_frame(frames: tuple[Frame, ...]) -> Frame | None:
    """The innermost frame of the user's own code, in a stack that is listed outermost first."""
    return next((frame for frame in reversed(frames) if not frame.is_library), None)
