"""Scripts spliced from the fixtures: whatever they hold, the interpreters must not fail."""

import random
import re

from support import FIXTURES

from nccl_doctor.sources.scripts.read import read_scripts

TOKEN = re.compile(r'"[^"\n]*"|\$?[\w.-]+')


def spliced(seed, folder, count):
    chance = random.Random(seed)
    text = "".join(path.read_text(encoding="utf-8") for path in sorted((FIXTURES / "scripts/idioms").glob("*.txt")))
    cases = [case.partition("\n") for case in re.split(r"(?m)^=== ", text)[1:]]
    for number in range(count):
        suffix = chance.choice([".py", ".py", ".sh", ".sbatch"])
        script = "".join(chance.sample([body for head, _, body in cases if head.split()[0].endswith(suffix)], 2))
        words = [*TOKEN.findall(script), "None", "[]", "{}", "()", '""', "-1", "x", "999999999", "*x"]
        rate = chance.choice([0.01, 0.04, 0.1])
        script = TOKEN.sub(lambda match: chance.choice(words) if chance.random() < rate else match[0], script)  # noqa: B023
        (folder / f"{number}{suffix}").write_text(script, encoding="utf-8")


def test_spliced_scripts(tmp_path):
    spliced(1, tmp_path, 600)
    facts = read_scripts([tmp_path])
    assert len(facts.scripts) > 300
    assert [gap for gap in facts.not_checked if "nccl-doctor failed" in gap.why] == []
