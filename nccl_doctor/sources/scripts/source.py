"""The text of a script, places in it, and the limits on what is read."""

from __future__ import annotations

import codecs
import os
import re
import stat
from dataclasses import dataclass, replace
from functools import cached_property

from nccl_doctor.domain.customs import SHELL_SUFFIXES
from nccl_doctor.domain.launchers import is_manifest
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.script import Ignore, Language
from nccl_doctor.facts.snippet import Snippet
from nccl_doctor.records import read_only
from nccl_doctor.sources.encoding import decode

MAX_SCRIPT_BYTES = 2 << 20
MAX_NOTEBOOK_BYTES = 64 << 20
MAX_DEPTH = 200
TOO_DEEP = f"It nests more than {MAX_DEPTH} levels deep."

SUFFIXES: dict[str, Language] = {".py": "python", ".ipynb": "notebook", **dict.fromkeys(SHELL_SUFFIXES, "shell")}
_SHEBANG = re.compile(rb"#![^\n]*?\b(?:(python)|(?:ba|da|k|z)?sh\b)|#SBATCH")
_IGNORE = re.compile(r"#\s*nccl-doctor:\s*ignore(-file)?(?![\w-])(?:\s*\[([^\]]*)\])?")


class Refusal(Exception):
    """A script cannot be checked. The message is a whole sentence that says why."""


@dataclass(eq=False)
class Source:
    path: str
    text: str
    language: Language
    file_lines: list[int] | None = None
    """For text that was cut out of a file, such as a notebook's code: the file's line for each of its lines."""
    shown: list[str] | None = None
    """The lines as their author sees them, where `text` had to be rewritten."""
    cells: list[int] | None = None

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def file_line(self, line: int) -> int:
        return self.file_lines[min(line, len(self.file_lines)) - 1] if self.file_lines else line

    def ignores(self) -> tuple[Ignore, ...]:
        """A comment covers its own line and those that continue into it; alone on a line, it covers the next."""
        if "nccl-doctor" not in self.text:
            return ()
        lines, found = self.shown or self.lines, []
        for index, text in enumerate(lines):
            if not (match := _IGNORE.search(text)):
                continue
            ids = tuple(re.findall(r"[\w-]+", match[2] or ""))
            first = last = index
            if text.lstrip().startswith("#"):
                last = min(index + 1, len(lines) - 1)
                while last + 1 < len(lines) and lines[last].rstrip().endswith(("\\", "(", "[", "{", ",")):
                    last += 1
            while first and lines[first - 1].endswith("\\"):
                first -= 1
            covered = [None] if match[1] else [self.file_line(number + 1) for number in range(first, last + 1)]
            found += [Ignore(self.path, line, ids) for line in covered]
        return tuple(dict.fromkeys(found))


@read_only
class Site:
    """A part of one line. Columns count characters from 0; without them, the whole line is meant."""

    source: Source
    line: int
    start: int | None = None
    end: int | None = None

    @property
    def text(self) -> str:
        lines = self.source.shown or self.source.lines
        return lines[min(self.line, len(lines)) - 1]

    def narrowed(self, part: str) -> Site | None:
        start = self.text.find(part, self.start or 0) if part else -1
        return None if start < 0 else replace(self, start=start, end=start + len(part))

    def snippet(self, note: str | None = None) -> Snippet:
        source, text = self.source, self.text
        if source.cells:
            cell = f"cell {source.cells[min(self.line, len(source.cells)) - 1]}"
            note = f"{note} ({cell})" if note else cell
        start, end = self.start, self.end
        if start is None or end is None or not start < end <= len(text):
            start, end = len(text) - len(text.lstrip()), len(text.rstrip())
        return Snippet(Evidence(source.path, source.file_line(self.line), text, note, start + 1, end + 1))


def snippet(site: Site | None, note: str | None = None) -> Snippet | None:
    return site.snippet(note) if site else None


def language_of(path: str) -> Language | None:
    """By the suffix, or else by the first line. Of YAML files, only those that start a job with GPUs count."""
    if language := SUFFIXES.get(os.path.splitext(path)[1].lower()):
        return language
    try:
        if path.lower().endswith((".yaml", ".yml")):
            text, _ = decode(_read(path, MAX_SCRIPT_BYTES))
            return "manifest" if is_manifest(text) else None
        match = _SHEBANG.match(_read(path, 128).removeprefix(codecs.BOM_UTF8))
    except Refusal:
        return None
    return None if match is None else "python" if match[1] else "shell"


def read_source(path: str, language: Language) -> Source:
    limit = MAX_NOTEBOOK_BYTES if language == "notebook" else MAX_SCRIPT_BYTES
    data = _read(path, limit + 1)
    if len(data) > limit:
        kind = "notebook" if language == "notebook" else "script"
        raise Refusal(f"It is larger than {limit >> 20} MiB, the limit for a {kind}.")
    text, _ = decode(data)
    if "\0" in text:
        raise Refusal("It holds NUL bytes, so it is not source code.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return Source(path, text, language)


def _read(path: str, size: int) -> bytes:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):  # Opening a named pipe would wait for ever.
            raise Refusal("It is not a regular file.")
        with open(path, "rb") as file:
            return file.read(min(size, status.st_size or size))
    except (OSError, ValueError) as error:
        raise Refusal(f"{getattr(error, 'strerror', None) or error}.") from None
