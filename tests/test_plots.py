import io
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from minilee import HOMALS, PRINCALS, LEERegressor, Quantifications, plots
from minilee.core.training import History

AWKWARD = ["$5-$10", r"$\frac$", "_hidden", "<b>&", "a\x1b[31m", None]


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


def awkward():
    return Quantifications(AWKWARD, range(1, 7), np.arange(12.0).reshape(6, 2), name=r"$\bad$")


@pytest.mark.parametrize(
    "plot", [plots.quantifications, plots.category_map, plots.dot_plot, plots.step_plot]
)
def test_labels_are_drawn_as_typed(plot, ax, monkeypatch):
    drawn, decide = [], Text._preprocess_math  # gives the text to draw, and whether as a formula
    monkeypatch.setattr(Text, "_preprocess_math", lambda *a: drawn.append(decide(*a)) or drawn[-1])
    assert plot(awkward(), ax=ax) is ax
    ax.figure.savefig(io.BytesIO(), format="png")
    assert {("$5-$10", False), (r"$\frac$", False), ("(missing)", False)} <= set(drawn)


def test_names_on_a_crowded_map_never_overlap(ax):
    rng = np.random.default_rng(0)
    q = Quantifications(
        range(10_000, 13_000), rng.integers(1, 99, 3000), rng.normal(size=(3000, 2))
    )
    plots.category_map(q, labels=60, color=q.counts, ax=ax).figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert 20 < len(boxes) <= 60 and not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert np.corrcoef(ax.collections[0].get_sizes(), q.counts)[0, 1] > 0.999


def test_groups_get_a_legend_with_every_name(ax):
    plots.category_map(awkward(), color={"$5-$10": "_a", "<b>&": "$b$"}, ax=ax)
    assert [t.get_text() for t in ax.get_legend().get_texts()] == [r"\$b\$", "_a", "(missing)"]


def test_an_ellipse_is_one_standard_deviation(ax):
    q, T = Quantifications(["a"], [1], [[5.0, 6.0]]), np.array([[1.0, 2.0], [0.0, 1.0]])
    with pytest.raises(ValueError, match="prior=True"):
        plots.category_map(q, ellipses=True, ax=ax)
    q._spread = np.array([[0.5, 3.0]]), T
    outline = plots.category_map(q, ellipses=True, ax=ax).collections[-1].get_paths()[0].vertices
    np.testing.assert_allclose(
        np.linalg.norm((outline - [5, 6]) @ np.linalg.inv(T) / [0.5, 3], axis=1), 1
    )


def test_learning_curves_draw_each_loss(ax):
    plots.learning_curves({"lee": History([3, 2], [4, 5]), "morals": [1]}, ax=ax)
    assert [list(line.get_ydata()) for line in ax.lines] == [[3, 2], [4, 5], [1]]


def test_a_table_prints_labels_as_text_and_long_ones_briefly():
    page = awkward()._repr_html_()
    assert "&lt;b&gt;&amp;" in page and "$5-$" not in page and "\x1b" not in page + repr(awkward())
    lines = repr(Quantifications(range(1000), np.ones(1000, int), np.ones(1000))).splitlines()
    assert len(lines) == 22 and lines[11] == "... 980 more"


def test_a_series_of_colours_is_matched_by_label(ax):
    q = Quantifications(["1", "2", "3"], [1, 1, 1], np.eye(3))
    plots.category_map(q, color=pd.Series([30.0, 10.0, 20.0], index=[3, 1, 2]), ax=ax)
    assert ax.collections[0].get_array().tolist() == [10, 20, 30]


@pytest.mark.parametrize(
    "name", [name for name in plots.__all__ if name not in ("PALETTE", "slider")]
)
def test_a_plot_of_the_wrong_thing_says_what_to_pass(name, ax):
    with pytest.raises(TypeError, match=r"model\.\w+"):
        getattr(plots, name)(object(), ax=ax)


def ticks(axis):
    axis.figure.draw_without_rendering()
    return {
        text.get_text(): at
        for at, text in zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
    }


@pytest.mark.parametrize("beside", [False, True])
def test_a_second_dot_plot_keeps_every_point_beside_its_name(beside):
    left, right = Figure().subplots(1, 2, sharey=True)
    first = Quantifications(["a", "b", "c"], [1, 1, 1], [1, 2, 3], name="before")
    second = Quantifications(["a", "c", "d"], [1, 1, 1], [30, 20, 10], name="after")
    axes = [plots.dot_plot(first, ax=left), plots.dot_plot(second, ax=right if beside else left)]
    row = ticks(left.yaxis)
    for q, dots in zip(
        (first, second), (left.collections[0], axes[1].collections[-1]), strict=True
    ):
        assert {*map(tuple, dots.get_offsets())} == {(q[label][0], row[label]) for label in q}
    left.clear(), right.clear()
    assert list(ticks(plots.dot_plot(second, ax=left).yaxis)) == ["d", "c", "a"]


