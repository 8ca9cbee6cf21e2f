"""One column's effects, by the additive model and by the network: as a file, and on the page."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from ...core.arrays import Array, Codes
from ...methods.common.effects import Effects
from ...methods.common.quantifications import Quantifications
from ...plots.categories import little_shown
from ...tables.dates import as_days, find_placeholders
from ...tables.labels import Categories, as_label
from ...tables.warning import collected
from ...util.csv import categories_csv
from ...util.names import abbreviated, display
from . import pictures
from .assessment import LEVEL, sure_among
from .markup import Markup, captioned, join, pair, table, tag

SHOWN, LISTED = 10, 500  # rows of the open table, and of the folded one; the map has as many dots
COLOURS = 6  # for classes. Any further classes are grey on a map, and have no curve
NOUNS = {"label": "category", "date": "date", "number": "value"}


@dataclass
class ColumnEffects:
    kind: str  # "label", "date" or "number"
    file: str
    network: Effects
    additive: Effects | None = None
    exposure: Array | None = None  # of each category
    base_rate: float | None = None

    def csv(self) -> bytes:
        columns = self.network.to_dict()
        if self.additive is not None:
            for head, values in self.additive.to_dict().items():
                if head not in ("label", "count", "exposure"):
                    columns[f"additive_{head}"] = values
        if self.exposure is not None:
            columns["exposure"] = self.exposure
        if self.base_rate is not None:  # in every row, so that the files are a whole tariff
            columns["base_rate"] = np.full(len(self.network), self.base_rate)
        return categories_csv(columns)


class Section:
    """A column's part of the page.

    `numbers` is (categories, outputs, 4): low, the effect, high, and the network's effect. The
    first three are the additive model's, if there is one. A factor is kept as its logarithm, and a
    probability in points, so 0 is no effect. Of two classes, only the rarer is an output.
    """

    def __init__(self, column: ColumnEffects, target: str, rarer: int | None) -> None:
        self.column, network = column, column.network
        main = network if column.additive is None else column.additive
        self.name, self.is_factor = display(str(network.name)), network.is_factor
        self.counts, self.labels = np.asarray(network.counts), network.labels
        numbers = np.stack([main.low, main.values, main.high, network.values], axis=-1)
        self.numbers, self.classes = numbers.reshape(len(self.labels), -1, 4), []
        if network.classes is not None:
            outputs = list(range(len(network.classes))) if rarer is None else [rarer]
            self.numbers = 100 * self.numbers[:, outputs]
            self.classes = abbreviated([display(as_label(network.classes[c])) for c in outputs], 60)
        if self.is_factor:
            self.numbers = np.log(self.numbers.clip(1e-9, 1e9))
        self.subjects = [f"the probability of class {each}" for each in self.classes]
        self.subjects = self.subjects or [f"the predicted {target}"]
        texts = (
            display(each) if each is None or column.kind != "number" else f"{float(each):,.7g}"
            for each in self.labels
        )
        self.names = list(texts)

    def clearly_differs(self, tests: int) -> bool:
        """Whether some effect is further from 0 than luck explains, among so many tests."""
        low, value, high, _ = self.numbers.T
        reach, z = np.where(value > 0, value - low, high - value), NormalDist().inv_cdf
        return bool(np.any(np.abs(value) * z(0.5 + LEVEL / 2) > reach * z(sure_among(tests))))

    def _clearance(self) -> Array:
        """(categories, outputs): how far the bounds stay from 0; negative if they cross it."""
        return np.maximum(self.numbers[..., 0], -self.numbers[..., 2])

    def _text(self, value: float) -> str:
        if self.is_factor:
            return f"×{np.exp(value):.3f}" if abs(value) < 2.3 else f"×{np.exp(value):.3g}"
        widest = np.abs(self.numbers).max().clip(1e-300, 1e300)
        digits = int(max(self.classes != [], 2 - np.floor(np.log10(widest))))
        return f"{value:+,.{digits}f}" if digits < 7 and widest < 1e7 else f"{value:+.2e}"

    def sentence(self) -> Markup:
        """How to read the effects, by the one that is surest."""
        clearance = self._clearance()
        h, c = np.unravel_index(clearance.argmax(), clearance.shape)
        what = NOUNS[self.column.kind]
        if clearance[h, c] <= 0:
            why = "it may act together with other columns, or say what another says"
            return join(f"This column matters, but no {what} has a clear effect alone: {why}.")
        low, value, high, _ = map(self._text, self.numbers[h, c])
        change = f"{value}{' points' * bool(self.classes)} ({low} to {high})"
        name = tag("bdi", abbreviated(self.names, 100)[h])
        return join(f"The {what} ", name, f" changes {self.subjects[c]} by {change}.")

    def _table(self, categories: Codes, outputs: Codes, drawn: bool) -> Markup:
        """A row for each pair of a category and an output. `drawn` adds a picture to each."""
        numbers, names = self.numbers[categories, outputs], abbreviated(self.names, 100)
        texts = [list(map(self._text, row)) for row in numbers]
        columns: dict[str, Any] = {"": [tag("bdi", names[h]) for h in categories]}
        if len(self.classes) > 1:
            columns["class"] = [tag("bdi", self.classes[c]) for c in outputs]
        left = range(len(columns))
        if self.column.exposure is not None:
            columns["exposure"] = [f"{each:,.1f}" for each in self.column.exposure[categories]]
        else:
            weighted, digits = self.counts.dtype.kind == "f", 2 * bool(np.any(self.counts % 1))
            sizes = [f"{each:,.{digits}f}" for each in self.counts[categories]]
            columns["weight" if weighted and self.column.kind != "number" else "rows"] = sizes
        title = "network" if self.column.additive is None else "additive model"
        columns[title] = [
            join(value, tag("small", f" ({low} to {high})", class_="range"))
            for low, value, high, _ in texts
        ]
        if self.column.additive is not None:
            columns["network"] = [row[3] for row in texts]
        header = [NOUNS[self.column.kind], *list(columns)[1:]]
        if drawn:
            columns["bars"] = pictures.bars(numbers, [f"From {a} to {b}" for a, _, b, _ in texts])
            header.append("")
        return table([header, *zip(*columns.values(), strict=True)], text=left)

    def _open_table(self) -> Markup:
        """The effects that are furthest from 0 by their bounds, upwards and downwards."""
        values, clearance = self.numbers[..., 1].ravel(), self._clearance().ravel()
        clearest = np.argsort(-clearance, kind="stable")
        rises = values[clearest] > 0
        turn = np.where(rises, np.cumsum(rises), np.cumsum(~rises))
        shown = clearest[np.argsort(turn, kind="stable")[:SHOWN]]
        shown = shown[np.argsort(-values[shown], kind="stable")]
        return self._table(*np.divmod(shown, self.numbers.shape[1]), drawn=True)

    def folded_table(self) -> Markup:
        k, outputs = self.numbers.shape[:2]
        common = np.sort(np.argsort(-self.counts, kind="stable")[: max(LISTED // outputs, 1)])
        title = f"Show all {k:,}" if len(common) == k else f"Show the {len(common)} commonest"
        pairs = np.repeat(common, outputs), np.tile(np.arange(outputs), len(common))
        listing = self._table(*pairs, drawn=False)
        return tag("details", tag("summary", title), listing, class_=self.column.kind)

    def _key(self, outputs: Codes) -> Markup:
        """Which colour is which class."""
        dots = (tag("span", " ●\u00a0", class_=f"colour{i}") for i in range(len(outputs)))
        return join(*(join(dot, self.classes[c]) for dot, c in zip(dots, outputs, strict=True)))

    def _most_moved(self) -> Codes:
        """The classes that get a colour."""
        return np.sort(np.argsort(-np.ptp(self.numbers[..., 1], axis=0), kind="stable")[:COLOURS])

    def _curve(self) -> Markup:
        dated, labels = self.column.kind == "date", np.array(self.labels, object)
        x = as_days(labels, self.name) if dated else labels.astype(float)
        if dated:  # 9999-12-31 stands for no date, and has no place on the axis
            with collected():
                placeholders = find_placeholders(Categories(self.labels, self.counts), "")
            x[[label in placeholders for label in labels]] = np.nan
        order, outputs = np.argsort(x)[: np.isfinite(x).sum()], self._most_moved()
        description = f"The effect of {self.name}, from {self.names[order[0]]} to "
        description += f"{self.names[order[-1]]}, with its bounds"
        lines = self.numbers[order][:, outputs]
        caption = [f"The effect on {self.subjects[0]}{', in points' * bool(self.classes)}."]
        if len(self.classes) > 1:
            caption = ["The effect on the probability, in points, of", self._key(outputs)]
        picture = pictures.curves(x[order], lines, dated, self.is_factor, description)
        return captioned(picture, *caption)

    def _map(self, q: Quantifications) -> Markup:
        if little := little_shown(q, range(min(2, q.values.shape[1]))):
            why = little.replace("This shows", "it would show")
            return tag("p", f"There is no map: {why}.", class_="aside")
        common = np.argsort(-self.counts, kind="stable")[:LISTED]
        points = np.pad(q.values[common], [(0, 0), (0, 1)])[:, :2]
        values = self.numbers[common, :, 3]
        if len(self.classes) > 1:
            outputs, raised = self._most_moved(), values.argmax(axis=1)
            colours = np.where(np.isin(raised, outputs), np.searchsorted(outputs, raised), COLOURS)
            caption = ["The class that each category favours:", self._key(outputs)]
        else:
            colours = (values[:, 0] > 0).astype(int)
            caption = [f"Orange raises {self.subjects[0]}, and blue lowers it."]
        strength = np.abs(values).max(axis=1)
        shades, names = strength / (strength.max() or 1), abbreviated(self.names, 20)
        description = (
            f"A map of {len(common):,} categories of {self.name}, coloured by their effects"
        )
        picture = pictures.category_map(
            points, self.counts[common], colours, shades, [names[h] for h in common], description
        )
        return captioned(picture, *caption)

    def markup(self, q: Quantifications | None) -> Markup:
        """`q` holds the points of the map, if there is to be one."""
        k = len(self.labels)
        as_curve = k > {"label": np.inf, "date": SHOWN, "number": 2}[self.column.kind]
        partial = self.numbers[..., 0].size > SHOWN and not as_curve
        which = f" These are the {SHOWN} clearest effects among {k:,} categories." * partial
        parts = [self._curve() if as_curve else self._open_table()]
        if q is not None and k > 2:
            parts = [pair(*parts, self._map(q))]
        return join(
            tag("h3", tag("bdi", self.name)),
            tag("p", self.sentence(), which, f" The full table is {self.column.file}."),
            *parts,
            self.folded_table() if as_curve or partial else "",
        )
