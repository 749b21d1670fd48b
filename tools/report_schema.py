"""Writes docs/report.schema.json from the records in facts/diagnosis.py. With --check, fails if it is stale."""

from __future__ import annotations

import argparse
import json
import sys
import types
import typing
from pathlib import Path
from typing import Any

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.codec import hints, saved_fields
from nccl_doctor.facts.diagnosis import SCHEMA_VERSION, Diagnosis

PUBLISHED = Path(__file__).resolve().parents[1] / "docs" / "report.schema.json"
SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
# The keys that every report of this schema version has. The others were added to it, and a reader may not rely on them.
CONTRACT = {
    "Diagnosis": "schema verdict action findings unexplained not_checked facts",
    "Finding": "id role confidence title message why ranks hosts affected_ranks count explained_by job attempt "
    "evidence fixes",
    "Evidence": "file line text",
    "Fix": "text command cost",
    "NotChecked": "what why",
    "JobVerdict": "job verdict",
    "SuspectHost": "host jobs",
}
RANKS = {"items": {"type": "integer", "minimum": 0}, "uniqueItems": True}
DETAILS: dict[str, dict[str, Any]] = {
    "Diagnosis.action": {"description": "What a restart loop should do."},
    "Diagnosis.findings": {"description": "Ordered by role: cause, symptom, fallout, risk, noise. The first leads."},
    "Diagnosis.unexplained": {"description": "Error lines that no rule claimed."},
    "Diagnosis.next_steps": {"description": "How to get the evidence that is missing."},
    "Diagnosis.jobs": {"description": "One verdict a job, when the input holds several."},
    "Diagnosis.suspect_hosts": {"description": "Hosts that are blamed in more than one job."},
    "Finding.id": {"description": "The permanent name of the rule.", "minLength": 1},
    "Finding.part": {"description": "Which cause this is, where one id holds several. Parts may change."},
    "Finding.ranks": {"description": "The global ranks to blame, sorted. Empty when that is not settled.", **RANKS},
    "Finding.hosts": {"description": "The hosts to blame."},
    "Finding.affected_ranks": {"description": "The ranks that suffer.", **RANKS},
    "Finding.count": {"description": "How many lines or subjects this finding stands for.", "minimum": 1},
    "Finding.explained_by": {"description": "The id of the finding that accounts for this one."},
    "Finding.attempt": {"description": "Counts the restarts of the job, from 0.", "minimum": 0},
    "Finding.evidence": {"description": "In a script, the first item is the faulty line."},
    "Finding.fixes": {"description": "The real fix comes first."},
    "Finding.time": {"description": "Seconds on the log's own clock. Only differences mean something."},
    "Evidence.line": {"description": "From 1. Null when `file` names an origin, such as the environment."},
    "Evidence.column": {"description": "From 1, in characters. `end_column` is not included."},
    "Fix.cost": {"description": "What a stopgap gives up."},
    "Fix.code": {"description": "Corrected source code."},
}
FACTS = {
    "description": "What the sources found. `nccl-doctor parse` reads it back. Its inside may change between releases.",
    "type": "object",
}


def describe(kind: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind in SCALARS:
        return {"type": SCALARS[kind]}
    if origin is typing.Literal:
        return {"enum": list(arguments)}
    if origin in (types.UnionType, typing.Union):
        if all(option in SCALARS for option in arguments):
            return {"type": [SCALARS[option] for option in arguments]}
        return {"anyOf": [describe(option, definitions) for option in arguments]}
    if origin is tuple:
        return {"type": "array", "items": describe(arguments[0], definitions)}
    if kind is Facts:
        return FACTS
    definitions[kind.__name__] = describe_record(kind, definitions)
    return {"$ref": f"#/$defs/{kind.__name__}"}


def describe_record(record: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    properties = {
        field: {**describe(hints(record)[field], definitions), **DETAILS.get(f"{record.__name__}.{field}", {})}
        for field in saved_fields(record)
    }
    return {"type": "object", "required": CONTRACT.get(record.__name__, "").split(), "properties": properties}


def schema() -> str:
    definitions: dict[str, Any] = {}
    report = describe_record(Diagnosis, definitions)
    report["properties"] = {
        "schema": {"const": SCHEMA_VERSION},
        "version": {"type": "string", "description": "The release of nccl-doctor that wrote the report."},
        **report["properties"],
    }
    head = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "nccl-doctor report",
        "description": "The output of --format json. Later releases may add fields anywhere.",
    }
    return json.dumps({**head, **report, "$defs": definitions}, indent=2) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    if not parser.parse_args().check:
        PUBLISHED.write_text(schema())
    elif PUBLISHED.read_text() != schema():
        print("docs/report.schema.json is stale. Run: python tools/report_schema.py", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
