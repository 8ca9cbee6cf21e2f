"""What each library's types hold comes out as the same labels and numbers."""

import datetime as dt
import sqlite3
from collections import namedtuple
from dataclasses import make_dataclass
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from minilee import LabelEncoder, LEEClassifier, LEERegressor
from minilee.tables.columns import as_column
from minilee.tables.containers import as_table
from minilee.tables.labels import as_label, factorize
from minilee.tables.targets import class_target

FRAME = pd.DataFrame({"u": list("abc"), "v": list("cca"), "w": [0.5, 1.5, 2.5]})
CODED = [[0, 1, 0.5], [1, 1, 1.5], [2, 0, 2.5]]
NOON = dt.datetime(2024, 7, 1, 12, tzinfo=dt.timezone.utc)


def database_rows(frame):
    connection = sqlite3.connect(":memory:")
    frame.to_sql("t", connection, index=False)
    connection.row_factory = sqlite3.Row
    rows = connection.execute("select * from t").fetchall()
    connection.close()
    return rows


NAMED = {
    "iterrows": lambda f: [row for _, row in f.iterrows()],
    "itertuples": lambda f: list(f.itertuples(index=False)),
    "records": lambda f: list(f.to_records(index=False)),
    "dataclasses": lambda f: [make_dataclass("Row", f.columns)(*row) for row in f.to_numpy()],
    "array of dicts": lambda f: np.array(f.to_dict("records")),
    "database": database_rows,
    "polars struct": lambda f: pl.DataFrame(f).to_struct(),
    "arrow struct": lambda f: pa.table(f).to_struct_array(),
    "arrow table": pa.table,
    "arrow batch": pa.RecordBatch.from_pandas,
}


@pytest.mark.parametrize("form", NAMED)
def test_names_are_read_wherever_a_container_keeps_them(form):
    X, swapped = NAMED[form](FRAME), NAMED[form](FRAME[["v", "w", "u"]])
    for training in (FRAME, X):
        model = LabelEncoder().fit(training)
        assert model.categorical_ == ["u", "v"]
        assert model.transform(X).tolist() == model.transform(swapped).tolist() == CODED


def test_names_that_look_like_positions_are_names():
    frame = FRAME.set_axis(range(3), axis=1)
    model = LabelEncoder().fit(frame)
    for X in (frame[[1, 0, 2]], pa.table(frame[[1, 0, 2]]), FRAME, frame.to_numpy()):
        assert model.transform(X).tolist() == CODED
    assert LabelEncoder().fit(frame[[2, 1]]).transform(frame)[0].tolist() == [0.5, 1]
    assert LabelEncoder().fit(frame[[1, 0]]).transform(frame[[0, 1]])[0].tolist() == [1, 0]
    with pytest.raises(ValueError, match="no column '1'"):
        LabelEncoder().fit(frame[[0, 1]]).transform(frame[[0, 2]])
    with pytest.raises(ValueError, match="X has 3 features"):
        LabelEncoder().fit(frame[[0, 1]]).transform(frame)


def test_made_up_names_give_way_to_positions():
    spaced = FRAME.rename(columns={"v": "my v"})
    model = LabelEncoder().fit(spaced)
    assert model.transform(list(spaced.itertuples(index=False))).tolist() == CODED
    assert model.transform(pd.DataFrame(spaced.to_numpy())).tolist() == CODED
    with pytest.raises(ValueError, match="no column 'my v'"):
        model.transform(list(spaced[["my v", "u", "w"]].itertuples(index=False)))
    unnamed = FRAME.set_axis([1, 0, 2], axis=1)
    assert LabelEncoder().fit(unnamed.to_numpy()).transform(unnamed).tolist() == CODED


def test_rows_may_be_any_librarys_arrays():
    rows = FRAME[["u", "v"]].to_numpy().tolist()
    for wrap in (pl.Series, pa.array, pd.array, pd.Series):
        coded = LabelEncoder().fit_transform([wrap(row) for row in rows])
        assert coded.tolist() == [row[:2] for row in CODED]


def test_one_row_gives_one_prediction():
    X = pd.DataFrame({"zip": ["00185", "10115"] * 4, "area": np.arange(8.0) * 10})
    model = LEERegressor(epochs=30, random_state=0).fit(X, X["area"])
    row = {"area": 70, "zip": "10115"}
    expected = model.predict(X.iloc[[7]])
    for one in (row, X.iloc[7], namedtuple("Row", row)(**row), X.to_records()[7]):
        assert_array_equal(model.predict(one), expected)


def arrow(values, kind):
    """The column as Arrow has it, bare, in chunks, as a dictionary and inside pandas."""
    array = pa.array(values, kind)
    coded = pa.chunked_array([array[:1].dictionary_encode(), array[1:].dictionary_encode()])
    forms = [array, pa.chunked_array([array[:1], array[1:]]), array.dictionary_encode(), coded]
    return forms + [pd.Series(pd.arrays.ArrowExtensionArray(each)) for each in forms]


