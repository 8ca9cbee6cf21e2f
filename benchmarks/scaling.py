"""Optimal scaling on long tables and on long questionnaires, in CPU seconds on one core.

python benchmarks/scaling.py
"""

import time
import warnings

import numpy as np
from measuring import print_header, print_row
from threadpoolctl import threadpool_limits

from minilee import HOMALS, MORALS, PRINCALS


def independent(n, *sizes):
    """The slowest kind of table for HOMALS: its leading eigenvalues are nearly equal."""
    rng = np.random.default_rng(0)
    return np.column_stack([rng.permutation(n) % k for k in (n // 20, *sizes)]), None


def questionnaire(n, m):
    """Answers from 0 to 4, driven by three traits. About half of the items are reversed."""
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(n, 3))
    felt = traits[:, np.arange(m) % 3] * rng.choice([-1, 1], m) + rng.normal(size=(n, m))
    return np.digitize(felt, [-1.5, -0.5, 0.5, 1.5]), traits @ [1, 0.5, 0.2] + rng.normal(size=n)


def with_gaps(n, m):
    """The questionnaire, of which a quarter of the people stop after a random item."""
    rng = np.random.default_rng(0)
    X, y = questionnaire(n, m)
    last = np.where(rng.random(n) < 0.25, rng.integers(0, m, n), m)
    return np.where(np.arange(m) > last[:, None], np.nan, X), y


# What each row of the result says: the method, the table, and the table's shape.
CASES = {
    "100,000 rows; 5,000, 1,000 and 20 categories": (HOMALS, independent, 10**5, 1000, 20),
    "1,000,000 rows; 50,000, 1,000 and 20": (HOMALS, independent, 10**6, 1000, 20),
    "100,000 rows; 5,000, 5,000 and 20": (HOMALS, independent, 10**5, 5000, 20),
    "1,000,000 rows; 50,000, 5,000 and 20": (HOMALS, independent, 10**6, 5000, 20),
    "2,000 rows; 30 ordinal items": (MORALS, questionnaire, 2000, 30),
    "2,000 rows; 80 ordinal items": (MORALS, questionnaire, 2000, 80),
    "the same 80 items": (PRINCALS, questionnaire, 2000, 80),
    "the same, where a quarter stop early": (PRINCALS, with_gaps, 2000, 80),
}


def measure(method, table, *shape):
    """The seconds and the sweeps."""
    X, y = table(*shape)
    model = method(verbose=False)
    if table is independent:
        HOMALS(max_iter=1).fit(X)  # loads any compiled code
    else:
        model.set_params(ordinal=dict.fromkeys(range(X.shape[1]), range(5)))
    start = time.process_time()
    model.fit(X, y)
    return time.process_time() - start, model.n_iter_


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_header("Fit", "Seconds", "Sweeps", "Against a tenth of the rows")
    took = {}
    for case, (method, table, n, *shape) in CASES.items():
        with threadpool_limits(1):
            seconds, sweeps = measure(method, table, n, *shape)
        took[(table, n, *shape)] = seconds
        tenth = took.get((table, n / 10, *shape))
        growth = f"{seconds / tenth:.1f}×" if tenth else ""
        print_row(f"{method.__name__}, {case}", f"{seconds:.2f}", f"{sweeps}", growth)
