"""`nccl-doctor check`."""

import argparse

from nccl_doctor.cli.options import add_report_options, emit
from nccl_doctor.commands.check import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules

EXAMPLES = """\
nccl-doctor check train.py
nccl-doctor check job.sbatch                 with the Python file that it starts
nccl-doctor check .                          a whole project
nccl-doctor check . --format sarif --output nccl-doctor.sarif
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="Python files, notebooks, shell and sbatch scripts, or folders"
    )
    add_report_options(parser, extra_formats=("sarif",))


def run(args: argparse.Namespace) -> int:
    rules = load_rules(args.rules, ignore=args.ignore)
    return emit(diagnose(read_facts(args.paths), rules), args, inputs=args.paths)
