"""`nccl-doctor explain`."""

from __future__ import annotations

import argparse
import shutil

from nccl_doctor.engine.load import load_rules
from nccl_doctor.report import manual

EXAMPLES = """\
nccl-doctor explain duplicate-gpu
nccl-doctor rules list               all the ids
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the id of a rule, or ID/PART, as a report shows it")
    parser.add_argument("--rules", action="append", default=[], metavar="DIR", help="also look in this pack")


def run(args: argparse.Namespace) -> int:
    rule, part = manual.find_rule(load_rules(args.rules), args.id)
    manual.show(manual.describe(rule, part, min(shutil.get_terminal_size().columns, 100)))
    return 0
