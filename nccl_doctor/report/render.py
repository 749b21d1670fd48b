"""Renders a diagnosis in any format. Secrets and names are hidden here, before anything is laid out or cut."""

import importlib
from collections.abc import Sequence
from typing import NamedTuple

from nccl_doctor.facts.diagnosis import Diagnosis
from nccl_doctor.report.secrets import STARS, mask_secrets
from nccl_doctor.report.strings import map_strings

FORMATS = ("text", "markdown", "json", "sarif", "html")
"""Each is a module `as_FORMAT` with a function `write(diagnosis, style)`."""


class Style(NamedTuple):
    width: int
    color: bool
    verbose: bool
    is_redacted: bool
    had_secrets: bool


def render(
    diagnosis: Diagnosis,
    format: str,
    redact: bool | None = None,
    redact_words: Sequence[str] = (),
    width: int = 80,
    color: bool = False,
    verbose: bool = False,
) -> str:
    """Returns the report in one of FORMATS. `redact=None` redacts Markdown, and any format with `redact_words`."""
    shown = map_strings(diagnosis, mask_secrets)
    had_secrets = shown is not diagnosis or any(STARS in watch.command for watch in diagnosis.facts.watches)
    if redact is None:
        redact = format == "markdown" or bool(redact_words)
    if redact or redact_words:
        from nccl_doctor.report.redact.apply import hide_names  # Its patterns are slow to compile.

        shown = hide_names(shown, redact_words, only_words=not redact)
    # Imported only now, so that a command pays for one format, and `run` starts its job first.
    writer = importlib.import_module(f"nccl_doctor.report.as_{format}")
    return str(writer.write(shown, Style(width, color, verbose, redact, had_secrets)))
