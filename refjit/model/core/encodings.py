"""Encoding, the rule by which Strings of two encodings meet, and the methods that set or depend on an encoding."""

from collections.abc import Iterable

from refjit.model.core.coercion import check_string_size, string_argument
from refjit.model.errors import GuestError, Unsupported
from refjit.model.interpreter.arguments import arity_error
from refjit.model.objects.encodings import (
    BINARY,
    US_ASCII,
    UTF_8,
    Encoding,
    encoding_named,
    rejoined,
    to_bytes,
    to_text,
)
from refjit.model.objects.frames import Block
from refjit.model.objects.interning import interned_name, name_encoding
from refjit.model.objects.values import FIXNUMS, RObject, RString, Symbol, Value
from refjit.model.objects.world import World
from refjit.model.registry import primitive


def define_encodings(world: World) -> None:
    cls = world.classes["Encoding"]
    for encoding in Encoding:
        world.set_ivar(world.globals, f"%{encoding.name}", instance := RObject(cls))
        world.set_ivar(instance, "@name", interned_name(world, encoding.value[0]))
        instance.frozen = True
        names = (name.replace("-", "_").replace(".", "_") for name in encoding.value if name[0].isalpha())
        cls.constants.update(dict.fromkeys(names, instance))


def _instance(world: World, encoding: Encoding) -> Value:
    return world.get_ivar(world.globals, f"%{encoding.name}")


def encoding_argument(world: World, value: Value) -> Encoding:
    """An Encoding, or its name."""
    for encoding in Encoding:
        if value is _instance(world, encoding):
            return encoding
    name = string_argument(world, value)
    if (named := encoding_named(name)) is None:
        raise Unsupported(f"the encoding {name[:40]!r}")
    return named


def known(encoding: Encoding | None) -> Encoding:
    if encoding is None:
        raise Unsupported("an answer that depends on the encoding of a message, an inspection or the like")
    return encoding


def incompatible(left: Encoding | None, right: Encoding | None) -> GuestError:
    return GuestError("Encoding::CompatibilityError", f"incompatible character encodings: {left} and {right}")


def common_encoding(left: RString, right: RString) -> Encoding | None:
    """That of the two together. ASCII text fits any."""
    if left.encoding is right.encoding or right.is_ascii:
        return left.encoding
    if left.is_ascii:
        return right.encoding
    raise incompatible(left.encoding, right.encoding)


def are_comparable(left: RString, right: RString) -> bool:
    return left.encoding is right.encoding or left.is_ascii or right.is_ascii


def valid_text(string: RString) -> str:
    """For the methods that each have their own way with an invalid byte."""
    if not string.is_valid:
        raise Unsupported(f"this method on a String that is not valid {string.encoding}")
    return string.text


def concatenation(world: World, strings: Iterable[RString], encoding: Encoding | None) -> RString:
    """`encoding` is that of the result for as long as it is ASCII."""
    texts, is_ascii = [], True
    for string in strings:
        texts.append(text := string.text)
        if not text.isascii():
            if not is_ascii and string.encoding is not encoding:
                raise incompatible(encoding, string.encoding)
            encoding, is_ascii = string.encoding, False
    check_string_size(sum(map(len, texts)))
    return world.string(rejoined("".join(texts), encoding), encoding)


def character(code: int, encoding: Encoding | None) -> str:
    if 0 <= code < 128:
        return chr(code)
    if code not in FIXNUMS:
        raise GuestError("RangeError", "bignum out of char range")
    if code < 0 or code >= (0x110000 if known(encoding) is UTF_8 else 256):
        raise GuestError("RangeError", f"{code} out of char range")
    if encoding is US_ASCII or 0xD800 <= code < 0xE000:
        raise GuestError("RangeError", f"invalid codepoint 0x{code:X} in {encoding}")
    return chr(code) if encoding is UTF_8 else to_text(bytes([code]), BINARY)


def character_for(world: World, code: int, encoding: Encoding | None) -> RString:
    """To go into a String of this encoding. A high byte turns US-ASCII into binary."""
    encoding = BINARY if encoding is US_ASCII and code >= 128 else encoding
    return world.string(character(code, encoding), encoding)


@primitive("Integer#chr")
def integer_character(world: World, self: int, *names: Value) -> Value:
    if not names or not 0 <= self < 1 << 32:
        return character_for(world, self, US_ASCII)
    if len(names) > 1:
        raise arity_error(len(names), 0, 1)
    encoding = encoding_argument(world, names[0])
    return world.string(character(self, encoding), encoding)


@primitive("String#encoding")
def string_encoding(world: World, self: RString) -> Value:
    return _instance(world, known(self.encoding))


@primitive("Symbol#encoding")
def symbol_encoding(world: World, self: Symbol) -> Value:
    return _instance(world, name_encoding(self.name))


@primitive("String#force_encoding")
def force_encoding(world: World, self: RString, name: Value) -> Value:
    world.modify(self)
    encoding = encoding_argument(world, name)
    self.assign(self.text if self.is_ascii else to_text(self.data, encoding), encoding)
    return self


@primitive("String#b")
def as_binary(world: World, self: RString) -> Value:
    return world.string(to_text(to_bytes(self.text), BINARY) if self.encoding is UTF_8 else self.text, BINARY)


@primitive("String#encode")
def encode(world: World, self: RString, *names: Value, keywords: bool, block: Block | None) -> Value:
    if keywords or len(names) != 1:
        raise Unsupported("String#encode in this form")
    encoding = encoding_argument(world, names[0])
    if encoding is not self.encoding and not self.is_ascii:
        raise Unsupported("transcoding text outside ASCII")
    return RString(self.cls.real, self.text, encoding)


@primitive("String#ascii_only?")
def is_ascii(world: World, self: RString) -> Value:
    return self.is_ascii


@primitive("String#valid_encoding?")
def is_valid(world: World, self: RString) -> Value:
    return self.is_valid


@primitive("Encoding#name", "Encoding#to_s")
def encoding_name(world: World, self: RObject) -> Value:
    return interned_name(world, encoding_argument(world, self).value[0])


@primitive("Encoding#inspect")
def inspect(world: World, self: RObject) -> Value:
    return world.string(f"#<Encoding:{encoding_argument(world, self)}>", US_ASCII)


@primitive("Encoding.find")
def find(world: World, self: Value, name: Value) -> Value:
    return _instance(world, encoding_argument(world, name))


@primitive("Encoding.default_external")
def default_external(world: World, self: Value) -> Value:
    return _instance(world, UTF_8)
