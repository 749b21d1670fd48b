"""The report as SARIF 2.1.0, which code scanning services and editors read."""

import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from nccl_doctor.facts.diagnosis import Diagnosis, Finding, Fix
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.report.render import Style
from nccl_doctor.version import __version__
from nccl_doctor.words import visible

LEVELS = {"cause": "error", "symptom": "error", "risk": "warning", "fallout": "note", "noise": "note"}


def write(diagnosis: Diagnosis, _style: Style) -> str:
    rules: dict[str, dict[str, Any]] = {}
    for finding in diagnosis.findings:
        rules.setdefault(finding.id, _rule(finding))
    index = {rule: number for number, rule in enumerate(rules)}
    skipped = [{"level": "note", "message": _message(f"{gap.what}: {gap.why}")} for gap in diagnosis.not_checked]
    run = {
        "tool": {"driver": {"name": "nccl-doctor", "version": __version__, "rules": list(rules.values())}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": skipped}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, index[finding.id]) for finding in diagnosis.findings],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def _message(text: str) -> dict[str, str]:
    """Makes a SARIF message, escaping `[text](target)`, which would be a link."""
    return {"text": re.sub(r"\[([^\[\]]*)\](?=\()", r"\\[\1\\]", visible(text))}


def _advice(fix: Fix) -> str:
    return "\n".join(filter(None, [fix.text, fix.command, fix.code, fix.cost and f"Cost: {fix.cost}"]))


def _rule(finding: Finding) -> dict[str, Any]:
    title = finding.title or finding.id
    return {
        "id": finding.id,
        "shortDescription": {"text": visible(title)},
        "fullDescription": {"text": visible(finding.why or title)},
        "help": {"text": visible("\n\n".join([finding.why or title, *map(_advice, finding.fixes)]))},
        **({"helpUri": finding.refs[0]} if finding.refs else {}),
    }


def _result(finding: Finding, rule_index: int) -> dict[str, Any]:
    places = [_location(item) for item in finding.evidence if item.file and item.line]
    advice = [f"Fix: {_advice(fix)}" for fix in finding.fixes[:1]]
    return {
        "ruleId": finding.id,
        "ruleIndex": rule_index,
        "level": LEVELS[finding.role],
        "message": _message("\n".join([finding.message or finding.title or finding.id, *advice])),
        "locations": places[:1],
        "relatedLocations": [{"id": number, **place} for number, place in enumerate(places[1:], 1)],
        "properties": {"role": finding.role, "confidence": finding.confidence, "name": finding.name},
    }


def _location(item: Evidence) -> dict[str, Any]:
    columns = {"startColumn": item.column, "endColumn": item.column and item.end_column}
    region = {
        "startLine": item.line,
        **{key: column for key, column in columns.items() if column},
        "snippet": {"text": visible(item.text)},
    }
    physical = {"artifactLocation": {"uri": _uri(item.file)}, "region": region}
    return {"physicalLocation": physical, **({"message": _message(item.note)} if item.note else {})}


def _uri(name: str) -> str:
    """Makes a file's URI, relative to the working folder if possible, so that a service finds it in the repository."""
    # Of the lone surrogates, only those that stand for a file name's bytes can be encoded.
    path = Path(os.path.normpath(re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", name)))
    if path.is_absolute() and path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
