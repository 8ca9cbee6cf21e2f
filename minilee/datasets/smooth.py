"""A simulated table in which one number says how much the two columns interact.

Each category has a hidden position: u for the first column, and v for the second. Then

    E(y | x) = sqrt(1 - s) (u + v) + sqrt(2 s) u v

The positions have mean 0 and variance 1, so the first term has variance 2 (1 - s) and the second
has variance 2 s. The signal therefore always has variance 2, and s is the share of it that no sum
of one effect for each column can express.
"""

from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array
from ..methods.common.protocol import whole_number

NOISE_VARIANCE = 1.0
SIGNAL_VARIANCE = 2.0


class Floors(NamedTuple):
    """The lowest mean squared errors that can be expected on new rows."""

    noise: float  # for any model
    best_sum: float  # for a model that adds one effect for each column


def smooth_table(
    *, k: int = 100, rows: int = 10, interaction: float = 0.5, seed: int | None = 0
) -> tuple[Array, Array]:
    """X holds two labels from 1 to k, paired at random, and each label is in exactly `rows` rows.

    `interaction` is the share of the signal that a sum cannot express. The true means do not depend
    on the seed, so a table with another seed is a test set.

    >>> X, y = smooth_table(k=50, rows=10, interaction=0.8)
    >>> X.shape
    (500, 2)
    """
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(1, whole_number("k", k) + 1), whole_number("rows", rows))
    X = np.column_stack([rng.permutation(labels), rng.permutation(labels)])
    y = rng.normal(smooth_mean(X, k=k, interaction=interaction), np.sqrt(NOISE_VARIANCE))
    return X, y


def smooth_mean(X: Any, *, k: int = 100, interaction: float = 0.5) -> Array:
    """E(y | x). The positions are evenly spaced, in the order of the labels."""
    _check_share(interaction)
    if k < 2:
        raise ValueError(f"k must be at least 2, got {k}")
    labels = np.arange(1, k + 1)
    u, v = (np.asarray(X).T - labels.mean()) / labels.std()
    return np.sqrt(1 - interaction) * (u + v) + np.sqrt(2 * interaction) * u * v


def smooth_floors(interaction: float) -> Floors:
    """To a sum, the interaction is more noise.

    >>> smooth_floors(0.5)
    Floors(noise=1.0, best_sum=2.0)
    """
    _check_share(interaction)
    return Floors(NOISE_VARIANCE, NOISE_VARIANCE + interaction * SIGNAL_VARIANCE)


def _check_share(interaction: float) -> None:
    if not 0 <= interaction <= 1:
        raise ValueError(f"interaction is a share, from 0 to 1, got {interaction!r}")
