"""The one notation for claims, steps, frames and chains: in dumps, counterexamples, tests and the oracle."""

import math
import re
from collections.abc import Callable, Mapping
from typing import TypeAlias, TypeVar, assert_never

from attrs import evolve

from refjit.abi.layout import ClassId
from refjit.abi.words import bits_float, float_bits
from refjit.lattice import bridge as steps
from refjit.lattice import claims
from refjit.lattice.bridge import Step
from refjit.lattice.claims import Claim, Claims, Constant, Home, Kind, Location, Number, Register, Stack, Virtual
from refjit.lattice.state import AbstractFrame, AbstractState, VirtualObject
from refjit.lattice.types import FIXNUM, FLOAT, MAYBE_ABSENT, NIL_TYPE, Basic, Declared, Instance, NilOr, Type
from refjit.model.errors import BadInput

GRAMMAR = """\
chain    = scope { "|" scope } { ";" fact }             (outermost first)
scope    = frame [ "capturable" ] [ "linked" ] [ "room" N ]
fact     = virtual "=" class frame [ "keys" frame ] | "methods_checked" | "constants_checked"
frame    = "[" [ claim { "," claim } ] "]"              (slots s0, s1, ...)
claim    = "S(" type ")" | "F(" location ")" | "Sf(" location "," number ")" | "C(" literal ")"
         | "R(" rN "," type ")" | virtual | "V" | "None" | "MaybeNone"
virtual  = "O(" N ")"
type     = "Value" | "MaybeNone" | exact | "NilOr(" exact ")"
exact    = "Fixnum" | "Float" | class
class    = "Class(" ( N | NAME ) ")"
number   = "Fixnum" | "Float" | "FixnumOrFloat"
location = fN | hN
literal  = INTEGER | float | ":" ( N | NAME ) | "#" N | "nil" | "true" | "false" | "None"
float    = DECIMAL | "Infinity" | "-Infinity" | "NaN" | "NaN:0x" HEX16
step     = "guard" sN type | "swap" location location
         | sN "=" ( "box" location | rN | literal )
         | location "=" ( location | "unbox" sN | float | INTEGER )
"""

Notated: TypeAlias = Type | Location | Claim | Step | Claims | AbstractFrame | AbstractState
T = TypeVar("T")

QUIET_NAN = 0x7FF8000000000000
NUMBER_LIMIT = 1 << 31  # names are numbered from here
_WORDS = {"nil": claims.NIL, "true": claims.TRUE, "false": claims.FALSE, "None": claims.ABSENT}
_BARE_CLAIMS: dict[str, Claim] = {"V": claims.DEAD, "None": claims.ABSENT, "MaybeNone": Stack(MAYBE_ABSENT)}
_CORE_CLASSES: dict[int, str] = {
    class_id: class_id.name.title() + ("Class" if class_id <= ClassId.FALSE else "") for class_id in ClassId
}
_TOKEN = re.compile(r"NaN:0x\w+|[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|-Infinity|[^\W\d]\w*(?:::\w+)*[?!]?|\S")


