"""The public Python interface. `import nccl_doctor` offers all of it."""

import os
import sys
from collections.abc import Iterable
from dataclasses import replace

from nccl_doctor.commands.config import check_config, listed_in, read_config
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules
from nccl_doctor.engine.rule import RuleSet
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts import diagnosis
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Configured, Finding, Fix
from nccl_doctor.facts.evidence import Evidence, NotChecked
from nccl_doctor.report.delivery import terminal_width, wants_color
from nccl_doctor.report.render import render

__all__ = [
    "Diagnosis",
    "DoctorError",
    "Evidence",
    "Finding",
    "Fix",
    "NotChecked",
    "check",
    "parse",
    "parse_text",
    "scan",
]

PathName = str | os.PathLike[str]


class Diagnosis(diagnosis.Diagnosis):
    """The fields of the JSON report. It shows itself as the report, in a terminal and in Jupyter."""

    def to_text(self, *, redact: bool = False, width: int = 80, color: bool = False, verbose: bool = False) -> str:
        return render(self, "text", redact=redact, width=width, color=color, verbose=verbose)

    def to_markdown(self, *, redact: bool = True, verbose: bool = False) -> str:
        return render(self, "markdown", redact=redact, verbose=verbose)

    def to_json(self, *, redact: bool = False) -> str:
        return render(self, "json", redact=redact)

    def to_html(self, *, redact: bool = False, verbose: bool = False) -> str:
        return render(self, "html", redact=redact, verbose=verbose)

    def show(self, *, verbose: bool = False) -> None:
        """Prints the report, in colour on a terminal."""
        print(self.to_text(width=terminal_width(sys.stdout), color=wants_color(sys.stdout), verbose=verbose), end="")

    def __repr__(self) -> str:
        return self.to_text().rstrip("\n")

    def _repr_html_(self) -> str:
        return self.to_html()


def scan(
    *,
    nproc: int | None = None,
    nnodes: int | None = None,
    python: PathName | None = None,
    rules: PathName | Iterable[PathName] = (),
    ignore: str | Iterable[str] = (),
) -> Diagnosis:
    """Scans this machine and this process's CUDA state. It never initialises CUDA or imports torch."""
    from nccl_doctor.sources.watch.this_process import scan_with_this_process

    for name, count in (("nproc", nproc), ("nnodes", nnodes)):
        if count is not None and (type(count) is not int or count < 1):
            raise DoctorError(f"{name} must be a whole number above 0, not {count!r}.")
    rule_set, settings = _load(rules, ignore)
    facts = scan_with_this_process(None if python is None else os.fspath(python), nproc, nnodes)
    return _diagnose(facts, rule_set, settings)


def parse(
    paths: PathName | Iterable[PathName], *, rules: PathName | Iterable[PathName] = (), ignore: str | Iterable[str] = ()
) -> Diagnosis:
    """Diagnoses logs, dumps, saved reports, scripts, archives and folders."""
    from nccl_doctor.commands.parse import read_facts

    rule_set, settings = _load(rules, ignore)
    return _diagnose(read_facts(_names(paths), rule_set), rule_set, settings)


def parse_text(
    text: str | bytes,
    *,
    name: str = "log",
    rules: PathName | Iterable[PathName] = (),
    ignore: str | Iterable[str] = (),
) -> Diagnosis:
    """Diagnoses a log that is in memory. The evidence cites it as `name`. Bytes are read as a file's would be."""
    from nccl_doctor.commands.parse import read_facts
    from nccl_doctor.sources.logs.named import NamedStream

    if not isinstance(text, str | bytes):
        raise DoctorError(f"parse_text takes a log's text, not a {type(text).__name__}. For a file, use parse.")
    stream = NamedStream.of_text(name, text) if isinstance(text, str) else NamedStream.of_bytes(name, text)
    rule_set, settings = _load(rules, ignore)
    return _diagnose(read_facts([stream], rule_set), rule_set, settings)


def check(
    paths: PathName | Iterable[PathName], *, rules: PathName | Iterable[PathName] = (), ignore: str | Iterable[str] = ()
) -> Diagnosis:
    """Finds mistakes in Python files, notebooks, shell scripts and folders of them, without running anything."""
    from nccl_doctor.commands.check import read_facts

    rule_set, settings = _load(rules, ignore)
    return _diagnose(read_facts(_names(paths)), rule_set, settings)


def _load(rules: PathName | Iterable[PathName], ignore: str | Iterable[str]) -> tuple[RuleSet, tuple[Configured, ...]]:
    """Loads the rules. The team's settings stand in for the arguments that were left out."""
    given = {"rules": _names(rules), "ignore": _names(ignore)}
    settings = read_config([name for name, items in given.items() if not items])
    check_config(settings, given["rules"])
    folders, ignored = (items or listed_in(settings, name) for name, items in given.items())
    return load_rules(folders, ignore=ignored), settings


def _diagnose(facts: Facts, rules: RuleSet, settings: tuple[Configured, ...]) -> Diagnosis:
    return Diagnosis(**vars(replace(diagnose(facts, rules), settings=settings)))


def _names(given: PathName | Iterable[PathName]) -> list[str]:
    several = [given] if isinstance(given, str | os.PathLike) else given
    return [os.path.expanduser(name) for name in several]
