"""The options that commands share, and the types of their values."""

import argparse
import contextlib
import os
import sys
from collections.abc import Sequence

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
    add("--strict", action="store_true", help="exit with 1 on a warning or an inconclusive result too")
    add(
        "--redact",
        action=argparse.BooleanOptionalAction,
        help="replace host names, users and addresses with pseudonyms (default: only in Markdown)",
    )
    add("--redact-word", action="append", default=[], metavar="WORD", help="also hide WORD; implies --redact")
    add("-v", "--verbose", action="store_true", help="show all evidence and details, with nothing folded")


def report_options(args: argparse.Namespace) -> ReportOptions:
    format = args.format or FORMAT_OF_SUFFIX.get(os.path.splitext(args.output or "")[1].lower(), "text")
    return ReportOptions(format, args.output, args.rules, args.ignore, args.redact, args.redact_word, args.verbose)


def emit(diagnosis: Diagnosis, args: argparse.Namespace, inputs: Sequence[str] = ()) -> int:
    """Writes the report to `--output` or to standard output, and returns the exit status."""
    deliver(diagnosis, report_options(args), sys.stdout, inputs)
    return diagnosis.exit_status(args.strict)
