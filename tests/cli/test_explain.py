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
