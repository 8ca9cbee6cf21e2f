"""The fit of one output. Each round takes a Newton step, then learns the priors and the noise."""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Array
from .design import Block, DesignMatrix
from .equations import TOLERANCE, Equations, parts_of
from .outputs import Outputs
from .terms import chunks

WIDE = 5.0  # the deviation of a fixed prior, on the link's scale or in the target's deviations
MOST_ROUNDS = 40
PROBED = 2_000_000  # a small and narrow table can afford more probes: from 3 to 32


class Fit:
    """The coefficients c start at 0, on top of the outputs' constant."""

    def __init__(self, design: DesignMatrix, outputs: Outputs) -> None:
        self.design, self.outputs, self.c = design, outputs, np.zeros(design.q)
        self.starts = [block.at.start for block in design.blocks]
        self.learned = np.concatenate([block.learned for block in design.blocks])
        self.variances = np.full(len(design.blocks), 0.1)  # tau ** 2, for each block
        self.parameters = 1.0  # their effective number
        self.null_dispersion = outputs.dispersion(self.parameters, 1.0)
        self.parts = parts_of(design, outputs.W())

        self.rng = np.random.default_rng(0)
        self.r = int(np.clip(PROBED // (max(design.n, design.q) * len(design.blocks) ** 2), 3, 32))
        self.signs = self._signs() if len(self.parts) > 1 else np.empty((design.q, 0))
        self.probed: Array | None = None

    def rounds(self, tolerance: float, off_zero: bool = False) -> Iterator[float]:
        """Go on until a round adds less than `tolerance` to the log likelihood.

        After each, yield a guess of the share that is done.
        """
        self.moves, self.strides = np.zeros(len(self.starts)), np.ones(len(self.starts))
        for done in range(MOST_ROUNDS):
            if self.round(off_zero) < tolerance and done:
                break
            yield 1 - 0.8 ** (done + 1)

    def deviation(self, block: Block) -> float:
        """Its tau."""
        return float(np.sqrt(self.variances[self.starts.index(block.at.start)]))

    def round(self, off_zero: bool = False) -> float:
        """Return about how much the log likelihood rose. `off_zero` puts a weak prior on tau."""
        gain = self.step()
        # A coefficient counts as a parameter by the share of its prior variance that the rows took.
        parameters = 1 - self.prior() * self._posterior_variances()
        self.parameters = float(parameters.sum())
        return gain + self._learn_variances(parameters, off_zero)

    def step(self) -> float:
        """Newton's step, under the priors as they are. Return about how much it gained."""
        outputs, prior, W = self.outputs, self.prior(), self.outputs.W()
        dispersion = outputs.dispersion(self.parameters, self.null_dispersion)
        if outputs.information_varies and self.c.any():
            self.parts = parts_of(self.design, W)
        self.equations = Equations(self.design, self.parts, W, dispersion, prior)

        sums = self.design.scatter(lambda rows: outputs.slopes(rows)[:, None], 1)
        gradient = sums / dispersion - (prior * self.c)[:, None]
        roughly = 1e-3 * np.sum(gradient * self.equations.sweep(gradient)) + 1e-5
        step = self._take(self.equations.solve(gradient, roughly)[:, 0], prior)
        return float(np.sum(gradient[:, 0] * step) / 2)

    def _signs(self) -> Array:
        """The probes, (q, r). The learned blocks take turns, or they would blur each other."""
        signs = np.zeros((self.design.q, self.r))
        learning = [block for block in self.design.blocks if block.learned.any()]
        turns = min(len(learning), self.r)
        for i, block in enumerate(learning):
            own = signs[block.at, i % turns :: turns]
            own[:] = self.rng.choice([-1, 1], own.shape) / np.sqrt(own.shape[1])
        return signs * self.learned[:, None]

    def prior(self) -> Array:
        """1 / variance, for each coefficient."""
        sizes = np.diff(self.starts, append=self.design.q)
        return 1 / np.where(self.learned, np.repeat(self.variances, sizes), WIDE**2)

    def _by_block(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts)

    def _posterior_variances(self) -> Array:
        """Of each coefficient: the diagonal of the inverse of A.

        For random signs u, the mean of u * (M @ u) is the diagonal of M (Hutchinson, 1990). Here M
        is what the sweep misses of the inverse of A, as the rest is known.
        """
        equations, prior = self.equations, self.equations.prior
        if equations.is_exact:
            return equations.variances
        probes = self.signs * np.sqrt(prior)[:, None]
        swept = equations.sweep(probes)
        start = swept if self.probed is None else self.probed
        self.probed = equations.solve(probes, TOLERANCE / self.r, start)
        return equations.variances + np.sum(probes * (self.probed - swept), axis=1) / prior

    def _take(self, step: Array, prior: Array) -> Array:
        """Halve the step until it does not lower the posterior, as a link's may."""
        fitted, change = self.design.look_up(step[:, None]), np.empty(self.design.n)
        for rows in chunks(self.design.n):
            change[rows] = fitted(rows)[:, 0]

        def cost(length: float) -> float:
            penalty = np.sum(prior * (self.c + length * step) ** 2) / 2
            return self.outputs.loss_after(change, length) / self.equations.dispersion + penalty

        before, length = cost(0), 1.0
        while length > 1e-9 and not cost(length) <= before + 1e-12 * abs(before):
            length /= 2
        change *= length
        self.outputs.out += change
        self.c = self.c + length * step
        return length * step

    def _learn_variances(self, parameters: Array, off_zero: bool) -> float:
        """REML: tau ** 2 is the effects' sum of squares over their effective number.

        The prior of Chung and others (2013) in effect adds one more square, of size tau ** 2.
        Return about how much the log likelihood rises.
        """
        squares = self._by_block(self.learned * self.c**2) + off_zero * self.variances
        number = self._by_block(self.learned * parameters).clip(0)
        wanted = np.divide(squares, number, out=self.variances.copy(), where=number > 0)
        limits = min(1e-4 * self.equations.dispersion / self.equations.W.sum(), 1e-4), WIDE**2
        moves = np.log(wanted.clip(*limits) / self.variances)

        # A weak column's tau creeps. While its moves hardly shrink, take several at once.
        creeps = moves * self.moves > self.moves**2 / 2
        self.strides, self.moves = np.where(creeps, np.minimum(2 * self.strides, 8), 1), moves
        further = ((self.strides - 1) * moves).clip(-1, 1)
        self.variances = (self.variances * np.exp(moves + further)).clip(*limits)
        return float(np.sum(number * moves * (moves + further)) / 2)