def in_pandas(values, dtype):
    series = pd.Series(values, dtype=dtype)
    return [series, series.astype("category"), series.array, pd.Index(series), series.tolist()]


ROME = NOON.astimezone(ZoneInfo("Europe/Rome"))
SPAN = dt.timedelta(days=1, minutes=30)
MOMENT = dt.datetime(2024, 7, 1, 9, 30, 0, 500_000)
SAME = {
    "0.1": [
        [np.float32(0.1), None],
        [Decimal("0.100"), None],
        [Fraction(1, 10), None],
        np.ma.array([0.1, 5], np.float32, mask=[0, 1]),
        np.array([0.1, np.nan], np.float16),
        pl.Series([0.1, None], dtype=pl.Float32),
        pl.Series([Decimal("0.10"), None]),
        pd.Series([0.1, None], dtype="Sparse[float32]"),
        *in_pandas([0.1, None], "float32"),
        *in_pandas([0.1, None], "Float32"),
        *arrow([0.1, None], pa.float32()),
        *arrow([Decimal("0.10"), None], pa.decimal128(5, 2)),
    ],
    "123456.7": [
        *in_pandas([123456.7, None], "float32")[:4],
        *in_pandas([123456.7, None], "Float32")[:4],
        *arrow([123456.7, None], pa.float32()),
    ],
    "1e-05": [[1e-5, None], [Decimal("0.000010"), None], np.array([1e-5, np.nan], np.float32)],
    "1152921504606846977": [
        pl.Series([2**60 + 1, None], dtype=pl.Int128),
        *in_pandas([2**60 + 1, None], "Int64"),
        *arrow([2**60 + 1, None], pa.uint64()),
    ],
    "2024-07-01 12:00:00+00:00": [
        [NOON, None],
        [ROME, None],
        pl.Series([ROME, None]),
        *in_pandas([ROME, None], "datetime64[ns, Europe/Rome]"),
        *arrow([NOON, None], pa.timestamp("s", "Asia/Tokyo")),
    ],
    "2024-07-01 09:30:00.5": [
        np.ma.array([MOMENT, MOMENT], "datetime64[ns]", mask=[0, 1]),
        pl.Series([MOMENT, None]),
        *in_pandas([MOMENT, None], "datetime64[ms]"),
        *arrow([MOMENT, None], pa.timestamp("ns")),
    ],
    "2024-07-01": [
        *(np.array(["2024-07", "NaT"], f"datetime64[{unit}]") for unit in ("M", "D", "h", "ns")),
        *arrow([MOMENT.date(), None], pa.date64()),
    ],
    "1 day, 0:30:00": [
        np.array([SPAN, None], "timedelta64[m]"),
        pl.Series([SPAN, None]),
        *in_pandas([SPAN, None], "timedelta64[ns]"),
        *arrow([SPAN, None], pa.duration("ms")),
    ],
    "a": [
        pl.Series(["a", None], dtype=pl.Categorical),
        pl.Series(["a", None], dtype=pl.Enum(["b", "a"])),
        pa.DictionaryArray.from_arrays([0, 1], ["a", None]),
        pa.array(["a", None], pa.string_view()),
        *in_pandas(["a", None], "string"),
        *arrow(["a", None], pa.large_string()),
    ],
}


@pytest.mark.parametrize("label", SAME)
def test_one_value_is_one_label_in_every_type_and_a_gap_stays_a_gap(label):
    for column in SAME[label]:
        categories, codes = factorize(as_column(column, "x").values)
        assert (categories.labels, codes.tolist()) == ([label, None], [0, 1]), column


def test_different_values_stay_different_labels():
    values = [0.1 + 0.2, 0.3, Decimal("0.30000000000000000001"), "0.30", 100.0078125, 100.00781]
    values += [NOON, NOON.replace(tzinfo=None), pd.Timestamp(NOON) + pd.Timedelta(1)]
    values += [np.timedelta64(1, "ns"), np.timedelta64(2, "ns"), np.timedelta64(1, "M"), 1]
    assert len(set(map(as_label, values))) == len(values)
    model = LabelEncoder().fit({"code": ["250.1", "7.0"]})
    assert model.transform({"code": ["250.10", 7.0]}).tolist() == [[-1], [-1]]


def test_a_gap_in_a_chunked_dictionary_is_not_its_last_label():
    X = pa.table({"x": pa.chunked_array([pa.array(["a", None, "b"]).dictionary_encode()])})
    assert LabelEncoder().fit_transform(X).tolist() == [[0], [2], [1]]


def test_decimals_are_numbers():
    prices = [Decimal("1.50"), None, Decimal("2.50")]
    array = pa.array(prices)
    for column in (array, pl.Series(prices), pd.Series(array, dtype=pd.ArrowDtype(array.type))):
        coded = LabelEncoder().fit_transform({"x": list("aaa"), "price": column})
        assert coded.tolist() == [[0, 1.5, 0], [0, 2, 1], [0, 2.5, 0]]


