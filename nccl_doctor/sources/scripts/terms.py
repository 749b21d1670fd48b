"""Values that are not known until a job runs, as formulas over its ranks.

A value is a Python constant, a `Term`, or an `Unknown`. Terms are built while a script is interpreted, and
evaluated afterwards for sample ranks: that is how `rank % device_count()` turns out to be local.
"""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from itertools import islice, product
from typing import Any

from nccl_doctor.domain.framework_rows import Framework

Value = Any
Point = Mapping[Value, Value]
"""One process of an imagined job: a value for each atom."""

MAX_TERM_SIZE = 120
MAX_LENGTH = 4096
DEFAULT_DEVICE, NOT_CUDA = "default", "not-cuda"


class Taint(IntEnum):
    """What an unknown value was computed from. Of two, the later in this list wins."""

    NONE = 0
    AGREED = 1
    """The result of a collective, which is the same on every rank."""
    RANK = 2
    FILE = 3
    """Whether a file exists."""
    CLOCK = 4
    MASK = 5
    """The text of CUDA_VISIBLE_DEVICES."""
    STRIDE = 6
    """A rank's share of a list, as in `rows[rank::world]`."""
    DATA = 7
    """The rank's own batch."""


class Unknown:
    """Anything at all. It is equal only to itself, which is enough to see that one value is used twice."""

    __slots__ = ("attributes", "framework", "kind", "name", "placement", "taint")

    def __init__(self, name: str = "", kind: str | None = None, placement: Any = None, taint: Taint = Taint.NONE):
        self.name, self.taint = name, taint
        self.framework: Framework | None = None
        """Whose object it is."""
        self.kind = kind
        """What a library call made it, such as `fsdp`."""
        self.placement = placement
        """The device use that put it on a GPU."""
        self.attributes: dict[str, Value] = {}


class ListConstant(tuple[Any, ...]):
    """A list that no longer changes. It prints with brackets, which is what spoils a mask."""

    def __repr__(self) -> str:
        return repr(list(self))


class Term:
    __slots__ = ("_hash", "args", "atoms", "op", "origin", "size", "taint")

    def __init__(self, op: str, args: tuple[Value, ...] = (), origin: Any = None) -> None:
        self.op, self.args = op, args
        self.origin = origin
        """The place in the source that made it. Equal terms may differ in it."""
        atoms, size = frozenset(() if args else (op,)), 1
        for argument in args:
            if type(argument) is Term:
                atoms |= argument.atoms
                size += argument.size
        self.atoms: frozenset[str] = atoms | {op} if op in ("option", "guess") else atoms
        self.taint: Taint = taint_of(*args[op == "if" :])
        if self.taint is Taint.MASK and op in ("len", "count"):
            self.taint = Taint.NONE
        self.size: int = size
        self._hash = hash((op, args))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return type(other) is Term and self._hash == other._hash and self.op == other.op and self.args == other.args

    def __repr__(self) -> str:
        return f"{self.op}{self.args or ''}"


def taint_of(*values: Value) -> Taint:
    found = Taint.NONE
    for value in values:
        if (taint := getattr(value, "taint", found)) > found:
            found = taint
    return found


RANK, LOCAL, NODE = Term("rank"), Term("local"), Term("node")
WORLD, PER_NODE, NODES, GPUS = Term("world"), Term("per_node"), Term("nodes"), Term("gpus")
WORKER = Term("worker")
"""The index of a child among those that one parent starts."""
UNSET = Unknown("unset")
"""The value of an environment variable that is not there."""
UNDECIDED = Unknown("undecided")
_VARYING = frozenset({"rank", "local", "node", "worker"})
_NUMBERS = _VARYING | {"world", "per_node", "nodes", "gpus", "int", "len", "count", "guess"}
CONSTANT_TYPES = frozenset({str, int, bool, float, type(None), tuple, ListConstant, bytes})


def is_constant(value: Value) -> bool:
    return type(value) in CONSTANT_TYPES


def varies(value: Value) -> bool:
    """Whether it may differ from one process of the job to another."""
    return type(value) is Term and not _VARYING.isdisjoint(value.atoms)


def mentions(value: Value, *atoms: str) -> bool:
    return type(value) is Term and not value.atoms.isdisjoint(atoms)


def is_op(value: Value, *ops: str) -> bool:
    return type(value) is Term and value.op in ops


def parts(value: Value) -> Iterator[Value]:
    yield value
    if type(value) is Term:
        for argument in value.args:
            yield from parts(argument)


