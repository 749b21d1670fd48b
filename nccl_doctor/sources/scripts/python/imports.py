"""Follows imports into the project's own modules."""

from __future__ import annotations

import ast
import os
import sys

from nccl_doctor.sources.scripts.python.calls import Calls
from nccl_doctor.sources.scripts.python.objects import (
    External,
    Scope,
)
from nccl_doctor.sources.scripts.python.state import Frame
from nccl_doctor.sources.scripts.source import Source
from nccl_doctor.sources.scripts.terms import (
    Value,
)

MAX_IMPORT_DEPTH = 3
_NEVER_LOCAL = sys.stdlib_module_names | {"torch"}


class Imports(Calls):
    import_depth = 0

    def on_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            module, top = self._module(alias.name, 0), alias.name.partition(".")[0]
            self.bind(alias.asname or top, module if alias.asname or top == alias.name else self._module(top, 0))

    def on_ImportFrom(self, node: ast.ImportFrom) -> None:
        module, scope = self._module(node.module or "", node.level), self.frame.scope
        for alias in node.names:
            if alias.name != "*":
                value = self.attribute(module, alias.name)
                if isinstance(value, External) and value.name.partition(".")[0] not in _NEVER_LOCAL:
                    inner = self._module(f"{node.module or ''}.{alias.name}".lstrip("."), node.level)
                    value = inner if isinstance(inner, Scope) else value
                self.bind(alias.asname or alias.name, value)
            elif isinstance(module, Scope):
                scope.names.update((name, value) for name, value in module.names.items() if not name.startswith("_"))
            else:
                scope.stars += (module.name,)

    def _module(self, name: str, level: int) -> Scope | External:
        outside = External(f"project.{name}".rstrip(".") if level else name)
        if (
            self.import_depth >= MAX_IMPORT_DEPTH
            or not self.follows_imports
            or (not level and name.partition(".")[0] in _NEVER_LOCAL)
        ):
            return outside
        if level:
            folder = os.path.join(os.path.dirname(self.frame.scope.source.path), *[os.pardir] * (level - 1))
            source = self.library.module(name, folder, search_upwards=False)
        else:
            source = self.library.module(name, os.path.dirname(self.trace.source.path), search_upwards=True)
        return outside if source is None or source is self.trace.source else self._load(source)

    def submodule(self, package: Scope, name: str) -> Value:
        source = None
        if package.source.path.endswith("__init__.py") and self.import_depth < MAX_IMPORT_DEPTH:
            source = self.library.module(name, os.path.dirname(package.source.path), search_upwards=False)
        return self._load(source) if source else External(f"project.{name}")

    def _load(self, source: Source) -> Scope:
        if source not in self.modules:
            scope = self.modules[source] = Scope(source, {"__name__": "module"}, born=self.path)
            self.trace.sources[source.path] = source
            outer, before, self.frame = self.frame, self.path, Frame(scope)
            self.import_depth += 1
            self.block(self.library.tree(source).body)
            self.import_depth -= 1
            self.frame, self.path = outer, before
        return self.modules[source]
