"""The options that commands share, and the types of their values."""

import argparse
import contextlib
import os
import sys
from collections.abc import Sequence

from nccl_doctor.commands.config import check_config, listed_in, read_config
from nccl_doctor.facts.diagnosis import Diagnosis
from nccl_doctor.report.delivery import ReportOptions, deliver

FORMAT_OF_SUFFIX = {".md": "markdown", ".json": "json", ".sarif": "sarif", ".html": "html"}
MAX_SECONDS = 86400


def count(word: str) -> int:
    if not (word.isascii() and word.isdecimal() and 0 < int(word) < 1 << 31):
        raise argparse.ArgumentTypeError(f"{word!r} is not a whole number above 0")
    return int(word)


def seconds(word: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(word) <= MAX_SECONDS:
            return float(word)
    raise argparse.ArgumentTypeError(f"{word!r} is not a number of seconds between 0 and {MAX_SECONDS}")


def add_report_options(parser: argparse.ArgumentParser, extra_formats: Sequence[str] = ()) -> None:
    add = parser.add_argument_group("report options").add_argument
    formats = ("text", "markdown", "json", *extra_formats)
    add("--format", choices=formats, help="default: text, or what the ending of --output implies")
    add("-o", "--output", metavar="FILE", help="write the report to FILE; %%h stands for the host name")
    add("--rules", action="append", default=[], metavar="DIR", help="also use the rules in DIR")
    add("--ignore", action="append", default=[], metavar="ID", help="leave out this rule, or this ID/PART")
    add(
        "--strict", action=argparse.BooleanOptionalAction, help="exit with 1 on a warning or an inconclusive result too"
    )
    add("--no-config", action="store_true", help="use no settings from pyproject.toml, the site or the environment")
    add(
        "--redact",
        action=argparse.BooleanOptionalAction,
        help="replace hosts, users, folders and addresses with stand-ins (default: only in Markdown)",
    )
    add("--redact-word", action="append", default=[], metavar="WORD", help="also hide WORD; implies --redact")
    add("-v", "--verbose", action="store_true", help="show the whole report, not just one screen")


def apply_config(args: argparse.Namespace) -> None:
    """Fills in the options that no flag gave from the team's settings."""
    args.settings = ()
    given = {"rules": args.rules, "ignore": args.ignore, "strict": args.strict is not None}
    args.rules, args.ignore = list(filter(None, args.rules)), list(filter(None, args.ignore))  # '' clears a setting.
    if args.no_config:
        return
    settings = read_config([name for name, is_given in given.items() if not is_given])
    check_config(settings, args.rules)
    args.settings = settings
    args.rules += listed_in(settings, "rules")
    args.ignore += listed_in(settings, "ignore")
    args.strict = args.strict or any(setting.enabled for setting in settings)


def report_options(args: argparse.Namespace) -> ReportOptions:
    format = args.format or FORMAT_OF_SUFFIX.get(os.path.splitext(args.output or "")[1].lower(), "text")
    return ReportOptions(
        format, args.output, args.rules, args.ignore, args.redact, args.redact_word, args.verbose, args.settings
    )


def emit(diagnosis: Diagnosis, args: argparse.Namespace, inputs: Sequence[str] = ()) -> int:
    """Writes the report to `--output` or to standard output, and returns the exit status."""
    deliver(diagnosis, report_options(args), sys.stdout, inputs)
    return diagnosis.exit_status(bool(args.strict))
