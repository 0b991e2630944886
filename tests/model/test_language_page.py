from scripts.language_page import PAGE, current_page


def test_the_method_list_is_current():
    assert PAGE.read_text(encoding="utf-8") == current_page(), "run `python scripts/language_page.py`"
