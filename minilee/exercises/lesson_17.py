"""Lesson 17: perplexity, bigram counts, canonical correlations and attention."""

import numpy as np

from ..core.arrays import Array, Codes
from .checker import Case, Exercise
from .describing import slips


def _predictions(rng: np.random.Generator) -> list[Case]:
    weights = rng.integers(1, 9, (6, 4))
    return [
        {"P": np.array([[0.5, 0.25, 0.25], [0.125, 0.125, 0.75]]), "y": np.array([0, 1])},
        {"P": weights / weights.sum(axis=1, keepdims=True), "y": rng.permutation(6) % 4},
        {"P": np.full((400, 10), 0.1), "y": rng.integers(0, 10, 400)},  # a product would be 0
    ]


def _perplexity(P: Array, y: Codes, slip: str = "") -> float:
    chosen = P[np.arange(len(y)), y]
    if slip == "all columns":
        chosen = P[:, y]
    if slip == "all entries":
        chosen = P
    if slip == "largest":
        chosen = P.max(axis=1)
    if slip == "mean first":
        return float(1 / chosen.mean())
    if slip == "mean of inverses":
        return float(np.mean(1 / chosen))
    if slip == "product":
        return float(np.prod(chosen) ** (-1 / len(y)))
    losses = -np.log2(chosen) if slip == "log2" else -np.log(chosen)
    loss = losses.sum() if slip == "sum" else losses.mean()
    if slip == "no exp":
        return float(loss)
    return float(np.exp(-loss if slip == "sign" else loss))


Exercise(
    "perplexity",
    17,
    _predictions,
    _perplexity,
    slips(
        _perplexity,
        {
            "no exp": "This is the cross-entropy. The perplexity is np.exp of it.",
            "sign": "The minus sign is missing. A perplexity is never below 1.",
            "sum": "You added the losses of the rows. Take their mean.",
            "log2": "You used np.log2 together with np.exp. Use the natural logarithm, np.log.",
            "mean first": "You took the mean of the probabilities. Take the logarithm of each "
            "probability first, and then the mean.",
            "mean of inverses": "This is the ordinary mean of 1 / probability. Take the mean of "
            "the logarithms, and then np.exp.",
            "all columns": "P[:, y] takes every column in y from every row. Row i needs only its "
            "own entry, P[i, y[i]]: give NumPy the row numbers too, with np.arange.",
            "all entries": "You used every entry of P. In each row, only the probability of the "
            "word that really came next counts.",
            "largest": "You used the largest probability of each row. Use the probability of the "
            "word that really came next, which y gives.",
            "product": "The formula is right, but a product of many probabilities is too small for "
            "a computer, and becomes 0. Add their logarithms instead.",
        },
    ),
)


def _pairs(rng: np.random.Generator) -> list[Case]:
    x = np.append(rng.integers(0, 3, 10), [0, 0])  # the last word never comes first
    y = np.append(rng.integers(0, 3, 10), [1, 1])  # nor next, and one pair comes twice
    return [
        {"x": np.array([0, 0, 0, 1]), "y": np.array([1, 1, 0, 1]), "k": 2, "penalty": 2.0},
        {"x": x, "y": y, "k": 4, "penalty": 3.0},
    ]


def _bigrams(x: Codes, y: Codes, k: int, penalty: float, slip: str = "") -> Array:
    counts = np.zeros((k, k))
    np.add.at(counts, (x, y), 1)
    if slip == "once":
        counts = np.minimum(counts, 1)
    if slip == "transposed":
        counts = counts.T
    frequencies = np.bincount(x if slip == "first words" else y, minlength=k) / len(y)
    if slip == "uniform":
        frequencies = np.full(k, 1 / k)
    if slip == "counts":
        frequencies = frequencies * len(y)
    if slip == "add to each":
        return (counts + penalty) / (counts.sum(axis=1, keepdims=True) + k * penalty)
    if slip == "no shrinkage":
        penalty = 0
    totals = counts.sum(axis=1, keepdims=True)
    if slip == "broadcast":
        totals = totals.T
    if slip == "column totals":
        totals = counts.sum(axis=0)
    return (counts + penalty * frequencies) / (totals + (0 if slip == "divisor" else penalty))


Exercise(
    "bigram_table",
    17,
    _pairs,
    _bigrams,
    slips(
        _bigrams,
        {
            "once": "A pair that occurs twice was counted once: counts[x, y] += 1 does that. Use "
            "np.add.at(counts, (x, y), 1), or a loop.",
            "transposed": "Your counts are transposed. The row is the word x, and the column is "
            "the next word y.",
            "first words": "You took the frequencies from x. They are those of the next word, y.",
            "uniform": "You shrink towards 1 / k, as if all words were equally common. Shrink "
            "towards the frequencies of the words in y.",
            "add to each": "You added the penalty to every count. The imaginary rows are shared "
            "among the words by their frequencies: add penalty * f.",
            "counts": "Your f holds counts. Divide them by the number of rows, so that they add up "
            "to 1.",
            "no shrinkage": "These are the raw shares. Add penalty * f to the counts, and penalty "
            "to the total of each row.",
            "divisor": "Your rows add up to more than 1. Add the penalty to the divisor too.",
            "broadcast": "The totals divided the columns, not the rows. Give them the shape "
            "(k, 1), with keepdims=True.",
            "column totals": "You divided by the totals of the columns. Each row must add up to 1, "
            "so use the totals of the rows: axis=1.",
        },
    ),
)


