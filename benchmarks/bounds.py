"""How often the 90% bounds of effects hold the truth, for both models and for a GLM on dummies.

    python benchmarks/bounds.py [--tables 100] [--lee-tables 10] [--glm-tables 40] [NAME ...]

Each simulation is drawn anew for every table, and LEE takes the first of them. The GLM is least
squares, or Poisson, gamma or logistic regression, with the textbook's standard errors: it knows of
no groups and no overdispersion, and sits out the curves and the three classes. A width is the
median over categories: on the link's scale, or for three classes in probability.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from measuring import print_header, print_row

from minilee import AdditiveClassifier, AdditiveRegressor, LEEClassifier, LEERegressor


@dataclass
class Table:
    """X holds each column's codes, or its numbers. The bounds of the columns in `truth` are judged.

    A column's truth is an array of effects on the link's scale, or for a number a function.
    """

    X: dict
    truth: dict[str, np.ndarray | Callable]
    link: np.ndarray  # of each row, with the effect of any group
    loss: str
    y: np.ndarray
    fit_params: dict = field(default_factory=dict)
    judged: slice | list = field(default_factory=lambda: slice(None))  # which categories or knots


def table(rng, loss, X, deviation, base=0.0, hidden=0.0, **fit_params):
    """`hidden` is a part of the link that no column explains."""
    X = {name: np.unique(codes, return_inverse=True)[1] for name, codes in X.items()}
    truth = {name: rng.normal(0, deviation, codes.max() + 1) for name, codes in X.items()}
    link = base + sum(truth[name][codes] for name, codes in X.items()) + hidden
    mean = np.exp(link) * fit_params.get("exposure", 1)
    y = {
        "squared": rng.normal(link),
        "poisson": rng.poisson(mean),
        "gamma": rng.gamma(2, mean / 2),
        "classes": rng.logistic(link) > 0,
    }
    return Table(X, truth, link, loss, y[loss], fit_params)


def columns(rng, n, *sizes):
    return {f"x{j}": rng.integers(k, size=n) for j, k in enumerate(sizes)}


def agreeing(rng, n, k):
    first, second = rng.integers(k, size=(2, n))
    return {"first": first, "second": np.where(rng.random(n) < 0.95, first, second)}


def schools(rng):
    school = np.repeat(np.arange(60), 40)
    X = {"kind": rng.integers(4, size=60)[school], "sex": rng.integers(2, size=2400)}
    return table(rng, "squared", X, 0.5, hidden=rng.normal(0, 0.7, 60)[school], groups=school)


def claims(rng, *sizes):
    years = rng.uniform(0.2, 1, 8000)
    return table(rng, "poisson", columns(rng, 8000, *sizes), 0.15, np.log(0.12), exposure=years)


def overdispersed(rng):
    hidden = np.log(rng.gamma(1, 1, 3000))
    return table(rng, "poisson", columns(rng, 3000, 40, 5), 0.3, 1.0, hidden)


def uneven(rng):
    years = 10 ** rng.uniform(0, 3, 3000)
    hidden = np.log(rng.gamma(10, 0.1, 3000))
    return table(rng, "poisson", columns(rng, 3000, 100, 5), 0.5, 0.0, hidden, exposure=years)


def weighted(rng):
    weights = rng.lognormal(0, 1, 3000)
    return table(rng, "squared", columns(rng, 3000, 30, 5), 0.3, sample_weight=weights)


def patients(loss, visits, tau, base, rng):
    """One column belongs to the patient, and the other changes from visit to visit."""
    patient = np.arange(1800) // visits
    X = {"treated": patient % 2, "time": rng.integers(3, size=1800)}
    hidden = rng.normal(0, tau, 1800)[patient]
    return table(rng, loss, X, 0.8, base, hidden, groups=patient)


def three_classes(visits, rng):
    patient = np.arange(1800) // visits
    X = {"treated": patient % 2, "clinic": rng.integers(20, size=1800)}
    truth = {name: rng.normal(0, 0.6, (codes.max() + 1, 3)) for name, codes in X.items()}
    link = sum(truth[name][codes] for name, codes in X.items())
    link += rng.normal(0, 1.5, (1800, 3))[patient]
    return Table(X, truth, link, "three classes", rng.gumbel(link).argmax(1), {"groups": patient})


def one_differs(k, rng):
    """The first of k categories lies one to five standard errors from all the others."""
    codes = np.arange(30 * k) % k
    truth = np.zeros(k)
    truth[0] = rng.uniform(1, 5) / np.sqrt(30)
    return Table(
        {"x": codes}, {"x": truth}, truth[codes], "squared", rng.normal(truth[codes]), judged=[0]
    )


def logarithm(rng, **options):
    x = rng.lognormal(0, 1, 3000)
    y = rng.normal(np.log(x), 0.5)
    return Table({"x": x}, {"x": np.log}, np.log(x), "squared", y, **options)


SIMULATIONS = {
    "correlated, 10 categories": lambda rng: table(rng, "squared", agreeing(rng, 5000, 10), 0.5),
    "correlated, 200 categories": lambda rng: table(rng, "squared", agreeing(rng, 5000, 200), 0.5),
    "weak, 15 categories": lambda rng: table(rng, "squared", columns(rng, 600, 15, 15), 0.1),
    "weak, 300 categories": lambda rng: table(rng, "squared", columns(rng, 3000, 300, 4), 0.15),
    "claims, weak factors": lambda rng: claims(rng, 2, 3, 4, 6),
    "rare counts": lambda rng: table(rng, "poisson", columns(rng, 4000, 60), 0.4, np.log(0.12)),
    "rare counts, 3 rows a group": partial(patients, "poisson", 3, 1.0, -2.5),
    "overdispersed counts": overdispersed,
    "overdispersed, uneven exposure": uneven,
    "amounts": lambda rng: table(rng, "gamma", columns(rng, 2000, 100, 5), 0.4),
    "groups": schools,
    "weights": weighted,
    "classes, correlated": lambda rng: table(rng, "classes", agreeing(rng, 4000, 20), 0.5),
    "classes, rare labels": lambda rng: table(rng, "classes", columns(rng, 4000, 400, 3), 0.7, -1),
    "classes, crossed": lambda rng: table(rng, "classes", columns(rng, 1800, 600, 200, 3), 1.2),
    "classes, 2 rows a group": partial(patients, "classes", 2, 2.0, -0.5),
    "classes, 3 rows a group": partial(patients, "classes", 3, 2.0, -0.5),
    "classes, 10 rows a group": partial(patients, "classes", 10, 2.0, -0.5),
    "three classes, 3 rows a group": partial(three_classes, 3),
    "one of 5 differs": partial(one_differs, 5),
    "one of 8 differs": partial(one_differs, 8),
    "one of 12 differs": partial(one_differs, 12),
    "curve, a logarithm": logarithm,
    "curve, the logarithm's two ends": partial(logarithm, judged=[0, -1]),
}


def centred(t, name):
    """The matrix that takes a column's effects to the same, less their mean over the rows."""
    weights = t.fit_params.get("exposure", t.fit_params.get("sample_weight"))
    counts = np.bincount(t.X[name], weights)
    return np.eye(len(counts)) - counts / counts.sum()


