import pytest

from tests.explain.programs import STORES


def test_text_has_source_and_machine_code(refjit):
    finished = refjit("explain", "hot.rb", "--method", "total", "--isa", "aarch64")
    assert (finished.returncode, finished.stderr) == (0, "")
    assert "sum += i" in finished.stdout
    assert "fadd" in finished.stdout


def test_a_page_is_written_and_a_failed_run_leaves_it_alone(refjit):
    finished = refjit("explain", "hot.rb", "--html", "page.html")
    page = (refjit.folder / "page.html").read_text()
    assert (finished.returncode, finished.stdout, finished.stderr) == (0, "", "wrote page.html\n")
    assert page.lower().startswith("<!doctype html>")
    assert refjit("explain", "-", "--html", "page.html", input="p(").returncode == 2
    assert (refjit.folder / "page.html").read_text() == page


def test_a_page_of_a_program_that_dies_comes_with_its_error(refjit):
    finished = refjit("explain", "-", "--html", "page.html", input="100.times { |i| misspelt(i) }")
    assert finished.returncode == 0
    assert "uncaught exception: -:1:in 'block in <main>': undefined method 'misspelt'" in finished.stderr


@pytest.mark.thorough
def test_verify_draws_a_refuted_instruction_and_nothing_else(refjit):
    command, page = ("verify", refjit.file("a.rb", STORES), "--html", "page.html"), refjit.folder / "page.html"
    proved = refjit(*command)
    assert (proved.returncode, page.exists()) == (0, False)
    assert proved.stderr == "no instruction was refuted, so page.html was not written\n"
    refuted = refjit(*command, within="faults()['frozen_array_written'].planted()")
    assert (refuted.returncode, refuted.stderr) == (1, "wrote page.html\n")
    assert "frozen Array" in page.read_text()
