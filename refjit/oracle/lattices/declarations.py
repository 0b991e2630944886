"""Reading a question's `types` and `classes`, and the notation that can name them."""

import re
from collections.abc import Mapping

from attrs import evolve

from refjit.lattice.claims import Claim, Stack
from refjit.lattice.notation import Notation, Parser
from refjit.lattice.types import Declared, Type
from refjit.model.errors import BadInput
from refjit.oracle.lattices.classes import Hierarchy
from refjit.oracle.lattices.value_sets import OPERATORS, PRIMITIVES, ValueSet, admitted_by, combined, integers, of_type
from refjit.oracle.strict_json import closest

MAX_TYPES = 512
MAX_CLASSES = 200
MAX_LENGTH = 10_000
MAX_DEPTH = 50  # of parentheses, and of types that are defined by others

_NAME = re.compile(r"[^\W\d]\w*(?:::\w+)*")
_RESERVED = frozenset({*PRIMITIVES, "except", "NaN", "Infinity"})
_OWN_TYPES = frozenset({"Fixnum", "Float", "Value", "MaybeNone"})
_INTEGER = r"[-+]?\d{1,4000}"


class Declarations:
    def __init__(self, fields: Mapping[str, object]) -> None:
        self.fields = {
            key: _texts(fields, key, limit) for key, limit in (("types", MAX_TYPES), ("classes", MAX_CLASSES))
        }
        self.hierarchy = Hierarchy(self.fields["classes"])
        self.has_subclassing = False
        self._types: dict[str, ValueSet] = {}
        self._open: list[str] = []
        for name in self.fields["types"]:
            if name in _RESERVED:
                raise BadInput(f"{name} is built in, so a type cannot have that name")
            self.named(name)

    def overridden(self, question: Mapping[str, object]) -> "Declarations":
        """With the question's own on top."""
        own = {key: _texts(question, key, MAX_TYPES) for key in self.fields}
        return Declarations({key: self.fields[key] | own[key] for key in own}) if any(own.values()) else self

    def named(self, name: str, depth: int = 0) -> ValueSet:
        """A type may be used before the line that defines it. `depth` is the nesting of that use."""
        if name in self._open:
            raise BadInput(f"the type {name} is defined by itself: {' -> '.join([*self._open, name])}")
        if name not in self._types:
            self._open.append(name)
            notation = DeclaredNotation(self, is_definition=True)
            parser = _SetParser(notation, self.fields["types"][name], depth)
            self._types[name] = evolve(of_type(parser.whole(lambda parser: parser.type())), name=name)
            self.has_subclassing |= notation.has_subclassing
            if self._types[self._open.pop()].depth > MAX_DEPTH:
                raise BadInput(f"the type {name} is nested past the limit of {MAX_DEPTH}")
        return self._types[name]


def _texts(fields: Mapping[str, object], key: str, limit: int) -> dict[str, str]:
    texts = fields.get(key)
    if texts is None:
        return {}
    if not isinstance(texts, Mapping) or not all(isinstance(text, str) for text in texts.values()):
        example = '{"Bool": "true | false"}' if key == "types" else '{"Point": "Object"}'
        raise BadInput(f'"{key}" must be an object of strings, such as {example}')
    if len(texts) > limit:
        raise BadInput(f'"{key}" is past the limit of {limit} names')
    for name in texts:
        if not (isinstance(name, str) and _NAME.fullmatch(name)):
            raise BadInput(f'in "{key}": {name!r:.80} is not a name, which has only letters, digits, _ and ::')
    return dict(texts)


class DeclaredNotation(Notation):
    """Wherever the notation has a type, this takes any set of values."""

    def __init__(self, declarations: Declarations, *, is_definition: bool = False) -> None:
        super().__init__({number: name for name, number in declarations.hierarchy.ids.items()})
        self.declarations = declarations
        self.is_definition = is_definition
        self.has_subclassing = declarations.has_subclassing
        self.unknown_class: str | None = None

    def parser(self, text: str) -> "_SetParser":
        return _SetParser(self, text)

    def entry(self, text: str) -> Claim:
        """Of a join table: a claim, or a bare type for the claim `S(type)`."""
        parser = self.parser(text)
        return parser.whole(lambda _: parser.claim() if parser.is_at_claim() else Stack(parser.type()))


