"""The report for Discourse and GitHub.

Backslashes do not stop mentions, links to issues or BBCode there, but nothing is live inside code. So every word that
is not plainly prose becomes a code span, and quoted lines go into fences that they cannot close.
"""

import html
import re
from collections.abc import Callable, Iterable, Sequence

from nccl_doctor.facts.diagnosis import Diagnosis, Fix
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.report import blocks
from nccl_doctor.report.blocks import Block, Cell, Section, as_cell
from nccl_doctor.report.layout import plain
from nccl_doctor.report.limits import EVERYTHING, ReportLimits
from nccl_doctor.report.outline import outline
from nccl_doctor.report.render import Style
from nccl_doctor.report.secrets import STARS
from nccl_doctor.report.sections.launch import left_to_add
from nccl_doctor.report.snippet import snippet
from nccl_doctor.version import __version__
from nccl_doctor.words import listed

MAX_BYTES = 29_000  # In bytes, so that it holds however a site counts characters.
SHRINKING_LIMITS = (
    ReportLimits(findings=12, quotes=10, quoted_lines=14, rows=100, characters=2400, details=True),
    ReportLimits(findings=6, quotes=5, quoted_lines=8, rows=40, characters=1200, details=True),
    ReportLimits(findings=3, quotes=3, quoted_lines=4, rows=16, characters=900, details=True),
    ReportLimits(findings=1, quotes=2, quoted_lines=2, rows=6, characters=450, details=True),
)
LEFT_OUT = "Parts were left out to fit a post. `--format json` has everything."
STAND_INS = {
    "host names": r"\b(?:host|host-list|domain)-[A-Z]",
    "users": r"\buser-[A-Z]",
    "e-mail addresses": r"\bemail-[A-Z]",
    "names of accounts and projects": r"\bname-[A-Z]",
    "folders": r"\bdir-[A-Z]",
    "file names": r"\bfile-[A-Z]",
    "network addresses": r"\b(?:private|public|docker|link-local)-[A-Z]+\.\d",
    "hardware ids": r"\b(?:mac|guid|uuid)-[A-Z]",
    "values that could be secrets": r"\bvalue-[A-Z]",
    "the words that you named": r"word-[A-Z]",
}
WORD = re.compile(r"(?:`[^`]{1,300}`|\S)+")
PARTS = re.compile(r"""(?P<before>[("']{0,3})(?P<core>.*?)(?P<after>[.,;:!?"']{0,3})""")
PROSE = re.compile(r"(?:[^\W_]+(?:[-/'][^\W_]+|[.,]\d+)*%?|e\.g|i\.e|[-+]\d\w*|-|)")


def write(diagnosis: Diagnosis, style: Style) -> str:
    for limits in (EVERYTHING, *SHRINKING_LIMITS) if style.verbose else SHRINKING_LIMITS:
        sections = [_section(section, index == 0) for index, section in enumerate(outline(diagnosis, limits))]
        footer = _footer(diagnosis, "\n".join(sections), style)
        if _size([*sections, footer]) <= MAX_BYTES:
            return "\n\n".join([*sections, footer])
    kept: list[str] = []
    for text in sections:
        if _size([*kept, text, LEFT_OUT, footer]) <= MAX_BYTES:
            kept.append(text)
    return "\n\n".join([*kept, LEFT_OUT, footer])


def _footer(diagnosis: Diagnosis, post: str, style: Style) -> str:
    """Says what the poster should add, and what was done to keep them safe."""
    hidden = [kind for kind, stand_in in STAND_INS.items() if re.search(stand_in, post)]
    if style.had_secrets and STARS in post:
        hidden.append("credentials")
    if not style.is_redacted:
        safety = "It is not redacted: only passwords and tokens are masked."
    else:
        safety = f"Replaced by stand-ins: {listed(hidden, len(hidden))}." if hidden else "Nothing had to be replaced."
    asked = left_to_add(diagnosis.facts)
    wishes = (
        f"Not in the input, and worth adding: {listed(asked)}.\n\n" if asked and diagnosis.verdict != "clean" else ""
    )
    look = "No filter knows every private word, so read this once before you post it."
    return f"---\n\n{wishes}Made by nccl-doctor {__version__}. {safety} {look}\n"


