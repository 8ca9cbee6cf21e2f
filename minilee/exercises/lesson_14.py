"""Lesson 14: the sweep with a prior, marginal intervals, learning tau, and a conformal interval."""

import math
from functools import partial

import numpy as np

from ..core.arrays import Array, Codes
from .checker import Case, Exercise


def _tables(rng: np.random.Generator) -> list[Case]:
    small = {"codes": np.array([[0, 0], [0, 1], [1, 1]]), "y": np.array([-4.0, 1.0, 6.0])}
    codes = np.column_stack([rng.permutation(np.arange(12) % k) for k in (2, 3, 4)])
    return [
        small | {"effects": [np.zeros(2), np.zeros(2)], "penalties": np.array([1.0, 3.0])},
        {
            "codes": codes,
            "y": rng.integers(-9, 10, 12) * 1.0,
            "effects": [rng.integers(1, 6, k) * 1.0 for k in (2, 3, 4)],
            "penalties": np.array([0.5, 4.0, 2.0]),
        },
    ]


def _sweep(
    codes: Codes, y: Array, effects: list[Array], penalties: Array, slip: str = ""
) -> tuple[Array, ...]:
    new = list(effects)
    for j, column in enumerate(codes.T):
        used = effects if slip == "stale" else new
        others = [i for i in range(len(new)) if i != j or slip == "own effect"]
        residual = y if slip == "y" else y - sum(used[i][codes[:, i]] for i in others)
        sums = np.bincount(column, residual)
        counts = np.bincount(column)
        if slip == "mean of y":
            sums += penalties[j] * y.mean()
        if slip == "brackets":
            new[j] = sums / counts + penalties[j]
        elif slip == "added":
            remaining = sums - counts * new[j]  # the sums of the full residual
            new[j] = new[j] + remaining / (counts + penalties[j])
        else:
            new[j] = (sums / counts if slip == "mean" else sums) / (counts + penalties[j])
    return tuple(new)


Exercise(
    "sweep_with_prior",
    14,
    _tables,
    _sweep,
    {
        "This is lesson 3's sweep. Add the column's penalty to each count.": (
            lambda codes, y, effects, penalties: _sweep(codes, y, effects, 0 * penalties)
        ),
        "The penalty was added to the mean. It belongs with the count, inside brackets.": (
            partial(_sweep, slip="brackets")
        ),
        "Every column got the first penalty. Each has its own.": (
            lambda codes, y, effects, penalties: _sweep(
                codes, y, effects, np.full_like(penalties, penalties[0])
            )
        ),
        "You squared the penalty. It is lambda itself, a number of imaginary rows.": (
            lambda codes, y, effects, penalties: _sweep(codes, y, effects, penalties**2)
        ),
        "You summed y, which gives target encoding with shrinkage. Sum the partial residual: y "
        "minus the other columns' effects.": (partial(_sweep, slip="y")),
        "You subtracted the column's own effect too. The partial residual takes away only the "
        "others.": partial(_sweep, slip="own effect"),
        "Every column saw the old effects. Use each new effect at once, or two overlapping "
        "columns will both add the same effect.": (partial(_sweep, slip="stale")),
        "Your imaginary rows hold the mean of y, as in lesson 2. Here they hold 0.": (
            partial(_sweep, slip="mean of y")
        ),
        "Take y as it is given. Do not centre it.": (
            lambda codes, y, effects, penalties: _sweep(codes, y - y.mean(), effects, penalties)
        ),
        "The later columns counted as 0. Subtract the effects that they were given, too.": (
            lambda codes, y, effects, penalties: _sweep(
                codes, y, [0 * each for each in effects], penalties
            )
        ),
        "You added a correction to the old effects. That works for MORALS, but here it shrinks "
        "only the correction, so many sweeps would undo the prior. Compute each effect again, from "
        "the partial residual: y minus the other columns' effects.": partial(_sweep, slip="added"),
        "You divided twice. S is the sum of the partial residual, and not its mean.": (
            partial(_sweep, slip="mean")
        ),
        "The penalty was doubled. Lesson 10's factor of 2 cancels the half in the KL "
        "divergence, so it does not appear here.": (
            lambda codes, y, effects, penalties: _sweep(codes, y, effects, 2 * penalties)
        ),
    },
)


def _designs(rng: np.random.Generator) -> list[Case]:
    codes = np.column_stack([rng.permutation(np.arange(10) % k) for k in (2, 3, 2)])
    designs = [
        (np.zeros((3, 2), int), [1, 1], [2.0, 2.0], 2.0),
        (np.array([[0, 0], [0, 1], [1, 1]]), [2, 3], [1.0, 4.0], 3.0),
        (codes, [2, 3, 2], rng.integers(2, 9, 3) / 2, 0.5),
    ]
    return [
        {"codes": codes, "ks": np.array(ks), "penalties": np.array(penalties), "s": s}
        for codes, ks, penalties, s in designs
    ]


