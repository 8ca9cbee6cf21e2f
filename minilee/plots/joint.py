"""Pictures of a whole HOMALS or PRINCALS solution."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.arrays import Array
from ..tables.names import no_such_column
from .common import PALETTE, axes_for, legend, literal, look, name_points, title_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEGEND_HOLDS = 16  # columns. More cannot be told apart by colour and marker
CANDIDATES = 300  # for a name. Placing names is slow, and more never fit


def joint_map(
    model: Any,
    columns: Any = None,
    *,
    objects: bool = False,
    labels: int = 60,
    dimensions: tuple[int, int] = (0, 1),
    ax: "Axes | None" = None,
) -> "Axes":
    """The categories of several columns on one map. A number column is an arrow.

    columns     the names of those to draw; all if None
    objects     draw the rows too, in grey
    labels      the most names to write, those that weigh most on the map first
    dimensions  the two to draw
    """
    ax, plane = _plane(model, dimensions, ax)
    tables = model.category_points_
    keys = _chosen([*{**tables, **model.loadings_}], columns)
    drawn = [tables[key] for key in keys if key in tables]
    handles = []
    titles = []
    if objects:
        Z = model.object_scores_[:, plane]
        size = np.clip(180 / np.sqrt(len(Z)), 1, 7)
        handles += ax.plot(*Z.T, ".", color="0.75", ms=size, mew=0, zorder=0, rasterized=True)
        titles.append("objects")
    total = sum(map(len, drawn))
    commonest = max((q.counts.max() for q in drawn), default=1)
    # Each label needs its column's name if the legend cannot give it, or if columns share labels.
    plain = len(drawn) <= LEGEND_HOLDS and len({a for q in drawn for a in q.labels}) == total
    found: list[tuple[float, str, Array, float]] = []  # weight, name, point, size
    for i, q in enumerate(drawn):
        points = q.values[:, plane]
        sizes = np.clip(6000 / total, 14, 120) * (0.25 + 0.75 * q.counts / commonest)
        ax.scatter(points[:, 0], points[:, 1], sizes, alpha=0.8, linewidths=0, **look(i))
        if len(drawn) <= LEGEND_HOLDS:
            if q.name in model.loadings_:  # PRINCALS holds the column to a line
                ends = points[np.argsort(points @ model.loadings_[q.name][plane])[[0, -1]]]
                ax.plot(*ends.T, color=look(i)["color"], linewidth=0.8, alpha=0.6, zorder=0.5)
            handles += ax.plot([], [], linestyle="", **look(i))
            titles.append(title_of(q.name))
        weights = q.counts * np.sum(points**2, axis=1)
        prefix = "" if plain else f"{title_of(q.name)}: "
        for h in np.argsort(-weights, kind="stable")[:CANDIDATES]:
            found.append((weights[h], prefix + literal(q.labels[h]), points[h], sizes[h]))
    for key in keys:
        if key not in tables:
            _arrow(ax, model.loadings_[key][plane], "0.2")
            found.append((np.inf, title_of(key), model.loadings_[key][plane], 0))
    if handles:
        legend(ax, handles, titles, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
    what = f"{total:,} categories of {len(drawn):,} {'column' if len(drawn) == 1 else 'columns'}"
    ax.set_title(f"{type(model).__name__}: {what if drawn else 'number columns'}")
    found.sort(key=lambda each: -each[0])
    _, names, points, sizes = zip(*found[:CANDIDATES], strict=True)
    name_points(ax, names, np.array(points), np.array(sizes), labels, reach=2)
    return ax


def loading_plot(
    model: Any,
    columns: Any = None,
    *,
    labels: int = 60,
    dimensions: tuple[int, int] = (0, 1),
    ax: "Axes | None" = None,
) -> "Axes":
    """An arrow for each column: its loadings in PRINCALS, its discrimination measures in HOMALS."""
    ax, plane = _plane(model, dimensions, ax)
    measures = getattr(model, "discrimination_", None)
    ends = model.loadings_ if measures is None else measures
    keys = sorted(_chosen(list(ends), columns), key=lambda key: -np.sum(ends[key][plane] ** 2))
    points = np.array([ends[key][plane] for key in keys])
    for point in points:
        _arrow(ax, point, PALETTE[0])
    ax.update_datalim(1.3 * points)  # room for the names
    ax.margins(0.02)
    what = "loadings" if measures is None else "discrimination measures"
    ax.set_title(f"{type(model).__name__}: {what}")
    names = [title_of(key) for key in keys[:CANDIDATES]]
    name_points(ax, names, points, np.full(len(keys), 9), labels, reach=5)
    return ax


def _plane(model: Any, dimensions: tuple[int, int], ax: "Axes | None") -> tuple["Axes", list[int]]:
    """Axes through the origin, named by their dimensions' shares."""
    if not hasattr(model, "explained_"):
        raise TypeError(
            f"expected a fitted HOMALS or PRINCALS, but this {type(model).__name__} has no "
            "model.object_scores_"
        )
    shares = model.explained_
    if np.shape(dimensions) != (2,) or len(set(dimensions) & set(range(len(shares)))) != 2:
        raise ValueError(
            f"a map needs two of the {len(shares)} dimensions, counted from 0, got {dimensions}"
        )
    ax = axes_for(ax, height=5.6)
    plane = list(map(int, dimensions))
    x_name, y_name = (f"dimension {r + 1} ({shares[r]:.1%} explained)" for r in plane)
    ax.set(xlabel=x_name, ylabel=y_name)
    ax.axhline(0, color="0.88", linewidth=1, zorder=0)
    ax.axvline(0, color="0.88", linewidth=1, zorder=0)
    ax.margins(0.1)
    ax.set_aspect("equal", adjustable="datalim")
    return ax, plane


def _chosen(keys: list[Any], columns: Any) -> list[Any]:
    if columns is None:
        return keys
    chosen = [columns] if isinstance(columns, str | int) else list(columns)
    for key in chosen:
        if key not in keys:
            raise ValueError(no_such_column(key, keys))
    if not chosen:
        raise ValueError("columns is empty: name at least one, or pass None for all")
    return chosen


def _arrow(ax: "Axes", end: Array, color: str) -> None:
    style = {"arrowstyle": "-|>", "color": color, "shrinkA": 0, "shrinkB": 0, "linewidth": 1}
    ax.annotate("", tuple(end), (0, 0), arrowprops=style)
    ax.update_datalim([(0, 0), tuple(end)])
    ax.autoscale_view()
