"""PRINCALS' default for gaps: regularised iterative PCA, at every level of measurement."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls

from minilee import HOMALS, PRINCALS

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
LEVELS = {
    "numbers": {"categorical": []},
    "ordinal": {"ordinal": range(8)},
    "nominal": {"categorical": range(8)},
    "mixed": {"ordinal": [0, 4], "categorical": [0, 1, 4, 5]},
}
each_level = pytest.mark.parametrize("level", LEVELS.values(), ids=LEVELS)


def survey(n=600, gaps=0.0):
    """Two scales of four items, with answers from 1 to 5. Each loading is about 0.83."""
    rng = np.random.default_rng(0)
    felt = rng.normal(size=(n, 2)).repeat(4, axis=1) + 0.75 * rng.normal(size=(n, 8))
    X = 1.0 + np.digitize(felt, [-1.5, -0.5, 0.5, 1.5])
    return np.where(rng.random(X.shape) < gaps, np.nan, X)


def loadings(model):
    return np.array([*model.loadings_.values()])


@pytest.mark.parametrize("p", [2, 3])
@pytest.mark.parametrize("level", [{}, {"categorical": [2]}, {"ordinal": [2]}])
def test_numbers_and_a_column_of_two_values_match_missmda(p, level):
    truth = json.loads((Path(__file__).parents[1] / "reference/imputed.json").read_text())
    X = np.array(truth["X"], float)
    theirs = truth[str(p)]
    model = PRINCALS(p=p, **{"categorical": []} | level).fit(X)
    assert_allclose(model.eigenvalues_, theirs["eigenvalues"], atol=1e-7)
    assert_allclose(np.abs(loadings(model)), np.abs(theirs["loadings"]), atol=1e-7)
    for scores in (model.object_scores_, model.transform(X)):
        assert_allclose(
            np.abs(scores) * np.sqrt(model.eigenvalues_), np.abs(theirs["scores"]), atol=1e-6
        )


def test_labels_are_the_best_that_their_level_allows_in_the_rows_that_answered():
    X = survey(200, gaps=0.15)
    model = PRINCALS(ordinal=range(4), categorical=range(8)).fit(X)
    known = ~np.isnan(X)
    tables = np.hstack([q.values for q in model.quantifications_.values()])
    H = np.where(known, tables[np.nan_to_num(X).astype(int) - 1, range(8)], 0)
    for _ in range(300):  # fill and reconstruct
        U, S, V = np.linalg.svd(H, full_matrices=False)
        H = np.where(known, H, U[:, :2] * (S[:2] - np.mean(S[2:] ** 2) / S[:2]) @ V[:2])
    assert_allclose([H.mean(axis=0), H.std(axis=0) - 1], 0, atol=1e-8)
    assert_allclose(loadings(model), np.corrcoef(H.T, model.object_scores_.T)[:8, 8:], atol=1e-8)
    for j, target in enumerate((U[:, :2] * S[:2] @ V[:2]).T):
        rows = known[:, j]
        steps = 1.0 * (X[rows, j, None] > np.arange(1, 5))
        cone = steps if j < 4 else np.hstack([steps, -steps])
        cone = cone - cone.mean(axis=0)
        best = cone @ nnls(cone, target[rows])[0]
        assert np.corrcoef(best, H[rows, j])[0, 1] == pytest.approx(1, abs=1e-10)


@each_level
@pytest.mark.parametrize(
    ("share", "answered", "tolerance"), [(0.02, 1, 0.01), (0.25, 1, 0.05), (0.25, 3, 0.05)]
)
def test_people_who_stop_early_leave_the_dimensions_alone(level, share, answered, tolerance):
    X = survey()
    model = PRINCALS(rotation="varimax", **level)
    whole = np.abs(loadings(model.fit(X))).max(axis=1)
    X[: int(share * len(X)), answered:] = np.nan
    assert_allclose(np.abs(loadings(model.fit(X))).max(axis=1), whole, atol=tolerance)
    assert f"Gaps are imputed: {np.isnan(X).mean():.1%}" in str(model.summary())
    stored = pickle.loads(pickle.dumps(model))
    assert_allclose(stored.transform(X), model.object_scores_, atol=1e-8)
    assert_allclose(stored.transform(X[:1]), model.object_scores_[:1], atol=1e-8)


@each_level
def test_a_new_rows_gaps_get_their_conditional_mean_though_training_had_none(level):
    X = survey()
    model = PRINCALS(**level).fit(X)
    H = (X - X.mean(axis=0)) / X.std(axis=0)
    for j, q in model.quantifications_.items():
        H[:, j] = q.values[X[:, j].astype(int) - 1, 0]
    eigenvalues, V = np.linalg.eigh(np.corrcoef(H.T))
    eigenvalues[:-2] = eigenvalues[:-2].mean()
    R = V * eigenvalues @ V.T  # as probabilistic PCA has it
    H[:, :3] = H[:, 3:] @ np.linalg.solve(R[3:, 3:], R[3:, :3])
    X[:, :3] = np.nan
    expected = H[:10] @ loadings(model) / model.eigenvalues_
    assert_allclose(model.transform(X[:10]), expected, atol=1e-8)


def test_an_unseen_label_is_a_gap_and_a_row_of_them_lies_at_the_centre():
    X = survey().astype(int).astype(str).astype(object)
    model = PRINCALS().fit(X)
    unseen = X[:10].copy()
    unseen[:, :2] = "new"
    unseen[0] = "new"
    scores = model.transform(unseen)
    assert_allclose(scores, model.transform(np.where(unseen == "new", None, unseen)))
    assert_allclose(scores[0], 0)
    assert np.abs(scores[1:] - model.object_scores_[1:10]).mean() < 0.3


@pytest.mark.parametrize(("method", "default"), [(HOMALS, "passive"), (PRINCALS, "impute")])
def test_the_default_changes_nothing_in_a_table_without_gaps(method, default):
    X = survey()
    model = method(categorical=range(4)).fit(X)
    other = method(categorical=range(4), missing="category").fit(X)
    assert model.missing == default and model.losses_ == other.losses_
    assert np.array_equal(model.transform(X), other.transform(X))
    assert str(model.summary()) == str(other.summary())


def test_a_constant_column_changes_nothing_and_a_full_rank_is_allowed():
    X = survey(200, gaps=0.1)
    plain = PRINCALS(categorical=[]).fit(X)
    constant = np.c_[X, np.where(np.arange(200) % 5, 0.1, np.nan)]
    with pytest.warns(UserWarning, match=r"columns \[8\] hold one answer and gaps"):
        padded = PRINCALS(categorical=[]).fit(constant)
    constant[:, 8] = 1e6
    assert_allclose(padded.transform(constant), plain.object_scores_, atol=1e-7)
    full, nearly = (PRINCALS(p=p, categorical=[]).fit(X).eigenvalues_ for p in (8, 7))
    assert_allclose(full[:7], nearly, atol=1e-7)


def test_a_column_that_repeats_another_fills_its_gaps():
    x = np.linspace(0, 1, 50)
    X = np.c_[x, np.where(np.arange(50) % 4, 3 * x, np.nan)]
    scores = PRINCALS(p=1, categorical=[]).fit_transform(X)
    assert_allclose(scores[:, 0], (x - x.mean()) / x.std(), atol=1e-4)


@pytest.mark.parametrize("method", [HOMALS, PRINCALS])
def test_a_tick_box_is_named(method):
    X = dict(zip("abcdefgh", survey().T, strict=True)) | {"ticked": ["yes", None] * 300}
    with pytest.warns(UserWarning, match=r"columns \['ticked'\] hold one answer and gaps"):
        method(categorical=["ticked"]).fit(X)


def test_forms_that_share_no_column_are_named_and_one_shared_column_links_them():
    X = survey()
    X[:300, [1, 4, 5]] = np.nan
    X[300:, [2, 3, 6, 7]] = np.nan
    PRINCALS(p=1, categorical=[]).fit(X)
    X[:300, 0] = np.nan
    with pytest.warns(UserWarning, match=r"no row answers both one of the columns \[0, 1, 4, 5\]"):
        PRINCALS(p=1, categorical=[]).fit(X)
