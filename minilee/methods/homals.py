"""HOMALS (Gifi, 1990): quantifications with no target, or multiple correspondence analysis."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core import Mixed
from ..core.arrays import Array
from ..tables.containers import Key
from ..tables.scaling import Scale
from ..tables.schema import Schema
from ..tables.warning import warn
from .columnwise import by_name
from .protocol import Method, generator, positive_number, whole_number
from .quantifications import Quantifications, category_sums, quantify, rows_of


class HOMALS(Method):
    """Place rows and categories in p dimensions, each category at the centre of its rows.

    A number column stays linear: its points lie along one line.

    Parameters
    ----------
    p : int
        The number of dimensions.
    tol, max_iter
        Stop when the two steps move no object score by `tol`, or warn after `max_iter` sweeps.
    categorical : list of names or positions, optional
        The label columns. Guessed from the types if None.
    random_state : int
        For the starting point, which matters only where two eigenvalues are equal.

    Attributes
    ----------
    quantifications_ : dict of Quantifications
    object_scores_ : array (n, p)
        With mean 0 and Z.T @ Z = n I, on principal axes. `transform` gives them for new rows.
    discrimination_ : dict of arrays (p,)
        The variance of each quantified column.
    eigenvalues_ : array (p,)
        The mean of the discrimination measures.
    losses_ : list
        1 - the mean eigenvalue, after each sweep.

    Examples
    --------
    >>> X = {"pet": ["cat", "cat", "dog", "dog"], "home": ["flat", "flat", "farm", "farm"]}
    >>> HOMALS(p=1).fit(X).eigenvalues_.round(6)
    array([1.])
    """

    _needs_target = False
    _scale: Scale
    _loadings: Array
    eigenvalues_: Array
    quantifications_: dict[Key, Quantifications]

    def __init__(
        self,
        *,
        p: int = 2,
        tol: float = 1e-10,
        max_iter: int = 1000,
        categorical: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.p = p
        self.tol = tol
        self.max_iter = max_iter
        self.categorical = categorical
        self.random_state = random_state

    def _fit(self, X: Any, y: Any) -> dict[str, Any]:
        p, tol = whole_number("p", self.p), positive_number("tol", self.tol)
        max_iter = whole_number("max_iter", self.max_iter)
        schema, x = Schema.learn(X, self.categorical)
        scale, counts = Scale.of(x.numbers), [each.counts for each in schema.categories]
        x = Mixed(np.asfortranarray(x.codes, np.intp), scale.apply(x.numbers))
        most = min(len(x) - 1, sum(len(each) - 1 for each in counts) + x.numbers.shape[1])
        if p > most:
            raise ValueError(
                f"p={p} is too many: this table (n_samples={len(x)}, "
                f"n_features={len(schema.keys)}) has at most {most} dimensions"
            )

        def points(Z: Array) -> tuple[list[Array], Array]:
            """Step 1: each category goes to the mean of its rows."""
            pairs = zip(x.codes.T, counts, strict=True)
            tables = [category_sums(codes, Z, len(n)) / n[:, None] for codes, n in pairs]
            return tables, x.numbers.T @ Z / len(x)

        def both_steps(Z: Array) -> Array:
            Z = _objects(x, *points(Z))
            return Z - Z.mean(axis=0)  # or all would collapse on one point

        start = generator(self.random_state).standard_normal((len(x), p))
        Z, losses = _settle(both_steps, start - start.mean(axis=0), tol, max_iter)
        if len(losses) == max_iter:
            warn(f"HOMALS was still moving after {max_iter:,} sweeps: raise max_iter, or tol")
        tables, loadings = points(Z)
        stacked = np.vstack([*tables, loadings])
        Z = Z * np.where(stacked[np.abs(stacked).argmax(axis=0), np.arange(p)] < 0, -1, 1)
        tables, loadings = points(Z)
        measures = [n @ C**2 / len(x) for n, C in zip(counts, tables, strict=True)] + [*loadings**2]
        keys = [*schema.label_keys, *(schema.keys[j] for j in schema.numbers)]
        keys += [f"{schema.keys[schema.numbers[c]]}_missing" for c in schema.flagged]
        return {
            "_schema": schema,
            "_scale": scale,
            "_loadings": loadings,
            "quantifications_": by_name([quantify(schema, c, C) for c, C in enumerate(tables)]),
            "object_scores_": Z,
            "discrimination_": dict(zip(keys, measures, strict=True)),
            "eigenvalues_": np.mean(measures, axis=0),
            "losses_": losses,
            "n_iter_": len(losses),
        }

    def _transform(self, X: Any) -> Array:
        x = self._schema.read(X)
        tables = [q.values for q in self.quantifications_.values()]
        Z = _objects(Mixed(x.codes, self._scale.apply(x.numbers)), tables, self._loadings)
        return Z / np.where(self.eigenvalues_ > 1e-12, self.eigenvalues_, np.inf)

    def _names_out(self, names: list[str]) -> list[str]:
        return [f"homals_{r + 1}" for r in range(len(self.eigenvalues_))]


def _objects(x: Mixed, tables: list[Array], loadings: Array) -> Array:
    """Step 2: each row goes to the mean of its categories. An unseen one is at the origin."""
    Z = x.numbers @ loadings
    for C, codes in zip(tables, x.codes.T, strict=True):
        Z += rows_of(C, codes, 0.0)
    return Z / (len(tables) + len(loadings))


def _settle(
    both_steps: Callable[[Array], Array], Z: Array, tol: float, max_iter: int
) -> tuple[Array, list[float]]:
    """The orthonormal scores that the two steps only rescale.

    Repeating the steps gets there, but takes thousands of sweeps when eigenvalues are close. So
    each sweep takes the best scores in the span of the current ones, the move that the steps
    propose, and the last move (Knyazev's locally optimal iteration).
    """
    losses: list[float] = []
    (n, p), directions = Z.shape, Z
    while len(losses) < max_iter:
        basis = np.linalg.qr(directions)[0]
        stepped = both_steps(basis)
        eigenvalues, axes = np.linalg.eigh(basis.T @ stepped)
        eigenvalues, axes = eigenvalues[::-1][:p], axes[:, ::-1][:, :p]
        Z = basis @ axes
        move = stepped @ axes - Z * eigenvalues
        losses.append(float(1 - eigenvalues.mean()))
        if np.abs(move).max() * np.sqrt(n) < tol:
            break
        last_move = [basis[:, p:] @ axes[p:]] if len(losses) > 1 else []
        directions = np.hstack([Z, move, *last_move])
        del basis, stepped, last_move
    return Z * np.sqrt(n), losses
