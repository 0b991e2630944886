"""What the text of a number or a string literal means."""

import re
from collections.abc import Iterator

from refjit.model.syntax.tree import Node

Part = str | Node  # plain text, or an interpolation

_INTEGER = re.compile(
    r"0x(?P<b16>[\da-f]+(_[\da-f]+)*)|0b(?P<b2>[01]+(_[01]+)*)|0[o_]?(?P<b8>[0-7]+(_[0-7]+)*)"
    r"|(0d|(?=[1-9]|0$))(?P<b10>\d+(_\d+)*)",
    re.IGNORECASE,
)
_FLOAT = re.compile(r"(0|[1-9]\d*(_\d+)*)(\.\d+(_\d+)*)?([eE][-+]?\d+(_\d+)*)?")
_ESCAPE = re.compile(
    rb"\\(?:(?P<octal>[0-7]{1,3})|x(?P<hex>[\da-fA-F]{1,2})|u(?P<point>[\da-fA-F]{4})"
    rb"|u\{(?P<points>\s*(?:[\da-fA-F]{1,6}\b\s*)*)\}|(?:c|C-)(?P<control>[ -\[\]-~])|(?P<other>.))",
    re.DOTALL,
)
_NAMED_ESCAPES = dict(zip(b"abefnrstv", b"\a\b\x1b\f\n\r \t\v", strict=True))
_OPENING = re.compile(rb":?[\"']|%[a-zA-Z]?.", re.DOTALL)
_TAB = 8


def number(node: Node) -> int | float:
    text = node.text.lstrip("+-")
    sign = -1 if node.text.startswith("-") else 1
    if node.kind == "float" and _FLOAT.fullmatch(text):
        return sign * float(text)
    if match := _INTEGER.fullmatch(text):
        group = next(name for name, digits in match.groupdict().items() if digits)
        return sign * _integer(match[group].replace("_", ""), int(group[1:]))
    raise node.error("malformed number")


def _integer(digits: str, base: int) -> int:
    """By halves, since Python declines long decimal strings."""
    half = len(digits) // 2
    if half < 300:
        return int(digits, base)
    scale: int = base**half
    return _integer(digits[:-half], base) * scale + _integer(digits[-half:], base)


def string_parts(node: Node) -> list[Part]:
    """Of a string, a quoted symbol, a character or a heredoc. Text and interpolations alternate, text first."""
    match node.kind:
        case "chained_string":
            parts: list[Part] = [""]
            for child in node.children:
                first, *rest = string_parts(child)
                parts[-1:] = [f"{parts[-1]}{first}", *rest]
            return parts
        case "character":
            return [_unescape(node, node.source.data[node.start + 1 : node.end])]
        case "heredoc_beginning":
            return _heredoc(node)
    opening = _OPENING.match(node.source.data, node.start)
    assert opening is not None
    pieces = _pieces(node, opening.end(), node.end - 1)
    if opening[0] in (b"'", b":'") or opening[0][:-1] in (b"%q", b"%s"):
        return [_unquote(node.source.data[opening.end() : node.end - 1], opening[0][-1:] + _closer(node))]
    return [_unescape(node, piece) if isinstance(piece, bytes) else piece for piece in pieces]


def words(node: Node) -> list[list[Part]]:
    """Of `%w`, `%i`, `%W` or `%I`."""
    data = node.source.data
    if data[node.start + 1] in b"wi":
        quotes = data[node.start + 2 : node.start + 3] + _closer(node) + b" \t\n\r\f\v"
        found = re.findall(rb"(?:\\.|\S)+", data[node.start + 3 : node.end - 1], re.DOTALL)
        return [[_unquote(word, quotes)] for word in found]
    return [
        [
            _unescape(word, piece, b"\n") if isinstance(piece, bytes) else piece
            for piece in _pieces(word, word.start, word.end)
        ]
        for word in node.children
    ]


def _closer(node: Node) -> bytes:
    return node.source.data[node.end - 1 : node.end]


def _pieces(node: Node, start: int, end: int) -> Iterator[bytes | Node]:
    for child in node.children:
        if child.kind == "interpolation":
            yield node.source.data[start : child.start]
            yield child
            start = child.end
    yield node.source.data[start:end]


def _unquote(raw: bytes, quotes: bytes) -> str:
    return re.sub(rb"\\([\\%s])" % re.escape(quotes), rb"\1", raw).decode()


def _unescape(node: Node, raw: bytes, escaped_newline: bytes = b"") -> str:
    def meaning(escape: re.Match[bytes]) -> bytes:
        text = escape[escape.lastgroup or 0]
        match escape.lastgroup:
            case "octal" | "hex":
                return bytes([int(text, 8 if escape.lastgroup == "octal" else 16) & 0xFF])
            case "point" | "points":
                try:
                    return "".join(chr(int(point, 16)) for point in text.split()).encode()
                except ValueError:
                    raise node.error("invalid Unicode code point") from None
            case "control":
                return b"\x7f" if text == b"?" else bytes([text[0] & 0x1F])
        if text in b"xu":
            raise node.error(f"invalid \\{text.decode()} escape")
        if text in b"cCM":
            raise node.unsupported("meta and nested control escapes")
        return escaped_newline if text == b"\n" else bytes([_NAMED_ESCAPES.get(text[0], text[0])])

    try:
        return _ESCAPE.sub(meaning, raw).decode()
    except UnicodeDecodeError:
        raise node.unsupported("a string that is not valid UTF-8") from None


def _heredoc(node: Node) -> list[Part]:
    body, data = node.children[0], node.source.data
    flag = node.text[2] if node.text[2] in "~-" else ""
    quoted = node.text[2 + len(flag) :]
    if quoted.startswith("`"):
        raise node.unsupported("shell commands")
    start = data.index(b"\n", body.start) + 1
    end = data.rfind(b"\n", 0, body.end) + 1
    last_line = data[end : body.end].decode()
    if end < start or (last_line.lstrip(" \t") if flag else last_line) != quoted.strip("'\""):
        raise node.error("unterminated heredoc")
    raw = quoted.startswith("'")
    pieces: list[bytes | Node] = [data[start:end]] if raw else list(_pieces(body, start, end))
    if flag == "~":
        pieces = _dedent(pieces, raw)
    return [piece if isinstance(piece, Node) else piece.decode() if raw else _unescape(node, piece) for piece in pieces]


def _dedent(pieces: list[bytes | Node], raw: bool) -> list[bytes | Node]:
    """Takes the least indentation off every line. A line of nothing but blanks has no say in it."""
    hole = b"\xff"  # stands for an interpolation: UTF-8 has no such byte
    text = b"".join(piece if isinstance(piece, bytes) else hole for piece in pieces)
    lines = re.findall(rb".*\n" if raw else rb"(?:\\[\s\S]|.)*+\n", text)
    indents = [line[: len(line) - len(line.lstrip(b" \t"))] for line in lines if line.strip(b" \t") != b"\n"]
    least = min((len(indent.expandtabs(_TAB)) for indent in indents), default=0)
    texts = iter(b"".join(_outdent(line, least) for line in lines).split(hole))
    return [next(texts) if isinstance(piece, bytes) else piece for piece in pieces]


def _outdent(line: bytes, columns: int) -> bytes:
    width = 0
    for index, byte in enumerate(line):
        width = (width // _TAB + 1) * _TAB if byte == ord("\t") else width + 1
        if byte not in b" \t" or width > columns:
            return line[index:]
    return line
