"""The rules as a manual: `explain`, `rules list` and the rule reference all come from the rule files."""

import dataclasses
import json
import re
import sys
import textwrap
import typing
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from nccl_doctor.engine.expression import Scope
from nccl_doctor.engine.problems import suggestion
from nccl_doctor.engine.rule import Part, Rule, RuleSet, Text
from nccl_doctor.engine.template import PLACEHOLDER, UNKNOWN, choose, fill, stand_in, with_values
from nccl_doctor.engine.typecheck import ListOf, fields_of, global_names
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.diagnosis import Fix
from nccl_doctor.facts.log import Message
from nccl_doctor.records import read_only
from nccl_doctor.report.as_text import draw
from nccl_doctor.report.blocks import Cell, Heading, Pairs, Section, Steps
from nccl_doctor.report.delivery import write_text
from nccl_doctor.report.limits import EVERYTHING, shorten
from nccl_doctor.words import visible

_FROM_A_SCRIPT = re.compile(r"\.(?:code|before|marked|after|with_\w+|written_value|is_first|any_rank|local_index)\b")
COMMANDS = {"log": "parse", "machine": "scan", "script": "check", "probe": "probe", "watch": "run"}


def show(text: str) -> None:
    """Prints text with control characters spelt out, since rule packs come from other people."""
    write_text(visible(text) + "\n", sys.stdout)


def find_rule(rules: RuleSet, name: str) -> tuple[Rule, Part | None]:
    """Looks up an `id` or an `id/part`."""
    wanted = name.strip().lower()
    rule_id, _, part = wanted.partition("/")
    rule = rules.get(rule_id)
    if rule is None or wanted not in rules.names:
        hint = suggestion(name, rules.names) or "; `nccl-doctor rules list` shows them all."
        raise DoctorError(f"There is no rule {name!r}{hint}")
    return rule, rule.part(part)


@read_only
class Entry:
    """What the manual says of a rule or a part, in words that fit any job."""

    name: str
    title: str
    commands: list[str]
    why: str
    fixes: list[Fix]
    refs: tuple[str, ...]


def entry_of(rule: Rule, part: Part | None = None) -> Entry:
    owner, name = part or rule, part.name if part else None
    own = [case for case in rule.cases if case.part == name and case.role != "silent"]
    why = owner.why or next((case.why for case in own if case.why), rule.why)
    fixes = owner.fix or next((case.fix for case in own if case.fix), rule.fix)
    sources = {source for case in (own if part else rule.cases) for source in (case.source, *case.other_sources)}
    # A value that all cases name alike may have a default that is worth showing.
    values = [value for case in own for value in case.let]
    shared = [value for value in values if all(other == value for other in values if other.name == value.name)]
    scope = with_values(shared, {"$facts": None})
    return Entry(
        name=f"{rule.id}/{name}" if part else rule.id,
        title=owner.title,
        commands=[command for source, command in COMMANDS.items() if source in sources],
        why=_general(why, scope),
        fixes=[
            Fix(
                _general(fix.text, scope),
                _general(fix.command or "", scope),
                _general(fix.cost or "", scope),
                _code(fix.code, scope),
            )
            for fix in fixes
        ],
        refs=rule.refs_for(name),
    )


def area_of(rule: Rule) -> str:
    return Path(rule.files[0]).parent.name


def _code(code: Text | None, scope: Scope) -> str:
    """Code that is built from the user's own lines cannot be shown without a script."""
    unknown = (
        found[1] for found in PLACEHOLDER.finditer(choose(code or "", scope)) if UNKNOWN in fill(found[0], scope)
    )
    return "" if any(map(_FROM_A_SCRIPT.search, unknown)) else _general(code or "", scope)


def _general(text: Text, scope: Scope) -> str:
    """Fills a text without a job: each value is its default, or a word in capitals."""

    def word(found: re.Match[str]) -> str:
        default = fill(found[0], scope)
        if UNKNOWN not in default:
            return default
        if found[1].strip().endswith(".advice"):
            return "Follow the advice that the report gives for the framework in use."
        return "that line" if found[1].strip().endswith(".place") else stand_in(found[1])

    return " ".join(PLACEHOLDER.sub(word, choose(text, scope)).split())


