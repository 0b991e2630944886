from tests.lattice.tables import PAGE, current


def test_the_page_shows_the_rules_as_they_are():
    page = PAGE.read_text(encoding="utf-8")
    assert page == current(page), "run python tests/lattice/tables.py"
