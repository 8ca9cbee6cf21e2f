"""The page's pictures, as SVG. The browser sets their text, so it has every font, and their
colours follow the page's. Drawing them takes milliseconds, where matplotlib would take seconds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from unicodedata import east_asian_width

import numpy as np

from ...core.arrays import Array
from ...util.names import abbreviated, value_names
from .markup import Markup, join, tag
from .wording import amount

WIDTH, HEIGHT, LETTER = 340, 190, 6.2  # of a picture, which fits a phone, and of its letters
SHADES = 10  # of each colour in a heat map
Ticks = list[tuple[float, str]]


@dataclass
class Axis:
    """Takes the values from `low` to `high` to the places from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def around(cls, values: Array, start: float, end: float) -> "Axis":
        low, high = np.min(values), np.max(values)
        margin = 0.04 * ((high - low) or abs(high) or 1)
        return cls(low - margin, high + margin, start, end)

    def __call__(self, values: Array | float) -> Array:
        return np.asarray(np.interp(values, (self.low, self.high), (self.start, self.end)))


def number_ticks(low: float, high: float) -> Ticks:
    """
    >>> [text for _, text in number_ticks(-300, 2600)]
    ['0', '1000', '2000']
    >>> [text for _, text in number_ticks(1e9, 2.2e9)]
    ['1.0 billion', '1.5 billion', '2.0 billion']
    """
    unit = 10.0 ** np.floor(np.log10((high - low) / 5))
    step = next(unit * each for each in (1, 2, 5, 10) if (high - low) / (unit * each) <= 5)
    values = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0
    largest = np.abs(values).max()
    if 1e-3 <= largest < 1e7:
        return list(zip(values, value_names(values.tolist()), strict=True))
    digits = 1 + int(np.floor(np.log10(largest)) - np.floor(np.log10(step)))
    return [(value, amount(value, digits, like=largest) if value else "0") for value in values]


def factor_ticks(low: float, high: float) -> Ticks:
    """For an axis of logarithms."""
    if high - low < 1.5:
        return [(np.log(value), f"×{text}") for value, text in number_ticks(*np.exp([low, high]))]
    powers = np.arange(np.ceil(low / np.log(2)), high / np.log(2))
    powers = powers[:: len(powers) // 6 + 1]
    return [(each * np.log(2), f"×{amount(2**each, 1 if each > -2 else 2)}") for each in powers]


def date_ticks(low: float, high: float) -> Ticks:
    """For an axis of days since 1970."""
    unit = "Y" if high - low > 1000 else "M" if high - low > 90 else "D"
    first, last = np.floor([low, high]).astype(int).astype("M8[D]").astype(f"M8[{unit}]")
    dates = np.arange(first + 1, last + 1)
    return [
        (each.astype("M8[D]").astype(float), str(each)) for each in dates[:: len(dates) // 4 + 1]
    ]


def _shape(element: str, look: str, *text: str, **places: float | Array) -> Markup:
    return tag(element, *text, class_=look, **{key: f"{at:.1f}" for key, at in places.items()})


def _name(look: str, short: str, whole: str, **places: float) -> Markup:
    return _shape("text", look, short, tag("title", whole) if short != whole else "", **places)


def _width(text: str) -> float:
    return LETTER * sum(1.8 if east_asian_width(each) in "WF" else 1.1 for each in text)


def _path(element: str, look: str, x: Array, y: Array) -> Markup:
    points = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x, y, strict=True))
    return tag(element, class_=look, points=points)


def _svg(description: str, *shapes: str, size: tuple[int, int] = (WIDTH, HEIGHT)) -> Markup:
    named = {"role": "img", "aria-label": description}
    return tag("svg", *shapes, viewBox=f"0 0 {size[0]} {size[1]}", **named)


