"""What the small tools print with which scripts build lists of GPUs and count them."""

from __future__ import annotations

import re

_CHARACTER = r"(\\n|[^\\])"


def printed(words: list[str], stdin: str | None) -> str | None:
    """None for a command that is not modelled, or that reads input which is not known."""
    line = " ".join(words)
    if words[:1] == ["echo"] and not line.startswith("echo -"):
        return " ".join(words[1:]) + "\n"
    if match := re.fullmatch(r"seq (?:-s ?(.) )?(?:([0-9]{1,2}) )?([0-9]{1,2})", line):
        return (match[1] or "\n").join(map(str, range(int(match[2] or 1), int(match[3]) + 1))) + "\n"
    if stdin is None:
        return None
    if match := re.fullmatch(f"tr {_CHARACTER} {_CHARACTER}", line):
        old, new = (side.replace("\\n", "\n") for side in match.groups())
        return stdin.replace(old, new)
    if match := re.fullmatch(r"paste -s(?: -)?d ?(.)(?: -)?", line):
        return match[1].join(stdin.splitlines()) + "\n"
    if match := re.fullmatch(r"awk -F ?([,:]) \{ ?print NF ?\}", line):
        return "".join(f"{len(row.split(match[1])) if row else 0}\n" for row in stdin.splitlines())
    counts = {"wc -l": stdin.count("\n"), "wc -w": len(stdin.split())}
    return f"{counts[line]}\n" if line in counts else None
