"""Lesson 10: a posterior, the KL penalty, and the noisy lookup in both directions."""

import numpy as np

from ..core.arrays import Array, Codes
from .checker import Case, Exercise


def _categories(rng: np.random.Generator) -> list[Case]:
    return [
        {"sums": np.array([3.0, 9.0]), "counts": np.array([1, 3]), "s": 2.0},
        {"sums": np.array([-4.0, 0.0, 30.0]), "counts": np.array([2, 0, 20]), "s": 0.5},
        {"sums": rng.integers(-20, 20, 4) * 1.0, "counts": rng.integers(1, 9, 4), "s": 1.5},
    ]


def _posterior(sums: Array, counts: Codes, s: float) -> tuple[Array, Array]:
    return sums / (counts + s**2), s / np.sqrt(counts + s**2)


Exercise(
    "posterior",
    10,
    _categories,
    _posterior,
    {
        "The second array holds variances. Take their square root.": (
            lambda sums, counts, s: (sums / (counts + s**2), s**2 / (counts + s**2))
        ),
        "You used s where the formulas have its square, the variance of the noise.": (
            lambda sums, counts, s: _posterior(sums, counts, s**0.5)
        ),
        "You took the square root of the numerator only. sigma is the square root of the "
        "whole fraction.": (lambda sums, counts, s: (sums / (counts + s**2), s / (counts + s**2))),
        "These are the plain means, with no shrinkage. The prior acts like s ** 2 more rows "
        "whose sum is 0, so add s ** 2 to the counts.": (
            lambda sums, counts, s: (sums / counts, s / np.sqrt(counts + s**2))
        ),
    },
)


def _batches(rng: np.random.Generator) -> list[Case]:
    return [
        {"kl": np.array([2.0, 6.0]), "counts": np.array([1, 3]), "codes": np.array([1, 0, 1])},
        {"kl": np.array([1.0, 8, 5]), "counts": np.array([2, 4, 9]), "codes": np.array([1, 1, 0])},
        {
            "kl": rng.uniform(1, 9, 4).round(1),
            "counts": rng.integers(6, 20, 4),
            "codes": rng.integers(0, 4, 6),
        },
    ]


Exercise(
    "batch_penalty",
    10,
    _batches,
    lambda kl, counts, codes: np.sum(kl[codes] / counts[codes]),
    {
        "You added a category's whole KL for each of its rows. The penalty would then grow as "
        "fast as the data, and more rows would never reduce the shrinkage. Divide each KL by "
        "its category's count.": (lambda kl, counts, codes: np.sum(kl[codes])),
        "You added the whole KL of each category in the batch, so the next batch would add it "
        "again. Each row adds its category's KL divided by the count in the whole training "
        "set.": (lambda kl, counts, codes: np.sum(kl[np.unique(codes)])),
        "You added one share for each category in the batch. Add one share for each row, so a "
        "category with two rows in the batch adds two shares.": (
            lambda kl, counts, codes: np.sum((kl / counts)[np.unique(codes)])
        ),
        "You summed over the categories. Sum over the rows of the batch.": (
            lambda kl, counts, codes: np.sum(kl / counts)
        ),
        "This is the mean over the batch. Return the sum, as we do for the squared errors.": (
            lambda kl, counts, codes: np.mean(kl[codes] / counts[codes])
        ),
    },
)


def _passes(rng: np.random.Generator) -> list[Case]:
    small = np.array([3.0, 0.5, 2.0, 4.0]).reshape(4, 1, 1)
    large = rng.uniform(0.2, 1.5, (4, 3, 2)).round(1)
    shares = np.array([[0.1]]), np.array([[1.0], [0.25], [0.5]])
    names = ("mu", "sigma", "noise", "d_x", "share")
    return [
        dict(zip(names, (*arrays, share), strict=True))
        for arrays, share in zip((small, large), shares, strict=True)
    ]


def _backward(mu: Array, sigma: Array, noise: Array, d_x: Array, share: Array) -> tuple:
    return d_x + share * mu, d_x * sigma * noise + share * (sigma**2 - 1)


