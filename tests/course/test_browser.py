"""The site in Chromium, with real Pyodide. .ci/install-pyodide puts that in the environment.

No test goes to the public Pyodide: a second local server stands in for it.
"""

import csv
import re
from contextlib import contextmanager
from pathlib import Path

import jupytext
import pytest

from minilee.commands.cli import main
from minilee.course.site.cells import NEED_NUMBA

pytestmark = pytest.mark.slow
SOLUTIONS = sorted((Path(__file__).parents[2] / "tutorials" / "solutions").glob("[0-9]*.py"))
TOUR = "00_tour.html"
FIRST = "01_postcodes.html"
TWELFTH = "12_your_own_lee.html"


@contextmanager
def new_page(browser):
    """On a phone, with nothing stored. A script's error fails the test."""
    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        context.set_default_timeout(180_000)
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        yield page
        assert errors == []


@pytest.fixture
def page(browser, site):
    site.own.reset()
    site.public.reset()
    with new_page(browser) as page:
        yield page
    site.own.reset()
    site.public.reset()


@pytest.fixture(scope="module")
def twelfth(browser, site):
    """Two tests share it, as loading Python takes most of their time."""
    with new_page(browser) as page:
        page.goto(site.on_disk + TWELFTH)
        yield page


def solutions(name):
    """Each exercise's right answer, as a student would type it."""
    path = SOLUTIONS[0].with_stem(Path(name).stem)
    cells = [cell.source for cell in jupytext.read(path, fmt="py:percent").cells]
    parts = [cell.partition('\ncheck("') for cell in cells if "# BEGIN ANSWER" in cell]
    return {rest.partition('"')[0]: answer.rstrip() for answer, _, rest in parts}


def press(cell):
    """Press the cell's button, and return what it prints."""
    cell.locator(".go").press("Enter")
    cell.locator(".go:not(:text('Stop'))").wait_for()
    return cell.locator(".result").inner_text()


def answer(page, name, code):
    page.fill(f"#{name} textarea", code)
    return press(page.locator(f"#{name}"))


def test_a_student_errs_loops_crashes_and_passes_and_marking_agrees(page, site, tmp_path):
    right = solutions(FIRST)
    page.clock.install()
    page.goto(site.served + FIRST)
    assert not [path for path in site.own.asked if re.search("pyodide|package", path)]

    start = "def count_categories(labels):\n    "
    said = answer(page, "count_categories", start + "return len(labels)")
    assert said.startswith("count_categories: not right yet.") and "Hint: " in said
    said = answer(page, "count_categories", start + "while True: pass")
    assert "It never finished" in said and "line 2:  while True: pass" in said

    # Only the end of Python stops this one, and it must not hold up the next exercise.
    page.fill("#count_categories textarea", "while True: pass")
    page.press("#count_categories textarea", "Control+Enter")
    while page.inner_text("#count_categories .go") == "Stop":
        page.wait_for_timeout(500)
        page.clock.fast_forward(21_000)
    assert "never finished" in page.inner_text("#count_categories .result")
    assert answer(page, "look_up", right["look_up"]) == "look_up: passed.\n"

    answer(page, "count_categories", start + "return len(labels)")
    assert "SyntaxError" in answer(page, "encode", "def encode(")
    crash = "def look_up_unseen(C, codes, default):\n    import os\n    os.abort()"
    assert "crashed Python" in answer(page, "look_up_unseen", crash)
    assert site.public.asked == []  # the copy was enough

    page.click("[rel=next]")
    page.click(".bar >> text=Lessons")
    shown = {name: page.get_attribute(f"[data-exercise={name}]", "data-verdict") for name in right}
    assert page.text_content(".progress p") == f"1 of {len(right)} passed"
    page.goto(site.served + FIRST)
    assert page.input_value("#look_up textarea") == right["look_up"]

    with page.expect_download() as download:
        page.press("#download", "Enter")
    download.value.save_as(tmp_path / "class" / "student" / download.value.suggested_filename)
    assert main(["mark", str(tmp_path / "class"), "--out", str(tmp_path / "marks.csv")]) == 0
    with open(tmp_path / "marks.csv", encoding="utf-8-sig", newline="") as file:
        assert {row["exercise"]: row["verdict"] for row in csv.DictReader(file)} == shown
    assert set(shown.values()) == {"passed", "not right yet", "not attempted yet"}


