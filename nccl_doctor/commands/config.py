"""Finds the settings that a team shares: in the environment, a project's pyproject.toml and a site-wide file."""

import os
import re
import stat
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.diagnosis import Configured

NAMES = ("rules", "ignore", "strict")
SITE_FILE = "/etc/nccl-doctor.toml"
SWITCHES = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}


def read_config(wanted: Collection[str] = NAMES) -> tuple[Configured, ...]:
    """Returns each wanted setting from the first place that has it. Lists are not added up."""
    found: dict[str, Configured] = {}
    for setting in (*_from_environment(), *_from_project(), *_from_site()):
        found.setdefault(setting.name, setting)
    return tuple(found[name] for name in NAMES if name in found and name in wanted)


def listed_in(settings: Sequence[Configured], name: str) -> list[str]:
    return [item for setting in settings if setting.name == name for item in setting.items]


def rule_folders(given: Sequence[str]) -> Sequence[str]:
    """Returns the folders that flags gave, or else those of the settings."""
    return given or listed_in(read_config(["rules"]), "rules")


def check_config(settings: Sequence[Configured], other_rules: Sequence[str] = ()) -> None:
    """Loads the rules that the settings name, so that a mistake is reported with the place to mend it."""
    if lists := [setting for setting in settings if setting.items]:
        from nccl_doctor.engine.load import load_rules

        try:
            load_rules([*other_rules, *listed_in(lists, "rules")], ignore=listed_in(lists, "ignore"))
        except DoctorError as error:
            origins = ", ".join(f"{setting.name} from {setting.origin}" for setting in lists)
            raise DoctorError(f"{error}\nSettings in use: {origins}") from None


def _from_environment() -> Iterator[Configured]:
    for name in NAMES:
        variable = f"NCCL_DOCTOR_{name.upper()}"
        if not (text := os.environ.get(variable, "").strip()):
            continue
        if name != "strict":
            items = text.split(os.pathsep) if name == "rules" else text.replace(",", " ").split()
            yield Configured(name, variable, items=tuple(os.path.expanduser(item) for item in items if item))
        elif text.lower() in SWITCHES:
            yield Configured(name, variable, enabled=SWITCHES[text.lower()])
        else:
            raise DoctorError(f"{variable} must be 1 or 0, not {text!r}.")


def _from_project() -> Iterator[Configured]:
    """Reads the nearest pyproject.toml that has our table. Others may be broken or unreadable: they are not ours."""
    try:
        here = Path.cwd()
    except OSError:  # The folder was deleted.
        return
    for path in (folder / "pyproject.toml" for folder in (here, *here.parents)):
        if os.path.isfile(path) and os.access(path, os.R_OK):
            text = _text(path)
            is_ours = re.search(r"""(?m)^\s*\[?\s*(?:tool\s*\.\s*)?["']?nccl[-_]doctor["']?\s*(?:\]|\.|=\s*\{)""", text)
            if is_ours and (table := _our_table(_parse(text, path), path)) is not None:
                yield from _from_table(table, path, os.path.relpath(path))
                return


def _from_site() -> Iterator[Configured]:
    named = os.environ.get("NCCL_DOCTOR_SITE_CONFIG")
    path = Path(named or SITE_FILE)
    if named or os.path.isfile(path):
        document = _parse(_text(path), path)
        table = _our_table(document, path)
        yield from _from_table(document if table is None else table, path, str(path))


def _text(path: Path) -> str:
    try:
        # Opening a named pipe would wait for ever, and a device may never end. The null device turns a file off.
        if not (stat.S_ISREG(path.stat().st_mode) or path == Path(os.devnull)):
            raise DoctorError(f"The settings in {path} could not be read: it is not a regular file.")
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise DoctorError(f"The settings in {path} could not be read: {error.strerror}.") from None


def _parse(text: str, path: Path) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise DoctorError(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise DoctorError(f"{path} is nested too deeply to be read.") from None


def _our_table(document: dict[str, Any], path: Path) -> dict[str, Any] | None:
    tools = document.get("tool")
    table = tools.get("nccl-doctor", tools.get("nccl_doctor")) if isinstance(tools, dict) else None
    if table is not None and not isinstance(table, dict):
        raise DoctorError(f"In {path}, tool.nccl-doctor must be a table.")
    return table


def _from_table(table: dict[str, Any], path: Path, origin: str) -> Iterator[Configured]:
    for name, value in table.items():
        items = [value] if isinstance(value, str) else value
        if name not in NAMES:
            raise DoctorError(f"{path} has an unknown setting {name!r}. The settings are rules, ignore and strict.")
        if name == "strict":
            if not isinstance(value, bool):
                raise DoctorError(f"In {path}, strict must be true or false, without quotes.")
            yield Configured(name, origin, enabled=value)
        elif not (isinstance(items, list) and all(isinstance(item, str) and "\0" not in item for item in items)):
            raise DoctorError(f"In {path}, {name} must be a list of strings.")
        elif name == "rules":
            folders = (os.path.join(os.path.dirname(origin), os.path.expanduser(item)) for item in items)
            yield Configured(name, origin, items=tuple(folders))
        else:
            yield Configured(name, origin, items=tuple(items))
