"""Parses Python files, once each, and finds the project's own modules."""

import ast
import os
import symtable
import sys
import warnings

from nccl_doctor.domain import keywords
from nccl_doctor.sources.scripts.source import TOO_DEEP, Refusal, Source, read_source

_SAFE_TO_PARSE = 20_000


def _as_code(source: Source) -> str:
    """A letter that could not be decoded may be part of a name, so another letter of its size stands in."""
    return source.text.replace("\ufffd", "\uff58")


def _has_symbol_table(source: Source) -> bool:
    """Building one parses the text without making Python objects of the tree, at half the cost."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            symtable.symtable(_as_code(source), "script", "exec")
    except (RecursionError, MemoryError):
        raise Refusal(TOO_DEEP) from None
    except (SyntaxError, ValueError):
        return False
    return True


def parse(source: Source) -> ast.Module:
    if sys.version_info < (3, 11) and len(source.text) > _SAFE_TO_PARSE:
        _has_symbol_table(source)  # It refuses the trees that are deep enough to crash this release's ast.parse.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(_as_code(source))
    except SyntaxError as error:
        if "too many" in error.msg:
            raise Refusal(TOO_DEEP) from None
        raise Refusal(f"It does not parse as Python: {error.msg} (line {error.lineno}).") from None
    except (RecursionError, MemoryError):
        raise Refusal(TOO_DEEP) from None
    except ValueError as error:
        raise Refusal(f"It does not parse as Python: {error}.") from None


class Library:
    """The files that one check has opened."""

    def __init__(self) -> None:
        self._sources: dict[str, Source] = {}
        self._trees: dict[Source, ast.Module] = {}
        self._modules: dict[tuple[str, str], Source | None] = {}

    def source(self, path: str) -> Source:
        key = os.path.realpath(path)
        if key not in self._sources:
            self._sources[key] = read_source(path, "python")
        return self._sources[key]

    def tree(self, source: Source) -> ast.Module:
        if source not in self._trees:
            self._trees[source] = parse(source)
        return self._trees[source]

    def check_syntax(self, source: Source) -> None:
        if source not in self._trees and not _has_symbol_table(source):
            parse(source)

    def release(self, source: Source) -> None:
        """A large project's trees would not fit in memory together."""
        if source not in self._modules.values():
            self._trees.pop(source, None)

    def module(self, name: str, folder: str, search_upwards: bool) -> Source | None:
        """One of the project's own modules, if it has to do with devices, ranks or the environment."""
        if (name, folder) not in self._modules:
            self._modules[name, folder] = self._open(find_module(name, folder, search_upwards))
        return self._modules[name, folder]

    def _open(self, path: str | None) -> Source | None:
        try:
            source = self.source(path) if path else None
            only_imports = source and source.path.endswith("__init__.py") and len(source.text) < 4000
            if source and (only_imports or any(word in source.text for word in keywords.SETUP)):
                self.tree(source)
                return source
        except Refusal:  # It is named in its own turn, if it is among the files to check.
            pass
        return None


def find_module(name: str, folder: str, search_upwards: bool = True) -> str | None:
    """Upwards, it looks beside the package that holds the folder, and above a folder of the module's top name."""
    folders = [folder]
    while search_upwards and len(folders) < 6 and os.path.isfile(os.path.join(folders[-1], "__init__.py")):
        folders.append(os.path.join(folders[-1], os.pardir))
    above = os.path.abspath(folder).split(os.sep)[::-1]
    if search_upwards and (top := name.partition(".")[0]) in above[:6]:
        folders.append(os.path.join(folder, *[os.pardir] * (above.index(top) + 1)))
    for base in folders:
        stem = os.path.normpath(os.path.join(base, *name.split(".")))
        for path in (f"{stem}.py", os.path.join(stem, "__init__.py")):
            if os.path.isfile(path):
                return path
    return None
