"""A picture of two columns that act together."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.arrays import Array
from ..util.names import value_names
from .common import PALETTE, literal, literals, title_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_NAMES = 17  # along a side


def joint_effects(joint: Any, ax: "Axes | None" = None, *, interaction: bool = False) -> "Axes":
    """Heat maps of `model.joint_effects(X, a, b)`. A dot marks a cell that holds no row of X.

    A new figure has two: the effect of both columns together, and their interaction, which is what
    a sum would miss. A given `ax` gets the first, or with `interaction=True` the second.
    Of two classes the second is drawn, and of more, the one with the strongest interaction.
    """
    if not hasattr(joint, "interaction"):
        found = type(joint).__name__
        raise TypeError(f"expected model.joint_effects(X, a, b), but got a {found}")
    if ax is not None:
        return _heat_map(joint, ax, interaction)
    from matplotlib import pyplot

    if interaction:
        return _heat_map(joint, pyplot.subplots(layout="constrained")[1], True)
    left, right = pyplot.subplots(1, 2, figsize=(11, 4.8), layout="constrained")[1]
    _heat_map(joint, right, True)
    return _heat_map(joint, left, False)


def colour_limit(table: Array, counts: Array) -> float:
    """The size that gets the full colour. A few extreme cells must not leave all others pale."""
    held = np.abs(table[counts > 0] if counts.any() else table)
    return float(np.quantile(held, 0.98, method="higher")) or 1.0


def _heat_map(joint: Any, ax: "Axes", interaction: bool) -> "Axes":
    from matplotlib.colors import LinearSegmentedColormap

    table = joint.interaction if interaction else joint.values
    measure = "difference in the prediction"
    if joint.classes is not None:
        strengths = np.einsum("ij,ijc->c", joint.counts, joint.interaction**2)
        c = 1 if len(joint.classes) == 2 else strengths.argmax()
        table = table[..., c]
        scale = "log odds" if interaction else "probability"
        measure = f"difference in the {scale} of {literal(joint.classes[c])}"
    if joint.is_factor:
        measure = "factor on the prediction"
        table = table if interaction else np.log(table)

    limit = colour_limit(table, joint.counts)
    colours = LinearSegmentedColormap.from_list("effects", [PALETTE[0], "white", PALETTE[1]])
    image = ax.imshow(table, colours, vmin=-limit, vmax=limit, origin="lower", aspect="auto")
    key = ax.figure.colorbar(image, ax=ax, label=measure, extend="both")
    if joint.is_factor:
        key.ax.yaxis.set_major_formatter(lambda value, _: f"×{np.exp(value):.3g}")
    rows, columns = np.nonzero(joint.counts == 0)
    ax.scatter(columns, rows, s=60 / max(table.shape), color="0.25", linewidths=0)

    for axis, labels in ((ax.yaxis, joint.row_labels), (ax.xaxis, joint.column_labels)):
        step = -(-len(labels) // MOST_NAMES)
        names = literals(value_names(labels), 24)
        axis.set_ticks(range(0, len(labels), step), names[::step], fontsize=8)
    ax.tick_params(axis="x", labelrotation=90)
    title = "The interaction: what a sum misses" if interaction else "Both columns together"
    if len(rows):
        title += "\n(a dot: the data have no such row)"
    ax.set(xlabel=title_of(joint.column_name), ylabel=title_of(joint.row_name), title=title)
    return ax