def test_a_step_plot_sets_the_missing_category_apart_and_shares_its_names(ax):
    plots.step_plot(Quantifications(["S", "M", "L", None], [1] * 4, [1, 2, 3, -5]), ax=ax)
    assert [list(line.get_ydata()) for line in ax.lines] == [[1, 2, 3], [-5]]
    assert ax.lines[1].get_linestyle() == "None"
    plots.step_plot(Quantifications(["M", "L"], [1, 1], [7, 8]), ax=ax)
    place = ticks(ax.xaxis)
    assert list(ax.lines[-1].get_xdata()) == [place["M"], place["L"]] and "S" in place


@pytest.mark.parametrize(("share", "said"), [(None, False), (0.9, False), (0.2, True)])
def test_a_map_says_when_it_misses_much_of_the_effect(share, said, ax):
    q = awkward()
    q.effect_shown = share
    assert ("only 20% of" in plots.category_map(q, labels=0, ax=ax).get_title()) == said


def test_a_map_counts_the_dimensions_that_it_leaves_out(ax):
    values = np.vstack([np.eye(4), -np.eye(4)]) * np.sqrt([4, 3, 2, 1])
    q = Quantifications(list("abcdefgh"), [1] * 8, values)
    q.effect_shown = 1.0
    assert "only" not in plots.category_map(q, labels=0, ax=ax).get_title()
    assert "only 30% of" in plots.category_map(q, dimensions=(2, 3), labels=0, ax=ax).get_title()
    assert "only 40% of" in plots.dot_plot(q, ax=Figure().subplots()).get_title()


def test_the_plots_of_a_fitted_model_show_what_is_true(short_ladder):
    """Claims triple in zone b, rise in summer, and have nothing to do with the colour."""
    rng, n = np.random.default_rng(0), 1500
    days = rng.integers(0, 730, n)
    X = {"colour": rng.choice(["red", "blue"], n), "zone": rng.choice(["a", "b"], n)}
    X["day"] = np.datetime64("2024-01-01") + days
    y = rng.poisson(np.where(X["zone"] == "b", 6, 2) * np.exp(-np.cos(2 * np.pi * days / 365) / 3))
    model = LEERegressor(loss="poisson", dates=["day"], hidden=(8,), n_jobs=1, random_state=0)
    model.fit(X, y)
    axes = Figure().subplots(4)
    zones = plots.effects(model.effects(X, "zone"), ax=axes[0])
    assert list(ticks(zones.yaxis)) == ["a", "b"] and zones.get_xscale() == "log"
    assert zones.lines[0].get_xdata() == pytest.approx([0.5, 1.5], rel=0.1)
    columns = plots.importance(model.importance(X, y), ax=axes[1])
    assert list(ticks(columns.yaxis)) == ["colour", "day", "zone"]
    chosen, constant = plots.ladder(model, ax=axes[2]).lines[-2:]
    assert chosen.get_ydata()[0] == model.held_out_.loss < constant.get_ydata()[0] / 1.5
    assert "only" in plots.category_map(model.quantifications_["day"], ax=axes[3]).get_title()


def effects_of(values, classes=None, is_factor=False):
    values = np.asarray(values, float)
    return SimpleNamespace(
        name="zip",
        labels=[f"${h}$" for h in range(len(values))],
        counts=np.ones(len(values)),
        values=values,
        low=values - 0.1,
        high=values + 0.2,
        classes=classes,
        is_factor=is_factor,
    )


def test_effects_of_many_categories_show_both_extremes_with_their_bounds(ax):
    values = 1 + np.random.default_rng(0).permutation(50_000)
    plots.effects(effects_of(values, is_factor=True), labels=4, ax=ax)
    x, y = ax.lines[0].get_data()
    assert list(x) == [1, 2, 49_999, 50_000] and ax.get_xscale() == "log"
    names = [rf"\${np.argmax(values == each)}\$" for each in x]
    assert ticks(ax.yaxis) == dict(zip(names, y, strict=True))
    bounds = np.array(ax.collections[0].get_segments())[:, :, 0]
    np.testing.assert_allclose(bounds, x[:, None] + [-0.1, 0.2])


