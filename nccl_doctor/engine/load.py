"""Finds the rule files. Checking them takes longer than a diagnosis, so the checked rules are cached."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from nccl_doctor.cache import cached, files_stamp
from nccl_doctor.engine.problems import suggestion
from nccl_doctor.engine.rule import RuleSet
from nccl_doctor.engine.saved import restore_rules, save_rules
from nccl_doctor.errors import DoctorError

_PACKAGE = Path(__file__).resolve().parents[1]
SHIPPED = _PACKAGE / "rules" if (_PACKAGE / "rules").is_dir() else _PACKAGE.parent / "rules"


def load_rules(folders: Iterable[str | os.PathLike[str]] = (), ignore: Iterable[str] = ()) -> RuleSet:
    shipped = rule_files(SHIPPED)
    users = list(dict.fromkeys(str(Path(path)) for folder in folders for path in rule_files(Path(folder))))
    users = [path for path in users if SHIPPED not in Path(os.path.realpath(path)).parents]
    rules = _cached(shipped, users)
    ignored = tuple(name.strip() for names in ignore for name in names.split(","))
    for name in ignored:
        if name not in rules.names:
            raise DoctorError(f"There is no rule {name!r} to ignore{suggestion(name, rules.names)}")
    return replace(rules, ignored=ignored)


def rule_files(folder: Path) -> list[str]:
    if not os.path.exists(folder):
        raise DoctorError(f"The rule folder {folder} does not exist.")
    if not folder.is_dir():
        return [str(folder)]
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [os.path.join(parent, name) for name in names if name.endswith((".yaml", ".yml")) and name[0] != "."]
    if not found:
        raise DoctorError(f"The rule folder {folder} holds no .yaml file.")
    return sorted(found)


def _cached(shipped: Sequence[str], users: Sequence[str]) -> RuleSet:
    try:
        parts = ("engine", "facts", "model", "compat")  # Rules are checked against these.
        stamp = files_stamp([*shipped, *users], [_PACKAGE / part for part in parts])
    except OSError:
        return _assemble(shipped, users)
    name = "rules-packs" if users else "rules"  # Whichever user packs were used last have a file of their own.
    return cached(name, stamp, partial(_assemble, shipped, users), save_rules, restore_rules)


def _assemble(shipped: Sequence[str], users: Sequence[str]) -> RuleSet:
    from nccl_doctor.engine.assemble import (  # It brings YAML and the checks, which the cache spares.
        add_packs,
        assemble,
    )

    if users:
        return add_packs(_cached(shipped, ()), list(map(Path, users)))
    return assemble(list(map(Path, shipped)), (), RuleSet(()))
