"""An additive model's summary, its levels, its file, and `minilee predict --additive`."""

import pickle
import pickletools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import minilee
from minilee import AdditiveClassifier, AdditiveRegressor, LEERegressor
from minilee.commands import cli
from minilee.storage import archive

RELEASE = Path(__file__).parents[1] / "release/v3"


@pytest.fixture(scope="module")
def pupils():
    rng = np.random.default_rng(0)
    school = np.arange(1200) // 20
    X = pd.DataFrame({"town": rng.choice(list("abcdefgh"), 1200), "age": rng.uniform(6, 16, 1200)})
    link = rng.normal(0, 0.5, 60)[school] + 0.1 * X.age + 0.4 * (X.town < "d")
    return X, rng.normal(link, 0.7), school


def test_the_summary_of_a_balanced_table_is_the_analysis_of_variance():
    rng = np.random.default_rng(0)
    x = np.tile(np.linspace(0, 50, 10), (80, 1))
    y = rng.normal(0.3 * x + rng.normal(0, 2, (80, 1)), 3)
    centred = x - x.mean()
    slope = np.sum(centred * y) / np.sum(centred**2)
    within = np.sum((y - y.mean(axis=1, keepdims=True) - slope * centred) ** 2) / (800 - 81)
    between = y.mean(axis=1).var(ddof=1) - within / 10

    model = AdditiveRegressor().fit({"x": x.ravel()}, y.ravel(), groups=np.arange(800) // 10)
    assert model.deviations_ == pytest.approx({"groups": between**0.5}, rel=0.01)
    assert model.noise_ == pytest.approx(within**0.5, rel=0.005)
    variance, slopes = model.summary().tables.values()
    assert variance["source"] == ["groups", "noise"]
    assert_allclose(variance["standard deviation"], np.sqrt([between, within]), rtol=0.01)
    assert_allclose(variance["share"], np.array([between, within]) / (between + within), rtol=0.02)
    assert_allclose(slopes["slope"], slope, rtol=0.001)
    assert_allclose(slopes["standard error"], np.sqrt(within / np.sum(centred**2)), rtol=0.03)
    assert "standard error" in str(model.summary())


def test_with_a_link_the_noise_is_the_root_of_the_dispersion():
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(5000, 1))
    for loss, y, noise in [
        ("poisson", rng.negative_binomial(2, 0.25, 5000), 2),
        ("gamma", rng.gamma(4, 100, 5000), 0.5),
    ]:
        assert AdditiveRegressor(loss, [0]).fit(X, y).noise_ == pytest.approx(noise, rel=0.04)
    weighted = AdditiveRegressor().fit(X, rng.normal(0, 7, 5000), rng.lognormal(0, 0.7, 5000))
    assert weighted.noise_ == pytest.approx(7, rel=0.04)


def test_a_summary_of_classes_has_the_latent_scales_share_and_rows_for_each_class(pupils):
    X, y, school = pupils
    two = AdditiveClassifier().fit(X, y > 1, groups=school)
    squares = np.square([*two.deviations_.values(), np.pi / 3**0.5])
    assert_allclose(two.summary().tables["Variance"]["share"], squares / squares.sum())
    assert two.noise_ == 1
    three = AdditiveClassifier().fit(X, np.digitize(y, [1, 2])).summary().tables
    assert three["Slopes"]["class"] == [0, 1, 2]
    assert three["Slopes"]["slope"][0] < 0 < three["Slopes"]["slope"][2]


def test_a_column_named_groups_keeps_its_own_deviation(pupils):
    X, y, school = pupils
    named, plain = (AdditiveRegressor().fit({c: X.town}, y, groups=school) for c in ("groups", "t"))
    assert named.deviations_ == dict(
        zip(["groups", "groups_"], plain.deviations_.values(), strict=True)
    )


def test_bounds_grow_with_their_level(pupils):
    X, y, _ = pupils
    model = AdditiveRegressor().fit(X, y)
    for effects in (model.effects, lambda *a, **k: model.averaged_effects(X, *a, **k)):
        half, most = effects("age", level=0.5), effects("age", level=0.99)
        assert_allclose((most.high - most.low) / (half.high - half.low), 2.5758 / 0.6745)
        assert most.level == 0.99
        with pytest.raises(
            ValueError, match=r"level must be between 0 and 1, such as 0\.9, got 95"
        ):
            effects("age", level=95)


