"""Learns the names of hosts, users and accounts, and then finds them wherever they stand."""

import re
from collections.abc import Iterator
from functools import partial

from nccl_doctor.report.redact.domains import DOTTED, HOST_SHAPE, is_domain
from nccl_doctor.report.redact.places import FILE_NAME, Kind, can_be_name, find_places, is_ordinary
from nccl_doctor.report.redact.pseudonyms import Pseudonyms, Span

FIELD = re.compile(
    r"(?P<host>(?:\w+_)?host(?:name|_id)?s?|MASTER_ADDR|master_addr|\w*HOST(?:NAME|ID)?|\w+NODE_?NAME|\w*NODELIST)"
    r"|(?P<user>(?:\w+_)?users?|(?:\w+_)?USER(?:NAME)?|LOGNAME)"
)
EMAIL = re.compile(r"(?<![\w.+%-])(?P<user>[\w.+%-]{1,64})@(?P<domain>[A-Za-z\d.-]{1,200}[A-Za-z])")
COULD_BE_A_HOST = re.compile(r"(?=.*\d)(?!.*[a-z][A-Z])[A-Za-z][A-Za-z\d.-]*")  # Not `MulBackward0`, nor `relu_1`.
PART = re.compile(r"[^\W_]+")
DOMAIN = re.compile(r"(?:\.[a-z][a-z\d-]{0,62}){1,8}(?![^\W_])")
HOST_LIST = re.compile(r"(?<![\w.-])(?P<prefix>[A-Za-z][\w.-]{0,62})\[\d+[,-][\d,-]{1,2000}\]")
LOOKS_LIKE_A_NAME = re.compile(r"(?i)c10d?(?=::|/|\])|libc10|[a-f\d]{2}:[a-f\d]{2}\.\d")
IS_ADDRESS = re.compile(r"\d*\.[\d.]*|.*:.*:.*")
CASE_MATTERS_BELOW = 6  # `a100` is a host and `A100` a GPU, but `DESKTOP-4F2K` and `desktop-4f2k` are one machine.


def _key(name: str) -> str:
    return name if len(name) < CASE_MATTERS_BELOW else name.lower()


class Names:
    def __init__(self, pseudonyms: Pseudonyms) -> None:
        self._pseudonyms = pseudonyms
        self._kinds: dict[str, str] = {}
        self._max_parts = 1
        self._list_prefixes: set[str] = set()

    def add(self, kind: Kind, name: str) -> None:
        if not can_be_name(name) or IS_ADDRESS.fullmatch(name):
            return
        short, _, domain = name.partition(".") if kind == "host" else (name, "", "")
        self._remember(kind, name)
        if domain and can_be_name(short) and short != "www":
            self._remember(kind, short)
        if "." in domain and can_be_name(domain):
            self._remember("domain", domain)
        self._list_prefixes.add(short.rstrip("0123456789"))

    def _remember(self, kind: str, name: str) -> None:
        self._kinds.setdefault(_key(name), kind)
        self._max_parts = max(self._max_parts, min(len(PART.findall(name)), 24))

    def learn(self, text: str, label: str = "") -> None:
        field = FIELD.fullmatch(label)
        if field and not re.search(r"[/\\<]", text):  # A host whose name is unknown goes by the path of its log.
            for name in re.findall(r"[^\W_](?:[\w.-]*[^\W_])?", re.sub(r"\[.*?\]", "", text)):
                self.add("host" if field["host"] else "user", name)
        for dotted in DOTTED.findall(text):
            if is_domain(dotted):
                self.add("host", dotted)
        for numbered in HOST_SHAPE.findall(text):
            self.add("host", numbered)
        for found in EMAIL.finditer(text):
            if is_domain(found["domain"]) and found["user"] != "git":
                self.add("user", found["user"].partition("+")[0])
        for place, found in find_places(f"{label}={text}" if label.isupper() else text):
            name = found["name"]
            if place.is_sure:
                is_placeholder = name.isupper() and is_ordinary(name.rpartition("_")[2])
                if not is_placeholder:
                    self.add(place.kind, name)
            elif COULD_BE_A_HOST.fullmatch(name) and not is_ordinary(name):
                self.add(place.kind, name)

    def find(self, text: str, label: str) -> Iterator[Span]:
        field = FIELD.fullmatch(label)
        if (field or label.isupper() or label in ("job", "jobs")) and (kind := self._kinds.get(_key(text))):
            yield Span(0, len(text), partial(self._pseudonym, kind, text))
        for place, found in find_places(text):
            name = found["name"]
            if _key(name) in self._kinds and (place.is_sure or not is_ordinary(name)):
                yield Span(*found.span("name"), partial(self._pseudonym, place.kind, name))
        for found in EMAIL.finditer(text):
            if is_domain(found["domain"]) and found["user"] != "git":
                yield Span(*found.span(), partial(self._pseudonyms.name, "email", found[0].lower()))
        for found in HOST_LIST.finditer(text):
            prefix = found["prefix"].rstrip("0123456789")
            if field or prefix in self._list_prefixes or HOST_SHAPE.fullmatch(f"{prefix}00"):
                yield Span(*found.span(), partial(self._pseudonyms.name, "host-list", found[0]))
        yield from self._anywhere(text)

    def _anywhere(self, text: str) -> Iterator[Span]:
        """Finds known names in any run of words, so `gpu-7` is found in `nccl_gpu-7_12.log` and not in `gpu-70`."""
        parts = [found.span() for found in PART.finditer(text)]
        for index, (start, _) in enumerate(parts):
            for _, end in reversed(parts[index : index + self._max_parts]):
                name = text[start:end]
                kind = self._kinds.get(_key(name))
                is_a_word = is_ordinary(name) or (kind == "name" and name.isalpha())  # A project called `speed`.
                if kind and not is_a_word and not LOOKS_LIKE_A_NAME.match(text, start):
                    yield self._with_domain(text, start, end, kind)
                    break

    def _with_domain(self, text: str, start: int, end: int, kind: str) -> Span:
        if kind == "host" and (found := DOMAIN.match(text, end)):
            domain = found[0]
            while FILE_NAME.fullmatch(domain):
                domain = domain.rpartition(".")[0]
            end += len(domain)
        return Span(start, end, partial(self._pseudonym, kind, text[start:end]))

    def _pseudonym(self, kind: str, name: str) -> str:
        short, _, domain = name.lower().partition(".") if kind == "host" else (name.lower(), "", "")
        pseudonym = self._pseudonyms.name(kind, short)
        return f"{pseudonym}.{self._pseudonyms.name('domain', domain)}" if domain else pseudonym
