"""IPython's syntax: magics and `!` commands, rewritten as calls so that a cell parses as Python."""

import re

_MAGIC = re.compile(r"(\s*)(?:([A-Za-z_][\w, ]{0,80}=)\s*)?(?:!+(?!=)(.*)|%([A-Za-z_]\w*)\s*(.*))", re.DOTALL)
_RUN_THEIR_BODY = ("time", "timeit", "capture", "prun")
INTERPOLATED = re.compile(r"(\{[^{}]*\}|\$\w+)")


def as_python(lines: list[str]) -> list[str]:
    """Line for line, so that places stay where they are."""
    first = next((index for index, line in enumerate(lines) if line.strip()), 0)
    if lines[first].startswith("%%"):
        name, _, rest = lines[first][2:].partition(" ")
        if name.strip() in _RUN_THEIR_BODY:
            return [""] * (first + 1) + (as_python(lines[first + 1 :]) if lines[first + 1 :] else [])
        call = f"__cell__({name.strip()!r}, {rest.strip()!r}, {len(lines) - first - 1})"
        return [call if index == first else "" for index in range(len(lines))]
    rewritten: list[str] = []
    while len(rewritten) < len(lines):
        start = end = len(rewritten)
        if not _MAGIC.fullmatch(lines[start]):
            rewritten.append(
                "" if re.fullmatch(r"\?*[\w.]+\?+|\?+[\w.]+|pip install .*", lines[start]) else lines[start]
            )
            continue
        while lines[end].endswith("\\") and end + 1 < len(lines):
            end += 1
        match = _MAGIC.fullmatch("\n".join(lines[start : end + 1]))
        assert match is not None
        indent, target, command, name, rest = match.groups()
        if name in _RUN_THEIR_BODY and start == end:
            call = re.sub(r"^(?:-\w\s*\d*\s+)*", "", rest) or "pass"
        else:
            call = f"__magic__({name or 'shell'!r}, {command if name is None else rest!r})"
        rewritten += [f"{indent}{target or ''}{call}", *[""] * (end - start)]
    return rewritten
