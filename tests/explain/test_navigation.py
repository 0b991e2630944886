"""Getting about in the page: by address, by keyboard, and in windows of every width."""

import pytest

from refjit.explain.explanation import explain_program

pytestmark = pytest.mark.thorough

_SELECTED = "#source .chosen, #deopts .chosen, #units .chosen, .view:not([hidden]) .chosen"

# Words of the panes that are split over two lines, or that stick out of their cell.
_BROKEN_WORDS = """() => {
  const broken = [];
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    const cell = node.parentElement.closest(".change > *, .row > *, .item > *, td, th, .instruction, .pane");
    if (!cell?.checkVisibility({ contentVisibilityAuto: true })) continue;
    for (const { 0: word, index } of node.data.matchAll(/-?[\\w.@]+(-\\d+)?/g)) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      const boxes = [...range.getClientRects()];
      const isSplit = new Set(boxes.map((box) => box.top)).size > 1;
      const edge = cell.matches(".pane") ? Infinity : cell.getBoundingClientRect().right + 1;
      if (isSplit || boxes.some((box) => box.right > edge)) broken.push(word);
    }
  }
  return broken;
}"""

_OVERFLOW = "(pane) => [pane.scrollWidth - pane.clientWidth, pane.scrollHeight - pane.clientHeight]"

LONG_VALUES = """\
def accumulate(denominator, scale)
  running_total = -1.0 / denominator
  coordinates = [running_total * 1e-7, 1234567890123]
  scale + 1 + running_total + coordinates[0]
end
accumulate(3.0, 1); accumulate(3.0, 1); accumulate(3.0, 1)
accumulate(7.0, 0.5)
"""


@pytest.fixture(scope="module")
def long_values():
    return explain_program(LONG_VALUES, "long_values.rb")


def test_every_selection_has_an_address(viewer, objects):
    def seen():
        return viewer.page.url, viewer.texts(_SELECTED)

    viewer.open(objects)
    visited = [seen()]
    for selector, text in [
        ("#deopts .item", "(call)"),
        ("#stages a", "Replay stub"),
        ("#units .item", "twice"),
        (".line", "total = length"),
        (".step", "point.x"),
        (".block:has([data-term=exit])", None),
    ]:
        viewer.click(selector, text)
        assert all(seen()[1] != earlier for _, earlier in visited)
        visited.append(seen())
    for expected in visited[-2::-1]:
        viewer.selecting(viewer.page.go_back)
        assert seen() == expected
    viewer.selecting(viewer.page.go_forward)
    assert seen() == visited[1]
    viewer.page.reload()
    assert seen() == visited[1]
    for expected in visited[2:]:
        viewer.paste(expected[0])
        assert seen() == expected
    assert viewer.is_on_screen("#machine .chosen")


@pytest.mark.parametrize(
    "address", ["unit=99", "unit=1&line=2", "unit=1&scope=0&pc=999", "unit=1&block=x", "deopt=1&step=99", "%"]
)
def test_an_address_that_leads_nowhere_says_so(viewer, objects, address):
    opening = viewer.open(objects).texts(_SELECTED)
    viewer.selecting(lambda: viewer.page.goto(f"{viewer.page.url}#/{address}"))
    assert "nothing at that address" in viewer.text("#notice")
    assert viewer.texts(_SELECTED) == opening


def test_the_keyboard_goes_from_a_line_to_its_instruction_and_its_machine_code(viewer, bridges):
    keyboard = viewer.open(bridges, "wander").page.keyboard
    keyboard.press("Tab")
    keyboard.press("Tab")
    viewer.press("Space")
    assert viewer.text("#source .chosen") == '2  tag = :"a, b"'
    for _ in range(3):
        viewer.press("ArrowDown")
    assert "while" in viewer.text("#source .chosen")
    keyboard.press("ArrowRight")
    assert viewer.has_focus("#bytecode .chosen")
    viewer.press("ArrowDown")
    assert "i < n" in viewer.text("#bytecode .chosen")
    keyboard.press("ArrowRight")
    assert viewer.has_focus("#machine .chosen")
    viewer.press("ArrowDown")
    assert "i.even?" in viewer.text("#source .chosen")
    viewer.press("End")
    assert viewer.has_focus("#machine > :last-child")
    assert viewer.is_on_screen("#machine > :last-child")

    viewer.click(".line", "sum +=")
    for _ in range(4):  # past the two lists and a splitter
        keyboard.press("Tab")
    assert viewer.has_focus("#bytecode .chosen")


