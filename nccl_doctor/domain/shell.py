"""The commands of shell scripts: which start no job, which only wrap another, and what the small tools print."""

import re

BYSTANDERS = frozenset(
    {"echo", "printf", "cd", "mkdir", "source", ".", "conda", "module", "sleep", "true", "set", "ulimit", "cat"}
    | {"ls", "pwd", "date", "tee", "wait", "rm", "cp", "mv", "nvidia-smi", "printenv", "grep", "hostname", "which", ":"}
    | {"pip", "pip3", "apt", "apt-get", "git", "wget", "curl", "tar", "unzip", "head", "tail", "wc", "df", "free"}
)
TRANSPARENT = {"exec": (), "nohup": (), "time": ("v", "p"), "command": (), "setsid": (), "stdbuf": (), "nice": ()}
NOT_JOBS = ("pip", "venv", "ensurepip", "json.tool", "compileall", "build", "http.server")
PYTHON = re.compile(r"python[\d.]*")
READ_BY_RANKS = ("MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE")
NOTABLE = re.compile(r"(?i)_*(?:N?N?C+L|CUDA|CDUA|TORCH|PYTORCH|GLOO|MASTER|WORLD_SIZE)")
_CHARACTER = r"(\\n|[^\\])"


def printed(words: list[str], stdin: str | None) -> str | None:
    """What a tool prints with which scripts build lists of GPUs and count them.

    None for a command that is not modelled, or that reads input which is not known.
    """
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
