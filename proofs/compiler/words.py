"""What the validator takes a word to mean, and the laws that it uses in place of the dear operations."""

import inspect

import z3

from refjit.abi import words as abi
from refjit.abi.layout import CellField
from refjit.verify.instructions import words
from refjit.verify.instructions.terms import Opaque, variable
from refjit.verify.integers import any_signed, applied, bits_of
from refjit.verify.lir.semantics import WORD
from refjit.verify.lir.sequences import Regions, address_of
from refjit.verify.lir.values import BITS, CELL_ADDRESS, EXACT_TYPES, NO_CLASS, class_of, every_float, every_value
from refjit.verify.obligation import Goal, Goals, obligation

_AT_EIGHT_BITS = (words.QUOTIENT, words.REMAINDER)  # by `words.quotients_are_floored`


def _operations() -> list[Opaque]:
    """Found and not listed, so that no new law goes unproved."""
    found = [each for value in vars(words).values() for each in (value.values() if type(value) is dict else [value])]
    return [each for each in found if isinstance(each, Opaque) and each not in _AT_EIGHT_BITS]


@obligation(family="compiler", bounds="all 64-bit operands; the two bounds on division are left to `words`")
def the_laws_of_operations_hold() -> Goals:
    """Each law by which the validator knows a product, a conversion or a comparison is true of the LIR's operation."""
    for operation in _operations():
        if operation.law and operation.exact:
            operands = [z3.BitVec(name, WORD) for name in inspect.signature(operation.exact).parameters]
            yield Goal(operation.law(operation.exact(*operands), *operands), about=f"the law of {operation.name}")


@obligation(family="compiler", bounds="every fixnum, Float, special value and cell; symbols numbered below 2**32")
def words_mean_what_the_encoders_say() -> Goals:
    """The validator finds in each word the type, the number and the bits that `abi` has encoded in it."""
    value, state = variable("word"), Regions.arbitrary()

    def is_word(encoded: z3.BitVecRef, memory: Regions) -> z3.BoolRef:
        fields = {words.CELL_CLASS: CellField.CLASS, words.CELL_BITS: CellField.FLOAT_BITS}
        in_cell = [read(CELL_ADDRESS) == memory[address_of(CELL_ADDRESS, field)] for read, field in fields.items()]
        return z3.And(value.exact == encoded, *in_cell)

    for name, possible, encoded, class_id in every_value(state):
        types = [words.has_type(value, type).exact == (class_id == class_of(type)) for type in EXACT_TYPES]
        has_class = words.class_id(value).exact == z3.If(class_id == NO_CLASS, words.FIXNUM_CLASS, class_id)
        given = z3.And(possible, is_word(encoded, state))
        yield Goal(z3.And(words.is_value(value).exact, has_class, *types), given, about=name)
    yield Goal(z3.Not(words.is_value(value).exact), value.exact == abi.ABSENT, about="no value")
    for possible, encoded, memory in every_float(state):
        has_bits = words.float_bits(value).exact == bits_of(BITS)
        yield Goal(has_bits, z3.And(possible, is_word(encoded, memory)), about="a Float's bits")
    number = any_signed("number", 64)
    fits, encoded = applied(lambda each: abi.encode_fixnum(each) if abi.fits_fixnum(each) else None, number)
    is_number = value.exact == bits_of(number)
    yield Goal(words.fits_fixnum(value).exact == fits, is_number, about="the range of fixnums")
    yield Goal(words.tag(value).exact == encoded, z3.And(fits, is_number), about="tagging")
    yield Goal(words.untag(value).exact == bits_of(number), z3.And(fits, value.exact == encoded), about="untagging")
