"""Finds the files among the paths that the user named, in a stable order."""

import contextlib
import glob
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import IO

from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.sources.logs import limits
from nccl_doctor.sources.logs.named import Input, NamedStream

_FOLDERS_OF_CODE = {
    ".git",
    ".hg",
    ".svn",
    "__pycache__",
    "site-packages",
    "node_modules",
    ".ipynb_checkpoints",
    "__MACOSX",
}


def natural_order(name: str) -> list[tuple[int, str]]:
    """Puts `rank2` before `rank10`."""
    return [(len(part), part) if index % 2 else (0, part) for index, part in enumerate(re.split(r"(\d+)", name))]


def is_ignored(name: str) -> bool:
    """Folders of code, and the working files of `nccl-doctor run`."""
    return name in _FOLDERS_OF_CODE or name.startswith(".nccl-doctor")


def why_unreadable(error: OSError | ValueError) -> str:
    if isinstance(error, FileNotFoundError):
        return "There is no such file or folder."
    if isinstance(error, PermissionError):
        return "You have no permission to read it."
    return f"It could not be read: {getattr(error, 'strerror', None) or error}."


def _open_stdin() -> contextlib.AbstractContextManager[IO[bytes]]:
    if sys.stdin is None:
        raise ValueError("standard input is closed")
    return contextlib.nullcontext(sys.stdin.buffer)


class Walker:
    def __init__(self, not_checked: list[NotChecked]) -> None:
        self._not_checked = not_checked
        self._seen: set[object] = set()
        self._named: set[str] = set()

    def streams(self, inputs: Iterable[Input]) -> Iterator[NamedStream]:
        expanded: list[str | NamedStream] = []
        for given in dict.fromkeys(inputs):
            expanded += [given] if isinstance(given, NamedStream) else self._expand(os.fspath(given))
        self._named = {os.path.normpath(path) for path in expanded if isinstance(path, str)}
        for given in dict.fromkeys(expanded):
            if isinstance(given, NamedStream):
                yield given
            elif given == "-":
                yield NamedStream("<stdin>", _open_stdin)
            else:
                yield from self._visit(given, 0)

    @staticmethod
    def _expand(path: str) -> list[str]:
        """Windows shells leave wildcards to the program."""
        if ("*" in path or "?" in path) and not os.path.lexists(path):
            return sorted(glob.glob(path), key=natural_order) or [path]
        return [path]

    def _visit(self, path: str, depth: int) -> Iterator[NamedStream]:
        try:
            status = os.stat(path)
            identity = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
            if identity in self._seen:  # A link loop, or a second name of one file.
                return
            self._seen.add(identity)
            names = os.listdir(path) if stat.S_ISDIR(status.st_mode) else None
        except (OSError, ValueError) as error:
            if depth == 0 or not os.path.islink(path):
                self._not_checked.append(NotChecked(path, why_unreadable(error)))
            return
        if names is None:
            is_regular = stat.S_ISREG(status.st_mode)
            if is_regular or depth == 0:  # Opening a pipe that a folder happens to hold would wait for ever.
                size = status.st_size if is_regular else None
                yield NamedStream.of_path(path, size, os.path.normpath(path) in self._named)
        elif depth == 0 and not names:
            self._not_checked.append(NotChecked(path, "The folder is empty."))
        elif depth >= limits.FOLDER_DEPTH:
            self._not_checked.append(NotChecked(path, f"It is deeper than the limit of {limits.FOLDER_DEPTH} folders."))
        elif depth == 0 or not {"pyvenv.cfg", "conda-meta"}.intersection(names):
            for name in sorted(filterfalse(is_ignored, names), key=natural_order):
                yield from self._visit(name if path == os.curdir else os.path.join(path, name), depth + 1)
