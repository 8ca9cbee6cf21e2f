import category_encoders as peers
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import preprocessing
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

from minilee import (
    CatBoostEncoder,
    HashingEncoder,
    LabelEncoder,
    LeaveOneOutEncoder,
    OneHotEncoder,
    TargetEncoder,
)

seeds = pytest.mark.parametrize("seed", range(4))


def tables(seed):
    """Training rows with single-row categories, a target, and new rows with unseen ones."""
    rng = np.random.default_rng(seed)
    train, new = (
        pd.DataFrame({"u": rng.integers(0, k, 60), "v": rng.integers(0, 4, 60)}).map("c{}".format)
        for k in (25, 30)
    )
    return train, rng.normal(5, 2, 60), new


@seeds
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (LeaveOneOutEncoder(), peers.LeaveOneOutEncoder()),
        (CatBoostEncoder(shuffle=False), peers.CatBoostEncoder()),
        (TargetEncoder(smoothing=3, cv=None), peers.MEstimateEncoder(m=3)),
        (TargetEncoder(smoothing=0, cv=None), peers.MEstimateEncoder(m=0)),
        (
            LabelEncoder(),
            preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        ),
        (
            OneHotEncoder(),
            preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        ),
    ],
    ids=lambda encoder: type(encoder).__name__,
)
def test_an_encoder_matches_its_peer(ours, theirs, seed):
    X, y, new = tables(seed)
    assert_allclose(ours.fit_transform(X, y), theirs.fit_transform(X, y))
    assert_allclose(ours.transform(new), theirs.transform(new))


@seeds
@pytest.mark.parametrize("classes", [None, 2, 3])
def test_cross_fitting_matches_scikit_learn(seed, classes):
    X, y, new = tables(seed)
    y = np.array(list("abc"))[(10 * y).astype(int) % classes] if classes else y
    ours, theirs = (
        TargetEncoder(smoothing=2.5, shuffle=False),
        preprocessing.TargetEncoder(smooth=2.5),
    )
    folds = [theirs.fit(X.iloc[a], y[a]).transform(X.iloc[b]) for a, b in KFold(5).split(X)]
    assert_allclose(ours.fit_transform(X, y), np.vstack(folds))
    assert_allclose(ours.transform(new), theirs.fit(X, y).transform(new))


def test_hashing_matches_category_encoders_one_column_at_a_time():
    X, _, new = tables(0)
    blocks = [peers.HashingEncoder(max_process=1).fit(X[[c]]).transform(new[[c]]) for c in X]
    assert_allclose(HashingEncoder().fit(X).transform(new), np.hstack(blocks))


def test_dropping_the_first_dummy_matches_scikit_learn():
    X, _, _ = tables(0)
    ours, theirs = OneHotEncoder(drop="first"), preprocessing.OneHotEncoder(drop="first")
    assert_allclose(ours.fit_transform(X), theirs.fit_transform(X).toarray())
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())


@pytest.mark.parametrize(
    ("encoder", "training", "new"),
    [
        (LeaveOneOutEncoder(), [4, 6, 3.5, 29 / 6, 4, 1.5], [3, 5, 29 / 6, 29 / 6]),
        (
            CatBoostEncoder(shuffle=False),
            [29 / 6, 29 / 6, 2.916667, 29 / 6, 4.416667, 2.611111],
            [3.458333, 4.944444, 29 / 6, 29 / 6],
        ),
    ],
)
def test_a_table_small_enough_to_check_by_hand(encoder, training, new):
    got = encoder.fit_transform({"x": list("abacba")}, [1, 4, 2, 10, 6, 6])
    assert_allclose(got, np.c_[training], atol=1e-6)
    assert_allclose(encoder.transform({"x": list("abcz")}), np.c_[new], atol=1e-6)


def test_shuffled_catboost_is_row_order_catboost_on_shuffled_rows():
    X, y, _ = tables(0)
    order = np.random.default_rng(3).permutation(len(y))
    theirs = peers.CatBoostEncoder().fit_transform(X.iloc[order].reset_index(drop=True), y[order])
    assert_allclose(CatBoostEncoder(random_state=3).fit_transform(X, y)[order], theirs)


def test_auto_smoothing_finds_the_ratio_of_within_to_between_variance():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 5000, (20_000, 1))
    y = rng.normal(0, 1, 5000)[X[:, 0]] + rng.normal(0, 2, 20_000)
    auto, four = (TargetEncoder(smoothing=m).fit(X, y).transform(X) for m in ("auto", 4))
    assert_allclose(auto, four, atol=0.1)


def test_leave_one_out_lets_a_tree_read_a_coin_flip():
    rng, encoder = np.random.default_rng(0), LeaveOneOutEncoder()
    X, y = rng.integers(0, 5, (4000, 1)), rng.integers(0, 2, 4000)
    encoded = encoder.fit_transform(X[:2000], y[:2000])
    tree = DecisionTreeClassifier(random_state=0).fit(encoded, y[:2000])
    assert tree.score(encoded, y[:2000]) == 1
    assert tree.score(encoder.transform(X[2000:]), y[2000:]) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("kind", [LabelEncoder, HashingEncoder, OneHotEncoder, TargetEncoder])
def test_numbers_pass_through_in_their_place_and_gaps_are_flagged(kind):
    X = {"a": [1.5, np.nan, 2.5], "x": list("pqp"), "b": [7.25, 8.0, 9.0]}
    out = kind().set_output(transform="pandas").fit_transform(X, [1, 2, 3])
    assert [out.columns[0], *out.columns[-2:]] == ["a", "b", "a_missing"]
    assert out[["a", "b", "a_missing"]].T.values.tolist() == [[1.5, 2, 2.5], X["b"], [0, 1, 0]]


def test_a_huge_one_hot_matrix_is_refused_with_its_size():
    with pytest.raises(MemoryError, match=r"2,000\.0 GB.*TargetEncoder"):
        OneHotEncoder(categorical=[0]).fit_transform(np.arange(500_000)[:, None])
