"""One set of rules for labels and columns, in every method and container."""

import datetime
import warnings
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import minilee
from minilee import LabelEncoder, TargetEncoder

pytestmark = pytest.mark.filterwarnings(
    "ignore:the fit is no better|p=1 is as many|dimension 1 (mostly|only isolates)"
)
nan = float("nan")
QUICK = {"epochs": 20, "random_state": 0}
METHODS = {
    "label": LabelEncoder,
    "hashing": partial(minilee.HashingEncoder, buckets=64),
    "one-hot": minilee.OneHotEncoder,
    "target": partial(TargetEncoder, smoothing=1),
    "leave-one-out": minilee.LeaveOneOutEncoder,
    "catboost": minilee.CatBoostEncoder,
    "morals": minilee.MORALS,
    "homals": partial(minilee.HOMALS, p=1, missing="category"),
    "princals": partial(minilee.PRINCALS, p=1, missing="category"),
    "lee": partial(minilee.LEERegressor, prior=False, **QUICK),
    "lee-prior": partial(minilee.LEERegressor, **QUICK),
    "classifier": partial(minilee.LEEClassifier, **QUICK),
    "additive": minilee.AdditiveRegressor,
    "additive-classifier": minilee.AdditiveClassifier,
}


@pytest.fixture(params=METHODS)
def make(request):
    return METHODS[request.param]


def fit(make, X, **options):
    n = len(next(iter(X.values()))) if isinstance(X, dict) else len(X)
    return make(**options).fit(X, np.arange(n) % 7)


def output(model, X):
    parts = [getattr(model, "predict_proba", getattr(model, "predict", model.transform))(X)]
    return np.column_stack([*parts, model.transform(X)])


def labels(model, key):
    return (
        model.categories_[key]
        if hasattr(model, "categories_")
        else model.quantifications_[key].labels
    )


@pytest.mark.parametrize(
    "wrap", [list, partial(np.array, dtype=object), partial(pd.Series, dtype=object)]
)
@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["a", pd.NA, None, nan, pd.NaT], ["a", None]),
        (["a", nan, "nan"], ["a", "nan", None]),
        (["NA", "None", "missing", ""], ["", "NA", "None", "missing"]),
        (["1", "2", 2], ["1", "2"]),
        ([7, 7.0, "7", "007", "7.0", 10, Decimal(7)], ["007", "7", "7.0", "10"]),
        ([True, 1, 2**70 + 1, nan], ["1", "1180591620717411303425", "True", None]),
    ],
)
def test_what_counts_as_one_label(make, wrap, column, expected):
    assert labels(fit(make, {"x": wrap(column)}), "x") == expected


def test_a_label_is_known_under_another_type(make):
    model = fit(make, {"x": [7, 8, 7, 8]}, categorical=["x"])
    known = output(model, {"x": [7, 8]})
    assert not np.allclose(known[0], known[1])
    assert_array_equal(output(model, {"x": ["7", "8"]}), known)
    assert_allclose(output(model, {"x": np.array([7.0, nan])})[0], known[0])


def test_an_unseen_label_is_finite_and_is_not_the_last_row(make):
    model = fit(make, {"x": list("aabb")})
    with pytest.warns(UserWarning, match="every label in column 'x' is unseen"):
        unseen = output(model, {"x": ["z"] * 20})
    assert np.isfinite(unseen).all() and np.ptp(unseen, axis=0).max() < 1e-12
    assert not any(np.allclose(unseen[0], row) for row in output(model, {"x": ["a", "b"]}))


def test_columns_match_by_name_and_a_missing_one_is_named(make):
    X = pd.DataFrame({"u": list("aabbc"), "v": list("abaab"), "w": [0.5, 1, nan, 3, 4]})
    model = fit(make, X)
    assert_array_equal(output(model, X[["w", "v", "u"]].assign(extra=1)), output(model, X))
    with pytest.raises(ValueError, match="no column 'v'"):
        model.transform(X[["u", "w"]])


def test_lookup_is_by_label_and_a_row_is_the_same_alone(make):
    model = fit(make, pd.DataFrame({"x": pd.Categorical(list("aabbcc"), list("zcba"))}))
    assert labels(model, "x") == ["a", "b", "c"]
    batch = output(model, {"x": list("abc")})
    assert_allclose(
        output(model, pd.DataFrame({"x": pd.Categorical(["b", "c"])})), batch[1:], atol=1e-14
    )
    assert_allclose(output(model, {"x": ["c"]}), batch[2:], atol=1e-14)
    assert output(model, {"x": []}).shape == (0, batch.shape[1])


def random_columns(rng, n):
    """Label columns of each kind of value, and a number column; all with gaps."""
    noon = datetime.datetime(2020, 3, 28, 12, tzinfo=datetime.timezone.utc)
    days = [datetime.timedelta(days=int(day)) for day in rng.integers(0, 300, 4)]
    pools = {
        "text": ["a", "NA", "007", "é ", "$5", "x" * 300],
        "code": [-3, 10, 2**60 + 1, 2**60],
        "size": (rng.integers(1, 999, 4) / 100).tolist(),
        "day": [noon.date() + day for day in days],
        "instant": [noon + day for day in days],
        "span": days,
        "flag": [False, True],
        "number": (rng.integers(-999, 999, n) / 8).tolist(),
    }
    return {
        name: [[*pool, None][i] for i in rng.integers(0, len(pool) + 1, n)]
        for name, pool in pools.items()
    }


