"""`nccl-doctor parse`."""

import argparse

from nccl_doctor.cli.options import add_report_options, emit
from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules

EXAMPLES = """\
nccl-doctor parse job.log
nccl-doctor parse logs/ dumps/               all hosts and dumps of one job
nccl-doctor parse slurm-*.out                many jobs, one line each
nccl-doctor parse job.log train.py           a log with its script
nccl-doctor parse scans/                     compare saved scans
kubectl logs my-pod | nccl-doctor parse - --format markdown
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="logs, dumps, saved scans, archives or folders; - is standard input"
    )
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    rules = load_rules(args.rules, ignore=args.ignore)
    facts = read_facts(args.paths, rules, show_progress=True)
    return emit(diagnose(facts, rules), args, inputs=args.paths)
