import pytest
from playwright.sync_api import sync_playwright

from refjit.compiler.settings import Settings
from refjit.explain.explanation import explain_program
from refjit.explain.refutation import explain_refutation
from tests.explain import programs
from tests.explain.browser import Viewer
from tests.faults.registry import faults


@pytest.fixture(scope="module")  # Playwright's event loop must not outlive these tests
def browser(chromium):
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        yield launched
        launched.close()


@pytest.fixture(scope="module")
def tab(browser, tmp_path_factory):
    return Viewer(browser.new_page(), tmp_path_factory.mktemp("page"))


@pytest.fixture
def viewer(tab):
    """The test fails if the page logs anything, opens a dialog or asks for any other file."""
    tab.noise.clear()
    tab.page.emulate_media(color_scheme="light")
    yield tab
    assert tab.noise == []


@pytest.fixture(scope="session")
def occlusion():
    return explain_program(programs.OCCLUSION, "occlusion.rb")


@pytest.fixture(scope="session")
def objects():
    return explain_program(programs.OBJECTS, "objects.rb")


@pytest.fixture(scope="session")
def bridges():
    return explain_program(programs.BRIDGES, "bridges.rb", settings=Settings(call_threshold=2))


@pytest.fixture(scope="session")
def refuted():
    with faults()["frozen_array_written"].planted():
        return explain_refutation(programs.STORES, "stores.rb")
