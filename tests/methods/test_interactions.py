"""`interactions` and `joint_effects`, against closed forms and on fitted networks."""

from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pytest

from minilee import LEEClassifier, LEERegressor, datasets, plots
from minilee.core import SSE, CrossEntropy, Gamma, Poisson
from minilee.methods.lee.interactions import interactions
from minilee.methods.lee.joint_effects import joint_effects
from minilee.tables.schema import Schema

pytestmark = pytest.mark.filterwarnings("ignore:no rows were held out")
QUICK = {"epochs": 30, "members": 1, "verbose": False, "random_state": 0}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def known_model(X, link, loss=SSE, classes=None):
    """A model whose output is `link` of the table's numbers, and the table as it reads it."""
    schema, x = Schema.learn(X, [])

    def mean(x):
        predictor.rows += len(x)
        return loss().mean(np.reshape(link(*x.numbers.T), (len(x), -1)))

    outputs = 1 if classes is None else len(classes)
    predictor = SimpleNamespace(loss=loss(), mean=mean, outputs=outputs, rows=0)
    y_scale = SimpleNamespace(deviation=1.0)
    return SimpleNamespace(schema=schema, predictor=predictor, classes=classes, y_scale=y_scale), x


def normal_columns(rng, m, n=5000):
    return {f"x{j}": rng.normal(size=n) for j in range(m)}


@pytest.mark.parametrize("loss", [SSE, Poisson, Gamma])
def test_a_strength_is_the_pairs_share_of_the_variance_on_the_link(loss, rng):
    """The four terms are uncorrelated, with variances 1, 1, 4 and 1. The last counts for all."""
    X = {name: rng.choice([-1.0, 1.0], 20_000) for name in "abc"}
    model, x = known_model(X, lambda a, b, c: a + c + 2 * a * b + a * b * c, loss)
    found = interactions(model, x, None)
    assert next(iter(found)) == ("a", "b")
    assert found == pytest.approx({("a", "b"): 5 / 7, ("a", "c"): 1 / 7, ("b", "c"): 1 / 7}, 0.08)


@pytest.mark.parametrize(
    ("loss", "classes", "link"),
    [
        (SSE, None, lambda a, b: a**2 + np.sin(b)),
        (Poisson, None, lambda a, b: a + b),
        (CrossEntropy, "ab", lambda a, b: np.c_[0 * a, 2 * a + b]),
        (CrossEntropy, "abc", lambda a, b: np.c_[a, a - b, 3 * b]),
    ],
)
def test_a_sum_on_the_link_has_no_interaction(loss, classes, link, rng):
    model, x = known_model(normal_columns(rng, 2, 300), link, loss, classes)
    assert interactions(model, x, None)["x0", "x1"] < 1e-20
    joint = joint_effects(model, x, None, 0, 1)
    assert np.abs(joint.interaction).max() < 1e-10 and np.ptp(joint.values) > 0.5


@pytest.mark.parametrize("loss", ["squared", "poisson", "gamma", "classes"])
def test_a_fitted_network_without_a_hidden_layer_is_a_sum(loss, rng):
    days = np.datetime64("2025-01-01") + rng.integers(0, 300, 400)
    X = {"shop": rng.choice(list("abcd"), 400), "size": rng.random(400), "day": days}
    X["size"][:30] = np.nan
    y = rng.gamma(4, 1 + (X["shop"] == "a"))
    options = QUICK | {"hidden": (), "prior": False, "dates": ["day"], "engine": "numpy"}
    if loss == "classes":
        model = LEEClassifier(**options).fit(X, np.digitize(y, [3, 6]))
    else:
        model = LEERegressor(loss=loss, **options).fit(X, y)
    assert max(model.interactions(X).values()) < 1e-8
    joint = model.joint_effects(X, "size", "day")
    assert joint.row_labels[-1] is None and joint.counts[-1].sum() == 30
    assert joint.column_labels == sorted(joint.column_labels) and joint.counts.sum() == 400
    assert np.abs(joint.interaction).max() < 1e-4


def test_the_table_of_a_product_is_that_product_about_the_means():
    a, b = np.array([[0.0, 0, 1, 1, 3, 3, 3, 3], [0, 2, 0, 2, 0, 0, 0, 0]])
    weights = np.array([1.0, 1, 1, 1, 1, 1, 1, 5])
    a_mean, b_mean = np.average([a, b], axis=1, weights=weights)
    model, x = known_model({"a": a, "b": b}, lambda a, b: a * b)
    joint = joint_effects(model, x, weights, 0, 1)
    assert joint.row_labels == [0, 1, 3] and joint.column_labels == [0, 2]
    assert joint.counts.tolist() == [[1, 1], [1, 1], [8, 0]]
    assert joint.values == pytest.approx(np.outer([0, 1, 3], [0, 2]) - a_mean * b_mean)
    centred = np.outer(np.array([0, 1, 3]) - a_mean, np.array([0, 2]) - b_mean)
    assert joint.interaction == pytest.approx(centred)

    model, x = known_model({"a": a, "b": b}, lambda a, b: np.c_[0 * a, a * b], CrossEntropy, "ny")
    assert joint_effects(model, x, weights, 0, 1).interaction[..., 1] == pytest.approx(centred)


