import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from minilee import Quantifications, plots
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


@pytest.mark.parametrize("name", [name for name in plots.__all__ if name != "PALETTE"])
def test_a_plot_of_the_wrong_thing_says_what_to_pass(name, ax):
    with pytest.raises(TypeError, match=r"model\.\w+_"):
        getattr(plots, name)(object(), ax=ax)
