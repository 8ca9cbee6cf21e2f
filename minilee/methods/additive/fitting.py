"""The fit of one output. Each round takes a Newton step, then learns the priors and the noise."""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Array
from .design import Block, DesignMatrix
from .equations import TOLERANCE, Equations, Part, parts_of
from .outputs import Outputs
from .terms import chunks

# The deviation of a prior that is not learned, on the link's scale or in the target's deviations.
# It keeps finite the effects of a category with no events, and of columns that say the same.
WIDE = 5.0
MOST_ROUNDS = 40
EFFORT = 2_000_000  # over a table's size: the more probes and draws a small table can afford
MOST_PROBES = 12  # more would hardly change any tau


class Fit:
    """The coefficients c start at 0, on top of the outputs' constant."""

    def __init__(self, design: DesignMatrix, outputs: Outputs, cases_per_row: float = 1.0) -> None:
        self.design = design
        self.outputs = outputs
        self.cases_per_row = cases_per_row  # more than 1 where the rows were made from tallies
        self.c = np.zeros(design.q)
        self.v = np.zeros(design.q)  # of each random effect: its variance, given all the others
        self.starts = [block.at.start for block in design.blocks]
        self.learned = np.concatenate([block.learned for block in design.blocks])
        self.variances = np.full(len(design.blocks), 0.1)  # tau ** 2, for each block
        self.off_zero = np.zeros(len(design.blocks))  # the weight of a prior on each tau, up to 1
        self.parameters = 1.0  # their effective number
        self.parts: list[Part] = []

        self.rng = np.random.default_rng(0)
        self.effort = EFFORT // (max(design.n, design.q) * len(design.blocks) ** 2)
        self.r = min(max(self.effort, 3), MOST_PROBES)
        self.signs: Array | None = None
        self.probed: Array | None = None

    def rounds(self, tolerance: float) -> Iterator[float]:
        """Go on until a round adds less than `tolerance` to the log likelihood.

        After each, yield a guess of the share that is done.
        """
        self.moves = np.zeros(len(self.starts))
        self.strides = np.ones(len(self.starts))
        for done in range(MOST_ROUNDS):
            if self.round() < tolerance and done:
                break
            yield 1 - 0.8 ** (done + 1)

    def round(self) -> float:
        """Return about how much the log likelihood rose."""
        gain = self.step()
        prior = self.prior()
        variances = self._posterior_variances(TOLERANCE * max(gain, 1))  # rough while far off
        counts = self.equations.counts()
        if self.outputs.information_varies:
            # The step has changed the rows' weights. With the old ones, tau would move in a zigzag.
            before = counts
            counts = self._recounted(before)
            variances = variances + 1 / (counts + prior) - 1 / (before + prior)
        # A coefficient counts as a parameter by the share of its prior variance that the rows took.
        parameters = 1 - prior * variances
        self.parameters = float(parameters.sum())
        gain += self._learn_variances(parameters)
        self._update_v(counts)
        return gain

    def step(self) -> float:
        """Newton's step, under the priors as they are. Return about how much it gained."""
        outputs = self.outputs
        slopes, information = outputs.all_derivatives()
        W = outputs.weights * information  # each row's weight in the normal equations
        dispersion = self._dispersion(slopes, information)
        if outputs.information_varies or not self.parts:
            self.parts = parts_of(self.design, W)
        prior = self.prior()
        self.equations = Equations(self.design, self.parts, W, dispersion, prior)

        slopes *= outputs.weights
        sums = self.design.scatter(lambda rows: slopes[rows, None], 1)
        gradient = sums / dispersion - (prior * self.c)[:, None]
        roughly = 5e-3 * np.sum(gradient * self.equations.sweep(gradient)) + 1e-5
        step = self._take(self.equations.solve(gradient, roughly)[:, 0], prior)
        return float(np.sum(gradient[:, 0] * step) / 2)

    def prior(self) -> Array:
        """1 / variance, for each coefficient."""
        sizes = np.diff(self.starts, append=self.design.q)
        return 1 / np.where(self.learned, np.repeat(self.variances, sizes), WIDE**2)

    def deviation(self, block: Block) -> float:
        """Its tau."""
        return float(np.sqrt(self.variances[self.starts.index(block.at.start)]))

    def noise(self) -> float:
        """The dispersion of a row with the mean weight."""
        slopes, information = self.outputs.all_derivatives()
        spare = max(self.design.n - self.parameters, 1)
        return self.outputs.dispersion(slopes, information, self.outputs.weights, spare)

    def tariff(self, link_of_mean: Array) -> Array:
        """The coefficients whose plain sum gives the mean prediction, and not the median.

        A row's mean prediction has the link `out + link_of_mean`. Under a log link that adds half
        of each effect's variance. For classes it adds a share that differs from row to row, and a
        table can only hold the average share: about half for a rare class, and 0 for an even one.
        """
        W = self.equations.W
        share = np.sum(W * link_of_mean) / (np.sum(W * self.outputs.v) + 1e-300)
        return self.c + share * self.v

    def random_blocks(self) -> list[Block]:
        blocks = self.design.blocks
        return [block for block in blocks if block.is_random and self.learned[block.at.start]]

    def _recounted(self, counts: Array) -> Array:
        """The same counts, but for the random effects with the rows' weights as they now are."""
        W = self.outputs.weights * self.outputs.all_derivatives()[1]
        counts = counts.copy()
        for block in self.random_blocks():
            counts[block.at] = block.places.counts(W, block.k) / self.equations.dispersion
        return counts

    def _update_v(self, counts: Array) -> None:
        """An effect's precision is its prior's plus its rows'. A row's v sums over its effects."""
        precisions = counts + self.prior()
        self.v = np.zeros(self.design.q)
        for block in self.random_blocks():
            self.v[block.at] = 1 / precisions[block.at]
        if self.outputs.uses_variance:
            self.outputs.v = np.zeros(self.design.n)
            for block in self.random_blocks():
                self.outputs.v += self.v[block.at].take(block.places.codes)

    def _dispersion(self, slopes: Array, information: Array) -> float:
        """The one that the equations use.

        The usual estimate takes a heavy row for a precise one. The sandwich estimate squares the
        weights, and so lets that row stand for many. To be safe, this is the larger of the two.
        """
        outputs = self.outputs
        weights = outputs.weights
        spare = self.design.n - self.parameters
        estimate = outputs.dispersion(slopes, information, weights, max(spare, 1))
        if np.ptp(weights):
            squared = weights**2 / weights.mean()
            estimate = max(
                estimate, outputs.dispersion(slopes, information, squared, max(spare, 1))
            )
        if not self.parts:
            self.first_dispersion = estimate
        if spare < 1:  # the effects fit every row, and nothing is left to show the noise
            estimate = spare * estimate + (1 - spare) * self.first_dispersion
        estimate /= self.cases_per_row
        return max(estimate, 1e-12 * np.sum(weights * information))  # or a perfect fit is singular

    def _take(self, step: Array, prior: Array) -> Array:
        """Halve the step until it does not lower the posterior, as a link's may."""
        fitted = self.design.look_up(step[:, None])
        change = np.empty(self.design.n)
        for rows in chunks(self.design.n):
            change[rows] = fitted(rows)[:, 0]

        def cost(length: float) -> float:
            penalty = np.sum(prior * (self.c + length * step) ** 2) / 2
            return self.outputs.loss_after(change, length) / self.equations.dispersion + penalty

        length = 1.0
        if not self.outputs.is_safe(change):
            before = cost(0)
            while length > 1e-9 and not cost(length) <= before + 1e-12 * abs(before):
                length /= 2
        self.outputs.out = self.outputs.out + length * change
        self.c = self.c + length * step
        return length * step

    def _posterior_variances(self, tolerance: float) -> Array:
        """Of each coefficient: the diagonal of the inverse of A.

        For random signs u, the mean of u * (M @ u) is the diagonal of M (Hutchinson, 1990). Here M
        is what the sweep misses of the inverse of A, as the rest is known.
        """
        equations = self.equations
        if equations.is_exact:
            return equations.variances
        if self.signs is None:
            self.signs = self._signs()
        probes = self.signs * np.sqrt(self.learned * equations.prior)[:, None]
        swept = equations.sweep(probes)
        start = swept if self.probed is None else self.probed
        self.probed = equations.solve(probes, tolerance / self.r, start)
        missed = np.sum(probes * (self.probed - swept), axis=1) / equations.prior
        return equations.variances + missed

    def _signs(self) -> Array:
        """The probes, (q, r). The learned blocks take turns, or they would blur each other."""
        signs = np.zeros((self.design.q, self.r))
        learning = [block for block in self.design.blocks if block.learned.any()]
        turns = min(len(learning), self.r)
        for i, block in enumerate(learning):
            own = signs[block.at, i % turns :: turns]
            own[:] = self.rng.choice([-1, 1], own.shape) / np.sqrt(own.shape[1])
        return signs

    def _learn_variances(self, parameters: Array) -> float:
        """REML: tau ** 2 is the effects' sum of squares over their effective number.

        The prior of Chung and others (2013), which keeps tau off zero, in effect adds one more
        square, of size tau ** 2. Return about how much the log likelihood rises.
        """
        squares = np.add.reduceat(self.learned * self.c**2, self.starts)
        squares += self.off_zero * self.variances
        number = np.add.reduceat(self.learned * parameters, self.starts).clip(0)
        wanted = np.divide(squares, number, out=self.variances.copy(), where=number > 0)
        least = 1e-4 * min(self.equations.dispersion / self.equations.W.sum(), 1)
        moves = np.log(wanted.clip(least, WIDE**2) / self.variances)

        # A weak column's tau creeps. While its moves hardly shrink, take several at once.
        creeps = moves * self.moves > self.moves**2 / 2
        self.strides[creeps] = np.minimum(2 * self.strides[creeps], 8)
        self.strides[moves * self.moves <= 0] = 1  # it has gone too far
        self.moves = moves
        further = ((self.strides - 1) * moves).clip(-1, 1)
        self.variances = (self.variances * np.exp(moves + further)).clip(least, WIDE**2)
        return float(np.sum(number * moves * (moves + further)) / 2)
