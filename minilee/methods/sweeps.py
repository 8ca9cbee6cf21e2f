"""Alternating least squares: the sweep of MORALS, and the monotone fit that it uses."""

from dataclasses import dataclass, field

import numpy as np

from ..core.arrays import Array, Codes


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
            rows, size = rows + more_rows, size + more
        pools.append((mean, rows, size))
    return np.repeat([pool[0] for pool in pools], [pool[2] for pool in pools])


@dataclass
class Variable:
    """A label column, as the sweep sees it."""

    codes: Codes
    counts: Codes
    order: Codes | None = None  # for an ordinal one, its codes from lowest to highest
    shrinkage: float = 0.0  # ridge: as if this many more rows had no effect

    def best_effect(self, target: Array, direction: int) -> Array:
        """The effect of each category that is closest to `target`, within the constraints."""
        means = np.bincount(self.codes, target, len(self.counts)) / self.counts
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
        effect = means.copy()  # a missing category has no place in the order, and stays free
        ordered = direction * means[self.order]
        effect[self.order] = direction * monotone_fit(ordered, self.counts[self.order])
        return effect


@dataclass
class Additive:
    """t is about the sum of each variable's effect, plus numbers @ slopes."""

    effects: list[Array]
    slopes: Array
    response: Array | None = None  # the quantification of an ordinal response
    losses: list[float] = field(default_factory=list)
    converged: bool = False


def sweep_until_still(
    variables: list[Variable],
    directions: list[int],
    numbers: Array,
    t: Array,
    *,
    response: Variable | None = None,
    tol: float,
    max_iter: int,
) -> Additive:
    """Refit one variable at a time to what the others leave over. `t` and `numbers` are centred."""
    fit = Additive([np.zeros(len(each.counts)) for each in variables], np.zeros(numbers.shape[1]))
    inverse = np.linalg.pinv(numbers.T @ numbers, rcond=1e-12, hermitian=True)
    residual = t.copy()
    while len(fit.losses) < max_iter and not fit.converged:
        changes = []
        for j, (variable, direction) in enumerate(zip(variables, directions, strict=True)):
            residual += fit.effects[j][variable.codes]  # now the partial residual
            effect = variable.best_effect(residual, direction)
            residual -= effect[variable.codes]
            changes.append(effect - fit.effects[j])
            fit.effects[j] = effect
        if numbers.shape[1]:
            changes.append(inverse @ (numbers.T @ residual))
            fit.slopes += changes[-1]
            residual -= numbers @ changes[-1]
        if response is not None:
            predicted = t - residual
            scores = response.best_effect(predicted, 1)
            scores -= np.average(scores, weights=response.counts)
            spread = np.sqrt(np.average(scores**2, weights=response.counts))
            if spread > 1e-12:  # otherwise the prediction says nothing about the response
                fit.response = scores / spread
                changes.append(fit.response[response.codes] - t)
                t = fit.response[response.codes]
                residual = t - predicted
        fit.losses.append(float(np.mean(residual**2)))
        fit.converged = max(np.abs(change).max() for change in changes) < tol
    return fit