def test_effects_name_the_classes_that_they_draw(ax):
    plots.effects(effects_of([[-0.3, 0.3], [0.1, -0.1]], ["no", "yes"]), ax=ax)
    assert list(ax.lines[0].get_xdata()) == [-0.1, 0.3] and "of yes" in ax.get_xlabel()
    ax.clear()
    plots.effects(effects_of([[0.4, 0, -0.3, 0.01, 0.2, -0.31]], list("abcdef")), ax=ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == list("acef")
    assert [line.get_xdata()[0] for line in ax.lines[:4]] == [0.4, -0.3, 0.2, -0.31]


def test_effects_of_many_classes_show_the_categories_that_raise_each(ax):
    values = np.vstack([[0.8, -0.4, -0.4]] * 5 + [[-0.1, 0.2, -0.1], [-0.1, -0.1, 0.2]])
    plots.effects(effects_of(values, list("abc")), labels=3, ax=ax)
    assert list(ticks(ax.yaxis)) == [r"\$6\$", r"\$5\$", r"\$0\$"]


def test_every_effect_is_named_on_small_axes():
    ax = plots.effects(effects_of(range(30)), ax=Figure(figsize=(4, 3)).subplots())
    assert len(ticks(ax.yaxis)) == 30


def test_a_factor_with_no_bounds_is_still_drawn(ax):
    effects = effects_of([0.5, 2], is_factor=True)
    effects.low[0], effects.high[0] = 0, np.inf
    plots.effects(effects, ax=ax).figure.savefig(io.BytesIO())
    assert 1e-4 < ax.get_xlim()[0] < 0.5 and 2 < ax.get_xlim()[1] < 1e4


def test_effects_say_the_level_of_their_bounds_or_have_none(ax):
    effects = effects_of([0.5, 2], is_factor=True)
    effects.level = 0.5
    assert plots.effects(effects, ax=ax).get_xlabel().endswith("with 50% bounds")
    effects.low[:] = effects.high[:] = np.nan
    ax.clear()
    assert "bounds" not in plots.effects(effects, ax=ax).get_xlabel()
    assert ax.get_xlim()[0] < 0.5 and ax.get_xlim()[1] > 2


def test_a_ladder_marks_the_chosen_length_and_the_constant(ax):
    rungs = {"steps": [60, 180, 550], "losses": [3, 1, 2], "standard_errors": [0.1] * 3}
    held_out = SimpleNamespace(**rungs, chosen=180, constant_loss=9, rows=50, loss_name="log loss")
    plots.ladder(SimpleNamespace(held_out_=held_out), ax=ax)
    assert ax.lines[-2].get_xydata().tolist() == [[180, 1]] and ax.lines[-1].get_ydata()[0] == 9
    with pytest.raises(ValueError, match="held out no rows"):
        plots.ladder(SimpleNamespace(held_out_=None), ax=ax)


def test_importance_puts_the_largest_on_top(ax):
    plots.importance({"b": 1.0, 0: 5.0, "c": -0.1, "d": -2.0}, labels=3, ax=ax)
    assert list(ticks(ax.yaxis)) == ["c", "b", "column 0"] and "3 of 4" in ax.get_title()
    assert [bar.get_width() for bar in ax.patches] == [-0.1, 1, 5]


@pytest.mark.parametrize("method", [HOMALS, PRINCALS])
def test_a_joint_map_holds_categories_objects_and_shares(method, ax):
    rng = np.random.default_rng(0)
    X = {"$a$": rng.choice(list("xyz"), 60), "b": rng.choice(list("xy"), 60), "w": rng.random(60)}
    model = method().fit(X)
    plots.joint_map(model, objects=True, dimensions=(1, 0), ax=ax)
    assert ax.get_xlabel() == f"dimension 2 ({model.explained_[1]:.1%} explained)"
    Z = model.object_scores_[:, ::-1]
    assert any(np.array_equal(line.get_xydata(), Z) for line in ax.lines)
    centroids = [Z[X["b"] == label].mean(axis=0) for label in "xy"]  # two categories: one line
    np.testing.assert_allclose(ax.collections[1].get_offsets(), centroids, atol=1e-7)
    assert {r"\$a\$: z", "b: x", "w"} <= {text.get_text() for text in ax.texts}
    with pytest.raises(ValueError, match="no column 'q'"):
        plots.joint_map(model, ["b", "q"], ax=ax)
    for dimensions in ((0, 0), (1, 2), (0, 0.5), 1):
        with pytest.raises(ValueError, match="two of the 2 dimensions"):
            plots.joint_map(model, dimensions=dimensions, ax=ax)


def test_a_loading_plot_names_every_arrow_even_where_they_coincide(ax):
    a, b = np.random.default_rng(0).normal(size=(2, 50))
    model = PRINCALS().fit({"a": a, "twice": 2 * a, "thrice": 3 * a, "b": b})
    ends = {text.get_text(): text.xy for text in plots.loading_plot(model, ax=ax).texts}
    for key, loadings in model.loadings_.items():
        np.testing.assert_allclose(ends[key], loadings)
