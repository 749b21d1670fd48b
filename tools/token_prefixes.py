"""Rewrites the list of prefixes by which issued tokens are known, from the rules of gitleaks.

python tools/token_prefixes.py PATH/TO/gitleaks/config/gitleaks.toml    (Python 3.11 or later)
"""

import re
import sys
from pathlib import Path

import tomllib

TARGET = Path(__file__).resolve().parents[1] / "nccl_doctor" / "report" / "token_prefixes.txt"
HEADER = (
    "# How issued tokens begin, by gitleaks (github.com/gitleaks/gitleaks, MIT). tools/token_prefixes.py writes this.\n"
)
BY_LABEL = re.compile(r"\{0,50\}\?|curl|://|kind:|add key|secret_key|PRIVATE KEY")
"""Marks the rules that know a secret by the words around it. report/secrets.py has its own for those."""


def main(config: str) -> None:
    rules = tomllib.loads(Path(config).read_text(encoding="utf-8"))["rules"]
    by_form = [rule for rule in rules if "regex" in rule and not BY_LABEL.search(rule["regex"])]
    keywords = {keyword for rule in by_form for keyword in rule.get("keywords", ())}
    prefixes = sorted(keyword for keyword in keywords if re.fullmatch(r"[a-z\d][\w.~-]{2,}", keyword))
    TARGET.write_text(HEADER + "\n".join(prefixes) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
