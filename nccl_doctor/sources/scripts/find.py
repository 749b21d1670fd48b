"""The scripts in a folder, less those that git ignores and those of installed environments."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nccl_doctor.domain.customs import ENVIRONMENT_MARKS, MAY_BE_SCRIPTS, TOOL_FOLDERS
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.script import Language
from nccl_doctor.sources.scripts.source import SUFFIXES, language_of

_Patterns = tuple[tuple[str, list[Any]], ...]


def find_scripts(folder: str, gaps: list[NotChecked]) -> Iterator[tuple[str, Language]]:
    pending = [(folder, _inherited(Path(os.path.abspath(folder))))]
    while pending:
        here, patterns = pending.pop()
        try:
            with os.scandir(here) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            gaps.append(NotChecked(here, f"{error.strerror}."))
            continue
        names, absolute = {entry.name for entry in entries}, os.path.abspath(here)
        if here != folder and not names.isdisjoint(ENVIRONMENT_MARKS):
            continue
        if ".git" in names:
            patterns = _load(absolute, ".git/info/exclude")
        if ".gitignore" in names:
            patterns += _load(absolute, ".gitignore")
        folders = []
        for entry in entries:
            path, full = os.path.normpath(entry.path), os.path.join(absolute, entry.name)
            if entry.is_dir(follow_symlinks=False):
                if entry.name not in TOOL_FOLDERS and not _is_ignored(full + "/", patterns):
                    folders.append((path, patterns))
            elif (language := _language(path)) and not _is_ignored(full, patterns):
                yield path, language
        pending += reversed(folders)


def _language(path: str) -> Language | None:
    by_suffix = path.lower().endswith(tuple(SUFFIXES))
    return language_of(path) if by_suffix or os.path.splitext(path)[1] in MAY_BE_SCRIPTS else None


def _inherited(folder: Path) -> _Patterns:
    """The patterns of the folders above, up to the root of the repository. A folder that is named is never skipped."""
    root = next((parent for parent in folder.parents if os.path.exists(parent / ".git")), None)
    if root is None:
        return ()
    patterns = _load(str(root), ".git/info/exclude")
    for parent in reversed(folder.parents):
        if parent.is_relative_to(root):
            patterns += _load(str(parent), ".gitignore")
    return () if _is_ignored(f"{folder}/", patterns) else patterns


def _load(folder: str, name: str) -> _Patterns:
    path = Path(folder, name)
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines() if path.is_file() else []
    except OSError:
        return ()
    lines = [line for line in lines if line.strip() and not line.startswith("#")]
    if not lines:
        return ()
    from pathspec import GitIgnoreSpec

    compiled = []
    for line in lines:
        try:
            compiled += [
                pattern for pattern in GitIgnoreSpec.from_lines([line]).patterns if pattern.include is not None
            ]
        except ValueError:  # git passes over a malformed pattern too.
            continue
    return ((folder.rstrip(os.sep) + os.sep, compiled),)


def _is_ignored(path: str, patterns: _Patterns) -> bool:
    """The last pattern that matches decides."""
    for base, compiled in reversed(patterns):
        relative = path.removeprefix(base).replace(os.sep, "/")
        for pattern in reversed(compiled):
            if pattern.regex.search(relative):
                return bool(pattern.include)
    return False
