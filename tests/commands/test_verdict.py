"""The verdict by simulation: `compare` runs whole, on stand-ins whose true losses are known."""

from functools import partial

import numpy as np
import pytest

import minilee
from minilee.commands.study.contenders import CONTENDERS, Fitted

K, N = 10, 300
EFFECTS = np.linspace(-1, 1, K)
MODES = ["5 splits", "2 splits", "1 split", "groups", "test", "test, 1 run", "latest"]


def table(rng):
    """Columns 0 and 1 say equally much about y."""
    X = rng.integers(0, K, (N, 2))
    return X, EFFECTS[X].sum(axis=1) + rng.normal(size=N)


def stand_in(salt, columns, wobble, bias, setup):
    """The category means of these columns, each moved by a noise that the seed decides."""
    rng, y = np.random.default_rng([setup.seed, salt]), setup.y - setup.y.mean()
    tables = {}
    for j in columns:
        codes = setup.X.columns[j].values
        means = np.bincount(codes, y, K) / np.maximum(np.bincount(codes, minlength=K), 1)
        tables[j] = means + wobble * rng.normal(size=K)
    return Fitted(lambda X: bias + sum(C[X.columns[j].values] for j, C in tables.items()), K)


def told_apart(mode, a, b, tries, monkeypatch):
    monkeypatch.setitem(CONTENDERS, "a", partial(stand_in, 0, *a))
    monkeypatch.setitem(CONTENDERS, "b", partial(stand_in, 1, *b))
    rng, count = np.random.default_rng(0), 0
    for seed in range(tries):
        options = {
            "5 splits": {},
            "2 splits": {"splits": 2},
            "1 split": {"splits": 1},
            "groups": {"split_by": np.arange(N) % 30},
            "test": {"test": table(rng)},
            "test, 1 run": {"test": table(rng), "splits": 1},
            "latest": {"test_latest": np.arange(N)},
        }[mode]
        result = minilee.compare(
            *table(rng), methods=["a", "b"], n_jobs=1, verbose=False, random_state=seed, **options
        )
        count += len(result.leaders) == 1
    return count / tries


EQUAL = {
    "one method with other seeds": (([0, 1], 0.5, 0), ([0, 1], 0.5, 0)),
    "two methods with no seed": (([0], 0, 0), ([1], 0, 0)),
}


@pytest.mark.slow
@pytest.mark.parametrize("mode", MODES[:5])  # the other two repeat one table as these do
def test_equal_methods_are_told_apart_about_one_time_in_twenty(mode, monkeypatch):
    rates = [told_apart(mode, a, b, 100, monkeypatch) for a, b in EQUAL.values()]
    assert 0.01 < np.mean(rates) < 0.075 and max(rates) < 0.1


@pytest.mark.parametrize("mode", MODES)
def test_a_clear_gap_is_found(mode, monkeypatch):
    """The true losses are about 1.1 and 5.1."""
    assert told_apart(mode, ([0, 1], 0.1, 0), ([0, 1], 0.1, 2), 20, monkeypatch) >= 0.9
