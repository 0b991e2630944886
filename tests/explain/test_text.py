import os
import re
import subprocess
import sys

import pytest

from refjit.codegen.backends import ISAS, backend
from refjit.explain.explanation import explain_program
from refjit.explain.source import coloured_lines, source_lines
from refjit.explain.text import as_text
from refjit.model.errors import BadInput
from tests.explain import programs


def test_every_view_of_the_hottest_unit_is_there(occlusion):
    text = as_text(occlusion)
    assert re.search(r"12 light \+= .* = \^\^light .*F\(f\d+\)", text)
    assert re.search(r"loop entry of visible_sky: h\d+ = 0\.0\n +from .*C\(0\.0\).*\n +to .*F\(h\d+\)", text)
    assert re.search(r"FloatCompute divide.* divsd .* fdiv ", text)
    assert re.search(r"light +([\d.]+) +F\(h\d+\) home h\d+ +boxed +\1\n", text)


def test_a_method_chooses_the_unit(occlusion):
    def shown(method):
        return occlusion.units[int(re.search(r"^Unit (\d+)", as_text(occlusion, method), re.MULTILINE)[1]) - 1]

    assert shown(None).heat == max(unit.heat for unit in occlusion.units)
    assert "Array#each" in shown("each").methods
    assert shown("1") == occlusion.units[0]
    with pytest.raises(BadInput, match=r"'visible_ski'.*visible_sky"):
        as_text(occlusion, "visible_ski")


def test_a_listing_has_all_the_installed_code_but_the_forcing_branches(occlusion):
    for unit in occlusion.units:
        listing = occlusion.listing(unit)
        rows = [row for block in listing.blocks for row in block.rows]
        assert listing.isas == list(ISAS)
        for column, isa in enumerate(ISAS):
            code = occlusion._machines[isa].code.units[unit.number - 1]
            forcing = sum(row.lir.startswith("; deopt point") for row in rows)
            shown = sum(len(row.code[column].splitlines()) for row in rows)
            assert shown + 2 * forcing == len(backend(isa).disassemble(code.assembly.code, code.assembly.address))


def test_stubs_and_labels_stand_in_for_addresses(occlusion):
    text = as_text(occlusion, exits=True)
    assert re.search(r"Store \[frame\+\d+\], <continuation> +mov qword ptr \[rbp \+ 0x\w+\], <continuation>", text)
    assert re.search(r"Jump <walk> +jmp <walk> +b <walk>", text)
    assert not re.search(r"\b(j\w+|b(\.\w+)?) #?0x", text)


def test_the_text_is_the_same_in_another_process():
    command = [sys.executable, "-m", "refjit", "explain", "-", "--exits"]
    environment = {**os.environ, "PYTHONHASHSEED": "12345"}
    other = subprocess.run(command, input=programs.VIRTUAL, env=environment, capture_output=True, text=True, check=True)
    assert other.stdout == as_text(explain_program(programs.VIRTUAL), exits=True) + "\n"


def test_guest_text_cannot_drive_the_terminal():
    text = as_text(explain_program(programs.HOSTILE, programs.HOSTILE_FILE), "greet")
    assert r"clear = '\x1b[2J'" in text
    assert text.replace("\n", "").isprintable()


def test_a_program_with_nothing_hot_says_so():
    assert "nothing ran often enough" in as_text(explain_program("puts 1"))


def test_an_uncaught_exception_is_reported_and_its_printing_is_not_explained():
    explanation = explain_program(f"def half(x) = x * 0.5\n{'half(1.0); ' * 4}\n{programs.MISSPELT}")
    assert [unit.name for unit in explanation.units] == ["half"]
    assert (explanation.complete, explanation.remarks()) == (True, [])
    assert "uncaught exception: -:3:in 'block in <main>': undefined method 'misspelt'" in as_text(explanation)


def test_a_refutation_ends_the_text(refuted):
    assert re.search(r"Refuted\n +at +stores.rb:3:.*inputs +items = #<frozen Array", as_text(refuted), re.S)


def test_the_fields_of_a_materialized_object_are_listed(objects):
    assert re.search(r"\n +@x +8\.0 +F\(h\d\) home h\d +boxed +8\.0\n", as_text(objects, "4"))


@pytest.mark.parametrize("source", ["", programs.HOSTILE, 'a = <<A + "é#{1}"\r\n  x #{2}\r\nA\r\n__END__\r\n\r\n'])
def test_colouring_keeps_every_character(source):
    assert ["".join(text for _, text in line) for line in coloured_lines(source)] == source_lines(source)