def test_from_disk_lesson_12_outlasts_a_failed_load_and_trains_the_students_pieces(twelfth, site):
    page = twelfth
    page.reload()
    right = solutions(TWELFTH)
    site.public.down = True
    said = answer(page, "own_elu", right["own_elu"])
    site.public.down = False
    assert f"could not be loaded from {site.public.address}" in said
    site.public.replaced["/pyodide-lock.json"] = "/other-checksum.json"
    said = answer(page, "own_elu", right["own_elu"])
    site.public.reset()
    assert "does not match its checksum" in said
    page.reload()
    assert page.input_value("#own_elu textarea") == right["own_elu"]
    assert "Numba" in page.inner_text("#own_scatter") and not page.query_selector(
        "#own_scatter .go"
    )

    for name, code in (right | {"own_sse": "class SSE("}).items():
        page.fill(f"#{name} textarea", code)
    training = page.locator(".runnable", has_text="def experiment")
    training.locator(".go").click()
    training.locator(".state", has_text=re.compile(r"epoch \d+ of \d+")).wait_for()
    training.locator(".go:not(:text('Stop'))").wait_for()
    said = training.locator(".result").inner_text()
    errors = [float(error) for error in re.findall(r"seed \d +[\d.]+ +([\d.]+)", said)]
    assert "4.82" in said and errors and all(3.5 < error < 5.5 for error in errors), said
    assert re.findall(r"(\w+) +minilee's", said) == ["own_sse"] and said.count("yours") == 8


# A page for each lesson would load Python each time. So one worker is given all their cells.
CHECK_CELLS = """async ([firstCell, cells]) => {
  await python.start();
  await python.ask(["begin", firstCell]);
  const said = [];
  for (const cell of cells) said.push((await python.ask(cell, { seconds: 120 }))?.output);
  return said.filter(Boolean);
}"""


def test_every_solution_passes_under_pyodide(twelfth):
    said = []
    for path in SOLUTIONS:
        code = [c for c in jupytext.read(path, fmt="py:percent").cells if c.cell_type == "code"]
        cells = []
        for cell in code:
            body, check, rest = cell.source.partition('\ncheck("')
            if "# BEGIN ANSWER" in body and rest.partition('"')[0] not in NEED_NUMBA:
                cells.append(["check", body, check + rest])
            elif "page" in cell.metadata.get("tags", []) and "print(" not in body:
                cells.append(["replay", body, "", ""])
        said += twelfth.evaluate(CHECK_CELLS, [code[0].source, cells])
    names = {name for path in SOLUTIONS for name in solutions(path)} - NEED_NUMBA
    assert names and sorted(said) == sorted(f"{name}: passed.\n" for name in names)


def test_lesson_17_writes_a_text_under_pyodide(twelfth):
    (path,) = (each for each in SOLUTIONS if each.name.startswith("17"))
    code = [c for c in jupytext.read(path, fmt="py:percent").cells if c.cell_type == "code"]
    cells = [["run", cell.source] for cell in code if "page" in cell.metadata.get("tags", [])]
    (said,) = twelfth.evaluate(CHECK_CELLS, [code[0].source, cells])
    assert said.count("it is a truth") >= 3, said


def test_the_editor_indents_and_lets_the_keyboard_leave(page, site):
    page.goto(site.on_disk + FIRST)
    editor, button = page.locator("#encode textarea"), page.locator("#encode .go:focus")
    stub = editor.input_value()
    editor.press("Tab")
    assert button.count() == 1 and editor.input_value() == stub
    editor.fill("")
    editor.press_sequentially("if a:\nb\n")
    for key in ("Shift+Tab", "c", "Enter", "Tab", "d", "Escape", "Tab"):
        page.keyboard.press(key)
    assert button.count() == 1 and editor.input_value() == "if a:\n    b\nc\n    d"
    for typed, left in (("if a:\n", "if a:\n"), ("      ", "    "), ("a    ", "a   ")):
        editor.fill("")
        editor.press_sequentially(typed)
        editor.press("Backspace")
        assert editor.input_value() == left


def test_a_browser_that_stores_nothing_is_noticed_and_the_answer_stays_in_view(page, site):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
    page.goto(site.on_disk + FIRST)
    assert not page.is_visible("#unsaved")
    page.fill("#encode textarea", "my work")
    assert page.is_visible("#unsaved") and page.input_value("#encode textarea") == "my work"


def test_a_slider_starts_at_its_first_frame_plays_pauses_and_announces_its_caption(page, site):
    page.goto(site.on_disk + TWELFTH)
    slider, button = (
        page.locator("[type=range]").first,
        page.locator(".minilee-slider button").first,
    )
    assert slider.get_attribute("aria-valuetext") == "epoch 0"
    assert slider.is_visible() and page.is_visible(".minilee-slider img")
    button.press("Enter")
    assert button.inner_text() == "Pause"
    page.wait_for_selector("[type=range]:not([aria-valuetext='epoch 0'])")
    button.press("Enter")
    paused = slider.input_value()
    page.wait_for_timeout(800)
    assert button.inner_text() == "Play" and slider.input_value() == paused
    slider.press("End")
    assert slider.get_attribute("aria-valuetext") == "epoch 50"


TOO_WIDE = """() => {
  for (const fold of document.querySelectorAll("details")) fold.open = true;
  const parts = [document.documentElement, ...document.querySelectorAll(".clauses, textarea")];
  const tooWide = (part) => part.scrollWidth > part.clientWidth + 2;
  const tooHigh = (part) => part.matches("textarea") && part.scrollHeight > part.clientHeight;
  const cut = parts.filter((part) => tooWide(part) || tooHigh(part));
  return cut.map((part) => part.textContent.slice(0, 60));
}"""


