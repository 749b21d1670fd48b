"""`nccl-doctor rules`."""

import argparse
from pathlib import Path

from nccl_doctor.commands.config import rule_folders
from nccl_doctor.engine.load import load_rules, rule_files
from nccl_doctor.engine.problems import RuleError
from nccl_doctor.engine.rule import Rule, RuleSet
from nccl_doctor.report import manual
from nccl_doctor.words import counted

EXAMPLES = """\
nccl-doctor rules list
nccl-doctor rules test my-rules/     check a pack and run its examples
nccl-doctor rules facts              every fact that a rule can name
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    listing = actions.add_parser("list", help="list the ids and titles")
    listing.add_argument("--rules", action="append", default=[], metavar="DIR", help="also list this pack")
    listing.add_argument("--format", choices=("text", "markdown", "json"), default="text")
    test = actions.add_parser("test", help="run the examples of a pack, or of the shipped rules")
    test.add_argument("folder", nargs="?", metavar="DIR")
    test.add_argument("--only", nargs="+", default=[], metavar="ID", help="test only these rules")
    actions.add_parser("facts", help="list the facts that rules can name")


def run(args: argparse.Namespace) -> int:
    if args.action == "test":
        return _test(args.folder, args.only)
    manual.show(
        manual.list_facts()
        if args.action == "facts"
        else manual.list_rules(load_rules(rule_folders(args.rules)), args.format)
    )
    return 0


def _test(folder: str | None, only: list[str]) -> int:
    from nccl_doctor.commands.examples import run_examples

    rules = load_rules([folder] if folder else [])
    pack = {Path(path).resolve() for path in rule_files(Path(folder))} if folder else None

    def own_files(rule: Rule) -> tuple[str, ...]:
        return tuple(file for file in rule.files if pack is None or Path(file).resolve() in pack)

    # A pack's examples may also pass without our other rules, so that a rule that we add never fails them.
    rule_sets = [rules, RuleSet(tuple(filter(own_files, rules.rules)))] if pack else [rules]
    chosen = {rule.id: rule for rule in [manual.find_rule(rules, name)[0] for name in only] or rules.rules}
    problems, tested, examples = list(rules.broken), 0, 0
    for rule in filter(own_files, chosen.values()):
        try:
            outcome = run_examples(rule, rule_sets, own_files(rule))
        except RuleError as error:
            problems.append(str(error))
            continue
        problems += outcome.problems
        tested, examples = tested + 1, examples + outcome.examples
    summary = f"{counted(tested, 'rule')}, {counted(examples, 'example')}, {counted(len(problems), 'problem')}"
    manual.show("\n".join([*problems, summary]))
    return 1 if problems else 0
