"""Pictures of a fit: how it learned, how long it trained, and what its columns are worth."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.arrays import Array, Codes
from .common import PALETTE, NamedAxis, axes_for, legend, literal, look, title_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CLASSES_SHOWN = 4


def learning_curves(history: Any, *, ax: "Axes | None" = None) -> "Axes":
    """The loss by epoch or sweep: of a `history_`, a list like `losses_`, or a dict of them."""
    ax = axes_for(ax, height=3.8)
    lines, names = [], []
    several = history if isinstance(history, Mapping) else {"": history}
    for i, (name, each) in enumerate(several.items()):
        curves = {"training": getattr(each, "train_loss", each)}
        if not hasattr(curves["training"], "__len__"):
            raise TypeError(f"expected model.history_ or .losses_, but got a {type(each).__name__}")
        curves["held out"] = getattr(each, "validation_loss", [])
        for (part, losses), dashes in zip(curves.items(), ("-", "--"), strict=True):
            if len(losses):
                style: Any = {"color": PALETTE[i % 8], "marker": "o" if len(losses) < 15 else ""}
                lines += ax.plot(np.arange(1, len(losses) + 1), losses, dashes, **style)
                names.append(f"{literal(name)}, {part}" if name != "" else part)
    legend(ax, lines, names)
    epochs = any(hasattr(each, "train_loss") for each in several.values())
    ax.set(xlabel="epoch" if epochs else "sweep", ylabel="loss per row")
    ax.locator_params(axis="x", integer=True)
    return ax


def ladder(held_out: Any, *, ax: "Axes | None" = None) -> "Axes":
    """The held-out loss at each length of training tried: of `model.held_out_`, or of the model."""
    held_out = getattr(held_out, "held_out_", held_out)
    if held_out is None:
        raise ValueError("this fit held out no rows, as with epochs=N: there is no ladder to draw")
    if not hasattr(held_out, "standard_errors"):
        raise TypeError(f"expected a fitted model.held_out_, but got a {type(held_out).__name__}")
    ax = axes_for(ax, height=3.8)
    steps = list(held_out.steps)
    losses = np.array(held_out.losses)
    tried = ax.errorbar(steps, losses, held_out.standard_errors, **look(0), capsize=3)
    ring: dict[str, Any] = {"markersize": 14, "markerfacecolor": "none", "markeredgewidth": 2}
    best = losses[steps.index(held_out.chosen)]
    (chosen,) = ax.plot(held_out.chosen, best, "o", color=PALETTE[1], **ring)
    constant = ax.axhline(held_out.constant_loss, color="0.4", linestyle="--", linewidth=1)
    names = ["± one standard error", f"chosen: {held_out.chosen:,} steps", "a constant"]
    legend(ax, [tried, chosen, constant], names)
    ax.set(xscale="log", xlabel="steps of training", ylabel=literal(held_out.loss_name))
    ax.set_title(f"The loss on {held_out.rows:,} held-out rows")
    ax.set_xticks(steps, [f"{each:,}" for each in steps])
    ax.set_xticks([], minor=True)
    ends = np.append(losses[np.isfinite(losses)], held_out.constant_loss)
    if 0 < 4 * ends.min() < ends.max():  # or the rungs that matter would look level
        _logarithmic(ax, "y", ends.min(), ends.max())
    ax.margins(0.08)
    return ax


def effects(effects: Any, *, labels: int = 30, ax: "Axes | None" = None) -> "Axes":
    """What each category is worth, with its bounds: of `model.effects(X, column)`.

    Of more than `labels` categories, the highest and lowest are drawn. Of two classes, the second
    is drawn; of more, the four that the column moves most, for the categories that raise each most.
    A column of numbers is drawn as a curve in a band.
    """
    if not hasattr(effects, "is_factor"):
        raise TypeError(f"expected model.effects(X, column), but got a {type(effects).__name__}")
    if getattr(effects, "is_curve", False):
        return _curve(effects, axes_for(ax, height=3.8))
    k = len(effects.labels)
    values, low, high = _with_bounds(effects)
    classes = classes_shown(effects)
    shown, which = extremes(values[:, classes], labels)
    ax = axes_for(ax, height=1.8 + (0.12 + 0.06 * len(classes)) * len(shown))
    rows = NamedAxis(ax, "y")
    y = rows.place(effects.labels[h] for h in shown)
    handles = []
    for i, c in enumerate(classes):
        at = y - 0.7 * (i - (len(classes) - 1) / 2) / len(classes)
        style = look(i + len(rows.earlier))
        ax.hlines(at, low[shown, c], high[shown, c], style["color"], alpha=0.6)
        handles += ax.plot(values[shown, c], at, linestyle="", markersize=4.5, **style)
    rows.remember(handles[0], title_of(effects.name))
    rows.name_rows()
    ax.set_ylim(-0.7, len(rows.places) - 0.3)
    ax.axvline(float(effects.is_factor), color="0.4", linewidth=1, zorder=1)
    if len(classes) == 1 and len(shown) < k:
        ax.axhline(len(shown) // 2 - 0.5, color="0.6", linestyle=":")
    if len(classes) > 1:
        names = [literal(effects.classes[c]) for c in classes]
        every = values.shape[1]
        of = f"{len(classes)} of {every} classes" if len(classes) < every else None
        ax.grid(False, axis="y")
        for row in y[::2]:  # a band holds one category's classes together
            ax.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0)
        legend(ax, handles, names, of, loc="upper left", bbox_to_anchor=(1, 1))
    title = f"{title_of(effects.name)}: {which}{k:,} categories"
    ax.set(xlabel=_measure(effects) + _bounds(effects), title=title)
    if effects.is_factor:
        _logarithmic(ax, "x", min(low[shown].min(), 1), max(high[shown].max(), 1), "×")
    return ax


def _curve(effects: Any, ax: "Axes") -> "Axes":
    """A line for each class shown. The effect of a missing value stands apart, on the right."""
    at = np.array([each for each in effects.labels if each is not None])
    values, low, high = _with_bounds(effects)
    classes = classes_shown(effects)
    known = slice(len(at))
    lines = []
    turn = len(ax.get_legend_handles_labels()[0])  # a later curve on these axes takes a new colour
    for i, c in enumerate(classes):
        style = look(turn + i)
        ax.fill_between(at, low[known, c], high[known, c], color=style["color"], alpha=0.2, lw=0)
        lines += ax.plot(at, values[known, c], markersize=3, label=f"curve {turn + i + 1}", **style)
        if len(at) < len(effects):
            apart = at[-1] + (0.12 + 0.015 * i) * (np.ptp(at) or 1)
            ax.vlines(apart, low[-1, c], high[-1, c], style["color"], alpha=0.6)
            ax.plot(apart, values[-1, c], markersize=4.5, **style)
    if len(at) < len(effects):
        ax.set_xticks([each for each in ax.get_xticks() if at[0] <= each <= at[-1]])
        ax.text(apart, -0.025, "missing", transform=ax.get_xaxis_transform(), ha="center", va="top")
    ax.axhline(float(effects.is_factor), color="0.4", linewidth=1, zorder=1)
    if len(classes) > 1:
        legend(ax, lines, [literal(effects.classes[c]) for c in classes])
    name = title_of(effects.name)
    ax.set(xlabel=name, ylabel=_measure(effects), title=f"{name}: its effect{_bounds(effects)}")
    if effects.is_factor:
        _logarithmic(ax, "y", min(low[:, classes].min(), 1), max(high[:, classes].max(), 1), "×")
    return ax


def _with_bounds(effects: Any) -> tuple[Array, Array, Array]:
    """The values, low and high, as (k, outputs). Bounds that are NaN get no width."""
    values = np.reshape(effects.values, (len(effects.labels), -1))
    low = np.fmin(np.reshape(effects.low, values.shape), values)
    high = np.fmax(np.reshape(effects.high, values.shape), values)
    if effects.is_factor:  # a bound of nearly 0 or infinity would squeeze all the rest together
        return values, np.maximum(low, values / 1000), np.minimum(high, values * 1000)
    return values, low, high


def _bounds(effects: Any) -> str:
    level = getattr(effects, "level", 0.9)
    return "" if np.isnan(effects.low).all() else f", with {100 * level:g}% bounds"


def _measure(effects: Any) -> str:
    if effects.classes is None:
        return "factor on the prediction" if effects.is_factor else "difference in the prediction"
    if len(effects.classes) > 2:
        return "factor on the odds" if effects.is_factor else "difference in probability"
    what = "factor on the odds" if effects.is_factor else "difference in the probability"
    return f"{what} of {literal(effects.classes[1])}"


def classes_shown(effects: Any) -> list[int]:
    """The columns of `effects.values` to show: the only one, the second of two, or the largest."""
    values = np.reshape(effects.values, (len(effects.labels), -1))
    if values.shape[1] <= 2:
        return [values.shape[1] - 1]
    values = np.log(values) if effects.is_factor else values
    return sorted(np.argsort(-(effects.counts @ values**2), kind="stable")[:CLASSES_SHOWN])


def extremes(values: Array, most: int) -> tuple[Codes, str]:
    """The categories to draw, from the bottom row up, and the words that say which they are."""
    if most < 2:
        raise ValueError(f"labels must be 2 or more, got {most}")
    order = np.argsort(values[:, 0], kind="stable")
    if len(order) <= most:
        return order, ""
    if values.shape[1] == 1:
        half = most // 2
        return np.append(order[:half], order[-half:]), f"the {half} highest and {half} lowest of "
    each = max(most // values.shape[1], 1)
    highest = np.argsort(-values, axis=0, kind="stable")[:each].T.ravel()
    return np.array(list(dict.fromkeys(highest)))[::-1], f"each class's {each} highest of "


def _logarithmic(ax: "Axes", which: str, low: float, high: float, prefix: str = "") -> None:
    """A log scale with plain numbers on it, however narrow its range."""
    from matplotlib import ticker

    ax.set(**{f"{which}scale": "log"})
    axis = ax.xaxis if which == "x" else ax.yaxis
    if high < 10 * low:
        axis.set_major_locator(ticker.MaxNLocator(7, steps=[1, 2, 5, 10]))
    elif high < 500 * low:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(lambda value, _: f"{prefix}{value:,g}")
    axis.set_minor_locator(ticker.NullLocator())


def importance(rises: Mapping[Any, float], *, labels: int = 30, ax: "Axes | None" = None) -> "Axes":
    """A bar for each of the `labels` columns that matter most: of `model.importance(X, y)`."""
    if not isinstance(rises, Mapping):
        raise TypeError(f"expected model.importance(X, y), but got a {type(rises).__name__}")
    shown = sorted(rises, key=rises.__getitem__, reverse=True)[:labels][::-1]
    ax = axes_for(ax, height=1.5 + 0.2 * len(shown))
    rows = NamedAxis(ax, "y")
    y = rows.place(key if isinstance(key, str) else f"column {key}" for key in shown)
    turn = len(rows.earlier)  # later bars are thinner, and leave the earlier ones in sight
    bars = ax.barh(y, [rises[key] for key in shown], 0.7 / (turn + 1), color=PALETTE[turn % 8])
    if shown:
        rows.remember(bars[0], "importance")
    rows.name_rows()
    ax.axvline(0, color="0.4", linewidth=1)
    title = "Columns by importance"
    if len(shown) < len(rises):
        title += f": the first {len(shown)} of {len(rises):,}"
    ax.set(xlabel="rise in the loss when the column is shuffled", title=title)
    ax.set_ylim(-0.7, len(rows.places) - 0.3)
    return ax
