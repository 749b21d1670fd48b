"""Finds and runs the project's own modules."""

from __future__ import annotations

import os
import sys

from nccl_doctor.sources.scripts.python.objects import External, Scope
from nccl_doctor.sources.scripts.python.state import Frame, State
from nccl_doctor.sources.scripts.source import Source
from nccl_doctor.sources.scripts.terms import Value

MAX_IMPORT_DEPTH = 3
NEVER_LOCAL = sys.stdlib_module_names | {"torch"}


def module_named(state: State, name: str, level: int) -> Scope | External:
    outside = External(f"project.{name}".rstrip(".") if level else name)
    if (
        state.import_depth >= MAX_IMPORT_DEPTH
        or not state.follows_imports
        or (not level and name.partition(".")[0] in NEVER_LOCAL)
    ):
        return outside
    if level:
        folder = os.path.join(os.path.dirname(state.frame.scope.source.path), *[os.pardir] * (level - 1))
        source = state.library.module(name, folder, search_upwards=False)
    else:
        source = state.library.module(name, os.path.dirname(state.trace.source.path), search_upwards=True)
    return outside if source is None or source is state.trace.source else _load(state, source)


def submodule(state: State, package: Scope, name: str) -> Value:
    source = None
    if package.source.path.endswith("__init__.py") and state.import_depth < MAX_IMPORT_DEPTH:
        source = state.library.module(name, os.path.dirname(package.source.path), search_upwards=False)
    return _load(state, source) if source else External(f"project.{name}")


def _load(state: State, source: Source) -> Scope:
    if source not in state.modules:
        scope = state.modules[source] = Scope(source, {"__name__": "module"}, born=state.path)
        state.trace.sources[source.path] = source
        outer, before, state.frame = state.frame, state.path, Frame(scope)
        state.import_depth += 1
        state.block(state.library.tree(source).body)
        state.import_depth -= 1
        state.frame, state.path = outer, before
    return state.modules[source]
