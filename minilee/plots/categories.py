"""Pictures of one column's quantifications."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.arrays import Array
from ..methods.common.quantifications import Quantifications
from ..tables.columns import library_of
from ..tables.labels import as_label, sorted_labels
from .common import (
    PALETTE,
    NamedAxis,
    axes_for,
    legend,
    literal,
    literals,
    look,
    name_points,
    title_of,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LITTLE_SHOWN = 0.6  # a map that carries less of its column's effect says so


def _width(q: Any) -> int:
    if not isinstance(q, Quantifications):
        raise TypeError(
            f"expected one column's quantifications, as in model.quantifications_['zip'], "
            f"but got a {type(q).__name__}"
        )
    return q.values.shape[1]


def little_shown(q: Quantifications, dimensions: Sequence[int]) -> str:
    """A warning if these dimensions of a LEE's C miss much of the column's effect, or else "".

    Some of it lies in the other dimensions, and some in further inputs, such as a date's season.
    """
    variances = q.counts @ q.values**2
    if (q.effect_shown is None and q.covariances is None) or not variances.any():
        return ""
    share = variances[list(dimensions)].sum() / variances.sum()
    share *= 1 if q.effect_shown is None else q.effect_shown
    return f"This shows only {share:.0%} of the column's effect" if share < LITTLE_SHOWN else ""


def _title(q: Quantifications, dimensions: Sequence[int]) -> str:
    return f"{title_of(q.name)}: {len(q):,} categories\n{little_shown(q, dimensions)}".rstrip()


def quantifications(q: Quantifications, *, ax: "Axes | None" = None) -> "Axes":
    """A map if there are two dimensions or more, and a dot plot if there is one."""
    return category_map(q, ax=ax) if _width(q) > 1 else dot_plot(q, ax=ax)


def category_map(
    q: Quantifications,
    *,
    color: Any = None,
    color_label: str = "",
    labels: int | Sequence[Any] = 30,
    ellipses: bool = False,
    dimensions: tuple[int, int] = (0, 1),
    ax: "Axes | None" = None,
) -> "Axes":
    """Each category as a point, larger if it has more rows.

    color       a number or a group for each category: a sequence like `q.labels`, or by label
                in a dict or a pandas Series
    labels      the most names to write, commonest first, or a list of them. Names never overlap
    ellipses    draw one standard deviation around each point (LEE with a prior)
    dimensions  the two columns of `q.values` to draw
    """
    p = _width(q)
    if len(dimensions) != 2 or not all(0 <= r < p for r in dimensions):
        raise ValueError(f"a map needs two of the {p} dimensions, got {dimensions}: try dot_plot")
    covariances = q.covariances if ellipses else None
    if ellipses and covariances is None:
        raise ValueError("ellipses need uncertainties, which only LEE with prior=True has")
    ax = axes_for(ax)
    points = q.values[:, list(dimensions)]
    largest = np.clip(12_000 / len(q), 14, 220)
    sizes = largest * (0.12 + 0.88 * q.counts / max(q.counts.max(), 1))
    _scatter(ax, q, points, sizes, color, color_label)
    if covariances is not None:
        _ellipses(ax, points, covariances[:, list(dimensions)][:, :, list(dimensions)])
    x_name, y_name = (f"dimension {r + 1}" for r in dimensions)
    ax.set(xlabel=x_name, ylabel=y_name, title=_title(q, dimensions))
    ax.margins(0.08)
    ax.set_aspect("equal", adjustable="datalim")  # distances are the point of a map
    if isinstance(labels, int | np.integer):
        named = np.argsort(-q.counts, kind="stable")[:300]
        most = int(labels)
    else:
        named = np.array([q.position(label) for label in labels], int)
        most = len(labels)
    name_points(ax, literals(q.labels[h] for h in named), points[named], sizes[named], most)
    return ax


def _scatter(
    ax: "Axes", q: Quantifications, points: Array, sizes: Array, color: Any, name: str
) -> None:
    x, y = points.T
    style: dict[str, Any] = {"alpha": 0.75, "linewidths": 0}
    if color is None or isinstance(color, str):
        ax.scatter(x, y, s=sizes, color=color or PALETTE[0], **style)
        return
    labelled = library_of(color) == "pandas" and any(a in q for a in getattr(color, "index", []))
    if isinstance(color, Mapping) or (labelled and type(color.index).__name__ != "RangeIndex"):
        known = {as_label(label): value for label, value in color.items()}
        color = [known.get(label) for label in q.labels]
    if len(color) != len(q):
        raise ValueError(f"color has {len(color)} values for {len(q)} categories")
    if not any(isinstance(value, str | bool | np.bool_) for value in color):
        from matplotlib import colormaps

        shades = np.array(color, float)
        scale = colormaps["viridis"].with_extremes(bad="0.7")
        dots = ax.scatter(x, y, s=sizes, c=shades, cmap=scale, plotnonfinite=True, **style)
        ax.figure.colorbar(dots, ax=ax, label=literal(name) if name else "")
        return
    groups = np.array([as_label(value) for value in color], object)
    names = sorted_labels(groups)
    if len(names) > 2 * len(PALETTE):
        raise ValueError(f"{len(names)} groups cannot be told apart: merge them into 16 or fewer")
    handles = []
    for i, group in enumerate(names):
        rows = groups == group
        ax.scatter(x[rows], y[rows], s=sizes[rows], **look(i), **style)
        handles.append(ax.scatter([], [], s=36, **look(i), **style))
    legend(ax, handles, literals(names), literal(name) if name else None)


def _ellipses(ax: "Axes", points: Array, covariances: Array) -> None:
    from matplotlib.collections import PolyCollection

    variances, axes = np.linalg.eigh(covariances)
    turn = np.linspace(0, 2 * np.pi, 48)
    circle = np.sqrt(np.maximum(variances, 0))[:, :, None] * [np.cos(turn), np.sin(turn)]
    outlines = points[:, None] + (axes @ circle).swapaxes(1, 2)
    alpha = float(np.clip(15 / len(points), 0.12, 0.6))
    ax.add_collection(
        PolyCollection(outlines, facecolors="none", edgecolors="0.3", linewidths=0.7, alpha=alpha)
    )
    ax.autoscale_view()


def dot_plot(
    q: Quantifications, *, dimension: int = 0, labels: int = 30, ax: "Axes | None" = None
) -> "Axes":
    """One dimension, with the categories sorted by it. At most `labels` of them are named.

    A second plot on the same Axes puts each category on the row that it already has.
    """
    order = np.argsort(_dimension(q, dimension), kind="stable")
    ax = axes_for(ax, height=1.6 + 0.16 * min(len(q), labels))
    rows = NamedAxis(ax, "y")
    x = q.values[order, dimension]
    y = rows.place(q.labels[h] for h in order)
    shares = q.counts[order] / max(q.counts.max(), 1)
    sizes = np.clip(2000 / len(q), 10, 80) * (0.25 + 0.75 * shares)
    rows.remember(ax.scatter(x, y, sizes, zorder=2, **look(len(rows.earlier))), title_of(q.name))
    rows.name_rows(labels)
    title = f"{len(rows.places):,} categories" if rows.earlier else _title(q, [dimension])
    ax.set(xlabel="quantification", title=title)
    return ax


def step_plot(
    q: Quantifications, *, dimension: int = 0, labels: int = 12, ax: "Axes | None" = None
) -> "Axes":
    """One dimension, with the categories in their own order: the picture for an ordinal column.

    The missing category has no place in an order, and stands apart.
    """
    values = _dimension(q, dimension)
    ax = axes_for(ax, height=3.6)
    columns = NamedAxis(ax, "x")
    missing = np.array([label is None for label in q.labels])
    x = columns.place(q.labels)
    color = PALETTE[len(columns.earlier) % 8]
    marker = "o" if len(q) < 50 else ""
    (steps,) = ax.step(x[~missing], values[~missing], where="mid", color=color, marker=marker)
    if missing.any():
        ax.plot(x[missing], values[missing], "D", color=color, markerfacecolor="white")
        ax.vlines(x[missing] - 0.5, 0, 1, "0.6", ":", transform=ax.get_xaxis_transform())
    columns.remember(steps, title_of(q.name))
    named, texts = columns.ticks(labels)
    crowded = len(texts) * max(map(len, texts), default=0) > 10 * ax.bbox.width / ax.figure.dpi
    ax.set_xticks(named, texts, rotation=45 if crowded else 0, ha="right" if crowded else "center")
    ax.set(xlabel="category" if columns.earlier else title_of(q.name), ylabel="quantification")
    return ax


def _dimension(q: Quantifications, dimension: int) -> Array:
    if not 0 <= dimension < _width(q):
        raise ValueError(f"dimension must be from 0 to {q.values.shape[1] - 1}, got {dimension}")
    return q.values[:, dimension]