def _tables(rng: np.random.Generator) -> list[Case]:
    small = np.array([[1.0], [2.0], [3.0], [6.0]])
    A = rng.integers(0, 9, (8, 3)) + 9 * np.eye(8, 3)
    B = rng.integers(0, 9, (8, 3)) + 9 * np.eye(8, 3, -3)
    return [{"A": small, "B": np.array([[4.0], [3.0], [0.0], [1.0]])}, {"A": A, "B": B}]


def _canonical(A: Array, B: Array, slip: str = "") -> Array:
    def basis(table: Array) -> Array:
        if slip == "one mean":
            table = table - table.mean()
        elif slip != "not centred":
            table = table - table.mean(axis=0)
        if slip in ("only scaled", "by column"):
            return table / np.linalg.norm(table, axis=0)
        return table if slip == "raw" else np.linalg.qr(table)[0]

    cross = basis(A).T @ basis(B)
    if slip in ("by column", "diagonal"):
        return np.diag(cross)
    if slip == "matrix":
        return cross
    values = np.linalg.svd(cross, compute_uv=False)
    changed = {
        "squared": values**2,
        "rising": values[::-1],
        "divided": values / len(A),
        "not divided": values * len(A),
    }
    return changed.get(slip, values)


Exercise(
    "canonical_correlations",
    17,
    _tables,
    _canonical,
    slips(
        _canonical,
        {
            "not centred": "You did not centre. First subtract the mean of each column.",
            "one mean": "You subtracted one mean from the whole table. Each column has its own: "
            "use axis=0.",
            "raw": "You centred the tables, but did not make their columns orthonormal. The result "
            "still depends on their scale. Use np.linalg.qr.",
            "only scaled": "Each column has the right length, but the columns of one table are "
            "still correlated with each other. Use np.linalg.qr.",
            "by column": "You compared each column of A with the same column of B. A change of "
            "basis would alter those correlations. Use np.linalg.qr, and then np.linalg.svd.",
            "diagonal": "This is the diagonal of the matrix of correlations. Its singular values "
            "are needed: np.linalg.svd.",
            "matrix": "This is the whole matrix of correlations. Return its singular values.",
            "squared": "These are the squares of the correlations. Take their square roots.",
            "rising": "The values are right, but the largest must come first.",
            "divided": "Do not divide by n. The columns from np.linalg.qr have length 1, so their "
            "products are correlations already.",
            "not divided": "Your columns have variance 1, so their products must be divided by n.",
        },
    ),
)


def _sequences(rng: np.random.Generator) -> list[Case]:
    small = np.array([[1.0, 0.0], [0.0, 2.0], [1.0, 1.0]])
    Q, K, V = rng.integers(-2, 3, (3, 5, 3)) + np.eye(5, 3) / 2
    return [
        {"Q": small, "K": small[::-1].copy(), "V": np.array([[2.0, 0.0], [4.0, 8.0], [9.0, 1.0]])},
        {"Q": Q, "K": K, "V": V},
    ]


def _attention(Q: Array, K: Array, V: Array, slip: str = "") -> Array:
    n, p = Q.shape
    divisors = {"no divisor": 1, "p": p, "root of n": np.sqrt(n)}
    scores = (K @ Q.T if slip == "swapped" else Q @ K.T) / divisors.get(slip, np.sqrt(p))
    masks = {"no mask": np.ones((n, n)), "upper": np.tri(n).T, "not itself": np.tri(n, k=-1)}
    allowed = masks.get(slip, np.tri(n))
    weights = np.exp(scores * allowed) if slip == "zero scores" else np.exp(scores) * allowed
    totals = weights.sum(axis=1, keepdims=True)
    if slip == "mask last":
        totals = np.exp(scores).sum(axis=1, keepdims=True)
    if slip == "broadcast":
        totals = totals.T
    if slip == "columns":
        totals = weights.sum(axis=0)
    if slip != "no total":
        weights = weights / totals
    return weights if slip == "weights" else weights @ V


Exercise(
    "attention",
    17,
    _sequences,
    _attention,
    slips(
        _attention,
        {
            "no mask": "Every position looks at the later words too, and so sees the word that it "
            "must predict. Position i may use only positions 0 to i.",
            "upper": "Your positions look at the later words, not the earlier ones. Keep the lower "
            "triangle, as np.tri and np.tril do.",
            "not itself": "A position must look at itself too. Keep the diagonal.",
            "zero scores": "You set the scores of later words to 0, but exp(0) is 1, so they still "
            "have weight. Set the scores to -np.inf, or set the weights to 0 after np.exp.",
            "mask last": "You removed the later words after the softmax, so the weights add up to "
            "less than 1. Remove them before you divide by the total.",
            "no divisor": "Divide the scores by the square root of p, before np.exp.",
            "p": "You divided the scores by p. Divide them by its square root.",
            "root of n": "You divided by the square root of n. Use p, the number of columns.",
            "swapped": "Queries and keys are swapped. Row i holds the scores of query i: Q @ K.T.",
            "no total": "Your weights do not add up to 1. Divide each row by its total.",
            "broadcast": "The totals divided the columns, not the rows. Use keepdims=True.",
            "columns": "Your softmax runs down the columns. The weights of each row must add up to "
            "1: use axis=1.",
            "weights": "These are the weights. Use them to average the rows of V.",
        },
    ),
)
