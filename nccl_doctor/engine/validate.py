"""Turns the mappings of rule files into checked rules."""

from __future__ import annotations

import re
import typing
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Literal

from nccl_doctor.engine import typecheck
from nccl_doctor.engine.effects import CLASS_FOLLOWS, EFFECTS
from nccl_doctor.engine.expression import parse, parse_loops
from nccl_doctor.engine.patterns import check_pattern, compile_pattern, required_literals
from nccl_doctor.engine.problems import InvalidText, RuleError, located, suggestion
from nccl_doctor.engine.rule import SYMPTOM_CLASSES, Case, FixTemplate, Rule, Wording
from nccl_doctor.engine.template import PLACEHOLDER
from nccl_doctor.engine.typecheck import ListOf, Names, Shape
from nccl_doctor.engine.yamlfile import Items, Table
from nccl_doctor.facts.diagnosis import Action, Confidence, Role, Source, Stage
from nccl_doctor.facts.log import Message

FORMAT = 1
_SHARED_KEYS = ("format", "log", "clues", "for_each", "cases", "refs", "examples")
_OVERRIDES = ("title", "why", "fix", "stage", "action", "effect", "follows")
_RULE_KEYS = (*_SHARED_KEYS, *_OVERRIDES, "id", "class", "fallback", "exceptions")
_CASE_EXPRESSIONS = ("when", "blame", "hosts", "affected")
_CASE_KEYS = (
    *_OVERRIDES,
    *_CASE_EXPRESSIONS,
    *("for_each", "role", "confidence", "message", "evidence", "explains", "if_stopped_earlier", "timed"),
    "if_explained",
)
_SOURCES: dict[str, Source] = {"watch": "watch", "probe": "probe", "script": "script", "job": "log", "log": "log"}


def check_keys(table: Table, allowed: Collection[str], required: Collection[str] = ()) -> None:
    for key in table:
        if key not in allowed:
            raise RuleError(f"{table.places[key]}: unknown key {key!r}{suggestion(key, allowed)}")
    for key in required:
        if table.get(key) is None:
            raise RuleError(f"{table.place}: the key {key!r} is missing")


def get(table: Table, key: str, kind: type, default: Any = None) -> Any:
    value = table.get(key)
    if value is not None and not isinstance(value, kind):
        wanted = {str: "text", bool: "true or false", int: "a whole number", Items: "a list", Table: "a mapping"}[kind]
        raise RuleError(f"{table.places[key]}: {key} must be {wanted}")
    return default if value is None else value


def choice(table: Table, key: str, choices: Sequence[str], default: Any = None) -> Any:
    value = get(table, key, str)
    if value is not None and value not in choices:
        raise RuleError(f"{table.places[key]}: {key} cannot be {value!r}{suggestion(value, choices)}")
    return value or default


def items(table: Table, key: str, *kinds: type) -> Iterator[tuple[Any, str]]:
    """The items of a list, with their places."""
    values = get(table, key, Items, Items(""))
    for value, place in zip(values, values.places, strict=True):
        if not isinstance(value, kinds):
            wanted = " or ".join("text (in quotes, if it holds `: `)" if k is str else "a mapping" for k in kinds)
            raise RuleError(f"{place}: an item of {key} must be {wanted}")
        yield value, place


def rule_id(table: Table) -> str:
    """The id that the file defines or extends."""
    if table.get("format") != FORMAT or table["format"] is True:
        place = table.places.get("format", table.place)
        raise RuleError(f"{place}: this release reads only rule files with `format: {FORMAT}`")
    if "extends" in table:
        check_keys(table, (*_SHARED_KEYS, "extends"), ("extends",))
    else:
        check_keys(table, _RULE_KEYS, ("id", "title"))
    key = "extends" if "extends" in table else "id"
    name: str = get(table, key, str)
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,79}", name):
        raise RuleError(f"{table.places[key]}: an id has only lower-case letters, digits and hyphens")
    return name