def name_of(value: Value) -> str:
    """What the script calls an unknown value, an import or an option."""
    return str(value.args[0] if is_op(value, "option") else getattr(value, "name", ""))


def option(name: str, default: Value, origin: Any = None) -> Term:
    """A value that the user can set, and that is `default` otherwise."""
    return Term("option", (name, default), origin)


def bare(value: Value) -> Value:
    """Without conversions between numbers and text."""
    while is_op(value, "int", "str"):
        value = value.args[0]
    return value


def _device_index(device: Value) -> Value:
    if type(device) is int:
        return device if device >= 0 else NOT_CUDA
    if not isinstance(device, str) or not device.startswith("cuda"):
        return NOT_CUDA
    return DEFAULT_DEVICE if device == "cuda" else int(device.removeprefix("cuda:"))


def _count(mask: str) -> int:
    from nccl_doctor.domain.mask import read_mask

    return len(read_mask(mask).entries)


def _multiply(left: Value, right: Value) -> Value:
    if not all(isinstance(side, int | float) for side in (left, right)):
        sequence, times = (right, left) if isinstance(left, int) else (left, right)
        if len(sequence) * times > MAX_LENGTH:
            raise ValueError
    return left * right


def _modulo(left: Value, right: Value) -> Value:
    if isinstance(left, str | bytes) and re.search(r"\*|[0-9]{4}", str(left)):  # A width could fill the memory.
        raise ValueError
    return left % right


def _call_method(name: str, text: Value, *arguments: Value) -> Value:
    if name in ("replace", "join") and len(text) * len(arguments[-1]) > MAX_LENGTH * 16:
        raise ValueError
    result = getattr(text, name)(*arguments)
    return ListConstant(result) if isinstance(result, list) else result


def _item(sequence: Value, index: Value) -> Value:
    return sequence[index]


_OPERATIONS: dict[str, Callable[..., Value]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "floordiv", "truediv", "neg", "eq", "lt", "le")},
    **{kind.__name__: kind for kind in (int, str, bool, float, len, min, max, abs, repr)},
    "mul": _multiply,
    "mod": _modulo,
    "in": lambda item, container: item in container,
    "item": _item,
    "slice": lambda sequence, *bounds: type(sequence)(sequence[slice(*bounds)]),
    "concat": lambda *pieces: "".join(map(str, pieces)),
    "method": _call_method,
    "tuple": lambda *items: items,
    "list": lambda *items: ListConstant(items),
    "device": lambda device: device,
    "some": lambda device: device,
    "guess": lambda value: value,  # Only its name says that it is a rank.
    "batch": lambda name, value: value,
    "index": _device_index,
    "or_current": lambda index, current: current if index == DEFAULT_DEVICE else index,
    "count": _count,
    "rounds": lambda *bounds: len(range(*bounds)),
}


def _compute(op: str, arguments: tuple[Value, ...]) -> Value:
    try:
        result = _OPERATIONS[op](*arguments)
    except (TypeError, ValueError, ArithmeticError, LookupError, AttributeError):
        return UNDECIDED
    if isinstance(result, str | tuple | bytes):
        nested = isinstance(result, tuple) and _weight(result) > MAX_LENGTH
        return UNDECIDED if nested or len(result) > MAX_LENGTH else result
    return UNDECIDED if isinstance(result, int) and result.bit_length() > 64 else result


def _weight(items: tuple[Value, ...]) -> int:
    return sum(1 + (_weight(item) if isinstance(item, tuple) else 0) for item in items)


def apply(op: str, *arguments: Value) -> Value:
    """The result if the arguments are constants, and otherwise a term."""
    if all(type(argument) in CONSTANT_TYPES for argument in arguments):
        result = _compute(op, arguments)
        return Unknown() if result is UNDECIDED else result
    first = arguments[0]
    if op == "int" and type(first) is Term and is_op(bare(first), *_NUMBERS, "add", "mod") and first.op == "str":
        return first.args[0]
    if (op == "int" and is_op(first, *_NUMBERS)) or (op == "str" and is_op(first, "str", "concat")):
        return first
    return _limited(Term(op, arguments))


def _limited(term: Term) -> Value:
    # Named so, because a formula that was dropped may still have told the ranks apart.
    return term if term.size <= MAX_TERM_SIZE else Unknown("rank" if varies(term) else "")


