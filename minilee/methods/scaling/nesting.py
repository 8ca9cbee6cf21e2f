"""Nested columns in MORALS, such as schools within districts.

The schools' effects can imitate any effect of the districts, so many solutions fit equally well.
We choose the one of a hierarchical analysis of variance: the districts keep all that they can
explain, and a school's effect is its difference from its district. A new school then gets its
district's effect. A number that is the same within each school counts as a coarser column too.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...core.arrays import Array, Codes
from .directions import best_fit
from .sweeps import SumOfEffects, Variable, sweep_until_still

GLANCE = 100  # rows. They are enough to show that most columns are not nested


def favour_coarser_columns(
    fit: SumOfEffects, variables: list[Variable], numbers: Array, tol: float, max_iter: int
) -> None:
    """Move effects from each nominal column to the columns that contain it. Their sum stays."""
    finest_first = sorted(range(len(variables)), key=lambda j: -len(variables[j].counts))
    for fine in (variables[j] for j in finest_first if variables[j].order is None):
        k = len(fine.counts)
        rows = np.empty(k, np.intp)  # one row of each category
        rows[fine.codes] = np.arange(len(fine.codes))
        stand_ins = rows[fine.codes]
        labels = list(_constant_within([each.codes for each in variables], stand_ins))
        linear = list(_constant_within(list(numbers.T), stand_ins))
        if len(labels) + len(linear) == 1:  # only the column itself
            continue

        # A small regression, with a row for each category: of their joint effect on the coarser.
        x = numbers[rows][:, linear]
        effect = x @ fit.slopes[linear]
        for j in labels:
            effect += fit.effects[j][variables[j].codes[rows]]
        same = [j for j in labels if variables[j].order is None and len(variables[j].counts) == k]
        coarser = [j for j in labels if j not in same]
        if coarser or linear:
            columns = [variables[j].taken(rows, fine.counts) for j in coarser]
            run = partial(sweep_until_still, columns, numbers=x, t=effect, max_iter=max_iter)
            part = best_fit(columns, partial(run, weights=fine.counts), tol, lambda done: None)
            effect = effect - part.predicted(columns, x)
            fit.slopes[linear] = part.slopes
            for j, explained in zip(coarser, part.effects, strict=True):
                fit.effects[j] = explained

        # The rest is the column's own. Columns that only rename it, as a code does, share it.
        for j in same:
            fit.effects[j] = np.empty(k)
            fit.effects[j][variables[j].codes[rows]] = effect / len(same)


def _constant_within(columns: list[Array], stand_ins: Codes) -> Iterator[int]:
    """The columns in which each row has the same value as the row that stands for its category."""
    for j, values in enumerate(columns):
        may_be = (values[:GLANCE] == values[stand_ins[:GLANCE]]).all()
        if may_be and (values == values[stand_ins]).all():
            yield j