def build_rule(base: Table, extensions: Sequence[Table]) -> Rule:
    tables = [*reversed(extensions), base]
    log = tuple(wording for table in tables for wording in _wordings(table, "log"))
    if get(base, "exceptions", bool):
        log += (Wording("^", kind="exception", place=base.places["exceptions"]),)
    clues = tuple(wording for table in tables for wording in _wordings(table, "clues"))
    names = {**typecheck.global_names(), "clue": _clue_shape(clues)}
    if log:
        names.update(log=_hit_shape(log), logs=ListOf(_hit_shape(log)))
    cases = [
        _case(case, get(table, "for_each", str), names, base)
        for table in tables
        for case, _ in items(table, "cases", Table)
    ]
    return Rule(
        id=base["id"],
        title=get(base, "title", str),
        files=tuple(table.place.rpartition(":")[0] for table in (base, *extensions)),
        stage=choice(base, "stage", typing.get_args(Stage), "run"),
        action=choice(base, "action", typing.get_args(Action), "fix-setup"),
        symptom_class=choice(base, "class", SYMPTOM_CLASSES),
        fallback=get(base, "fallback", bool, False),
        log=log,
        clues=clues,
        cases=tuple(cases),
        why=get(base, "why", str, "").strip(),
        fix=_fixes(base, None),
        refs=tuple(dict.fromkeys(ref for table in (base, *extensions) for ref, _ in items(table, "refs", str))),
    )


def _wordings(table: Table, key: str) -> Iterator[Wording]:
    kinds = get(table, key, Table) if key == "clues" or isinstance(table.get(key), Table) else None
    for owner, name in [(kinds, kind) for kind in kinds] if kinds is not None else [(table, key)]:
        single = isinstance(owner.get(name), str)
        for pattern, place in [(owner[name], owner.places[name])] if single else items(owner, name, str):
            with located(place):
                check_pattern(pattern)
                groups = tuple(compile_pattern(pattern).groupindex)
                if any(word.startswith("_") for word in (*groups, name)):
                    raise InvalidText("the name of a group or a clue may not start with an underscore")
                yield Wording(pattern, required_literals(pattern), groups, None if kinds is None else name, place)


def _hit_shape(wordings: Sequence[Wording]) -> Shape:
    kinds = tuple(dict.fromkeys(wording.kind for wording in wordings if wording.kind))
    groups = {group: str for wording in wordings for group in wording.groups}
    kind: Any = Literal[kinds] if kinds else str
    return Shape({**typecheck.fields_of(Message), "kind": kind, **groups})


def _clue_shape(clues: Sequence[Wording]) -> Shape:
    return Shape({str(clue.kind): _hit_shape([other for other in clues if other.kind == clue.kind]) for clue in clues})


def _expression(table: Table, key: str, names: Names | None) -> str | None:
    value = table.get(key)
    if value is None:
        return None
    text = f"[{', '.join(map(str, value))}]" if isinstance(value, list) else str(value)
    if names is not None:
        with located(table.places[key]):
            typecheck.type_of(text, names)
    return text


def _template(table: Table, key: str, names: Names | None) -> str | None:
    text: str | None = str(table[key]) if type(table.get(key)) is int else get(table, key, str)
    if text is not None and names is not None:
        with located(table.places[key]):
            for expression in PLACEHOLDER.findall(text):
                typecheck.type_of(expression, names)
            if "{{" in PLACEHOLDER.sub("", text):
                raise InvalidText("`{{` is not closed")
    return text


def _fixes(table: Table, names: Names | None) -> tuple[FixTemplate, ...]:
    fixes = []
    for fix, _ in items(table, "fix", Table):
        check_keys(fix, ("text", "command", "cost", "code", "when"), ("text",))
        text, command, cost, code = (_template(fix, key, names) for key in ("text", "command", "cost", "code"))
        fixes.append(FixTemplate(str(text), command, cost, code, _expression(fix, "when", names)))
    return tuple(fixes)


def _evidence(case: Table, names: Names) -> Iterator[str | dict[str, str]]:
    if isinstance(case.get("evidence"), str):
        yield str(_expression(case, "evidence", names))
        return
    for item, place in items(case, "evidence", str, Table):
        if isinstance(item, Table):
            check_keys(item, ("file", "line", "text", "note"), ("text",))
            yield {key: _template(item, key, names) or "" for key in item}
            continue
        with located(place):
            typecheck.type_of(item, names)
        yield item


