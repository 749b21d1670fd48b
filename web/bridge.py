"""Runs in the page's worker: diagnoses the input as `parse` does, and describes the report for `static/draw.js`."""

import ast
import dataclasses
import json
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.saved import restore_rules
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Diagnosis
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.report.blocks import Quotes, Section
from nccl_doctor.report.limits import ReportLimits
from nccl_doctor.report.outline import outline
from nccl_doctor.report.render import render
from nccl_doctor.report.secrets import mask_secrets
from nccl_doctor.report.strings import map_strings
from nccl_doctor.sources.logs.context import read_lines
from nccl_doctor.words import clip, visible

RULES = restore_rules(Path(__file__).with_name("rules.jsonl").read_bytes())
LINES_AROUND = 4
LONGEST_SCRIPT = 2 * 1024 * 1024


def name_for(pasted: str) -> str:
    """Names a paste, since `parse` knows a script by its suffix. A script above a log counts as the log."""
    if len(pasted) > LONGEST_SCRIPT:
        return "pasted.log"
    if re.match(r"#!.*sh\b", pasted) and not re.search("NCCL (INFO|WARN)|Traceback|Error", pasted):
        return "pasted.sh"
    try:
        tree = ast.parse(pasted)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return "pasted.log"
    is_script = any(isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef) for node in ast.walk(tree))
    return "pasted.py" if is_script else "pasted.log"


def answer(folder: str) -> str:
    """Diagnoses what the folder holds, as if the user had named each entry. Returns JSON."""
    os.chdir(folder)
    # "./" keeps a file that is called "-" from meaning standard input.
    inputs = [f"./{name}" if name == "-" else name for name in sorted(os.listdir())]
    try:
        facts = read_facts(inputs, RULES)
        if facts.not_checked and facts == Facts(not_checked=facts.not_checked):  # Such as a shell script alone.
            raise DoctorError("\n".join(f"{gap.what}: {gap.why}" for gap in facts.not_checked[:10]))
        return json.dumps(_describe(diagnose(facts, RULES), inputs))
    except DoctorError as error:
        return json.dumps({"refusal": visible(str(error))})
    finally:
        os.chdir("/")


def _describe(diagnosis: Diagnosis, inputs: list[str]) -> dict[str, Any]:
    sections = outline(map_strings(diagnosis, mask_secrets), ReportLimits(details=True))
    headline = diagnosis.headline
    return {
        "verdict": diagnosis.verdict,
        "headline": headline and {"id": headline.id, "part": headline.part},
        "sections": _plain(sections),
        "lines": _lines_around(_quoted(sections), inputs),
        "linesAround": LINES_AROUND,
        "post": render(diagnosis, "markdown"),
    }


def _plain(value: Any) -> Any:
    """Turns records into JSON objects, each with its class's name as `type`."""
    if dataclasses.is_dataclass(value):
        fields = {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
        return {"type": type(value).__name__, **fields}
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value


def _quoted(sections: list[Section]) -> list[Evidence]:
    quotes = [block for section in sections for block in section.blocks if isinstance(block, Quotes)]
    return [item for block in quotes for item in block.evidence]


def _lines_around(evidence: list[Evidence], inputs: list[str]) -> dict[str, dict[int, str]]:
    wanted: dict[str, set[int]] = defaultdict(set)
    for item in evidence:
        if item.line is not None:
            wanted[item.file].update(range(item.line - LINES_AROUND, item.line + LINES_AROUND + 1))
    if not wanted:
        return {}
    found = read_lines(inputs, wanted)
    # The reader of logs passes over scripts. A path that a log merely mentions is not among the inputs.
    for file in wanted.keys() - found.keys():
        if file.endswith(".py") and Path(file).resolve().is_relative_to(Path.cwd()) and os.path.isfile(file):
            lines = Path(file).read_text(encoding="utf-8-sig", errors="replace").split("\n")
            found[file] = {number: line for number, line in enumerate(lines, 1) if number in wanted[file]}
    return {
        file: {number: visible(clip(mask_secrets(text), 600)) for number, text in lines.items()}
        for file, lines in found.items()
    }
