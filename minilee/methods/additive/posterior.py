"""What is not known about a column's effects, with all other columns allowed for.

Within a part of the sweep the covariance is known exactly. What the other parts add to it is
estimated from draws: solving the equations for pure noise gives one (Papandreou and Yuille, 2010).
"""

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
from .terms import Places, chunks

MOST_ROUNDS = 6
KEPT = 16  # of the draws, for a long column
AT_ONCE = 400_000  # coefficients times the draws that are solved together


@dataclass
class Spread:
    """The covariance of k effects, as diag(own) + shared @ shared.T."""

    own: Array  # (k,)
    shared: Array  # (k, any)
    unit: float = 1.0  # the deviation of a standardised target

    def deviations(self, shares: Array) -> Array:
        """Of each effect less the mean of all, weighted by these shares."""
        own = self.own * (1 - 2 * shares) + np.sum(shares**2 * self.own)
        shared = self.shared - mean_of(self.shared, shares)
        return self.unit * np.sqrt(own.clip(0) + np.sum(shared**2, axis=1))


class Posterior:
    """Making one carries the fit on, under the more careful assumptions that bounds need.

    One is a prior that keeps each tau off zero. REML often puts a weak column's tau at 0, and would
    then be certain that its effects are 0.
    """

    def __init__(self, fit: Fit, tolerance: float) -> None:
        reported = fit.c
        if fit.outputs.loss == "poisson":
            fit.outputs.allow_for_large_counts()
        for _ in islice(fit.rounds(tolerance, off_zero=True), MOST_ROUNDS - 1):
            checkpoint()
        self.shift = (fit.c - reported)[:, None]  # an error of the reported effects, like any other
        self.equations = equations = fit.equations
        design = fit.design
        # A table that could afford more probes can afford more draws: from 16 to 248.
        count = 0 if equations.is_exact else 8 * (fit.r - 1)

        def noise_of(r: int, rows: slice) -> Array:
            W = equations.W[rows, None] / equations.dispersion
            return np.sqrt(W) * fit.rng.standard_normal((len(W), r))

        self.draws, self.swept = np.empty((2, design.q, count))
        for some in chunks(count, max(AT_ONCE // design.q, 4)):
            r = len(range(count)[some])
            noise = design.scatter(partial(noise_of, r), r)  # with the next line, of covariance A
            noise += np.sqrt(equations.prior)[:, None] * fit.rng.standard_normal(noise.shape)
            self.draws[:, some] = equations.solve(noise, TOLERANCE) / np.sqrt(count)
            self.swept[:, some] = equations.sweep(noise) / np.sqrt(count)

    def of(self, block: Block, calendar: list[tuple[Block, Places]]) -> Spread:
        """Of a block's table; for dates, of that plus the calendar's terms at each date."""
        parts = zip(self.equations.parts, self.equations.roots, strict=True)
        part, root = next((part, root) for part, root in parts if block.at.start in part.at)

        def errors(of: Block) -> Array:
            """Columns whose products add up to the covariance of a block's table."""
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
        variances = np.einsum("kr,kr->k", shared, shared)
        if root.ndim == 1:  # a few draws, scaled to the variance of all
            kept = shared[:, :KEPT]
            kept *= np.sqrt(variances / (np.einsum("kr,kr->k", kept, kept) + 1e-300))[:, None]
            return Spread((root**2).astype(np.float32), kept.astype(np.float32))
        covariance = times(shared, shared.T) + (1e-12 * variances.max() + 1e-300) * np.eye(block.k)
        shared = times(covariance, inverse_root(covariance).T)  # Cholesky's factor: k columns do
        return Spread(np.zeros(block.k, np.float32), shared.astype(np.float32))