def true_effects(t, name, labels):
    """On the link's scale, against their mean over the rows."""
    truth = t.truth[name]
    if callable(truth):
        return truth(np.array(labels)) - truth(t.X[name]).mean()
    return centred(t, name) @ truth


def true_mean_effects(t, name, labels):
    """As LEE defines effects: from mean predictions, with the column set to each value."""
    if t.loss == "squared":
        return true_effects(t, name, labels)
    truth = t.truth[name]
    M = centred(t, name)
    if t.loss in ("poisson", "gamma"):
        return np.exp(truth) / (np.exp(truth) - M @ np.exp(truth))
    odds = np.exp(t.link - truth[t.X[name]] + truth[:, None])  # (categories, rows)
    total = 1 + odds if t.loss == "classes" else odds.sum(axis=2, keepdims=True)
    return M @ np.mean(odds / total, axis=1)


def glm(t):
    """For each column: the truth, and the bounds on it."""
    if t.loss == "three classes" or any(map(callable, t.truth.values())):
        return
    G = np.hstack([np.eye(codes.max() + 1)[codes] for codes in t.X.values()])
    weights = t.fit_params.get("sample_weight", 1)
    offset = np.log(t.fit_params.get("exposure", 1))
    c = np.zeros(G.shape[1])
    if t.loss == "poisson":  # start from the mean rate
        offset = offset + np.log(t.y.mean() / np.mean(np.exp(offset)))
    for _ in range(1 if t.loss == "squared" else 15):
        out = G @ c + offset
        mean = {"squared": out, "classes": 1 / (1 + np.exp(-out))}.get(t.loss, np.exp(out))
        W = weights * {"poisson": mean, "classes": mean * (1 - mean)}.get(t.loss, np.ones(len(G)))
        slopes = weights * (t.y - mean) / (mean if t.loss == "gamma" else 1)
        covariance = np.linalg.inv(G.T @ (W[:, None] * G) + 1e-7 * np.eye(len(c)))
        c += covariance @ (G.T @ slopes)
    if t.loss in ("squared", "gamma"):
        errors = t.y - G @ c if t.loss == "squared" else slopes
        covariance *= np.sum(weights * errors**2) / (len(G) - len(c) + len(t.X) - 1)
    start = 0
    for name, truth in t.truth.items():
        at = slice(start, start + len(truth))
        M = centred(t, name)
        margin = 1.645 * np.sqrt(np.diag(M @ covariance[at, at] @ M.T))
        yield M @ truth, M @ c[at] - margin, M @ c[at] + margin
        start = at.stop