@pytest.mark.parametrize("target", ["amount", "two classes", "three classes"])
def test_a_file_and_a_pickle_hold_the_whole_model(pupils, target, tmp_path):
    X, y, school = pupils
    if target == "amount":
        model = AdditiveRegressor("gamma").fit(X, np.exp(y), groups=school)
    else:
        classes = np.array(["low", "mid", "high"])[np.digitize(y, [1, 2])]
        model = AdditiveClassifier().fit(
            X, y > 1 if target == "two classes" else classes, groups=school
        )
    model.save(tmp_path / "model.minilee")
    pickled = pickle.dumps(model)
    names = {text for _, text, _ in pickletools.genops(pickled) if str(text).startswith("minilee.")}
    assert names == {"minilee.methods.additive.estimators"}

    new = {"town": ["a", "new", "b"], "age": [19, 7, np.nan]}
    for again in (minilee.load(tmp_path / "model.minilee"), pickle.loads(pickled)):
        assert type(again) is type(model) and vars(again).keys() == vars(model).keys()
        for method in ("predict", "predict_proba", "transform"):
            if hasattr(model, method):
                assert_array_equal(getattr(again, method)(new), getattr(model, method)(new))
        assert_array_equal(again.effects("town").low, model.effects("town").low)
        assert str(again.summary()) == str(model.summary())


def test_a_file_whose_parts_disagree_is_refused(pupils, tmp_path):
    path = tmp_path / "model.minilee"
    with pytest.raises(ValueError, match="not fitted"):
        AdditiveRegressor().save(path)
    AdditiveRegressor().fit(*pupils[:2]).save(path)
    content = archive.read(path, dict)
    content["additive"]["columns"][1]["terms"][0]["separate"] = [99]
    archive.write(content, path)
    with pytest.raises(ValueError, match=r"is damaged \(the additive model and the columns"):
        minilee.load(path)


def test_a_model_of_the_release_says_what_its_summary_lacks():
    model = pickle.loads((RELEASE / "additive.pickle").read_bytes())
    assert model.noise_ is None and "fit it again" in str(model.summary())
    assert "code" in model.summary().tables["Variance"]["source"]


def predicted(model, table, folder, *flags):
    table.to_csv(folder / "rows.csv", index=False)
    out = folder / "out.csv"
    assert (
        cli.main(["predict", str(model), str(folder / "rows.csv"), "--out", str(out), *flags]) == 0
    )
    return pd.read_csv(out).drop(columns=table.columns)


@pytest.mark.parametrize("flags", [[], ["--additive"]])
def test_predict_prices_by_a_saved_additive_model(pupils, tmp_path, flags, capsys):
    X, y, _ = pupils
    path = tmp_path / "tariff.minilee"
    new = pd.DataFrame({"town": ["a", "new"], "age": [8.5, 12], "years": [2, 0.5]})
    model = AdditiveRegressor("poisson").fit(X, np.exp(y).round())
    model.save(path)
    written = predicted(path, new, tmp_path, "--exposure", "years", *flags)
    assert list(written) == ["prediction"]
    assert_allclose(written.prediction, model.predict(new, exposure=new.years))
    assert "unseen label in 1 of 2 rows" in capsys.readouterr().out

    model = AdditiveClassifier().fit(X, np.where(y > 1, "pass", "fail"))
    model.save(path)
    written = predicted(path, new, tmp_path, *flags)
    assert_allclose(written[["probability_fail", "probability_pass"]], model.predict_proba(new))


def test_predict_additive_takes_the_tariff_from_a_saved_network(pupils, tmp_path, capsys):
    lee = minilee.load(RELEASE / "regressor.minilee")
    row = {"town": "Bari", "code": 3, "grade": "S", "size": 0.5, "day": "2020-02-03"}
    new = pd.DataFrame([row])
    written = predicted(RELEASE / "regressor.minilee", new, tmp_path, "--additive")
    assert list(written) == ["prediction"]
    assert_allclose(written.prediction, lee.additive_.predict(new))

    path = tmp_path / "plain.minilee"
    LEERegressor(epochs=30, engine="numpy", random_state=0).fit(*pupils[:2]).save(path)
    command = ["predict", str(path), str(tmp_path / "rows.csv"), "--out", str(tmp_path / "no.csv")]
    assert cli.main([*command, "--additive"]) != 0
    assert "holds no additive model" in capsys.readouterr().err
    assert not (tmp_path / "no.csv").exists()


def test_predict_warns_of_a_far_number_for_a_folder_of_the_second_release(tmp_path, capsys):
    row = {"town": "Bari", "code": 3, "grade": "S", "size": 99, "day": "2020-02-03", "years": 1}
    predicted(RELEASE.parent / "v2/fitted", pd.DataFrame([row]), tmp_path)
    assert "'size' is far outside the fit's -3.899 to 2.472" in capsys.readouterr().out