def _frame(
    x: Array,
    y: Array,
    x_ticks: Callable[[float, float], Ticks] = number_ticks,
    y_ticks: Callable[[float, float], Ticks] = number_ticks,
) -> tuple[Axis, Axis, Markup]:
    """Two axes that hold these values, and their grid."""
    up = Axis.around(y, HEIGHT - 18, 6)
    rows = y_ticks(up.low, up.high)
    left = 8 + LETTER * max((len(text) for _, text in rows), default=0)
    across = Axis.around(x, left, WIDTH - 30)
    grid = []
    for value, text in rows:
        grid.append(_shape("line", "grid", x1=left, x2=across.end, y1=up(value), y2=up(value)))
        grid.append(_shape("text", "end", text, x=left - 4, y=up(value) + 4))
    columns = x_ticks(across.low, across.high)
    crowded = sum(LETTER * (len(text) + 2) for _, text in columns) > WIDTH - left
    for value, text in columns[::2] if crowded else columns:
        at = across(value)
        grid.append(_shape("line", "grid", x1=at, x2=at, y1=up.start, y2=up.end))
        grid.append(_shape("text", "middle", text, x=at, y=HEIGHT - 4))
    return across, up, join(*grid)


def bars(rows: Array, descriptions: Sequence[str]) -> list[Markup]:
    """For each row of a table, (low, value, high, another value), on one scale with 0 marked."""
    across = Axis.around(np.append(rows, 0), 4, 96)
    found = []
    zero = _shape("line", "rule", x1=across(0), x2=across(0), y1=0, y2=16)
    for (low, value, high, other), description in zip(across(rows), descriptions, strict=True):
        bar = _shape("line", "line colour0", x1=low, x2=high, y1=8, y2=8)
        ring = _shape("circle", "ring", cx=other, cy=8, r=3.5) if other != value else ""
        dot = _shape("circle", "dot colour0", cx=value, cy=8, r=2.5)
        found.append(_svg(description, zero, bar, ring, dot, size=(100, 16)))
    return found


def agreement(groups: Array, description: str) -> Markup:
    """Each group is a mean prediction, the mean of what happened, and a margin around that."""
    predicted, observed, margin = groups.T
    ends = np.concatenate([predicted, observed - margin, observed + margin])
    across, up, grid = _frame(ends, ends)
    shapes = [_path("polyline", "rule", across(np.sort(ends)), up(np.sort(ends)))]
    for x, y, reach in groups:
        at = across(x)
        shapes.append(
            _shape("line", "line colour0", x1=at, x2=at, y1=up(y - reach), y2=up(y + reach))
        )
        shapes.append(_shape("circle", "dot colour0", cx=at, cy=up(y), r=3))
    return _svg(description, grid, *shapes)


def curves(x: Array, lines: Array, dated: bool, logarithms: bool, description: str) -> Markup:
    """`lines` is (len(x), curves, 4): as for `bars`. The other value is drawn dashed."""
    ticks = date_ticks if dated else number_ticks, factor_ticks if logarithms else number_ticks
    across, up, grid = _frame(x, np.append(lines, 0), *ticks)
    at = across(x)
    shapes = [_shape("line", "rule", x1=across.start, x2=across.end, y1=up(0), y2=up(0))]
    for i, (low, value, high, other) in enumerate(up(lines).transpose(1, 2, 0)):
        outline = np.append(at, at[::-1]), np.append(low, high[::-1])
        shapes.append(_path("polygon", f"band colour{i}", *outline))
        if not np.array_equal(other, value):
            shapes.append(
                _path("polyline", f"dashed colour{i if lines.shape[1] > 1 else 1}", at, other)
            )
        shapes.append(_path("polyline", f"line colour{i}", at, value))
    return _svg(description, grid, *shapes)


