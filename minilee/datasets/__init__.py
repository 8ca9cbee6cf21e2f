"""The paper's simulation, two real tables and a novel, all offline. docs/data.md credits them."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..evaluation.splitting import plain_parts
from ..methods.common.protocol import whole_number
from ..tables.columns import library_of
from .smooth import smooth_floors, smooth_mean, smooth_table

__all__ = [
    "airport_miles",
    "airports",
    "hotel_rates",
    "novel",
    "simulation",
    "simulation_mean",
    "smooth_floors",
    "smooth_mean",
    "smooth_table",
    "split",
]

HOTEL_LABELS = (
    "arrival_date",
    "agent",
    "company",
    "country",
    "market_segment",
    "reserved_room_type",
    "meal",
    "customer_type",
)
HOTEL_NUMBERS = (
    "lead_time",
    "stays_in_weekend_nights",
    "stays_in_week_nights",
    "adults",
    "children",
)
HOTEL_TARGET = "avg_price_per_room"
NOISE = 1.5  # the standard deviation of y in the simulation
EARTH_RADIUS = 3958.8  # miles


def simulation(
    *, n: int = 20_000, k: int = 200, seed: int | None = 0, shuffle_labels: bool = False
) -> tuple[Array, Array]:
    """The paper's table: X holds three uniform labels from 1 to k, and y has deviation 1.5.

    `shuffle_labels` renames each column's categories, so that the integers no longer give their
    order away. The rows and y stay the same.

    >>> X, y = simulation()
    >>> X.shape, np.unique(simulation_mean(X))
    ((20000, 3), array([ 1., 10., 20.]))
    """
    n, k, rng = whole_number("n", n), whole_number("k", k), np.random.default_rng(seed)
    X = rng.integers(1, k + 1, (n, 3))
    y = rng.normal(simulation_mean(X, k=k), NOISE)
    if shuffle_labels:
        X = np.column_stack([rng.permutation(k)[column - 1] + 1 for column in X.T])
    return X, y


def simulation_mean(X: Any, *, k: int = 200) -> Array:
    """E(y | x) for unshuffled labels: 1 unless x3 < k / 2; then 20 if x1 > x2, and 10 if not."""
    x1, x2, x3 = np.asarray(X).T
    return np.where(x3 < k / 2, np.where(x1 > x2, 20.0, 10.0), 1.0)


def hotel_rates() -> tuple[dict[str, Array], Array]:
    """15,402 stays at a Portuguese resort hotel, by arrival date; y is the price in euros a night.

    X has eight label columns, among them arrival_date, agent, company and country, and five
    number columns. From Antonio, de Almeida and Nunes (2019), CC BY 4.0.
    """
    X = _bundled("hotel_rates.csv.gz", HOTEL_LABELS)
    y = X.pop(HOTEL_TARGET)
    return X, y


def airports() -> dict[str, Array]:
    """The code, city, state, latitude and longitude of airports in the contiguous USA."""
    return _bundled("airports.csv.gz", ("code", "city", "state"))


def airport_miles(*, n: int = 40_000, seed: int | None = 0) -> tuple[dict[str, Array], Array]:
    """n random pairs of airports, as origin and destination; y is the great-circle distance.

    No pair occurs twice, in either direction, so a random split tests on new pairs.
    """
    table, rng = airports(), np.random.default_rng(seed)
    first, second = np.triu_indices(len(table["code"]), 1)
    if whole_number("n", n) > len(first):
        raise ValueError(f"n must be at most {len(first):,}, the number of pairs")
    chosen = rng.choice(len(first), n, replace=False)
    a, b = rng.permuted(np.stack([first[chosen], second[chosen]]), axis=0)
    north, east = np.radians(table["latitude"]), np.radians(table["longitude"])
    haversine = np.sin((north[a] - north[b]) / 2) ** 2
    haversine += np.cos(north[a]) * np.cos(north[b]) * np.sin((east[a] - east[b]) / 2) ** 2
    X = {"origin": table["code"][a], "destination": table["code"][b]}
    return X, 2 * EARTH_RADIUS * np.arcsin(np.sqrt(haversine))


def novel() -> Array:
    """The words of Jane Austen's Pride and Prejudice (1813, public domain), in order.

    They are in lower case, and each of the marks . , ; : ! ? counts as a word.

    >>> " ".join(novel()[:7])
    'it is a truth universally acknowledged ,'
    """
    packed = (Path(__file__).parent / "novel.txt.gz").read_bytes()
    return np.array(gzip.decompress(packed).decode().split())


def split(X: Any, y: Any, *, test_size: float = 0.25, seed: int | None = 0) -> tuple[Any, ...]:
    """X_train, X_test, y_train, y_test: a random split that also takes a dict of columns."""
    n = len(y)
    if not 0 < round(test_size * n) < n:
        raise ValueError(f"test_size={test_size} leaves one side of {n} rows empty")
    test, train = plain_parts(n, [round(test_size * n)], np.random.default_rng(seed))

    def take(data: Any, rows: Array) -> Any:
        if isinstance(data, dict):
            return {name: take(column, rows) for name, column in data.items()}
        if len(data) != n:
            raise ValueError(f"X has {len(data)} rows but y has {n}: they must pair up")
        if isinstance(data, list | tuple):
            return [data[row] for row in rows]
        return data.take(rows) if library_of(data) in ("pandas", "pyarrow") else data[rows]

    return take(X, train), take(X, test), take(y, train), take(y, test)


def _bundled(name: str, labels: tuple[str, ...]) -> dict[str, Array]:
    from ..tables.csv.reader import read_csv

    table = read_csv(Path(__file__).parent / name, categorical=labels, encoding="utf-8")
    # As floats, the counts are read as numbers without a word about integer columns.
    return {key: each if key in labels else each.astype(float) for key, each in table.items()}
