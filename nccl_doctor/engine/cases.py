"""Turns the nested groups of a rule file into a flat list of checked cases."""

import keyword
import typing
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from nccl_doctor.engine import typecheck
from nccl_doctor.engine.effects import CLASS_FOLLOWS, EFFECTS
from nccl_doctor.engine.expression import JOB_WIDE, fields_read, free_names, parse, parse_loops
from nccl_doctor.engine.keys import ExpressionReader, check_keys, choice, get, items, one_or_more
from nccl_doctor.engine.problems import RuleError, located, suggestion
from nccl_doctor.engine.rule import Case, NamedValue
from nccl_doctor.engine.typecheck import Names
from nccl_doctor.engine.yamlfile import Table
from nccl_doctor.facts.diagnosis import Action, Confidence, Role, Source, Stage
from nccl_doctor.facts.machine import Machine
from nccl_doctor.records import read_only

CASE_KEYS = (
    *("for_each", "let", "when", "cases", "role", "confidence", "blame", "hosts", "affected", "evidence", "timed"),
    *("title", "message", "why", "fix", "stage", "action"),
    *("effect", "follows", "explains", "if_explained", "if_stopped_earlier"),
)
# The names that tie a case to a source. If it uses those of several, the first of these labels its finding.
SOURCE_NAMES: dict[Source, set[str]] = {
    "watch": {"watches", "hangs"},
    "probe": {"probe"},
    "script": {"scripts", "script"},
    "machine": {"machines", "gpus", "settings", "differences", "not_checked"},
}
_RESERVED = JOB_WIDE.union({"log", "jobs"}, *SOURCE_NAMES.values())


@read_only
class RuleFile:
    """A file, with what its cases get from the rest of the rule."""

    table: Table
    names: Names
    """What its expressions may use."""
    main: Table
    inherited: Sequence[Table] = ()
    """The defaults that other files give it, outermost first."""
    added_fixes: Sequence[Table] = ()
    """The extensions whose `fix` follows that of each case."""
    part: str | None = None
    sees_all_parts: bool = False


@read_only
class _Definition:
    value: NamedValue
    expressions: list[tuple[str, str]]


def read_cases(file: RuleFile) -> Iterator[Case]:
    # At the top of a file, some keys are no plain defaults for its cases.
    special = {"for_each"}
    if "extends" in file.table:
        special.add("fix")
    if file.table is file.main:
        special.update(("title", "effect", "follows"))
    top = file.table.only(key for key in CASE_KEYS if key not in special)
    if "cases" in top or "role" in top:
        yield from _flatten(file, [*file.inherited, top])


def _flatten(file: RuleFile, groups: list[Table]) -> Iterator[Case]:
    """The cases of the last group. A group without `cases` is a case."""
    if "cases" not in groups[-1]:
        yield _case(file, groups)
    for member, _ in items(groups[-1], "cases", Table):
        check_keys(member, CASE_KEYS)
        yield from _flatten(file, [*groups, member])


def _case(file: RuleFile, groups: Sequence[Table]) -> Case:
    table = Table.merged(groups)
    role = choice(table, "role", (*typing.get_args(Role), "silent"))
    check_keys(table, CASE_KEYS, ("role",) if role == "silent" else ("role", "message"))
    definitions = [definition for group in groups for definition in _definitions(group)]
    reader = ExpressionReader()
    conditions = [text for group in groups if (text := reader.expression(group, "when"))]
    deciding, mentioned = _resolve(reader.found, definitions)

    # The file's own `for_each` is not for its cases about messages.
    looping = table if table.get("for_each") is not None or "log" in mentioned else file.table
    loops, names = get(looping, "for_each", str), file.names
    per_message = loops is None and ("log" in mentioned if conditions else "log" in names)
    if loops is not None:
        with located(looping.places["for_each"]):
            typecheck.check_depth(parse_loops(loops))
            names = typecheck.names_in_loops(parse_loops(loops), names)
            mentioned = set(free_names(parse_loops(loops)[0].iter))
    sources = [] if per_message else [source for source, words in SOURCE_NAMES.items() if words & mentioned]

    case = Case(
        role=role,
        source=sources[0] if sources else "log",
        other_sources=tuple(sources[1:]),
        place=table.place,
        part=file.part,
        sees_all_parts=file.sees_all_parts,
        per_message=per_message,
        log_fields=_log_fields(conditions, deciding),
        for_each=loops,
        when=" and ".join(f"({text}\n)" for text in conditions) or None,
        confidence=choice(table, "confidence", typing.get_args(Confidence), "likely"),
        blame=reader.expression(table, "blame"),
        hosts=reader.expression(table, "hosts") if "hosts" in table else _default_hosts(file, names),
        affected=reader.expression(table, "affected"),
        evidence=tuple(reader.evidence(table)),
        explains=tuple(name for name, _ in items(table, "explains", str)),
        timed=get(table, "timed", bool, True),
        stage=choice(table, "stage", typing.get_args(Stage)),
        action=choice(table, "action", typing.get_args(Action)),
    )
    case.effects, case.follows = _effects(case, table, file.main), _follows(table, file.main)
    if role != "silent":
        _read_texts(case, table, file, reader)
    loop_items = names.keys() - file.names.keys()
    used, _ = _resolve(reader.found, [d for d in definitions if d.value.name not in loop_items])
    for definition in used:
        kinds = _check(definition.expressions, names)
        names = {**names, definition.value.name: kinds[0] if definition.value.expression else str}
    _check(reader.found, names)
    case.let = tuple(definition.value for definition in used)
    return case


