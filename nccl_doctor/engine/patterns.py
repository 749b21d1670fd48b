"""Regular expressions that take linear time, and the fixed text by which the reader finds their lines."""

import importlib
import re
import sys
import warnings
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from nccl_doctor.engine.problems import InvalidText

# The standard library has no public parser for its own patterns.
_MODERN = sys.version_info >= (3, 11)
_parser = importlib.import_module("re._parser" if _MODERN else "sre_parse")
_compiler = importlib.import_module("re._compiler" if _MODERN else "sre_compile")

MAX_REPEAT = 500
MAX_LENGTH = 2000
MAX_WILDCARDS = 2
MIN_LITERAL = 4
_FEW = 8
_REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")


@cache
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Every repeat is bounded, so the work at each position of a line is bounded too."""
    tree = _parse(pattern)
    _bound(tree)
    try:
        compiled: re.Pattern[str] = _compiler.compile(tree)
    except re.error as error:
        raise InvalidText(f"not a valid pattern: {error}") from None
    return compiled


def check_pattern(pattern: str) -> None:
    tree = _shared_tree(pattern)
    _refuse_nesting(tree)
    if _wildcards(tree[:-1]) + sum(map(_inner_wildcards, tree[-1:])) > MAX_WILDCARDS:
        raise InvalidText(f"more than {MAX_WILDCARDS} `.*` with something after them would make the pattern slow")
    compile_pattern(pattern)


def required_literals(pattern: str) -> tuple[str, ...]:
    literals = _literals(_shared_tree(pattern))
    if _strength(literals) < MIN_LITERAL:
        raise InvalidText(f"the pattern needs fixed ASCII text of at least {MIN_LITERAL} characters in every match")
    return tuple(sorted(literals))


def _parse(pattern: str) -> Any:
    if len(pattern) > MAX_LENGTH:
        raise InvalidText(f"the pattern is longer than the limit of {MAX_LENGTH} characters")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            return _parser.parse(pattern)
    except (re.error, OverflowError, RecursionError, ValueError, Warning) as error:
        raise InvalidText(f"not a valid pattern: {error}") from None


_shared_tree = lru_cache(maxsize=1)(_parse)
"""For the checks, which follow one another and do not change it."""


def _children(node: Any) -> Iterator[Any]:
    for part in node[1] if isinstance(node[1], tuple) else (node[1],):
        for child in part if isinstance(part, list) else (part,):
            if isinstance(child, _parser.SubPattern):
                yield child


def _bound(tree: Any) -> None:
    for index, node in enumerate(tree.data):
        if node[0].name == "LITERAL":  # Most are, and this runs at start-up.
            continue
        for child in _children(node):
            _bound(child)
        if node[0].name in _REPEATS:
            least, most, body = node[1]
            tree[index] = (node[0], (min(least, MAX_REPEAT), min(most, MAX_REPEAT), body))


def _refuse_nesting(tree: Any, rounds: int = 1) -> None:
    for node in tree:
        inner = rounds
        if node[0].name in _REPEATS:
            least, most, _ = node[1]
            if most != least and (rounds > _FEW or (rounds > 1 and most > _FEW)):
                raise InvalidText("a repeat inside a repeat can take exponential time; use a character class")
            inner *= max(most, 1)
        elif node[0].name == "BRANCH" and rounds > _FEW:
            raise InvalidText("an alternation inside a repeat can take exponential time; use a character class")
        for child in _children(node):
            _refuse_nesting(child, inner)


def _wildcards(tree: Any) -> int:
    def is_wildcard(node: Any) -> bool:
        return node[0].name in _REPEATS and node[1][1] > 10 * _FEW and [op.name for op, _ in node[1][2]] == ["ANY"]

    return sum(is_wildcard(node) + max(map(_wildcards, _children(node)), default=0) for node in tree)


def _inner_wildcards(last: Any) -> int:
    """Those in the last part of a pattern, but for one at its very end, which never backtracks."""
    counts = (_wildcards(child[:-1]) + sum(map(_inner_wildcards, child[-1:])) for child in _children(last))
    return max(counts, default=0)


def _strength(literals: set[str]) -> int:
    return min((len(literal.strip()) for literal in literals), default=0)


def _exact(node: Any) -> set[str] | None:
    """All the texts that the node can match, if they are few."""
    kind, value = node[0].name, node[1]
    if kind == "LITERAL":
        return {chr(value).lower()} if 32 <= value < 127 else None
    if kind == "AT":
        return {""}
    if kind == "IN":
        options = [_exact(member) if member[0].name == "LITERAL" else None for member in value]
    elif kind in ("SUBPATTERN", "BRANCH"):
        options = [_exact_sequence(child) for child in _children(node)]
    elif kind in _REPEATS and value[:2] == (0, 1):
        options = [{""}, _exact_sequence(value[2])]
    else:
        return None
    texts = {text for option in options for text in option or ()}
    return texts if None not in options and len(texts) <= _FEW else None


def _exact_sequence(tree: Any) -> set[str] | None:
    texts = {""}
    for node in tree:
        if (endings := _exact(node)) is None or len(texts) * len(endings) > _FEW:
            return None
        texts = {text + ending for text in texts for ending in endings}
    return texts


def _literals(tree: Any) -> set[str]:
    candidates: list[set[str]] = []
    run, fixed = {""}, ""
    exact = [_exact(node) for node in tree]
    for position, (node, endings) in enumerate(zip(tree, exact, strict=True), 1):
        if endings is None:
            run = {""}
        elif len(run) * len(endings) > _FEW:
            run = {fixed + ending for ending in endings}
        else:
            run = {text + ending for text in run for ending in endings}
        fixed = fixed + next(iter(endings)) if endings and len(endings) == 1 else ""
        if position == len(exact) or len(exact[position] or ()) != 1:  # Otherwise both are about to grow.
            candidates += [run, {fixed}]
        if node[0].name in ("SUBPATTERN", "BRANCH") or (node[0].name in _REPEATS and node[1][0] > 0):
            branches = [_literals(child) for child in _children(node)]
            candidates.append(set().union(*branches) if all(branches) else set())
    # Long text is rare text; past about 20 characters, fewer alternatives matter more.
    best = max(candidates, key=lambda c: (min(_strength(c), 20), -len(c), _strength(c)), default=set())
    return {literal.strip() for literal in best} if _strength(best) else set()