def describe(rule: Rule, part: Part | None, width: int) -> str:
    entry = entry_of(rule, part)
    parts = () if part else tuple((f"{rule.id}/{each.name}", each.title) for each in rule.parts)
    sections = [
        Section("", (Heading(Cell(entry.name), entry.title), f"Found by: {', '.join(entry.commands)}", entry.why)),
        Section("Fix", (Steps(tuple(entry.fixes)),)),
        Section("Parts, which `explain` and `--ignore` also take", (Pairs(parts),)),
        Section("More", entry.refs, compact=True),
    ]
    return draw([shorten(section, EVERYTHING) for section in sections], width)


def list_rules(rules: RuleSet, form: str) -> str:
    ordered = sorted(rules.rules, key=lambda rule: (area_of(rule), rule.id))
    if form == "json":
        return json.dumps([_row(rule) for rule in ordered], indent=1)
    if form == "markdown":
        return "\n".join(_reference(ordered)).rstrip()
    width = max(len(rule.id) for rule in ordered) + 4
    lines = []
    for area, members in groupby(ordered, area_of):
        lines.append(area)
        for rule in members:
            line = f"  {rule.id}".ljust(width) + rule.title
            lines.append(textwrap.fill(line, max(80, width + 20), subsequent_indent=" " * width))
    return "\n".join(lines)


def _row(rule: Rule) -> dict[str, Any]:
    parts = [{"name": part.name, "title": part.title} for part in rule.parts]
    return {
        "id": rule.id,
        "title": rule.title,
        "area": area_of(rule),
        "found_by": entry_of(rule).commands,
        "parts": parts,
    }


def _reference(rules: list[Rule]) -> Iterator[str]:
    yield "# The rules\n\nGenerated from the rule files by `nccl-doctor rules list --format markdown`.\n"
    for area, members in groupby(rules, area_of):
        yield f"## {area.capitalize()}\n"
        for rule in members:
            yield from _section(entry_of(rule), "###")
            for part in rule.parts:
                yield from _section(entry_of(rule, part), "####")


def _section(entry: Entry, level: str) -> Iterator[str]:
    commands = ", ".join(f"`{command}`" for command in entry.commands)
    yield f"{level} {entry.name}\n\n**{_escaped(entry.title)}.** Found by {commands}.\n"
    if entry.why:
        yield f"{_escaped(entry.why)}\n"
    for fix in entry.fixes:
        typed = "".join(f" `{line}`" for line in (fix.command, fix.code) if line)
        cost = f" Cost: {_escaped(fix.cost)}" if fix.cost else ""
        yield f"- {_escaped(fix.text)}{typed}{cost}"
    yield from (f"- See <{ref}>" for ref in entry.refs)
    if entry.fixes or entry.refs:
        yield ""


def _escaped(text: str) -> str:
    """Escapes what Markdown would act on, outside backticks."""
    pieces = text.split("`")
    pieces[::2] = [piece.replace("<", "&lt;").replace("*", r"\*").replace("__", r"\_\_") for piece in pieces[::2]]
    return "`".join(pieces)


def list_facts() -> str:
    records: list[Any] = []

    def name_of(kind: Any) -> str:
        if isinstance(kind, ListOf):
            return f"list of {name_of(kind.item)}"
        if dataclasses.is_dataclass(kind) and kind not in records:
            records.append(kind)
        if typing.get_origin(kind) is typing.Literal:
            return " | ".join(map(repr, typing.get_args(kind)))
        return getattr(kind, "__name__", str(kind))

    names = {"log": Message, **{name: kind for name, kind in global_names().items() if not name.startswith("saved_")}}
    lines = [f"{name}: {name_of(kind)}" for name, kind in names.items()]
    for record in records:  # The list grows as fields name further records.
        lines += ["", record.__name__, *(f"  {name}: {name_of(kind)}" for name, kind in fields_of(record).items())]
    return "\n".join(lines)
