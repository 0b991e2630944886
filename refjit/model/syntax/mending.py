"""Parsing: tree-sitter's reading of the source, mended where Ruby reads otherwise.

tree-sitter does not know which names are locals, so it cannot tell `x -1`, a subtraction, from `f -1`, a call. It is
therefore shown a copy of the source in which each such place wears a disguise that can be read in one way only. A
disguise keeps the length, so nodes still take their text from the true source. Which disguise is right depends on the
scopes, which depend on the parse: we guess, parse, and guess again until the scopes bear the guess out.
"""

import re
from collections.abc import Callable

from refjit.model.errors import BadInput, Unsupported
from refjit.model.syntax.reshaping import reshape
from refjit.model.syntax.scopes import Resolver, Scope
from refjit.model.syntax.source import Source
from refjit.model.syntax.tree import Node, read_tree
from refjit.model.syntax.validity import KEYWORDS, check

_MAX_ROUNDS = 8

_NAME = rb"(?<![\w\x80-\xff@$])[A-Za-z_\x80-\xff][\w\x80-\xff]*+"
# A name, a space, and an operator that could instead begin an argument.
_AMBIGUOUS = re.compile(
    rb"(%s[?!]?)[ \t]+(?=\[|(?:\*\*|<<|[-+*&/%%?:])(?![\s=]))(?!->|\*\*[\s=]|&&|::)" % _NAME,
)
_LOOKS_DECLARED = re.compile(rb"(?<![^.]\.)(%s)[ \t]*(?:[-+*|&]*=(?![=~>])|[,|):](?![\w:|])|in\b)" % _NAME)
# tree-sitter allows no command as the body of an endless `def`, but does allow one to be assigned.
_COMMAND_DEF = re.compile(
    rb"\b(def[ \t]+[^\s(;]++(?:[ \t]*\((?:[^()\n]|\([^()\n]*\)){0,400}+\)[ \t]*|[ \t]+))=\s*"
    rb"[\w\x80-\xff@$](?:[\w\x80-\xff.:?!]|&\.|\([^()\n]*\)){0,100}+[ \t]+"
    rb"(?!(?:if|unless|while|until|rescue|and|or|do|in|end|then|else)\b)"
    rb"(?:[\w\x80-\xff@$\"'(\[~]|![^=~]|(?:\*\*|<<|[-+*&%:])[^\s=*&<])"
)
_LAMBDA_LOCALS = re.compile(rb"->[ \t]*\(([^();\n]{0,400});")

Words = dict[int, bool]  # by where it ends, whether a name is a local


def parse(source: Source, new_scope: Callable[[], Scope]) -> Node:
    """The tree, with its names resolved."""
    source.check()
    sites = [match.span(1) for match in _AMBIGUOUS.finditer(source.data)]
    guess = _first_guess(source, sites, new_scope())
    try:
        root = _settle(source, sites, guess, new_scope)
    except BadInput:
        if not any(guess.values()):
            raise
        root = _settle(source, sites, {}, new_scope)
    check(root)
    return root


def _first_guess(source: Source, sites: list[tuple[int, int]], scope: Scope) -> Words:
    declared = {name.decode() for name in _LOOKS_DECLARED.findall(source.data)} - KEYWORDS if sites else set()
    names = {end: source.data[start:end].decode() for start, end in sites if source.data[start - 1] != ord(".")}
    return {
        end: True for end, name in names.items() if not name[0].isupper() and (name in declared or scope.find(name))
    }


def _settle(source: Source, sites: list[tuple[int, int]], words: Words, new_scope: Callable[[], Scope]) -> Node:
    heads = dict(match.span(1) for match in _COMMAND_DEF.finditer(source.data))
    data = _disguise(source, sites, words)
    for _ in range(_MAX_ROUNDS):
        reading = _Reading(source, data, heads)
        names = Resolver(reading.root, new_scope())
        better = _disguise(source, sites, names.words)
        if better == data and reading.heads_found == heads:
            if errors := reading.errors + names.errors:
                raise errors[0]
            return reading.root
        data, heads = better, reading.heads_found
    if reading.errors:
        raise reading.errors[0]
    raise Unsupported("spacing around operators that is too ambiguous to read", source.position(0))


def _disguise(source: Source, sites: list[tuple[int, int]], words: Words) -> bytes:
    data = bytearray(source.data)
    for start, end in sites:
        if words.get(end):
            data[start:end] = b"1" * (end - start)  # a number takes no arguments
        elif end in words and (plus := re.compile(rb"[ \t]+(\+)(\d?)").match(source.data, end)):
            data[plus.start(1)] = ord(" " if plus[2] else "~")  # `~` is never binary
    for match in _LAMBDA_LOCALS.finditer(source.data):
        data[match.end(1)] = ord("," if match[1].strip() else " ")
    return bytes(data)


class _Reading:
    """One parse of the disguised source, with the disguises taken off."""

    def __init__(self, source: Source, data: bytes, heads: dict[int, int]) -> None:
        self.errors: list[BadInput] = []
        self.heads_found: dict[int, int] = {}
        self._source = source
        self._data = data
        self._heads = heads  # of endless methods, from start to end, each disguised as a variable
        self._heredocs: list[Node] = []
        self._bodies: list[Node] = []
        shown = bytearray(data)
        for start, end in heads.items():
            shown[start:end] = b"_" * (end - start)
        self.root = self._read(bytes(shown), 0)
        self._join_heredocs()

    def _read(self, data: bytes, base: int) -> Node:
        root, error = read_tree(self._source, data, base, self._finish)
        self.errors += [error] if error else []
        return root

    def _finish(self, node: Node) -> Node:
        if self._bodies:
            node.children = [child for child in node.children if child.kind != "heredoc_body"]
        match node.kind:
            case "integer" if not node.text[:1].isdigit():
                node.kind = "identifier"
            case "heredoc_beginning":
                self._heredocs.append(node)
            case "heredoc_body":
                self._bodies.append(node)
            case "assignment" if self._heads.get(node.start) == node.children[0].end:
                return self._endless_method(node)
            case "lambda_parameters" if (semicolon := self._source.data.find(b";", node.start, node.end)) >= 0:
                for child in node.children:
                    child.role = "locals" if child.start > semicolon else child.role
        try:
            return reshape(node)
        except BadInput as error:
            self.errors.append(error)
            return node

    def _endless_method(self, assignment: Node) -> Node:
        head, body = assignment.children[0], assignment.children[-1]
        parsed = self._read(self._data[head.start : head.end] + b"=()", head.start).children
        if len(parsed) != 1 or parsed[0].get("body") is None:
            return assignment
        self.heads_found[head.start] = head.end
        method = parsed[0]
        method.role, method.end, body.role = assignment.role, body.end, "body"
        method.children[-1] = body
        return method

    def _join_heredocs(self) -> None:
        """tree-sitter leaves each body where it stands, lines after the expression that it belongs to."""
        for index, (opening, body) in enumerate(zip(self._heredocs, self._bodies, strict=False)):
            if index and opening.start > self._bodies[index - 1].start and opening.start < self._bodies[index - 1].end:
                raise opening.unsupported("a heredoc inside a heredoc")
            opening.children = [body]
        if len(self._heredocs) > len(self._bodies):
            self.errors.append(self._heredocs[-1].error("unterminated heredoc"))
