"""`pack` and `unpack`, judged by live CRuby."""

from hypothesis import given

from tests.model.batches import generators
from tests.model.scalars.judging import BYTE_ALPHABETS, cases, encoded_text

INTEGERS = [*"cCnNvVUw", *(letter + modifier for letter in "sSiIlLqQjJ" for modifier in ("", "<", ">", "_", "!>"))]
KINDS = [INTEGERS, "cCnNvVUw", "dDfFeEgG", "aAZ", "bBhHm", "xX@"]
NUMBERS = ["0", "1", "65", "200", "258", "-2", "70000", "2**31", "2**64 + 3", "-2**63", "1.5", "-0.0", "1e39", "1e-42"]
DIGITS = [b"0", b"1", b"a", b"F", b"7", b"z"]


def directive(random):
    kind = random.choice(KINDS)
    return kind, random.choice(kind) + random.choice(["", "", "*", "0", "1", "2", "3", "5"]) + random.choice(["", " "])


def text(random, most):
    return encoded_text(random, random.choice([*BYTE_ALPHABETS, DIGITS]), most, "BINARY")


def packing(random):
    template, items = "", []
    for _ in range(random.randint(0, 3)):
        kind, written = directive(random)
        template += written
        if kind in ("aAZ", "bBhHm"):
            items.append(text(random, 9))
        elif kind != "xX@":
            items += random.choices(NUMBERS, k=int(written.strip()[-1]) if written.strip()[-1].isdigit() else 1)
    items += random.choice([[], [], [], ["nil"], ["7"]])
    buffer = random.choice(["", "", f", buffer: {text(random, 3)}"])
    return f"with_encodings([{', '.join(items)}].pack('{template}'{buffer}))"


def unpacking(random):
    template = "".join(directive(random)[1] for _ in range(random.randint(0, 3)))
    offset = random.choice(["", "", f", offset: {random.randint(-1, 5)}"])
    return f"with_encodings({text(random, 18)}.{random.choice(['unpack', 'unpack', 'unpack1'])}('{template}'{offset}))"


@given(generators)
def test_random_templates(judge, random):
    judge.check((make(random) for make in (packing, unpacking) * 10), answered=0.75)


def test_round_trips_and_errors(judge):
    table = r"""
        ["x" * 100].pack("m") ¦ ["x" * 100].pack("m0").unpack1("m0") ¦ ["\xff" * 50].pack("m").unpack("m")
        [].pack("C")
        [233, 0x1F600].pack("U*").unpack("U*") ¦ [2**70].pack("w").unpack("w") ¦ ["1"].pack("d") ¦ [1].pack("a")
        [1].pack ¦ [1].pack(1) ¦ b = "a".b; [1].pack("n", buffer: b).equal?(b) ¦ [1, 2].pack("C # one\n C")
        seen = []; ["abc".unpack("Cna") { seen << it }, seen] ¦ seen = []; ["a".unpack("C3") { seen << it }, seen]
    """
    judge.check(cases(table))
