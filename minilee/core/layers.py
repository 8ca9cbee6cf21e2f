"""A layer is two functions: `forward` computes, `backward` applies the chain rule."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Codes, Seed, checked_codes
from .scatter import scatter_add


class Parameter:
    """An array to learn. If `rows` is set, `grad` holds the gradient of those rows alone."""

    def __init__(self, value: ArrayLike) -> None:
        self.value: Array = np.array(value, dtype=float)
        self.grad: Array = np.zeros(self.value.shape)
        self.rows: Codes | None = None

    def scatter(self, codes: Codes, d: Array) -> None:
        """Set the gradient to G.T @ d, kept only for the categories that occur in `codes`."""
        self.rows, slots = np.unique(codes.ravel(), return_inverse=True)
        p = self.value.shape[1]
        self.grad = np.zeros((len(self.rows), p), self.value.dtype)
        scatter_add(self.grad, slots, d.reshape(-1, p))

    def dense_grad(self) -> Array:
        """The gradient in the shape of `value`, zeros included."""
        if self.rows is None:
            return self.grad
        full = np.zeros(self.value.shape, self.value.dtype)
        full[self.rows] = self.grad
        return full


class Layer:
    """Write these two methods. Every `Parameter` attribute is found and trained."""

    def forward(self, x: Any, /) -> Array:
        """Return the output, and remember what `backward` will need."""
        raise NotImplementedError

    def backward(self, d_out: Array, /) -> Array | None:
        """Overwrite the parameters' gradients and return d_x (None if x was codes)."""
        raise NotImplementedError

    # The paper's layers need none of the rest. prior.py shows what it is for.

    noise_width = 0  # the draws from N(0, 1) that each training row needs

    def penalty(self) -> float:
        """What the last forward pass adds to the loss. `backward` adds its gradient."""
        return 0.0

    def start_epoch(self, strength: float) -> None:
        """Told how much a penalty is to count in this epoch."""

    def start_batch(self, noise: Array | None, weights: Array | None) -> None:
        """Handed the batch's draws and its rows' weights, and None for both once it is over."""


class Embedding(Layer):
    """Equation (5): x_i = C[v[a_i]]. The same as G @ C, without building G."""

    def __init__(self, k: int, p: int, *, scale: float = 1.0, seed: Seed = None) -> None:
        self.C = Parameter(np.random.default_rng(seed).normal(0, scale, (k, p)))

    def forward(self, codes: Codes) -> Array:  # (n,) -> (n, p), or (n, 2) -> (n, 2, p)
        self.codes = checked_codes(codes, len(self.C.value))
        return self.C.value[self.codes]

    def backward(self, d_x: Array) -> None:
        """d_C = G.T @ d_x: each row adds its gradient to its category's row."""
        self.C.scatter(self.codes, d_x)


class OneHot(Layer):
    """The indicator matrix G. Followed by Dense(k, p, bias=False), it is equation (2)."""

    def __init__(self, k: int) -> None:
        self.k = k

    def forward(self, codes: Codes) -> Array:  # (n,) -> (n, k)
        return (checked_codes(codes, self.k)[..., None] == np.arange(self.k)).astype(float)

    def backward(self, d_G: Array) -> None:
        """Nothing to learn here, and codes have no gradient."""


class Dense(Layer):
    """x @ W + b. W starts with variance 1 / n_in, which keeps the output's scale near x's."""

    def __init__(self, n_in: int, n_out: int, *, bias: bool = True, seed: Seed = None) -> None:
        rng = np.random.default_rng(seed)
        self.W = Parameter(rng.normal(0, max(n_in, 1) ** -0.5, (n_in, n_out)))
        self.b = Parameter(np.zeros(n_out)) if bias else None

    def forward(self, x: Array) -> Array:  # (n, n_in) -> (n, n_out)
        self.x = np.asarray(x)
        W = self.W.value
        if self.x.shape[1:] != W.shape[:1]:
            raise ValueError(f"Dense expects shape (n, {len(W)}), got {self.x.shape}")
        return self.x @ W if self.b is None else self.x @ W + self.b.value

    def backward(self, d_out: Array) -> Array:
        """d_W = x.T @ d_out, d_b = the column sums of d_out, d_x = d_out @ W.T."""
        self.W.grad = self.x.T @ d_out
        if self.b is not None:
            self.b.grad = d_out.sum(axis=0)
        return d_out @ self.W.value.T


class ELU(Layer):
    """The paper's activation: x where x > 0, and exp(x) - 1 elsewhere."""

    def forward(self, x: Array) -> Array:
        self.out = np.maximum(x, 0) + np.expm1(np.minimum(x, 0))
        return self.out

    def backward(self, d_out: Array) -> Array:
        """The slope is 1 where x > 0, and exp(x) = out + 1 elsewhere."""
        return d_out * (np.minimum(self.out, 0) + 1)
