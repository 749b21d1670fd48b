"""The parts of a section, in a form that every format can draw. All strings are plain text."""

from collections.abc import Mapping, Sequence
from typing import Literal

from nccl_doctor.facts.diagnosis import Fix
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.records import read_only

Tone = Literal["plain", "good", "warn", "bad", "dim", "strong", "code"]
PICTURE_WIDTH = 76


@read_only
class Cell:
    """A piece of text in one tone."""

    text: str
    tone: Tone = "plain"


@read_only
class Pairs:
    """One line an area: a label and what was found."""

    rows: tuple[tuple[str, str | Cell], ...]


@read_only
class Table:
    """Rows of cells under a header."""

    header: tuple[str, ...]
    rows: Sequence[tuple[str | Cell, ...]]
    one_line: bool = False
    """A terminal shortens cells that do not fit, where it would wrap them."""
    bare: bool = False
    """The rows explain themselves, so a terminal leaves out the header."""


@read_only
class Bullets:
    """A list without numbers."""

    items: tuple[str | Cell, ...]


@read_only
class Picture:
    """Lines of fixed-width ASCII, at most PICTURE_WIDTH columns wide, that are never wrapped."""

    lines: tuple[tuple[str | Cell, ...], ...]
    shades: tuple[tuple[float, ...], ...] = ()
    """For each line, values from 0 to 1. HTML draws them as a strip of colour in place of the line's last part."""


@read_only
class Heading:
    """Opens a finding, or the whole report."""

    label: Cell
    title: str
    tag: str = ""


@read_only
class Steps:
    """Fixes, numbered in the order to try them."""

    fixes: tuple[Fix, ...]
    label: str = ""
    """Goes before each fix, in place of a number."""


@read_only
class Quotes:
    """Lines of the input, each with its place."""

    evidence: tuple[Evidence, ...]
    is_source: bool = False
    """Lines of a script, which are drawn as a compiler would."""
    room: int = 1
    """How many times the usual number of lines may be shown."""


Block = str | Cell | Pairs | Table | Bullets | Picture | Heading | Steps | Quotes


@read_only
class Section:
    """Blocks under one title."""

    title: str
    blocks: tuple[Block, ...]
    detail: bool = False
    """For maintainers: folded in Markdown, and in the terminal only with `--verbose`."""
    compact: bool = False
    """A terminal leaves no empty lines between the blocks."""
    brief: bool = False
    """Its lists show only their first few rows, unless `--verbose`."""
    glance: tuple[Block, ...] = ()
    """A few lines that stand for it on a terminal's first screen, if there is room. They get no title."""
    squares: tuple[Cell, ...] = ()
    """The state of each rank, which the page draws in place of the first block."""


def is_empty(block: Block) -> bool:
    """Whether a block has nothing to show. Reports leave such blocks out, and then any section without blocks."""
    match block:
        case Pairs(items) | Table(_, items) | Bullets(items) | Steps(items) | Quotes(items):
            return not items
    return block == ""


def known_pairs(rows: Mapping[str, str | None]) -> Pairs:
    """Makes pairs of the labels that have a value."""
    return Pairs(tuple((label, text) for label, text in rows.items() if text))


def as_cell(value: str | Cell) -> Cell:
    return Cell(value) if isinstance(value, str) else value
