"""String methods that make one text from another. Most come as a pair, such as `upcase` and `upcase!`."""

import re
import unicodedata
from collections.abc import Callable
from itertools import groupby

from refjit.model.core.coercion import (
    check_array_size,
    check_string_size,
    index_argument,
    string_argument,
    string_object,
)
from refjit.model.core.encodings import common_encoding, valid_text
from refjit.model.core.strings import rewrite
from refjit.model.errors import GuestError, Unsupported
from refjit.model.interpreter.arguments import arity_error
from refjit.model.objects.encodings import BINARY, US_ASCII, is_unicode, to_bytes, to_text
from refjit.model.objects.values import ABSENT, RString, Value
from refjit.model.objects.world import World
from refjit.model.registry import primitive

Transform = Callable[..., str]

_SPACE = "\0\t\n\v\f\r "


def _operand_texts(world: World, self: RString, arguments: tuple[Value, ...]) -> tuple[str, ...]:
    texts: list[str] = []
    for argument in arguments:
        if not isinstance(argument, RString):
            for selector in texts:
                _expand(selector)  # CRuby may reject an earlier selector before it sees this argument
        string = string_object(world, argument)
        if not string.is_ascii and string.encoding is not self.encoding:
            raise Unsupported("an argument in another encoding than the String's")
        texts.append(valid_text(string))
    return tuple(texts)


def _transform(
    *names: str, least: int = 0, most: int | None = 0, nil_if_same: bool = True
) -> Callable[[Transform], Transform]:
    """Defines `name` and `name!` from a function of the text and of the arguments, which must be Strings."""

    def register(transform: Transform) -> Transform:
        def apply(world: World, self: RString, arguments: tuple[Value, ...]) -> str:
            if most == 0 and arguments:
                raise Unsupported(f"String#{names[0]} with arguments")
            if len(arguments) < least or (most is not None and len(arguments) > most):
                raise arity_error(len(arguments), least, most)
            if None in arguments or (not self.text and not all(isinstance(each, RString) for each in arguments)):
                raise Unsupported(f"String#{names[0]} with an argument that CRuby may not look at")
            return transform(valid_text(self), *_operand_texts(world, self, arguments))

        @primitive(*(f"String#{name}" for name in names))
        def copy(world: World, self: RString, *arguments: Value) -> Value:
            return world.string(apply(world, self, arguments), self.encoding)

        @primitive(*(f"String#{name}!" for name in names))
        def in_place(world: World, self: RString, *arguments: Value) -> Value:
            if most == 1 and (least == 0 or len(arguments) == 1):  # an affix is read after the check for frozen
                world.modify(self)
            before, after = self.text, apply(world, self, arguments)
            if before == after and (self.frozen or names[0] in ("tr", "tr_s")):
                raise Unsupported(f"String#{names[0]}! that changes nothing")
            rewrite(world, self, after, self.encoding)
            return None if before == after and nil_if_same else self

        return transform

    return register


def _map_case(text: str, change: Callable[[str], str]) -> str:
    """Character by character, as CRuby does: no mapping depends on its neighbours."""
    if text.isascii():
        return change(text)
    for character in text:
        # Unicode has since given capitals to these four, and adds cased letters with most releases.
        if character in "ƛɤꟓꟕ" or unicodedata.category(character) in ("Cn", "Lt"):
            raise Unsupported(f"changing the case of U+{ord(character):04X}")
    return "".join(map(change, text))


@_transform("upcase")
def upcase(text: str) -> str:
    return _map_case(text, str.upper)


@_transform("downcase")
def downcase(text: str) -> str:
    return _map_case(text, str.lower)


@_transform("swapcase")
def swapcase(text: str) -> str:
    return _map_case(text, str.swapcase)


@_transform("capitalize")
def capitalize(text: str) -> str:
    if "\u1c90" <= text[:1] <= "\u1cbf":
        raise Unsupported("capitalizing a Georgian capital, which CRuby lowers")
    return _map_case(text[:1], str.title) + downcase(text[1:])


@_transform("reverse", nil_if_same=False)
def reverse(text: str) -> str:
    return text[::-1]


@_transform("strip")
def strip(text: str) -> str:
    return text.strip(_SPACE)


@_transform("lstrip")
def strip_left(text: str) -> str:
    return text.lstrip(_SPACE)


@_transform("rstrip")
def strip_right(text: str) -> str:
    return text.rstrip(_SPACE)


@_transform("chop")
def chop(text: str) -> str:
    return text[:-2] if text.endswith("\r\n") else text[:-1]


@_transform("chomp", most=1)
def chomp(text: str, ending: str = "\n") -> str:
    if ending == "\n":
        return chop(text) if text.endswith(("\n", "\r")) else text
    while not ending and text.endswith("\n"):
        text = chop(text)
    return text.removesuffix(ending)


_transform("delete_prefix", least=1, most=1)(str.removeprefix)
_transform("delete_suffix", least=1, most=1)(str.removesuffix)