def test_no_page_formula_or_exercise_is_cut_off_on_a_phone(page, site):
    names = ["index", "guide", "notation", "lee", *(path.stem for path in SOLUTIONS)]
    too_wide = {}
    for name in names:
        page.goto(f"{site.on_disk}{name}.html")
        too_wide[name] = page.evaluate(TOO_WIDE)
    assert too_wide == dict.fromkeys(names, [])


CALLS = """async () => {
  const failure = (error) => [error.constructor.name, error.type, error.message];
  return Promise.all([
    python.call("numpy", "log", [1, 0, -1]),
    python.call("builtins", "repr", { a: [null, 1.5, "é"] }),
    python.call("builtins", "repr", new Uint8Array([104, 105])),
    python.call("builtins", "int", "x").catch(failure),
    python.call("minilee.exercises", "results", 1).then((found) => "encode" in found),
  ]);
}"""


def test_a_page_calls_any_function_in_turn_and_python_outlives_an_exception(twelfth):
    logs, nested, given_bytes, raised, later = twelfth.evaluate(CALLS)
    assert logs == [0, None, None]
    assert nested == "{'a': [None, 1.5, 'é']}" and given_bytes == "b'hi'"
    assert raised[:2] == ["PythonError", "ValueError"] and "'x'" in raised[2]
    assert later


def test_a_double_click_checks_once_though_the_server_calls_every_file_plain_text(page, site):
    page.goto(site.served + FIRST)
    site.own.plain_text = True
    page.fill("#look_up textarea", solutions(FIRST)["look_up"])
    page.dblclick("#look_up .go")
    page.wait_for_selector("#look_up .go:not(:text('Stop'))")
    assert page.inner_text("#look_up .result") == "look_up: passed.\n"
    assert page.evaluate("python.ready") and site.public.asked == []
    said = answer(page, "count_categories", "def count_categories(labels): return len(postcodes)")
    assert "`postcodes` exists only in the notebook" in said


def test_the_contents_are_a_menu_on_a_phone_and_always_in_view_on_a_desk(page, site):
    page.goto(f"{site.on_disk}{TWELFTH}#exercise-own_lee")
    assert 30 < page.locator("#exercise-own_lee").bounding_box()["y"] < 100
    first = page.locator(f"#contents a[href='{FIRST}']")
    assert not first.is_visible()
    page.click("#contents summary")
    page.click("#contents >> text=Exercise: own_adam")
    assert not first.is_visible()
    assert 30 < page.locator("#exercise-own_adam").bounding_box()["y"] < 100
    page.set_viewport_size({"width": 1280, "height": 720})
    first.wait_for()
    assert first.bounding_box()["x"] + first.bounding_box()["width"] < text_starts_at(page)


def text_starts_at(page):
    return page.locator("main").bounding_box()["x"]


def test_a_downloaded_notebook_links_to_the_sites_playground(page, site):
    page.goto(site.served + TOUR)
    with page.expect_download() as download:
        page.click("#download")
    links = re.findall(r"\]\(([^)]*playground.html)", download.value.path().read_text("utf-8"))
    assert set(links) == {f"{site.served}playground.html"}


SCREEN = """() => {
  const shown = [...document.querySelectorAll(".screen")].filter((each) => each.checkVisibility());
  return shown.map((each) => ({
    title: each.querySelector("h1, h2").textContent,
    box: Object.values(each.getBoundingClientRect().toJSON()).slice(0, 4),
    fits: each.scrollHeight <= each.clientHeight && each.scrollWidth <= each.clientWidth,
    type: parseFloat(getComputedStyle(each).fontSize),
    folded: each.querySelectorAll("details:not([open], .source)").length,
  }));
}"""


def test_lesson_0_is_projected_a_screen_at_a_time_and_prints_one_to_a_page(page, site):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(site.on_disk + TOUR)
    titles = page.locator("main :is(h1, h2)").all_text_contents()
    sheets = re.findall(rb"/Type\s*/Page\b", page.pdf())
    assert len(sheets) == len(titles) > 5 and page.is_visible("#present")

    page.press("#present", "Enter")
    for title in titles:
        for key in ("Enter", "Enter"):
            page.keyboard.press(key)
        (screen,) = page.evaluate(SCREEN)
        assert screen["title"] == title and screen["box"] == [0, 0, 1280, 720]
        assert screen["fits"] and screen["type"] >= 20 and not screen["folded"], screen
        page.keyboard.press("ArrowRight")
    page.keyboard.press("PageUp")
    page.reload()
    assert [screen["title"] for screen in page.evaluate(SCREEN)] == [titles[-2]]
    page.keyboard.press("Escape")
    assert len(page.evaluate(SCREEN)) == len(titles)
