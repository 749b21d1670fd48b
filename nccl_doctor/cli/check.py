"""`nccl-doctor check`."""

import argparse
import gc
import os
import sys

from nccl_doctor.cli.options import add_report_options, emit
from nccl_doctor.commands.check import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules
from nccl_doctor.errors import DoctorError
from nccl_doctor.sources.scripts.source import language_of
from nccl_doctor.words import visible

EXAMPLES = """\
nccl-doctor check train.py
nccl-doctor check job.sbatch                 with the Python file that it starts
nccl-doctor check .                          a whole project
nccl-doctor check . --format sarif --output nccl-doctor.sarif
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="Python files, notebooks, launch scripts, manifests, or folders"
    )
    parser.add_argument(
        "--skip-unreadable",
        action="store_true",
        help="if no file can be checked, name them and exit with 0 rather than 2; for commit hooks",
    )
    add_report_options(parser, extra_formats=("sarif",))


def run(args: argparse.Namespace) -> int:
    rules = load_rules(args.rules, ignore=args.ignore)
    gc.freeze()  # The rules stay, so no collection need walk them again.
    gc.set_threshold(2_000_000, 5, 5)
    try:
        facts = read_facts(args.paths)
    except DoctorError as error:
        if not args.skip_unreadable or not all(map(os.path.exists, args.paths)):
            raise
        if any(map(language_of, args.paths)):  # A hook passes every YAML file, and most are no manifests.
            print(f"nccl-doctor: {visible(str(error))}", file=sys.stderr)
        return 0
    return emit(diagnose(facts, rules), args, inputs=args.paths)
