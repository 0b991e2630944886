"""Rewriting the source, for tree-sitter's eyes only, wherever it would read Ruby wrongly.

A disguise keeps the length of what it covers, so nodes still take their text from the true source, and one that falls
inside a string does no harm.
"""

import re
from bisect import bisect_right

from refjit.model.syntax.scopes import Scope
from refjit.model.syntax.source import Source
from refjit.model.syntax.tree import Node, read_tree
from refjit.model.syntax.validity import KEYWORD

Words = dict[int, bool]  # by where it ends, whether a name is a local rather than a method

_NAME = rb"(?<![\w\x80-\xff@$])[A-Za-z_\x80-\xff][\w\x80-\xff]*+"
# A space, and an operator that could instead begin an argument.
_OPERATOR_OR_ARGUMENT = rb"[ \t]++(?=\[|(?>\*\*|<<|[-+*&/%?:])(?![\s=]))(?!->|&[&.]|::)"
_AMBIGUOUS_NAME = re.compile(rb"(%s[?!]?)%s" % (_NAME, _OPERATOR_OR_ARGUMENT))
_NEVER_A_METHOD = re.compile(
    rb"(?<![\w\x80-\xff#:@$?])(?<! <<)((?:@@?|\$)[\w\x80-\xff]++|(?<![^.]\.)(?:self|nil|true|false))%s"
    % _OPERATOR_OR_ARGUMENT
)
# With no space before them these are binary, so each is shown as an operator that is nothing else.
_TOUCHING_OPERATOR = re.compile(rb"((?:\.|[@$]|(?<![\w\x80-\xff%]))[\w\x80-\xff]++[?!]?)(<<|%|&(?![&.]))")
_ONLY_BINARY = {b"<<": b">>", b"%": b"*", b"&": b"^"}
_LOOKS_DECLARED = re.compile(rb"(?<![^.]\.)(%s)[ \t]*+(?:[-+*|&]{0,2}=(?![=~>])|[,|):](?![\w:|])|in\b)" % _NAME)
_PLUS = re.compile(rb"[ \t]+(\+)(\d?)")
_STILL_BINARY = re.compile(rb"[ \t]+(?:\?[\w\x80-\xff]{2}|<<(?![-~]?[\w\x80-\xff\"'`]))")
_LAMBDA_LOCALS = re.compile(rb"->[ \t]*\(([^();\n]{0,400});")
_SPACED_AMPERSAND = re.compile(rb"[(,]\s*+(&[ \t]+)")
_BLOCK_LIKE_A_HASH = re.compile(rb"(%s[?!]?)[ \t]+\{(?=\s*+[^|#][^\n]{0,200}=>)(\s)" % _NAME)
_FOREIGN_INITIAL = re.compile(rb"(?<![\w\x80-\xff?])[\xc0-\xff][\x80-\xbf]+")
_LEADING_OPERATOR = re.compile(rb"^[ \t]*+(&&|\|\||(?:and|or)(?![\w\x80-\xff?!:]))", re.MULTILINE)
_COMMAND_DEF = re.compile(
    rb"\b(def[ \t]+[^\s(;]++(?:[ \t]*\((?:[^()]|\([^()]{0,99}\)){0,400}+\)[ \t]*|[ \t]+))=\s*"
    rb"[\w\x80-\xff@$](?:[\w\x80-\xff.:?!]|&\.|\([^()\n]{0,99}\)){0,100}+[ \t]+"
    rb"(?!(?:if|unless|while|until|rescue|and|or|do|in|end|then|else)\b)"
    rb"(?:[\w\x80-\xff@$\"'(\[~]|![^=~]|(?:\*\*|<<|[-+*&%:])[^\s=*&<])"
)
_KINDS_BY_SIGIL = {"@@": "class_variable", "@": "instance_variable", "$": "global_variable"}


