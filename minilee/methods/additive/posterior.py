"""What is not known about a column's effects, with all other columns allowed for.

Within a part of the sweep the covariance is known exactly. What the other parts add to it is
estimated from draws: solving the equations for pure noise gives one (Papandreou and Yuille, 2010).
"""

from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from ...core.arrays import Array
from ...util.parallel import checkpoint
from ..common.effects import mean_of
from .design import Block, times
from .equations import TOLERANCE, inverse_root
from .fitting import Fit
from .outputs import Counts, TwoClasses
from .terms import Places, chunks

# Among so few categories, one that alone differs hardly raises tau, and is shrunk too far.
# Their bounds therefore also span those of a fit that does not shrink them.
FEW_CATEGORIES = 12
MOST_ROUNDS = 5  # with fewer, a weak column's tau does not get far enough from 0
MOST_DRAWS = 248  # the width of a bound that rests on them is then within about 5%
KEPT = 16  # of the draws, for a long column
AT_ONCE = 400_000  # coefficients times the draws that are solved together


@dataclass
class Spread:
    """The covariance of k effects, as diag(own) + shared @ shared.T.

    For few categories it is that of the unshrunk effects, which lie `shift` from the reported
    ones. `shrunk` then holds the variances of the reported ones.
    """

    own: Array  # (k,)
    shared: Array  # (k, any)
    unit: float = 1.0  # the deviation of a standardised target
    shift: Array | None = None
    shrunk: Array | None = None

    def bounds(self, shares: Array, z: float) -> Array:
        """(2, k): from each effect to its bounds, once the mean by these shares is taken from all.

        Each bound lies z standard deviations away.
        """
        shared = self.shared - mean_of(self.shared, shares)
        margin = z * np.sqrt(_centred(self.own, shares) + np.sum(shared**2, axis=1))
        if self.shift is None or self.shrunk is None:
            return self.unit * np.array([-margin, margin])
        shift = self.shift - np.sum(shares * self.shift)
        shrunk_margin = z * np.sqrt(_centred(self.shrunk, shares))
        down = np.minimum(shift - margin, -shrunk_margin)
        up = np.maximum(shift + margin, shrunk_margin)
        return self.unit * np.array([down, up])

    def standard_error(self, weights: Array) -> float:
        """Of the sum of the effects, each times its weight."""
        variance = np.sum(weights**2 * self.own) + np.sum(mean_of(self.shared, weights) ** 2)
        return self.unit * float(np.sqrt(variance))


def _centred(variances: Array, shares: Array) -> Array:
    """The variances of independent effects, once their mean by these shares is taken from each."""
    return (variances * (1 - 2 * shares) + np.sum(shares**2 * variances)).clip(0)