@_transform("succ", "next", nil_if_same=False)
def successor(text: str) -> str:
    """Counts up the last run of letters and digits, carrying across single separators within one kind."""
    if not text.isascii() or "\x7f" in text:
        raise Unsupported("String#succ outside ASCII")
    characters = list(text)
    places = [index for index, character in enumerate(text) if character.isalnum()]
    if not places:
        return text and text[:-1] + chr(ord(text[-1]) + 1)
    last = places[-1]
    for place in reversed(places):
        if last - place > 1 and text[place].isdigit() != text[last].isdigit():
            break
        last = place
        if text[place] not in "9zZ":
            characters[place] = chr(ord(text[place]) + 1)
            return "".join(characters)
        characters[place] = "0aA"["9zZ".index(text[place])]
    characters.insert(last, "1aA"["9zZ".index(text[last])])
    return "".join(characters)


@primitive("String#__run_to")
def run_to(world: World, self: RString, limit: Value, exclusive: bool) -> Value:
    """What `upto` yields."""
    first, last = self.text, string_argument(world, limit)
    if not (first + last).isascii():
        raise Unsupported("String#upto outside ASCII")
    if len(first) == len(last) == 1:
        return world.array(
            world.string(chr(code), self.encoding) for code in range(ord(first), ord(last) + (not exclusive))
        )
    if all(re.fullmatch("0|[1-9][0-9]{0,17}", end) for end in (first, last)):
        numbers = range(int(first), int(last) + (not exclusive))
        check_array_size(8 * len(numbers))
        return world.array(world.string(str(number), US_ASCII) for number in numbers)
    if len(first) > len(last) or not (first + last).isalpha() or not first:
        raise Unsupported("String#upto between anything but single characters, numerals or words")
    texts, after = [], successor(last)
    while self.text <= last and first != after and len(first) <= len(last) and not (exclusive and first == last):
        texts.append(first)
        check_array_size(8 * len(texts))
        first = successor(first)
    return world.array(world.string(text, self.encoding) for text in texts)


def _expand(selector: str) -> str:
    """The characters that a selector such as `a-z_` lists."""
    if "\\" in selector:
        raise Unsupported("a backslash in a character selector")

    def run(match: re.Match[str]) -> str:
        if match[1] <= match[2] and not is_unicode(match[2]):
            return to_text(bytes(range(to_bytes(match[1])[0], to_bytes(match[2])[0] + 1)), BINARY)
        if match[1] > match[2] or match[1] < "\ud800" < match[2]:
            raise Unsupported(f"the character range {match[0]!r}")
        return "".join(map(chr, range(ord(match[1]), ord(match[2]) + 1)))

    return re.sub(r"(.)-(.)", run, selector, flags=re.DOTALL)


def _is_negated(selector: str) -> bool:
    return len(selector) > 1 and selector[0] == "^"


def _selected(text: str, selectors: tuple[str, ...]) -> set[str]:
    """The characters of the text that every selector admits."""
    chosen = set(text)
    for selector in selectors:
        chosen = chosen - set(_expand(selector[1:])) if _is_negated(selector) else chosen & set(_expand(selector))
    return chosen


@_transform("delete", most=None)
def delete(text: str, *selectors: str) -> str:
    if text and not selectors:
        raise arity_error(0, 1, None)
    return text and text.translate(dict.fromkeys(map(ord, _selected(text, selectors))))


@_transform("squeeze", most=None)
def squeeze(text: str, *selectors: str) -> str:
    chosen = _selected(text, selectors)
    return "".join(character if character in chosen else "".join(run) for character, run in groupby(text))


@_transform("tr", least=2, most=2)
def translate(text: str, source: str, target: str) -> str:
    if not text or not target:
        return delete(text, source)
    targets = _expand(target)
    if _is_negated(source):
        return text.translate(dict.fromkeys(map(ord, _selected(text, (source,))), targets[-1]))
    sources = _expand(source)
    return text.translate(str.maketrans(sources, targets.ljust(len(sources), targets[-1])[: len(sources)]))


@_transform("tr_s", least=2, most=2)
def translate_and_squeeze(text: str, source: str, target: str) -> str:
    """Only runs that the translation made are squeezed."""
    if not text or not target:
        return delete(text, source)
    chosen = _selected(text, (source,))
    runs = groupby(zip(text, translate(text, source, target), strict=True), lambda pair: (pair[0] in chosen, pair[1]))
    return "".join(new if translated else new * len(list(run)) for (translated, new), run in runs)


@primitive("String#count")
def count(world: World, self: RString, selector: Value, *others: Value) -> Value:
    chosen = _selected(valid_text(self), _operand_texts(world, self, (selector, *others)))
    return sum(map(self.text.count, chosen))


def _justification(name: str, left_share: Callable[[int], int]) -> None:
    @primitive(f"String#{name}")
    def justify(world: World, self: RString, width: Value, padding: Value = ABSENT) -> Value:
        size = index_argument(world, width)
        filler = world.string(" ") if padding is ABSENT else string_object(world, padding)
        encoding, pad = common_encoding(self, filler), valid_text(filler)
        if not pad:
            raise GuestError("ArgumentError", "zero width padding")
        check_string_size(size)
        spare = max(size - len(self.text), 0)
        fill, left = pad * (spare // len(pad) + 1), left_share(spare)
        return world.string(fill[:left] + self.text + fill[: spare - left], encoding if spare else self.encoding)


_justification("ljust", lambda spare: 0)
_justification("rjust", lambda spare: spare)
_justification("center", lambda spare: spare // 2)
