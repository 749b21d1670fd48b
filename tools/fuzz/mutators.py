"""Changes that keep an input's structure. Changed bytes seldom get past a parser."""

import copy
import json
import pickle
import re
from collections.abc import Iterator
from random import Random
from typing import Any

from nccl_doctor.sources.dumps.pickles import unpickle

ODD_VALUES = (
    *(None, True, -1, 0, 1, 2**31, 2**63, 2**70, 10**400, 1e308, 1e-300, float("nan"), float("inf")),
    *("", "\ud800", "[0, 999999]", "9" * 5000, "nccl:send 0->9", "nccl:coalesced", "default_pg", "started"),
    *([], [None], [[]], [[[]]], [""], [{}], {}, {"": {}}),
)
ODD_WORDS = (
    *("", "0", "-1", "0.00", "1e999", "nan", "inf", "N/A", "9" * 30, "9" * 5000, "²", "٣", "1.2.3", "0x", "."),
    *("[]", "[[]]", "{}", "{a: 1}", "{a = 1}", "null", "true", '""', '"\\u0000"', "*a", "&a", "$X", "~x", "\t"),
)
_WORD = re.compile(r'"[^"\n]*"|\d+(?:\.\d+)?|[\w-]+')


def mutate_text(data: bytes, rng: Random) -> bytes:
    """Drops, repeats, cuts and indents lines, and changes words and numbers."""
    lines = data.decode(errors="replace").split("\n")
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(lines))
        line, words = lines[at], list(_WORD.finditer(lines[at]))
        if words and rng.random() < 0.7:
            word = rng.choice(words)
            others = _WORD.findall(rng.choice(lines)) or [""]
            lines[at] = line[: word.start()] + rng.choice(rng.choice([ODD_WORDS, others])) + line[word.end() :]
        else:
            cut = rng.randint(0, len(line))
            lines[at] = rng.choice(["", line[:cut], line[cut:], "  " + line, f"{line}\n{rng.choice(lines)}"])
    return "\n".join(lines).encode()


def mutate_and_tear(data: bytes, rng: Random) -> bytes:
    """Also writes lines into the middle of others, as processes that share a file do."""
    lines = mutate_text(data, rng).splitlines(keepends=True)
    for _ in range(rng.randint(0, 3)):
        at = rng.randrange(len(lines))
        cut = rng.randint(0, len(lines[at]))
        lines[at] = lines[at][:cut] + rng.choice(lines) + rng.choice([b"", lines[at][cut:]])
    return b"".join(lines)


def mutate_json(data: bytes, rng: Random) -> bytes:
    return json.dumps(_mutated(json.loads(data), rng)).encode()


def mutate_pickle(data: bytes, rng: Random) -> bytes:
    return pickle.dumps(_mutated(unpickle(data), rng), rng.choice([2, 4]))


def _mutated(document: Any, rng: Random) -> Any:
    for _ in range(rng.randint(1, 3)):
        # Each field is as likely as another, however many records have it.
        fields: dict[tuple[Any, ...], list[tuple[Any, Any]]] = {}
        for path, owner, key in _places(document):
            fields.setdefault(path, []).append((owner, key))
        if not fields:
            break
        places = rng.choice(list(fields.values()))
        owner, key = rng.choice([places[-1], rng.choice(places)])  # In a dump, the last entry decides.
        if rng.random() < 0.15:
            del owner[key]
            continue
        old, (other, other_key) = owner[key], rng.choice(places)
        near = old + rng.choice([-1, 1]) if isinstance(old, int) else old * 2 if isinstance(old, list) else {"0": old}
        value = rng.choice([rng.choice(ODD_VALUES), rng.choice(ODD_VALUES), other[other_key], near, [old]])
        is_everywhere = rng.random() < 0.3 and len(places) * len(repr(value)) < 100_000
        for where, at in places if is_everywhere else [(owner, key)]:
            where[at] = copy.deepcopy(value)
    return document


def _places(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any, Any]]:
    """Yields each value's path without list indices, its container and its key."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys if len(path) < 10 else ():
        inner = (*path, key if isinstance(value, dict) else None)
        yield inner, value, key
        yield from _places(value[key], inner)