def _size(parts: Iterable[str]) -> int:
    return sum(len(part.encode()) + 2 for part in parts)


def _section(section: Section, is_first: bool) -> str:
    body = "\n\n".join(filter(None, (_block(block, is_first) for block in section.blocks)))
    if section.detail:
        title = _inline(section.title, lambda text: f"<code>{html.escape(text)}</code>")
        return f"<details>\n<summary>{title}</summary>\n\n{body}\n\n</details>"
    return f"#### {_inline(section.title)}\n\n{body}" if section.title else body


def _block(block: Block, is_first: bool) -> str:
    match block:
        case blocks.Heading(label, title, tag):
            heading = f"{'##' if is_first else '####'} {label.text}: {_inline(title)}"
            return f"{heading} ({_inline(tag)})" if tag else heading
        case blocks.Pairs(rows):
            return "\n".join(_pair(label, as_cell(value)) for label, value in rows)
        case blocks.Bullets(items):
            return "\n".join(f"- {_paragraph(as_cell(item).text)}" for item in items)
        case blocks.Table(header, rows):
            return "\n".join([_row(header), "|" + "---|" * len(header), *map(_row, rows)]) if header else ""
        case blocks.Picture(lines):
            return _fence("\n".join(map(plain, lines)))
        case blocks.Steps(fixes, label):
            if not label:
                return "\n\n".join(_step(f"{number}. ", fix) for number, fix in enumerate(fixes, 1))
            return "\n\n".join(f"**{label}**: {_step('', fix)}" for fix in fixes)
        case blocks.Quotes(evidence, True):
            return _fence("\n".join(map(plain, snippet(evidence, 120))))
        case blocks.Quotes(evidence):
            return _fence("\n\n".join(map(_quote, evidence)))
        case _:
            return _paragraph(as_cell(block).text)


def _pair(label: str, value: Cell) -> str:
    return f"- **{_inline(label)}**: {_inline(value.text)}" if label.strip() else f"- {_paragraph(value.text)}"


def _row(cells: Sequence[str | Cell]) -> str:
    # Parsers disagree on where a cell ends at `\\|`, so a look-alike stands in for the bar.
    return "| " + " | ".join(_inline(as_cell(cell).text.replace("|", "\N{BROKEN BAR}")) for cell in cells) + " |"


def _step(mark: str, fix: Fix) -> str:
    parts = [
        _paragraph(fix.text) or "Do this:",
        _fence(fix.command, "sh") if fix.command else "",
        _fence(fix.code) if fix.code else "",
        f"Cost: {_inline(fix.cost)}" if fix.cost else "",
    ]
    first, *rest = "\n\n".join(filter(None, parts)).split("\n")
    return "\n".join([mark + first, *(line and " " * len(mark) + line for line in rest)])


def _quote(item: Evidence) -> str:
    label = " ".join(filter(None, [item.place, item.note and f"({item.note})"]))
    return "\n".join(filter(None, [label and f"# {label}", item.text]))


def _backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _fence(text: str, language: str = "text") -> str:
    fence, body = _backticks(text, 3), text.strip("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def _code(text: str) -> str:
    ticks, pad = _backticks(text, 1), " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def _paragraph(text: str) -> str:
    """Formats a paragraph, and escapes a start that would open a list or a rule."""
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=-))", r"\1\\", _inline(text))


def _inline(text: str, as_code: Callable[[str], str] = _code) -> str:
    def word(found: re.Match[str]) -> str:
        parts = PARTS.fullmatch(found[0])
        if parts is None or PROSE.fullmatch(found[0].lstrip("(\"'").rstrip(".,;:!?\"')")):
            return found[0]
        before, core, after = parts.groups()
        if core.endswith(")") and "(" not in core:
            core, after = core[:-1], ")" + after
        if re.fullmatch("`[^`]+`", core):
            core = core[1:-1]
        elif re.search("[\"']", core):
            before, core, after = "", found[0], ""
        return before + as_code(core) + after

    return WORD.sub(word, " ".join(text.split()))
