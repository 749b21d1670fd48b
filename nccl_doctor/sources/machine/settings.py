"""The variables that matter, from the environment and NCCL's conf files. An allow-list keeps secrets out."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from nccl_doctor.domain.variables.catalogue import FAMILIES, describe
from nccl_doctor.domain.variables.values import Setting
from nccl_doctor.domain.versions import is_before
from nccl_doctor.facts.machine import Stack
from nccl_doctor.sources.machine.system import System
from nccl_doctor.words import encodable

_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|(^|_)(API|ACCESS|PRIVATE)?KEY(_|$)", re.IGNORECASE)
_HARMLESS_VALUE = re.compile(r"-?[0-9]{0,7}|true|false|on|off", re.IGNORECASE)
_SLOPPY_LINE = re.compile(r"\s*(?:export\s+)?(\w+)\s*=\s*(.*)")
MAX_VALUE = 2000


def doubtful_names(environ: Mapping[str, str]) -> list[str]:
    """Names to look for in libnccl itself, which may be newer than the catalogue, or a vendor's own."""
    return [name for name in environ if name.startswith("NCCL_") and describe(name).status != "known"]


def collect_settings(
    system: System, environ: Mapping[str, str], stack: Stack, names_in_nccl: Collection[str] = ()
) -> tuple[Setting, ...]:
    """In NCCL's order of precedence: the first setting of a name wins."""
    found = [Setting(name, encodable(value[:MAX_VALUE])) for name, value in sorted(environ.items())]
    found += _conf_settings(system, environ, stack.nccl_version)
    settings, seen = [], set()
    for raw in found:
        setting = describe(raw.name, raw.value, nccl_version=stack.nccl_version, torch_version=stack.torch_version)
        if raw.name in names_in_nccl and setting.owner != "torch":
            setting = Setting(raw.name, raw.value, owner="nccl")
        if setting.status == "unknown" and not raw.name.startswith(FAMILIES):
            continue
        if raw.problem:
            setting = replace(setting, problem=raw.problem, rejected=False, better_value=raw.better_value)
        setting = replace(setting, origin=raw.origin, line=raw.line, overridden=raw.name in seen)
        settings.append(_without_secret(setting))
        if not raw.problem:
            seen.add(raw.name)
    return tuple(settings)


def _without_secret(setting: Setting) -> Setting:
    doubtful = setting.status == "unknown" or _SECRET_NAME.search(setting.name)
    if doubtful and not _HARMLESS_VALUE.fullmatch(setting.value or ""):
        return replace(setting, value=None, better_value=None)
    return setting


def _conf_settings(system: System, environ: Mapping[str, str], nccl_version: str | None) -> list[Setting]:
    named = None if is_before(nccl_version, "2.23.4") else environ.get("NCCL_CONF_FILE")
    account, shell = (f"{home}/.nccl.conf" if home else None for home in (system.home(), environ.get("HOME")))
    # Containers often point HOME away from the account's folder, so the two can differ.
    older = is_before(nccl_version, "2.30.3")
    read, passed_over = (account, shell) if older else (shell, account)

    def settings_in(path: str) -> Iterator[Setting]:
        content = system.read(path) or ""
        return _read_conf(path, content if older else content.replace("\r\n", "\n"))

    paths = dict.fromkeys(filter(None, (named or read, "/etc/nccl.conf")))
    found = [setting for path in paths for setting in settings_in(path)]
    if passed_over and not named and system.resolve(passed_over) not in (None, read and system.resolve(read)):
        found += [replace(setting, problem="unread-file") for setting in settings_in(passed_over)]
    return found


def _read_conf(path: str, content: str) -> Iterator[Setting]:
    """NCCL splits a line at the first `=`, and neither trims nor unquotes."""
    for number, line in enumerate(content.split("\n"), 1):
        name, _, value = line.partition("=")
        if match := _SLOPPY_LINE.fullmatch(line):
            if name == match[1]:
                yield Setting(name, encodable(value[:MAX_VALUE]), path, number)
            else:
                meant = encodable(match[2].strip().strip("'\"")[:MAX_VALUE])
                yield Setting(match[1], meant, path, number, problem="line-syntax", better_value=meant)