Exercise(
    "noisy_backward",
    10,
    _passes,
    _backward,
    {
        "These gradients include only the path through x. The penalty also depends on mu and "
        "rho, so add its derivatives.": (
            lambda mu, sigma, noise, d_x, share: _backward(mu, sigma, noise, d_x, 0 * share)
        ),
        "These gradients include only the penalty. mu and rho also change x, so add the path "
        "through d_x.": (
            lambda mu, sigma, noise, d_x, share: _backward(mu, sigma, noise, 0 * d_x, share)
        ),
        "You multiplied the penalty's derivatives by d_x. The penalty is added to the loss "
        "directly, and does not pass through x.": (
            lambda mu, sigma, noise, d_x, share: _backward(mu, sigma, noise, d_x, d_x * share)
        ),
        "You computed exp(sigma). The argument sigma is already exp(rho).": (
            lambda mu, sigma, noise, d_x, share: _backward(mu, np.exp(sigma), noise, d_x, share)
        ),
        "You left out the derivative of the penalty's last term, -rho. This term is what "
        "stops sigma from falling to 0.": (
            lambda mu, sigma, noise, d_x, share: (
                d_x + share * mu,
                d_x * sigma * noise + share * sigma**2,
            )
        ),
        "You left out `share`. It multiplies the penalty, and so it multiplies the penalty's "
        "derivatives too.": (
            lambda mu, sigma, noise, d_x, share: _backward(mu, sigma, noise, d_x, share**0)
        ),
        "Your second array is the gradient for sigma. To get the gradient for rho, multiply "
        "it by the derivative of sigma = exp(rho), which is sigma.": (
            lambda mu, sigma, noise, d_x, share: (
                d_x + share * mu,
                d_x * noise + share * (sigma - 1 / sigma),
            )
        ),
        "A factor is missing in the path from rho through x. The derivative of x with respect "
        "to rho is sigma * noise.": (
            lambda mu, sigma, noise, d_x, share: _backward(mu, sigma, noise / sigma, d_x, share)
        ),
        "The penalty's derivatives are twice the right size. In the KL, a factor of 1/2 "
        "stands before the squares.": (
            lambda mu, sigma, noise, d_x, share: _backward(mu, sigma, noise, d_x, 2 * share)
        ),
    },
)


def _new_rows(rng: np.random.Generator) -> list[Case]:
    small = {"mu": np.array([[2.0], [5.0]]), "sigma": np.array([[0.5], [0.1]])}
    large = {"mu": rng.normal(size=(3, 2)).round(1), "sigma": rng.uniform(size=(3, 2)).round(1)}
    return [
        small | {"codes": np.array([0, -1]), "noise": np.array([2.0])},
        large | {"codes": np.array([2, -1, 0, 2]), "noise": np.array([-1.0, 0.5])},
    ]


def _draw(mu: Array, sigma: Array, codes: Codes, noise: Array, unseen: float = 1.0) -> Array:
    return np.vstack([mu + sigma * noise, unseen * noise])[codes]


Exercise(
    "draw_rows",
    10,
    _new_rows,
    _draw,
    {
        "The unseen category took the last row, because NumPy counts -1 from the end.": (
            lambda mu, sigma, codes, noise: (mu + sigma * noise)[codes]
        ),
        "Category 0 was treated as unseen. Only the code -1 is.": (
            lambda mu, sigma, codes, noise: _draw(mu, sigma, np.where(codes, codes, -1), noise)
        ),
        "The unseen category got exactly 0, as if we were certain about it. Draw it from the "
        "prior, with mu = 0 and sigma = 1.": (
            lambda mu, sigma, codes, noise: _draw(mu, sigma, codes, noise, unseen=0)
        ),
        "The unseen category got the prior's mean, but the sigma of the last category. The "
        "prior has sigma = 1.": (
            lambda mu, sigma, codes, noise: _draw(mu, sigma, codes, noise, unseen=sigma[-1])
        ),
    },
)
