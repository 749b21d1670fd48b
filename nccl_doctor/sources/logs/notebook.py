"""The outputs of a notebook's cells, with the lines of the notebook file on which they stand."""

import re
from collections.abc import Iterator
from json.decoder import scanstring  # type: ignore[attr-defined]

from nccl_doctor.sources.logs import limits
from nccl_doctor.sources.logs.limits import LimitError

_TOKEN = re.compile(r'["{}\[\]]')
_COLON = re.compile(r"\s*:")


def output_lines(source: str) -> Iterator[tuple[int, str]]:
    """`json.loads` forgets positions, so this walks the tokens. A cut-off notebook is read as far as it goes."""
    keys: list[str] = []
    error: dict[str, tuple[int, str]] = {}
    position, counted, number = 0, 0, 1
    while token := _TOKEN.search(source, position):
        position = token.end()
        if token[0] in "{[":
            keys.append("")
            if len(keys) > limits.NESTING_DEPTH:
                raise LimitError(f"It nests deeper than the limit of {limits.NESTING_DEPTH} levels.")
        elif token[0] != '"':
            del keys[-1:]
            if token[0] == "}" and keys[-2:-1] == ["outputs"]:
                if "ename" in error and "evalue" in error and "traceback" not in error:
                    yield from _lines(error["evalue"][0], f"{error['ename'][1]}: {error['evalue'][1]}")
                error.clear()
        else:
            try:
                text, position = scanstring(source, position, False)
            except ValueError:
                return
            if _COLON.match(source, position):
                keys[-1:] = [text]
            elif "outputs" in keys:
                number, counted = number + source.count("\n", counted, position), position
                key = keys[-1] or keys[-2]
                if key in ("text", "text/plain", "traceback"):
                    yield from _lines(number, text)
                if key in ("ename", "evalue") or (key == "traceback" and ":" in text):
                    error[key] = number, text


def _lines(number: int, text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for line in text.removesuffix("\n").split("\n"))
