"""The model answers of tutorials/teacher/lesson_16.md, by computation."""

from pathlib import Path

import jupytext
import numpy as np
import pytest
from pytest import approx

from minilee import PRINCALS

LESSON = Path(__file__).parents[3] / "tutorials" / "solutions" / "16_questionnaires.py"


@pytest.fixture(scope="module")
def lesson():
    """The lesson's own survey, its two fits, and the quantified columns."""
    cells = jupytext.read(LESSON, fmt="py:percent").cells
    (cell,) = (each.source for each in cells if "multivariate_normal" in each.source)
    exec(cell, names := {"np": np})
    survey = names["survey"]
    for name, rotation in (("plain", None), ("rotated", "varimax")):
        names[name] = PRINCALS(ordinal=list(survey), rotation=rotation).fit(survey)
    steps = names["plain"].quantifications_
    return names | {"H": np.hstack([steps[item].values[survey[item] - 1] for item in survey])}


def loadings(model):
    return np.array([*model.loadings_.values()])


def alpha(items):
    m = items.shape[1]
    return m / (m - 1) * (1 - items.var(axis=0).sum() / items.sum(axis=1).var())


def test_1_a_rotation_keeps_the_fit_and_averages_the_eigenvalues(lesson):
    plain, rotated = lesson["plain"], lesson["rotated"]
    Z, A, T = plain.object_scores_, loadings(plain), np.array([[0.6, -0.8], [0.8, 0.6]])
    assert approx(500 * np.eye(2), abs=1e-9) == (Z @ T).T @ Z @ T
    assert approx(Z @ A.T) == Z @ T @ (A @ T).T
    assert np.sum((A @ T) ** 2, axis=1) == approx(np.sum(A**2, axis=1))
    assert np.sum((A @ T) ** 2, axis=0) == approx(plain.eigenvalues_ @ T**2)
    assert [*plain.eigenvalues_, *rotated.eigenvalues_] == approx([2.94, 1.83, 2.4, 2.37], abs=5e-3)


def test_2_items_weighted_by_their_loadings_have_the_summarys_alpha(lesson):
    for model, exact in ((lesson["plain"], True), (lesson["rotated"], False)):
        found = [alpha(lesson["H"] * a) for a in loadings(model).T]
        assert np.allclose(found, 1.2 * (1 - 1 / model.eigenvalues_)) == exact
        printed = model.summary().tables["Dimensions"].get("Cronbach's alpha")
        assert printed == (approx(found) if exact else None)


def test_3_blank_forms_explain_everything_whatever_the_answers():
    X = np.random.default_rng(0).integers(1, 6, (500, 25)) * 1.0
    X[:40] = np.nan
    with pytest.warns(UserWarning, match="separates those who skipped"):
        model = PRINCALS(p=1, categorical=list(range(25)), missing="category").fit(X)
    assert model.explained_ == approx([1])
    assert model.summary().tables["Dimensions"]["Cronbach's alpha"] == approx([1])
    assert model.quantifications_[0].values[:, 0] == approx([-0.29] * 5 + [3.39], abs=0.005)


def test_the_open_problem(lesson):
    signs = np.array([1, 1, -1, 1, 1, -1])
    A, H = -loadings(lesson["rotated"]) * signs[:, None], lesson["H"] * signs
    assert [A.min(), A.min(axis=1).max()] == approx([0.05, 0.15], abs=0.005)
    room, staff = (np.arctan2(*bundle.mean(axis=0)) for bundle in (A[:3], A[3:]))
    assert np.degrees(room - staff) == approx(76, abs=0.5)
    assert np.cos(room - staff) == approx(0.23, abs=0.005)
    r = np.corrcoef(H[:, :3].sum(axis=1), H[:, 3:].sum(axis=1))[0, 1]
    alphas = [alpha(H[:, :3]), alpha(H[:, 3:])]
    assert [r, *alphas, r / np.sqrt(np.prod(alphas))] == approx([0.23, 0.88, 0.87, 0.27], abs=0.005)
    assert np.corrcoef(lesson["room"], lesson["staff"])[0, 1] == approx(0.32, abs=0.005)
