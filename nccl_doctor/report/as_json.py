"""The report for programs. docs/report.schema.json describes it."""

import json
from typing import Any

from nccl_doctor.facts.codec import to_data
from nccl_doctor.facts.diagnosis import SCHEMA_VERSION, Diagnosis
from nccl_doctor.report.render import Style
from nccl_doctor.version import __version__


def write(diagnosis: Diagnosis, _style: Style) -> str:
    report = {"schema": SCHEMA_VERSION, "version": __version__, **to_data(diagnosis)}
    return _lay_out(report, levels=4) + "\n"


def _lay_out(value: Any, levels: int, indent: str = "") -> str:
    """Writes JSON with only its upper levels indented: `indent=` is slow, and gives each of 10,000 ranks a line."""
    inner = indent + "  "
    if levels and value and isinstance(value, dict):
        rows = [f"{inner}{json.dumps(key)}: {_lay_out(item, levels - 1, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(rows) + f"\n{indent}}}"
    if levels and value and isinstance(value, list) and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _lay_out(item, levels - 1, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value)
