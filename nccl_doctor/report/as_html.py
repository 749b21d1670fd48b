"""The report as a fragment for Jupyter: no script, no outside resource, and right on a light or a dark theme."""

from collections.abc import Iterable, Sequence
from html import escape

from nccl_doctor.facts.diagnosis import Diagnosis, Fix
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.report import blocks
from nccl_doctor.report.blocks import Block, Cell, Section, as_cell
from nccl_doctor.report.limits import EVERYTHING, ReportLimits
from nccl_doctor.report.outline import outline
from nccl_doctor.report.render import Style
from nccl_doctor.report.snippet import snippet

# Inline, because Jupyter drops <style> from a notebook that is not trusted.
STYLES = {
    "good": "color:#2e9e4f",
    "warn": "color:#b8800a",
    "bad": "color:#e0413a;font-weight:bold",
    "dim": "opacity:0.7",
    "strong": "font-weight:bold",
}
BOX = "background:rgba(127,127,127,0.12);padding:0.5em;margin:0.4em 0;overflow-x:auto"
CELL = "text-align:left;vertical-align:top;padding:0.15em 1em 0.15em 0"
NO_MATHS = "tex2jax_ignore mathjax_ignore"  # Or Jupyter would typeset what stands between two dollar signs.


def write(diagnosis: Diagnosis, style: Style) -> str:
    sections = outline(diagnosis, EVERYTHING if style.verbose else ReportLimits(details=True))
    body = "\n".join(map(_section, sections))
    fragment = f'<div class="nccl-doctor {NO_MATHS}" style="max-width:60em">\n{body}\n</div>\n'
    return fragment.encode("ascii", "xmlcharrefreplace").decode()  # A fragment cannot declare its encoding.


def _section(section: Section) -> str:
    body = "\n".join(map(_block, section.blocks))
    if section.detail:
        return f"<details><summary>{escape(section.title)}</summary>\n{body}\n</details>"
    return f"<h4>{escape(section.title)}</h4>\n{body}" if section.title else body


def _block(block: Block) -> str:
    match block:
        case blocks.Heading(label, title, tag):
            if not tag:
                return f"<h3>{_text(label)}: {escape(title)}</h3>"
            return f"<h4>{_text(label)}: {escape(title)} {_text(Cell(f'[{tag}]', 'dim'))}</h4>"
        case blocks.Pairs(rows):
            return _table((), ((Cell(label, "strong"), value) for label, value in rows))
        case blocks.Table(header, rows):
            return _table(header, rows)
        case blocks.Bullets(items):
            return "<ul>" + "".join(f"<li>{_text(item)}</li>" for item in items) + "</ul>"
        case blocks.Picture(lines, shades):
            return _strips(lines, shades) if shades else _pre(lines)
        case blocks.Steps(fixes, label):
            if not label:
                return "<ol>" + "".join(f"<li>{_step(fix)}</li>" for fix in fixes) + "</ol>"
            return "".join(f"<div><b>{label}:</b> {_step(fix)}</div>" for fix in fixes)
        case blocks.Quotes(evidence, True):
            return _pre(snippet(evidence, 110))
        case blocks.Quotes(evidence):
            return "\n".join(map(_quote, evidence))
        case _:
            return f"<p>{_text(block)}</p>"


def _text(value: str | Cell) -> str:
    cell = as_cell(value)
    return f'<span style="{STYLES[cell.tone]}">{escape(cell.text)}</span>' if cell.tone in STYLES else escape(cell.text)


def _pre(lines: Iterable[Sequence[str | Cell]], wraps: bool = False) -> str:
    text = "\n".join("".join(map(_text, line)) for line in lines)
    return f'<pre style="{BOX};white-space:{"pre-wrap" if wraps else "pre"}">{text}</pre>'


def _strips(lines: Iterable[Sequence[str | Cell]], shades: Iterable[Sequence[float]]) -> str:
    rows = []
    for (label, *_), strip in zip(lines, shades, strict=False):
        cells = "".join(f'<span style="flex:1;background:rgba(224,65,58,{shade:.2f})"></span>' for shade in strip)
        drawn = f'<span style="flex:1;display:flex;background:rgba(127,127,127,0.12)">{cells}</span>'
        rows.append(
            f'<div style="display:flex;margin:2px 0"><span style="width:9em">{_text(label)}</span>{drawn}</div>'
        )
    return "\n".join(rows)


def _table(header: Sequence[str], rows: Iterable[Sequence[str | Cell]]) -> str:
    def row(tag: str, cells: Sequence[str | Cell]) -> str:
        return "<tr>" + "".join(f'<{tag} style="{CELL}">{_text(cell)}</{tag}>' for cell in cells) + "</tr>"

    head = [row("th", header)] if any(header) else []
    lines = [*head, *(row("td", cells) for cells in rows)]
    return '<table style="margin-left:0">\n' + "\n".join(lines) + "\n</table>"


def _step(fix: Fix) -> str:
    pasted = "".join(_pre([[text.strip("\n")]]) for text in (fix.command, fix.code) if text)
    return escape(fix.text) + pasted + (_text(Cell(f" Cost: {fix.cost}", "warn")) if fix.cost else "")


def _quote(item: Evidence) -> str:
    label = [Cell(item.place, "dim"), *([Cell(f"  {item.note}", "warn")] if item.note else [])]
    return _pre([label, [item.text]], wraps=True)