class Disguises:
    def __init__(self, source: Source) -> None:
        self._true = source.data
        self._names = [match.span(1) for match in _AMBIGUOUS_NAME.finditer(source.data)]
        self._plain = data = bytearray(source.data)
        for match in _NEVER_A_METHOD.finditer(source.data):
            _as_number(data, *match.span(1))
        for match in _TOUCHING_OPERATOR.finditer(source.data):
            if not KEYWORD.fullmatch(match[1].decode()) or match[1] in (b"self", b"nil", b"true", b"false", b"end"):
                data[match.start(2) : match.end(2)] = _ONLY_BINARY[match[2]]
        for match in _LAMBDA_LOCALS.finditer(source.data):
            data[match.end(1)] = ord("," if match[1].strip() else " ")
        for match in _SPACED_AMPERSAND.finditer(source.data):
            data[match.start(1) : match.end(1)] = match[1][::-1]
        for match in _BLOCK_LIKE_A_HASH.finditer(source.data):
            if not KEYWORD.fullmatch(match[1].decode()):
                data[match.start(2)] = ord(";")
        for match in _FOREIGN_INITIAL.finditer(source.data):
            if match[0].decode().istitle():  # it begins a constant
                data[match.start() : match.end()] = b"A" * len(match[0])
        if _LEADING_OPERATOR.search(source.data):
            _join_lines(source, data)

    def guess(self, scope: Scope) -> Words:
        """Which of the ambiguous names are locals, going by the look of the text alone."""
        declared = {name.decode() for name in _LOOKS_DECLARED.findall(self._true)} if self._names else set()
        names = {end: self._true[start:end].decode() for start, end in self._names if self._true[start - 1] != ord(".")}
        return {
            end: True
            for end, name in names.items()
            if (name in declared or scope.find(name)) and not (name[0].isupper() or KEYWORD.fullmatch(name))
        }

    def apply(self, words: Words) -> bytes:
        """Makes `x -1` a subtraction if `x` is a local, and `f +1` a call if `f` is not."""
        data = self._plain.copy()
        for start, end in self._names:
            if words.get(end):
                _as_number(data, start, end)
            elif end in words and (plus := _PLUS.match(self._true, end)):
                data[plus.start(1)] = ord(" " if plus[2] else "~")  # `~` is never binary
        return bytes(data)

    def commands(self, words: Words) -> set[int]:
        """The ends of the names after which Ruby reads an argument."""
        return {end for _, end in self._names if words.get(end) is False and not _STILL_BINARY.match(self._true, end)}


def _as_number(data: bytearray, start: int, end: int) -> None:
    """A number takes no arguments."""
    data[start:end] = b"1" * (end - start)


def true_kind(number: Node) -> str:
    """What an integer node is, under its disguise if it has one."""
    text = number.text
    if text[:1].isdigit():
        return "integer"
    if text in ("self", "nil", "true", "false"):
        return text
    return next((kind for sigil, kind in _KINDS_BY_SIGIL.items() if text.startswith(sigil)), "identifier")


def command_definitions(source: Source) -> dict[int, int]:
    """Where the heads of methods such as `def f(x) = puts x` start and end.

    tree-sitter allows no command as such a body, but does allow one to be assigned: so the head is shown as a variable.
    """
    return dict(match.span(1) for match in _COMMAND_DEF.finditer(source.data))


def _join_lines(source: Source, data: bytearray) -> None:
    """A line that starts with `&&`, `||`, `and` or `or` continues the one before it."""
    asides: list[Node] = []

    def note(node: Node) -> Node:
        asides.extend([node] if node.kind in ("comment", "heredoc_body") else [])
        return node

    read_tree(source, bytes(data), 0, note)
    comments = {node.end: node.start for node in asides if node.kind == "comment"}
    asides.sort(key=lambda node: node.start)
    for match in _LEADING_OPERATOR.finditer(source.data):
        start = end = match.start(1)
        before = bisect_right(asides, end, key=lambda node: node.start)
        if before and asides[before - 1].end > end:
            continue
        while start and (start in comments or source.data[start - 1] in b" \t\n"):
            start = comments.get(start, start - 1)
        data[start:end] = b" " * (end - start)