ARROW_TYPES = {
    "text": [pa.string(), pa.large_string()],
    "code": [pa.int64(), pa.decimal128(20)],
    "size": [pa.float32(), pa.float64(), pa.decimal128(6, 3)],
    "day": [pa.date32(), pa.timestamp("s"), pa.timestamp("ns")],
    "instant": [pa.timestamp("ms", "Europe/Rome"), pa.timestamp("ns", "Asia/Tokyo")],
    "span": [pa.duration("s"), pa.duration("ns")],
    "flag": [pa.bool_()],
    "number": [pa.float32(), pa.float64(), pa.decimal128(8, 4)],
}


def containers(columns, rng):
    """The table in every container, with types that are drawn anew for each library."""

    def typed():
        types = [(name, kinds[rng.integers(len(kinds))]) for name, kinds in ARROW_TYPES.items()]
        return pa.table(columns).cast(pa.schema(types))

    rows, labels = list(zip(*columns.values(), strict=True)), list(columns)[:-1]
    table = typed()
    chunks = pa.concat_tables([table[:7], table[7:]])
    coded = {name: chunks[name].dictionary_encode() for name in labels}
    frame = typed().to_pandas(integer_object_nulls=True).set_axis(rng.permutation(len(rows)))
    yield from (rows, np.array(rows, object), typed().to_pylist())
    yield from (chunks, pa.table(coded | {"number": table["number"]}), pl.DataFrame(typed()))
    nullable = frame.astype({"text": "string", "flag": "boolean", "size": "Float32"})
    nullable["code"] = pd.array(columns["code"], "Int64")
    yield from (frame, nullable, frame.astype(dict.fromkeys(labels, "category")))
    yield typed().to_pandas(types_mapper=pd.ArrowDtype)
    yield from ([row for _, row in frame.iterrows()], list(frame.itertuples(index=False)))
    yield frame.to_records(index=False)


@pytest.mark.parametrize("seed", range(3))
def test_every_container_gives_the_same_result(make, seed):
    rng = np.random.default_rng([seed, list(METHODS.values()).index(make)])
    columns = random_columns(rng, 40)
    first = fit(make, columns, categorical=[1, 2])
    expected = output(first, columns)
    for i, X in enumerate(containers(columns, rng)):
        assert_allclose(output(first, X), expected, atol=1e-12)
        if i % 3 == seed:
            assert_allclose(output(fit(make, X, categorical=[1, 2]), X), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({"x": []}, "no rows"),
        ({}, "no columns"),
        ({"x": list("abc"), "w": [1.0, np.inf, 2]}, "column 'w' is infinite .* row 1"),
        ({"x": list("abc"), "w": [1.0]}, "column 'w' has 1 rows"),
        ([["a", "b"], ["a"], ["b", "b"]], "row 1 of X has 1 values"),
        (pd.DataFrame([list("ab")] * 3, columns=["x", "x"]), "2 columns named 'x'"),
    ],
)
def test_a_bad_table_is_named_and_the_earlier_fit_stays(make, X, message):
    model = fit(make, {"x": list("aabb")})
    before = output(model, {"x": ["a"]})
    with pytest.raises(ValueError, match=message):
        model.fit(X, [0, 1, 2])
    assert_array_equal(output(model, {"x": ["a"]}), before)


@pytest.mark.parametrize("name", ["target", "catboost", "morals", "lee", "classifier"])
def test_a_missing_target_is_named_with_its_row(name):
    with pytest.raises(ValueError, match="'price' is missing .* row 2"):
        METHODS[name]().fit({"x": list("abab")}, pd.Series([1, 2, None, 1], name="price"))


def test_a_whole_number_target_is_a_regression_and_pairs_by_position():
    X, y = pd.DataFrame({"x": list("aabb")}), pd.Series([1, 4, 2, 10], index=[3, 2, 1, 0])
    assert TargetEncoder(smoothing=0).fit(X, y).transform(X).tolist() == [[2.5], [2.5], [6], [6]]


def test_integers_are_guessed_with_one_warning_that_settles_it():
    X = {"zip": [185, 186], "city": ["a", "b"], "area": [1.5, 2.0]}
    with pytest.warns(
        UserWarning, match=r"\['zip'\] were read as numbers.*categorical=\['city'\]"
    ) as seen:
        assert LabelEncoder().fit(X).categorical_ == ["city"]
    assert len(seen) == 1 and seen[0].filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert LabelEncoder(categorical=["zip"]).fit(X).categorical_ == ["zip", "city"]
        assert LabelEncoder().fit(np.array([[1, 2], [3, 4]])).categorical_ == [0, 1]


def test_numbers_as_text_stay_numbers_and_a_stray_word_is_named():
    X = np.array([["a", "1.5", "007"], ["b", "2.5", "008"]])
    assert LabelEncoder(categorical=[0]).fit_transform(X).tolist() == [[0, 1.5, 0], [1, 2.5, 1]]
    with pytest.raises(ValueError, match="column 'w' holds 'oops' in row 2"):
        LabelEncoder(categorical=[]).fit({"w": [1.5, 2.5, "oops"]})
    with pytest.warns(UserWarning, match="'w' is mostly numbers"):
        LabelEncoder().fit({"w": [1.5, 2.5, "oops"]})


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (
            {"zip": np.array([10115, 20095, np.nan]), "town": list("abc")},
            r"\['zip'\] hold long whole",
        ),
        (np.arange(40)[:, None], "no label occurs twice"),
    ],
)
def test_a_doubtful_guess_gets_a_warning(X, message):
    with pytest.warns(UserWarning, match=message):
        minilee.LabelEncoder().fit(X)
