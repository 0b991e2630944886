"""Files as people save them, errors with their place, and the limits of the front end."""

import io
import subprocess
import sys

import pytest
from hypothesis import given

from refjit.model.errors import BadInput, LimitReached, RefjitError, Unsupported
from refjit.model.run import interpret
from refjit.model.syntax import compile_program, read_source
from refjit.model.syntax.resolver import MAX_NESTING
from refjit.model.syntax.source import MAX_BYTES
from tests.model.batches import generators
from tests.model.test_syntax import CASES

PROGRAM = """größe = <<~A
  é
  #{__LINE__}
A
p größe, "a
b", "s".frozen?, %w[a
b], 1 \\
 + 2
=begin
=end
p __LINE__
"""
LITERALS = r"""
a, b = 1.to_s, "b".b
texts = ["", ?a, "\xff", "\u00e9", "\u0041", "a" "\xc3" "\xa9", %w[a][0], "\0", eval("'a'"), eval("'a'".b), <<A]
\xff#{a}
A
texts += ["#{a}", "#{b}", "#{a}#{a}", "#{a}#{b}", "#{b}x", "#{a}x", "x#{b}", "#{a}\xff", "\u00e9#{a}", "#{:a}#{nil}"]
texts.each { p [it, it.size, it.encoding] }
p __ENCODING__, [+"", +"a", "a", "".dup << 65 << a].map { (it << 200).encoding }
print "\xff", 200.chr, "\xc3".b, "\xa9".b
"""
FILES = {
    "plain": PROGRAM,
    "byte-order mark": f"\ufeff{PROGRAM}",
    "CRLF": PROGRAM.replace("\n", "\r\n"),
    "mark, CRLF and magic comment": f"\ufeff# frozen_string_literal: true\n{PROGRAM}".replace("\n", "\r\n"),
    "no final newline": PROGRAM.rstrip(),
    "shebang": f"#!/usr/bin/env ruby -w\n# encoding: UTF-8\n\n# frozen_string_literal: true\n{PROGRAM}",
    "Emacs comment": f"# -*- coding: utf-8; frozen-string-literal: TRUE -*-\n{PROGRAM}",
    "magic comment turned off": f"# frozen_string_literal: true\n# frozen_string_literal: false\n{PROGRAM}",
    "magic comment too late": f"nil\n# frozen_string_literal: true\n{PROGRAM}",
    "magic comment in prose": f"# not frozen_string_literal: true\n{PROGRAM}",
    "frozen literals": '# frozen_string_literal: true\np "a".equal?("a"), "#{1}".frozen?, %w[a][0].frozen?, ?a.frozen?',
    "data section": f"{PROGRAM}__END__\nnot ( Ruby\n && x -1",
    "data section with CRLF": "p 1\r\n__END__\r\n)",
    "no data section": "p <<A\n__END__\nA\np 2\n",
    "tabs and form feeds": "\tp(1,\t2)\n\f\np 3",
    "heredoc at the very end": "p <<A\n1\nA",
    "escaped letters outside ASCII": 'p "\\Ärger", :"\\Ä", "\\@日 -1"',
    "a character that is also a local": "é = 1; p ?é *2",
    "empty": "",
    "only a comment": "# é",
    "Latin-1 in comments": "# caf\udce9\np 1 # \udcff\0\n=begin\n\udce9\n=end\np [2, # \udce9\n 'é']",
    "binary data section": "p 1\n__END__\n\0\udcff\udcfe\r\n\x1a(",
    **{f"{name} literals": f"# coding: {name}\n# é \udce9\n{LITERALS}" for name in ("utf-8", "US-ASCII", "binary")},
    "bytes in a binary source": "# encoding: ASCII-8BIT\np 'é\udcff', \"é\udce9#{1}\", %w[\udcff], <<A\n\udce9\nA\n",
}


@pytest.mark.parametrize("name", FILES)
def test_a_saved_file_means_what_it_does_to_cruby(ruby, tmp_path, name):
    path = tmp_path / "saved.rb"
    path.write_bytes(FILES[name].encode(errors="surrogateescape"))
    expected = subprocess.run([ruby, "--disable-gems", "-Eutf-8", path], capture_output=True, check=True).stdout
    assert interpret(read_source(str(path))).output == expected.decode(errors="surrogateescape")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO("\ufeffp 'é'".encode()))))
    assert read_source("-") == "p 'é'"


@pytest.mark.parametrize("name", ["missing.rb", "."])
def test_an_unreadable_file(tmp_path, name):
    with pytest.raises(BadInput, match="cannot read"):
        read_source(str(tmp_path / name))


@pytest.mark.parametrize(
    ("data", "place"),
    [(b"p 1\r\np '\xc3\xa9\xe9'\n", "2:5"), (b"\xef\xbb\xbfp \xff", "1:3"), (b'p "#{1 # \xe9\n}\xe9"', "2:2")],
)
def test_invalid_utf8_has_a_place(tmp_path, data, place):
    path = tmp_path / "bad.rb"
    path.write_bytes(data)
    with pytest.raises(BadInput, match=f"bad.rb:{place}: invalid UTF-8"):
        compile_program(read_source(str(path)), "bad.rb")


