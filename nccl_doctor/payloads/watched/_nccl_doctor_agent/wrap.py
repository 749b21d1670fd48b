"""Hooks that run around a function, or after an import."""

from __future__ import annotations

import os
import sys

from .record import quietly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def wrap(
    owner: Any, name: str, before: Callable[..., Any] | None = None, after: Callable[..., Any] | None = None
) -> None:
    """Calls `before(arguments, options)` and `after(arguments, error)` around `owner.name`, if there is one."""
    original = getattr(owner, name, None)
    if original is None:
        return

    def wrapper(*arguments: Any, **options: Any) -> Any:
        if before:
            quietly(before, arguments, options)
        try:
            result = original(*arguments, **options)
        except BaseException as error:
            if after:
                quietly(after, arguments, error)
            if error.__traceback__ is not None:  # The job's traceback should not show us.
                error.__traceback__ = error.__traceback__.tb_next
            raise
        if after:
            quietly(after, arguments, None)
        return result

    stand_in: Any = wrapper
    if owner is sys or owner is os:  # Like their built-in functions, this does not turn into a method in a class.
        stand_in = type(name, (), {"__call__": staticmethod(wrapper), "__reduce__": lambda _: name})()
    stand_in.__dict__.update(getattr(original, "__dict__", {}), __wrapped__=original)
    stand_in.__name__ = stand_in.__qualname__ = name
    stand_in.__doc__ = original.__doc__
    stand_in.__module__ = getattr(owner, "__name__", __name__)  # Pickle finds a function by its module and name.
    setattr(owner, name, stand_in)


class AfterImport:
    """A finder that finds nothing itself. It calls a hook when the job has imported a module."""

    def __init__(self, hooks: dict[str, Callable[[Any], None]]) -> None:
        self._hooks = hooks
        self._asking: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self._hooks or name in self._asking:
            return None
        self._asking.add(name)  # Other finders of this kind ask all the finders again.
        try:
            for finder in list(sys.meta_path):
                spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
                if spec is not None:
                    quietly(self._follow, name, spec.loader)
                    return spec
        finally:
            self._asking.discard(name)
        return None

    def _follow(self, name: str, loader: Any) -> None:
        def executed(arguments: Any, error: BaseException | None) -> None:
            if arguments[0].__name__ == name:
                del loader.exec_module
                if error is None:
                    self._hooks[name](arguments[0])

        if not isinstance(loader, type) and "exec_module" not in vars(loader):
            wrap(loader, "exec_module", after=executed)
