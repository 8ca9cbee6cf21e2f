"""The figures of a comparison. They are made without pyplot, so they need no screen."""

import io
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.ticker import LogLocator, NullLocator

from ... import plots
from ...core.arrays import Array
from ...methods.common.quantifications import Quantifications
from ...util.names import figure
from .trials import CAPTIONS, RARITY, Runs

# For Chinese, Japanese and Korean, which matplotlib's own font lacks: of Linux, macOS and Windows.
CJK_FONTS = (
    "Noto Sans CJK JP",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
)


def png(chart: Figure, path: Path) -> bytes:
    """It carries its file's name, which tells it from a picture or a copy of the user's."""
    metadata = {"Software": None, "Title": f"minilee {ascii(path.name)}"}
    image = io.BytesIO()
    chart.savefig(image, format="png", dpi=130, metadata=metadata)
    return image.getvalue()


def is_our_picture(path: Path) -> bool:
    return path.is_file() and f"minilee {ascii(path.name)}".encode() in path.read_bytes()


def comparison_chart(runs: Runs, leaders: list[str]) -> Figure:
    methods, name = runs.ranking, runs.loss_name
    chart = Figure(figsize=(11.5, 2.2 + 0.32 * len(methods)), layout="constrained")
    left, right = chart.subplots(1, 2, sharey=True)
    losses = [runs.losses(method) for method in methods]
    for row, (method, each) in enumerate(zip(methods, losses, strict=True)):
        colour = plots.PALETTE[1 if method in leaders else 0]
        left.plot(each, np.full(len(each), row), "o", color=colour, alpha=0.45, markersize=5)
        left.plot(each.mean(), row, "|", color="black", markersize=16)
    if 0 < 8 * np.min(losses) < np.max(losses):
        left.set_xscale("log")
        steps = (1, 2, 5) if np.max(losses) < 300 * np.min(losses) else (1,)
        left.xaxis.set(major_locator=LogLocator(subs=steps), minor_locator=NullLocator())
        left.xaxis.set_major_formatter("{x:,g}")
    left.set_yticks(range(len(methods)), [CAPTIONS.get(each, each) for each in methods])
    left.grid(color="0.92")
    left.set(xlabel=f"test {name} (dots: runs; bar: mean; orange: leaders)", title="All test rows")

    rows, by_band = runs.by_rarity()
    bands = np.flatnonzero(rows)
    table = np.array([by_band[method][bands] for method in methods])
    ratios = np.maximum(table, 1e-300) / np.maximum(table.min(axis=0), 1e-300)
    shades = right.imshow(ratios, cmap="Blues", norm=LogNorm(1, 4, clip=True), aspect="auto")
    for (row, column), loss in np.ndenumerate(table):
        ratio = ratios[row, column]
        look: Any = {
            "color": "white" if ratio > 2.3 else "black",
            "weight": 700 if ratio == 1 else 400,
        }
        right.text(column, row, figure(loss), ha="center", va="center", fontsize=9, **look)
    ticks = [f"{list(RARITY)[band]}\n{rows[band] / rows.sum():.1%}" for band in bands]
    right.set_xticks(range(len(bands)), ticks)
    right.set(
        xlabel="training rows of the row's rarest category, and share of test rows",
        title=f"Test {name} by rarity (bold: best)",
    )
    scale = chart.colorbar(shades, ax=right, label="times the column's best")
    scale.set_ticks([1, 2, 3, 4], labels=["1", "2", "3", "4+"])
    return chart


def _fonts() -> list[str]:
    return [*rcParams["font.family"], *sorted(set(fontManager.get_font_names()) & set(CJK_FONTS))]


def font_lacks(texts: Iterable[Any]) -> bool:
    """Whether some letter of these would be drawn as a box."""
    fonts = (get_font(findfont(FontProperties(family=[name]))) for name in _fonts())
    known = {chr(code) for font in fonts for code in font.get_charmap()}
    return any(letter.isprintable() for letter in set("".join(map(str, texts))) - known)


def column_map(q: Quantifications, path: Path) -> bytes:
    with rc_context({"font.family": _fonts()}), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # matplotlib gives one for each missing letter
        chart = Figure(figsize=(8, 6), layout="constrained")
        if q.values.shape[1] == 1:
            plots.dot_plot(q, ax=chart.subplots())
        else:
            ellipses = len(q) <= 40 and q.covariances is not None
            plots.category_map(q, ellipses=ellipses, ax=chart.subplots())
        return png(chart, path)


def predictions_chart(y: Array, predicted: Array, title: str) -> Figure:
    chart = Figure(figsize=(5.5, 5.5), layout="constrained")
    ax = chart.subplots()
    ax.plot(y, predicted, ".", color=plots.PALETTE[0], alpha=0.25, markersize=3)
    ends = (y.min() - 1, y.max() + 1)
    ax.plot(ends, ends, color="0.4", linewidth=0.8)
    ax.set(xlabel="observed y", ylabel="predicted y", title=title, xlim=ends, ylim=ends)
    return chart


def learned_chart(tables: list[Quantifications]) -> Figure:
    """The simulation's three C, coloured by the hidden number that the network never saw."""
    chart = Figure(figsize=(13, 4), layout="constrained")
    for q, ax in zip(tables, chart.subplots(1, len(tables)), strict=True):
        numbers = np.array(q.labels, float)
        plots.category_map(q, color=numbers, color_label="the category's number", labels=0, ax=ax)
    chart.suptitle("The learned C: the network saw labels, never their order")
    return chart