def test_a_declared_order_comes_with_the_column():
    levels = ["low", "mid", "high"]
    ordered = pd.Categorical(["high", "low"], levels, ordered=True)
    enum, coded = pl.Series(["high", "low"], dtype=pl.Enum(levels)), pa.array(ordered)
    in_arrow = pd.Series(pd.arrays.ArrowExtensionArray(coded))
    for column in (ordered, pd.Series(ordered), enum, coded, pa.chunked_array([coded]), in_arrow):
        assert as_table({"q": column})[:1].columns[0].order == levels
    for column in (ordered.as_unordered(), enum.cast(pl.Categorical), levels):
        assert as_column(column, "q").order is None


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pl.LazyFrame({"x": [1]}), r"LazyFrame.*collect\(\)"),
        ({"x": pl.LazyFrame({"x": [1]})}, r"column 'x'.*collect\(\)"),
        (pa.table(FRAME).to_reader(), r"read_all\(\)"),
        (list(FRAME.iterrows()), "pairs of an index and a row"),
        ([{"u": "a"}, ["b"]], "some rows"),
        ({"x": FRAME}, "one value for each row"),
        ({"x": "a", "w": [1.5]}, "column 'x' must hold one value for each row"),
        ([pd.Series(["a", "b"], ["x", "x"])], "2 columns named 'x'"),
    ],
)
def test_what_is_no_table_is_refused_with_the_cause(X, message):
    with pytest.raises(ValueError, match=message):
        as_table(X)


@pytest.mark.parametrize(
    "y",
    [
        pd.cut(pd.Series([1, 7, 12, 150]), [0, 5, 10, 100, 200]),
        pd.cut(pd.Series([1, 7, 12, 1]), [0, 5, 10, 100], labels=["low", "mid", "high"]),
        pd.Series(pd.to_timedelta([10, 9, 100, 9], "D")),
        pd.Series([(10, "a"), (9, "b"), (9, "a"), (9, "b")]),
        np.array([b"10", b"9", b"100", b"9"]),
        pa.chunked_array([[10, 9], [100, 9]]),
    ],
)
def test_classes_come_in_the_order_of_np_unique(y):
    classes, codes = class_target(y, 4)
    expected, inverse = np.unique(y, return_inverse=True)
    assert list(classes) == list(expected) and codes.tolist() == inverse.tolist()


def test_a_classifier_on_bins_puts_its_columns_in_their_order():
    y = pd.cut(pd.Series([1, 7, 12] * 10), [0, 5, 10, 100])
    model = LEEClassifier(epochs=200, random_state=0).fit({"x": list("abc") * 10}, y)
    assert model.predict_proba({"x": list("abc")}).argmax(axis=1).tolist() == [0, 1, 2]


def labels_of(column):
    categories, codes = factorize(as_column(column, "the column").values)
    return [categories.labels[code] for code in codes]


@pytest.mark.parametrize(
    "dtype", [pl.Datetime("ns"), pl.Datetime("ns", "Asia/Tokyo"), pl.Duration("ns")]
)
def test_polars_keeps_nanoseconds_as_pandas_does(dtype):
    column = pl.Series([10**18 + 1, 10**18 + 10, 10**18, None, -1]).cast(dtype)
    assert labels_of(column) == labels_of(column.to_pandas())
    assert len(set(labels_of(column))) == 5


def test_a_time_of_day_keeps_its_nanoseconds():
    column = pl.Series([1, 1000, None]).cast(pl.Time)
    expected = ["00:00:00.000000001", "00:00:00.000001", None]
    assert labels_of(column) == labels_of(column.to_arrow()) == expected


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["y", "x"])])
def test_arrow_made_from_polars_categories_is_read(dtype):
    frame = pl.DataFrame({"a": pl.Series(["x", None, "y", "x"], dtype=dtype)})
    assert labels_of(pa.table(frame)["a"]) == ["x", None, "y", "x"]
    assert as_table(pa.table(frame)).columns[0].order == as_table(frame).columns[0].order


@pytest.mark.parametrize("values", [[1, 2**100], [1, None]])
def test_integers_of_128_bits_are_read_whole(values):
    column = pl.Series(values, dtype=pl.Int128)
    assert labels_of(column) == [value and str(value) for value in values]
    assert as_column(column, "a").kind() == "integer"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("container", [list, np.array, pd.Series, pl.Series, pa.array])
def test_classes_that_look_like_numbers_come_back_as_written(container):
    y = ["1.1", "1.10", "+1", "1"] * 10
    X = {"a": list("pqrs") * 10}
    model = LEEClassifier(epochs=60, prior=False, engine="numpy", random_state=0)
    assert model.fit(X, container(y)).predict(X).tolist() == y
    assert model.score(X, container(y)) == 1
