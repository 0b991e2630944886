"""A page in Chromium, with the few ways in which the tests work it."""

from refjit.explain.page import as_html

# The page's own listener came first, so it has drawn by the time that this one is called.
_EXPECT_A_NEW_ADDRESS = """() => {
  window.drawn = new Promise((resolve, reject) => {
    addEventListener("hashchange", () => resolve(), { once: true });
    setTimeout(() => reject(new Error("the address did not change")), 30000);
  });
}"""

# Whether some of the element is what one sees at its place on the screen.
_IS_ON_SCREEN = """(target) => {
  const box = target.getBoundingClientRect();
  const pane = target.closest(".scroll, .list, body").getBoundingClientRect();
  const [top, bottom] = [Math.max(box.top, pane.top, 0), Math.min(box.bottom, pane.bottom, innerHeight)];
  return top < bottom && target.contains(document.elementFromPoint(box.left + 4, bottom - 2));
}"""


class Viewer:
    """`noise` has whatever the page logs, each dialog that it opens, and each other file that it asks for."""

    def __init__(self, page, folder):
        self.page, self.folder, self.noise = page, folder, []
        self.path = folder / "0.html"
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: self.noise.append(str(what)))
        page.on("request", lambda request: request.url.startswith(self.path.as_uri()) or self.noise.append(request.url))

    def open(self, explanation, method=None, *, size=(1280, 720)):
        return self.open_html(as_html(explanation, method), size=size)

    def open_html(self, html, *, size=(1280, 720)):
        self.path.unlink(missing_ok=True)
        self.path = self.folder / f"{int(self.path.stem) + 1}.html"  # a new name, so that the browser loads it
        self.path.write_text(html, encoding="ascii")
        self.page.set_viewport_size({"width": size[0], "height": size[1]})
        self.page.goto(self.path.as_uri())
        return self

    def paste(self, address):
        """Loads the page afresh, at this address."""
        self.page.goto(address)
        self.page.reload()

    def find(self, selector, text=None):
        return self.page.locator(selector, has_text=text)

    def texts(self, selector):
        return self.find(selector).all_text_contents()

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def rows(self, selector):
        """The text of each cell of each row."""
        return self.find(selector).evaluate_all("rows => rows.map((row) => [...row.children].map((c) => c.innerText))")

    def selecting(self, action):
        """Does something that must change the address, and waits until the page has followed."""
        self.page.evaluate(_EXPECT_A_NEW_ADDRESS)
        action()
        self.page.evaluate("drawn")

    def click(self, selector, text=None):
        self.selecting(self.find(selector, text).first.click)

    def press(self, key):
        self.selecting(lambda: self.page.keyboard.press(key))

    def tab(self, name):
        """Only a narrow window has tabs."""
        if (button := self.find(".tabs button:visible").get_by_text(name, exact=True)).count():
            button.click()

    def is_on_screen(self, selector):
        return self.find(selector).first.evaluate(_IS_ON_SCREEN)

    def has_focus(self, selector):
        return self.page.evaluate("(selector) => document.activeElement.matches(selector)", selector)
