#!/usr/bin/env python3
"""Lists what a torch and an NCCL release have changed that concerns the doctor.

    tools/drift.py --torch torch==2.17.0 --nccl nvidia-nccl-cu13==2.33.1

A release is a requirement for pip, a wheel, or a folder with an installed package or a source tree. Libraries are
read with `objcopy`, not run. The compiler hides some short texts, so check that one is really gone.
"""

import argparse
import ast
import difflib
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from nccl_doctor.domain import log_lines
from nccl_doctor.domain.variables.catalogue import current_names, describe
from nccl_doctor.engine.load import load_rules
from nccl_doctor.engine.patterns import compile_pattern

PACKAGE = Path(log_lines.__file__).parents[1]
REVIEWED = {"torch": "torch==2.16.0", "nccl": "nvidia-nccl-cu13==2.32.7"}
"""The releases whose drift has been acted on."""
FILES = {
    "torch": r"torch/(lib/libtorch_(cpu|cuda|python)\.so|csrc/distributed/c10d/.*\.[ch](pp)?|_C/\w+\.pyi(\.in)?"
    r"|distributed/(\w+|elastic/.*|launcher/.*)\.py|(cuda/(__init__|graphs)|multiprocessing/spawn)\.py"
    r"|(nn/parallel/distributed|utils/data/dataloader)\.py)$",
    "nccl": r"(libnccl\.so[.\d]*|src/.*\.(cc|h))$",
}
VARIABLE = {"torch": r"TORCH_(?:NCCL|FR_|DIST|GLOO|INCLUDE_[SO])[A-Z0-9_]*[A-Z0-9]", "nccl": r"NCCL_[A-Z0-9_]*[A-Z0-9]"}
TOPIC = {
    "torch": r"nccl|\branks?\b|process ?group|tcpstore|collective|communicator|watchdog|rendezvous|socket|recorder",
    "nccl": "",
}
"""torch's libraries hold the texts of all its operators too."""
CALLERS = ("payloads/**/*.py", "sources/watch/stacks.py")
_WORDS = re.compile(r"[A-Za-z]{2,}:? [a-z]{2,} [A-Za-z%]")
_C_STRING = re.compile(r'(?:"(?:[^"\\\n]|\\.)*"\s*)+')
_PRINTABLE = re.compile(rb"[ -~]{6,}")
_NCCL_PARAM = re.compile(r'NCCL_PARAM\(\s*\w+\s*,\s*"(\w+)"')


@dataclass
class Release:
    texts: set[str] = field(default_factory=set)
    signatures: dict[str, set[str]] = field(default_factory=dict)
    """For each function's name, the parameters of each definition."""

    def read(self, path: Path) -> None:
        if ".so" in path.name:
            with tempfile.NamedTemporaryFile() as constants:  # The rest of a library is code.
                subprocess.run(["objcopy", "-O", "binary", "--only-section=.rodata", path, constants.name], check=True)
                self.texts.update(text.decode() for text in _PRINTABLE.findall(Path(constants.name).read_bytes()))
        elif path.suffix in (".py", ".pyi"):
            self._read_python(ast.parse(path.read_bytes()))
        else:
            source = path.read_text(errors="replace")
            self.texts.update(re.sub(r'"\s*"', "", text.strip())[1:-1] for text in _C_STRING.findall(source))
            self.texts.update(f"NCCL_{name}" for name in _NCCL_PARAM.findall(source))

    def _read_python(self, tree: ast.AST) -> None:
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef):
                parameters = (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)
                self.signatures.setdefault(node.name, set()).add(", ".join(one.arg for one in parameters))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str) and "\n" not in node.value.strip():
                self.texts.add(node.value.strip())

    def variables(self, project: str) -> set[str]:
        name = re.compile(rf"\W?({VARIABLE[project]})")  # In a library, a byte of other data may stand before a text.
        return {found[1] for text in self.texts if (found := name.fullmatch(text))}

    def wordings(self, project: str) -> set[str]:
        """The sentences, without what changes in every build: assertions with their line numbers, and versions."""
        topic, noise = re.compile(TOPIC[project], re.IGNORECASE), re.compile(r"INTERNAL ASSERT|compiled with")
        sentences = (text.strip() for text in self.texts if " " in text and len(text) < 400 and _WORDS.search(text))
        bare = (re.sub(r"^%s:%d (\(%s\) )?", "", text) for text in sentences)
        return {text for text in bare if topic.search(text) and not noise.search(text)}


