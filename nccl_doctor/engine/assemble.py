"""Reads rule files and puts them together: replacements, parts, extensions, and what may explain what."""

import graphlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from nccl_doctor.engine.problems import RuleError, suggestion
from nccl_doctor.engine.rule import SYMPTOM_CLASSES, Rule, RuleSet
from nccl_doctor.engine.validate import build_rule, rule_name
from nccl_doctor.engine.yamlfile import Table, read_table


def add_packs(shipped: RuleSet, users: Sequence[Path]) -> RuleSet:
    """Checks again only those shipped rules that the packs replace or extend, since checking all takes seconds."""
    touched = {_id_of(rule_name(read_table(path))) for path in users}
    files = [Path(file) for rule in shipped.rules if rule.id in touched for file in rule.files]
    untouched = RuleSet(tuple(rule for rule in shipped.rules if rule.id not in touched), shipped.broken)
    return assemble(files, users, untouched)


def assemble(shipped: Sequence[Path], users: Sequence[Path], checked: RuleSet) -> RuleSet:
    """Builds the rules in these files, and adds them to those that are already `checked`."""
    broken = list(checked.broken)
    user_files = tuple(f"{path}:" for path in users)

    @contextmanager
    def tolerating_shipped() -> Iterator[None]:
        try:
            yield
        except RuleError as error:
            if str(error).startswith(user_files):
                raise
            broken.append(str(error))

    bases: dict[str, Table] = {}
    extensions: dict[str, list[Table]] = defaultdict(list)
    for paths in (shipped, users):
        defined: dict[str, Table] = {}
        for path in paths:
            with tolerating_shipped():
                table = read_table(path)
                name = rule_name(table)
                if "extends" in table:
                    extensions[name].append(table)
                elif defined.setdefault(name, table) is not table:
                    raise RuleError(f"{table.places['id']}: {defined[name].places['id']} already has the id {name!r}")
        # A file that replaces a rule replaces its parts too.
        bases = {name: table for name, table in bases.items() if _id_of(name) not in defined} | defined

    known = [*bases, *checked.names]
    for name, table in bases.items():
        with tolerating_shipped():
            if (rule_id := _id_of(name)) not in bases:
                hint = suggestion(rule_id, known)
                raise RuleError(f"{table.places['id']}: there is no rule {rule_id!r} for this part{hint}")
    for name, tables in extensions.items():
        with tolerating_shipped():
            if name not in bases:
                place = tables[0].places["extends"]
                raise RuleError(f"{place}: there is no rule {name!r} to extend{suggestion(name, known)}")

    rules = list(checked.rules)
    for rule_id in sorted(name for name in bases if "/" not in name):
        names = [name for name in bases if name.startswith(f"{rule_id}/")]
        added = [table for name in (rule_id, *names) for table in extensions.get(name, ())]
        with tolerating_shipped():
            rules.append(build_rule(bases[rule_id], [bases[name] for name in names], added))
    rules.sort(key=lambda rule: rule.id)
    for rule in rules:
        with tolerating_shipped():
            _check_explains(rule, [*known, *SYMPTOM_CLASSES])
    with tolerating_shipped():
        _refuse_cycles(rules, user_files)
    return RuleSet(tuple(rules), tuple(broken))


def _id_of(name: str) -> str:
    return name.partition("/")[0]


def _check_explains(rule: Rule, known: Sequence[str]) -> None:
    for case in rule.cases:
        for name in case.explains:
            if name not in known:
                raise RuleError(f"{case.place}: explains names no rule or class {name!r}{suggestion(name, known)}")


def _refuse_cycles(rules: Sequence[Rule], user_files: tuple[str, ...]) -> None:
    # A script's A may explain a log's B while a log's B explains a log's A, so each source has its own graph.
    edges = {
        (case.source, rule.id, name): case.place for rule in rules for case in rule.cases for name in case.explains
    }
    graph: dict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)
    for source, explainer, explained in edges:
        if source == "log" or explainer != explained:
            graph[source, explained].add((source, explainer))
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        places = [edges[(*cycle[index], cycle[index + 1][1])] for index in range(len(cycle) - 1)]
        place = max(places, key=lambda place: place.startswith(user_files))
        raise RuleError(f"{place}: explains makes a cycle: {' -> '.join(name for _, name in cycle)}") from None
