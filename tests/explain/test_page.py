"""What the page shows, in a real browser."""

import re

import pytest

from refjit.compiler.profile import Reason
from refjit.compiler.unit import BridgeKind
from refjit.differential.check import check
from refjit.explain import page as page_module
from refjit.explain.explanation import explain_finding, explain_program
from refjit.explain.legend import LEGEND, REASONS
from tests.explain import programs
from tests.faults.registry import faults


@pytest.mark.thorough
def test_a_source_line_lights_up_its_bytecode_claims_and_code(viewer, occlusion):
    viewer.open(occlusion, "visible_sky").click(".line", "shadow = height")
    assert "^^height" in viewer.text("#bytecode .lit")
    assert "^^light" not in viewer.text("#bytecode .lit")
    assert "lightF(h" in viewer.text("#state")
    for expected in ("FloatCompute divide", "divsd", "fdiv"):
        assert expected in viewer.text("#machine .lit")

    viewer.click(".step", "^^light =")
    assert "light +=" in viewer.text("#source .chosen")
    assert "FloatStore" in viewer.text("#machine .chosen")


def test_a_symbol_with_a_comma_leaves_each_claim_on_its_own_variable(viewer, bridges):
    viewer.open(bridges, "wander").click(".line", "while")
    claims = ["selfS(Value)", "nS(Value)", 'tagC(:"a, b")', "sumF(f0)", "iS(Fixnum)"]
    assert viewer.texts("#state .frames .claim-term") == claims


def test_a_bridge_is_a_table_of_named_variables(viewer, bridges):
    viewer.open(bridges, "wander").click(".block", "FloatFromBits f0, 0")
    assert "while" in viewer.text("#source .chosen")  # and not the line before the loop
    table = ".bridge-table:first-child"
    assert viewer.text(f"{table} h3") == "loop entry bridge of wander"
    assert viewer.rows(f"{table} tbody tr")[2:] == [
        ["tag", 'C(:"a, b")', 'C(:"a, b")', ""],
        ["sum", "C(0.0)", "F(f0)", "changed"],
        ["i", "C(0)", "S(Fixnum)", "changed"],
    ]
    assert viewer.texts(f"{table} li") == ["i = 0", "f0 = 0.0"]


def test_code_that_is_out_of_line_has_its_line_and_shared_code_has_none(viewer, bridges):
    viewer.open(bridges, "wander").click(".line", "sum = 0.0")
    viewer.click(".divider ~ .block:has([data-term=bridge])")
    assert viewer.text("#source .chosen").strip() == "11    i += 1"
    assert viewer.texts(".bridge-table:first-child li") == ["f1 = 1.5"]
    viewer.click(".block:has([data-term=write-back])")
    assert viewer.texts("#source .chosen, #bytecode .chosen, .lit") == []
    assert "so it has no line" in viewer.text("#state")


def test_a_materialized_object_has_all_its_fields_by_name_and_origin(viewer, objects):
    viewer.open(objects)
    assert [[re.sub(r"h\d", "hN", " ".join(cell.split())) for cell in row] for row in viewer.rows(".field")] == [
        ["@x", "8.0 F(hN) home hN", "boxed", "8.0"],
        ["@y", "2 C(2) constant", "stored", "2"],
        ["@z", ':"a, b" C(:"a, b") constant', "stored", ':"a, b"'],
        ["@w", "0.5 S(Value) spill area", "stored", "0.5"],
        ["@tags", "Array O(0) not allocated", "materialized", "Array@3"],
        ["[0]", "2.0 F(hN) home hN", "boxed", "2.0"],
        ["[1]", "nil C(nil) constant", "stored", "nil"],
    ]


def test_it_opens_on_the_deopt_that_teaches_most_and_the_list_names_the_variables(viewer, objects):
    viewer.open(objects)
    [[_, title, place, details]] = viewer.rows("#deopts .chosen")
    assert re.fullmatch(r"\d+\. Eager deopt \(type\)", title)
    assert (viewer.text("#deopt-title"), place) == (title, "line 7")
    assert details == "boxed total, point.@x, point.@tags[0]; materialized point, point.@tags; redirected"
    assert "boxes total, point.@x, point.@tags[0];" in viewer.text(".story")
    assert re.search(r"\d bytecodes run in compiled code, [\d,]+ interpreted", viewer.text("#totals"))


def test_a_deopt_has_the_number_of_its_address_and_a_forced_one_also_that_for_at(viewer, objects):
    viewer.open(objects)
    addresses = viewer.find("#deopts a").evaluate_all("all => all.map((link) => link.hash)")
    assert addresses == [f"#/deopt={title.partition('.')[0]}" for title in viewer.texts("#deopts .title")]
    probes = [f"--at {deopt.number}" for deopt in objects.deopts if deopt.kind == "forced"]
    assert viewer.texts("#deopts [data-term='--at']") == probes != []