class _SetParser(Parser):
    notation: DeclaredNotation

    def __init__(self, notation: DeclaredNotation, text: str, depth: int = 0) -> None:
        if len(text) > MAX_LENGTH:
            raise BadInput(f"{text!r:.40}... is past the limit of {MAX_LENGTH:,} characters")
        super().__init__(notation, text)
        self.depth = depth

    def ahead(self, distance: int) -> str:
        return self.tokens[max(0, len(self.tokens) - 1 - distance)]

    def is_declared(self, name: str) -> bool:
        return name in self.notation.declarations.fields["types"]

    def is_at_claim(self) -> bool:
        if self.ahead(1) == "(":
            return self.ahead(0) in ("S", "F", "Sf", "C", "R", "O")
        return self.ahead(0) in ("V", "None") and not self.is_declared(self.ahead(0))

    def type(self) -> Type:
        if self.depth > MAX_DEPTH:
            raise BadInput(f"{self.text!r:.80} is nested past the limit of {MAX_DEPTH}")
        self.depth += 1
        terms, operator = [self.term()], self.ahead(0)
        while operator in OPERATORS and self.accept(operator):
            terms.append(self.term())
        if self.ahead(0) in OPERATORS:
            raise self.expected(f"parentheses between {operator!r} and another operator")
        self.depth -= 1
        if len(terms) == 1:
            return terms[0]
        return combined(f" {operator} ".join(map(self.notation.show, terms)), operator, list(map(of_type, terms)))

    def term(self) -> Type:
        token = self.ahead(0)
        if token == "(":
            inner = self.parenthesized(self.type)
            return evolve(inner, name=f"({inner.name})") if isinstance(inner, ValueSet) else inner
        if self.ahead(1) == "(" and token in ("Class", "KindOf", "NilOr"):
            return {"Class": self.exact_class, "KindOf": self.kind_of, "NilOr": self.nil_or}[token]()
        if self.is_declared(token):
            return self.notation.declarations.named(self.tokens.pop(), self.depth)
        if token in PRIMITIVES:
            return PRIMITIVES[self.tokens.pop()]
        if token in _OWN_TYPES:
            return super().type()
        if "." in (token, self.ahead(1)):
            return self.range()
        if re.match(r"[-+]?\d|-?Infinity$|NaN($|:)", token):
            constant = self.literal()
            return admitted_by(constant, self.notation.literal(constant))
        names = {name.lower(): name for name in (*PRIMITIVES, *_OWN_TYPES, *self.notation.declarations.fields["types"])}
        meant = closest(token, names)
        raise self.expected(f"a type such as {names[meant] if meant else 'fixnum, Class(String) or 0..255'}")

    def range(self) -> ValueSet:
        least = self.matching(_INTEGER)
        self.expect(".")
        self.expect(".")
        most = self.matching(_INTEGER)
        if self.ahead(0) == "." or not (least or most):
            raise self.expected("a range that includes its ends, such as 0..255, 0.. or ..-1")
        return integers(f"{least or ''}..{most or ''}", int(least) if least else None, int(most) if most else None)

    def nil_or(self) -> Type:
        before = list(self.tokens)
        inner = self.after("NilOr", lambda: self.parenthesized(self.type))
        if not isinstance(inner, Declared):
            self.tokens = before
            return super().type()
        return combined(f"NilOr({inner.name})", "|", [PRIMITIVES["nil"], of_type(inner)])

    def exact_class(self) -> Type:
        name, notation = self.ahead(2), self.notation
        if name not in notation.declarations.hierarchy.names and name != "Bignum":
            if self.is_declared(name) and not notation.is_definition:  # a pseudo-class, such as monoruby's Bool
                return self.after("Class", lambda: self.parenthesized(self.type))
            notation.unknown_class = name
            self.require_known_classes()
        return self.exact()

    def kind_of(self) -> ValueSet:
        name, hierarchy = self.ahead(2), self.notation.declarations.hierarchy
        self.notation.has_subclassing = True
        if name not in hierarchy.names:
            self.notation.unknown_class = name
        self.require_known_classes()
        self.after("KindOf", lambda: self.parenthesized(self.tokens.pop))
        return hierarchy.kind_of(name)

    def require_known_classes(self) -> None:
        """In a definition, an unknown class may be misspelt. Beside `KindOf`, the verdict hangs on its superclass."""
        notation = self.notation
        if notation.unknown_class is not None and (notation.is_definition or notation.has_subclassing):
            raise BadInput(
                f'the class {notation.unknown_class!r:.80} is not built in: give its superclass in "classes"'
            )
