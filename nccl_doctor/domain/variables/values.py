"""A variable with its value, and how NCCL and torch read that value."""

import difflib
import re
from dataclasses import replace
from typing import Literal

from nccl_doctor.domain.launchers import integer
from nccl_doctor.domain.versions import is_before
from nccl_doctor.records import read_only

ENVIRONMENT = "environment"
NameStatus = Literal["known", "unknown", "misspelled", "unread", "renamed", "removed", "too-new", "old-backend"]
ValueProblem = Literal[
    "not-a-number", "trailing-text", "octal", "not-a-boolean", "not-a-choice", "quoted", "list-syntax"
]
FileProblem = Literal["line-syntax", "unread-file"]
"""Why NCCL never reads a setting in a conf file."""

_TRUE, _FALSE = ("y", "yes", "1", "t", "true"), ("n", "no", "0", "f", "false")
_WORDS = {
    **dict.fromkeys((*_TRUE, "on", "enable", "enabled"), "1"),
    **dict.fromkeys((*_FALSE, "off", "disable", "disabled"), "0"),
}
_UNITS = {"k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_STRTOLL = re.compile(r"\s*([+-]?)(0[xX][0-9a-fA-F]{1,32}|0[0-7]{0,32}|[1-9][0-9]{0,32})")
_LEVELS = ("LOC", "NVL", "NVB", "C2C", "PIX", "PXB", "P2C", "PXN", "PHB", "SYS")
_EXACT_CHOICES = {
    "NCCL_P2P_LEVEL": _LEVELS,
    "NCCL_NET_GDR_LEVEL": _LEVELS,
    "NCCL_SOCKET_FAMILY": ("AF_INET", "AF_INET6"),
    "NCCL_IB_ADDR_FAMILY": ("AF_INET", "AF_INET6"),
    "CUDA_DEVICE_ORDER": ("FASTEST_FIRST", "PCI_BUS_ID"),
}
_ANY_CASE_CHOICES = {
    "NCCL_DEBUG": ("VERSION", "WARN", "INFO", "TRACE", "ABORT", "NONE"),
    "TORCH_DISTRIBUTED_DEBUG": ("OFF", "INFO", "DETAIL"),
}
_TOKENS = {
    "NCCL_ALGO": ("Ring", "Tree", "CollNetDirect", "CollNetChain", "NVLS", "NVLSTree", "PAT"),
    "NCCL_PROTO": ("Simple", "LL", "LL128"),
}
_NAME_LISTS = ("NCCL_SOCKET_IFNAME", "NCCL_IB_HCA")
_NCCL_SWITCHES = ("NCCL_P2P_DISABLE",)
_LAUNCHER_NUMBERS = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", "MASTER_PORT")


@read_only
class Setting:
    """One variable, and what the software that owns it makes of it."""

    name: str = ""
    value: str | None = None
    """None if it is not known, or was left out because it might be a secret."""
    origin: str = ENVIRONMENT
    """Or the path of a conf file."""
    line: int | None = None
    overridden: bool = False
    """A setting of the same name wins over this one."""
    owner: str | None = None
    """`nccl`, `torch`, `cuda`, `launcher` or `other`."""
    status: NameStatus = "known"
    """`unread` is a popular name that nothing reads; `renamed` is an old name that still works; `old-backend`
    is one that nccl2 ignores."""
    suggestion: str | None = None
    """The name that was meant, or the new name."""
    release: str | None = None
    """The first release that reads a `too-new` name or a `renamed` one's successor; the last for a `removed` one."""
    number: int | None = None
    """What an integer or boolean variable is read as. None if NCCL falls back on a default that we do not know."""
    problem: Literal[ValueProblem, FileProblem] | None = None
    rejected: bool = False
    """The problem raises an error. Otherwise the value is silently misread."""
    better_value: str | None = None
    choices: tuple[str, ...] = ()
    """The values that are allowed, if this one is not among them."""

    @property
    def text(self) -> str:
        return f"{self.name}={'...' if self.value is None else self.value}"


def read_value(setting: Setting, value: str, kind: str, nccl_version: str | None) -> Setting:
    """The setting with its `number`, or with its `problem` and a better value. `kind` is the catalogue's type."""
    name = setting.name
    if setting.owner == "torch" and kind != "str":
        return _torch_boolean(setting, value) if kind == "bool" else _torch_integer(setting, value)
    if not value:
        return setting
    if name in _LAUNCHER_NUMBERS:
        if integer(value) is not None:
            return replace(setting, number=int(value))
        return replace(setting, problem="not-a-number", rejected=True)
    is_integer = kind == "int" or name in _NCCL_SWITCHES or (kind == "float" and is_before(nccl_version, "2.31"))
    if setting.owner == "nccl" and is_integer:
        return _nccl_integer(setting, value, nccl_version)
    if kind == "bool":
        return replace(setting, number=int(_WORDS.get(value.lower(), "0")))
    if setting.owner == "nccl" and len(value) > 2 and value[0] == value[-1] and value[0] in "'\"":
        return replace(setting, problem="quoted", better_value=value[1:-1])
    if (name, value.upper()) == ("NCCL_DEBUG", "ATTN") and not is_before(nccl_version, "2.32"):
        return setting
    if name in _EXACT_CHOICES or name in _ANY_CASE_CHOICES:
        return _choice(setting, value)
    if name in _TOKENS:
        return _token_list(setting, value, nccl_version)
    return _name_list(setting, value) if name in _NAME_LISTS else setting


def _nccl_integer(setting: Setting, value: str, nccl_version: str | None) -> Setting:
    match = _STRTOLL.match(value)
    if match is None:
        # A word is 0 up to NCCL 2.31, and the default after that. The switches that disable something default to 0.
        number = 0 if is_before(nccl_version, "2.32") or setting.name.endswith("_DISABLE") else None
        return replace(setting, number=number, problem="not-a-number", better_value=_meant_number(value))
    sign, digits = match.groups()
    base = 16 if digits[:2].lower() == "0x" else 8 if digits.startswith("0") else 10
    setting = replace(setting, number=int(sign + digits, base))
    if base == 8 and re.fullmatch(r"[0-9]{1,18}", value) and int(value) != setting.number:
        return replace(setting, problem="octal", better_value=str(int(value)))
    rest = value[match.end() :].strip().lower()
    if not rest or re.fullmatch(r"#.*|;|\.0+", rest):
        return setting
    unit = re.fullmatch(r"([kmg])(i?b)?", rest)
    better = str(int(digits, base) * _UNITS[unit[1]]) if unit else None
    return replace(setting, problem="trailing-text", better_value=better)


def _meant_number(value: str) -> str | None:
    bare = value.strip().strip("'\"").lower()
    return bare if bare.isascii() and bare.isdecimal() else _WORDS.get(bare)


def _torch_boolean(setting: Setting, value: str) -> Setting:
    if value.lower() in _TRUE + _FALSE:
        return replace(setting, number=int(value.lower() in _TRUE))
    if not setting.name.startswith(("TORCH_NCCL_", "NCCL_", "TORCH_FR_")):  # The others have laxer readers.
        return setting
    better = _WORDS.get(value.strip("'\" \r").lower())
    return replace(setting, problem="not-a-boolean", rejected=True, better_value=better)


def _torch_integer(setting: Setting, value: str) -> Setting:
    if match := re.match(r"\s*[+-]?[0-9]{1,18}", value):
        return replace(setting, number=int(match[0]))
    return replace(setting, problem="not-a-number", rejected=True, better_value=_meant_number(value))


def _choice(setting: Setting, value: str) -> Setting:
    name = setting.name
    choices = _EXACT_CHOICES.get(name) or _ANY_CASE_CHOICES[name]
    if choices is _LEVELS and (match := re.match(r"[0-9]{1,9}", value)):
        return replace(setting, number=int(match[0]))
    if (value.upper() if name in _ANY_CASE_CHOICES else value) in choices:
        return setting
    tidy = value.strip().upper()
    if name == "NCCL_DEBUG" and tidy in ("0", "OFF", "FALSE"):  # Logs nothing, as meant.
        return setting
    better = _closest(tidy, choices) or ("INFO" if name == "NCCL_DEBUG" and tidy != "ERROR" else None)
    rejected = name in ("TORCH_DISTRIBUTED_DEBUG", "CUDA_DEVICE_ORDER")
    shown = ("LOC", "NVL", "PIX", "PXB", "PHB", "SYS") if choices is _LEVELS else choices[:4]
    return replace(setting, problem="not-a-choice", rejected=rejected, better_value=better, choices=shown)


def _token_list(setting: Setting, value: str, nccl_version: str | None) -> Setting:
    choices = _TOKENS[setting.name]
    older = is_before(nccl_version, "2.24.3")
    allowed = {choice.lower() for choice in choices} | ({"collnet"} if older else set())
    lists = [part.rpartition(":")[2].removeprefix("^") for part in value.split(";")]
    wrong = [token for part in lists for token in part.split(",") if token and token.lower() not in allowed]
    if not wrong:
        return setting
    meant = _closest(wrong[0].strip(), choices) if len(wrong) == 1 else None
    better = value.replace(wrong[0], meant) if meant else None
    return replace(setting, problem="not-a-choice", rejected=not older, better_value=better, choices=choices)


def _name_list(setting: Setting, value: str) -> Setting:
    names = value.removeprefix("^").removeprefix("=")
    head, entries = value.removesuffix(names), names.split(",")
    tidy = [entry.strip().lstrip("^=").rstrip("*") for entry in entries]
    if tidy == entries and not any(re.search(r"[\s;]", entry) for entry in entries):
        return setting
    better = head + ",".join(filter(None, re.split(r"[\s;,]+", ",".join(tidy))))
    return replace(setting, problem="list-syntax", better_value=better if better != head else None)


def _closest(word: str, choices: tuple[str, ...]) -> str | None:
    by_upper = {choice.upper(): choice for choice in choices}
    found = difflib.get_close_matches(word.upper()[:40], by_upper, n=1, cutoff=0.7)
    return by_upper[found[0]] if found else None
