"""Two kinds of table on which the default number of epochs is too few.

python benchmarks/epochs.py
"""

import warnings

import numpy as np
from measuring import print_header, print_row

from minilee import LEERegressor, datasets


def airport_miles(seed):
    return datasets.split(*datasets.airport_miles(), test_size=0.1)


def pure_interaction(seed):
    """XOR of two hidden groups, in two columns of 1,000 categories. The noise has deviation 0.5."""
    rng = np.random.default_rng(seed)
    groups, X = rng.choice([-1, 1], (2, 1000)), rng.integers(0, 1000, (30_000, 2))
    y = groups[0, X[:, 0]] * groups[1, X[:, 1]] + rng.normal(0, 0.5, len(X))
    return X[:20_000], X[20_000:], y[:20_000], y[20_000:]


def error(table, epochs, seed):
    X, X_test, y, y_test = table(seed)
    model = LEERegressor(epochs=epochs, verbose=False, random_state=seed).fit(X, y)
    return np.sqrt(np.mean((model.predict(X_test) - y_test) ** 2))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "the fit is no better")  # which is what this shows
    print_header("Table", "Epochs", "Root mean squared test error, three seeds")
    for table, more in ((airport_miles, 120), (pure_interaction, 300)):
        for epochs in (None, more):
            errors = ", ".join(f"{error(table, epochs, seed):.3g}" for seed in range(3))
            print_row(table.__name__, epochs or "default", errors)
