"""The paper draws C from N(0, 1) and then forgets that distribution. This layer keeps it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Codes, Seed
from .layers import Embedding, Parameter, parts


class NoisyEmbedding(Embedding):
    """A lookup in which each entry of C is a distribution: mean C, deviation sigma = exp(rho).

    A training row sees C + sigma * noise, and pays `strength` * KL / n_h, where KL is the
    divergence of its category from N(0, I) and n_h the category's count. Over an epoch each
    category pays once, so a rare one cannot afford to leave the prior and a common one can.
    """

    def __init__(self, counts: ArrayLike, p: int, *, seed: Seed = None) -> None:
        self.counts = np.asarray(counts)
        if self.counts.ndim != 1 or not np.all(self.counts > 0):
            raise ValueError("counts must hold one positive number of rows for each category")
        super().__init__(len(self.counts), p, scale=0.02, seed=seed)
        self.rho = Parameter(np.full(self.C.value.shape, np.log(0.5)))
        self.strength = 1.0  # lambda; `train` sets it for each epoch
        self.noise: Array | float = 0.0  # epsilon, (n, p); `train` sets it for each batch

    def forward(self, codes: Codes) -> Array:  # (n,) -> (n, p)
        self.mu = super().forward(codes)
        if self.codes.ndim != 1:
            raise ValueError(f"NoisyEmbedding expects codes of shape (n,), got {self.codes.shape}")
        self.sigma = np.exp(self.rho.value[self.codes])
        self.share = (self.strength / self.counts[self.codes, None]).astype(self.mu.dtype)
        return self.mu + self.sigma * self.noise

    def penalty(self) -> float:
        """What the rows of the last forward pass pay."""
        kl = (self.mu**2 + self.sigma**2 - 1) / 2 - self.rho.value[self.codes]
        return float(np.sum(self.share * kl))

    def backward(self, d_x: Array) -> None:
        """Each gradient is the data's pull plus the prior's, and both take the usual scatter."""
        d_mu = d_x + self.share * self.mu
        d_rho = d_x * self.sigma * self.noise + self.share * (self.sigma**2 - 1)
        self.C.scatter(self.codes, d_mu)
        self.rho.scatter(self.codes, d_rho)


def noisy_layers(layer: Any) -> list[NoisyEmbedding]:
    return [part for _, part in parts(layer) if isinstance(part, NoisyEmbedding)]


def penalty(layer: Any) -> float:
    return sum(each.penalty() for each in noisy_layers(layer))


def noise_width(layers: list[NoisyEmbedding]) -> int:
    """How many random numbers one row needs."""
    return sum(layer.C.value.shape[1] for layer in layers)


def noise_source(most_rows: int, width: int, rng: np.random.Generator) -> Callable[[int], Array]:
    """A function that gives N(0, 1) noise for some rows: a random window on one long draw.

    The rows are shuffled too, so each meets new noise in every epoch. Drawing it all afresh
    would take a quarter of the training time.
    """
    if width == 0:
        return lambda rows: np.empty((rows, 0), np.float32)
    spare = 2**18
    pool = rng.standard_normal(most_rows * width + spare, np.float32)
    return lambda rows: pool[rng.integers(spare) :][: rows * width].reshape(rows, width)


def set_noise(layers: list[NoisyEmbedding], noise: Array | None) -> None:
    """Deal the columns of `noise` out to the layers. With None they look up their means."""
    start = 0
    for layer in layers:
        end = start + layer.C.value.shape[1]
        layer.noise = 0.0 if noise is None else noise[:, start:end]
        start = end
