"""Reads YAML as inert data that remembers its lines."""

import re
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import yaml

from nccl_doctor.engine.problems import RuleError

MAX_BYTES = 1 << 20
MAX_DEPTH = 32
_WORDS = {"true": True, "True": True, "false": False, "False": False, "null": None, "~": None, "": None}
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,19})")
_DECIMAL = re.compile(r"-?[0-9]{1,20}\.[0-9]{1,20}")


class Table(dict[str, Any]):
    """A mapping that knows its own `file:line`, and that of each key."""

    def __init__(self, place: str) -> None:
        self.place = place
        self.places: dict[str, str] = {}

    def only(self, keys: Iterable[str]) -> "Table":
        table = Table(self.place)
        for key in keys:
            if key in self:
                table[key], table.places[key] = self[key], self.places[key]
        return table

    @staticmethod
    def merged(tables: Sequence["Table"]) -> "Table":
        """One table in the place of the last, whose keys override those of the earlier ones."""
        result = Table(tables[-1].place)
        for table in tables:
            result.update(table)
            result.places.update(table.places)
        return result


class Items(list[Any]):
    def __init__(self, place: str) -> None:
        self.place = place
        self.places: list[str] = []


def read_table(path: Path) -> Table:
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # Opening a named pipe would wait for ever.
            raise RuleError(f"{path}:1: the file cannot be read: it is not a regular file")
        with path.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise RuleError(f"{path}:1: the file cannot be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise RuleError(f"{path}:1: the file is larger than the limit of 1 MiB for a rule")
    try:
        documents = _build(data, str(path))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise RuleError(f"{path}:{line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, UnicodeError):
        raise RuleError(f"{path}:1: not valid YAML: the file is not UTF-8 or UTF-16 text") from None
    if len(documents) != 1 or not isinstance(documents[0], Table):
        raise RuleError(f"{path}:1: a rule file holds one mapping, which starts with `format: 2`")
    return documents[0]


def _build(data: bytes, file: str) -> Items:
    documents = Items(file)
    stack: list[Table | Items] = [documents]
    key: str | None = None
    for event in yaml.parse(data, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.CollectionEndEvent):
            stack.pop()
        if not isinstance(event, yaml.NodeEvent):
            continue
        place = f"{file}:{event.start_mark.line + 1}"  # type: ignore[union-attr]
        if event.anchor or getattr(event, "tag", None):
            raise RuleError(f"{place}: aliases, anchors and tags are not allowed")
        parent = stack[-1]
        if isinstance(parent, Table) and key is None:
            if not isinstance(event, yaml.ScalarEvent):
                raise RuleError(f"{place}: a key must be text; put quotes around a value that starts with {{{{")
            if (key := event.value) in parent:
                raise RuleError(f"{place}: the key {key!r} appears twice")
            parent.places[event.value] = place
            continue
        value = _value(event, place)
        if isinstance(parent, Table):
            parent[str(key)], key = value, None
        else:
            parent.append(value)
            parent.places.append(place)
        if isinstance(value, Table | Items):
            stack.append(value)
            if len(stack) > MAX_DEPTH:
                raise RuleError(f"{place}: nested deeper than the limit of {MAX_DEPTH} levels")
    return documents


def _value(event: yaml.NodeEvent, place: str) -> Any:
    if not isinstance(event, yaml.ScalarEvent):
        return Table(place) if isinstance(event, yaml.MappingStartEvent) else Items(place)
    text = event.value
    if event.style:
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _DECIMAL.fullmatch(text) else _WORDS.get(text, text)