def _deviations(codes: Codes, ks: Codes, penalties: Array, s: float, slip: str = "") -> Array:
    G = np.hstack([column[:, None] == np.arange(k) for column, k in zip(codes.T, ks, strict=True)])
    prior = np.repeat(penalties, ks)
    shared = G.T @ (G if slip == "booleans" else G.astype(float))
    A = shared + (prior if slip == "every row" else np.diag(prior))
    wrong = {"slice": 1 / np.diag(A), "no inverse": np.diag(A)}
    return s * np.sqrt(wrong[slip] if slip in wrong else np.diag(np.linalg.inv(A)))


Exercise(
    "joint_deviations",
    14,
    _designs,
    _deviations,
    {
        "These are the conditional standard deviations, from 1 / A[h, h]. Invert the whole of "
        "A, with np.linalg.inv, and only then take the diagonal.": (
            partial(_deviations, slip="slice")
        ),
        "This is the diagonal of A itself. Invert A first.": (
            partial(_deviations, slip="no inverse")
        ),
        "Your G holds True and False, so G.T @ G does too, and counts nothing. Make G of floats.": (
            partial(_deviations, slip="booleans")
        ),
        "These are variances. Take their square root.": lambda *given: _deviations(*given) ** 2,
        "The square root is missing: the diagonal of the inverse gives variances.": (
            lambda codes, ks, penalties, s: _deviations(codes, ks, penalties, s) ** 2 / s
        ),
        "The noise is missing. The covariance is s ** 2 times the inverse of A.": (
            lambda codes, ks, penalties, s: _deviations(codes, ks, penalties, 1)
        ),
        "Under the root, s must be squared.": (
            lambda codes, ks, penalties, s: _deviations(codes, ks, penalties, s**0.5)
        ),
        "Outside the root, s must not be squared.": (
            lambda codes, ks, penalties, s: _deviations(codes, ks, penalties, s**2)
        ),
        "The penalties were added to every row of G.T @ G. They belong on its diagonal alone: "
        "np.diag makes that matrix.": partial(_deviations, slip="every row"),
        "Every column got the first penalty. Each has its own.": (
            lambda codes, ks, penalties, s: _deviations(
                codes, ks, np.full_like(penalties, penalties[0]), s
            )
        ),
    },
)


def _fits(rng: np.random.Generator) -> list[Case]:
    return [
        {"c": np.array([3.0, -1.0, 0.0]), "sigma": np.array([1.0, 2.0, 4.0]), "tau": 4.0},
        {"c": rng.normal(size=5).round(1), "sigma": rng.uniform(0.1, 0.6, 5).round(1), "tau": 0.7},
    ]


def _with_gamma(gamma: float, squares: float) -> tuple[float, float]:
    return gamma, np.sqrt(squares / gamma)


def _gamma(sigma: Array, tau: float) -> float:
    return len(sigma) - np.sum(sigma**2) / tau**2


Exercise(
    "next_tau",
    14,
    _fits,
    lambda c, sigma, tau: _with_gamma(_gamma(sigma, tau), c @ c),
    {
        "The second number is tau ** 2. Take its square root.": (
            lambda c, sigma, tau: (_gamma(sigma, tau), c @ c / _gamma(sigma, tau))
        ),
        "Gamma compares variances. Square both sigma and tau.": (
            lambda c, sigma, tau: _with_gamma(np.sum(1 - sigma / tau), c @ c)
        ),
        "You squared sigma, and not tau. Gamma compares the two variances.": (
            lambda c, sigma, tau: _with_gamma(_gamma(sigma, tau**0.5), c @ c)
        ),
        "The variances sigma ** 2 are counted twice. Gamma contains them already, so add up c "
        "** 2 alone.": (
            lambda c, sigma, tau: _with_gamma(_gamma(sigma, tau), c @ c + sigma @ sigma)
        ),
        "The 1 belongs inside the sum: each category counts for up to one parameter.": (
            lambda c, sigma, tau: _with_gamma(1 - np.sum(sigma**2) / tau**2, c @ c)
        ),
        "Gamma is a sum over the categories, and not their mean.": (
            lambda c, sigma, tau: _with_gamma(_gamma(sigma, tau) / len(c), c @ c)
        ),
        "You divided by k. The effects are shrunken, so divide by gamma, which is smaller.": (
            lambda c, sigma, tau: (_gamma(sigma, tau), np.sqrt(np.mean(c**2)))
        ),
        "The root was taken of the sum alone. Tau is the root of the whole fraction.": (
            lambda c, sigma, tau: (_gamma(sigma, tau), np.sqrt(c @ c) / _gamma(sigma, tau))
        ),
        "Do not centre the effects. The prior's mean is 0, so square them as they are.": (
            lambda c, sigma, tau: _with_gamma(_gamma(sigma, tau), len(c) * c.var())
        ),
        "Square each effect first, and then add them up.": (
            lambda c, sigma, tau: _with_gamma(_gamma(sigma, tau), c.sum() ** 2)
        ),
        "That is the mean of c ** 2 + sigma ** 2. It converges to the same tau, but more "
        "slowly. Use the form with gamma.": (
            lambda c, sigma, tau: (_gamma(sigma, tau), np.sqrt(np.mean(c**2 + sigma**2)))
        ),
        "The right numbers, in the wrong order: gamma comes first.": (
            lambda c, sigma, tau: _with_gamma(_gamma(sigma, tau), c @ c)[::-1]
        ),
    },
)