def category_map(
    points: Array, counts: Array, colours: Array, shades: Array, names: list[str], description: str
) -> Markup:
    """Dots, from the commonest. Each of `names` is written beside its dot, if there is room, and
    shows whole under the pointer.

    `colours` are the page's, by number, and `shades` say from 0 to 1 how strong each is.
    """
    room = np.array([WIDTH - 30, HEIGHT - 30])
    centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
    scale = 1 / max(np.max(np.ptp(points, axis=0) / room), 1e-300)  # one scale, for true distances
    height = int(scale * np.ptp(points[:, 1])) + 50
    x, y = (centred * [scale, -scale] + [WIDTH / 2, height / 2]).T
    radii = np.clip(40 / np.sqrt(len(x)), 3.5, 9) * (0.4 + 0.6 * np.sqrt(counts / counts.max()))
    shapes = [_shape("rect", "grid", width=WIDTH, height=height)]
    for h in range(len(x)):
        dot = _shape("circle", f"dot colour{colours[h]}", cx=x[h], cy=y[h], r=radii[h])
        shapes.append(tag("g", tag("title", names[h]), dot, opacity=f"{0.3 + 0.6 * shades[h]:.2f}"))
    taken = np.column_stack([x, y, radii, radii])  # the middle and the reach of each dot and name
    for h, name in enumerate(abbreviated(names, 20)):
        half = _width(name) / 2
        for right, down in ((1, 0), (-1, 0), (0, -1), (0, 1)):
            box = np.array(
                [x[h] + right * (radii[h] + half + 1), y[h] + down * (radii[h] + 7), half, 6]
            )
            clash = np.all(np.abs(taken[:, :2] - box[:2]) < taken[:, 2:] + box[2:], axis=1).any()
            if not clash and half < box[0] < WIDTH - half and len(taken) < len(x) + 12:
                taken = np.vstack([taken, box])
                shapes.append(_name("middle name", name, names[h], x=box[0], y=box[1] + 4))
                break
    return _svg(description, *shapes, size=(WIDTH, height))


def heat_map(
    cells: Array,
    held: Array,
    names: tuple[list[str], list[str]],
    ends: tuple[str, str],
    description: str,
) -> Markup:
    """`cells` go from -1, full blue, to 1, full orange, and `ends` say what those two stand for.

    The first row is at the bottom. A cell that is not `held` by the data gets a dot.
    """
    rows, columns = cells.shape
    row_names, column_names = (abbreviated(each, 14) for each in names)
    left = 6 + max(map(_width, row_names))
    height = min(26 * rows, HEIGHT)
    dx = (WIDTH - left) / columns
    dy = height / rows
    top = 22  # under the key

    # One path draws all the cells of a shade, on a grid of squares that is then stretched.
    shades = np.round(SHADES * cells[::-1].clip(-1, 1))
    grid = []
    for shade in np.unique(shades):
        squares = "".join(f"M{j} {i}h1v1h-1z" for i, j in np.argwhere(shades == shade))
        look = f"cells colour{int(shade > 0)}"
        grid.append(tag("path", class_=look, d=squares, opacity=f"{abs(shade) / SHADES:.1f}"))
    dots = "".join(f"M{j}.5 {i}.5h0" for i, j in np.argwhere(~held[::-1]))
    grid.append(tag("path", class_="empty", d=dots))
    shapes = [tag("g", *grid, transform=f"translate({left:.1f} {top}) scale({dx:.3f} {dy:.3f})")]
    shapes.append(_shape("rect", "grid", x=left, y=top, width=WIDTH - left, height=height))

    for i in range(0, rows, int(np.ceil(12 / dy))):
        y = top + height - (i + 0.5) * dy + 4
        shapes.append(_name("end", row_names[i], names[0][i], x=left - 4, y=y))
    for j in range(0, columns, int(np.ceil(13 / dx))):
        place = f"translate({left + (j + 0.5) * dx + 4:.1f} {top + height + 4}) rotate(-90)"
        shapes.append(tag("g", _name("end", column_names[j], names[1][j]), transform=place))

    middle = (left + WIDTH) / 2
    for shade in range(-SHADES, SHADES + 1):
        step = _shape(
            "rect",
            f"cells colour{int(shade > 0)}",
            x=middle + 4 * shade - 2,
            width=4,
            y=4,
            height=10,
        )
        shapes.append(tag("g", step, opacity=f"{abs(shade) / SHADES:.1f}"))
    shapes.append(_shape("text", "end", ends[0], x=middle - 4 * SHADES - 6, y=13))
    shapes.append(_shape("text", "start", ends[1], x=middle + 4 * SHADES + 6, y=13))
    bottom = top + height + 8 + max(map(_width, column_names))
    return _svg(description, *shapes, size=(WIDTH, int(bottom)))
