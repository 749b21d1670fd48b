"""Where a fact was seen, and what could not be seen."""

from __future__ import annotations

from dataclasses import dataclass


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
    what: str
    why: str


@dataclass(frozen=True, slots=True)
class Frame:
    """One frame of a Python stack."""

    file: str
    line: int | None = None
    function: str = ""

    @property
    def is_library(self) -> bool:
        path = "/" + self.file.replace("\\", "/")
        installed = ("/site-packages/", "/dist-packages/", "/lib/python", "/Lib/", "/torch/", "/<", "/runpy.py")
        return any(part in path for part in installed) or ("/bin/" in path and not path.endswith(".py"))

    @property
    def place(self) -> str:
        """Such as `train.py:88`."""
        name = self.file.replace("\\", "/").rpartition("/")[2]
        return name if self.line is None else f"{name}:{self.line}"


def user_frame(frames: tuple[Frame, ...]) -> Frame | None:
    """The innermost frame of the user's own code, in a stack that is listed outermost first."""
    return next((frame for frame in reversed(frames) if not frame.is_library), None)
