#!/usr/bin/env python3
"""Fuzzes one of the readers with atheris (`pip install atheris`), through to the rendered report.

    tools/fuzz/fuzz.py log CORPUS_FOLDER -max_total_time=600

The folder is seeded from the fixtures and rules, and grows. Further options are libFuzzer's; the name of a saved
crash in place of the folder replays it. Anything but a report or a `DoctorError` is a crash.
"""

import copy
import json
import pickle
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import atheris

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))

with atheris.instrument_imports(include=["nccl_doctor"]):
    from logs.forms import ARCHIVERS, COMPRESSORS, FORMS
    from logs.helpers import as_large_file

    import nccl_doctor.sources.logs.archives
    import nccl_doctor.sources.logs.notebook  # noqa: F401 - These two load late, and would miss the instrumentation.
    from nccl_doctor.commands.parse import read_facts
    from nccl_doctor.engine.assemble import assemble
    from nccl_doctor.engine.diagnose import diagnose
    from nccl_doctor.engine.load import load_rules
    from nccl_doctor.errors import DoctorError
    from nccl_doctor.report.render import render

RULES = load_rules()
SCRATCH = tempfile.TemporaryDirectory()
INPUT = Path(SCRATCH.name, "input_rank_1")
JOBS = ROOT / "fixtures" / "logs"
FORMATS = ("text", "markdown", "json", "sarif", "html")
ODD_VALUES = (None, True, -1, 0, 2**70, 1e308, float("nan"), "", "\ud800", "[0, 999999]", "9" * 5000, [], [None], {})


def parse(data: bytes, *beside: Path, judge_one_in: int = 1) -> None:
    """Judging takes far longer than reading, so a share of the inputs, picked by their length, gets that far."""
    INPUT.write_bytes(data)
    with suppress(DoctorError):
        facts = read_facts([INPUT, *beside], RULES)
        if len(data) % judge_one_in == 0:
            render(diagnose(facts, RULES), FORMATS[len(data) % len(FORMATS)])


def try_log(data: bytes) -> None:
    with as_large_file(block_bytes=4096) if len(data) % 2 else nullcontext():
        parse(data, judge_one_in=13)


def try_dump(data: bytes) -> None:
    parse(data, JOBS / "stall" / "nccl_trace_rank_0", judge_one_in=3)


def try_rule(data: bytes) -> None:
    file = INPUT.with_suffix(".yaml")
    file.write_bytes(data)
    with suppress(DoctorError):
        rules = assemble([], [file])
        render(diagnose(FACTS, rules), "markdown")


def log_seeds() -> Iterator[bytes]:
    rng = random.Random(0)
    for path in sorted(JOBS.glob("*/*.log")):
        lines = path.read_text().splitlines() or [""]
        start = rng.randrange(len(lines))
        data = FORMS[rng.choice(list(FORMS))](lines[start : start + 30], rng, 1)[0]
        yield from (data, path.read_bytes()[-6000:])
    yield from (pack(data) for pack in COMPRESSORS.values())
    yield from (pack({"a.log": data[:300], "b.log": b"OSError: 1"}) for pack in ARCHIVERS.values())
    yield (JOBS / "stall-ras" / "ras.txt").read_bytes()


def dump_seeds() -> Iterator[bytes]:
    for path in sorted(JOBS.glob("*/nccl_trace_rank_1")):
        yield from (path.read_bytes(), json.dumps(pickle.loads(path.read_bytes())).encode())
    yield (JOBS / "stall-ras" / "ras.json").read_bytes()


def snapshot_seeds() -> Iterator[bytes]:
    """Saved reports of all kinds: the facts that the rules' own examples give, and those of captured jobs."""
    import yaml

    for path in sorted((ROOT / "rules").rglob("*.yaml")):
        for example in yaml.safe_load(path.read_text()).get("examples", ()):
            if "facts" in example:
                yield json.dumps({"schema": 1, "facts": example["facts"]}).encode()
    for case in ("stall", "duplicate", "restart-recovers"):
        yield render(diagnose(read_facts([JOBS / case], RULES), RULES), "json").encode()


def rule_seeds() -> Iterator[bytes]:
    """A rule is tried alone, so what it explains must go."""
    for path in sorted((ROOT / "rules").rglob("*.yaml")):
        yield b"".join(line for line in path.read_bytes().splitlines(keepends=True) if b"explains: [" not in line)


def mutate_document(data: bytes, most: int, seed: int) -> bytes:
    """Changed bytes seldom get past the parser, so most mutations change a value instead."""
    rng = random.Random(seed)
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return atheris.Mutate(data, most)
    places = list(_places(document))
    if not places or rng.random() < 0.2:
        return atheris.Mutate(data, most)
    for _ in range(rng.randint(1, 3)):
        (owner, key), (other, other_key) = rng.choice(places), rng.choice(places)
        alike = [where[at] for where, at in places if type(where[at]) is type(owner[key])]
        owner[key] = copy.deepcopy(rng.choice([rng.choice(ODD_VALUES), other[other_key], rng.choice(alike)]))
    return json.dumps(document).encode()[:most]


def _places(value: Any, depth: int = 0) -> Iterator[tuple[Any, Any]]:
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys if depth < 20 else ():
        yield value, key
        yield from _places(value[key], depth + 1)


FACTS = read_facts([JOBS / "stall", JOBS / "duplicate"], RULES)
TARGETS: dict[str, tuple[Callable[[bytes], None], Callable[[], Iterator[bytes]], bool]] = {
    "log": (try_log, log_seeds, False),
    "dump": (try_dump, dump_seeds, True),
    "snapshot": (parse, snapshot_seeds, True),
    "rule": (try_rule, rule_seeds, False),
}


def main() -> None:
    if len(sys.argv) < 3 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nThe readers are: {', '.join(TARGETS)}.")
    attempt, seeds, is_document = TARGETS[sys.argv[1]]
    corpus = Path(sys.argv[2])
    if not corpus.exists():
        corpus.mkdir(parents=True)
        for number, seed in enumerate(seeds()):
            (corpus / f"seed-{number}").write_bytes(seed)
    options = ["-timeout=20", "-rss_limit_mb=1024", "-max_len=30000", f"-artifact_prefix={corpus}-"]
    mutator = {"custom_mutator": mutate_document} if is_document else {}
    atheris.Setup([sys.argv[0], *options, *sys.argv[2:]], attempt, **mutator)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
