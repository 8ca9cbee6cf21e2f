"""A column's part of the page: a sentence, a table or a curve, and perhaps a map."""

import re
from statistics import NormalDist

import numpy as np

from ...core.arrays import Array, Codes
from ...evaluation.verdicts import sure_among
from ...methods.common.effects import Effects, normal_quantile
from ...methods.common.quantifications import Quantifications
from ...plots.categories import little_shown
from ...tables.dates import as_days, find_placeholders
from ...tables.labels import Categories
from ...tables.warning import collected
from ...util.names import display, value_names
from . import pictures
from .assessment import ADDITIVE, NETWORK
from .calibration import LEVEL
from .columns import Column
from .markup import Markup, captioned, join, key, name, pair, table, tag
from .units import Units

SHOWN = 10  # rows of the open table
LISTED = 500  # rows of the folded table, and dots of the map. More would make the page slow
LISTED_IN_A_TARIFF = 5000  # which must be whole to be of use
COLOURS = 6  # for classes. Any further classes are grey on a map, and have no curve
NOUNS = {"label": "category", "date": "date", "number": "value"}
Z = normal_quantile(LEVEL)  # standard errors from an effect to its bounds


class Section:
    """`leader` is the better model, which the sentence follows.

    Tables and curves give bounds for `first`. That is the leader too, except in a tariff, whose
    factors are the additive model's.
    """

    def __init__(self, column: Column, units: Units, leader: str) -> None:
        self.column = column
        self.units = units
        self.leader = leader
        self.is_tariff = column.base_rate is not None
        self.first = ADDITIVE if self.is_tariff else leader
        self.second = next((each for each in column.effects if each != self.first), None)
        self.labels = column.effects[NETWORK].labels
        self.counts = np.asarray(column.effects[NETWORK].counts)
        self.names = value_names(self.labels)
        # For each model, (categories, outputs, 3): low, the effect, and high.
        self.numbers = {model: self._in_units(each) for model, each in column.effects.items()}
        self.widest = max(np.abs(each).max() for each in self.numbers.values())

    def _in_units(self, effects: Effects) -> Array:
        ends = [self.units.of(each) for each in (effects.low, effects.values, effects.high)]
        low, value, high = (np.where(np.isnan(each), ends[1], each) for each in ends)
        return np.stack([low, value, high], axis=-1)

    @property
    def has_bounds(self) -> bool:
        return not np.isnan(self.column.effects[self.first].low).all()

    def _errors(self, model: str) -> Array:
        """(categories, outputs): the model's standard errors, or the rows' own if larger."""
        low, value, high = np.moveaxis(self.numbers[model], -1, 0)
        towards_zero = np.where(value > 0, value - low, high - value)
        own = self.column.errors[:, self.units.outputs] * self.units.scale
        return np.maximum(towards_zero / Z, own)

    def _clearance(self, model: str, z: float = Z) -> Array:
        """(categories, outputs): how far each effect is from 0, beyond z standard errors."""
        return np.abs(self.numbers[model][..., 1]) - z * self._errors(model)

    def clearly_differs(self, tests: int) -> bool:
        """Whether some effect is further from 0 than luck explains, among so many tests."""
        model = ADDITIVE if ADDITIVE in self.numbers else NETWORK
        z = NormalDist().inv_cdf(sure_among(tests))
        return self.has_bounds and bool(np.any(self._clearance(model, z) > 0))

    def spread(self) -> float:
        """The leader's mean squared effect over the rows."""
        squares = np.sum(self.numbers[self.leader][..., 1] ** 2, axis=1)
        return float(np.average(squares, weights=self.counts))

    def _text(self, value: float) -> str:
        return self.units.text(value, self.widest)

    def _range(self, low: float, high: float) -> str:
        """A word such as billion stands once."""
        start = re.sub(" [a-z]+$", "", self._text(low))
        return f"{start} to {self._text(high)}"

    def _with_bounds(self, h: int, c: int) -> str:
        low, value, high = self.numbers[self.leader][h, c]
        bounds = f" ({self._range(low, high)})" if self.has_bounds else ""
        return f"{self._text(value)}{self.units.word}{bounds}"

    def sentence(self) -> Markup:
        """A number's effect over the range of most rows; or else the effect that is surest."""
        clearance = self._clearance(self.leader)
        values = self.numbers[self.leader][..., 1]
        usual = self.column.usual
        if len(self.labels) > 2 and len(usual) > 1 and np.any(clearance[usual] > 0):
            c = int(np.ptp(values[usual], axis=0).argmax())
            a, b = sorted(usual[[values[usual, c].argmin(), values[usual, c].argmax()]])
            share = int(100 * self.column.usual_share)  # 99.7% is not all
            return join(
                f"Values from {self.names[usual[0]]} to {self.names[usual[-1]]} hold {share}% of "
                f"the rows. Within them, the {self.leader}'s effect on {self.units.subject(c)} "
                f"goes from {self._with_bounds(a, c)} at {self.names[a]} to "
                f"{self._with_bounds(b, c)} at {self.names[b]}."
            )
        what = NOUNS[self.column.kind]
        caution = ""
        if clearance.max() <= 0:
            caution = f" But no {what} has a clear effect alone: the column may act together with "
            caution += "others, or say what another says."
        elif self.column.kind == "number":  # its extremes have the largest effects, and few rows
            clearance = clearance * np.sqrt(self.counts)[:, None]
        h, c = divmod(int(clearance.argmax()), clearance.shape[1])
        change = f" changes {self.units.subject(c)} by {self._with_bounds(h, c)}.{caution}"
        return join(f"In the {self.leader}, the {what} ", name(self.names[h]), change)

    def _drawn(self, categories: Codes, outputs: Codes) -> Array:
        """As the pictures take them: the first model's three numbers, and the other's effect."""
        other = self.numbers[self.second or self.first][..., 1:2]
        return np.concatenate([self.numbers[self.first], other], axis=-1)[categories, outputs]

    def _sizes(self, categories: Codes) -> tuple[str, list[str]]:
        if self.column.exposure is not None:
            return "exposure", [f"{each:,.1f}" for each in self.column.exposure[categories]]
        digits = 2 if np.any(self.counts % 1) else 0
        weighted = self.counts.dtype.kind == "f" and self.column.kind != "number"
        sizes = [f"{each:,.{digits}f}" for each in self.counts[categories]]
        return "weight" if weighted else "rows", sizes

    def _table(self, categories: Codes, outputs: Codes, with_bars: bool) -> Markup:
        """A row for each pair of a category and an output."""
        numbers = self._drawn(categories, outputs)
        value = [self._text(each) for each in numbers[:, 1]]
        bounds = [self._range(low, high) for low, _, high, _ in numbers]
        columns: dict[str, list[str]] = {}
        columns[NOUNS[self.column.kind]] = [name(self.names[h]) for h in categories]
        if len(self.units.classes) > 1:
            columns["class"] = [name(self.units.classes[c]) for c in outputs]
        flush_left = range(len(columns))
        title, sizes = self._sizes(categories)
        columns[title] = sizes
        columns[self.first] = value
        if self.has_bounds:
            smalls = [tag("small", f" ({each})", class_="range") for each in bounds]
            columns[self.first] = list(map(join, value, smalls))
        if self.second:
            columns[self.second] = [self._text(each) for each in numbers[:, 3]]
        if with_bars:
            columns[""] = [*pictures.bars(numbers, [f"From {each}" for each in bounds])]
        return table([list(columns), *zip(*columns.values(), strict=True)], text=flush_left)

    def _open_table(self) -> Markup:
        """The effects that are furthest from 0 by their bounds, upwards and downwards in turn."""
        values = self.numbers[self.first][..., 1].ravel()
        clearest = np.lexsort([-np.abs(values), -self._clearance(self.first).ravel()])
        rises = values[clearest] > 0
        turn = np.where(rises, np.cumsum(rises), np.cumsum(~rises))
        shown = clearest[np.argsort(turn, kind="stable")[:SHOWN]]
        shown = shown[np.argsort(-values[shown], kind="stable")]
        return self._table(*np.divmod(shown, len(self.units.outputs)), with_bars=True)

    def long_table(self) -> Markup:
        """It is folded, except in a tariff: a browser prints only what is open."""
        k = len(self.labels)
        outputs = len(self.units.outputs)
        most = LISTED_IN_A_TARIFF if self.is_tariff else max(LISTED // outputs, 1)
        common = np.sort(np.argsort(-self.counts, kind="stable")[:most])
        title = f"All {k:,}, as in {self.column.file}"
        if k > most:
            title = f"The {most:,} commonest. The other {k - most:,} are only in {self.column.file}"
        cells = np.repeat(common, outputs), np.tile(np.arange(outputs), len(common))
        listing = tag("div", self._table(*cells, with_bars=False))
        state = {"open": ""} if self.is_tariff else {}
        return tag("details", tag("summary", title), listing, **state)

    def for_new_values(self) -> str:
        """In a tariff, the rule for what the table does not list."""
        if self.column.new_label is not None:
            factor = self._text(np.log(self.column.new_label))
            return f" In the tariff, a label that this column has never had gets {factor}."
        if self.is_tariff and self.column.kind == "date":
            return " A new date has no factor here or in the file: predict with --additive."
        return ""

    def _most_moved(self) -> Codes:
        """The classes that get a colour."""
        moved = np.ptp(self.numbers[self.first][..., 1], axis=0)
        return np.sort(np.argsort(-moved, kind="stable")[:COLOURS])

    def _curve(self) -> Markup:
        column = display(self.column.name)
        dated = self.column.kind == "date"
        labels = np.array(self.labels, object)
        x = as_days(labels, column) if dated else labels.astype(float)
        if dated:  # 9999-12-31 stands for no date, and has no place on the axis
            with collected():
                placeholders = find_placeholders(Categories(self.labels, self.counts), "")
            x[[label in placeholders for label in labels]] = np.nan
        order = np.argsort(x)[: np.isfinite(x).sum()]
        outputs = self._most_moved()
        lines = self._drawn(order[:, None], outputs)
        ends = f"from {self.names[order[0]]} to {self.names[order[-1]]}"
        description = f"The effect of {column}, {ends}, with its bounds"
        picture = pictures.curves(x[order], lines, dated, self.units.is_factor, description)
        whose = f"The {self.first}'s effect"
        if self.second:
            whose += f" (dashed: the {self.second}'s)"
        if len(outputs) > 1:
            classes = key([self.units.classes[c] for c in outputs])
            return captioned(picture, f"{whose} on the probability, in points, of ", classes)
        in_points = ", in points" if self.units.classes else ""
        return captioned(picture, f"{whose} on {self.units.subject(0)}{in_points}.")

    def _map(self, q: Quantifications) -> Markup:
        little = little_shown(q, range(min(2, q.values.shape[1])))
        if little:
            why = little.replace("This shows", "it would show")
            return tag("p", f"There is no map: {why}.", class_="aside")
        common = np.argsort(-self.counts, kind="stable")[:LISTED]
        points = np.pad(q.values[common], [(0, 0), (0, 1)])[:, :2]
        values = self.numbers[NETWORK][common, :, 1]
        if len(self.units.classes) > 1:
            outputs = self._most_moved()
            raised = values.argmax(axis=1)
            colours = np.where(np.isin(raised, outputs), np.searchsorted(outputs, raised), COLOURS)
            classes = key([self.units.classes[c] for c in outputs])
            caption = join("The class that each category favours in the network: ", classes)
        else:
            colours = (values[:, 0] > 0).astype(int)
            subject = self.units.subject(0)
            caption = join(f"In the network, orange raises {subject}, and blue lowers it.")
        strength = np.abs(values).max(axis=1)
        shades = strength / (strength.max() or 1)
        names = [self.names[h] for h in common]
        column = display(self.column.name)
        description = f"A map of {len(common):,} categories of {column}, coloured by their effects"
        counts = self.counts[common]
        picture = pictures.category_map(points, counts, colours, shades, names, description)
        return captioned(picture, caption)

    def markup(self, q: Quantifications | None) -> Markup:
        """`q` holds the points of the map, if there is to be one."""
        k = len(self.labels)
        as_curve = k > {"label": np.inf, "date": SHOWN, "number": 2}[self.column.kind]
        is_partial = k * len(self.units.outputs) > SHOWN and not as_curve
        which = ""
        if is_partial:
            which = f" These are the {SHOWN} clearest effects among {k:,} categories."
        main = self._curve() if as_curve else self._open_table()
        where = f" The full table is {self.column.file}."
        return tag(
            "section",
            tag("h3", name(display(self.column.name))),
            tag("p", self.sentence(), which, where, self.for_new_values()),
            pair(main, self._map(q)) if q is not None and k > 2 else main,
            self.long_table() if as_curve or is_partial else "",
        )
