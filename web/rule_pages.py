"""Writes a page for each rule, so that a search for an error's text finds it and a forum answer can link to it."""

from collections.abc import Iterator
from html import escape
from itertools import groupby
from pathlib import Path

import yaml

from nccl_doctor.engine.rule import Rule, RuleSet
from nccl_doctor.report.manual import Entry, area_of, entry_of
from nccl_doctor.words import clip

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'self'; img-src data:">
<meta name="description" content="{description}">
<title>{title} - nccl-doctor</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="../page.css">
<header><a class="name" href="../index.html">nccl-doctor</a><a href="index.html">All causes</a></header>
<main class="manual">
{body}
<p class="invitation">Is this your job's cause, or only its fallout? <a href="../index.html">Paste the whole log</a>
to find out. It stays in your browser.</p>
</main>
</html>
"""
MAX_EXAMPLE_LINES = 8


def write_rule_pages(rules: RuleSet, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    ordered = sorted(rules.rules, key=lambda rule: (area_of(rule), rule.title))
    for rule in ordered:
        entry = entry_of(rule)
        _write(folder / f"{rule.id}.html", entry.title, entry.why, "\n".join(_rule(rule)))
    summary = "Why multi-GPU PyTorch jobs die, hang or crawl, and the fix for each cause."
    _write(folder / "index.html", "All causes", summary, "\n".join(_index(ordered)))


def _write(file: Path, title: str, description: str, body: str) -> None:
    page = PAGE.format(title=escape(title), description=escape(clip(description, 300)), body=body)
    file.write_text(page, encoding="utf-8")


def _index(rules: list[Rule]) -> Iterator[str]:
    yield "<h1>All causes</h1>"
    for area, members in groupby(rules, area_of):
        yield f"<h2>{area.capitalize()}</h2><ul>"
        yield from (f'<li><a href="{rule.id}.html">{escape(rule.title)}</a></li>' for rule in members)
        yield "</ul>"


def _rule(rule: Rule) -> Iterator[str]:
    yield f"<h1>{escape(rule.title)}</h1>"
    yield from _entry(entry_of(rule), "h2")
    for part in rule.parts:
        yield f'<section id="{part.name}"><h2>{escape(part.title)}</h2>'
        yield from _entry(entry_of(rule, part), "h3")
        yield "</section>"
    if logs := list(dict.fromkeys(_example_logs(rule))):
        yield "<h2>How it looks in a log</h2>"
        yield from (f"<pre>{escape(log)}</pre>" for log in logs)


def _entry(entry: Entry, heading: str) -> Iterator[str]:
    yield f'<p class="dim"><code>{entry.name}</code>, found by {", ".join(entry.commands)}</p>'
    yield f"<p>{_prose(entry.why)}</p>"
    if entry.fixes:
        yield f'<{heading}>Fix</{heading}><ol class="steps">'
        for fix in entry.fixes:
            typed = "".join(f"<pre>{escape(text)}</pre>" for text in (fix.command, fix.code) if text)
            cost = f'<p class="warn">Cost: {_prose(fix.cost)}</p>' if fix.cost else ""
            yield f"<li><p>{_prose(fix.text)}</p>{typed}{cost}</li>"
        yield "</ol>"
    yield from (f'<p><a href="{escape(ref)}" rel="noreferrer">{escape(ref)}</a></p>' for ref in entry.refs)


def _prose(text: str) -> str:
    pieces = escape(text).split("`")
    return "".join(f"<code>{piece}</code>" if index % 2 else piece for index, piece in enumerate(pieces))


def _example_logs(rule: Rule) -> Iterator[str]:
    """Yields the end of each log on which the rule is tested to speak."""
    for file in rule.files:
        for example in yaml.safe_load(Path(file).read_bytes()).get("examples", ()):
            logs = example.get("log", ()) if example["expect"] != "silent" else ()
            for log in [logs] if isinstance(logs, str) else logs:
                yield "\n".join(log.strip().split("\n")[-MAX_EXAMPLE_LINES:])
