"""The functions that expressions may call. Most give unknown (None) for an unknown argument."""

import ipaddress
import re
from collections.abc import Callable
from typing import Any

from nccl_doctor import words
from nccl_doctor.domain.versions import release
from nccl_doctor.engine.patterns import compile_pattern
from nccl_doctor.facts.job import MAX_RANK

MAX_TEXT = 100_000


def as_list(value: Any) -> list[Any]:
    """The known items of a list, or a single value as a list."""
    items = value if isinstance(value, list | tuple) else [value]
    return [item for item in items if item is not None]


def rank_numbers(value: Any) -> tuple[int, ...]:
    """Named groups are text, so digits count too."""
    numbers = {int(item) for item in as_list(value) if type(item) is int or re.fullmatch(r"[0-9]{1,9}", str(item))}
    return tuple(sorted(number for number in numbers if number >= 0))


def join(items: Any, separator: str | None = None) -> str:
    known = as_list(items)
    if separator is not None:
        return separator[:20].join(map(show, known))[:MAX_TEXT]
    ascending = all(type(item) is int for item in known) and known == sorted(set(known))
    return words.spans(known) if ascending else words.listed([show(item) for item in known])


def show(value: Any) -> str:
    if isinstance(value, list | tuple):
        return join(value)
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return str(value)


def ranks(value: Any) -> str | None:
    numbers = rank_numbers(value)
    return words.rank_names(numbers) if numbers else None


def other_ranks(value: Any, size: Any) -> list[int] | None:
    return sorted(set(range(int(size))).difference(rank_numbers(value))) if int(size) <= MAX_RANK else None


def _count(amount: Any) -> int:
    return len(amount) if isinstance(amount, list | tuple) else int(amount)


def pick(amount: Any, one: str, several: str) -> str:
    return one if _count(amount) == 1 else several


def plural(amount: Any, one: str, several: str | None = None) -> str:
    return words.counted(_count(amount), one, several)


def version(text: Any) -> tuple[int, ...] | None:
    """Only the release counts: `2.28.9+cuda13.0` and `2.5.0a0` compare as their leading numbers."""
    numbers = release(str(text))
    return (*numbers, 0, 0, 0)[:4] if numbers else None


def in_network(address: str, *networks: str) -> bool:
    parsed = ipaddress.ip_address(address.partition("%")[0])
    return any(parsed in ipaddress.ip_network(network, strict=False) for network in networks)


def _any(items: Any) -> bool | None:
    return any(items) or (None if None in items else False)


def _all(items: Any) -> bool | None:
    return all(as_list(items)) and (None if None in items else True)


def _extreme(choose: Callable[[list[Any]], Any]) -> Callable[..., Any]:
    return lambda first, *others: choose([first, *others] if others else as_list(first))


def _replace(text: str, old: str, new: str) -> str | None:
    return text.replace(old, new) if text.count(old) * len(new) <= MAX_TEXT else None


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": lambda number: abs(number),
    "all": _all,
    "any": _any,
    "endswith": lambda text, *endings: text.endswith(endings),
    "first": lambda items: items[0],
    "has": lambda items, item: item in items or (None if None in list(items) else False),
    "in_network": in_network,
    "int": lambda value: int(value),
    "join": join,
    "known": lambda value: value is not None,
    "last": lambda items: items[-1],
    "len": lambda items: len(items),
    "lower": lambda text: text.lower(),
    "matches": lambda text, pattern: compile_pattern(pattern).search(text) is not None,
    "max": _extreme(max),
    "min": _extreme(min),
    "other_ranks": other_ranks,
    "pick": pick,
    "plural": plural,
    "ranks": ranks,
    "replace": _replace,
    "round": lambda number, digits=0: round(number, max(-20, min(digits, 20)) or None),
    "size": lambda amount: words.byte_size(float(amount)),
    "sorted": lambda items: sorted(as_list(items)),
    "split": lambda text, separator: text.split(separator),
    "startswith": lambda text, *beginnings: text.startswith(beginnings),
    "str": show,
    "sum": lambda items: sum(as_list(items)),
    "unique": lambda items: list(dict.fromkeys(as_list(items))),
    "upper": lambda text: text.upper(),
    "version": version,
}