class Notation:
    """Prints and parses. Classes and symbols are numbers; it keeps their names, and numbers any new one it reads."""

    def __init__(self, classes: Mapping[int, str] | None = None, symbols: Mapping[int, str] | None = None) -> None:
        self.classes = {**_CORE_CLASSES, **(classes or {})}
        self.symbols = dict(symbols or {})

    def parser(self, text: str) -> "Parser":
        return Parser(self, text)

    def claim(self, text: str) -> Claim:
        return self.parser(text).whole(Parser.claim)

    def type(self, text: str) -> Type:
        return self.parser(text).whole(lambda parser: parser.type())

    def step(self, text: str) -> Step:
        return self.parser(text).whole(Parser.step)

    def frame(self, text: str) -> Claims:
        return self.parser(text).whole(Parser.frame)

    def chain(self, text: str) -> AbstractState:
        return self.parser(text).whole(Parser.chain)

    def show(self, item: Notated) -> str:
        show = self.show
        match item:
            case Basic():
                return str(item.value)
            case Register(index):
                return f"f{index}"
            case Home(index):
                return f"h{index}"
            case Stack(type):
                return show(type) if type is MAYBE_ABSENT else f"S({show(type)})"
            case claims.Unboxed(location):
                return f"F({show(location)})"
            case claims.Mirrored(location, kind):
                return f"Sf({show(location)},{kind.value})"
            case Constant(kind):
                return self.literal(item) if kind is Kind.ABSENT else f"C({self.literal(item)})"
            case claims.Dead():
                return "V"
            case claims.Cached(register, type):
                return f"R(r{register},{show(type)})"
            case Virtual(number):
                return f"O({number})"
            case Instance(class_id):
                return f"Class({self.classes.get(class_id, class_id)})"
            case NilOr(type):
                return f"NilOr({show(type)})"
            case Declared():
                return item.name
            case tuple():
                return f"[{', '.join(map(show, item))}]"
            case AbstractFrame():
                flags = "".join(f" {flag}" for flag in frame_flags(item))
                return show(item.claims) + flags + (f" room {item.ivar_capacity}" if item.ivar_capacity else "")
            case AbstractState():
                facts = [self._show_object(*entry) for entry in item.objects.items()]
                facts += checked_flags(item)
                return "; ".join([" | ".join(map(show, item.frames)), *facts])
        return self.show_step(item)

    def _show_object(self, virtual: Virtual, described: VirtualObject) -> str:
        keys = f" keys {self.show(described.keys)}" if described.keys else ""
        return f"{self.show(virtual)} = {self.show(Instance(described.class_id))} {self.show(described.fields)}{keys}"

    def show_step(self, step: Step, name: Callable[[int], str] = "s{}".format) -> str:
        """`name` spells a slot."""
        match step:
            case steps.Guard(slot, type):
                return f"guard {name(slot)} {self.show(type)}"
            case steps.Box(slot, src):
                return f"{name(slot)} = box {self.show(src)}"
            case steps.StoreLiteral(slot, constant):
                return f"{name(slot)} = {self.literal(constant)}"
            case steps.StoreCached(slot, register):
                return f"{name(slot)} = r{register}"
            case steps.MoveFloat(dst, src):
                return f"{self.show(dst)} = {self.show(src)}"
            case steps.SwapFloats(first, second):
                return f"swap {self.show(first)} {self.show(second)}"
            case steps.Unbox(dst, slot):
                return f"{self.show(dst)} = unbox {name(slot)}"
            case steps.LoadLiteral(dst, bits):
                return f"{self.show(dst)} = {show_float(bits)}"
        assert_never(step)

    def literal(self, constant: Constant) -> str:
        match constant.kind:
            case Kind.INTEGER:
                return str(constant.payload)
            case Kind.FLOAT:
                return show_float(constant.payload)
            case Kind.SYMBOL:
                return f":{self.symbols.get(constant.payload, constant.payload)}"
            case Kind.OBJECT:
                return f"#{constant.payload}"
        return next(word for word, known in _WORDS.items() if known.kind is constant.kind)


def frame_flags(frame: AbstractFrame) -> list[str]:
    return ["capturable"] * (not frame.no_capture) + ["linked"] * frame.linked


def checked_flags(state: AbstractState) -> list[str]:
    return [flag for flag in ("methods_checked", "constants_checked") if getattr(state, flag)]


def show_float(bits: int) -> str:
    value = bits_float(bits)
    if math.isnan(value):
        return "NaN" if bits == QUIET_NAN else f"NaN:{bits:#018x}"
    return repr(value).replace("inf", "Infinity")


