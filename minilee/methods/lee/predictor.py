"""Trained networks, put to use: the mean and the variance of their predictions under draws of C."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...core import Likelihood, Mixed, Network, NoisyEmbedding
from ...core.arrays import Array, Codes
from ...fused.draws import fused_draws
from ...fused.layout import NotStock
from ...util.parallel import checkpoint
from .features import Features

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
        """An unseen label is a random one of those seen. They are picked evenly along C."""
        s, dense = DRAWS // min(members, 2), network.layers[1]
        tables = [lookup.C.value for lookup in lookups_of(network)]
        stand_ins = np.empty((s, m), np.int32)
        for c, C in enumerate(tables[:m]):
            W = dense.W.value[c * C.shape[1] :][: C.shape[1]]  # type: ignore[attr-defined]
            # Power iteration finds the axis along which the next layer sees C vary most.
            seen = np.atleast_2d(np.cov(C.T, bias=True)) @ W @ W.T
            axis = W @ W.T @ np.linalg.matrix_power(seen / max(seen.trace(), 1e-300), 8).sum(axis=1)
            evenly = ((rng.permutation(s) + 0.5) / s * len(C)).astype(int)
            stand_ins[:, c] = np.argsort(np.einsum("kp,p->k", C, axis), kind="stable")[evenly]
        draws = paired_draws(s, sum(C.shape[1] for C in tables), rng)
        unseen = np.array([C.mean(axis=0) for C in tables[:m]])
        return cls(network, draws, 2 * max(QUICK_DRAWS // 2 // members, 1), unseen, stand_ins)

    def without_stand_ins(self) -> "Member":
        return replace(self, stand_ins=None)

    def unseen_rows(self) -> Array:
        """(s, lookups * p): what each lookup gives for an unseen label, in each draw."""
        rows, p = self.draws.copy(), self.unseen.shape[-1]
        for c, (lookup, mean) in enumerate(zip(self.lookups, self.unseen, strict=False)):
            block = rows[:, c * p : c * p + p]
            if self.stand_ins is not None:  # shifted, so that their mean is that of all
                C, rho = (each.value[self.stand_ins[:, c]] for each in (lookup.C, lookup.rho))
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


def numpy_draws(network: Network) -> Callable[[Mixed, Array, Array], Array]:
    """As `fused_draws`, by the layers themselves."""
    lookups = lookups_of(network)
    rest = Network([*map(copy.copy, network.layers[1:])])  # copies, as a layer keeps its input

    def predictions(x: Mixed, draws: Array, unseen: Array) -> Array:
        mu, sigma, new = ([np.empty((len(x), 0), kind)] for kind in (float, float, bool))
        for lookup, codes in zip(lookups, x.codes.T, strict=True):
            noisy = isinstance(lookup, NoisyEmbedding)
            mu.append(lookup.C.value[codes])
            sigma.append(np.exp(lookup.rho.value[codes]) if noisy else 0 * mu[-1])
            new.append(np.broadcast_to(codes[:, None] < 0, mu[-1].shape))
        mean, deviation, is_new = map(np.hstack, (mu, sigma, new))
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

    @cached_property
    def loss(self) -> Likelihood:
        return self.members[0].network.loss

    @cached_property
    def outputs(self) -> int:
        return output_bias(self.members[0].network).size

    def mean(self, x: Mixed, prepare: Callable[[Mixed], Mixed] | None = None) -> Array:
        """(n, outputs). `prepare` may replace `features.apply`."""
        runs = [member.runner(self.fused) for member in self.members]
        means = np.zeros((len(x), self.outputs))
        for rows in self._chunks(len(x)):
            given = (prepare or self.features.apply)(x[rows])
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
        runs, variances = [member.runner(self.fused) for member in self.members], np.zeros(len(x))
        for rows in self._chunks(len(x)):
            given, unseen = self.features.apply(x[rows]), _with_unseen(x[rows])
            new = x[rows][unseen]
            for member, run in zip(self.members, runs, strict=True):
                out = run(given, slice(None))[..., 0]
                if member.stand_ins is not None and len(new):
                    for d, picked in enumerate(member.stand_ins):  # its encodings come with it
                        stood_in = Mixed(np.where(new.codes < 0, picked, new.codes), new.numbers)
                        out[d, unseen] = run(self.features.apply(stood_in), slice(d, d + 1))[
                            0, :, 0
                        ]
                variances[rows] += _average((out - _average(out)) ** 2)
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
