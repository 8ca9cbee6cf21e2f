"""What is not known about a row: an unseen label, or a new group. See also common/stand_ins.py.

Its prediction is the average over the effects that training had, on the target's scale. With no
link or a log link, one effect gives that average for every row. For classes none does, as the
answer depends on the row's other columns. There a few effects stand in for all.
"""

import numpy as np

from ...core import CrossEntropy
from ...core.arrays import Array
from ..common.effects import mean_of

STAND_INS = 32  # each is the mean of a slice of the effects, so few are needed
DRAWS = 2000  # pairs, over all categories: enough for a mean probability within about 0.002


def probabilities(link: Array) -> Array:
    """(..., classes). Two classes have one link: the log odds of the second."""
    if link.shape[-1] > 1:
        return CrossEntropy().mean(link)
    odds = np.exp(link.clip(-700, 700))
    return np.concatenate([1 / (1 + odds), odds / (1 + odds)], axis=-1)


def mean_effect(multiplies: bool, effects: Array, shares: Array) -> Array:
    """For a number: the one effect whose prediction is the mean of these effects' predictions."""
    return np.log(mean_of(np.exp(effects), shares)) if multiplies else mean_of(effects, shares)


def stand_ins(base: Array, means: Array, sds: Array, shares: Array) -> Array:
    """For classes: (STAND_INS, outputs), equally likely effects that together stand for k others.

    Those k are uncertain, with these posterior means and standard deviations. Draws of them are
    sorted, and cut into slices of equal share. Each slice gets the effect that gives its mean
    probabilities, in a row whose other columns have the link `base`.
    """
    pairs = DRAWS // len(means) + 1
    effects = np.concatenate(means + sds * opposite_draws(pairs, sds.shape, seed=0))
    order = np.lexsort([effects.max(axis=1), effects.argmax(axis=1)])
    shares = np.tile(shares, 2 * pairs)[order]
    chances = probabilities(base + effects[order])
    ends = np.append(0, np.cumsum(shares))
    cuts = np.linspace(0, ends[-1], STAND_INS + 1)
    totals = [np.interp(cuts, ends, np.append(0, np.cumsum(shares * each))) for each in chances.T]
    return effects_for(np.diff(totals).T, base)


def effects_for(chances: Array, base: Array) -> Array:
    """The effects that lead from `base` to these probabilities, or to any multiple of them."""
    links = np.log(chances.clip(1e-300))
    if len(base) == 1:
        return links[:, 1:] - links[:, :1] - base
    links -= base
    return links - links.mean(axis=1, keepdims=True)  # what all classes share changes nothing


def opposite_draws(pairs: int, shape: tuple[int, ...], seed: int) -> Array:
    """(2 * pairs, *shape), from N(0, 1). Each draw comes with its opposite, so their mean is 0."""
    draws = np.random.default_rng(seed).standard_normal((pairs, *shape))
    return np.concatenate([draws, -draws])