def _read_texts(case: Case, table: Table, file: RuleFile, reader: ExpressionReader) -> None:
    case.message = reader.text(table, "message") or ""
    case.title = reader.text(table, "title")
    case.if_explained = reader.text(table, "if_explained")
    case.if_stopped_earlier = reader.text(table, "if_stopped_earlier")
    why, fixes = reader.text(table, "why"), reader.fixes(table)
    added = tuple(fix for extension in file.added_fixes for fix in reader.fixes(extension))
    # What comes from the main file is checked with each case's names, but is stored once, on the rule.
    if table.get("why") is not file.main.get("why"):
        case.why = why
    if added or table.places.get("fix") != file.main.places.get("fix"):
        case.fix = fixes + added


def _effect_names(table: Table, key: str) -> tuple[str, ...]:
    """The value of `effect` or `follows`: one name or a list."""
    named = one_or_more(table, key)
    for name, place in named:
        if name not in EFFECTS:
            raise RuleError(f"{place}: there is no effect {name!r}{suggestion(name, EFFECTS)}")
    return tuple(name for name, _ in named)


def _effects(case: Case, table: Table, main: Table) -> tuple[str, ...]:
    """The case's effects. The rule's are those of a failure that was seen: a risk, a scan or a script names its own."""
    of_rule = _effect_names(main, "effect")
    if "effect" in table or case.role not in ("cause", "symptom") or case.source in ("machine", "script"):
        return _effect_names(table, "effect")
    if "effect" not in main and case.role == "cause" and case.per_message:
        return ("ends-process",)  # As the exception would have, had no rule recognised it.
    return of_rule


def _follows(table: Table, main: Table) -> tuple[str, ...]:
    of_rule = _effect_names(main, "follows") if "follows" in main else CLASS_FOLLOWS.get(get(main, "class", str), ())
    return _effect_names(table, "follows") if "follows" in table else of_rule


def _default_hosts(file: RuleFile, names: Names) -> str | None:
    """A case about a machine blames it, unless it is the only one. Format 1 has no such default."""
    machine = next((name for name, kind in names.items() if kind is Machine), None)
    return f"{machine}.host if len(machines) > 1 else None" if machine and file.table["format"] > 1 else None


def _definitions(group: Table) -> Iterator[_Definition]:
    values = get(group, "let", Table, Table(""))
    for name, value in values.items():
        if name in _RESERVED:
            raise RuleError(f"{values.places[name]}: {name!r} is the name of a fact; choose another")
        if not name.isidentifier() or keyword.iskeyword(name) or value is None:
            raise RuleError(f"{values.places[name]}: let takes `name: value`, with a name such as `free_bytes`")
        reader = ExpressionReader()
        if isinstance(value, Table) or "{{" in str(value):
            named = NamedValue(name, text=reader.text(values, name) or "")
        else:
            named = NamedValue(name, reader.expression(values, name))
        yield _Definition(named, reader.found)


def _resolve(
    expressions: Iterable[tuple[str, str]], definitions: Sequence[_Definition]
) -> tuple[list[_Definition], set[str]]:
    """The definitions that the expressions use, also through one another, and the other names that they need."""
    wanted, used = _names_in(expressions), []
    for definition in reversed(definitions):
        if definition.value.name in wanted:
            wanted = (wanted - {definition.value.name}) | _names_in(definition.expressions)
            used.append(definition)
    return used[::-1], wanted


def _names_in(expressions: Iterable[tuple[str, str]]) -> set[str]:
    names: set[str] = set()
    for text, place in expressions:
        with located(place):
            names |= _names_of(text)
    return names


@cache  # Cases inherit their group's expressions.
def _names_of(text: str) -> frozenset[str]:
    typecheck.check_depth([parse(text)])
    return free_names(parse(text))


def _check(expressions: Iterable[tuple[str, str]], names: Names) -> list[object]:
    """Checks the expressions, and returns their types."""
    kinds = []
    for text, place in expressions:
        with located(place):
            kinds.append(typecheck.type_of(text, names))
    return kinds


def _log_fields(conditions: Sequence[str], definitions: Sequence[_Definition]) -> tuple[str, ...] | None:
    # The brackets say that a definition's value is passed on, where a condition's is only tested.
    values = [f"[{text}\n]" for definition in definitions for text, _ in definition.expressions]
    read = [fields_read(text, "log") for text in (*conditions, *values)]
    return None if None in read else tuple(sorted({field for fields in read for field in fields or ()}))
