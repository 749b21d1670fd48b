"""Finds the private parts of paths, web addresses and the names of images and models."""

import re
from collections.abc import Iterator
from functools import partial

from nccl_doctor.report.redact import public
from nccl_doctor.report.redact.domains import is_domain
from nccl_doctor.report.redact.pseudonyms import Pseudonyms, Span

_NAME = r"[\w.~$*%+@#{}-]+(?:=[\w.-]+)*"
_SEPARATOR = r"(?:/+|\\{1,2}(?![nrt]\b))"
_FOLDER = rf"{_NAME}(?:(?: [A-Z(][\w.()-]*){{1,3}}(?=[/\\]))?"  # A space belongs to it in `My Drive/`.
PATH = re.compile(
    r"(?:(?<![\w.~$*%+@#{}-])|(?=https?://))(?:"
    rf"(?P<windows>(?:[A-Za-z]:|\\)\\{{1,2}}{_FOLDER}(?:{_SEPARATOR}{_FOLDER})*)"
    rf"|(?P<scheme>[a-z][a-z\d+]*://(?:[^\s/@]*@)?|git@)?(?P<first>[\w.~${{}}-]*(?::\d+(?=/)|:(?<=\.com:)(?=\w))?)"
    rf"(?P<rest>(?:(?:/+|(?<=\.com:)){_FOLDER})+)(?P<tag>:[\w.-]+)?(?P<query>/?\?[^\s\"'<>)]+)?)"
)
PATH_FIELDS = frozenset({"file", "files", "job", "jobs"})
BEFORE_A_NAME = re.compile(
    r"(?i)(?:(?:model|repo|dataset|image|path|dir|directory|folder|pretrained|checkpoint|file|open|load|save)\w*"
    r"(?: for| to| from| at)?\W{1,5}|\b(?:cd|pull|push) |docker run .*)$"
)
AFTER_A_NAME = re.compile(r" (?:is not a (?:local|valid)|does not (?:appear|exist)|is (?:gated|restricted))|: No such")
COMPILED_SOURCE = re.compile(r"\.(?:c|cc|cpp|cu|cuh|h|hpp)$")


class Paths:
    def __init__(self, pseudonyms: Pseudonyms) -> None:
        self._pseudonyms = pseudonyms

    def find(self, text: str, label: str) -> Iterator[Span]:
        if label in PATH_FIELDS and re.search(r"[/\\]", text):
            yield from self._parts(text, 0)
        elif "/" in text or "\\" in text:
            for found in PATH.finditer(text):
                yield from self._private_parts(found)

    def _private_parts(self, found: re.Match[str]) -> Iterator[Span]:
        if found["windows"]:
            drive = 2 if found["windows"][1] == ":" else 0
            yield from self._parts(found["windows"][drive:], found.start() + drive)
            return
        first, rest = found["first"].partition(":")[0], found["rest"]
        if found["scheme"] or is_domain(first) or public.is_shared_site(first):  # The host itself is a name.
            owner = re.sub(r"^/*(?:(?:api|v2|r|datasets|models|spaces)/)*", "", rest).partition("/")[0].lower()
            if public.is_documentation(first) or (public.is_shared_site(first) and owner in public.OWNERS):
                return
            yield from self._parts(rest, found.start("rest"))
            if found["query"]:
                start = found.start("query") + found["query"].index("?") + 1
                yield Span(start, found.end(), partial(self._pseudonyms.name, "value", found["query"]))
        elif _is_path(found):
            yield from self._parts(found["first"] + rest, found.start("first"))

    def _parts(self, path: str, offset: int) -> Iterator[Span]:
        """Hides each folder that is not known to be public, and a file's name unless it is a program's."""
        path = path.rstrip(".")
        library = public.LIBRARY_START.search(re.sub(r"\\(?!\\)", "/", path))
        for part in re.finditer(r"[^/\\]+", path[: library.start() if library else None]):
            name, is_last = part[0], part.end() == len(path)
            suffix = public.DATA_SUFFIX.search(name[-40:]) if is_last else None
            stem = name.removesuffix(suffix[0]) if suffix else name
            is_variable = re.fullmatch(r"\$\{?\w+\}?|[A-Z]+_[A-Z_]+|%\w|[A-Z]:|(?:dir|file|user|host)-[A-Z]+", stem)
            if not (is_variable or public.is_public_name(stem) or (is_last and public.PROGRAM.fullmatch(name))):
                start = offset + part.start()
                yield Span(start, start + len(stem), partial(self._pseudonyms.name, "file" if suffix else "dir", stem))


def _is_path(found: re.Match[str]) -> bool:
    """Tells `runs/alice/out.log` and `acme/trainer:v2` from `NET/IB`, `GB/s` and `send/recv`."""
    first, path = found["first"], (found["first"] + found["rest"]).rstrip(".")
    before = found.string[max(found.start() - 80, 0) : found.start()]
    if not first:
        return not re.search(r"[<)\]]$", before) or path.count("/") > 1  # Not `</s>`, nor `(a+b)/n`.
    if first.lower() in public.OWNERS and path.count("/") == 1:
        return False
    if re.fullmatch(r"\.{1,3}|~[\w.-]*|\$.*", first):
        return True
    if COMPILED_SOURCE.search(path) or not re.search("[a-z]{2}", first):  # Such as NCCL's own `misc/socket.cc`.
        return False
    is_file = public.PROGRAM.fullmatch(path) or public.DATA_SUFFIX.search(path[-40:])
    is_image = found["tag"] and path.islower() and re.search("[a-z]", path.rpartition("/")[2])
    is_deep = path.count("/") > 1 and re.search(r"[a-z][_-]\w|[a-z]\d", path)
    is_quoted = before.endswith(("'", '"')) and found.string[found.end() :][:1] == before[-1]
    is_named = BEFORE_A_NAME.search(before) or AFTER_A_NAME.match(found.string, found.end())
    return bool(is_file or is_image or is_deep or is_quoted or is_named)
