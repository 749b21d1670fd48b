"""`nccl-doctor completion`."""

import argparse

import shtab

from nccl_doctor.cli.main import build_parser
from nccl_doctor.engine.load import load_rules

EXAMPLES = """\
eval "$(nccl-doctor completion bash)"
nccl-doctor completion zsh > ~/.zfunc/_nccl-doctor
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)


def run(args: argparse.Namespace) -> int:
    parser = build_parser()
    _offer_values(parser, load_rules().names)
    print(shtab.complete(parser, args.shell))
    return 0


def _offer_values(parser: argparse.ArgumentParser, ids: list[str]) -> None:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _offer_values(command, ids)
        elif action.metavar == "ID":
            action.choices = ids
        elif action.metavar in ("PATH", "FILE", "DIR"):
            vars(action)["complete"] = shtab.DIRECTORY if action.metavar == "DIR" else shtab.FILE
