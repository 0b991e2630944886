"""The page's main paths in Firefox. Playwright drives only its own build of that, so these use Marionette."""

import os
import shutil
import subprocess

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from refjit.explain.page import as_html
from tests.conftest import unavailable

pytestmark = pytest.mark.thorough

PATIENCE = 120  # seconds
# Any free port, and no way to reach another host.
_PREFERENCES = {"marionette.port": "0", "network.dns.disabled": "true", "network.proxy.type": "0"}


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox") or unavailable("needs Firefox on the PATH")
    profile = tmp_path_factory.mktemp("firefox")
    (profile / "user.js").write_text("".join(f'user_pref("{key}", {value});\n' for key, value in _PREFERENCES.items()))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env={**os.environ, "HOME": str(profile)}, **quiet) as process:
        try:
            announced = profile / "MarionetteActivePort"
            port = Wait(None, PATIENCE).until(lambda _: announced.exists() and announced.read_text())
            driver = Marionette("127.0.0.1", int(port))
            driver.start_session()
            yield driver
            driver.delete_session()
        finally:
            process.terminate()


class Window:
    def __init__(self, driver, path, html, width):
        self.driver = driver
        path.write_text(html, encoding="ascii")
        driver.set_window_rect(width=width, height=900)
        driver.navigate(path.as_uri())

    def find(self, selector, text=""):
        script = "return [...document.querySelectorAll(arguments[0])].find((e) => e.textContent.includes(arguments[1]))"
        return self.driver.execute_script(script, [selector, text])

    def shows(self, selector, text):
        message = f"no {selector} shows {text!r}"
        Wait(self.driver, PATIENCE / 4).until(
            lambda _: (e := self.find(selector, text)) and e.is_displayed(), message=message
        )

    def press(self, key):
        self.driver.find_element(By.CSS_SELECTOR, ":focus").send_keys(key)


@pytest.mark.parametrize("width", [1280, 640])
def test_the_main_paths(firefox, objects, tmp_path, width):
    window = Window(firefox, tmp_path / "page.html", as_html(objects), width)
    window.shows(".field", "@tags")
    window.find("#stages a", "5. Replay stub").click()
    window.shows("#stage-text", "boxes total")
    window.press(Keys.ARROW_RIGHT)
    window.shows("#stages .chosen", "Redirected return")

    window.find("#deopt-facts a").click()
    window.shows("#bytecode .chosen", "by + ")
    window.find(".line", "step(2, by)").click()
    window.shows("#machine .lit", "jmp")
    window.press(Keys.ARROW_RIGHT)
    window.press(Keys.ARROW_DOWN)
    window.shows("#bytecode .chosen", "self.step(")
    firefox.refresh()
    window.shows("#bytecode .chosen", "self.step(")
    firefox.go_back()
    window.shows("#bytecode .chosen", "by + ")
    firefox.go_forward()
    window.shows("#source .chosen", "step(2, by)")

    window.find("#open-legend").click()
    window.shows("#legend dd", "raw f64")
    assert firefox.execute_script("return document.documentElement.scrollWidth <= innerWidth")
