"""Trained networks, put to use: the mean and the variance of their predictions under draws of C."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...core import Dense, Likelihood, Mixed, Network, NoisyEmbedding
from ...core.arrays import Array, Codes
from ...fused.draws import fused_draws
from ...fused.layout import NotStock
from ...util.parallel import checkpoint
from .features import Features
from .trends import Trend

DRAWS = 32  # for a variance or an unseen label. Members share them
QUICK_DRAWS = 6  # for any other mean
CHUNK = 4096  # rows at a time, so that memory does not grow with the table
OUTPUTS = 2**20  # and fewer rows if draws * rows * classes would pass this

Runner = Callable[[Mixed, slice], Array]


def lookups_of(network: Network) -> list[Any]:
    return network.layers[0].columns  # type: ignore[attr-defined]


def output_bias(network: Network) -> Array:
    return [*network.parameters().values()][-1].value


@dataclass
class Member:
    """One network, with the fixed draws that stand for what is not known about its C."""

    network: Network
    draws: Array  # (s, lookups * p), the same for every row; one row of zeros without a prior
    quick: int  # how many of the first draws are enough for a mean
    unseen: Array  # (m, p): the mean row of an unseen label
    stand_ins: Codes | None = None  # (s, m): the category that an unseen label is in each draw

    @property
    def lookups(self) -> list[Any]:
        return lookups_of(self.network)

    @classmethod
    def plain(cls, network: Network, counts: list[Array]) -> "Member":
        """Without a prior there is one pass, and an unseen label is the training rows' mean."""
        tables = [lookup.C.value for lookup in lookups_of(network)]
        unseen = np.array([mean_row(C, count) for C, count in zip(tables, counts, strict=True)])
        return cls(network, np.zeros((1, unseen.size)), 1, unseen)

    @classmethod
    def noisy(cls, network: Network, m: int, members: int, rng: np.random.Generator) -> "Member":
        """An unseen label is a random one of those seen."""
        s = DRAWS // min(members, 2)
        tables = [lookup.C.value for lookup in lookups_of(network)]
        stand_ins = label_stand_ins(network, m, s, rng)
        draws = paired_draws(s, sum(C.shape[1] for C in tables), rng)
        unseen = np.array([C.mean(axis=0) for C in tables[:m]])
        quick = 2 * max(QUICK_DRAWS // 2 // members, 1)  # whole pairs
        return cls(network, draws, quick, unseen, stand_ins)

    def unseen_rows(self) -> Array:
        """(s, lookups * p): what each lookup gives for an unseen label, in each draw."""
        rows = self.draws.copy()
        p = self.unseen.shape[-1]
        for c, (lookup, mean) in enumerate(zip(self.lookups, self.unseen, strict=False)):
            block = rows[:, c * p : c * p + p]
            if self.stand_ins is not None:  # shifted, so that their mean is that of all
                C = lookup.C.value[self.stand_ins[:, c]]
                rho = lookup.rho.value[self.stand_ins[:, c]]
                block[:] = C - C.mean(axis=0) + np.exp(rho) * block
            block += mean
        return rows

    def runner(self, fused: bool) -> Runner:
        """A function that gives the predictions under some of the draws, (s, rows, outputs)."""
        try:
            predictions = (fused_draws if fused else numpy_draws)(self.network)
        except NotStock:  # no Numba, or the user has put a layer of their own into network_
            predictions = numpy_draws(self.network)
        unseen = self.unseen_rows()
        return lambda x, which: predictions(x, self.draws[which], unseen[which])


def label_stand_ins(network: Network, m: int, s: int, rng: np.random.Generator) -> Codes:
    """(s, m): categories of each of the m label columns, picked evenly along its C."""
    stand_ins = np.empty((s, m), np.int32)
    dense = next(layer for layer in network.layers if isinstance(layer, Dense))
    for c, lookup in enumerate(lookups_of(network)[:m]):
        C = lookup.C.value
        k, p = C.shape
        W = dense.W.value[c * p : (c + 1) * p]
        # Power iteration finds the axis along which the next layer sees C vary most.
        seen = np.atleast_2d(np.cov(C.T, bias=True)) @ W @ W.T
        axis = W @ W.T @ np.linalg.matrix_power(seen / max(seen.trace(), 1e-300), 8).sum(axis=1)
        lined_up = np.argsort(np.einsum("kp,p->k", C, axis), kind="stable")
        evenly = (rng.permutation(s) + 0.5) / s * k
        stand_ins[:, c] = lined_up[evenly.astype(int)]
    return stand_ins


def numpy_draws(network: Network) -> Callable[[Mixed, Array, Array], Array]:
    """As `fused_draws`, by the layers themselves."""
    lookups = lookups_of(network)
    rest = Network([*map(copy.copy, network.layers[1:])])  # copies, as a layer keeps its input

    def predictions(x: Mixed, draws: Array, unseen: Array) -> Array:
        mean = np.empty((len(x), draws.shape[1]))
        deviation = np.zeros(mean.shape)
        is_new = np.zeros(mean.shape, bool)
        for c, (lookup, codes) in enumerate(zip(lookups, x.codes.T, strict=True)):
            p = lookup.C.value.shape[1]
            block = slice(c * p, (c + 1) * p)
            mean[:, block] = lookup.C.value[codes]
            is_new[:, block] = codes[:, None] < 0
            if isinstance(lookup, NoisyEmbedding):
                deviation[:, block] = np.exp(lookup.rho.value[codes])
        outputs = []
        for draw, row in zip(draws, unseen, strict=True):
            looked_up = np.where(is_new, row, mean + deviation * draw)
            outputs.append(rest.forward(np.hstack([looked_up, x.numbers])))
        return network.loss.mean(np.stack(outputs))

    return predictions


def paired_draws(s: int, width: int, rng: np.random.Generator) -> Array:
    """Draws of +1 or -1 in pairs (e, -e). Neighbouring columns are uncorrelated from the start."""
    hadamard: Array = np.ones((1, 1))
    while 2 * len(hadamard) < s:
        hadamard = np.kron(hadamard, [[1, 1], [1, -1]])
    half = hadamard[:, np.arange(width) % len(hadamard)] * rng.choice([-1, 1], width)
    return np.stack([half, -half], axis=1).reshape(s, width)


def mean_row(C: Array, counts: Array) -> Array:
    return np.einsum("k,kp->p", counts / counts.sum(), C)  # not BLAS, whose sums vary with threads


@dataclass
class Predictions:
    """Of a regression."""

    x: Mixed
    mean: Array  # with any exposure
    variance: Array  # over what is not known about C

    @property
    def unseen(self) -> Array:
        return self.x.codes.min(axis=1, initial=0) < 0


@dataclass
class Predictor:
    """An ensemble. Sums take one draw after another, so a row's rounding ignores its batch."""

    features: Features
    members: list[Member]
    fused: bool
    trends: list[Trend] = field(default_factory=list)

    @cached_property
    def loss(self) -> Likelihood:
        return self.members[0].network.loss

    @cached_property
    def outputs(self) -> int:
        return output_bias(self.members[0].network).size

    def without_stand_ins(self) -> "Predictor":
        """An unseen label is then the mean row of C, which takes far fewer passes."""
        return replace(self, members=[replace(each, stand_ins=None) for each in self.members])

    def mean(self, x: Mixed) -> Array:
        """(n, outputs)."""
        means = self._mean(x, self.features.apply)
        for trend in self.trends:
            means = self.loss.mean(self.loss.output(means) + trend.at(x.numbers))
        return means

    def mean_given(self, features: Mixed) -> Array:
        """The networks' part of it, for rows that have been through `features.apply` already."""
        return self._mean(features, lambda given: given)

    def _mean(self, x: Mixed, prepare: Callable[[Mixed], Mixed]) -> Array:
        runs = [member.runner(self.fused) for member in self.members]
        means = np.zeros((len(x), self.outputs))
        for rows in self._chunks(len(x)):
            given = prepare(x[rows])
            unseen = _with_unseen(given)
            for member, run in zip(self.members, runs, strict=True):
                mean = _average(run(given, slice(member.quick)))
                if member.stand_ins is not None and len(unseen):
                    mean[unseen] = _average(run(given[unseen], slice(None)))
                means[rows] += mean
        means /= len(self.members)
        return means

    def variance(self, x: Mixed) -> Array:
        """(n,): of a regression's prediction, over what is not known about its categories."""
        runs = [member.runner(self.fused) for member in self.members]
        variances = np.zeros(len(x))
        for rows in self._chunks(len(x)):
            given = self.features.apply(x[rows])
            unseen = _with_unseen(given)
            new = x[rows][unseen]
            for member, run in zip(self.members, runs, strict=True):
                out = run(given, slice(None))[..., 0]
                if member.stand_ins is not None and len(new):
                    for d, picked in enumerate(member.stand_ins):  # its encodings come with it
                        stood_in = Mixed(np.where(new.codes < 0, picked, new.codes), new.numbers)
                        in_draw_d = run(self.features.apply(stood_in), slice(d, d + 1))
                        out[d, unseen] = in_draw_d.ravel()
                variances[rows] += _average((out - _average(out)) ** 2)
        if self.loss.multiplies:
            for trend in self.trends:
                variances *= np.exp(2 * trend.at(x.numbers)[:, 0])
        return variances / len(self.members)

    def predictions(self, x: Mixed, offset: Array | None) -> Predictions:
        exposure = 1 if offset is None else np.exp(offset)
        return Predictions(x, self.mean(x)[:, 0] * exposure, self.variance(x) * exposure**2)

    def _chunks(self, n: int) -> Iterator[slice]:
        size = min(max(OUTPUTS // (len(self.members[0].draws) * self.outputs), 32), CHUNK)
        for start in range(0, n, size):
            checkpoint()
            yield slice(start, start + size)


def _with_unseen(x: Mixed) -> Codes:
    """The rows that hold an unseen label."""
    return np.unique(np.flatnonzero(x.codes < 0) // max(x.codes.shape[1], 1))


def _average(draws: Array) -> Array:
    return sum(draws[1:], draws[0]) / len(draws)
