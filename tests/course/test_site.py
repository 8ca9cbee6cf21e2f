"""The site's files, and its runner in ordinary Python. test_browser.py works the pages."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import jupytext
import nbformat
import pytest
from bs4 import BeautifulSoup

from minilee.commands.cli import main
from minilee.course import handout
from minilee.course.site import formulas
from minilee.course.site.cells import task_in
from minilee.course.site.runner import LONGEST, Session
from minilee.exercises import check, checker
from minilee.exercises.limit import Endless, traced

helpers = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("classroom.py"))))
NOTEBOOKS = sorted((Path(__file__).parents[2] / "tutorials").glob("*.ipynb"))
CHECK = 'check("count_categories", f)'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    assert main(["course", str(folder), "--html"]) == 0
    return folder


@pytest.fixture(scope="module")
def pages(folder):
    texts = {path.name: path.read_text(encoding="utf-8") for path in folder.glob("*.html")}
    return {name: BeautifulSoup(text, "html.parser") for name, text in texts.items()}


def lesson_pages(pages):
    return {path.stem: pages[f"{path.stem}.html"] for path in NOTEBOOKS}


def test_the_site_leads_through_every_lesson_and_from_each_to_any(pages):
    order = [f"{path.stem}.html" for path in NOTEBOOKS]
    for rel, wanted in (("next", [*order[1:], None]), ("prev", [None, *order[:-1]])):
        links = [pages[name].find("a", rel=rel) for name in order]
        assert [link and link["href"] for link in links] == wanted
    for name in order:
        own = [f"#{heading['id']}" for heading in pages[name].select("main h2, main h3")]
        assert [link["href"] for link in pages[name].select("#contents a")] == own + order
        assert len(set(own)) == len(own), name
    others = {"index", "playground", "guide", "notation", "lee", "lee_torch"}
    assert set(pages) == {*order, *(f"{name}.html" for name in others)}


def test_the_index_has_the_playground_then_the_lessons_by_topic_then_jupyter(pages):
    index = pages["index.html"]
    assert index.main.find()["id"] == "playground" and index.select_one("#playground h1")
    assert [each["id"] for each in index.select(".welcome h2")] == ["lessons", "jupyter"]
    items = index.select(".welcome h3 + .lessons > li")
    assert sorted(item.a["href"] for item in items) == [f"{path.stem}.html" for path in NOTEBOOKS]
    assert len(index.select(".lessons")) > 2 and all(item.select(".minutes") for item in items)
    core = [int(item.a["href"][:2]) for item in items if item.select(".core")]
    assert sorted(core) == [0, 1, 2, 3, 5, 6, 7, 9, 10, 12]


def test_a_link_to_an_exercise_lands_on_the_heading_above_its_question(pages):
    links = pages["index.html"].select(".progress a")
    assert len(links) == len(checker.EXERCISES)
    for link in links:
        name, _, anchor = link["href"].partition("#")
        heading = pages[name].find(id=link.text).find_previous(["h2", "h3"])
        assert heading["id"] == anchor and "Exercise" in heading.text, link


def test_imports_and_plotting_code_are_folded_and_no_slider_is(pages):
    for name, page in lesson_pages(pages).items():
        assert page.select_one(".code").find_parent("details"), name
        for figure in page.select(".picture, .minilee-slider"):
            source = figure.find_previous(class_="code")
            assert source.find_parent(class_=["source", "always"]), name
        assert not page.select("details .minilee-slider"), name


def test_what_is_stored_after_a_students_own_training_says_so(pages):
    training = pages["12_your_own_lee.html"].select(".runnable")[-1]
    figures = training.find_all_next(class_=["picture", "minilee-slider"])
    assert figures
    for figure in figures:
        assert "stored" in figure.find_previous(class_="code").find_next(class_="note").text
        assert figure.find_previous(class_=["note", "code"]).name == "p"


def test_a_cell_that_uses_no_answer_does_not_claim_to(pages):
    page = pages["17_language_models.html"]
    assert [button.text for button in page.select(".runnable .go")] == ["Run"]
    assert "minilee's answers" not in page.main.text


# An order to run some code, a wish to run a cell, or one of Jupyter's commands.
NEEDS_A_KERNEL = re.compile(
    r"(^|[.:?] )(Then |Now )?(?i:try|change|time|rerun) [^.]*`"
    r"|(?i:run) (this|that|the( next| last)?) cell|`%\w"
)


@pytest.mark.parametrize(
    ("text", "needs_one"),
    [
        ('Try it on `errors["LEE"]`.', True),
        ("Where does that leave it? Try `scale=50`.", True),
        ("Once yours passes, run this cell again.", True),
        ("You can time the two with `%timeit`.", True),
        ("Try the means 4, 5, 1 by hand. In code, `np.sort` helps.", False),
        ("We try it with `MORALS`, and a change of basis.", False),
    ],
)
def test_the_search_for_what_needs_a_kernel(text, needs_one):
    assert bool(NEEDS_A_KERNEL.search(text)) == needs_one


def test_a_page_asks_only_for_what_it_can_do(pages):
    """Or it says that the notebook is needed, as it does above each open problem."""
    found = []
    for name, page in lesson_pages(pages).items():
        for paragraph in page.main.select("p, li"):
            words = re.sub("</?code>", "`", paragraph.decode_contents())
            words = " ".join(re.sub("<.*?>", "", words).split())
            section = paragraph.find_previous("h2")
            if section and section.text == "An open problem":
                assert "notebook" in section.find_next("p").text
            elif NEEDS_A_KERNEL.search(words) and "notebook" not in words:
                found.append((name, words))
    assert found == []


def test_the_guide_is_written_for_the_site(pages):
    words = pages["guide.html"].main.text
    assert not re.findall(r".{0,30}(?:clone|pip install|solutions/|teacher's folder).{0,30}", words)


def test_the_site_has_no_dead_link_and_a_page_fetches_nothing_from_elsewhere(folder, pages):
    for name, page in pages.items():
        for link in page.select("a:not([href^=http])"):
            target, _, anchor = link["href"].partition("#")
            assert (folder / (target or name)).is_file(), (name, target)
            is_a_setting = target == "playground.html" and "=" in anchor
            assert not anchor or is_a_setting or pages[target or name].find(id=anchor), (
                name,
                anchor,
            )
        for each in page.select("script[src], link[rel=stylesheet], img:not([src^=data])"):
            assert (folder / (each.get("src") or each["href"])).is_file()


def test_the_site_has_every_exercise_and_describes_every_picture(pages):
    for path in NOTEBOOKS:
        stored, page = path.read_text(encoding="utf-8"), pages[f"{path.stem}.html"]
        assert len(page.select(".picture img")) == len(re.findall('"image/png": ["[]', stored))
        assert len(page.select("input[type=range]")) == stored.count('type=\\"range\\"')
        assert all(image["alt"] for image in page.select("img")), path.name
        exercises = checker.results(int(path.name[:2]))
        assert {each["id"] for each in page.select(".exercise")} == set(exercises)


def test_no_script_touches_a_slider_while_its_page_is_still_arriving(pages):
    sliders = [each for page in pages.values() for each in page.select(".minilee-slider")]
    assert sliders and not any(each.select("[onload], p") for each in sliders)


def test_no_output_shows_between_a_prompt_and_its_folded_answer(pages):
    for path in NOTEBOOKS:
        prompts = pages[f"{path.stem}.html"].find_all("strong", string="Predict.")
        assert len(prompts) == sum("**Predict.**" in c.source for c in nbformat.read(path, 4).cells)
        for prompt in prompts:
            answer = prompt.find_next("summary", string="Answer").parent
            assert not answer.has_attr("open")
            for element in prompt.find_all_next():
                if element is answer:
                    break
                is_output = {"printed", "picture", "shown"} & set(element.get("class", []))
                if is_output and not element.select(".minilee-slider"):  # it starts unanswered
                    assert element.find_parent("details"), prompt.parent.text


def test_the_prose_has_no_raw_tex_and_no_key_of_jupyters(pages):
    for name, page in pages.items():
        texts, code = page.main.find_all(string=True), {"pre", "code", "script", "textarea"}
        words = "".join(t for t in texts if code.isdisjoint(each.name for each in t.parents))
        assert not re.findall(r".{0,30}(?:\$|\\[a-zA-Z]|\*\*).{0,30}", words), name
        assert name == "guide.html" or not re.search(r"Shift.{1,3}Enter", words), name
        assert "&" not in "".join(formula.text for formula in page.select("math")), name


def test_a_formula_is_cut_before_its_signs_and_has_unicodes_bold_letters():
    tex = r"\mathbf y = -a + \mathbb R \qquad \boldsymbol\beta < \mathbf 1 \tag{3}"
    formula = BeautifulSoup(formulas.displayed(tex), "html.parser")
    clauses = [[math.text for math in clause] for clause in formula.select(".clauses > span")]
    assert clauses == [["𝐲", "=−a", "+ℝ"], ["𝜷<𝟏"]] and formula.text.endswith("(3)")


@pytest.fixture
def session(monkeypatch):
    monkeypatch.setattr(checker, "_verdicts", {})
    first_cell = "import absent as plt\nimport numpy as np\nplt.plot()"
    return Session(first_cell, print, ["postcodes = [1, 2]", "%timeit 1"])


@pytest.mark.parametrize("result", ["len(set(labels))", "len(labels)", "np.unique(labels)"])
def test_the_runner_prints_what_the_notebook_would(result, session, capsys):
    reply = session.check(f"def f(labels):\n    return {result}", CHECK)
    check("count_categories", session.names["f"])
    assert reply["output"] == capsys.readouterr().out
    assert reply["output"].startswith(f"count_categories: {reply['verdict']}.")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def f(labels)\n    return 1", "line 1\n"),
        ("x = 1\nimport absent", "line 2:  import absent\nThis page has NumPy and minilee, but"),
        ("raise SystemExit", "SystemExit"),
        ("def g(labels): pass", "'f' is not defined"),
        ("def f(labels): return postcodes", "`postcodes` exists only in the notebook"),
        ("plt.show()", "`plt` exists only in the notebook"),
        ("f = 3", "pass your function itself"),
        ("def f(labels):\n    print('x' * 50_000)", "Is a `return` missing"),
    ],
)
def test_a_cell_that_goes_wrong_is_explained_briefly(code, words, session):
    reply = session.check(code, CHECK)
    assert reply["verdict"] == "not right yet" and words in reply["output"]
    assert len(reply["output"]) <= LONGEST and "runner" not in reply["output"]


@pytest.mark.parametrize(
    ("last_line", "shown"),
    [
        ("f('aab')", "2\n"),
        ("'text'", "'text'\n"),
        ("f('aab');", ""),
        ("print(1)", "1\n"),
        ("%timeit f('a')", "A line that starts with % or ! runs only in the notebook, so it was "),
    ],
)
def test_a_last_line_does_what_it_does_in_a_notebook(last_line, shown, session):
    reply = session.check(f"def f(labels):\n    return len(set(labels))\n{last_line}", CHECK)
    before, _, _ = reply["output"].partition("count_categories: passed.")
    assert reply["verdict"] == "passed" and before.removesuffix("skipped.\n") == shown


def test_a_misspelt_name_is_not_blamed_on_the_page(session):
    assert "notebook" not in session.check("def f(labels): return lables", CHECK)["output"]


STATES_OF_A_PIECE = {
    "unfinished, and a line raises": lambda stub, right: f"{stub}\nDense(2, 3, None)",
    "a syntax error": lambda stub, right: right.replace("class Dense:", "class Dense"),
    "right, and a line raises": lambda stub, right: f"{right}\n1 / 0",
    "deleted": lambda stub, right: "",
}


@pytest.mark.parametrize("state", STATES_OF_A_PIECE)
def test_the_page_and_marking_agree_on_own_lee_in_every_state_of_own_dense(
    state, tmp_path, monkeypatch
):
    monkeypatch.setattr(checker, "_verdicts", {})
    (path,) = (each for each in NOTEBOOKS if each.name.startswith("12"))
    cells = [cell for cell in handout.notebook(path)["cells"] if cell["cell_type"] == "code"]
    tasks = {task.name: task for task in map(task_in, cells) if task}
    solved = jupytext.read(path.parent / "solutions" / f"{path.stem}.py", fmt="py:percent").cells
    right = {name: c.source for c in solved for name in re.findall(r'\ncheck\("(\w+)', c.source)}
    right = {name: source.partition("\ncheck(")[0] for name, source in right.items()}
    answers = {name: tasks[name].stub for name in ("own_embedding", "own_dense", "own_elu")}
    answers["own_dense"] = STATES_OF_A_PIECE[state](answers["own_dense"], right["own_dense"])
    answers |= {name: right[name] for name in ("own_network", "own_lee")}
    (given,) = (cell["source"] for cell in cells if "class Parameter" in cell["source"])

    page = Session(cells[0]["source"], print)
    page.replay(given, "", "")
    on_the_page = {
        name: page.check(code, tasks[name].check_lines)["verdict"] for name, code in answers.items()
    }
    sources = [f"{code}\n\n{tasks[name].check_lines}" for name, code in answers.items()]
    first_cell = re.sub(r"(?m)^.*\b(plt|numba)\b.*$", "", cells[0]["source"])  # to save time
    helpers.hand_in(tmp_path / "class" / "a" / path.name, first_cell, given, *sources)
    marked = helpers.mark(tmp_path / "class").of("a")
    assert on_the_page == {name: marked[name] for name in answers}
    assert marked["own_lee"] == "passed"


def test_an_answer_that_fits_only_the_cases_shown_gets_the_verdict_of_marking(session):
    cases = checker.EXERCISES["count_categories"].practice_cases()
    known = {str(case["labels"]): len(set(case["labels"])) for case in cases}
    reply = session.check(f"def f(labels):\n    return {known!r}.get(str(labels), 0)", CHECK)
    assert reply["verdict"] == "not right yet" and "passed.\nBut marking" in reply["output"]


def test_without_threads_an_endless_loop_is_stopped_though_it_catches_exceptions():
    def endless():
        while True:
            try:
                while True:
                    pass
            except Exception:
                continue

    stopped = traced(0.05, endless)
    assert isinstance(stopped, Endless) and stopped.where[-1].name == "endless"
    assert traced(1, lambda: 7) == 7 and isinstance(traced(1, lambda: 1 / 0), ZeroDivisionError)
