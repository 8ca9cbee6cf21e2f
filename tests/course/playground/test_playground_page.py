"""The playground in Chromium: on its recorded runs with no network, and live under Pyodide."""

from contextlib import contextmanager

import numpy as np
import pytest

from minilee.course.playground import page as playground
from minilee.course.playground.learners import EPOCHS

pytestmark = pytest.mark.slow
RAGGED = "a,b,y\n1,2,3\n1,2,3,4\n"
PICTURES = "[...document.querySelectorAll('canvas[role=img]')].map((each) => each.toDataURL())"


@contextmanager
def opened(browser, address, **options):
    """A script's error fails the test."""
    with browser.new_context(viewport={"width": 1280, "height": 720}, **options) as context:
        context.set_default_timeout(180_000)
        page = context.new_page()
        errors = []
        page.on("pageerror", errors.append)
        page.goto(address)
        yield page
        assert errors == []


@pytest.fixture
def offline(browser, site):
    """Opens the page from disk, where Python cannot be had."""
    site.public.down = True
    yield lambda state="", **options: opened(
        browser, f"{site.on_disk}playground.html{state}", **options
    )
    site.public.reset()


@pytest.fixture(scope="module")
def live(browser, site):
    """The tests share it, as loading Python takes most of their time."""
    site.own.reset()
    with opened(browser, f"{site.served}playground.html", reduced_motion="reduce") as page:
        page.get_by_text("Change anything to train live").wait_for()
        yield page


def wait_for_epoch(page, epoch):
    page.wait_for_function(f"Playground.view.run && Playground.view.epoch === {epoch}", polling=100)


def go(page, state):
    page.evaluate("(state) => { Playground.view.epoch = -1; location.hash = state; }", state)


def choose(page, content, name="mine.csv"):
    page.set_input_files("[type=file]", {"name": name, "mimeType": "text/csv", "buffer": content})


def test_with_no_network_a_recorded_run_plays_pauses_and_steps(offline):
    with offline() as page:
        page.wait_for_function("Playground.view.epoch >= 2")
        assert "A recorded run" in page.inner_text(".origin")
        page.get_by_role("button", name="Pause").press("Enter")
        epoch = int(page.inner_text(".epoch"))
        page.get_by_role("button", name="Step").press("Enter")
        assert page.inner_text(".epoch") == str(epoch + 1)
        assert page.url.endswith(f"#preset=both&seed=4&epoch={epoch + 1}")
        assert page.locator(".bench").bounding_box()["y"] < 200
        assert (
            page.evaluate("document.querySelector('.bench').getBoundingClientRect().bottom") < 720
        )

        page.click("[data-preset=paper]")
        page.get_by_text("4,839 parameters").wait_for()
        page.get_by_label("Width of C").press("ArrowRight")
        page.get_by_role("alert").get_by_text("Python could not be loaded").wait_for()
        assert "A recorded run with other settings" in page.inner_text(".origin")


def test_with_reduced_motion_the_end_is_shown_and_a_phone_does_not_scroll_sideways(offline):
    with offline("#preset=rare&rows=7&p=<b>", reduced_motion="reduce") as page:
        wait_for_epoch(page, EPOCHS)
        assert "does not offer rows=7 or p=<b>" in page.inner_text(".problem")
        assert page.inner_text(".play") == "Again"
        assert page.locator(".corner:has-text('lowest') select").input_value() == "additive"
        page.set_viewport_size({"width": 360, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_category_is_marked_in_every_picture_by_pointer_and_by_keyboard(offline):
    with offline(reduced_motion="reduce") as page:
        wait_for_epoch(page, EPOCHS)
        plain = page.evaluate(PICTURES)
        page.hover(".truth", position={"x": 50, "y": 1})
        marked = page.evaluate(PICTURES)
        assert len(plain) == 10 and not set(plain) & set(marked)
        assert page.inner_text(".marked") == "A1: 10 training rows"
        page.hover("h1")
        assert page.evaluate(PICTURES) == plain
        page.get_by_label("Mark a category").press("ArrowRight")
        assert page.evaluate(PICTURES) == marked and page.url.endswith("&mark=1")


def test_pyodide_gives_the_numbers_of_the_package_and_the_address_holds_the_state(live):
    texts = {"categories": "20", "rows": "5", "p": "3", "hidden": "8,3", "seed": "11"}
    go(live, "&".join(f"{name}={text}" for name, text in texts.items()))
    wait_for_epoch(live, EPOCHS)
    assert live.inner_text(".origin").startswith("Live")
    found = live.evaluate("Playground.view.run.frames.map((each) => each.map((c) => c.error))")
    frames = playground.record(texts)["frames"]
    for errors, frame in zip(found, frames, strict=True):
        for error, corner in zip(errors, frame, strict=True):
            assert corner is None or error == pytest.approx(corner["error"], rel=1e-4)
    assert live.inner_text(".corner:last-of-type .error") == f"{frames[-1][3]['error']:.2f}"

    go(live, "table=paper&categories=10&corners=target,onehot,additive,prior&column=2&epoch=2")
    wait_for_epoch(live, 2)
    live.get_by_label("Mark a category").press("End")
    live.click(".step")
    live.wait_for_url("**/*epoch=3")
    address = live.url
    pictures = live.evaluate(PICTURES)
    go(live, "preset=rare&epoch=1")
    wait_for_epoch(live, 1)
    go(live, address.partition("#")[2])
    wait_for_epoch(live, 3)
    assert live.evaluate(PICTURES) == pictures


def test_a_run_that_diverges_says_so(live):
    go(live, "rate=1000&epoch=2")
    wait_for_epoch(live, 2)
    said = live.locator(".diverged:visible").all_inner_texts()
    assert len(said) == 2 and all(each.startswith("Diverged in epoch 1") for each in said)


def test_a_file_stays_in_the_browser_and_its_labels_stay_text(live, site):
    hostile = "<img src=x onerror=alert(1)>"
    rng = np.random.default_rng(0)
    labels = [hostile, "</script>", "007", "Forlì"]
    rows = [f"{labels[a]};i{b};{b - a},5" for a, b in rng.integers(4, size=(60, 2))]
    content = "\r\n".join([f"{hostile};<b>item</b>;price", *rows]).encode("cp1252")
    site.own.reset()
    choose(live, content, "<i>mine.csv")
    live.get_by_text("<i>mine.csv: 45 rows").wait_for()
    assert "Windows-1252" in live.inner_text(".problem")
    live.get_by_label("Mark a category").press("End")
    assert live.inner_text(".marked").startswith(f"{hostile}: ")
    assert live.locator("#playground :is(img, .data b, .data i)").count() == 0
    assert [path.rpartition("/")[2] for path in site.own.asked] == ["chardet.js"]
    assert "item" not in live.url

    dropped = live.evaluate_handle("new DataTransfer()")
    dropped.evaluate("(data, text) => data.items.add(new File([text], 'bad.csv'))", RAGGED)
    live.dispatch_event("h1", "drop", {"dataTransfer": dropped})
    live.get_by_role("alert").get_by_text("bad.csv: line 3").wait_for()
    live.get_by_label("decimal").fill("dot")
    live.get_by_label("decimal").press("Tab")
    live.get_by_role("alert").get_by_text("not 'dot'").wait_for()
    choose(live, b"1,2,3\n" * 1_000_000)
    live.get_by_role("alert").get_by_text("limit of 5 MB").wait_for()
    assert live.get_by_label("decimal").input_value() == ""
    live.click("[data-preset=rare]")
    live.get_by_text("150 rows").wait_for()
    assert live.is_hidden(".problem")
