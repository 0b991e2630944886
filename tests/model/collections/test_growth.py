"""A method's work is in proportion to what it gives, or else is a plain copy of words."""

from itertools import compress

import pytest

import refjit
from refjit.model.core.hashes import Cursor
from refjit.model.run import interpret
from refjit.runtime.memory import collector
from refjit.runtime.memory.heap import Heap
from tests.model.scalars.judging import cases

SIZE = 5000
COPIES = cases("""
    a.drop(1) ¦ a.take(a.size - 1) ¦ a[1..] ¦ a.last(a.size) ¦ a.dup ¦ a.rotate ¦ a.reverse ¦ a + [1] ¦ a * 3
    [0, *a, 1] ¦ (_, *rest = a; rest) ¦ [].concat(a, a) ¦ a.shift(a.size - 1) ¦ a.slice!(1..) ¦ (a[1, 2] = a; a)
""")


@pytest.mark.parametrize("copy", COPIES)
def test_the_machine_copies_an_array_without_decoding_it(monkeypatch, copy):
    source = f"a = (1..{SIZE}).to_a; b = {copy}; p b.size, b[0], b[1], b[-1]"
    decoded, written, decode = [], [], Heap.decode
    monkeypatch.setattr(Heap, "decode", lambda heap, word: decoded.append(word) or decode(heap, word))
    refjit.run(source, write=written.append)
    assert "".join(written) == interpret(source).output
    assert 0 < len(decoded) < SIZE / 10


@pytest.mark.parametrize(
    "fill", cases("Array.new(%d) ¦ [1].fill(2.5, 0, %d) ¦ [1].fill(:a, 0...%d) ¦ [].insert(%d, 1)")
)
def test_the_machine_fills_an_array_without_encoding_each_item(monkeypatch, cruby, fill):
    source = f"b = {fill % SIZE}; p b.size, b[0], b[1], b[-1]"
    encoded, written, encode = [], [], Heap.encode
    monkeypatch.setattr(Heap, "encode", lambda heap, value: encoded.append(value) or encode(heap, value))
    refjit.run(source, write=written.append)
    assert "".join(written) == cruby(source).stdout
    assert 0 < len(encoded) < SIZE / 10


def test_the_collector_reads_a_long_array_only_if_it_holds_a_pointer(monkeypatch):
    source = f"a, b = [1] * {SIZE}, [1] * {SIZE + 1}; b[-1] = [:kept]; GC.start; 9.times {{ [it] }}; p b[-1]"
    counts = []
    monkeypatch.setattr(collector, "compress", lambda items, kept: counts.append(len(items)) or compress(items, kept))
    assert refjit.run(source).output == "[:kept]\n"
    assert SIZE + 1 in counts and SIZE not in counts


def test_flatten_walks_a_shared_array_once():
    assert interpret("a = []; 60.times { a = [a, a] }; p a.flatten, a.flatten(70)").output == "[]\n[]\n"


@pytest.mark.parametrize("enumerator", ["each", "each_key", "each_value", "lazy"])
def test_the_first_entry_of_a_hash_needs_no_iteration(monkeypatch, cruby, enumerator):
    source = f"p({{ a: 1, b: 2 }}.{enumerator}.first)"
    monkeypatch.delattr(Cursor, "refill")
    assert interpret(source).output == cruby(source).stdout


@pytest.mark.parametrize("table", ["(1..%d).to_h { [it, 0] }", "(1..%d).to_set"])
def test_leaving_an_iteration_early_copies_few_keys(monkeypatch, table):
    copied, refill = [], Cursor.refill

    def counted(cursor, entries):
        more = refill(cursor, entries)
        copied.append(len(cursor.places))
        return more

    monkeypatch.setattr(Cursor, "refill", counted)
    interpret(f"t = {table % SIZE}; t.first; t.first(3); t.find {{ true }}; t.any? {{ true }}; t.each {{ break }}")
    assert 0 < sum(copied) < 100
