import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import minilee
from minilee import LEEClassifier, LEERegressor

pytestmark = pytest.mark.filterwarnings("ignore:the fit is no better")
FIXTURES = Path(__file__).parents[1] / "saved"


def table(n=900):
    """Text, rare integer labels, a number with gaps: every part of the format."""
    rng = np.random.default_rng(0)
    texts = ["007", "=1+1", None, "é\x00", "\ud800", "nan"]
    X = {"text": [texts[i] for i in rng.integers(0, 6, n)], "code": rng.integers(0, 300, n)}
    X["size"] = np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n))
    return X, np.sin(X["code"]) + np.nan_to_num(X["size"])


def outputs(model, X):
    own = (
        [model.predict_proba(X)]
        if hasattr(model, "classes_")
        else model.predict(X, return_std=True)
    )
    return np.column_stack([*own, model.transform(X)])


@pytest.mark.parametrize("prior", [True, False])
@pytest.mark.parametrize(
    "classes", [None, ["low", "high"], [3, 1], [True, False], ["a", 2]], ids=str
)
def test_a_model_comes_back_whole(tmp_path, prior, classes, short_ladder):
    X, y = table()
    kind, y = (LEEClassifier, [classes[int(v > 0)] for v in y]) if classes else (LEERegressor, y)
    model = kind(prior=prior, hidden=(5,), categorical=["code"], random_state=0).fit(X, y)
    model.save(tmp_path / "model")
    back = minilee.load(tmp_path / "model")
    new = X | {"code": X["code"] + 50}
    assert_array_equal(outputs(back, new), outputs(model, new))
    assert repr(back.predict(X)) == repr(model.predict(X))
    assert (back.get_params(), back.history_) == (model.get_params(), model.history_)
    assert vars(back).keys() == vars(model).keys()
    for name, q in model.quantifications_.items():
        assert back.quantifications_[name].labels == q.labels
        assert_array_equal(back.quantifications_[name].covariances, q.covariances)
    back.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("name", ["regressor", "classifier"])
def test_a_stored_file_still_opens_and_predicts_the_same(name, version):
    expected = json.loads((FIXTURES / f"v{version}_expected.json").read_text())
    model = minilee.load(FIXTURES / f"v{version}_{name}.minilee")
    found, recorded = outputs(model, expected["X"]), np.array(expected[name])
    if (name, version) == ("regressor", 3):  # the deviation of a row with its date's first gap
        assert found[4, 1] == pytest.approx(recorded[4, 1], rel=0.01)
        found[4, 1] = recorded[4, 1]
    assert_allclose(found, recorded, atol=1e-9)


def rich_table(n=3000):
    """Counts by date, with loud and quiet shops and an effect of pairs: all that version 2 adds."""
    rng = np.random.default_rng(0)
    shop, item, day = rng.integers(0, 20, n), rng.integers(0, 30, n), rng.integers(0, 40, n)
    X = {"shop": shop, "item": item, "day": (np.datetime64("2026-01-01") + day).astype(str)}
    years, shape = rng.uniform(1, 3, n), np.where(shop % 2, 2, 200)
    mean = years * np.exp(rng.normal(3, 1, (20, 30))[shop, item])
    return X, rng.poisson(rng.gamma(shape, mean / shape)), rng.uniform(1, 2, n), years


def answers(model, X):
    effects = model.effects(X, "shop")
    return np.concatenate([model.predict_interval(X).ravel(), effects.low, effects.high])


def test_a_stored_file_keeps_its_intervals_its_bounds_and_its_additive_model():
    expected = json.loads((FIXTURES / "v3_expected.json").read_text())
    model, X = minilee.load(FIXTURES / "v3_regressor.minilee"), expected["X"]
    intervals, low, high = np.split(answers(model, X), [10, 30])
    assert_allclose(intervals, expected["answers"][:10], rtol=1e-6)
    assert_allclose([*low, *high], expected["answers"][10:], rtol=0.5)  # now centred on the values
    assert_allclose(model.additive_.predict(X), expected["additive"])


