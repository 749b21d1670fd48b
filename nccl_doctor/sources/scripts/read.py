"""Files and folders in, facts out."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.script import Language, Script
from nccl_doctor.sources.scripts.find import find_scripts
from nccl_doctor.sources.scripts.project import Project
from nccl_doctor.sources.scripts.source import TOO_DEEP, Refusal, language_of

_TEST = re.compile(r"(?:^|/)(?:(?:unit_)?tests?/|test_[^/]*\.py$|conftest\.py$)")
_STACK_FRAMES = 6_000
_NO_SCRIPT = (
    "It is no Python file, notebook, shell script or manifest of a GPU job. For a log, use `nccl-doctor parse`."
)


def read_scripts(paths: Sequence[str | os.PathLike[str]]) -> Facts:
    gaps: list[NotChecked] = []
    files = _list_files([os.fspath(path) for path in paths], gaps)
    project, named = Project(), {os.path.normpath(path) for path in paths}
    scripts: dict[str, Script] = {}
    # Launch scripts come first: a program that one of them starts is judged as it is started.
    with _room_to_work():
        for path, language in sorted(files, key=lambda file: file[1] == "python"):
            try:
                scripts[path] = project.check(path, language, path in named, _is_test(path, named))
            except Refusal as refusal:
                gaps.append(NotChecked(path, str(refusal)))
            except RecursionError:
                gaps.append(NotChecked(path, TOO_DEEP))
            except Exception as error:  # One odd file must not cost a project its whole report.
                gaps.append(NotChecked(path, f"nccl-doctor failed on it ({error!r}). Please report that."))
    ordered = tuple(scripts[path] for path, _ in files if path in scripts)
    if project.selects_device:  # That file may be the one that calls the helper.
        ordered = tuple(
            replace(s, unbound_groups=tuple(g for g in s.unbound_groups if not g.in_helper)) for s in ordered
        )
    return Facts(scripts=ordered, not_checked=tuple(dict.fromkeys(gaps + project.gaps)))


def _is_test(path: str, named: set[str]) -> bool:
    """Tests do wrong things on purpose, so they are followed only if they or their folder are named."""
    folder = next((name for name in named if name == os.curdir or path.startswith(name + os.sep)), None)
    return path not in named and folder is not None and _TEST.search(os.path.relpath(path, folder)) is not None


def _list_files(paths: list[str], gaps: list[NotChecked]) -> list[tuple[str, Language]]:
    files: dict[str, tuple[str, Language]] = {}
    for path in paths:
        if os.path.isdir(path):
            found = list(find_scripts(path, gaps))
            if not found:
                gaps.append(NotChecked(path, "The folder holds no Python file, notebook or shell script."))
        elif not os.path.exists(path):
            raise DoctorError(f"There is no file or folder named {path}.")
        elif language := language_of(path):
            found = [(os.path.normpath(path), language)]
        else:
            found = []
            gaps.append(NotChecked(path, _NO_SCRIPT if os.access(path, os.R_OK) else "Permission denied."))
        for file in found:
            files.setdefault(os.path.abspath(file[0]), file)
    return list(files.values())


@contextmanager
def _room_to_work() -> Iterator[None]:
    """Raises the recursion limit for a while, since the interpreters recurse."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _STACK_FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