def _source(mentioned: Sequence[str], names: Names) -> Source:
    """The kind of evidence that a case judges: that of the first fact it names, with `job` as a last resort."""
    for name in mentioned:
        if name in names and name not in ("job", "hosts", "jobs", "clue", "log", "logs"):
            kind = names[name].item if isinstance(names[name], ListOf) else names[name]
            module = getattr(kind, "__module__", "").rpartition(".")[2]
            return next((source for word, source in _SOURCES.items() if word in module + name), "machine")
    return "log"


def _effect_names(table: Table, key: str) -> tuple[str, ...]:
    """The value of `effect` or `follows`: one name or a list."""
    named = [(table[key], table.places[key])] if isinstance(table.get(key), str) else list(items(table, key, str))
    for name, place in named:
        if name not in EFFECTS:
            raise RuleError(f"{place}: there is no effect {name!r}{suggestion(name, EFFECTS)}")
    return tuple(name for name, _ in named)


def _effects(case: Table, base: Table, role: str, source: Source, per_message: bool) -> tuple[str, ...]:
    """The case's effects. The rule's are those of a failure that was seen: a risk, a scan or a script names its own."""
    of_rule = _effect_names(base, "effect")
    if "effect" in case or role not in ("cause", "symptom") or source in ("machine", "script"):
        return _effect_names(case, "effect")
    if "effect" not in base and role == "cause" and per_message:
        return ("ends-process",)  # As the exception would have, had no rule recognised it.
    return of_rule


def _follows(case: Table, base: Table) -> tuple[str, ...]:
    of_rule = _effect_names(base, "follows") if "follows" in base else CLASS_FOLLOWS.get(get(base, "class", str), ())
    return _effect_names(case, "follows") if "follows" in case else of_rule


def _case(case: Table, default_loops: str | None, names: Names, base: Table) -> Case:
    role = choice(case, "role", (*typing.get_args(Role), "silent"))
    check_keys(case, _CASE_KEYS, ("role",) if role == "silent" else ("role", "message"))
    when = _expression(case, "when", None)
    with located(case.places.get("when", case.place)):
        mentioned = typecheck.mentioned(parse(when)) if when else ["log"] * ("log" in names)
    loops = get(case, "for_each", str, None if when and "log" in mentioned else default_loops)
    per_message = loops is None and "log" in mentioned
    source = "log" if per_message else _source(mentioned, names)
    if loops is not None:
        with located(case.places.get("for_each", case.place)):
            source = _source(typecheck.mentioned(parse_loops(loops)[0].iter)[:1], names)
            names = typecheck.names_in_loops(loops, names)
    expressions = {key: _expression(case, key, names) for key in _CASE_EXPRESSIONS}
    if role != "silent":  # What a case inherits must make sense with its own names.
        _fixes(case if "fix" in case else base, names)
        _template(case if "why" in case else base, "why", names)
    return Case(
        role=role,
        source=source,
        place=case.place,
        per_message=per_message,
        for_each=loops,
        when=when,
        confidence=choice(case, "confidence", typing.get_args(Confidence), "likely"),
        message=_template(case, "message", names) or "",
        blame=expressions["blame"],
        hosts=expressions["hosts"],
        affected=expressions["affected"],
        evidence=tuple(_evidence(case, names)),
        explains=tuple(name for name, _ in items(case, "explains", str)),
        effects=_effects(case, base, role, source, per_message),
        follows=_follows(case, base),
        if_explained=_template(case, "if_explained", names),
        if_stopped_earlier=_template(case, "if_stopped_earlier", names),
        timed=get(case, "timed", bool, True),
        title=_template(case, "title", names),
        why=get(case, "why", str),
        fix=_fixes(case, None) if "fix" in case else None,
        stage=choice(case, "stage", typing.get_args(Stage)),
        action=choice(case, "action", typing.get_args(Action)),
    )
