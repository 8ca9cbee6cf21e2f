"""C in a form that can be read, and one C for several members."""

from functools import reduce
from typing import Any

import numpy as np

from ...core import Dense, Network, NoisyEmbedding
from ...core.arrays import Array
from ...tables.schema import Schema
from ..common.quantifications import Quantifications, quantify
from .features import Features
from .predictor import Member, Predictor, mean_row


def canonical_form(C: Array, counts: Array, W: Array, p: int) -> tuple[Array, Array, Array]:
    """(C - centre) @ T, with its centre and T.

    Any invertible map of C can be undone by W, so only (C - centre) @ W means anything. Its
    principal axes V, weighted by the counts, give T = W @ V.
    """
    centre = mean_row(C, counts)
    centred = C - centre
    variances, axes = np.linalg.eigh(_covariance(centred, centred, counts))
    root = np.sqrt(np.maximum(variances, 0))[:, None] * axes.T  # small, with the same SVD axes
    V = np.linalg.svd(root @ W, full_matrices=False)[2].T[:, :p]
    T = np.pad(W @ V, [(0, 0), (0, p - V.shape[1])])
    values = centred @ T
    signs = np.array([-1 if -column.min() > column.max() else 1 for column in values.T])
    return values * signs, centre, T * signs


def _covariance(A: Array, B: Array, counts: Array) -> Array:
    return np.einsum("ka,kb->ab", A * (counts / counts.sum())[:, None], B)


def turn(C: Array, goal: Array, counts: Array) -> Array:
    """Procrustes: R turns or reflects C towards `goal`, and gives it the same size.

    A network's later layers set the size of its C, so that too differs from seed to seed.
    """
    U, _, Vt = np.linalg.svd(_covariance(C, goal, counts))
    size, wanted = (_covariance(each, each, counts).trace() for each in (C, goal))
    return U @ Vt * np.sqrt(wanted / (size or 1))


def seen_through(network: Network, members: int) -> Array:
    """The weights through which C is measured: the next layer's, if there is one member.

    That layer has directions which the later ones ignore, and they differ from seed to seed. So
    members are compared at their last hidden layer, each unit weighted by its outgoing weights.
    """
    first, *later = (layer.W.value for layer in network.layers if isinstance(layer, Dense))
    if members == 1 or not later:
        return first
    return reduce(np.matmul, later[:-1], first) * np.linalg.norm(later[-1], axis=1)


def member_form(
    features: Features, member: Member, members: int, c: int, counts: Array
) -> tuple[Array, Array, Array]:
    """One member's canonical C of label column c, its unseen row, and the map T of its lookup."""
    lookups = member.lookups
    W = seen_through(member.network, members)
    C = lookups[c].C.value
    unseen = member.unseen[c]
    p = lookups[c].C.value.shape[1]
    block = W[c * p : (c + 1) * p]
    if c in features.encodings:
        # Target means reach the same layer as C, and count as further columns of it.
        # The log count does not: it would turn every map into one of frequency.
        means = features.encodings[c][:, 1:]
        C = np.hstack([C, means[:-1]])
        unseen = np.append(unseen, means[-1])
        block = np.vstack([block, W[len(lookups) * p :][features.means_of(c)]])
    values, centre, T = canonical_form(C, counts, block, p)
    return values, (unseen - centre) @ T, T[:p]


def common_form(forms: list[tuple[Array, ...]], counts: Array) -> list[tuple[Array, ...]]:
    """The members' forms, turned to the leading axes of them all, and then to those of their mean.

    An axis on which they disagree is mostly chance, and shrinks.
    """
    s = len(forms)
    p = forms[0][0].shape[1]
    goal = canonical_form(np.hstack([form[0] for form in forms]), counts, np.eye(s * p), p)[0]
    turns = [turn(form[0], goal / np.sqrt(s), counts) for form in forms]
    turned = np.array([form[0] @ R for form, R in zip(forms, turns, strict=True)])
    mean, _, axes = canonical_form(turned.mean(axis=0), counts, np.eye(p), p)
    signal = mean_row(mean**2, counts)
    chance = mean_row((turned @ axes).var(axis=0), counts) / (s - 1)
    axes = axes * np.minimum.accumulate(signal / (signal + chance + 1e-300)) ** 2
    return [tuple(part @ R @ axes for part in form) for form, R in zip(forms, turns, strict=True)]


def quantifications(predictor: Predictor, schema: Schema, c: int) -> Quantifications:
    """The mean of the members' canonical forms. Their scatter counts as uncertainty."""
    counts = schema.categories[c].counts
    members = predictor.members
    forms: list[Any] = [
        member_form(predictor.features, m, len(members), c, counts) for m in members
    ]
    forms = common_form(forms, counts) if len(forms) > 1 else forms
    values, unseen = (np.mean([form[i] for form in forms], axis=0) for i in (0, 1))
    spread = None
    if isinstance(members[0].lookups[c], NoisyEmbedding):
        sigma = np.hstack([np.exp(member.lookups[c].rho.value) for member in members])
        spread = sigma, np.vstack([form[2] for form in forms]) / np.sqrt(len(forms))
    q = quantify(schema, c, values, unseen, spread)
    q.scatter = np.array([form[0] - values for form in forms]) if len(forms) > 1 else None
    return q