def test_a_constant_class_goes_by_its_name(viewer, objects):
    viewer.open(objects, "twice")
    assert "C(Point)" in viewer.text("#bytecode")
    assert "C(#" not in viewer.page.content()


@pytest.mark.thorough
def test_a_deopt_deep_in_core_methods_has_the_programs_line_and_the_methods_name(viewer):
    viewer.open(explained := explain_program("nested = [[[[[1, 2]]]]]\nnested.inspect\n", isas=["x86_64"]))
    assert not all(any(frame.before.line for frame in deopt.frames) for deopt in explained.deopts)
    assert set(viewer.texts("#deopts .place")) == {"line 2"}
    assert all(details.startswith("inside ") for details in viewer.texts("#deopts .details"))
    assert "inspect" in viewer.text("#deopts .details")


def test_a_deopt_is_stepped_through_with_its_code(viewer, objects):
    def step(title):
        viewer.click(".next")
        assert title in viewer.text("#stages .chosen")
        converted = viewer.find(".frame:has(.heading .action-term:visible) b").all_text_contents()
        return converted, viewer.find(".return .action-term:visible").count(), viewer.text("#stage-code")

    viewer.open(objects)
    assert step("Cause")[:2] == ([], 0)
    assert "The guard expects by to be a small Integer." in viewer.text("#stage-text")
    assert re.search(r"Branch no_bits.*test .*je exit", viewer.text("#stage-code .row"), re.S)
    assert "by + " in viewer.text("#stage-code .chosen")
    converted, redirected, code = step("Exit")
    assert (converted, redirected) == (["step"], 0)
    assert "jmp <walk>" in code
    assert "<walk>:" in step("Walk")[2]
    assert step("Replay stub")[:2] == (["step"] * 2, 1)
    converted, redirected, code = step("Replay stub")
    assert (converted, redirected) == (["twice", *["step"] * 3], 2)
    assert re.search(r"Redirect the callee's.*Box total of twice.*jmp <box>.*jmp <allocate>.*in point of", code, re.S)
    assert "step(2, by)" in viewer.text("#source .lit")
    assert "<continuation>:" in step("Redirected return")[2]
    step("Interpreter")
    assert "by + " in viewer.text("#stage-code .chosen")
    assert viewer.texts(".next") == []


def test_every_claim_mark_and_colour_has_a_tooltip_and_a_place_in_the_legend(viewer, objects):
    def terms(scope):
        found = viewer.find(f"{scope} [data-term]").evaluate_all(
            "all => all.map((each) => [each.className, each.dataset.term, each.title, each.textContent])"
        )
        assert all(len(title.split()) > 2 for _, _, title, _ in found)
        return {(group, name) for group, name, *_ in found}, {text: title for *_, title, text in found}

    viewer.open(objects)
    used, tooltips = terms("main")
    assert tooltips["F(h4)"] == "A Float, unboxed in home h4. Its stack slot is stale."
    assert tooltips["S(Class(main))"] == "The main object, in its stack slot."
    viewer.click(".line", "point.x")
    used |= terms("main")[0]
    assert not re.search(r"Class\(\d", viewer.page.content())
    viewer.find("button", "Legend").click()
    assert viewer.is_on_screen("#legend dd")
    assert len(used) > 25
    assert used <= terms("#legend")[0]
    viewer.page.keyboard.press("Escape")
    assert not viewer.find("#legend").is_visible()


def test_the_stacks_headings_and_return_addresses_have_tooltips(viewer):
    viewer.open(explain_program(programs.OUTER_FLOAT, isas=["x86_64"]))
    assert {"Before", "After", "no header yet", "continuation stub"} <= set(viewer.texts("#stack [title]"))


def test_the_legend_has_every_reason_and_every_kind_of_bridge():
    assert {reason.value for reason in Reason} <= REASONS.keys()
    assert {kind.value for kind in BridgeKind} == LEGEND["Bridges"]["bridge"].keys()


@pytest.mark.thorough
def test_a_long_chain_shows_its_redirected_returns(viewer):
    viewer.open(explain_program(programs.RECURSION, isas=["x86_64"]))
    assert "18 more frames" in viewer.text("#stack .hint")
    _, before, _, after = viewer.rows(".return:has([data-term=redirected])")[0]
    assert (before[:4], after) == ("unit", "continuation stub")


