"""The site's files, and its runner in ordinary Python. test_browser.py works the pages."""

import re
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup

from minilee.commands.cli import main
from minilee.course.site import formulas
from minilee.course.site.runner import LONGEST, Session
from minilee.exercises import check, checker
from minilee.exercises.limit import Endless, traced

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


def test_the_site_leads_from_its_contents_through_every_lesson_and_back(pages):
    order = [f"{path.stem}.html" for path in NOTEBOOKS]
    assert [link["href"] for link in pages["index.html"].select(".contents > li > a")] == order
    for rel, wanted in (("next", [*order[1:], None]), ("prev", [None, *order[:-1]])):
        links = [pages[name].find("a", rel=rel) for name in order]
        assert [link and link["href"] for link in links] == wanted
    assert set(pages) == {*order, "index.html", "playground.html", "guide.html", "notation.html"}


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
                if {"printed", "picture", "shown"} & set(element.get("class", [])):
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
    return Session("import absent as plt\nimport numpy as np\nplt.plot()", print)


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
        ("f = 3", "pass your function itself"),
        ("def f(labels):\n    print('x' * 50_000)", "Is a `return` missing"),
    ],
)
def test_a_cell_that_goes_wrong_is_explained_briefly(code, words, session):
    reply = session.check(code, CHECK)
    assert reply["verdict"] == "not right yet" and words in reply["output"]
    assert len(reply["output"]) <= LONGEST and "runner" not in reply["output"]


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