def load(project: str, given: str) -> Release:
    wanted, release, path = re.compile(FILES[project]), Release(), Path(given)
    with tempfile.TemporaryDirectory() as scratch:
        if not path.exists():
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
            subprocess.run([*pip, "--dest", scratch, given], check=True)
            path = next(Path(scratch).glob("*.whl"))
        if path.is_file():
            with zipfile.ZipFile(path) as wheel:
                wheel.extractall(scratch, filter(wanted.search, wheel.namelist()))
            path = Path(scratch)
        for file in path.rglob("*"):
            if wanted.search(file.as_posix()) and file.is_file():
                release.read(file)
    if not release.texts:
        sys.exit(f"{given} holds no files of {project}.")
    return release


def our_patterns() -> Iterator[tuple[str, re.Pattern[str], tuple[str, ...]]]:
    """Yields each pattern with its owner and its fixed texts."""
    for rule in load_rules().rules:
        for pattern in (*rule.log, *rule.clues):
            yield rule.id, compile_pattern(pattern.regex), pattern.literals
    for line in log_lines.ALL:
        yield "log_lines.py", line.regex, tuple(literal.lower().strip() for literal in line.literals)


def filled(wording: str) -> str:
    """The line as it might be printed."""
    return re.sub(r"%[-.\d]*[lzh]*[a-z]|\{\}", "1", wording)


def lost_patterns(gone: set[str], added: set[str], new: Release) -> Iterator[str]:
    """The patterns that knew a wording which is gone, and know none that is there now."""
    now = "\n".join(filled(text) for text in new.texts if " " in text).lower()
    printed = {filled(text).lower(): text for text in sorted(gone)}
    for owner, _, literals in our_patterns():
        for literal in literals:
            was = next((text for line, text in printed.items() if literal in line), None)
            if was and literal not in now:
                successor = difflib.get_close_matches(was, added, n=1, cutoff=0.7)
                yield f"{owner}: {literal!r}" + (f", now perhaps {successor[0]!r}" if successor else "")


def unknown_wordings(added: set[str]) -> Iterator[str]:
    patterns = [regex for _, regex, literals in our_patterns() if literals]
    lines = {filled(text): text for text in added}
    return (text for line, text in lines.items() if not any(regex.search(line) for regex in patterns))


def changed_functions(old: Release, new: Release) -> Iterator[str]:
    """Compares each function of torch's whose name our code uses, as an attribute or in a string."""
    nodes = [n for glob in CALLERS for file in PACKAGE.glob(glob) for n in ast.walk(ast.parse(file.read_bytes()))]
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    used |= {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    for name in used - {"__init__"}:
        before, after = old.signatures.get(name), new.signatures.get(name)
        existed = before or (name.startswith("_") and name in old.texts)  # C++ bindings often have no stub.
        if existed and not after and name not in new.texts:
            yield f"{name} is gone"
        elif before and after and before - after:
            yield f"{name}({' | '.join(sorted(before - after))}) is now ({' | '.join(sorted(after - before))})"


def compare(project: str, old: Release, new: Release) -> dict[str, Iterable[str]]:
    before, after = old.wordings(project), new.wordings(project)
    return {
        "Functions that we use, and that have changed": changed_functions(old, new) if project == "torch" else (),
        "Patterns that no longer match": lost_patterns(before - after, after - before, new),
        "New variables that our tables lack": (
            name for name in new.variables(project) - old.variables(project) if describe(name).owner is None
        ),
        "Variables that are gone, and that our tables call current": (
            (old.variables(project) - new.variables(project)) & current_names()
        ),
        "New wordings that no pattern knows": unknown_wordings(after - before),
        "Wordings that are gone": before - after,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for project, reviewed in REVIEWED.items():
        parser.add_argument(f"--{project}", metavar="RELEASE")
        parser.add_argument(f"--old-{project}", metavar="RELEASE", default=reviewed, help="default: %(default)s")
    args = vars(parser.parse_args())
    if not any(args[project] for project in REVIEWED):
        parser.error("name a release with --torch, --nccl or both")
    for project in filter(args.get, REVIEWED):
        for heading, found in compare(
            project, load(project, args[f"old_{project}"]), load(project, args[project])
        ).items():
            if lines := sorted(set(found)):
                print(f"\n# {project}: {heading} ({len(lines)})", *lines, sep="\n")


if __name__ == "__main__":
    main()