def test_a_mismatch_opens_on_the_wrong_local(viewer):
    with faults()["restore_from_parked"].planted():
        [report] = check(programs.OVERWRITTEN, "a.rb", isas=["x86_64"])
        viewer.open(explain_finding(programs.OVERWRITTEN, report.finding))
    assert viewer.text("#alert") == str(report.finding)
    assert viewer.text(".frame.wrong b") == "settle"
    assert viewer.is_on_screen(".local.wrong")
    [[name, _, _, after]] = viewer.rows(".local.wrong")
    assert (name, after.split()) == ("balance", [report.finding.machine, "interpreter:", report.finding.interpreter])


@pytest.mark.thorough(one_in=2)
@pytest.mark.parametrize("size", [(1280, 720), (400, 800)], ids=str)
def test_a_refuted_instruction_opens_with_its_counterexample(viewer, refuted, size):
    viewer.open(refuted, size=size)
    assert "items[0] = n" in viewer.text("#source .chosen")
    assert viewer.is_on_screen("#bytecode .chosen [data-term=refuted]")
    assert viewer.is_on_screen(".counterexample")
    assert viewer.texts("#machine .heads span") == ["LIR", "x86_64", "aarch64"]
    shown = dict(zip(viewer.texts(".counterexample dt"), viewer.texts(".counterexample dd"), strict=True))
    assert "items = #<frozen Array" in shown["inputs"]
    assert shown["wrong"] in viewer.text("#alert")
    viewer.click(".line", "n += 1")
    assert viewer.texts(".counterexample") == []
    viewer.click("#alert a")
    assert viewer.is_on_screen(".counterexample")


@pytest.mark.thorough
def test_a_loaded_file_has_its_own_source(viewer, tmp_path):
    (tmp_path / "lib.rb").write_text(programs.OUTER_FLOAT)
    (main := tmp_path / "main.rb").write_text("# main\n" * 20 + "require_relative 'lib'\n")
    viewer.open(explain_program(main.read_text(), str(main), isas=["x86_64"]))
    assert viewer.texts("#source .divider") == [str(main), "lib.rb"]
    assert "of lib.rb" in viewer.text("#deopt-facts")
    assert "sum +=" in viewer.text("#source .chosen")
    assert "require_relative" in viewer.text("#source .lit")
    viewer.click(".line", "sum +=")
    assert "^row" in viewer.text("#bytecode .lit")


def test_guest_text_stays_text(viewer):
    viewer.open(explain_program(programs.HOSTILE, programs.HOSTILE_FILE, isas=["x86_64"]))
    assert viewer.text("#file") == programs.HOSTILE_FILE
    assert viewer.text(".line .text") + "\n" == programs.HOSTILE
    viewer.click(".line", "tag =")
    assert 'C(:"</script><b>")' in viewer.text("#bytecode")
    viewer.click("#deopts .item", "line 6")
    assert '"</script><img src=x>"' in viewer.text("#stack")
    assert viewer.find("img").count() == 0


@pytest.mark.thorough
def test_a_unit_that_does_not_fit_keeps_its_lines_and_says_how_to_see_it(viewer, objects, monkeypatch):
    marked = viewer.open(objects).texts("a.line .number")
    monkeypatch.setattr(page_module, "MAX_OPERATIONS", 0)
    assert viewer.open(objects, "1").texts("a.line .number") == marked
    viewer.click(".line", "total = length")
    assert re.search(r"no room .* --method \d", viewer.text("#bytecode"))
    assert "total = length" in viewer.text("#source .chosen.in-unit")


@pytest.mark.thorough(one_in=3)
@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("puts 1", "nothing ran often enough to be compiled.*after 2 calls"),
        ("def f(*a) = a\nObject.send(:ruby2_keywords, :f)\n50.times { f }", "ruby2_keywords kept the JIT off"),
        (programs.MISSPELT, "The program ended early"),
    ],
)
def test_a_page_with_nothing_compiled_says_why(viewer, source, why):
    viewer.open(explain_program(source, isas=["x86_64"]))
    assert viewer.is_on_screen("#why p")
    assert re.search(why, viewer.text("#why"))
    assert ("undefined method 'misspelt'" in viewer.text("#alert")) == (source == programs.MISSPELT)


@pytest.mark.thorough
def test_everything_on_the_page_of_a_long_program_can_be_selected(viewer):
    explanation = explain_program(programs.long_program(30))
    viewer.open(explanation)
    assert viewer.find(".line").count() == 300
    assert viewer.find("#units a").count() == len(explanation.units) >= 30
    for selector in ("#deopts a", "#units a:nth-child(10n)", "#source a:nth-child(-n + 10)", "#bytecode a"):
        links = viewer.find(selector)
        assert links.count() > 0
        for link in links.all():
            if link.get_attribute("aria-current") is None:
                viewer.selecting(lambda link=link: link.dispatch_event("click"))
            assert link.get_attribute("aria-current") is not None
