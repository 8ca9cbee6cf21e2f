"""The sweeps of PRINCALS: ordinary PCA of the quantified columns, and then new quantifications."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ...core.arrays import Array
from . import imputation
from .maps import EMPTY
from .orders import OrderedTable
from .sweeps import Variable, share_settled
from .weighting import weighted

STARTS = 5  # nominal columns have no natural start, and one may end in a local optimum
ROUGH = 1e-4  # starts are compared once their moves are this small


@dataclass
class Solution:
    """The quantified table. Its m columns are the label columns, and then the numbers."""

    scores: list[Array]  # the quantifications of each label column
    H: Array  # (m, n): a line for each column, standardised
    # Filling gaps changes a column's mean and deviation: H holds (score - mean) / deviation.
    means: Array
    deviations: Array
    totals: list[float] = field(default_factory=list)  # the sum of the p eigenvalues, by sweep
    move: float = np.inf  # the largest change in the last sweep


def correlations(H: Array, read: OrderedTable) -> Array:
    """With passive gaps, a row that answered half of the columns has its products doubled."""
    factors = read.weights if read.answered is None else read.weights / read.answered
    return weighted(H, factors) @ H.T / read.n


def principal_components(H: Array, read: OrderedTable, p: int) -> tuple[Array, Array]:
    """Ordinary PCA: the p largest eigenvalues of the correlations, and the loadings A, (m, p)."""
    eigenvalues, V = np.linalg.eigh(correlations(H, read))
    eigenvalues = np.maximum(eigenvalues[::-1][:p], 0)
    return eigenvalues, V[:, ::-1][:, :p] * np.sqrt(eigenvalues)


def score_weights(eigenvalues: Array, A: Array) -> Array:
    """What turns quantified columns into object scores."""
    return A / np.where(eigenvalues > EMPTY, eigenvalues, np.inf)


def object_scores(H: Array, read: OrderedTable, eigenvalues: Array, A: Array) -> Array:
    """Z.T, shape (p, n)."""
    Z = score_weights(eigenvalues, A).T @ H
    return Z if read.answered is None else Z / read.answered


def varying(read: OrderedTable) -> int:
    """How many columns have more than one value."""
    labels = sum(len(variable.counts) > 1 for variable in read.variables)
    return labels + int(np.sum(read.x.numbers.var(axis=0) > EMPTY))


def best_solution(
    read: OrderedTable,
    p: int,
    tol: float,
    max_iter: int,
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> Solution:
    """Sweep roughly from each start, and then to the end from the best of them."""
    nominal = any(v.order is None and len(v.counts) > 2 for v in read.variables)
    starts = STARTS if nominal else 1
    is_gap = None
    if read.missing == "impute" and read.gaps:
        is_gap = read.gap_matrix()
        m = varying(read)

    def settled(fit: Solution, tol: float, stage: int) -> Solution:
        while len(fit.totals) < max_iter and fit.move >= tol:
            eigenvalues, A = principal_components(fit.H, read, p)
            fit.totals.append(float(eigenvalues.sum()))
            Z = object_scores(fit.H, read, eigenvalues, A)
            if is_gap is None:
                fit.move = _quantify(fit, read, Z, A)
            else:
                before = fit.H.copy()
                _quantify(fit, read, Z, A)
                _impute(fit, read, is_gap, *imputation.shrunk(A, eigenvalues, m))
                fit.move = float(np.abs(fit.H - before).max())
            progress((stage + share_settled(fit.move, tol)) / (starts + 1))
        return fit

    rough = (settled(_start(read, rng), max(tol, ROUGH), stage) for stage in range(starts))
    return settled(max(rough, key=lambda fit: fit.totals[-1]), tol, starts)


def _quantify(fit: Solution, read: OrderedTable, Z: Array, A: Array) -> float:
    """Move each label column to what the components make of it, in the rows that answered it.

    Returns the largest move.
    """
    before = np.concatenate([[], *fit.scores])
    for j, variable in enumerate(read.variables):
        scores = variable.standardised(variable.best_effect(variable.means(A[j] @ Z), 1))
        if scores is None:  # the components say nothing about this column
            continue
        fit.scores[j] = scores
        fit.H[j] = _by_row((scores - fit.means[j]) / fit.deviations[j], variable)
    return float(np.abs(np.concatenate([[], *fit.scores]) - before).max(initial=0))


def _impute(fit: Solution, read: OrderedTable, is_gap: Array, B: Array, noise: float) -> None:
    """Fill the gaps, and standardise the completed columns."""
    H = imputation.completed(fit.H.T, is_gap, B, noise).T
    means = weighted(H, read.weights).sum(axis=1) / read.n
    H -= means[:, None]
    variances = weighted(H**2, read.weights).sum(axis=1) / read.n
    deviations = np.sqrt(np.where(variances > EMPTY, variances, 1))
    fit.H = H / deviations[:, None]
    fit.means += fit.deviations * means
    fit.deviations *= deviations


def _by_row(scores: Array, variable: Variable) -> Array:
    """G @ scores. A gap that is in no category gets 0."""
    return np.concatenate([scores, [0.0]]).take(variable.codes)


def _start(read: OrderedTable, rng: np.random.Generator) -> Solution:
    scores = [_first_scores(variable, rng) for variable in read.variables]
    H = np.vstack([*map(_by_row, scores, read.variables), read.x.numbers.T])
    return Solution(scores, H, means=np.zeros(len(H)), deviations=np.ones(len(H)))


def _first_scores(variable: Variable, rng: np.random.Generator) -> Array:
    """Equal steps for an ordinal column, with a gap at their mean; any values for a nominal one."""
    if variable.order is None:
        scores = rng.standard_normal(len(variable.counts))
    else:
        ranks = np.arange(len(variable.order))
        scores = np.zeros(len(variable.counts))
        scores[variable.order] = ranks - np.average(ranks, weights=variable.counts[variable.order])
        if len(ranks) == 1:  # all that varies is whether there is an answer
            scores[variable.order] = 1
    standard = variable.standardised(scores)
    return np.zeros(len(scores)) if standard is None else standard
