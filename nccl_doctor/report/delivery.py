"""Writes a report where the user asked for it: to a terminal, a pipe or a file."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TextIO

from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.diagnosis import Configured, Diagnosis

DEFAULT_WIDTH, MIN_WIDTH, MAX_WIDTH = 80, 40, 110


class ReportOptions(NamedTuple):
    """The options that all commands share. docs/reports.md describes them."""

    format: str = "text"
    output: str | None = None
    rules: Sequence[str] = ()
    ignore: Sequence[str] = ()
    redact: bool | None = None
    redact_words: Sequence[str] = ()
    verbose: bool = False
    settings: tuple[Configured, ...] = ()
    """Those that no flag gave. The report names them."""


def deliver(diagnosis: Diagnosis, options: ReportOptions, stream: TextIO, inputs: Sequence[str] = ()) -> None:
    """Writes the report to `options.output`, or else to `stream`. It refuses to overwrite one of the `inputs`."""
    from nccl_doctor.report.render import render  # `run` needs the options of this module before its job starts.

    diagnosis = replace(diagnosis, settings=options.settings)
    report = partial(render, diagnosis, options.format, options.redact, options.redact_words, verbose=options.verbose)
    if options.output == "-":
        stream = sys.stdout
    if options.output is None or options.output == "-":
        write_text(report(terminal_width(stream), wants_color(stream)), stream)
        return
    from nccl_doctor.report import destination

    path = destination.expand(options.output)
    destination.protect_inputs(path, inputs, options.rules, diagnosis.facts)
    try:
        is_file = destination.write(path, report(DEFAULT_WIDTH))
    except DoctorError:
        # A probe or a watched job cannot simply be run again.
        write_text(report(terminal_width(stream), wants_color(stream)), stream)
        raise
    if is_file:
        write_text(f"nccl-doctor: wrote {path!r} (verdict: {diagnosis.verdict})\n", sys.stderr)


def write_text(text: str, stream: TextIO) -> None:
    """Writes text, and spells out the characters that the stream's encoding lacks."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # Python would try the text again as it exits.
        raise DoctorError(f"The report could not be written: {error.strerror}.") from None


def terminal_width(stream: TextIO) -> int:
    asked = os.environ.get("COLUMNS", "")
    try:
        columns = int(asked) if asked.isdecimal() else os.get_terminal_size(stream.fileno()).columns
    except (OSError, ValueError):
        columns = 0
    return min(max(columns or DEFAULT_WIDTH, MIN_WIDTH), MAX_WIDTH)


def wants_color(stream: TextIO) -> bool:
    forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
    if os.environ.get("NO_COLOR") or not (forced or stream.isatty()):
        return False
    if forced or sys.platform != "win32":
        return forced or os.environ.get("TERM") != "dumb"
    from rich.console import Console

    return not Console(file=stream).legacy_windows
