"""Finds the files among the paths that the user named, in a stable order."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import NamedTuple

from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.sources.logs import limits

STDIN = "-"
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


class Found(NamedTuple):
    path: str
    size: int | None
    """None for a pipe."""
    is_named: bool


def natural_order(name: str) -> list[tuple[int, str]]:
    """Puts `rank2` before `rank10`."""
    return [(len(part), part) if index % 2 else (0, part) for index, part in enumerate(re.split(r"(\d+)", name))]


def is_passed_over(name: str) -> bool:
    """Folders of code, and the working files of `nccl-doctor run`."""
    return name in _FOLDERS_OF_CODE or name.startswith(".nccl-doctor")


def why_unreadable(error: OSError | ValueError) -> str:
    if isinstance(error, FileNotFoundError):
        return "There is no such file or folder."
    if isinstance(error, PermissionError):
        return "You have no permission to read it."
    return f"It could not be read: {getattr(error, 'strerror', None) or error}."


class Walker:
    def __init__(self, not_checked: list[NotChecked]) -> None:
        self._not_checked = not_checked
        self._seen: set[object] = set()
        self._named: set[str] = set()

    def files(self, paths: Iterable[str]) -> Iterator[Found]:
        named = [match for path in dict.fromkeys(paths) for match in self._expand(path)]
        self._named = {os.path.normpath(path) for path in named}
        for path in named:
            yield from [Found(path, None, True)] if path == STDIN else self._visit(path, 0)

    @staticmethod
    def _expand(path: str) -> list[str]:
        """Windows shells leave wildcards to the program."""
        if ("*" in path or "?" in path) and not os.path.lexists(path):
            import glob

            return sorted(glob.glob(path), key=natural_order) or [path]
        return [path]

    def _visit(self, path: str, depth: int) -> Iterator[Found]:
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
                yield Found(path, status.st_size if is_regular else None, os.path.normpath(path) in self._named)
        elif depth == 0 and not names:
            self._not_checked.append(NotChecked(path, "The folder is empty."))
        elif depth >= limits.FOLDER_DEPTH:
            self._not_checked.append(
                NotChecked(path, f"It lies deeper than the limit of {limits.FOLDER_DEPTH} folders.")
            )
        elif depth == 0 or not {"pyvenv.cfg", "conda-meta"}.intersection(names):
            for name in sorted(filterfalse(is_passed_over, names), key=natural_order):
                yield from self._visit(name if path == os.curdir else os.path.join(path, name), depth + 1)
