"""Turns the files of one id (its main file, its parts and their extensions) into one checked rule."""

import re
import typing
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from nccl_doctor.engine import typecheck
from nccl_doctor.engine.cases import CASE_KEYS, RuleFile, read_cases
from nccl_doctor.engine.keys import ExpressionReader, check_keys, choice, get, items, one_or_more
from nccl_doctor.engine.patterns import check_pattern, compile_pattern, required_literals
from nccl_doctor.engine.problems import InvalidText, RuleError, located, suggestion
from nccl_doctor.engine.rule import SYMPTOM_CLASSES, Case, FixTemplate, Part, Pattern, Rule
from nccl_doctor.engine.typecheck import ListOf, Shape
from nccl_doctor.engine.yamlfile import Table
from nccl_doctor.facts.diagnosis import Action, Stage
from nccl_doctor.facts.log import Message

FORMATS = (1, 2)
_FILE_KEYS = (*CASE_KEYS, "format", "log", "clues", "refs", "examples")
_PART_KEYS = (*_FILE_KEYS, "id", "fallback")
_MAIN_KEYS = (*_PART_KEYS, "class", "host_fault", "exceptions", "parts")
# What parts and extensions take from the file that they belong to.
_FROM_MAIN = ("why", "fix", "stage", "action", "let")
_FROM_PART = (*_FROM_MAIN, "title", "effect", "follows")
_NAME = "[a-z0-9][a-z0-9-]{0,79}"


def rule_name(table: Table) -> str:
    """The `id` or `id/part` that the file defines or extends."""
    if table.get("format") not in FORMATS or table["format"] is True:
        place = table.places.get("format", table.place)
        raise RuleError(f"{place}: this release reads only rule files with `format: 1` or `format: 2`")
    if "extends" in table:
        check_keys(table, (*_FILE_KEYS, "extends"), ("extends",))
    else:
        check_keys(table, _PART_KEYS if "/" in str(table.get("id")) else _MAIN_KEYS, ("id", "title"))
    key = "extends" if "extends" in table else "id"
    name: str = get(table, key, str)
    if not re.fullmatch(f"{_NAME}(/{_NAME})?", name):
        raise RuleError(f"{table.places[key]}: an id has only lower-case letters, digits and hyphens")
    return name


def part_of(table: Table) -> str | None:
    """The part that the file defines or extends."""
    return rule_name(table).partition("/")[2] or None


def build_rule(main: Table, parts: Sequence[Table], extensions: Sequence[Table]) -> Rule:
    parts = _in_order(parts, main)
    tables = [*reversed(extensions), *parts, main]  # The order in which their patterns and cases are tried.
    log = _log_patterns(main, parts, extensions)
    clues = tuple(pattern for table in tables for pattern in _patterns(table, "clues"))
    cases: list[Case] = []
    for table in tables:
        part = part_of(table)
        sees_all_parts = "extends" in table and part is None
        visible = [pattern for pattern in log if sees_all_parts or pattern.part == part]
        inherited = [main.only(_FROM_MAIN)] if table is not main else []
        inherited += [other.only(_FROM_PART) for other in parts if other is not table and part_of(other) == part]
        names = _names(visible, clues)
        cases += read_cases(RuleFile(table, names, main, inherited, _extending(extensions, part), part, sees_all_parts))
    return Rule(
        id=main["id"],
        title=get(main, "title", str),
        files=tuple(table.place.rpartition(":")[0] for table in (main, *parts, *extensions)),
        stage=choice(main, "stage", typing.get_args(Stage), "run"),
        action=choice(main, "action", typing.get_args(Action), "fix-setup"),
        symptom_class=choice(main, "class", SYMPTOM_CLASSES),
        fallback=get(main, "fallback", bool, False),
        host_fault=get(main, "host_fault", bool),
        log=log,
        clues=clues,
        cases=tuple(cases),
        subjects=sorted({subject for case in cases for subject in case.subjects}),
        parts=tuple(_part(table, _extending(extensions, part_of(table))) for table in parts),
        why=ExpressionReader().text(main, "why") or "",
        fix=_fixes(main, _extending(extensions, None)),
        refs=_refs([main, *_extending(extensions, None)]),
    )