def test_weights_say_which_rows_count(rng):
    """The columns interact only where c is 1. There, the product is half of the variance."""
    X = normal_columns(rng, 2, 20_000) | {"c": rng.choice([0.0, 1.0], 20_000)}
    model, x = known_model(X, lambda a, b, c: a + a * b * c)
    for c, strength in ((0, 0), (1, 0.5)):
        weights = np.where(X["c"] == c, 1, 1e-9)
        assert interactions(model, x, weights)["x0", "x1"] == pytest.approx(strength, abs=0.05)


def test_a_weak_pair_is_found_among_strong_columns_at_a_fixed_cost(rng):
    for m in (10, 20, 100):
        model, x = known_model(
            normal_columns(rng, m, 2000), lambda *c: 5 * sum(c[2:]) + c[0] * c[1]
        )
        assert next(iter(interactions(model, x, None))) == ("x0", "x1")
        assert model.predictor.rows < 105_000


def test_a_network_finds_a_planted_pair_among_20_columns(rng):
    codes = rng.integers(0, 6, (20, 3000))
    X = {f"x{j}": codes[j].astype(str) if j % 2 else codes[j] + 0.5 for j in range(20)}
    y = codes[:4].sum(axis=0) + 3 * (codes[11] % 2 == (codes[18] > 2)) + rng.normal(size=3000)
    found = LEERegressor(**QUICK).fit(X, y).interactions(X)
    first, second, *_ = found
    assert first == ("x11", "x18") and found[first] > 10 * found[second]


def test_sorting_by_effect_shows_the_papers_triangle_under_shuffled_labels():
    options = {"n": 6000, "k": 60}
    X, y = datasets.simulation(**options, shuffle_labels=True)
    hidden, _ = datasets.simulation(**options)
    model = LEERegressor(categorical=[0, 1, 2], **QUICK | {"epochs": 200}).fit(X, y)
    joint = model.joint_effects(X, 0, 1)
    x1 = np.array([hidden[X[:, 0] == int(label), 0][0] for label in joint.row_labels])
    x2 = np.array([hidden[X[:, 1] == int(label), 1][0] for label in joint.column_labels])
    assert joint.values.shape == (50, 50)
    assert np.corrcoef(x1, range(50))[0, 1] > 0.98 and np.corrcoef(x2, range(50))[0, 1] < -0.98
    gap = x1[:, None] - x2  # above 0 it adds 10 in half of the rows. The network blurs the edge
    assert joint.values[gap > 5].mean() - joint.values[gap < -5].mean() == pytest.approx(5, abs=0.7)

    ax = plots.joint_effects(joint, plt.figure().subplots())
    assert np.array_equal(ax.images[0].get_array(), joint.values)  # no cell is blanked
    assert len(ax.collections[0].get_offsets()) == np.sum(joint.counts == 0) > 0
    plt.close("all")


def test_new_rows_odd_labels_and_mistakes(rng):
    days = np.datetime64("2025-01-01") + np.arange(60) % 20
    X = {"day": days, r"$\x$": np.array(["a", r"$\y$", None] * 20), "one": np.ones(60)}
    model = LEEClassifier(dates=["day"], **QUICK).fit(X, rng.integers(0, 3, 60))
    later = X | {"day": days + 20}
    joint = model.joint_effects(later, "day", r"$\x$", np.arange(60) % 2)
    assert joint.row_labels[0] == "2025-01-22" and joint.values.shape == (10, 3, 3)
    assert np.abs(joint.values.sum(axis=2)).max() < 1e-5
    plots.joint_effects(joint).figure.draw_without_rendering()
    plots.joint_effects(model.joint_effects(X, "one", "day")).figure.draw_without_rendering()
    plt.close("all")
    assert model.interactions(X)["day", "one"] < 1e-12
    assert set(model.interactions({name: each[:1] for name, each in X.items()}).values()) == {0}
    with pytest.raises(ValueError, match="both columns are 'day'"):
        model.joint_effects(X, "day", "day")
    with pytest.raises(ValueError, match="did you mean 'one'"):
        model.joint_effects(X, "day", "ones")
    with pytest.raises(ValueError, match="no label of column"):
        model.joint_effects(X | {r"$\x$": ["new"] * 60}, "day", r"$\x$")
    with pytest.raises(TypeError, match="joint_effects"):
        plots.joint_effects(model.interactions(X))


@pytest.mark.filterwarnings("ignore:column 'day' holds 9999")
def test_a_date_that_stands_for_none_comes_last(rng):
    days = (np.datetime64("2025-01-01") + np.arange(200)).astype(str)
    X = {"day": np.where(np.arange(200) % 4, days, "9999-12-31"), "x": rng.random(200)}
    joint = LEERegressor(dates=["day"], **QUICK).fit(X, X["x"]).joint_effects(X, "day", "x")
    assert joint.row_labels.index("9999-12-31") == len(joint.row_labels) - 1
    assert joint.counts[-1].sum() == 50
