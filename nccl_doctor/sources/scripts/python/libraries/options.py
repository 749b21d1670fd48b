"""Command lines: argparse, and the libraries that call `main` for the script."""

from nccl_doctor.domain.idioms import is_for_old_launcher, torch_major
from nccl_doctor.facts.script import RankArgument
from nccl_doctor.records import read_only
from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.python import calls
from nccl_doctor.sources.scripts.python.objects import Call, External, Function, Instance, Items, Model, frozen
from nccl_doctor.sources.scripts.python.state import State, models
from nccl_doctor.sources.scripts.source import Site, snippet
from nccl_doctor.sources.scripts.terms import LOCAL, UNDECIDED, Unknown, Value
from nccl_doctor.sources.scripts.trace import Start

RANK_OPTION = "--local-rank"


@read_only
class _Option:
    flags: tuple[str, ...]
    call: Call

    @property
    def dest(self) -> str:
        given = self.call.kwargs.get("dest")
        flag = next((flag for flag in self.flags if flag.startswith("--")), self.flags[0])
        return given if isinstance(given, str) else flag.lstrip("-").replace("-", "_")


class Parser(Model):
    __slots__ = ("defaults", "is_open", "options", "state")

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        self.options: list[_Option] = []
        self.defaults: dict[str, Value] = {}
        self.is_open = False
        """Code that is not followed may have added options."""

    def escape(self) -> None:
        self.is_open = True

    def method(self, name: str, call: Call) -> Value:
        if name in ("add_argument_group", "add_mutually_exclusive_group"):
            return self
        if name == "add_argument" and call.args and all(isinstance(flag, str) and flag for flag in call.args):
            self.options.append(_Option(tuple(call.args), call))
        elif name == "set_defaults" and not call.has_more:
            self.defaults.update(call.kwargs)
        elif name in ("parse_args", "parse_known_args"):
            namespace = self._parse(call, strict=name == "parse_args")
            return namespace if name == "parse_args" else Items([namespace, Unknown()], is_list=False)
        elif name == "error":
            self.state.exited = True
        elif name in ("add_argument", "add_subparsers", "set_defaults"):
            self.is_open = True
        return Unknown()

    def _parse(self, call: Call, strict: bool) -> Instance:
        namespace, start = Instance(None, self.state.path), self.state.process.start
        from_launcher = call.get(0, "args") is None
        for entry in self.options:
            value = self._given(entry) if from_launcher else Unknown(entry.dest)
            if value is UNDECIDED:
                value = self._default(entry)
                if entry.dest == "local_rank" and (start.rank_option or not start.launcher):
                    value = LOCAL
            namespace.attributes[entry.dest] = value
        if from_launcher and start.launcher != "python":
            self._note_rank_argument(call.site, strict)
        return namespace

    def _default(self, entry: _Option) -> Value:
        settings = entry.call.kwargs
        if entry.call.has_more or settings.get("required") or not entry.flags[0].startswith("-"):
            return Unknown(entry.dest)
        switch = {"store_true": False, "store_false": True}.get(settings.get("action", ""))
        default = frozen(self.defaults.get(entry.dest, settings.get("default", switch)))
        if isinstance(default, str) or terms.is_op(default, "str"):
            default = self._convert(entry, default)
        if entry.dest == "local_rank":
            return terms.option(RANK_OPTION, default) if terms.is_constant(default) else default
        return terms.option(entry.flags[-1], default, entry.call.site_of(None, "default"))

    def _convert(self, entry: _Option, word: Value) -> Value:
        kind = entry.call.kwargs.get("type", External("builtins.str"))
        return {External("builtins.str"): word, External("builtins.int"): terms.apply("int", word)}.get(kind, Unknown())

    def _given(self, entry: _Option) -> Value:
        words, found = self.state.process.start.arguments, UNDECIDED
        settings = entry.call.kwargs
        for position, word in enumerate(words):
            head, *rest = word.args if terms.is_op(word, "concat") else (word,)
            flag, equals, attached = head.partition("=") if isinstance(head, str) else ("", "", "")
            if flag not in entry.flags or not flag.startswith("-"):
                continue
            if settings.get("action") in ("store_true", "store_false"):
                found = settings["action"] == "store_true"
            elif "action" in settings or "nargs" in settings or not (equals or words[position + 1 :]):
                found = Unknown()
            else:
                found = self._convert(entry, terms.concat(attached, *rest) if equals else words[position + 1])
        return found

    def _note_rank_argument(self, site: Site, strict: bool) -> None:
        process = self.state.process
        start = process.start
        entries = [entry for entry in self.options if entry.dest == "local_rank"]
        flags = tuple(flag for entry in entries for flag in entry.flags)
        text = self.state.trace.source.text
        if start.launcher is None:
            if flags != ("--local_rank",) or not is_for_old_launcher(text):
                return
            start = Start("torch.distributed.launch", rank_option=RANK_OPTION)
        if self.is_open or not (entries or start.rank_option):
            return
        default = entries[0].call.kwargs.get("default") if entries else None
        process.rank_argument = RankArgument(
            launcher=start.launcher or "",
            passed=start.rank_option,
            accepted=flags,
            required=bool(entries and entries[0].call.kwargs.get("required")) and self._given(entries[0]) is UNDECIDED,
            strict=strict,
            default=str(default) if terms.is_constant(default) else None,
            at=((entries[0].call.site_of(0) or site) if entries else site).snippet(),
            launch_at=snippet(start.site, "started here"),
            torch_major=torch_major(text) if start.site else None,
        )


@models("argparse.ArgumentParser")
def _parser(state: State, call: Call) -> Value:
    parser = Parser(state)
    parents = call.kwargs.get("parents", Items([]))
    for parent in parents.items if isinstance(parents, Items) and parents.exact else [None]:
        if isinstance(parent, Parser):
            parser.options += parent.options
        parser.is_open |= getattr(parent, "is_open", True)
    return parser


@models("fire.Fire", "typer.run", "tyro.cli", "absl.app.run", "asyncio.run", "defopt.run")
def _run_main(state: State, call: Call) -> Value:
    main = call.get(0)
    if not isinstance(main, Function):
        return Unknown()
    settable = {name: terms.option(f"--{name}", frozen(value)) for name, value in main.defaults.items()}
    return calls.invoke(state, main, [], settable, call)