def _held_out(rng: np.random.Generator) -> list[Case]:
    one_row = {"predicted": np.array([100.0]), "scale": np.array([1.0]), "alpha": 0.25}
    larger = [
        {
            "scores": rng.permutation(n) * 2 - rng.integers(4, 7) - 0.25,
            "predicted": rng.integers(10, 99, 2) * 1.0,
            "scale": np.array([0.5, 3.0]),
            "alpha": alpha,
        }
        for n, alpha in ((9, 0.22), (10, 0.21), (18, 0.2))  # each way of rounding fails on one
    ]
    small = {"scores": np.array([1.0, -3, 9, 0, -1, 5, 2]), **one_row}
    too_low = {"scores": rng.permutation(19) + 1.0, **one_row}  # a model that is always too low
    return [small, *larger, too_low]


def _interval(
    scores: Array, predicted: Array, scale: Array, alpha: float, slip: str = ""
) -> tuple[Array, Array]:
    n = len(scores)
    place = alpha * (n + 1)
    wrong_ranks = {
        "n": int(alpha * n),
        "index": int(alpha * n) + 1,
        "up": math.ceil(place),
        "nearest": round(place),
        "both ends": int(place) + 1,
    }
    r = wrong_ranks.get(slip, int(place))
    ordered = scores if slip == "order" else np.sort(scores)
    low = ordered[r] if slip == "low end" else ordered[r - 1]
    high = ordered[-r - 1] if slip == "high end" else ordered[-r]
    if slip == "quantile":
        low, high = np.quantile(scores, [alpha, 1 - alpha])
    if slip == "extremes":
        low, high = scores.min(), scores.max()
    low = {"minus": -low, "below": -abs(low), "mirror": -high}.get(slip, low)
    return predicted + scale * low, predicted + scale * high


Exercise(
    "conformal_interval",
    14,
    _held_out,
    _interval,
    {
        "The new row is one of n + 1. You took r from n.": partial(_interval, slip="n"),
        "You used alpha * n as an index. Take r from n + 1, and the r-th smallest is then at the "
        "index r - 1.": partial(_interval, slip="index"),
        "Round r down. Rounded up, it leaves out more than alpha.": partial(_interval, slip="up"),
        "Round r down, and not to the nearest: that can leave out more than alpha.": (
            partial(_interval, slip="nearest")
        ),
        "The r-th smallest has the index r - 1.": partial(_interval, slip="low end"),
        "The r-th largest has the index -r.": partial(_interval, slip="high end"),
        "Both ends are one place too close to the middle. The r-th smallest has the index r - "
        "1, and the r-th largest -r.": (partial(_interval, slip="both ends")),
        "Sort the scores first.": partial(_interval, slip="order"),
        "np.quantile interpolates, and does not count the new row, so with few scores it is too "
        "narrow. Sort them, and count r places in from each end.": (
            partial(_interval, slip="quantile")
        ),
        "The smallest and the largest are right only if r is 1. Count r places in from each end.": (
            partial(_interval, slip="extremes")
        ),
        "Keep the low score's sign. If a model is always too low, both ends lie above it.": (
            partial(_interval, slip="below")
        ),
        "A score has its sign already. Add the low one, as you do the high one.": (
            partial(_interval, slip="minus")
        ),
        "You used minus the upper score for the lower end. The errors need not be symmetric, so "
        "each end has a score of its own.": (partial(_interval, slip="mirror")),
        "A score is in units of its row's scale. Multiply by the new row's.": (
            lambda scores, predicted, scale, alpha: _interval(scores, predicted, scale**0, alpha)
        ),
        "These are distances from the prediction. Add the prediction to each.": (
            lambda scores, predicted, scale, alpha: _interval(scores, 0 * predicted, scale, alpha)
        ),
        "A score was divided by the scale. To go back to y, multiply by it.": (
            lambda scores, predicted, scale, alpha: _interval(scores, predicted, 1 / scale, alpha)
        ),
        "Alpha is the share on each side already. Do not halve it.": (
            lambda scores, predicted, scale, alpha: _interval(scores, predicted, scale, alpha / 2)
        ),
    },
)
