"""The figures of the teacher's first lecture and lab, by computation."""

import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from minilee import MORALS

TUTORIALS = Path(__file__).parents[3] / "tutorials"


def page(name):
    return (TUTORIALS / name).read_text(encoding="utf-8")


def test_the_plan_has_a_row_for_each_screen_of_lesson_0():
    *screens, last = re.findall(r"^# ## ([^:\n]+)", page("solutions/00_tour.py"), re.M)
    planned = re.findall(r"^\| \d+ \| (.+?) \|", page("teacher/first_lecture.md"), re.M)
    assert last == "Read next" and planned == ["The title", *screens]


def test_the_lab_takes_two_hours():
    assert sum(map(int, re.findall(r"\((\d+) minutes\)", page("teacher/lab.md")))) == 120


@pytest.mark.parametrize(
    ("y", "c", "d", "errors"),
    [
        ([-4, 2, -2, 4], [-1, 1], [-3, 3], [0, 0, 0, 0]),  # on the board
        ([-5, -1, -1, 7], [-3, 3], [-3, 3], [-1, 1, 1, -1]),  # in the lab
    ],
)
def test_one_turn_finds_the_best_sum_and_one_step_goes_half_of_the_way(y, c, d, errors):
    codes = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    best = MORALS(categorical=[0, 1]).fit(codes, y).predict(codes)
    assert best == approx(np.add.outer(c, d).ravel(), abs=1e-9)
    assert best - y == approx(errors, abs=1e-9)
    for column, numbers in zip(codes.T, (c, d), strict=True):
        assert -0.25 * np.bincount(column, np.negative(y)) == approx(np.divide(numbers, 2))


@pytest.mark.slow
def test_the_labs_experiments(monkeypatch):
    monkeypatch.syspath_prepend(TUTORIALS)
    names = {}
    exec(re.search(r"```python\n(.*?)```", page("teacher/lab.md"), re.S)[1], names)
    experiment = names["experiment"]
    assert experiment()[1] == approx(4, abs=0.5)
    assert experiment(hidden=())[1] == approx(11, abs=0.5)
    assert experiment(hidden=(), p=8)[1] == approx(11, abs=0.5)
    assert experiment(n=2000) == approx((1, 15), rel=0.25)
    assert experiment(n=2000, hidden=()) == approx((7.5, 15), rel=0.1)
