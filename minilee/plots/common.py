"""What every picture needs: colours, users' text, and names that stay beside their points."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from ..core.arrays import Array, Codes
from ..util.names import abbreviated, display

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay distinct for colour-blind readers.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "os^DvP*X"


def literal(label: Any, longest: int = 40) -> str:
    """A user's text as matplotlib must get it to draw it as typed: $5-$10 is not a formula."""
    return literals([label], longest)[0]


def literals(labels: Iterable[Any], longest: int = 40) -> list[str]:
    """Each as `literal` gives it, but long ones that differ stay different."""
    texts = [display(None if label is None else str(label)) for label in labels]
    return [text.replace("$", r"\$") for text in abbreviated(texts, longest)]


def axes_for(ax: "Axes | None", height: float = 4.8) -> "Axes":
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(7, height), layout="constrained")[1]


def title_of(name: Any) -> str:
    return literal(name) if isinstance(name, str) and name else f"column {name}".strip()


def look(i: int) -> dict[str, Any]:
    """A colour and a marker, distinct for 64 groups."""
    return {"color": PALETTE[i % 8], "marker": MARKERS[(i + i // 8) % 8]}


def legend(
    ax: "Axes", handles: list[Any], names: list[str], title: str | None = None, **options: Any
) -> None:
    texts = ax.legend(handles, ["-"] * len(names), title=title, **options).get_texts()
    for text, name in zip(texts, names, strict=True):
        text.set_text(name)  # set late: a legend drops names that start with _


class NamedAxis:
    """An axis with a place for each name. A later plot on it finds the earlier ones' places."""

    # Kept by what was drawn, so that clearing the Axes forgets it.
    _drawn: WeakKeyDictionary[Any, tuple[dict[Hashable, int], str]] = WeakKeyDictionary()

    def __init__(self, ax: "Axes", which: str) -> None:
        self.ax, self.axis = ax, ax.xaxis if which == "x" else ax.yaxis
        self.places: dict[Hashable, int] = {}
        shared = ax.get_shared_x_axes() if which == "x" else ax.get_shared_y_axes()
        for artist in (a for each in shared.get_siblings(ax) for a in each.get_children()):
            if artist in self._drawn:
                self.places = self._drawn[artist][0]
        self.earlier = [artist for artist in ax.get_children() if artist in self._drawn]

    def place(self, names: Iterable[Hashable]) -> Codes:
        return np.array([self.places.setdefault(name, len(self.places)) for name in names], int)

    def remember(self, artist: Any, title: str) -> None:
        """From the second plot on, a legend tells them apart."""
        self._drawn[artist] = self.places, title
        if self.earlier:
            artists = [*self.earlier, artist]
            titles = [self._drawn[each][1] for each in artists]
            if len(set(titles)) < len(titles):
                titles = [f"{each} ({i + 1})" for i, each in enumerate(titles)]
            legend(self.ax, artists, titles)

    def ticks(self, most: int) -> tuple[Codes, list[str]]:
        """At most this many places, evenly spread, and their names."""
        names = list(self.places)
        shown = np.unique(np.linspace(0, len(names) - 1, min(len(names), most)).round().astype(int))
        return shown, literals(names[h] for h in shown)

    def name_rows(self, most: int | None = None) -> None:
        """As many as there is room for, up to `most`; or with None, every one."""
        points = self.ax.bbox.height / self.ax.figure.dpi * 72
        count = len(self.places) if most is None else min(most, max(2, int(points / 9)))
        self.axis.set_ticks(*self.ticks(count), fontsize=np.clip(points / max(count, 1), 5, 8))
        self.ax.grid(axis="y", color="0.92")
        self.ax.set_axisbelow(True)
        self.ax.margins(y=max(0.03, 0.6 / max(len(self.places) - 1, 1)))


def name_points(
    ax: "Axes", names: Sequence[str], points: Array, sizes: Array, most: int, reach: int = 0
) -> None:
    """Write each name in turn at the first free place beside its point, if there is one.

    With `reach`, a name prefers the side away from the origin, keeps off the other points, and may
    stand so many lines up or down.
    """
    from matplotlib.patheffects import withStroke
    from matplotlib.transforms import Bbox

    if most == 0:
        return
    figure: Any = ax.figure.figure
    figure.draw_without_rendering()  # settles the layout, so that text can be measured
    frame, taken = ax.get_window_extent(), []  # type: ignore[var-annotated]
    style: dict[str, Any] = {"textcoords": "offset points", "fontsize": 8, "in_layout": False}
    style["path_effects"] = [withStroke(linewidth=2, foreground="white")]
    pixels, lines = figure.dpi / 72, sorted(range(-reach, reach + 1), key=abs)
    dots = zip(ax.transData.transform(points), 0.35 * pixels * np.sqrt(sizes), strict=True)
    covered = [Bbox([centre - radius, centre + radius]) for centre, radius in dots if reach]
    for name, (x, y), size in zip(names, points, sizes, strict=False):
        if len(taken) >= most:
            break
        text = ax.annotate(name, (x, y), (0, 0), **style)
        box, gap = text.get_window_extent(), np.sqrt(size) / 2 + 1
        sides = [gap, -gap - box.width / pixels][:: -1 if reach and x < 0 else 1]
        for right, up in ((side, 1 + 9 * line) for line in lines for side in sides):
            moved = box.translated(right * pixels, up * pixels).padded(1 if reach else 3)
            inside = frame.contains(*moved.p0) and frame.contains(*moved.p1)
            if inside and not moved.count_overlaps(taken + covered):
                taken.append(moved)
                text.xyann = right, up
                if up != 1:
                    leader = {"arrowstyle": "-", "color": "0.5", "linewidth": 0.5, "shrinkA": 0}
                    ax.annotate(
                        "", (x, y), (np.sign(right) * gap, up + 3), **style, arrowprops=leader
                    )
                break
        else:
            text.remove()
