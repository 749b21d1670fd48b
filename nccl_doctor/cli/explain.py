"""`nccl-doctor explain`."""

import argparse
import sys

from nccl_doctor.commands.config import rule_folders
from nccl_doctor.engine.load import load_rules
from nccl_doctor.report import manual
from nccl_doctor.report.delivery import terminal_width

EXAMPLES = """\
nccl-doctor explain duplicate-gpu
nccl-doctor rules list               all the ids
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the id of a rule, or ID/PART, as a report shows it")
    parser.add_argument("--rules", action="append", default=[], metavar="DIR", help="also look in this pack")


def run(args: argparse.Namespace) -> int:
    rule, part = manual.find_rule(load_rules(rule_folders(args.rules)), args.id)
    manual.show(manual.describe(rule, part, terminal_width(sys.stdout)))
    return 0