class Parser:
    """One method for each rule of the grammar."""

    def __init__(self, notation: Notation, text: str) -> None:
        self.notation = notation
        self.text = text
        self.tokens = ["", *reversed(_TOKEN.findall(text))]

    def whole(self, rule: "Callable[[Parser], T]") -> T:
        result = rule(self)
        if self.tokens[-1]:
            raise self.expected("the end")
        return result

    def expected(self, what: str) -> BadInput:
        found = repr(self.tokens[-1][:40]) if self.tokens[-1] else "nothing more"
        return BadInput(f"in {self.text[:80]!r}: expected {what}, found {found}")

    def accept(self, token: str) -> bool:
        return self.tokens[-1] == token and bool(self.tokens.pop())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.expected(repr(token))

    def matching(self, pattern: str) -> str | None:
        return self.tokens.pop() if re.fullmatch(pattern, self.tokens[-1], re.ASCII) else None

    def choice(self, options: Mapping[str, T], what: str) -> T:
        if self.tokens[-1] not in options:
            raise self.expected(what)
        return options[self.tokens.pop()]

    def after(self, token: str, rule: Callable[[], T]) -> T:
        self.expect(token)
        return rule()

    def parenthesized(self, rule: Callable[[], T]) -> T:
        result = self.after("(", rule)
        self.expect(")")
        return result

    def number(self, prefix: str = "") -> int:
        token = self.matching(prefix + r"\d{1,9}")
        if token is None:
            raise self.expected(f"{prefix}0, {prefix}1, ...")
        return int(token.removeprefix(prefix))

    def named(self, names: dict[int, str]) -> int:
        if not self.tokens[-1][:1].isidentifier():
            return self.number()
        name = self.tokens.pop()
        number = next((number for number, known in names.items() if known == name), NUMBER_LIMIT + len(names))
        names[number] = name
        return number

    def chain(self) -> AbstractState:
        state = AbstractState((self.scope(),))
        while self.accept("|"):
            state = evolve(state, frames=(*state.frames, self.scope()))
        while self.accept(";"):
            if self.accept("methods_checked"):
                state = evolve(state, methods_checked=True)
            elif self.accept("constants_checked"):
                state = evolve(state, constants_checked=True)
            else:
                virtual, class_id, fields = self.virtual(), self.after("=", self.class_id), self.frame()
                described = VirtualObject(class_id, fields, self.frame() if self.accept("keys") else ())
                state = evolve(state, objects={**state.objects, virtual: described})
        return state

    def scope(self) -> AbstractFrame:
        frame, no_capture, linked = self.frame(), not self.accept("capturable"), self.accept("linked")
        return AbstractFrame(frame, no_capture, linked, self.number() if self.accept("room") else 0)

    def frame(self) -> Claims:
        self.expect("[")
        found: list[Claim] = []
        while not self.accept("]"):
            found.append(self.after(",", self.claim) if found else self.claim())
        return tuple(found)

    def claim(self) -> Claim:
        if self.accept("S"):
            return Stack(self.parenthesized(self.type))
        if self.accept("F"):
            return claims.Unboxed(self.parenthesized(self.location))
        if self.accept("Sf"):
            return self.parenthesized(lambda: claims.Mirrored(self.location(), self.after(",", self.number_kind)))
        if self.accept("C"):
            return self.parenthesized(self.literal)
        if self.accept("R"):
            return self.parenthesized(lambda: claims.Cached(self.number("r"), self.after(",", self.type)))
        if self.tokens[-1] == "O":
            return self.virtual()
        return self.choice(_BARE_CLAIMS, "a claim such as S(Value), F(f0), Sf(f0,Float), C(1) or V")

    def virtual(self) -> Virtual:
        return Virtual(self.after("O", lambda: self.parenthesized(self.number)))

    def number_kind(self) -> Number:
        return self.choice({kind.value: kind for kind in Number}, "Fixnum, Float or FixnumOrFloat")

    def type(self) -> Type:
        if self.accept("NilOr"):
            exact = self.parenthesized(self.exact)
            return exact if exact == NIL_TYPE else NilOr(exact)
        basic = self.matching("Value|MaybeNone")
        return Basic(basic) if basic else self.exact()

    def exact(self) -> Type:
        if self.tokens[-1] != "Class":
            return self.choice({"Fixnum": FIXNUM, "Float": FLOAT}, "a type such as Fixnum, Float or Class(Array)")
        class_id = self.class_id()
        return FLOAT if class_id == ClassId.FLOAT else Instance(class_id)

    def class_id(self) -> int:
        class_id = self.after("Class", lambda: self.parenthesized(lambda: self.named(self.notation.classes)))
        if self.notation.classes.get(class_id) == "Integer":
            raise BadInput("Class(Integer) is no type: write Fixnum, Class(Bignum), or Value for either")
        return class_id

    def location(self) -> Location:
        token = self.matching(r"[fh]\d{1,9}")
        if token is None:
            raise self.expected("a float location such as f0 or h0")
        return Register(int(token[1:])) if token[0] == "f" else Home(int(token[1:]))

    def literal(self) -> Constant:
        if self.accept(":"):
            return Constant(Kind.SYMBOL, self.named(self.notation.symbols))
        if self.accept("#"):
            return Constant(Kind.OBJECT, self.number())
        if self.tokens[-1] in _WORDS:
            return _WORDS[self.tokens.pop()]
        if re.fullmatch(r"[-+]?\d{4001,}", self.tokens[-1]):
            raise self.expected("an integer of at most 4,000 digits")
        integer = self.matching(r"[-+]?\d+")
        return Constant(Kind.INTEGER, int(integer)) if integer else Constant(Kind.FLOAT, self.float_bits())

    def float_bits(self) -> int:
        if self.accept("NaN"):
            return QUIET_NAN
        if nan := self.matching(r"(?i)NaN:0x[7f]ff(?!0{13})[0-9a-f]{13}"):
            return int(nan.removeprefix("NaN:"), 16)
        if decimal := self.matching(r"[-+]?\d.*|-?Infinity"):
            return float_bits(float(decimal))
        raise self.expected("a literal such as 3, 1.5, NaN, -Infinity or nil")

    def step(self) -> Step:
        if self.accept("guard"):
            return steps.Guard(self.number("s"), self.type())
        if self.accept("swap"):
            return steps.SwapFloats(self.location(), self.location())
        if self.tokens[-1].startswith("s"):
            return self.store(self.number("s"))
        if not self.tokens[-1].startswith(("f", "h")):
            raise self.expected("a step such as 'f1 = f0', 's0 = box f0' or 'guard s0 Float'")
        return self.load(self.location())

    def store(self, slot: int) -> Step:
        self.expect("=")
        if self.accept("box"):
            return steps.Box(slot, self.location())
        if self.tokens[-1].startswith("r"):
            return steps.StoreCached(slot, self.number("r"))
        return steps.StoreLiteral(slot, self.literal())

    def load(self, dst: Location) -> Step:
        self.expect("=")
        if self.accept("unbox"):
            return steps.Unbox(dst, self.number("s"))
        if self.tokens[-1].startswith(("f", "h")):
            return steps.MoveFloat(dst, self.location())
        return steps.LoadLiteral(dst, self.float_bits())


def show(item: Notated) -> str:
    return Notation().show(item)


def parse_frame(text: str) -> Claims:
    return Notation().frame(text)