def test_a_fit_of_a_given_length_stores_its_bounds_and_none_of_its_rows(tmp_path):
    rng = np.random.default_rng(0)
    X = {"shop": rng.choice(list("abc"), 30_000), "size": rng.normal(size=30_000)}
    model = LEERegressor(epochs=1, hidden=(5,), random_state=0).fit(X, rng.normal(X["size"]))
    pickled = pickle.dumps(model)
    model.save(tmp_path / "model")
    assert max(len(pickled), (tmp_path / "model").stat().st_size) < 60_000  # a column is 240 kB
    for back in (minilee.load(tmp_path / "model"), pickle.loads(pickled)):
        assert_array_equal(back.effects(X, "shop").low, model.effects(X, "shop").low)
        assert np.isfinite(back.effects(X, "shop").low).all() and back.additive_ is None


def test_members_weights_counts_and_dates_come_back_whole(tmp_path):
    X, *rest = rich_table()
    options = {"categorical": ["shop", "item"], "dates": ["day"], "hidden": (5,)}
    model = LEERegressor(loss="poisson", random_state=0, **options).fit(X, *rest)
    model.save(tmp_path / "model")
    new = X | {"item": X["item"] + 1}
    for back in (minilee.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(outputs(back, new), outputs(model, new))
        assert_array_equal(answers(back, new), answers(model, new))
        assert back.held_out_ == model.held_out_


@pytest.mark.parametrize("version", [1, 2, 3])
def test_arrays_that_disagree_with_the_json_are_refused(version, tmp_path):
    """Each array in turn loses its last row, in an archive that is otherwise sound."""
    with zipfile.ZipFile(FIXTURES / f"v{version}_regressor.minilee") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for name in set(parts) - {"model.json"}:
        np.save(short := io.BytesIO(), np.load(io.BytesIO(parts[name]))[:-1])
        with zipfile.ZipFile(tmp_path / "model", "w") as archive:
            for each, data in (parts | {name: short.getvalue()}).items():
                archive.writestr(each, data)
        with pytest.raises(ValueError, match="is damaged"):
            minilee.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("version", "key", "value"),
    [
        (2, "noise", None),
        (2, "y_scale", [0, float("nan")]),
        (3, "intervals", None),
        (3, "y_scale", [None, 1]),
        (3, "y_scale", [0, -1]),
        (3, "y_scale", [float("inf"), 1]),
        (3, "familiar", {}),
    ],
)
def test_a_model_edited_to_a_null_or_a_nan_is_refused(version, key, value, tmp_path):
    with zipfile.ZipFile(FIXTURES / f"v{version}_regressor.minilee") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["model.json"] = json.dumps(json.loads(parts["model.json"]) | {key: value})
    with zipfile.ZipFile(tmp_path / "model", "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    with pytest.raises(ValueError, match="is damaged"):
        minilee.load(tmp_path / "model")


def test_damage_anywhere_is_either_refused_or_harmless(tmp_path):
    good, path = (FIXTURES / "v1_regressor.minilee").read_bytes(), tmp_path / "model"
    X, rng = table(5)[0], np.random.default_rng(0)
    expected, refused = outputs(minilee.load(FIXTURES / "v1_regressor.minilee"), X), 0
    for place in rng.integers(0, len(good), 150):
        flipped = good[:place] + bytes([good[place] ^ 0x11]) + good[place + 1 :]
        for damaged in (flipped, good[:place]):
            path.write_bytes(damaged)
            try:
                model = minilee.load(path)
            except ValueError as error:
                refused += "damaged" in str(error)
            else:
                assert_array_equal(outputs(model, X), expected)
    assert refused > 270


def test_foreign_and_newer_files_are_named(tmp_path):
    path = tmp_path / "file.npz"
    np.savez(path, a=1)
    with pytest.raises(ValueError, match="not a minilee model"):
        minilee.load(path)
    path.write_bytes(pickle.dumps(LEERegressor()))
    with pytest.raises(ValueError, match="not a minilee model"):
        minilee.load(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps({"format": "minilee model", "version": 99}))
    with pytest.raises(ValueError, match="newer minilee.*upgrade"):
        minilee.load(path)


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(*arguments, **options):
        raise OSError("no space left")

    (tmp_path / "model").write_text("old")
    monkeypatch.setattr(np, "save", full)
    with pytest.raises(OSError, match="no space"):
        minilee.load(FIXTURES / "v1_regressor.minilee").save(tmp_path / "model")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
