"""Runs a shell script's statements in order, without running any command."""

import os
import re
from dataclasses import dataclass, field, replace

from tree_sitter import Node

from nccl_doctor.domain.shell import BYSTANDERS, NOTABLE
from nccl_doctor.sources.scripts.shell import slurm
from nccl_doctor.sources.scripts.shell.commands import Commands, Run
from nccl_doctor.sources.scripts.shell.text import MAX_TEXT, Text, join, made
from nccl_doctor.sources.scripts.shell.words import MAX_ROUNDS, Code, Variable, Words
from nccl_doctor.sources.scripts.source import Refusal, read_source
from nccl_doctor.sources.scripts.trace import MASK

MAX_COMMANDS = 5_000
MAX_NESTED_SHELLS = 6
_NAME = re.compile(r"[A-Za-z_]\w*")


class TooLong(Exception):
    pass


@dataclass
class Shell(Words, Commands):
    run: Run = field(kw_only=True)
    tasks: slurm.Tasks = field(default_factory=slurm.Tasks)
    folder: str = ""
    functions: dict[str, tuple[Code, Node]] = field(default_factory=dict)
    export_all: bool = False
    in_background: bool = False
    level: int = 0
    stdin: Text | None = None
    ended: bool = False

    def statement(self, node: Node) -> bool | None:
        """Whether it succeeds, if that is known."""
        self.run.commands += 1
        if self.run.commands > MAX_COMMANDS:
            raise TooLong
        self.descend()
        before, following = self.in_background, node.next_sibling
        self.in_background = before or (following is not None and following.type == "&")
        is_arithmetic = node.child_count > 0 and node.children[0].type == "(("
        handler = self._count if is_arithmetic else getattr(self, f"on_{node.type}", self._sequence_of)
        result: bool | None = handler(node)
        self.in_background = before
        self.depth -= 1
        return result

    def _count(self, node: Node) -> None:
        """`((i++))` and its kin."""
        text = self.code.of(node).chars
        if re.search(r"\+\+|--|[^=!<>]=[^=]", text):
            for name in _NAME.findall(text)[:1]:
                self._store(name, (self.atlas.unknown(),))

    def _sequence_of(self, node: Node) -> None:
        if node.type in ("program", "compound_statement", "do_group", "pipeline", "variable_assignments"):
            self._each(node.named_children)

    def _each(self, nodes: list[Node]) -> bool | None:
        result = None
        for node in nodes:
            if node.type != "comment" and not self.ended:
                result = self.statement(node)
        return result

    def on_test_command(self, node: Node) -> bool | None:
        return self.test(node)

    def on_negated_command(self, node: Node) -> None:
        self._each(node.named_children)

    def on_list(self, node: Node) -> bool | None:
        left, right = node.named_children[0], node.named_children[-1]
        goes_on_if = any(child.type == "&&" for child in node.children)
        result = self.statement(left)
        if result is None and (not goes_on_if or "test_command" in (left.type, left.children[-1].type)):
            self._either([[right], []])
            return None
        if result is None or result == goes_on_if:
            second = self._each([right])
            return None if result is None else second
        return result

    def on_subshell(self, node: Node) -> None:
        known = len(self.run.promises)
        replace(self, variables=dict(self.variables))._each(node.named_children)
        for promise in self.run.promises[known:]:
            promise.loss = "subshell"

    def on_redirected_statement(self, node: Node) -> bool | None:
        body = node.child_by_field_name("body")
        for redirect in node.named_children:
            document = next((part for part in redirect.children if part.type == "heredoc_body"), None)
            if document:
                is_literal = any(
                    p.type == "heredoc_start" and self.code.of(p).chars[0] in "'\"\\" for p in redirect.children
                )
                self.stdin = self.code.of(document) if is_literal else self.quoted(document)
            elif redirect.type == "herestring_redirect":
                self.deliver([self.word(part) for part in redirect.named_children], {})
        if (
            body
            and body.type == "command"
            and (self.stdin or re.search(r"[^0-9]>+\s*[^&\s]", self.code.of(node).chars))
        ):
            first = body.child_by_field_name("name")
            if first and self.code.of(first).chars in ("echo", "cat", "printf"):  # It writes a file for later.
                self.deliver([*map(self.word, body.named_children), self.stdin or Text()], {})
        target = re.match(r"cat\b[^\n]*?>\s*\S*?([\w.-]+\.py)\b", self.code.of(node).chars) if self.stdin else None
        if target and self.stdin and (program := self.atlas.python(self.stdin)):
            self.run.trace.written_files[target[1]] = program
        result = self.statement(body) if body else None
        self.stdin = None
        return result

    def _either(self, arms: list[list[Node]]) -> None:
        """Runs each arm from the same state, and keeps what they agree on."""
        start, ends = self.variables, []
        for arm in arms:
            self.variables, self.ended = dict(start), False
            self._each(arm)
            if not self.ended:
                ends.append(self.variables)
        self.variables, self.ended = ends[0] if ends else start, not ends
        for name in {name for end in ends[1:] for name in (*end, *ends[0]) if end.get(name) is not ends[0].get(name)}:
            versions = [end[name] for end in ends if name in end]
            texts = [version.text.chars for version in versions]
            items = versions[0].items
            if len(versions) < len(ends) or len({tuple(item.chars for item in v.items) for v in versions}) > 1:
                shared = _shared_words(texts) if len(versions) == len(ends) else 0
                origins = [origin for version in versions for origin in version.text.origins[shared : shared + 1]]
                items = (versions[0].text[:shared] + join(map(self.atlas.unknown, origins or [-1]))[:1],)
                self.deliver([version.text for version in versions] if not NOTABLE.match(name) else [], {})
            self.variables[name] = Variable(items, any(version.exported for version in versions))

    def on_if_statement(self, node: Node) -> None:
        then = next((child for child in node.children if child.type == "then"), None)
        if then is None:
            return
        result = self._each([child for child in node.named_children if child.start_byte < then.start_byte])
        rest = [child for child in node.named_children if child.start_byte > then.start_byte]
        body = [child for child in rest if child.type not in ("elif_clause", "else_clause")]
        following = node.next_named_sibling if node.type == "elif_clause" else next(iter(rest[len(body) :]), None)
        while following and following.type == "comment":
            following = following.next_named_sibling
        arms = [body, [following] if following else []]
        self._either(arms if result is None else [arms[not result]])

    on_elif_clause = on_if_statement

    def on_else_clause(self, node: Node) -> None:
        self._each(node.named_children)

    def on_case_statement(self, node: Node) -> None:
        self.word(node.child_by_field_name("value"))
        self._either([item.named_children for item in node.named_children if item.type == "case_item"] + [[]])

    def on_while_statement(self, node: Node) -> None:
        self._each(node.children_by_field_name("condition"))
        self._vague_loop(node)

    def _vague_loop(self, node: Node) -> None:
        body = node.child_by_field_name("body")
        self._either([[body] if body else [], []])

    def on_for_statement(self, node: Node) -> None:
        items = [word for child in node.children_by_field_name("value") for word in self.words(child)]
        variable = node.child_by_field_name("variable")
        known = bool(items) and all(item.is_plain and "*" not in item.chars for item in items)
        self._loop(node, self.code.of(variable).chars if variable else "", items if known else None)

    def on_c_style_for_statement(self, node: Node) -> None:
        head = self.code.of(node).chars.replace(" ", "")[:200]
        match = re.match(r"for\(\((\w+)=(\d{1,4});\$?\1<(=?)([^;]+);(?:\1\+\+|\+\+\1)\)\)", head)
        end = self.atlas.number(self.arithmetic(match[4], -1)) if match else None
        numbers = range(int(match[2]), end + len(match[3]))[:MAX_ROUNDS] if match and end is not None else None
        name = re.match(r"for\(\((\w*)", head)
        self._loop(node, name[1] if name else "", None if numbers is None else [made(str(n)) for n in numbers])

    def _loop(self, node: Node, name: str, items: list[Text] | None) -> None:
        body = node.child_by_field_name("body")
        if items is None or body is None or self.run.commands > MAX_COMMANDS // 4:
            self._store(name, (self.atlas.unknown(),))
            self._vague_loop(node)
            return
        for item in items[:MAX_ROUNDS]:
            self._store(name, (made(item.chars),))  # Without an origin, so that its use is what gets shown.
            self.statement(body)
            self.ended = False

    def on_function_definition(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name and body:
            self.functions[self.code.of(name).chars] = (self.code, body)

    def _store(self, name: str, items: tuple[Text, ...], export: bool = False) -> None:
        old = self.variables.get(name)
        if sum(len(item.chars) for item in items) > MAX_TEXT:
            items = (self.atlas.unknown(),)
        self.variables[name] = Variable(items, export or self.export_all or (old is not None and old.exported))

    def on_variable_assignment(self, node: Node, export: bool = False) -> None:
        target, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        name = self.code.of(target) if target else Text()
        old = self.variables.get(name.chars)
        appends = any(child.type == "+=" for child in node.children)
        if not _NAME.fullmatch(name.chars):
            self._store(name.chars.partition("[")[0], (self.atlas.unknown(),))
        elif value and value.type == "array":
            items = [word for child in value.named_children if child.type != "comment" for word in self.words(child)]
            self._store(name.chars, (*(old.items if old and appends else ()), *items))
        else:
            self._assign(name, (old.text if old and appends else Text()) + self.word(value), export)

    def _assign(self, name: Text, value: Text, export: bool) -> None:
        self._store(name.chars, (value,), export)
        if NOTABLE.match(name.chars):
            self.run.promise(name, value, self.tasks).exported = self.variables[name.chars].exported

    def on_declaration_command(self, node: Node) -> None:
        children = node.named_children
        texts = [self.code.of(child).chars for child in children]
        export = node.children[0].type == "export" or any(re.fullmatch(r"-\w*x\w*", text) for text in texts)
        if texts[1:2] and texts[1].startswith("="):
            self._spaced([self.code.of(child) for child in children])
            return
        for child, text in zip(children, texts, strict=True):
            if child.type == "variable_assignment":
                self.on_variable_assignment(child, export)
                self._note_stray(child, [self.code.of(other) for other in children[children.index(child) + 1 :]])
            elif child.type == "variable_name":
                old = self.variables.get(text)
                self._store(text, old.items if old and export else (self.atlas.unknown(),), export)
            elif not text.startswith("-"):
                for word in self.words(child):
                    name, equals, _ = word.chars.partition("=")
                    if equals and _NAME.fullmatch(name):
                        self._assign(word[: len(name)], word[len(name) + 1 :], export)
                    elif not word.is_plain:  # `export $(...)` may export anything.
                        self.variables = {name: replace(old, exported=True) for name, old in self.variables.items()}

    def _spaced(self, words: list[Text]) -> None:
        value = join(words[1:3]).without("^=").without("[\"']")
        if NOTABLE.match(words[0].chars):
            self.run.promise(words[0], value, self.tasks, "spaced")

    def _note_stray(self, assignment: Node, following: list[Text]) -> bool:
        is_mask = self.code.of(assignment).chars.startswith(f"{MASK}=")
        strays = []
        while is_mask and following and re.fullmatch(r"[0-9,]+", following[0].chars):
            strays.append(following.pop(0).chars)
        if strays:
            self.run.trace.shell_writes[-1].stray_word = " ".join(strays)
            self.run.promises[-1].kept = True
            self.variables.pop(MASK, None)
        return bool(strays)

    def on_unset_command(self, node: Node) -> None:
        for child in node.named_children:
            name = self.code.of(child).chars
            self.variables[name] = Variable(())
            for promise in self.run.promises:
                promise.kept |= promise.write.name == name

    def on_command(self, node: Node) -> None:
        read_before = set(self.names_read)
        parts = [child for child in node.named_children if not child.type.endswith("_redirect")]
        words = [word for child in parts if child.type != "variable_assignment" for word in self.words(child)]
        name = words[0].chars if words else ""
        if name in ("echo", "printf"):  # Printing a variable does not make it the script's own.
            self.names_read.intersection_update(read_before)
        prefixes = [child for child in parts if child.type == "variable_assignment"]
        outer, known = self.variables, len(self.run.promises)
        self.variables = dict(outer) if prefixes else outer
        for prefix in prefixes:
            self.on_variable_assignment(prefix, export=True)
        if prefixes and self._note_stray(prefixes[-1], words):
            name = words[0].chars if words else ""
        for promise in self.run.promises[known:]:
            promise.loss = "other-command"
            promise.kept |= name not in BYSTANDERS or name in ("source", ".", "nvidia-smi", "printenv")
        if words[1:2] and words[1].chars.startswith("="):
            self._spaced(words)
        elif not self._builtin(name, words[1:]):
            env = {
                key: variable.text for key, variable in self.variables.items() if variable.exported and variable.items
            }
            self.execute(words, env, self.tasks, self.stdin)
            self.ended = name == "exec" and len(words) > 1
        if prefixes and words:
            self.variables = outer

    def _builtin(self, name: str, rest: list[Text]) -> bool:
        flags = [word.chars for word in rest]
        if name in self.functions and self.level < MAX_NESTED_SHELLS:
            code, body = self.functions[name]
            self._inline(code, body, rest)
        elif name in ("exit", "return", "continue", "break"):
            self.ended = True
        elif name == "set":
            if "allexport" in flags or any(re.fullmatch(r"[-+][a-z]*a[a-z]*", flag) for flag in flags):
                self.export_all = flags[0].startswith("-")
        elif name == "shift":
            self.arguments = self.arguments[1:] if self.arguments and not rest else None
            self.inherited = {key: value for key, value in self.inherited.items() if not key.isdecimal()}
        elif name == "cd":
            self.folder = os.path.join(self.folder, flags[0]) if flags and rest[0].is_plain else self.folder
        elif name in ("read", "mapfile", "readarray", "let", "getopts"):
            for variable in _NAME.findall(" ".join(flags)):
                self._store(variable, (self.atlas.unknown(),))
        elif name == "eval" or (name in ("source", ".") and rest):
            text = join(rest, " ") if name == "eval" else self.load(rest[0])
            if text is not None and self.level < MAX_NESTED_SHELLS:
                code = Code(text)
                self._inline(code, code.tree.root_node, self.arguments)
            elif not re.search(r"activate|conda|bashrc|profile|modules", flags[0] if flags else ""):
                self.deliver([], dict.fromkeys(self.variables, Text()))  # It may export or use any of them.
        else:
            return False
        return True

    def _inline(self, code: Code, body: Node, arguments: list[Text] | None) -> None:
        saved = self.code, self.arguments, self.level
        self.code, self.arguments, self.level = code, arguments, self.level + 1
        self.statement(body)
        self.code, self.arguments, self.level = saved
        self.ended = False

    def load(self, word: Text) -> Text | None:
        """A script that lies beside this one. A folder that is not known is taken to be this script's."""
        own = os.path.dirname(self.run.trace.source.path)
        relative = word.chars if word.is_plain else re.sub("^[^/]*/", "", word.chars)
        for path in (os.path.join(self.folder, relative), os.path.join(own, self.folder, relative)):
            if relative.endswith((".sh", ".env", ".bash", ".sbatch")) and not os.path.isabs(relative):
                try:
                    source = read_source(os.path.normpath(path), "shell")
                except Refusal:
                    continue
                self.run.trace.sources[source.path] = source
                return self.atlas.file(source) if len(source.text) < 10 * MAX_TEXT else None
        return None

    def nested(self, code: Text, env: dict[str, Text], tasks: slurm.Tasks, arguments: list[Text] | None) -> None:
        if self.level >= MAX_NESTED_SHELLS or not code.chars.strip():
            return
        if not code.is_plain and len(code.chars.split()) == 1:
            self.deliver([], env)
        known, parsed = len(self.run.promises), Code(code)
        variables = {name: Variable((text,), True) for name, text in env.items()}
        shell = replace(self, code=parsed, variables=variables, arguments=arguments, tasks=tasks, export_all=False)
        shell.level, shell.stdin, shell.on_every_node = self.level + 1, None, tasks.by in ("srun", "mpirun")
        shell.statement(parsed.tree.root_node)
        for promise in self.run.promises[known:]:
            promise.loss = "subshell" if promise.write.job_site is None else promise.loss


def _shared_words(texts: list[str]) -> int:
    """The length of the whole words that all the texts begin with."""
    first, last = min(texts), max(texts)
    same = next((at for at, pair in enumerate(zip(first, last, strict=False)) if pair[0] != pair[1]), len(first))
    return first.rfind(" ", 0, same) + 1