def _in_order(parts: Sequence[Table], main: Table) -> list[Table]:
    """The parts that the main file's `parts` lists, in that order, after any others."""
    by_name = {str(part_of(table)): table for table in parts}
    listed = []
    for name, place in items(main, "parts", str):
        if name not in by_name:
            raise RuleError(f"{place}: no file has the id '{main['id']}/{name}'{suggestion(name, by_name)}")
        listed.append(by_name.pop(name))
    return [by_name[name] for name in sorted(by_name)] + listed


def _extending(extensions: Sequence[Table], part: str | None) -> list[Table]:
    return [table for table in extensions if part_of(table) in (None, part)]


def _part(table: Table, extensions: Sequence[Table]) -> Part:
    why = ExpressionReader().text(table, "why") or ""
    refs = _refs([table, *extensions]) if "refs" in table else ()
    fallback = get(table, "fallback", bool, False)
    return Part(str(part_of(table)), get(table, "title", str), why, _fixes(table, extensions), refs, fallback)


def _fixes(table: Table, extensions: Sequence[Table]) -> tuple[FixTemplate, ...]:
    owners = (table, *extensions) if table.get("fix") else ()
    return tuple(fix for owner in owners for fix in ExpressionReader().fixes(owner))


def _refs(tables: Sequence[Table]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(ref for table in tables for ref, _ in items(table, "refs", str)))


def _log_patterns(main: Table, parts: Sequence[Table], extensions: Sequence[Table]) -> tuple[Pattern, ...]:
    own = [pattern for table in (*parts, main) for pattern in _patterns(table, "log")]
    if get(main, "exceptions", bool):
        own.append(Pattern("^", kind="exception", place=main.places["exceptions"]))
    # A pattern that extends the whole rule goes to the part that has its kind, so packs need not know the parts.
    part_by_kind = {pattern.kind: pattern.part for pattern in own}
    added = [pattern for table in reversed(extensions) for pattern in _patterns(table, "log")]
    for pattern in added:
        pattern.part = pattern.part or part_by_kind.get(pattern.kind)
    return (*added, *own)


def _patterns(table: Table, key: str) -> Iterator[Pattern]:
    """Reads `log` or `clues`: one pattern, a list of them, or a mapping from kinds to either."""
    kinds = get(table, key, Table) if key == "clues" or isinstance(table.get(key), Table) else None
    part = part_of(table)
    for owner, name in [(table, key)] if kinds is None else [(kinds, kind) for kind in kinds]:
        for regex, place in one_or_more(owner, name):
            with located(place):
                check_pattern(regex)
                groups = tuple(compile_pattern(regex).groupindex)
                if any(word.startswith("_") for word in (*groups, name)):
                    raise InvalidText("the name of a group or a clue may not start with an underscore")
                yield Pattern(regex, required_literals(regex), groups, None if kinds is None else name, place, part)


def _names(log: Sequence[Pattern], clues: Sequence[Pattern]) -> typecheck.Names:
    shapes = {str(clue.kind): _hit_shape([other for other in clues if other.kind == clue.kind]) for clue in clues}
    names = {**typecheck.global_names(), "clue": Shape(shapes)}
    if log:
        names.update(log=_hit_shape(log), logs=ListOf(_hit_shape(log)))
    return names


def _hit_shape(patterns: Sequence[Pattern]) -> Shape:
    kinds = tuple(dict.fromkeys(pattern.kind for pattern in patterns if pattern.kind))
    groups = {group: str for pattern in patterns for group in pattern.groups}
    kind: Any = Literal[kinds] if kinds else str
    return Shape({**typecheck.fields_of(Message), "kind": kind, **groups})
