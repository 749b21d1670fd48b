"""Expands words as the shell does: quotes, variables, arrays, arithmetic and splitting."""

import ast
import re
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate

import tree_sitter
import tree_sitter_bash
from tree_sitter import Node

from nccl_doctor.domain.shell import printed
from nccl_doctor.records import read_only
from nccl_doctor.sources.scripts.shell.text import MAX_TEXT, NOWHERE, Atlas, Text, join, made
from nccl_doctor.sources.scripts.source import MAX_DEPTH, TOO_DEEP, Refusal
from nccl_doctor.sources.scripts.terms import GPUS, NODE, Term, Unknown, Value, apply, option

MAX_ROUNDS = 16
_BREAK, _KEEP = "\x1f", "\x1e"
"""Where a word splits, and what keeps an empty quoted word alive."""
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "arithmetic_expansion")
_PARAMETER = re.compile(r"([#!]?)(\w+|[@*])(?:\[([^\]]*)\])?(:?[-=+?]|//?|##?|%%?|:)?", re.DOTALL)
_HARD_TO_PARSE = re.compile(rb"\$\{\w+(?::(?![-=])|[/%#^,])[^{}\n]{0,200}\}|\$\(\([^()\n]{0,200}#[^()\n]{0,200}\)\)")
_BARE_DOCUMENT = re.compile(rb"(?ms)^[ \t]*<<-? ?['\"\\]?(\w+)['\"]?[ \t]*\n.{0,20000}?^\t*\1$")
"""A here-document without a command, which people use as a comment."""
_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "floordiv", ast.Mod: "mod"}


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


class Code:
    def __init__(self, text: Text) -> None:
        self.text = text
        data = text.chars.encode(errors="replace")
        self.tree = _parser().parse(data)
        if self.tree.root_node.has_error:  # The grammar trips over these, and their values are not needed.
            plainer = _HARD_TO_PARSE.sub(lambda match: b"${" + b"_" * (len(match[0]) - 3) + b"}", data)
            plainer = _BARE_DOCUMENT.sub(lambda match: re.sub(rb"[^\n]", b" ", match[0]), plainer)
            self.tree = _parser().parse(plainer.rstrip(b"\\\n \t") + b"\n")
        self._offsets: dict[int, int] | None = None
        if len(data) != len(text.chars):
            sizes = (len(char.encode(errors="replace")) for char in text.chars)
            self._offsets = {size: index for index, size in enumerate(accumulate(sizes, initial=0))}

    def between(self, start: int, end: int) -> Text:
        if self._offsets:
            start, end = (self._offsets.get(offset, len(self.text.chars)) for offset in (start, end))
        return self.text[start:end]

    def of(self, node: Node) -> Text:
        return self.between(node.start_byte, node.end_byte)


@read_only
class Variable:
    items: tuple[Text, ...]
    exported: bool = False

    @property
    def text(self) -> Text:
        return self.items[0] if self.items else Text()