def concat(*pieces: Value) -> Value:
    flat: list[Value] = []
    for piece in pieces:
        for part in piece.args if is_op(piece, "concat") else (piece,):
            part = part.args[0] if is_op(part, "str") else part
            if not is_constant(part):
                flat.append(part)
            elif flat and isinstance(flat[-1], str):
                flat[-1] += str(part)
            elif part != "":
                flat.append(str(part))
    return apply("str", flat[0]) if len(flat) == 1 else apply("concat", *flat)


def device_index(device: Value) -> Value:
    """The CUDA index in a number, a device or its name; or DEFAULT_DEVICE, or NOT_CUDA."""
    while is_op(device, "device"):
        device = device.args[0]
    # In f"{kind}:{index}" the kind is taken to be cuda, since a CPU has no index.
    if is_op(device, "concat") and (device.args[:-1] == ("cuda:",) or device.args[1:-1] == (":",)):
        return apply("int", device.args[-1])
    return device if is_op(device, *_NUMBERS) else apply("index", device)


def negate(condition: Value) -> Value:
    if is_constant(condition):
        return not condition
    return condition.args[0] if is_op(condition, "not") else Term("not", (condition,))


def all_of(*conditions: Value) -> Value:
    if any(is_constant(condition) and not condition for condition in conditions):
        return False
    flat = [part for c in conditions if not is_constant(c) for part in (c.args if is_op(c, "and") else (c,))]
    return True if not flat else flat[0] if len(flat) == 1 else _limited(Term("and", tuple(flat)))


def any_of(*conditions: Value) -> Value:
    return negate(all_of(*map(negate, conditions)))


def choose(condition: Value, then: Value, otherwise: Value) -> Value:
    if is_constant(condition):
        return then if condition else otherwise
    if then is otherwise or (type(then) is type(otherwise) and then == otherwise):
        return then
    return _limited(Term("if", (condition, then, otherwise)))


class Sample(dict[Value, Value]):
    """A point that remembers its results: the lines of one script share most of their conditions."""

    def __init__(self, atoms: Point) -> None:
        super().__init__(atoms)
        self.results: tuple[dict[Term, Value], dict[Term, Value]] = ({}, {})


def evaluate(value: Value, point: Point, defaults: bool = True) -> Value:
    """A constant, or UNDECIDED. With `defaults`, the user is taken to set no option."""
    if type(value) in CONSTANT_TYPES or value is UNSET:
        return value
    if value in point:
        return point[value]
    if type(value) is not Term or not value.args:
        return UNDECIDED
    if type(point) is not Sample:
        return _evaluate(value, point, defaults)
    results = point.results[defaults]
    if value not in results:
        results[value] = _evaluate(value, point, defaults)
    return results[value]


def outcomes(value: Value, point: Point) -> set[Value]:
    """The constants that a value can have, taking each open choice both ways."""
    if (result := evaluate(value, point, defaults=False)) is not UNDECIDED:
        return {result}
    if type(value) is not Term or value.op in ("and", "not") or not value.args:
        return set()
    if value.op == "option":
        return outcomes(value.args[1], point)
    if value.op == "if":
        decided = evaluate(value.args[0], point, defaults=False)
        arms = value.args[1:] if decided is UNDECIDED else [value.args[1 if decided else 2]]
        return {result for arm in arms for result in outcomes(arm, point)}
    choices = islice(product(*(outcomes(argument, point) for argument in value.args)), 16)
    return {_evaluate(Term(value.op, choice), point, False) for choice in choices} - {UNDECIDED}


def _evaluate(value: Term, point: Point, defaults: bool) -> Value:
    op, arguments = value.op, value.args
    if op == "option":
        return evaluate(arguments[1], point) if defaults else UNDECIDED
    if op == "if":
        decided = evaluate(arguments[0], point, defaults)
        if decided is not UNDECIDED:
            return evaluate(arguments[1 if decided else 2], point, defaults)
        then, otherwise = (evaluate(arm, point, defaults) for arm in arguments[1:])
        return then if then == otherwise else UNDECIDED
    results = tuple(evaluate(argument, point, defaults) for argument in arguments)
    if op == "and":
        return False if not all(results) else UNDECIDED if UNDECIDED in results else True
    if op == "or_current" and results[0] != DEFAULT_DEVICE:
        return results[0]
    if UNDECIDED in results or UNSET in results:
        return UNDECIDED
    return not results[0] if op == "not" else _compute(op, results)
