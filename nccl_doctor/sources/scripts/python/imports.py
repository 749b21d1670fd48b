"""Finds and runs the project's own modules."""

import os
import re
import sys
from dataclasses import replace

from nccl_doctor.sources.scripts.python.objects import Class, External, Function, Items, Scope, Table
from nccl_doctor.sources.scripts.python.state import Frame, State
from nccl_doctor.sources.scripts.source import Source
from nccl_doctor.sources.scripts.terms import Unknown, Value

MAX_IMPORT_DEPTH = 3
NEVER_LOCAL = sys.stdlib_module_names | {"torch"}


def module_named(state: State, name: str, level: int) -> Scope | External:
    """A program's imports run at once, for what they do to the environment. The others wait for `resolve`."""
    here = os.path.dirname(state.frame.scope.source.path)
    folder = os.path.normpath(os.path.join(here, *[os.pardir] * (level - 1))) if level else None
    module = External(f"project.{name}".rstrip(".") if level else name, folder)
    source = _find(state, module) if state.follows_imports and state.import_depth < MAX_IMPORT_DEPTH else None
    return _load(state, source) if source else module


def submodule(state: State, package: Scope, name: str) -> Value:
    if not package.source.path.endswith("__init__.py"):
        return External(f"project.{name}")
    module = External(f"project.{name}", os.path.dirname(package.source.path))
    if state.follows_imports and state.import_depth < MAX_IMPORT_DEPTH and (source := _find(state, module)):
        return _load(state, source)
    return module


def resolve(state: State, value: Value, hops: int = 4) -> Value:
    """The project's own function or class behind an imported name; or else the name."""
    if not isinstance(value, External) or not hops or "." not in value.name:
        return value
    module, _, name = value.name.rpartition(".")
    if (source := _find(state, External(module, value.folder))) is None:
        return value
    if source not in state.modules:
        # The import really ran long ago, so what it does must not count as happening here.
        saved = state.process, state.path, state.follows_imports
        state.process = replace(state.process, events=[], env=dict(state.process.env), assumptions=[])
        state.path, state.follows_imports = (), False
        try:
            forget_globals(_load(state, source))
        finally:
            state.process, state.path, state.follows_imports = saved
    scope = state.modules[source]
    candidates = [scope.names[name]] if name in scope.names else [star.member(name) for star in scope.stars]
    found = (resolve(state, candidate, hops - 1) for candidate in candidates)
    return next((item for item in found if isinstance(item, Function | Class)), value)


def forget_globals(module: Scope) -> None:
    """Functions that were not followed may have changed the module's variables."""
    for names in re.findall(r"global +([\w, ]+)", module.source.text):
        module.names.update((name, Unknown(name)) for name in re.findall(r"\w+", names))
    for name, value in module.names.items():
        if (isinstance(value, Items) and not value.items) or (isinstance(value, Table) and not value.entries):
            module.names[name] = Unknown(name)


def _find(state: State, module: External) -> Source | None:
    if module.folder is not None:
        source = state.library.module(module.name.partition(".")[2], module.folder, search_upwards=False)
    elif module.name.partition(".")[0] not in NEVER_LOCAL:
        source = state.library.module(module.name, os.path.dirname(state.trace.source.path), search_upwards=True)
    else:
        return None
    return None if source is state.trace.source else source


def _load(state: State, source: Source) -> Scope:
    if source not in state.modules:
        scope = state.modules[source] = Scope(source, {"__name__": "module"}, born=state.path)
        state.trace.sources[source.path] = source
        outer, before, state.frame = state.frame, state.path, Frame(scope)
        state.import_depth += 1
        state.block(state.library.tree(source).body)
        state.import_depth -= 1
        # Such as `_LOCAL_GROUP = None`, which another module sets.
        scope.names.update(
            {name: Unknown(name) for name, value in scope.names.items() if value is None and name[0] == "_"}
        )
        state.frame, state.path = outer, before
    return state.modules[source]