def fitted(t, regressor, classifier, **options):
    options["categorical"] = [name for name, truth in t.truth.items() if not callable(truth)]
    model = classifier(**options) if "classes" in t.loss else regressor(loss=t.loss, **options)
    return model.fit(t.X, t.y, **t.fit_params)


def ends(t, effects):
    """Of two classes, the second's."""
    bounds = np.array([effects.low, effects.high])
    return bounds[:, :, 1] if t.loss == "classes" else bounds


def additive(t):
    model = fitted(t, AdditiveRegressor, AdditiveClassifier)
    for name in t.truth:
        if t.loss == "three classes":  # only ratios of their factors mean anything
            effects = model.averaged_effects(t.X, name)
            yield true_mean_effects(t, name, effects.labels), *ends(t, effects)
        else:
            effects = model.effects(name)
            bounds = np.log(ends(t, effects)) if effects.is_factor else ends(t, effects)
            yield true_effects(t, name, effects.labels), *bounds


def lee(t):
    model = fitted(t, LEERegressor, LEEClassifier, random_state=0, verbose=False)
    for name in t.truth:
        effects = model.effects(t.X, name, t.fit_params.get("sample_weight"))
        yield true_mean_effects(t, name, effects.labels), *ends(t, effects)


def judged(method, simulate, tables):
    """The share of all bounds that hold the truth, and their median width."""
    found = []
    for seed in range(tables):
        t = simulate(np.random.default_rng(seed))
        found += [np.array(column)[:, t.judged].reshape(3, -1) for column in method(t)]
    if not found:
        return "", ""
    truth, low, high = np.hstack(found)
    return f"{np.mean((low <= truth) & (truth <= high)):.0%}", f"{np.median(high - low):.2f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the simulations whose names start so")
    parser.add_argument("--tables", type=int, default=100)
    parser.add_argument("--lee-tables", type=int, default=10)
    parser.add_argument("--glm-tables", type=int, default=40)
    given = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # weak effects hardly beat a constant
    print_header(
        "Simulation", "LEE covers", "Additive covers", "Its width", "GLM covers", "Its width"
    )
    for name, simulate in SIMULATIONS.items():
        if name.startswith(tuple(given.names) or ""):
            by_lee, _ = judged(lee, simulate, given.lee_tables)
            by_additive = judged(additive, simulate, given.tables)
            print_row(name, by_lee, *by_additive, *judged(glm, simulate, given.glm_tables))