@dataclass
class Words:
    atlas: Atlas
    code: Code
    variables: dict[str, Variable] = field(default_factory=dict)
    arguments: list[Text] | None = None
    """None if the caller decides them."""
    names_read: set[str] = field(default_factory=set)
    inherited: dict[str, Unknown] = field(default_factory=dict)
    on_every_node: bool = False
    depth: int = 0

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Refusal(TOO_DEEP)

    def words(self, node: Node) -> list[Text]:
        pieces = self._expand(node, split=True).split(_BREAK)
        return [piece.without(_KEEP) for piece in pieces if piece.chars]

    def word(self, node: Node | None) -> Text:
        """Without splitting, as on the right of an assignment."""
        text = self._expand(node, split=False).without(_KEEP) if node else Text()
        return Text(text.chars.replace(_BREAK, " "), text.origins)

    def _expand(self, node: Node, split: bool) -> Text:
        self.descend()
        kind, raw = node.type, self.code.of(node)
        if kind in _EXPANSIONS:
            text = self._substitute(node)
            text = Text(re.sub(r"\s", _BREAK, text.chars), text.origins) if split else text
        elif kind == "raw_string":
            text = made(_KEEP) + raw[1:-1]
        elif kind == "string":
            text = made("" if "@" in raw.chars else _KEEP) + self.quoted(node)[1:-1]
        elif kind in ("concatenation", "command_name"):
            text = join(self._expand(child, split) for child in node.children)
        elif kind == "brace_expression" and split:
            text = self._sequence(raw.chars[1:-1].split(".."), _BREAK, raw.origins[0])
        elif kind == "ansi_c_string" or (node.named_child_count and kind != "brace_expression"):
            text = self.atlas.unknown()
        else:
            text = raw.without(r"\\\n|\\(?=.)")
        self.depth -= 1
        return text if len(text.chars) <= MAX_TEXT else self.atlas.unknown()

    def quoted(self, node: Node) -> Text:
        """The inside of double quotes or of a here-document."""
        pieces, position = [], node.start_byte
        for child in (*(child for child in node.children if child.type in _EXPANSIONS), None):
            raw = self.code.of(child).chars if child else ""
            start = child.start_byte + len(raw) - len(raw.lstrip()) if child else node.end_byte
            pieces.append(_unescape(self.code.between(position, max(start, position))))
            if child:
                pieces.append(self._expand(child, split=False))
                position = child.end_byte
        return join(pieces)

    def _substitute(self, node: Node) -> Text:
        raw = self.code.of(node).without(r"^\s+")
        origin = raw.origins[0] if raw.origins else NOWHERE
        if node.type == "simple_expansion":
            return self._parameter(raw.chars[1:], None, origin) or self._inherit(raw.chars[1:], origin)
        if node.type == "expansion":
            return self._braces(node, raw, origin)
        if node.type == "arithmetic_expansion":
            return self.arithmetic(raw.chars[3:-2] if raw.chars.startswith("$((") else raw.chars[2:-1], origin)
        self.names_read.update(re.findall(r"\$\{?(\w+)", raw.chars))
        return self._output(node, raw.chars, origin)

    def _inherit(self, name: str, origin: int) -> Text:
        return self.atlas.text(self.inherited.setdefault(name, Unknown(name)), origin)

    def _parameter(self, name: str, index: str | None, origin: int) -> Text | None:
        """None if the script has not set it."""
        self.names_read.add(name)
        if name in "@*" or name.isdecimal():
            if self.arguments is None or name == "0" or len(name) > 3:
                return None
            return join(self.arguments, _BREAK) if name in "@*" else join(self.arguments[int(name) - 1 : int(name)])
        if (variable := self.variables.get(name)) is None or (variable.exported and not variable.items):
            return self._own_name(origin) if name in ("HOSTNAME", "SLURMD_NODENAME") else None
        if index in ("@", "*"):
            separator = self.variables.get("IFS", Variable((made(" "),))).text.chars[:1]
            return join(variable.items, _BREAK if index == "@" else separator)
        position = 0 if index is None else self.atlas.number(self.arithmetic(index, origin))
        if position is None or (position and not variable.text.is_plain):
            return self.atlas.unknown(origin)
        text = join(variable.items[position : position + 1])
        return made(text.chars, origin) if set(text.origins) == {NOWHERE} else text

    def _own_name(self, origin: int) -> Text:
        return self.atlas.text(Term("hostname", (NODE,)) if self.on_every_node else Unknown(), origin)

    def _braces(self, node: Node, raw: Text, origin: int) -> Text:
        match = _PARAMETER.match(raw.chars, 2)
        if match is None or not (match[4] or match.end() == len(raw.chars) - 1):
            return self.atlas.unknown(origin)
        prefix, name, index, operator = match.groups()
        text, rest = self._parameter(name, index, origin), raw.chars[match.end() : -1]
        if prefix:
            if text is None or not text.is_plain or name not in self.variables:
                return self.atlas.unknown(origin)
            count = len(self.variables[name].items) if index else len(text.chars)
            if prefix == "#":
                return made(str(count), origin)
            return self._sequence(["0", str(count - 1)], _BREAK, origin) if index else self.atlas.unknown(origin)
        if operator in (":-", "-", ":=", "=") and not (text and text.chars):
            last = node.named_children[-1]
            default = self.word(last) if node.named_child_count > 1 else self.atlas.unknown(origin)
            default = default if rest else Text()
            if text is None:
                origin = next(iter(default.origins), origin)
                default = self.atlas.text(option(name, self.atlas.value(default)), origin)
            if "=" in operator:
                self.variables[name] = Variable((default,))
            return default
        if text is None:
            return self._inherit(name, origin) if operator in (None, ":?", "?") else self.atlas.unknown(origin)
        if operator in (None, ":-", "-", ":=", "=", ":?", "?"):
            return text
        old, _, new = rest.partition("/")
        if operator == "//" and text.is_plain and old and re.fullmatch(r"[\w ,:;/]*", rest) and len(new) < 9:
            return join(text.split(re.escape(old)), new)
        return self.atlas.unknown(origin)

    def _output(self, node: Node, raw: str, origin: int) -> Text:
        if "nvidia-smi" in raw and "wc -l" in raw and "grep" not in raw:
            return self.atlas.text(GPUS, origin)
        if re.match(r"(?:\$\(|`)\s*hostname\b", raw):
            return self._own_name(origin)
        outer = self.variables
        self.variables = dict(outer)  # It is a subshell.
        output = self._printed(node.named_children)
        self.variables = outer
        return self.atlas.unknown(origin) if output is None else made(output.rstrip("\n"), origin)

    def _printed(self, statements: list[Node]) -> str | None:
        """The output of assignments that are followed by one pipeline of well-known tools."""
        if not statements or any(node.type != "variable_assignment" for node in statements[:-1]):
            return None
        for node in statements[:-1]:
            value = self.word(node.child_by_field_name("value"))
            self.variables[self.code.of(node).chars.partition("=")[0]] = Variable((value,))
        output, last = None, statements[-1]
        for command in last.named_children if last.type == "pipeline" else [last]:
            if command.type != "command":
                return None
            words = [word for child in command.named_children for word in self.words(child)]
            if not all(word.is_plain and not re.search(r"[*?~]|\{.*(?:,|\.\.)", word.chars) for word in words):
                return None
            if (output := printed([word.chars for word in words], output)) is None:
                return None
        return output

    def _sequence(self, ends: list[str], separator: str, origin: int) -> Text:
        if len(ends) != 2 or not all(re.fullmatch(r"[0-9]{1,2}", end) for end in ends):
            return self.atlas.unknown(origin)
        return made(separator.join(map(str, range(int(ends[0]), int(ends[1]) + 1))), origin)

    def arithmetic(self, expression: str, origin: int) -> Text:
        self.names_read.update(re.findall(r"\w+", expression))
        expression = re.sub(r"\$\{#(\w+)\[[@*]\]\}", r"\1.count", expression)
        expression = re.sub(r"\$\{?(\d)\}?", r"_\1", expression).translate({ord(char): "" for char in '${}"'})
        try:
            value = (
                self._number(ast.parse(expression.strip(), mode="eval").body) if len(expression) < 200 else Unknown()
            )
        except (SyntaxError, ValueError):
            value = Unknown()
        return self.atlas.text(value, origin)

    def _number(self, node: ast.AST) -> Value:
        if isinstance(node, ast.Constant) and type(node.value) is int:
            return node.value
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            return apply(_OPERATORS[type(node.op)], self._number(node.left), self._number(node.right))
        if isinstance(node, ast.Name):
            name = node.id[1:] if re.fullmatch(r"_\d", node.id) else node.id
            text = self._parameter(name, None, NOWHERE) or self._inherit(name, NOWHERE)
            return apply("int", self.atlas.value(text))
        array = self.variables.get(getattr(node.value, "id", "")) if isinstance(node, ast.Attribute) else None
        return len(array.items) if array and all(item.is_plain for item in array.items) else Unknown()

    def test(self, node: Node) -> bool | None:
        """What `[ ... ]` says, if only constants are in it."""
        if node.type == "test_command" and node.named_child_count == 1:
            return self.test(node.named_children[0])
        operator = node.child_by_field_name("operator")
        sides = [self.word(side) for side in node.named_children if side.type != "test_operator"]
        if operator is None or not all(side.is_plain for side in sides):
            return None
        name, texts = self.code.of(operator).chars, [side.chars for side in sides]
        if name in ("-z", "-n") and len(texts) == 1:
            return bool(texts[0]) == (name == "-n")
        if len(texts) != 2:
            return None
        if name in ("=", "==", "!=") and re.fullmatch(r"[\w.-]*", texts[1]):
            return (texts[0] == texts[1]) != (name == "!=")
        left, right = map(self.atlas.number, sides)
        if left is None or right is None:
            return None
        results = {"-eq": left == right, "-ne": left != right, "-lt": left < right, "-le": left <= right}
        return {**results, "-gt": left > right, "-ge": left >= right}.get(name)


def _unescape(text: Text) -> Text:
    if "\\" not in text.chars:
        return text
    pieces, position = [], 0
    for match in re.finditer(r'\\[\n$`"\\]', text.chars):
        pieces.append(text[position : match.start()])
        position = match.end() if match[0] == "\\\n" else match.start() + 1
    return join([*pieces, text[position:]])
