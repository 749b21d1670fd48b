"""The conditions under which a line runs.

Both arms of a branch are interpreted on one state. A store made in an arm keeps the old value beside the new one,
under the arm's condition, and a load picks whichever the conditions then in force allow.
"""

from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.terms import UNDECIDED, Point, Term, Value

Path = tuple[Value, ...]
"""Conditions that all hold."""


def extend(path: Path, condition: Value) -> Path:
    if terms.is_constant(condition):
        return path
    added = condition.args if terms.is_op(condition, "and") else (condition,)
    return path + tuple(part for part in added if part not in path)


def holds(condition: Value, path: Path) -> bool | None:
    if terms.is_constant(condition):
        return bool(condition)
    if condition in path:
        return True
    if terms.is_op(condition, "not"):
        inner = holds(condition.args[0], path)
        return None if inner is None else not inner
    if any(type(known) is Term and known.op == "not" and known.args[0] == condition for known in path):
        return False
    if terms.is_op(condition, "and"):
        results = [holds(part, path) for part in condition.args]
        return False if False in results else None if None in results else True
    return None


def narrow(value: Value, path: Path) -> Value:
    while type(value) is Term and value.op == "if" and (decided := holds(value.args[0], path)) is not None:
        value = value.args[1 if decided else 2]
    return value


def guarded(new: Value, old: Value, path: Path, since: Path = ()) -> Value:
    """What a place holds after a store. `since` held already when the place was made."""
    if path is since or not (conditions := [condition for condition in path if condition not in since]):
        return new
    guard = terms.all_of(*conditions)
    return terms.choose(guard, new, narrow(old, (terms.negate(guard),)))


def may_run(path: Path, point: Point) -> bool:
    """Whether some command line takes this process down the path."""
    return all(terms.evaluate(condition, point, defaults=False) for condition in path)


def must_run(path: Path, point: Point, given: Path = ()) -> bool:
    """Whether a process that took the path `given`, with default options otherwise, takes this one too."""
    for condition in path:
        if condition in given:
            if not terms.evaluate(condition, point, defaults=False):
                return False
        elif (
            (result := terms.evaluate(condition, point)) is UNDECIDED or not result or holds(condition, given) is False
        ):
            return False
    return True
