"""Alternating least squares: the sweep of MORALS, and the monotone fit that it uses."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...core.arrays import Array, Codes
from .weighting import weighted

FIXED_ORDER = 12  # columns. More settle far sooner if each sweep takes them in a new order


def monotone_fit(means: Array, counts: Array) -> Array:
    """The non-decreasing values closest to `means`: pool neighbours that are out of order.

    >>> monotone_fit(np.array([1.0, 4.0, 1.0]), np.array([1, 2, 1]))
    array([1., 3., 3.])
    """
    pools: list[tuple[float, float, int]] = []  # mean, rows, categories
    for mean, rows in zip(means.tolist(), counts.tolist(), strict=True):
        size = 1
        while pools and pools[-1][0] > mean:
            earlier, more_rows, more = pools.pop()
            mean = (earlier * more_rows + mean * rows) / (more_rows + rows)
            rows += more_rows
            size += more
        pools.append((mean, rows, size))
    return np.array([mean for mean, _, size in pools for _ in range(size)])


def share_settled(move: float, tol: float) -> float:
    """How far an iteration has come: its moves shrink by a steady factor, from about 1 to `tol`."""
    return 0.0 if max(move, tol) >= 1 else min(0.99, float(np.log(max(move, tol)) / np.log(tol)))


@dataclass
class Variable:
    """A label column, as the sweep sees it."""

    codes: Codes  # k for a gap that is in no category
    counts: Codes
    order: Codes | None = None  # for an ordinal one, its codes from lowest to highest
    shrinkage: float = 0.0  # ridge: as if this many more rows had no effect
    weights: Array | None = None  # of the rows
    name: str = ""

    @cached_property
    def n(self) -> float:
        return len(self.codes) if self.weights is None else self.weights.sum()

    @cached_property
    def answers(self) -> float:
        """Fewer than n, if some gaps are in no category."""
        return float(self.counts.sum())

    def means(self, target: Array) -> Array:
        k = len(self.counts)
        return np.bincount(self.codes, weighted(target, self.weights), k)[:k] / self.counts

    def best_effect(self, means: Array, direction: int) -> Array:
        """The effect of each category that is closest to its mean, within the constraints."""
        if self.shrinkage:
            trust = self.counts / (self.counts + self.shrinkage)
            centre = np.average(means, weights=trust)  # the intercept, which is not shrunk
            return centre + trust * (means - centre)
        return self.constrained(means, direction)

    def constrained(self, means: Array, direction: int) -> Array:
        """Rising along the order for direction +1, falling for -1, the better of the two for 0."""
        if self.order is None:
            return means
        if direction == 0:
            both = (self.constrained(means, sign) for sign in (1, -1))
            return min(both, key=lambda effect: self.counts @ (effect - means) ** 2)
        ordered = means[self.order] if direction > 0 else -means[self.order]
        fitted = monotone_fit(ordered, self.counts[self.order])
        effect = means.copy()  # a missing category has no place in the order, and stays free
        effect[self.order] = fitted if direction > 0 else -fitted
        return effect

    def direction_of(self, effect: Array) -> int:
        """-1 if the effect falls along the order, and otherwise +1."""
        order = self.order
        return -1 if order is not None and effect[order[-1]] < effect[order[0]] else 1

    def standardised(self, scores: Array) -> Array | None:
        """With mean 0 and a sum of squares of n over the rows; None if they are all the same."""
        scores = scores - self.counts @ scores / self.answers
        spread = np.sqrt(self.counts @ scores**2 / self.n)
        return scores / spread if spread > 1e-12 else None

    def taken(self, rows: Codes, weights: Array | None) -> "Variable":
        """The same column on these rows, without the categories that they lack."""
        counts = np.bincount(self.codes[rows], weights, len(self.counts))
        recoded = np.cumsum(counts > 0) - 1
        ordered = None
        if self.order is not None and counts[self.order].any():
            ordered = recoded[self.order[counts[self.order] > 0]]
        codes = recoded[self.codes[rows]]
        return Variable(codes, counts[counts > 0], ordered, weights=weights, name=self.name)


@dataclass
class SumOfEffects:
    """t is about the sum of each variable's effect, plus numbers @ slopes."""

    effects: list[Array]
    slopes: Array
    response: Array | None = None  # the quantification of an ordinal response
    losses: list[float] = field(default_factory=list)
    converged: bool = False
    move: float = np.inf  # the largest change in the last sweep

    def predicted(self, variables: list[Variable], numbers: Array) -> Array:
        total = numbers @ self.slopes
        for variable, effect in zip(variables, self.effects, strict=True):
            total += effect.take(variable.codes)
        return total


def sweep_until_still(
    variables: list[Variable],
    directions: list[int],
    numbers: Array,
    t: Array,
    *,
    response: Variable | None = None,
    weights: Array | None = None,
    tol: float,
    max_iter: int,
    start: SumOfEffects | None = None,
    stop: Callable[[SumOfEffects], object] = lambda fit: False,
) -> SumOfEffects:
    """Refit one variable at a time to what the others leave over. `t` and `numbers` are centred.

    The effects begin at 0, or at those of `start`. `stop` sees each sweep's fit, and may end them.
    """
    fit = SumOfEffects(
        [np.zeros(len(each.counts)) for each in variables], np.zeros(numbers.shape[1])
    )
    residual = t.copy()
    if start is not None:
        fit = SumOfEffects(list(start.effects), start.slopes.copy(), start.response)
        if response is not None and start.response is not None:
            t = start.response[response.codes]
        residual = t - fit.predicted(variables, numbers)
    inverse = np.linalg.pinv(weighted(numbers.T, weights) @ numbers, rcond=1e-12, hermitian=True)
    turns = _turns(variables)
    while len(fit.losses) < max_iter and not fit.converged:
        changes = []
        for j in next(turns):
            variable = variables[j]
            effect = fit.effects[j]
            means = effect + variable.means(residual)  # those of the partial residual
            fit.effects[j] = variable.best_effect(means, directions[j])
            changes.append(fit.effects[j] - effect)
            residual -= changes[-1].take(variable.codes)
        if numbers.shape[1]:
            changes.append(inverse @ (numbers.T @ weighted(residual, weights)))
            fit.slopes += changes[-1]
            residual -= numbers @ changes[-1]
        if response is not None:
            fitted = t - residual
            scores = response.standardised(response.best_effect(response.means(fitted), 1))
            if scores is not None:  # otherwise the prediction says nothing about the response
                fit.response = scores
                changes.append(scores[response.codes] - t)
                t = scores[response.codes]
                residual = t - fitted
        fit.losses.append(float(np.average(residual**2, weights=weights)))
        fit.move = float(np.abs(np.concatenate(changes)).max())
        fit.converged = fit.move < tol
        if stop(fit):
            break
    return fit


def _turns(variables: list[Variable]) -> Iterator[Iterable[int]]:
    """The order of each sweep, which does not depend on the order of the table's columns.

    An effect that two columns could explain goes to the earlier one, so the coarser comes first.
    """
    keys = [(len(variable.counts), variable.name) for variable in variables]
    order = sorted(range(len(variables)), key=keys.__getitem__)
    rng = np.random.default_rng(0)
    while True:
        yield order
        if len(order) > FIXED_ORDER:
            order = rng.permutation(order).tolist()