class Posterior:
    """It carries a copy of the fit on, under the more careful assumptions that bounds need.

    - A prior keeps each tau off zero. REML often puts a weak column's tau at 0, and would then be
      certain that its effects are 0.
    - The blocks in `unshrunk` get a wide prior.
    - The variance of counts may grow as a negative binomial's does.
    - For classes, tau is about one standard error higher.

    How far that moves an effect from the one in `reported` counts as a further error.
    """

    def __init__(self, fit: Fit, reported: Array, unshrunk: list[Block], tolerance: float) -> None:
        self.shrunk = {block.at.start: fit.v[block.at] for block in unshrunk}
        fit = copy(fit)
        fit.outputs = copy(fit.outputs)
        fit.off_zero = np.ones(len(fit.off_zero))
        fit.learned = fit.learned.copy()
        for block in unshrunk:
            fit.learned[block.at] = False
        if isinstance(fit.outputs, Counts):
            fit.outputs.allow_for_large_counts()
        if isinstance(fit.outputs, TwoClasses):
            _raise_by_a_standard_error(fit)
        for _ in islice(fit.rounds(tolerance), MOST_ROUNDS - 1):
            checkpoint()
        self.shift = (fit.c - reported)[:, None]
        self.equations = fit.equations
        count = min(max(8 * (fit.effort - 1), KEPT), MOST_DRAWS)
        self._draw(0 if fit.equations.is_exact else count, fit.rng)

    def _draw(self, count: int, rng: np.random.Generator) -> None:
        equations = self.equations
        design = equations.design

        def noise_of(r: int, rows: slice) -> Array:
            W = equations.W[rows, None] / equations.dispersion
            return np.sqrt(W) * _signs(rng, (len(W), r))

        self.draws = np.empty((design.q, count))
        self.swept = np.empty((design.q, count))
        for some in chunks(count, max(AT_ONCE // design.q, 4)):
            r = len(range(count)[some])
            noise = design.scatter(partial(noise_of, r), r)  # with the next line, of covariance A
            noise += np.sqrt(equations.prior)[:, None] * _signs(rng, noise.shape)
            self.draws[:, some] = equations.solve(noise, TOLERANCE) / np.sqrt(count)
            self.swept[:, some] = equations.sweep(noise) / np.sqrt(count)

    def of(self, block: Block, calendar: list[tuple[Block, Places]]) -> Spread:
        """Of a block's table; for dates, of that plus the calendar's terms at each date."""
        parts = zip(self.equations.parts, self.equations.roots, strict=True)
        part, root = next((part, root) for part, root in parts if block.at.start in part.at)

        def errors(of: Block) -> Array:
            """Columns whose products add up to the covariance of a table. The shift comes last."""
            inside = np.flatnonzero((of.at.start <= part.at) & (part.at < of.at.stop))
            draws = self.draws[of.at] - self.swept[of.at] if len(inside) else self.draws[of.at]
            exact = np.zeros((len(draws), len(root) if root.ndim == 2 else 0))
            if exact.size and len(inside):
                exact = root[:, inside].T
            return of.table(np.hstack([draws, exact, self.shift[of.at]]))

        shared = errors(block)
        for each, places in calendar:
            shared += places.look_up(errors(each))
        shared -= mean_of(shared, block.shares)
        if root.ndim == 1:
            return Spread((root**2).astype(np.float32), _a_few_columns(shared))
        own = np.zeros(block.k, np.float32)
        if block.at.start not in self.shrunk:
            return Spread(own, _k_columns(shared))
        shift = shared[:, -1].copy()
        shrunk = self.shrunk[block.at.start]
        return Spread(own, _k_columns(shared[:, :-1]), shift=shift, shrunk=shrunk)


def _signs(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Noise of variance 1. Only its covariance matters, and signs are the quickest to draw."""
    return 2 * rng.integers(2, size=shape, dtype=np.int8) - 1


def _raise_by_a_standard_error(fit: Fit) -> None:
    """With few rows in a category, a higher tau stretches every log odds ratio.

    So their bounds must allow for what is not known about tau. A prior of weight a raises log tau
    by a times its variance. The inverse of that variance is twice the sum of the squared shares
    that the rows take from the effects' prior variance. Independent errors add as squares, so each
    of m taus is raised by its standard error over the root of m.
    """
    shares = 1 - fit.v * fit.prior()
    random = fit.random_blocks()
    for block in random:
        weight = np.sqrt(2 * np.sum(shares[block.at] ** 2) / len(random))
        fit.off_zero[fit.starts.index(block.at.start)] = max(weight, 1)


def _a_few_columns(shared: Array) -> Array:
    """The first columns, scaled so that they give each effect the variance of all."""
    kept = shared[:, :KEPT]
    scales = np.einsum("kr,kr->k", shared, shared) / (np.einsum("kr,kr->k", kept, kept) + 1e-300)
    return (kept * np.sqrt(scales)[:, None]).astype(np.float32)


def _k_columns(shared: Array) -> Array:
    """Cholesky's factor of shared @ shared.T: the same covariance, in no more columns than rows."""
    covariance = times(shared, shared.T)
    covariance += (1e-12 * covariance.diagonal().max() + 1e-300) * np.eye(len(shared))
    return times(covariance, inverse_root(covariance).T).astype(np.float32)
