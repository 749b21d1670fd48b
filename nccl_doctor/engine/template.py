"""Fills `{{ expression }}` into text and into shell commands, and gives expressions the values that a case names."""

import re
import shlex
from collections.abc import Iterable
from functools import partial

from nccl_doctor.engine.expression import Lazy, Scope, evaluate
from nccl_doctor.engine.functions import as_list, show
from nccl_doctor.engine.rule import NamedValue, Text

UNKNOWN = "(unknown)"
PLACEHOLDER = re.compile(r"\{\{(.+?)\}\}(?!\})", re.DOTALL)
MAX_VALUE = 2000
# With no quote, `$`, `;` or the like in it, a value is harmless even if the template has quotes around it.
_SHELL_SAFE = re.compile(r"(?!-)[\w@%+=:,./^ -]*", re.ASCII)
_SENTENCE_END = re.compile(r"[.!?]\s+$")


def with_values(values: Iterable[NamedValue], scope: Scope) -> Scope:
    """Adds the names of `let` to a scope. Each sees those before it, and is worked out when it is first used."""
    for value in values:
        if value.expression is None:
            compute = partial(fill, value.text, scope, starts_sentence=False)
        else:
            compute = partial(evaluate, value.expression, scope)
        scope = {**scope, value.name: Lazy(compute)}
    return scope


def choose(text: Text, scope: Scope) -> str:
    """The template that is left once the conditions in the text are decided."""
    if isinstance(text, str):
        return text
    if isinstance(text, list):
        return " ".join(filter(None, (choose(item, scope).strip() for item in text)))
    return choose(text["text"] if text["when"] is None or evaluate(text["when"], scope) else text["else"], scope)


def fill(text: Text, scope: Scope, *, starts_sentence: bool = True) -> str:
    template = choose(text, scope)

    def shown(found: re.Match[str]) -> str:
        value = evaluate(found[1], scope)
        if value is None:
            return UNKNOWN
        words = show(value)[:MAX_VALUE]
        is_first = _SENTENCE_END.search(template, 0, found.start()) if found.start() else starts_sentence
        return "R" + words[1:] if is_first and re.match(r"ranks? \d", words) else words

    return PLACEHOLDER.sub(shown, template).rstrip()


def fill_command(text: Text, scope: Scope) -> str:
    def word(found: re.Match[str]) -> str:
        value = evaluate(found[1], scope)
        words = ",".join(map(str, as_list(value)))
        if not as_list(value) or len(words) > MAX_VALUE or not _SHELL_SAFE.fullmatch(words):
            return stand_in(found[1])
        return shlex.quote(words) if " " in words else words

    return PLACEHOLDER.sub(word, choose(text, scope)).strip()


def stand_in(expression: str) -> str:
    """A word in capitals for the reader to replace: `log.device` gives DEVICE, and the named value `port` PORT."""
    if expression.strip().isidentifier():
        return expression.strip().upper()
    fields = re.findall(r"\.([A-Za-z_]\w*)", expression)
    return fields[0].upper() if fields else "VALUE"