def test_the_keyboard_steps_through_a_deopt_and_follows_it_to_the_code(viewer, objects):
    viewer.open(objects).find("#deopts .chosen").press("ArrowRight")
    viewer.press("ArrowRight")
    viewer.press("ArrowRight")
    assert viewer.text("#stages .chosen") == "2. Exit"
    viewer.page.keyboard.press("Shift+Tab")
    viewer.press("Enter")
    assert viewer.has_focus("#bytecode .chosen")


def test_a_click_on_machine_code_leaves_it_where_it_is(viewer, occlusion):
    viewer.open(occlusion, "visible_sky")
    block = viewer.find(".block:has([data-term=exit])").nth(3)
    block.evaluate("""async (block) => {
      for (let frame = 0; frame < 4; frame++) {  // blocks get their true height as they come into view
        block.scrollIntoView({ block: "center" });
        await new Promise(requestAnimationFrame);
      }
    }""")
    before = block.bounding_box()
    viewer.selecting(block.click)
    assert block.bounding_box() == before
    assert viewer.is_on_screen("#bytecode .chosen")


def test_a_laptop_has_room_for_line_numbers_and_for_the_state_which_can_be_resized(viewer, objects):
    def height():
        return viewer.find("#state").bounding_box()["height"]

    viewer.open(objects, "twice", size=(1280, 720))
    cut_off = "all => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.textContent)"
    assert viewer.find(".item, .item > *").evaluate_all(cut_off) == []
    assert all(place.startswith("line ") for place in viewer.texts("#deopts .place"))
    at_first, splitter = height(), viewer.find("[aria-orientation=horizontal]")
    assert at_first > 240
    splitter.hover()
    viewer.page.mouse.down()
    viewer.page.mouse.move(500, splitter.bounding_box()["y"] - 150)
    viewer.page.mouse.up()
    dragged = height()
    splitter.press("ArrowDown")
    assert dragged > at_first + 140
    assert at_first < height() < dragged


@pytest.mark.parametrize("size", [(400, 800), (640, 800), (899, 700), (1100, 700), (1280, 720)], ids=str)
def test_no_word_is_split_or_overprinted_and_a_click_shows_its_result(viewer, long_values, size):
    def assert_shows(*selectors):
        assert [selector for selector in selectors if not viewer.is_on_screen(selector)] == []
        assert viewer.page.evaluate(_BROKEN_WORDS) == []
        assert viewer.page.evaluate("[document.documentElement.scrollWidth, document.body.scrollHeight]") == [*size]

    viewer.open(long_values, "accumulate", size=size).tab("Deopts")
    viewer.click("#deopts .item", "Eager deopt (type)")
    assert "-1.4285714285714284e-08" in viewer.text("#stack")
    assert_shows("#deopts .chosen", ".frame:last-child", "#stack [data-term=Before]", "#stack [data-term=After]")
    assert viewer.find("#stages").evaluate(_OVERFLOW) == [0, 0]
    viewer.click("#stages a", "Exit")
    viewer.tab("Code")
    assert_shows("#stage-code .paragraph")
    viewer.tab("Source")
    viewer.click(".line", "scale + 1")
    assert_shows("#source .chosen", "#bytecode .chosen", "#machine .lit")
    assert viewer.find("#machine").evaluate(_OVERFLOW)[0] == 0
    viewer.click(".step", "/ denominator")
    viewer.tab("State")
    assert_shows("#source .chosen", "#state .card")
