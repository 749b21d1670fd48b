"""The options of a command, up to the first word that is none."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from nccl_doctor.sources.scripts.shell.text import Text


@dataclass
class Options:
    values: dict[str, Text] = field(default_factory=dict)
    """By long name, with hyphens. A switch has its own word as its value."""
    rest: list[Text] = field(default_factory=list)
    complete: bool = True
    """False if a word that is not known may hold more options."""

    def get(self, *names: str) -> Text | None:
        return next((self.values[name] for name in names if name in self.values), None)

    def word(self, *names: str) -> str:
        text = self.get(*names)
        return text.chars if text else ""


def read_options(
    words: list[Text], switches: Collection[str], short: Mapping[str, str] | None = None, pairs: Collection[str] = ()
) -> Options:
    """Every option takes one value, but for the `switches`, which take none, and the `pairs`."""
    options, position = Options(), 0
    while position < len(words):
        word = words[position]
        following = words[position + 1].chars if position + 1 < len(words) else None
        if not word.chars.startswith("-"):
            is_vague = len(word.chars) == 1 and not word.is_plain
            if not is_vague or following is None or not _may_follow_options(following, words[position + 1 :]):
                break
            options.complete = False
            position += 1
            continue
        flag, equals, _ = word.chars.partition("=")
        name, attached = flag.lstrip("-").replace("_", "-"), word[len(flag) + 1 :] if equals else None
        if short and not flag.startswith("--") and name[:1] in short:
            name, attached = short[name[0]], word[2:].without("^=") if name[1:] or equals else None
        position += 1
        if attached is not None:
            options.values[name] = attached
        elif name in switches or not name or following is None or following.startswith("--"):
            options.values[name] = word
        else:
            options.values[name] = words[position]
            position += 2 if name in pairs else 1
    options.rest = words[position:]
    return options


def _may_follow_options(following: str, rest: list[Text]) -> bool:
    """An unknown word is either options or the program. It is options if a program comes later."""
    later = any(word.chars.endswith(".py") or word.chars in ("torchrun", "python", "bash") for word in rest[:16])
    return later and (following.startswith("-") or not following.endswith((".yaml", ".json")))