@pytest.mark.parametrize("code", ["p 'é'", "é = 1", r'p "\u00e9\xff"'])
def test_what_a_us_ascii_source_cannot_hold(cruby, code):
    source = f"# coding: US-ASCII\n{code}"
    assert cruby(source, "-c").returncode
    with pytest.raises(BadInput, match="-:2:"):
        compile_program(source, "-")


@pytest.mark.parametrize(
    "source", ["# encoding: iso-8859-1\np 1", "#!/bin/sh\np 1", "p\0 \0001\0", "#!/usr/bin/ruby -n\np 1"]
)
def test_other_ways_of_reading_are_refused(source):
    with pytest.raises(Unsupported):
        compile_program(source, "-")


def test_a_syntax_error_shows_its_line_and_a_caret():
    with pytest.raises(BadInput) as raised:
        compile_program("p 1\r\ngröße = 08\r\n", "a.rb")
    assert str(raised.value) == "a.rb:2:9: syntax error: malformed number\n  größe = 08\n          ^"


def test_a_long_line_is_cut_around_the_caret():
    with pytest.raises(BadInput) as raised:
        compile_program(f"[{'1, ' * 5000}08]", "a.rb")
    _, line, caret = str(raised.value).split("\n")
    assert len(line) < 120
    assert line[caret.index("^") :] == "08]"


def test_the_size_limit(tmp_path):
    path = tmp_path / "big.rb"
    path.write_text("#" * MAX_BYTES)
    compile_program(read_source(str(path)), "-")
    path.write_text("#" * (MAX_BYTES + 1))
    with pytest.raises(LimitReached, match="1 MiB"):
        read_source(str(path))
    with pytest.raises(LimitReached, match="1 MiB"):
        compile_program("é" * MAX_BYTES, "-")


NESTINGS = [
    ("(", ")"),
    ("[", "]"),
    ("{a: ", "}"),
    ("Array(", ")"),
    ("!", ""),
    ("x = ", ""),
    ("1 ** ", ""),
    ("if 1 then ", " end"),
    ("tap { ", " }"),
    ("-> { ", " }"),
    ('"#{', '}"'),
    ("begin; 1; ensure; ", "; end"),
    ("begin; raise; rescue; ", "; end"),
    ("begin; ", "; ensure; 1; end"),
]


@pytest.mark.parametrize(("opening", "closing"), NESTINGS)
def test_the_nesting_limit(opening, closing):
    def nested(depth):
        return f"{opening * depth}1{closing * depth}"

    assert len(compile_program(nested(MAX_NESTING), "-").main.code) < 100 * MAX_NESTING
    assert interpret(f"{nested(MAX_NESTING)}\nprint 1").output == "1"
    for depth in (MAX_NESTING + 1, 3000):
        with pytest.raises(LimitReached, match="nesting"):
            compile_program(nested(depth), "-")


@pytest.mark.parametrize(("template", "brackets"), [("a, %s = 1", "()"), ("proc { |%s| }", "()"), ("1 in %s", "[]")])
def test_the_nesting_limit_in_targets(template, brackets):
    with pytest.raises(LimitReached, match="nesting"):
        compile_program(template % (f"{brackets[0]}_, " * 3000 + "_" + brackets[1] * 3000), "-")


LENGTH = 3000


@pytest.mark.parametrize(
    "expression",
    [
        "0" + " + 1" * LENGTH,
        "0" + ".succ" * LENGTH,
        f"{'nil || ' * LENGTH}{LENGTH}",
        f"({LENGTH} if {'1 && ' * LENGTH}1)",
        f"(if nil then 0 {'elsif nil then 0 ' * LENGTH}else {LENGTH} end)",
        f"[{'[], ' * LENGTH}].size",
        f"Array.[]({'1, ' * LENGTH}).size",
        f"{{{''.join(f'k{index}: 1, ' for index in range(LENGTH))}}}.size",
        f"%w[{'a ' * LENGTH}].size",
        '"' + "#{1}" * LENGTH + '".size',
        f"{'9' * 2 * LENGTH}.digits.size / 2",
    ],
    ids=lambda expression: expression[:16],
)
def test_long_expressions_are_not_nested_and_need_few_slots(expression):
    assert compile_program(expression, "-").main.slot_count < 140
    assert interpret(f"print({expression})").output == str(LENGTH)


@given(generators)
def test_damaged_source_never_crashes_the_front_end(random):
    for _ in range(15):
        text = random.choice(CASES)
        start = random.randrange(len(text))
        graft = random.choice(CASES)[random.randrange(20) :][: random.choice([0, 0, 1, 3, 10])]
        try:
            compile_program(text[:start] + graft + text[start + random.choice([0, 1, 2, 10, 1000]) :], "-")
        except RefjitError as error:
            assert error.position is not None
