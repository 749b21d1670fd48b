"""The variables that NCCL, torch, CUDA and the launchers read, by release; and what they make of one setting."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from nccl_doctor.domain.variables.values import Setting, read_value
from nccl_doctor.domain.versions import is_before, release
from nccl_doctor.records import read_only

NCCL2_SINCE = "2.15"
FAMILIES = ("NCCL_", "TORCH_", "CUDA_", "GLOO_")
_LAUNCHER_NAMES_TO_SPELL = ("MASTER_ADDR", "MASTER_PORT")
# Private copies, other vendors' libraries (HCCL, oneCCL), and what scripts call their own helper variables.
_SOMEONE_ELSES = re.compile(r"_|[A-MO-Z]?CCL_|master_|MASTER_?(ADDR|PORT)\w")
_SPELT_OUT = {"COUNT": "CNT", "BLOCK": "BLOCKING", "SUBSYSTEM": "SUBSYS", "SUBSYSTEMS": "SUBSYS", "IDX": "INDEX"}
_FIRST_WORDS = ("NCCL", "TORCH", "PYTORCH", "CUDA", "GLOO", "MASTER", "USE")
_OPPOSITES = ({"ENABLE", "DISABLE"}, {"MIN", "MAX"})


@read_only
class _Entry:
    owner: str
    kind: str = "str"
    first: str = ""
    last: str = ""
    successor: str | None = None
    nccl2_ignores_until: str = ""
    """The last release in which nccl2, the backend from torch 2.15 on, is known not to read it; or `always`."""
    nccl2_name: str | None = None


def describe(
    name: str, value: str | None = None, *, nccl_version: str | None = None, torch_version: str | None = None
) -> Setting:
    """Look a variable up, and read its value as its owner would. Leave out a value or version that is not known.

    Any name may be given: one that is neither listed nor close to a listed one has the status `unknown`.
    """
    entry = _entry(name)
    if entry is None:
        if name in _unread():
            meant = _unread()[name]
            return Setting(name, value, status="misspelled" if meant else "unread", suggestion=meant or None)
        suggestion = _nearest(name)
        suggestion = suggestion and (_entries()[suggestion].successor or suggestion)
        return Setting(name, value, status="misspelled" if suggestion else "unknown", suggestion=suggestion)
    setting = Setting(name, value, owner=entry.owner)
    installed = {"nccl": nccl_version, "torch": torch_version}.get(entry.owner)
    if entry.last and (not installed or release(installed)[: len(release(entry.last))] > release(entry.last)):
        return replace(setting, status="removed", release=entry.last)
    if entry.successor:
        if not is_before(installed, entry.first):
            setting = replace(setting, status="renamed", suggestion=entry.successor, release=entry.first)
    elif is_before(installed, entry.first):
        old_name = next((old for old, other in _entries().items() if other.successor == name), None)
        return replace(setting, status="too-new", suggestion=old_name, release=entry.first)
    if installed and entry.owner == "torch" and not is_before(installed, NCCL2_SINCE):
        until = entry.nccl2_ignores_until
        if until == "always" or (until and release(installed)[:2] <= release(until)):
            return replace(setting, status="old-backend", suggestion=entry.nccl2_name, release=NCCL2_SINCE)
        if entry.nccl2_name:
            setting = replace(setting, status="renamed", suggestion=entry.nccl2_name, release=NCCL2_SINCE)
    return setting if value is None else read_value(setting, value, entry.kind, nccl_version)


def current_names() -> set[str]:
    """The variables that the newest releases read, by our tables."""
    return {name for name, entry in _entries().items() if not entry.last}


def _rows(table: str) -> list[list[str]]:
    lines = Path(__file__).with_name(f"{table}.tsv").read_text(encoding="utf-8").splitlines()
    return [[*line.split("\t"), *[""] * 6] for line in lines[1:]]


@cache
def _entries() -> dict[str, _Entry]:
    entries = {name: _Entry(owner) for name, owner, *_ in _rows("others")}
    entries |= {name: _Entry("nccl", kind, first, last) for name, kind, first, last, *_ in _rows("nccl")}
    for name, kind, first, last, old_name, ignored_until, nccl2_name, *_ in _rows("torch"):
        entries[name] = _Entry("torch", kind, first, last, None, ignored_until, nccl2_name or None)
        if old_name:
            entries[old_name] = _Entry("torch", kind, first, successor=name, nccl2_ignores_until=ignored_until)
    return entries


@cache
def _prefixes() -> tuple[str, ...]:
    return tuple(name[:-1] for name in _entries() if name.endswith("*"))


@cache
def _unread() -> dict[str, str]:
    return {name: meant for name, meant, *_ in _rows("unread")}


def _entry(name: str) -> _Entry | None:
    family = next((f"{prefix}*" for prefix in _prefixes() if name.startswith(prefix)), "")
    return _entries().get(name) or _entries().get(family)


@cache
def _targets() -> dict[str, list[str]]:
    """The names worth suggesting, with their words."""
    names = [
        name
        for name, entry in _entries().items()
        if entry.owner in ("nccl", "torch", "cuda") and not (entry.last or name.endswith("*"))
    ]
    return {name: name.split("_") for name in (*names, "PYTORCH_CUDA_ALLOC_CONF", *_LAUNCHER_NAMES_TO_SPELL)}


def _nearest(name: str) -> str | None:
    """A near miss differs from a real name in case, separators, word order or prefix, or by a slip in a word."""
    words = [word for word in re.split(r"[^A-Z0-9]+", name.upper()) if word]
    if not words or _SOMEONE_ELSES.match(name):
        return None
    if not any(words[0].startswith(family) or _slips(words[0], family) == 1 for family in _FIRST_WORDS):
        return None
    targets, tidy = _targets(), "_".join(words)
    prefixed = (tidy, f"TORCH_{tidy}", f"PY{tidy}", tidy.removeprefix("TORCH_"), tidy.removeprefix("PY"))
    if found := next((other for other in prefixed if other in targets), None):
        return found
    best, fewest = None, 3
    for target, target_words in targets.items():
        if "".join(words) == "".join(target_words) or sorted(words) == sorted(target_words):
            return target
        if len(words) == len(target_words) and (slips := sum(map(_slips, words, target_words))) < fewest:
            best, fewest = target, slips
    longer = [target for target, target_words in targets.items() if len(words) > 2 and target_words[:-1] == words]
    return best or (longer[0] if len(longer) == 1 else None)


@cache
def _slips(word: str, target: str) -> int:
    """The edits between two words, or 3 if they are different words: IB is no slip for NVB, nor MIN for MAX."""
    if word == target:
        return 0
    if {word, target} in _OPPOSITES or word.isdecimal():
        return 3
    if len(target) >= 3 and word in (f"{target}S", f"{target}D", f"{target}ED"):
        return 1
    if sorted(word) == sorted(target) or _SPELT_OUT.get(word) == target:
        return 1
    allowed = 0 if len(target) < 4 else 1 if len(target) < 7 else 2
    if abs(len(word) - len(target)) > allowed:
        return 3
    distance = _edit_distance(word, target)
    return distance if distance <= allowed else 3


def _edit_distance(word: str, target: str) -> int:
    row = list(range(len(target) + 1))
    for position, letter in enumerate(word, 1):
        above, row = row, [position]
        for column, other in enumerate(target):
            row.append(min(above[column] + (letter != other), above[column + 1] + 1, row[column] + 1))
    return row[-1]
