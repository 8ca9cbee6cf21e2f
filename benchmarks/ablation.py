"""What each optional part of the default fit earns: the test loss without it, over that with it.

    python benchmarks/ablation.py [TABLE ...]

Each part is switched off by patching the package, as the estimators have no options for them. A
loss is the mean of four seeds, as some parts only guard against bad luck. The first row changes
only the seeds, and so shows how large a ratio can be by luck. The last column compares the work:
the rows that all the networks were trained on, times their epochs.
"""

import sys
import warnings
from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import public_tables
from measuring import print_header, print_row
from sklearn.metrics import log_loss, mean_poisson_deviance, mean_squared_error

from minilee import LEEClassifier, LEERegressor, datasets
from minilee.methods.lee import encodings, ensemble, features, fit, length, network, predictor
from minilee.methods.lee.features import Extra


def only_the_start(ladder, losses_at, *rest):
    losses_at([ladder.start])
    return ladder.start


def without(extra):
    return lambda rows: [each for each in features.extras_to_try(rows) if each is not extra]


def coarse_bins(column, binnings=features._binnings):
    with patch.object(features, "FINE_BINS", 0):
        return binnings(column)


def mean_row_for_unseen(*given, noisy=predictor.Member.noisy):
    return replace(noisy(*given), stand_ins=None)


PARTS = {
    "(Other seeds)": nullcontext(),
    "The ladder": patch.object(fit, "choose_length", only_the_start),
    "Crossing plateaus": patch.object(fit, "may_hide_an_interaction", lambda rows: False),
    "A steep fall before the top rung": patch.object(length, "STEEP", 0),
    "The ensemble": nullcontext(),
    "Warm-up": patch.object(network, "WARM_UP", 0),
    "A faster rate for C": patch.object(network, "TABLE_SPEED", 1),
    "Bins": patch.object(features, "_binnings", lambda column: []),
    "Fine bins": patch.object(features, "_binnings", coarse_bins),
    "A stiffer prior for bins": patch.object(network, "BIN_STIFFNESS", 1),
    "Counts and target means": patch.object(encodings, "MANY", 10**9),
    "Pairs": patch.object(fit, "extras_to_try", without(Extra.PAIRS)),
    "Ramps": patch.object(fit, "extras_to_try", without(Extra.RAMPS)),
    "Stand-ins for unseen labels": patch.object(predictor.Member, "noisy", mean_row_for_unseen),
}
OPTIONS = {"(Other seeds)": {"seeds": range(4, 8)}, "The ensemble": {"members": 1}}


def wide(rng):
    """1,000 rows of 30 numbers, of which 5 matter."""
    X = rng.normal(size=(6000, 30))
    return X, rng.normal(X[:, :5].sum(axis=1) / 5**0.5), [], 1000


def bent(rng):
    """800 rows of skewed numbers, which act through a logarithm, a step and a ceiling."""
    X = rng.lognormal(0, 1.2, (5800, 6))
    mean = np.log(X[:, 0]) + 2 * (X[:, 1] > 1) + np.minimum(X[:, 2], 2)
    return X, rng.normal(mean, 0.5), [], 800


def rare(rng):
    """Two classes, which 6,000 categories of one or two rows nearly settle."""
    X = rng.integers(0, 6000, (16_000, 1))
    return X, rng.logistic(rng.choice([-4, 4], 6000)[X[:, 0]]) > 0, [0], 8000


def unseen(rng):
    """Two classes, which 300 categories nearly settle. A quarter of the test labels are new."""
    X = rng.integers(0, 300, (15_000, 1))
    X[10_000:] = rng.integers(0, 400, (5000, 1))
    return X, rng.logistic(rng.choice([-6, 2], 400, p=[0.7, 0.3])[X[:, 0]]) > 0, [0], 10_000


def pairs(rng):
    """Each of 1,500 pairs of labels has an effect of its own."""
    cells, cell = rng.integers(0, 150, (1500, 2)), rng.integers(0, 1500, 15_000)
    return cells[cell], rng.normal(rng.normal(size=1500)[cell], 0.5), [0, 1], 10_000


def bursts(rng):
    """400 counts in 100 categories, which vary far more than a Poisson's."""
    X = np.column_stack([rng.integers(0, 100, 5400), rng.normal(size=5400)])
    mean = np.exp(1 + rng.normal(size=100)[X[:, 0].astype(int)] + X[:, 1] / 2)
    return X, rng.poisson(mean * rng.exponential(size=5400)), [0], 400


def xor(rng):
    """A pure interaction of two columns of 1,000 categories. A tenth of the test labels are new."""
    X, side = rng.integers(0, 1000, (25_000, 2)), rng.choice([-1, 1], (2, 1100))
    X[20_000:, 0] = rng.integers(0, 1100, 5000)
    return X, rng.normal(side[0, X[:, 0]] * side[1, X[:, 1]], 0.5), [0, 1], 20_000


SIMULATED = {each.__name__: each for each in (wide, bent, rare, unseen, pairs, bursts, xor)}
REAL = ("chem97", "hotel_rates", "diamonds", "concrete")


def split(name):
    if name in SIMULATED:
        X, y, labels, n = SIMULATED[name](np.random.default_rng(0))
        return labels, X[:n], X[n:], y[:n], y[n:]
    X, y, labels = public_tables.TABLES[name]()
    return labels, *datasets.split(X, y, test_size=0.2)


def loss_on(name, table, **options):
    labels, X, X_test, y, y_test = table
    options = {"categorical": labels, "verbose": False} | options
    if y.dtype == bool:
        return log_loss(y_test, LEEClassifier(**options).fit(X, y).predict_proba(X_test))
    if name == "bursts":
        model = LEERegressor(loss="poisson", **options).fit(X, y)
        return mean_poisson_deviance(y_test, model.predict(X_test))
    return mean_squared_error(y_test, LEERegressor(**options).fit(X, y).predict(X_test))


def row(tables, seeds=range(4), **options):
    """The work of all the fits, and the loss on each table."""
    work, train = [], network.train

    def counted(net, x, y, **schedule):
        work.append(len(y) * schedule["epochs"])
        return train(net, x, y, **schedule)

    with patch.object(network, "train", counted):
        losses = [
            [loss_on(name, table, random_state=seed, **options) for seed in seeds]
            for name, table in tables.items()
        ]
    return sum(work), np.mean(losses, axis=1)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # of fits that are no better than a constant
    ensemble.has_additive_model = lambda rows: False  # neither of these changes a prediction
    fit.calibrate = lambda *given: None
    names = sys.argv[1:] or [*REAL, *SIMULATED]
    tables = {name: split(name) for name in names}
    work, losses = row(tables)
    print_header("Without", *names, "Work")
    for part, switched_off in PARTS.items():
        with switched_off:
            its_work, its_losses = row(tables, **OPTIONS.get(part, {}))
        cells = (f"{ratio:.2f}" if ratio != 1 else "" for ratio in its_losses / losses)
        print_row(part, *cells, f"{its_work / work:.2f}")
