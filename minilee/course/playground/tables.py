"""The tables that the playground simulates, and what it knows about any table."""

import math
from dataclasses import dataclass, field

import numpy as np

from ...core.arrays import Array, Codes
from ...datasets import simulation, simulation_mean
from ...datasets.smooth import smooth_mean, smooth_table
from .settings import Settings

GRID = 50  # a heat map has at most so many rows and columns
TEST_ROWS = 2000


@dataclass
class Rows:
    codes: Codes  # (n, m)
    y: Array  # (n,)

    def __post_init__(self) -> None:
        self.codes = self.codes.astype(np.intp)  # a browser's NumPy counts with 32 bits

    def __getitem__(self, which: Array) -> "Rows":
        return Rows(self.codes[which], self.y[which])


@dataclass
class Column:
    name: str
    labels: list[str]  # by code
    drawn: Codes  # the codes that have a dot in the pictures, in the order of their colours

    @property
    def in_grid(self) -> Codes:
        """The codes that have a row or a column in the heat maps, evenly spread over `drawn`."""
        step = math.ceil(len(self.drawn) / GRID)
        return self.drawn[step // 2 :: step]


@dataclass
class Table:
    """The pictures show the first two columns. Any further column is held at its first code."""

    description: str
    target: str
    columns: list[Column]
    train: Rows
    test: Rows
    seen: Rows  # the training rows that belong in the heat map
    truth: Array | None = None  # the true mean of each cell of `grid`, where it is known
    floors: dict[str, float] = field(default_factory=dict)  # on the test rows

    @property
    def sizes(self) -> list[int]:
        return [len(column.labels) for column in self.columns]

    @property
    def counts(self) -> list[Array]:
        """The training rows of each category."""
        pairs = zip(self.train.codes.T, self.sizes, strict=True)
        return [np.bincount(codes, minlength=k) for codes, k in pairs]

    @property
    def grid(self) -> Codes:
        """The codes of each cell of a heat map, row by row."""
        down, across = (column.in_grid for column in self.columns[:2])
        cells = np.zeros((len(down) * len(across), len(self.columns)), np.intp)
        cells[:, 0] = np.repeat(down, len(across))
        cells[:, 1] = np.tile(across, len(down))
        return cells

    def cell_means(self, rows: Rows) -> Array:
        """The mean of y in each cell of `grid`, and NaN in a cell without a row."""
        places = []
        for column, codes in zip(self.columns[:2], rows.codes.T, strict=False):
            place = np.full(len(column.labels), -1)  # of each code in the grid, if it has one
            place[column.in_grid] = np.arange(len(column.in_grid))
            places.append(place[codes])
        down, across = places
        inside = (down >= 0) & (across >= 0)
        cells = (down * len(self.columns[1].in_grid) + across)[inside]
        counts = np.bincount(cells, minlength=len(self.grid))
        sums = np.bincount(cells, rows.y[inside], minlength=len(self.grid))
        return sums / np.where(counts > 0, counts, np.nan)


def smooth(settings: Settings) -> Table:
    k = settings.categories
    share = settings.interaction

    def draw(rows: int, seed: int) -> Rows:
        X, y = smooth_table(k=k, rows=rows, interaction=share, seed=seed)
        return Rows(X - 1, y)

    train = draw(settings.rows, 2 * settings.seed)
    test = draw(TEST_ROWS // k, 2 * settings.seed + 1)
    description = (
        f"A smooth table with {share:.0%} interaction: "
        f"2 columns of {k} categories, and {len(train.y):,} rows."
    )
    table = Table(description, "y", _numbered_columns("AB", k), train, test, seen=train)
    table.truth = smooth_mean(table.grid + 1, k=k, interaction=share)
    means = smooth_mean(test.codes + 1, k=k, interaction=share)
    best_sum = np.sqrt(1 - share) * smooth_mean(test.codes + 1, k=k, interaction=0)
    table.floors = _floors(test.y, means, best_sum)
    return table


def paper(settings: Settings) -> Table:
    k = settings.categories
    n = k * settings.rows
    X, y = simulation(n=n + TEST_ROWS, k=k, seed=settings.seed)
    train = Rows(X[:n] - 1, y[:n])
    test = Rows(X[n:] - 1, y[n:])
    description = (
        f"The paper's rule: 3 columns of {k} categories, and {n:,} rows. "
        "The maps hold the third column at its first category."
    )
    seen = train[X[:n, 2] < k / 2]  # the rule treats all of these as it treats the first category
    table = Table(description, "y", _numbered_columns("ABZ", k), train, test, seen)
    table.truth = simulation_mean(table.grid + 1, k=k)
    table.floors = _floors(test.y, simulation_mean(X[n:], k=k), _best_sum_for_paper(X[n:], k))
    return table


def _best_sum_for_paper(X: Array, k: int) -> Array:
    """The columns are independent, so the best sum adds up E(y | x_j) - E(y) over the columns."""
    x1, x2, x3 = X.T
    low = float(np.mean(np.arange(1, k + 1) < k / 2))  # P(x3 < k / 2)
    above = (k - 1) / (2 * k)  # P(x1 > x2)

    def mean(low: Array | float, above: Array | float) -> Array | float:
        return low * (10 + 10 * above) + (1 - low)

    given_x1 = mean(low, (x1 - 1) / k)
    given_x2 = mean(low, (k - x2) / k)
    given_x3 = mean((x3 < k / 2).astype(float), above)
    return np.asarray(given_x1 + given_x2 + given_x3 - 2 * mean(low, above))


def _numbered_columns(letters: str, k: int) -> list[Column]:
    return [Column(name, [f"{name}{h + 1}" for h in range(k)], np.arange(k)) for name in letters]


def _floors(y: Array, means: Array, best_sum: Array) -> dict[str, float]:
    return {
        "noise": float(np.mean((y - means) ** 2)),
        "best sum": float(np.mean((y - best_sum) ** 2)),
    }
