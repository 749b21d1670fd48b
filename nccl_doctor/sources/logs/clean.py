"""Undoes what terminals, log collectors and forums do to a line."""

import json
import re

from nccl_doctor.lazy import lazy

ESCAPES = r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,512}(?:\x07|\x1b\\)|[()][0-9A-B]|[=>78M])"
_ESCAPES = lazy(ESCAPES)
# Colour codes whose escape byte was spelt out by syslog or `cat -v`, or replaced or lost in a paste.
_LITERAL_ESCAPES = lazy(r"(?:\^\[|#033|\\033|\\x1b|\\u001b|\\e|␛|\ufffd)?\[\d{1,3}(?:;\d{1,3}){0,5}m(?![\]\d])")
_HAS_LITERAL_ESCAPE = lazy(r"\[(?:0|00|39)m(?!\])|\[\d;\d\dm|\[[39]\dm(?![\]\ds])")
_CONTROLS = lazy(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")
_TYPOGRAPHY = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "→": "->", "←": "<-", "⇒": "=>", "…": "...", "–": "--", "—": "---"}
    | dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u2028\u2029", " ")
)
_ENTITY = lazy(r"&(?:lt|gt|amp|quot|apos|nbsp|[lr][sd]quo|[lr]arr|hellip|[nm]dash|#\d{2,5}|#x[0-9a-fA-F]{2,4});")
_TEXT_KEYS = ("log", "message", "MESSAGE", "msg", "textPayload", "line", "text", "data", "body")


def clean(text: str) -> str:
    """The line as its program wrote it. Tabs and carriage returns stay."""
    if "&" in text and _ENTITY.search(text):
        import html

        for _ in range(2):  # A quoted post is escaped twice.
            text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not text.isprintable():
        text = _CONTROLS.sub("", _ESCAPES.sub("", text.replace("\0", "")))
    if "m" in text and "[" in text and _HAS_LITERAL_ESCAPE.search(text):
        text = _LITERAL_ESCAPES.sub("", text)
    return text if text.isascii() else text.translate(_TYPOGRAPHY)


def json_record(line: str) -> tuple[str, str | None, bool] | None:
    """Of a collector's JSON line: the text, the pod or container that wrote it, and whether more of it follows."""
    try:
        record = json.loads(line.rstrip().removesuffix(","), strict=False)
    except (ValueError, RecursionError):
        return _cut_record(line)
    if not isinstance(record, dict):
        return None
    payload = record.get("jsonPayload")
    for fields in (record, payload if isinstance(payload, dict) else {}):
        for key in _TEXT_KEYS:
            text = fields.get(key)
            if isinstance(text, str):
                # Docker cuts a line into records of 16 KiB, and only the last ends with a newline.
                partial = key == "log" and len(text) >= 16_000 and not text.endswith("\n")
                return text.removesuffix("\n"), _writer(record), partial
    return None


def _cut_record(line: str) -> tuple[str, None, bool] | None:
    found = re.match(r'\{"log": ?"((?:[^"\\]|\\u[0-9a-f]{4}|\\["\\/bfnrt])*)', line)
    return found and (json.loads(f'"{found[1]}"', strict=False).removesuffix("\n"), None, False)


def _writer(record: dict[str, object]) -> str | None:
    resource = record.get("resource")
    for fields in (record, record.get("kubernetes"), resource.get("labels") if isinstance(resource, dict) else None):
        for key in ("pod_name", "pod", "container_name", "logStreamName", "_HOSTNAME"):
            if isinstance(fields, dict) and isinstance(name := fields.get(key), str):
                return clean(name[:200])
    return None
