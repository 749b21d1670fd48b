"""A notebook's code cells, top to bottom, as one Python module in which magics are calls."""

import json
import re
from collections.abc import Iterator
from typing import Any

from nccl_doctor.domain.ipython import INTERPOLATED, as_python
from nccl_doctor.sources.scripts.python.libraries import environment
from nccl_doctor.sources.scripts.python.modules import parse
from nccl_doctor.sources.scripts.python.objects import Call, frozen
from nccl_doctor.sources.scripts.python.state import State, models
from nccl_doctor.sources.scripts.shell import run_fragment
from nccl_doctor.sources.scripts.source import MAX_SCRIPT_BYTES, TOO_DEEP, Refusal, Site, Source
from nccl_doctor.sources.scripts.terms import UNDECIDED, Unknown, Value, concat
from nccl_doctor.sources.scripts.trace import Milestone


def read_notebook(file: Source) -> tuple[Source, list[str]]:
    """The code, and a sentence for each cell that had to be left out."""
    code: list[str] = []
    notebook = Source(file.path, "", "notebook", [], [], [])
    assert notebook.file_lines is not None and notebook.shown is not None and notebook.cells is not None
    gaps, offset, file_line = [], 0, 1
    for number, text in _cells(file.text):
        lines = text.split("\n")
        rewritten = as_python(lines)
        try:
            parse(Source(file.path, "\n".join(rewritten), "python"))
        except Refusal as refusal:
            gaps.append(f"Cell {number} was left out. {refusal}")
            rewritten = [""] * len(lines)
        key = file.text.find('"source"', offset)
        for line in lines:
            if line.strip() and key >= 0 and (found := _find(file.text, line, max(key, offset))) >= 0:
                file_line += file.text.count("\n", offset, found)
                offset = found + 1
            notebook.file_lines.append(file_line)
        code += rewritten
        notebook.shown += lines
        notebook.cells += [number] * len(lines)
    notebook.text = "\n".join(code)
    return notebook, gaps


def _find(text: str, line: str, start: int) -> int:
    """Where a line of a cell stands in the file. A short search first: the outputs between cells can be huge."""
    for reach in (start + 20_000, len(text)):
        for spelling in dict.fromkeys(json.dumps(line, ensure_ascii=plain)[1:-1] for plain in (False, True)):
            if (found := text.find(spelling, start, reach)) >= 0:
                return found
    return -1


def _cells(text: str) -> Iterator[tuple[int, str]]:
    try:
        document: Any = json.loads(text)
    except RecursionError:
        raise Refusal(TOO_DEEP) from None
    except ValueError as error:
        raise Refusal(f"It does not parse as a notebook: {error}.") from None
    cells = document.get("cells") if isinstance(document, dict) else None
    if not isinstance(cells, list):
        raise Refusal("It is not a notebook of format 4: it has no list of cells.")
    size = 0
    for number, cell in enumerate(cells, 1):
        if isinstance(cell, dict) and cell.get("cell_type") == "code":
            source = cell.get("source", "")
            code = "".join(map(str, source)) if isinstance(source, list) else str(source)
            if (size := size + len(code)) > MAX_SCRIPT_BYTES:
                raise Refusal(f"It holds more than {MAX_SCRIPT_BYTES >> 20} MiB of code, the limit for a script.")
            yield number, code.replace("\r\n", "\n").replace("\r", "\n")


def _interpolate(state: State, text: str) -> Value:
    """IPython fills in `{name}` and `$name` from Python's variables, and leaves the rest to the shell."""
    pieces: list[Value] = INTERPOLATED.split(text)
    for index in range(1, len(pieces), 2):
        name = pieces[index].strip("${}")
        if (value := state.lookup(name)) is not UNDECIDED:
            pieces[index] = frozen(value)
        elif pieces[index].startswith("{") and not pieces[index - 1].endswith("$") and re.search(r"[(\[]|\w\.\w", name):
            pieces[index] = Unknown()
    return concat(*pieces)


def _shell(state: State, command: Value, site: Site) -> None:
    process = state.process
    if run_fragment(state.trace, command, site, dict(process.env), dict(process.env_sites)) is not False:
        state.note(Milestone(site, kind="child"))


@models("unbound.__magic__")
def _magic(state: State, call: Call) -> Value:
    name, rest, site = str(call.get(0)), str(call.get(1)), call.site
    if name in ("shell", "sx", "system"):
        _shell(state, _interpolate(state, rest), site)
    elif name in ("env", "set_env"):
        words = rest.split("=", 1) if "=" in rest else rest.split(None, 1)
        if len(words) == 2:
            variable, value = (word.strip() for word in words)
            name_site = site.narrowed(variable) or site
            after_name = Site(site.source, site.line, name_site.end)
            environment.put(
                state, variable, _interpolate(state, value), name_site, after_name.narrowed(value), syntax="magic"
            )
    return Unknown()


@models("unbound.__cell__")
def _cell_magic(state: State, call: Call) -> Value:
    name, rest, length, site = str(call.get(0)), str(call.get(1)), call.get(2), call.site
    notebook = site.source
    if notebook.shown is None or type(length) is not int or length < 1:
        return Unknown()
    body = slice(site.line, site.line + length)
    text = "\n".join(notebook.shown[body])
    if name in ("bash", "sh") or (name == "script" and rest.endswith("sh")):
        _shell(state, text, Site(notebook, site.line + 1))
    elif name in ("writefile", "file") and rest.endswith(".py") and not rest.startswith("-"):
        lines, cells = (notebook.file_lines or [])[body], (notebook.cells or [])[body]
        state.trace.written_files[rest.rpartition("/")[2]] = Source(notebook.path, text, "python", lines, None, cells)
    return Unknown()
