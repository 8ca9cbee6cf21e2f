"""PRINCALS, and what a questionnaire asks of it, of HOMALS and of MORALS."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls
from sklearn.decomposition import PCA

from minilee import HOMALS, MORALS, PRINCALS
from minilee.methods.common.summary import Summary

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
REFERENCE = Path(__file__).parents[1] / "reference"
ANSWERS = ["never", "rarely", "often", "always"]


def survey(seed=0, n=300, m=4):
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(n, 2))
    codes = np.digitize(traits[:, np.arange(m) % 2] + rng.normal(size=(n, m)), [-1, 0, 1])
    return pd.DataFrame(codes, columns=[f"q{j + 1}" for j in range(m)])


@pytest.mark.parametrize("name", ["p1_ordinal", "p2_mixed"])
def test_princals_matches_gifi(name):
    truth = json.loads((REFERENCE / f"{name}.json").read_text())
    X = pd.read_csv(REFERENCE / f"{name}.csv")
    model = PRINCALS(ordinal=truth["ordinal"], categorical=truth["nominal"]).fit(X)
    assert_allclose(model.eigenvalues_, truth["eigenvalues"], atol=1e-8, rtol=0)
    assert list(model.loadings_) == list(truth["loadings"])
    assert_allclose([*model.loadings_.values()], [*truth["loadings"].values()], atol=1e-7, rtol=0)
    for key, values in truth["quantifications"].items():
        ours = [model.quantifications_[key][label][0] for label in values]
        assert_allclose(ours, [*values.values()], atol=1e-7, rtol=0)
    Z = model.object_scores_
    assert_allclose(model.transform(X), Z, atol=1e-10)
    assert_allclose(Z.T @ Z, len(X) * np.eye(2), atol=1e-8)
    assert np.all(np.diff(model.losses_) < 1e-12)
    assert model.losses_[-1] == pytest.approx(1 - sum(truth["eigenvalues"]) / X.shape[1])


@pytest.mark.parametrize("seed", range(4))
def test_with_gaps_each_column_is_the_best_that_its_level_allows(seed):
    X = survey(seed, m=6).astype(float)
    X = X.mask(np.random.default_rng(seed).random(X.shape) < 0.1)
    model = PRINCALS(ordinal=list(X)[:4], categorical=list(X)[4:], missing="category").fit(X)
    H = np.array([[q[answer][0] for answer in X[key]] for key, q in model.quantifications_.items()])
    U, S, V = np.linalg.svd(H.T, full_matrices=False)
    assert_allclose(model.eigenvalues_, S[:2] ** 2 / len(X))
    for j, target in enumerate((U[:, :2] * S[:2] @ V[:2]).T):
        answers = X.to_numpy()[:, [j]]
        steps, gap = 1.0 * (answers > np.arange(3)), 1.0 * np.isnan(answers)
        cone = np.hstack([steps, gap, -gap, *([-steps] if j >= 4 else [])])
        cone -= cone.mean(axis=0)
        best = cone @ nnls(cone, target)[0]
        assert_allclose(H[j], best / best.std(), atol=1e-7)
    stored = pickle.loads(pickle.dumps(model))
    assert_allclose(stored.transform(X), model.object_scores_, atol=1e-10)
    assert str(stored.summary()) == str(model.summary())


def test_princals_on_numbers_is_pca_and_a_constant_changes_nothing():
    X = np.random.default_rng(0).normal(size=(50, 4)).cumsum(axis=1)
    pca = PCA(2).fit(standard := (X - X.mean(axis=0)) / X.std(axis=0))
    model = PRINCALS().fit(np.c_[X, np.full(50, 0.1)])
    assert_allclose(model.explained_, pca.explained_variance_ratio_)
    alphas = (each.summary().tables["Dimensions"] for each in (model, PRINCALS().fit(X)))
    assert_allclose(*(each["Cronbach's alpha"] for each in alphas))
    scores = model.object_scores_ * np.sqrt(model.eigenvalues_)
    assert_allclose(np.abs(scores), np.abs(pca.transform(standard)), atol=1e-10)


def test_nominal_princals_in_one_dimension_is_homals():
    X = survey(m=5)
    one, other = (method(p=1, categorical=list(X)).fit(X) for method in (PRINCALS, HOMALS))
    assert_allclose(one.eigenvalues_, 5 * other.eigenvalues_)
    assert_allclose(np.abs(one.object_scores_), np.abs(other.object_scores_), atol=1e-6)


def test_a_reverse_worded_item_still_rises_and_loads_negatively():
    X = survey()
    plain, turned = (PRINCALS(ordinal=list(X)).fit(each) for each in (X, X.assign(q1=3 - X.q1)))
    values = turned.quantifications_["q1"].values
    assert_allclose(values, -plain.quantifications_["q1"].values[::-1], atol=1e-8)
    assert np.all(np.diff(values[:, 0]) >= 0)
    assert turned.loadings_["q1"] @ turned.loadings_["q3"] < -0.3


def test_princals_beyond_the_rank_of_the_table():
    twice = {"a": list("xxyyxy"), "b": list("uuvvuv")}
    model = PRINCALS().fit(twice)
    assert_allclose(model.eigenvalues_, [2, 0], atol=1e-12)
    assert_allclose(model.object_scores_.T @ model.object_scores_, 6 * np.eye(2), atol=1e-10)
    with pytest.raises(ValueError, match="at most 2 dimensions"):
        PRINCALS(p=3).fit(twice)


@pytest.mark.parametrize("method", [MORALS, PRINCALS])
def test_a_list_of_ordinal_columns_takes_each_order_from_its_column(method):
    codes = survey()
    y, names = codes.q1**2 - codes.q2, list(codes)
    text = {key: [ANSWERS[h] for h in codes[key]] for key in names}
    text["q2"][0] = None
    numbers = (codes * 3 + 2).astype(float)  # 11 comes after 8, though "11" comes before "8"
    numbers.loc[0, "q2"] = np.nan
    expected = method(ordinal=dict.fromkeys(names, ANSWERS)).fit_transform(text, y)
    ordered = pd.DataFrame(text).astype(pd.CategoricalDtype(ANSWERS, ordered=True))
    for X in (numbers, ordered, pl.DataFrame(text).cast(pl.Enum(ANSWERS))):
        assert_allclose(method(ordinal=names).fit_transform(X, y), expected, atol=1e-9)
    mixed = method(ordinal=dict.fromkeys(names) | {"q1": ANSWERS})
    assert_allclose(mixed.fit_transform(numbers.assign(q1=text["q1"]), y), expected, atol=1e-9)
    for X in (text, pd.DataFrame(text).astype("category"), pl.DataFrame(text).cast(pl.Categorical)):
        with pytest.raises(ValueError, match="column 'q1' has no order of its own.*'always'"):
            method(ordinal=names).fit(X, y)


def test_a_new_number_in_an_ordinal_column_takes_its_place_in_the_order():
    X, y = {"x": [2, 4, 8, 10] * 2}, [1, 2, 4, 53] * 2
    new = {"x": [0, 4, 5, 11, None, "?"]}
    assert_allclose(MORALS(ordinal=["x"]).fit(X, y).predict(new), [1, 2, 2.5, 53, 15, 15])
    listed = MORALS(ordinal={"x": [2, 4, 8, 10]}).fit(X, y)  # these are labels, and no more
    assert_allclose(listed.predict(new), [15, 2, 15, 15, 15, 15])
    model = PRINCALS(ordinal=list(rows := survey())).fit(rows)
    low, high, between, beyond = (model.transform(rows[:5].assign(q1=a)) for a in (2, 3, 2.5, 4))
    assert_allclose([between, beyond], [(low + high) / 2, high])
    endless = MORALS(ordinal=["x"]).fit({"x": [10, -np.inf, 2]}, [3, 1, 2])
    assert endless.quantifications_["x"].labels == ["-inf", "2", "10"]


def test_as_many_components_as_columns_leave_the_quantifications_arbitrary():
    with pytest.warns(UserWarning, match="arbitrary: lower p"):
        PRINCALS().fit(survey(m=2).astype(str))


@pytest.mark.parametrize("method", [HOMALS, PRINCALS])
def test_a_column_of_identifiers_is_named(method):
    X = survey().astype(str).assign(person=[f"p{i}" for i in range(300)])
    with pytest.warns(UserWarning, match="'person' has a different label in every row"):
        method().fit(X)


@pytest.mark.parametrize("method", [HOMALS, PRINCALS])
def test_the_flag_of_a_gap_is_reported_and_hides_no_column(method):
    X = survey().astype(str).assign(age=np.linspace(20, 60, 300))
    X.loc[::3, "age"] = np.nan
    plain, clashing = (
        method(missing="category").fit(X.rename(columns={"q1": a})) for a in ("q1", "age_missing")
    )
    ours, theirs = (list(each.summary().tables.values())[1] for each in (clashing, plain))
    assert ours["column"] == ["age_missing", "q2", "q3", "q4", "age", "age_missing_"]
    assert_allclose(ours["dimension 1"], theirs["dimension 1"])
    assert_allclose(clashing.explained_, plain.explained_)
    assert "its flag counts as a further column: age_missing." in str(plain.summary())


@pytest.mark.parametrize("method", [HOMALS, PRINCALS])
def test_answers_that_a_gap_made_floats_are_named(method):
    X = survey().astype(float).assign(height=np.linspace(1.5, 2, 300))
    X.loc[0, "q2"] = np.nan
    named = r"columns \['q1', 'q2', 'q3', 'q4'\] hold only whole.*categorical=\['q1', 'q2'"
    for table in (X, X.dropna(), pl.DataFrame(X.to_dict("list"))):
        with pytest.warns(UserWarning, match=named):
            method().fit(table)
    with pytest.warns(UserWarning, match=r"columns \[0, 1, 2, 3\] hold only whole"):
        method().fit(X.to_numpy())
    with pytest.warns(UserWarning, match=r"columns \[0, 1, 2, 3\] hold only whole"):
        method().fit(survey().assign(height=X.height).set_axis(range(5), axis=1))
    assert method(categorical=list(X)[:4]).fit(X).categorical_ == list(X)[:4]
    assert method(categorical=[]).fit(X).categorical_ == []


@pytest.mark.parametrize("method", [HOMALS, PRINCALS])
def test_a_dimension_that_isolates_rare_categories_names_them(method):
    X = survey().astype(str)
    method().fit(X)
    X.loc[:1, "q1"], X.loc[:1, ["q2", "q3", "q4"]] = "refused", None
    with pytest.warns(UserWarning, match="only isolates rare categories") as seen:
        method(missing="category").fit(X)
    assert len(seen) == 1
    assert "'refused' in column 'q1' (2 rows)" in str(seen[0].message)
    assert "(missing) in column 'q4' (2 rows)" in str(seen[0].message)


@pytest.mark.parametrize("method", [HOMALS, PRINCALS])
def test_a_dozen_who_skipped_a_page_are_named_in_labels_and_in_numbers(method):
    X = survey().astype(float)
    X.loc[:11, ["q1", "q2", "q3"]] = np.nan
    for labels in (list(X), []):
        with pytest.warns(UserWarning, match=r"1 only isolates.* in column 'q3' \(12 rows\)"):
            method(categorical=labels, missing="category").fit(X)


def test_many_small_categories_with_a_real_pattern_get_no_warning():
    rng = np.random.default_rng(0)
    street = rng.integers(0, 200, 2000)
    HOMALS().fit(
        np.c_[street, np.where(rng.random(2000) < 0.8, street % 3, rng.integers(0, 3, 2000))]
    )


def test_the_largest_of_many_categories_is_not_rare():
    rng = np.random.default_rng(0)
    X = rng.integers(1, 100, (5000, 2))
    X[:200] = 0  # 4% of the rows, and four times the size of any other category
    Z = HOMALS(p=1).fit(X).object_scores_
    assert np.sum(Z[:200] ** 2) > 0.9 * 5000


def test_a_summary_reports_shares_and_cronbachs_alpha():
    X = survey(m=6).rename(columns={"q1": "<b>$1$"})
    model = PRINCALS(p=1, ordinal=list(X)).fit(X)
    summary = model.summary()
    items = np.array([[model.category_points_[key][a][0] for a in X[key]] for key in X])
    alpha = 6 / 5 * (1 - items.var(axis=1).sum() / items.sum(axis=0).var())
    dimensions = pd.DataFrame(summary.tables["Dimensions"]).iloc[0]
    assert dimensions["Cronbach's alpha"] == pytest.approx(alpha)
    assert dimensions["share explained"] == pytest.approx(dimensions["eigenvalue"] / 6)
    assert f"{model.loadings_['q6'][0]:.4f}" in str(summary).splitlines()[-1]
    assert "&lt;b&gt;" in summary._repr_html_() and "$1$" not in summary._repr_html_()
    homals = HOMALS(categorical=list(X)).fit(X)
    table = homals.summary().tables["Discrimination measures"]
    assert np.mean(table["dimension 2"]) == pytest.approx(homals.eigenvalues_[1])


def test_a_summary_in_the_users_units_keeps_the_digits_of_a_tiny_number():
    tables = {"Slopes": {"slope": [3e-6, 0.0, 2.5, -4e9]}}
    printed = str(Summary("", tables, in_users_units=True)).split()[2:]
    assert printed == ["3.000e-06", "0.0000", "2.5000", "-4.000e+09"]
    assert str(Summary("", tables)).split()[2] == "0.0000"
