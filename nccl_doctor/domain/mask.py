"""How the driver reads CUDA_VISIBLE_DEVICES. The odd cases were measured on driver 580."""

import re
from collections.abc import Sequence
from typing import Literal

from nccl_doctor.records import read_only

_INDEX = re.compile(r"\s*([+-]?[0-9]{1,18})(.*)", re.DOTALL)
_UUID = re.compile(r"(?i)(?:gpu-)?([0-9a-f]{8}(?:-[0-9a-f]{4,12})+)")
_ON_PURPOSE = ("none", "void", "nodevfiles")
MAX_GPUS = 64

MaskProblem = Literal["empty", "disabled", "malformed", "trailing-text", "repeated", "out-of-range", "unknown-uuid"]


@read_only
class Mask:
    """How the driver reads a value of CUDA_VISIBLE_DEVICES."""

    value: str = ""
    entries: tuple[str, ...] = ()
    """The indices and UUIDs that count, in CUDA's order."""
    problem: MaskProblem | None = None
    """`empty` and `disabled` (-1) hide GPUs on purpose."""
    bad_entry: str | None = None
    better_value: str | None = None


def read_mask(value: str, uuids: Sequence[str | None] | None = None) -> Mask:
    """Parse the value. `uuids` lists the machine's GPUs in order; without it, only the form is checked."""
    if not value.strip():
        return Mask(value, problem="empty")
    entries: list[str] = []
    cards: list[int | str] = []
    sloppy: str | None = None

    def ended(problem: MaskProblem, entry: str) -> Mask:
        kept = () if problem == "repeated" else tuple(entries)
        return Mask(value, kept, problem, entry, None if problem == "disabled" else _repair(value, uuids))

    words = value.split(",")
    by_uuid = words[0].startswith(("GPU-", "MIG-"))
    for position, word in enumerate(words):
        card: int | str
        if not word.strip() and position == len(words) - 1:
            break
        if by_uuid:
            if not word.startswith(("GPU-", "MIG-")):
                return ended("malformed", word)
            card = entry = word.strip()
            if uuids is not None and None not in uuids and word.startswith("GPU-"):
                matching = [index for index, uuid in enumerate(uuids) if uuid and uuid.startswith(entry)]
                if len(matching) != 1:
                    return ended("unknown-uuid", word)
                card = matching[0]
        else:
            if (match := _INDEX.fullmatch(word)) is None:
                return ended("disabled" if value.lower() in _ON_PURPOSE else "malformed", word)
            card, entry = int(match[1]), str(int(match[1]))
            if card < 0:
                return ended("disabled" if position in (0, len(words) - 1) else "malformed", word)
            if uuids is not None and card >= len(uuids):
                return ended("out-of-range", word)
            if match[2].strip() and sloppy is None:
                sloppy = word
        if card in cards:
            return ended("repeated", word)
        cards.append(card)
        entries.append(entry)
    return Mask(value, tuple(entries)) if sloppy is None else ended("trailing-text", sloppy)


def physical_indices(mask: Mask | None, uuids: Sequence[str | None]) -> list[int]:
    """The cards behind CUDA's devices 0, 1, ..., if CUDA counts in the order of `uuids`. MIG slices are left out."""
    if mask is None:
        return list(range(len(uuids)))
    return [
        index
        for entry in mask.entries
        for index, uuid in enumerate(uuids)
        if entry == str(index) or (entry.startswith("GPU-") and (uuid or "").startswith(entry))
    ]


def _repair(value: str, uuids: Sequence[str | None] | None) -> str | None:
    """What the writer most likely meant."""
    count = MAX_GPUS if uuids is None else len(uuids)
    if found := _UUID.findall(value):
        named = [f"GPU-{uuid.lower()}" for uuid in found if "MIG-" not in value]
        meant = [name for name in named if uuids is None or any((uuid or "").startswith(name) for uuid in uuids)]
    elif "GPU-" in value:
        meant = []
    elif value.strip("'\" ").lower() == "all" and uuids is not None:
        meant = [str(index) for index in range(count)]
    else:
        spans = re.findall(r"(?<![0-9-])([0-9]{1,4})(?:(?:-|\.\.)([0-9]{1,4}))?", value)
        meant = [str(i) for first, last in spans for i in range(int(first), min(int(last or first) + 1, count))]
    better = ",".join(dict.fromkeys(meant))
    return better if better and better != value else None
