import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minilee import LEEClassifier, LEERegressor, datasets
from minilee.core import Layer
from minilee.methods.lee.canonical import canonical_form

either_prior = pytest.mark.parametrize("prior", [True, False])


def shops(n=3000, seed=0):
    """Shop 0 is common and shop 199 rare; the noise has deviation 1."""
    rng = np.random.default_rng(seed)
    shop, size = np.minimum(rng.geometric(0.03, n) - 1, 199), rng.normal(size=n)
    y = 3 * np.random.default_rng(99).normal(size=200)[shop] + size + rng.normal(size=n)
    return {"shop": shop.astype(str), "size": size}, y


@pytest.fixture(scope="module")
def model():
    return LEERegressor(random_state=0).fit(*shops())


def test_the_papers_lee_has_its_count_and_beats_its_error():
    X, y = datasets.simulation()
    paper = LEERegressor(p=2, hidden=(8, 3), prior=False, random_state=0)
    paper.fit(X[:10_000], y[:10_000])
    assert paper.n_parameters_ == 1287
    assert np.mean((paper.predict(X[10_000:]) - y[10_000:]) ** 2) < 4.82


@either_prior
@pytest.mark.parametrize("kind", [LEERegressor, LEEClassifier])
def test_the_seed_decides_the_fit_and_the_engine_does_not(kind, prior):
    X, y = shops(800)
    y = y if kind is LEERegressor else y > 0

    def output(**options):
        fitted = kind(prior=prior, epochs=12, batch_size=64, **options).fit(X, y)
        assert len(fitted.history_.train_loss) == 12 and not fitted.history_.validation_loss
        return getattr(fitted, "predict_proba", fitted.predict)(X)

    first = output(random_state=1)
    assert_array_equal(output(random_state=1), first)
    assert_allclose(output(random_state=1, engine="numpy"), first, atol=2e-3)
    assert np.abs(output(random_state=2) - first).max() > 0.01


def test_a_prediction_is_bit_for_bit_the_same_alone(model):
    X, _ = shops(5000, seed=1)
    together = model.predict(X)
    for row in (0, 77, 4999):
        assert model.predict({name: X[name][[row]] for name in X})[0] == together[row]


def test_rarer_categories_are_less_certain_and_an_unseen_one_least_of_all(model):
    q = model.quantifications_["shop"]
    common, rare = q.labels[q.counts.argmax()], q.labels[q.counts.argmin()]
    mean, std = model.predict({"shop": [common, rare, "new"], "size": [0.0] * 3}, return_std=True)
    assert 0.9 < std[0] < 1.2 and std[0] < std[1] < std[2] and abs(mean[2]) < 1.5
    spread = np.trace(q.covariances, axis1=1, axis2=2)
    assert np.corrcoef(np.log(spread), np.log(q.counts))[0, 1] < -0.8


def test_without_the_prior_an_unseen_category_is_the_mean_row():
    plain = LEERegressor(prior=False, hidden=(), random_state=0).fit(*shops())
    X = {"shop": shops()[0]["shop"], "size": np.zeros(3000)}
    unseen = {"shop": ["new"], "size": [0.0]}
    assert plain.predict(unseen)[0] == pytest.approx(plain.predict(X).mean())
    assert_allclose(plain.transform(unseen), 0, atol=1e-12)


def test_transform_gives_the_quantifications_and_then_the_numbers(model):
    out = model.transform({"size": [2.5], "shop": [3]})
    assert_array_equal(out, [[*model.quantifications_["shop"]["3"], 2.5]])
    assert list(model.get_feature_names_out()) == ["shop_1", "shop_2", "shop_3", "shop_4", "size"]


def test_distances_are_those_that_the_next_layer_sees(short_ladder):
    model = LEERegressor(members=1, random_state=0).fit(*shops())
    lookups, dense = model.network_.layers[:2]
    W, q = dense.W.value[:4], model.quantifications_["shop"]
    seen = lookups.columns[0].C.value @ W
    distances = np.linalg.norm(seen - seen[0], axis=1)
    assert_allclose(np.linalg.norm(q.values - q.values[0], axis=1), distances, atol=1e-9)
    assert [label for label, _ in q.nearest("0", 3)] == [
        q.labels[h] for h in distances.argsort()[1:4]
    ]
    variance = np.exp(2 * lookups.columns[0].rho.value) @ np.sum(W**2, axis=1)
    assert_allclose(np.trace(q.covariances, axis1=1, axis2=2), variance)


@pytest.mark.parametrize("t", [1, 5])
def test_the_canonical_form_is_the_svd_and_ignores_a_change_of_basis(t):
    rng = np.random.default_rng(0)
    C, W, A = rng.normal(size=(9, 3)), rng.normal(size=(3, t)), rng.normal(size=(3, 3))
    counts = rng.integers(1, 20, 9)
    values, share = canonical_form(C, counts, W, 3)[0], counts / counts.sum()
    assert_allclose(
        canonical_form(C @ A + 7, counts, np.linalg.solve(A, W), 3)[0], values, atol=1e-9
    )
    S = np.linalg.svd(np.sqrt(share)[:, None] * (C - share @ C) @ W, compute_uv=False)
    assert_allclose(values.T * share @ values, np.diag(np.append(S, [0, 0])[:3] ** 2), atol=1e-9)


