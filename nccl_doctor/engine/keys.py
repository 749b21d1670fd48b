"""Reads the keys of a rule file's mappings, and refuses wrong ones with their line."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from nccl_doctor.engine.problems import RuleError, suggestion
from nccl_doctor.engine.rule import FixTemplate, Text
from nccl_doctor.engine.template import PLACEHOLDER
from nccl_doctor.engine.yamlfile import Items, Table

_KIND_NAMES = {str: "text", bool: "true or false", int: "a whole number", Items: "a list", Table: "a mapping"}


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
        raise RuleError(f"{table.places[key]}: {key} must be {_KIND_NAMES[kind]}")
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


def one_or_more(table: Table, key: str, *other_kinds: type) -> list[tuple[Any, str]]:
    """Like `items`, for a list of texts that may be written as a single text."""
    if isinstance(table.get(key), str):
        return [(table[key], table.places[key])]
    return list(items(table, key, str, *other_kinds))


class ExpressionReader:
    """Reads the keys that hold expressions. It collects these, to be checked once their names are known."""

    def __init__(self) -> None:
        self.found: list[tuple[str, str]] = []
        """Each expression, with its place."""

    def expression(self, table: Table, key: str) -> str | None:
        value = table.get(key)
        if value is None:
            return None
        text = f"[{', '.join(map(str, value))}]" if isinstance(value, list) else str(value)
        self.found.append((text, table.places[key]))
        return text

    def text(self, table: Table, key: str) -> Text | None:
        return None if table.get(key) is None else self._text(table[key], key, table.places[key])

    def _text(self, value: Any, key: str, place: str) -> Text:
        if isinstance(value, Items):
            return [self._text(item, key, line) for item, line in zip(value, value.places, strict=True)]
        if isinstance(value, Table):
            if any(" " in name for name in value):
                raise RuleError(f"{place}: put quotes around text that holds `: `")
            check_keys(value, ("when", "text", "else"), ("text",))
            texts = {name: self.text(value, name) or "" for name in ("text", "else")}
            return {"when": self.expression(value, "when"), **texts}
        if type(value) not in (str, int):
            raise RuleError(f"{place}: {key} must be text")
        template = str(value)
        if "{{" in PLACEHOLDER.sub("", template):
            raise RuleError(f"{place}: `{{{{` is not closed")
        self.found += [(expression, place) for expression in PLACEHOLDER.findall(template)]
        return template

    def fixes(self, table: Table) -> tuple[FixTemplate, ...]:
        fixes = []
        for fix, _ in items(table, "fix", Table):
            check_keys(fix, ("text", "command", "cost", "code", "when"), ("text",))
            text, command, cost, code = (self.text(fix, key) for key in ("text", "command", "cost", "code"))
            fixes.append(FixTemplate(text or "", command, cost, code, self.expression(fix, "when")))
        return tuple(fixes)

    def evidence(self, table: Table) -> Iterator[str | dict[str, Text]]:
        for item, place in one_or_more(table, "evidence", Table):
            if isinstance(item, Table):
                check_keys(item, ("file", "line", "text", "note"), ("text",))
                yield {key: self.text(item, key) or "" for key in item}
            else:
                self.found.append((item, place))
                yield item
