"""The finders that stand in for hyperscan, with the same results."""

import importlib
import json

from nccl_doctor.facts.log import DIGIT_MASK
from nccl_doctor.sources.logs.finders import Sought


class PlainFinder:
    """Lines differ mostly in their digits, so the literals are first sought in one line of each shape."""

    def __init__(self, sought: Sought) -> None:
        self._literals = [(literal, literal.lower().translate(DIGIT_MASK)) for literal in sought.literals]
        self._caseless = len(sought.caseless)

    def find(self, data: bytes, most: int = 0) -> list[tuple[int, int]]:
        lower = data.lower()
        shapes = b"\n".join(set(lower.translate(DIGIT_MASK).split(b"\n")))
        found = []
        for index, (literal, shape) in enumerate(self._literals):
            if shapes.find(shape) >= 0:
                text = lower if index < self._caseless else data
                end = 0
                while (start := text.find(literal, end)) >= 0:
                    end = start + len(literal)
                    found.append((index, end))
        return sorted(found, key=lambda match: match[1])


class BrowserFinder:
    """Calls `web/finder.js`, which the page offers in hyperscan's place."""

    def __init__(self, sought: Sought) -> None:
        literals = json.dumps([list(literal) for literal in sought.literals])
        self._find = importlib.import_module("literal_finder").compile(literals, len(sought.caseless))

    def find(self, data: bytes, most: int = 0) -> list[tuple[int, int]]:
        found = memoryview(self._find(data, most).to_bytes()).cast("i")
        return list(zip(found[::2], found[1::2], strict=True))