def test_a_layer_of_ones_own_in_the_network_falls_back_on_numpy():
    class Same(Layer):
        def forward(self, x):
            return x

    X, y = shops(500)
    fitted = LEERegressor(epochs=50).fit(X, y)
    before = fitted.predict(X)
    fitted.network_.layers.append(Same())
    assert_allclose(fitted.predict(X), before, atol=1e-10)


@pytest.mark.parametrize(
    "classes", [["no", "yes"], [False, True], [-1, 5, 30], [0.5, 1.5], ["a", 1, "c"]], ids=str
)
def test_classes_come_back_as_they_were_given(classes, short_ladder):
    X, y = {"x": list("pqr"[: len(classes)]) * 40}, classes * 40
    fitted = LEEClassifier(random_state=0).fit(X, y)
    assert [(type(each), each) for each in fitted.predict(X).tolist()] == [(type(c), c) for c in y]
    assert_allclose(fitted.predict_proba(X).sum(axis=1), 1)
    assert fitted.score(X, y) == 1


@either_prior
def test_pure_noise_gets_a_warning_and_a_real_signal_does_not(prior):
    X, y = shops()
    with pytest.warns(UserWarning, match="no better than a constant"):
        LEERegressor(prior=prior, random_state=0).fit(X, np.random.default_rng(5).normal(size=3000))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        LEERegressor(prior=prior, random_state=0).fit(X, np.exp(y / 4))  # a heavy tail, too


def test_a_wild_target_is_named_with_its_row():
    X, y = shops()
    y[123] = 1000
    with pytest.warns(UserWarning) as seen:
        LEERegressor(epochs=1).fit(X, y)
    assert "wild outlier: 1000 in row 123" in str(seen[0].message)


def test_a_constant_target_is_predicted_exactly():
    with pytest.warns(UserWarning, match="constant 0.1"):
        assert LEERegressor().fit([["a"], ["b"]], [0.1, 0.1]).predict([["c"]]) == 0.1


@pytest.mark.parametrize("factor", [1e-100, 1e100])
def test_the_units_of_numbers_do_not_matter(factor):
    X, y = shops(600)
    scaled, options = X | {"size": X["size"] * factor}, {"epochs": 30, "random_state": 0}
    ours = LEERegressor(**options).fit(scaled, y * factor).predict(scaled) / factor
    assert_allclose(ours, LEERegressor(**options).fit(X, y).predict(X), atol=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"p": 0}, "p must be a whole number"),
        ({"hidden": (8, 0)}, "each size in hidden"),
        ({"epochs": 2.5}, "epochs must be"),
        ({"learning_rate": -1}, "learning_rate must be a positive"),
        ({"engine": "gpu"}, "engine must be one of"),
        ({"prior": "yes"}, "prior must be one of"),
        ({"categorical": ["shops"]}, "did you mean 'shop'"),
        ({"random_state": "x"}, "random_state must be"),
        ({"learning_rate": 1e4}, "diverged"),
        ({"learning_rate": 1e4, "prior": False}, "diverged"),
        ({"learning_rate": 1e4, "prior": False, "epochs": 5}, "diverged"),
    ],
    ids=str,
)
def test_a_bad_option_is_named_and_the_earlier_model_stays(
    options, message, short_ladder, one_fold
):
    X, y = shops(300)
    fitted = LEERegressor(random_state=0).fit(X, y)
    before = fitted.predict(X)
    with pytest.raises(ValueError, match=message):
        fitted.set_params(**options).fit(X, y)
    assert_array_equal(fitted.predict(X), before)


def test_an_interrupted_fit_leaves_the_earlier_model(model, monkeypatch):
    def interrupt(self, done):
        raise KeyboardInterrupt

    X, y = shops(300)
    before = model.predict(X)
    monkeypatch.setattr("minilee.util.progress.Progress.__call__", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit({"other": X["shop"]}, y)
    assert_array_equal(model.predict(X), before)


@pytest.mark.parametrize(
    ("kind", "y", "message"),
    [
        (LEEClassifier, ["a"] * 4, "one class"),
        (LEEClassifier, [0.1, 0.2, 0.3, 0.4], "use LEERegressor"),
        (LEERegressor, list("abab"), "use LEEClassifier"),
        (LEERegressor, [1, 2], "4 rows but y has 2"),
    ],
)
def test_the_wrong_kind_of_target_is_named(kind, y, message):
    with pytest.raises(ValueError, match=message):
        kind().fit({"x": list("abab")}, y)


def test_progress_goes_to_standard_error_when_asked(capsys, short_ladder):
    LEERegressor(verbose=True).fit(*shops(300))
    printed = capsys.readouterr()
    assert printed.out == "" and printed.err.endswith("fitting LEERegressor: 100%\n")


@pytest.mark.parametrize(("trained", "given"), [(bool, int), (int, bool), (bool, float)])
def test_booleans_and_0_1_stand_for_each_other(trained, given, short_ladder):
    flags = np.arange(60) % 2
    model = LEEClassifier(categorical=["x"], random_state=0)
    model.fit({"x": flags.astype(trained)}, flags.astype(trained))
    assert model.score({"x": flags.astype(given)}, flags.astype(given)) == 1
    with pytest.warns(UserWarning, match="none of the classes"):
        assert model.score({"x": flags}, ["yes"] * 60) == 0


def test_deviations_from_the_training_error_alone_come_with_a_warning():
    X, y = [["a"], ["b"]] * 20, np.arange(40) % 2 + np.sin(np.arange(40)) / 9
    with pytest.warns(UserWarning, match="far too small"):
        LEERegressor(prior=False, random_state=0).fit(X, y).predict(X, return_std=True)
