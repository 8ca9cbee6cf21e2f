"""The networks of speed.py in PyTorch and JAX.

Each function prepares a case and returns `fit(epochs) -> the last epoch's mean loss`, which
starts from fresh weights. All start as minilee does (C from N(0, 1), W with variance 1 / inputs)
and shuffle with NumPy, which is quicker than either framework's own shuffle.
"""

from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import torch
from torch.nn import functional


def starting_weights(case, rng):
    widths = [len(case.cardinalities) * case.p, *case.hidden, 1]
    tables = [rng.standard_normal((k, case.p), np.float32) for k in case.cardinalities]
    dense = [
        (rng.normal(0, a**-0.5, (a, b)).astype(np.float32), np.zeros(b, np.float32))
        for a, b in pairwise(widths)
    ]
    return tables, dense


def pytorch(case, codes, y, learning_rate):
    """Fused Adam; sparse gradients and SparseAdam for the tables of the large case."""
    torch.set_num_threads(1)
    sparse = max(case.cardinalities) >= 100_000
    codes, y = torch.from_numpy(codes.astype(np.int64)), torch.from_numpy(y)

    def fit(epochs):
        rng = np.random.default_rng(0)
        tables, dense = starting_weights(case, rng)
        tables = [torch.tensor(C, requires_grad=True) for C in tables]
        dense = [[torch.tensor(a, requires_grad=True) for a in pair] for pair in dense]
        weights = [a for pair in dense for a in pair] + ([] if sparse else tables)
        optimizers = [torch.optim.Adam(weights, learning_rate, fused=True)]
        if sparse:
            optimizers.append(torch.optim.SparseAdam(tables, learning_rate))
        for _ in range(epochs):
            order, total = torch.from_numpy(rng.permutation(len(y))), 0.0
            batches = (each[order].split(case.batch_size) for each in (codes, y))
            for rows, target in zip(*batches, strict=True):
                lookups = [
                    functional.embedding(rows[:, j], C, sparse=sparse) for j, C in enumerate(tables)
                ]
                x = torch.cat(lookups, 1)
                for i, (W, b) in enumerate(dense):
                    x = torch.addmm(b, functional.elu(x) if i else x, W)
                loss = functional.mse_loss(x[:, 0], target)
                loss.backward()
                for optimizer in optimizers:
                    optimizer.step()
                    optimizer.zero_grad()
                total += loss.item() * len(target)
        return total / len(y)

    return fit


def jax_scan(case, codes, y, learning_rate):
    """The whole epoch under jit and lax.scan, with dense Adam and donated buffers. Compiles."""

    def loss(weights, rows, target):
        tables, dense = weights
        x = jnp.concatenate([C[rows[:, j]] for j, C in enumerate(tables)], axis=1)
        for i, (W, b) in enumerate(dense):
            x = (jax.nn.elu(x) if i else x) @ W + b
        return jnp.mean((x[:, 0] - target) ** 2)

    def step(state, batch):
        weights, mean, square, t = state
        value, grads = jax.value_and_grad(loss)(weights, *batch)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, grads)
        square = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, square, grads)
        rate, scale = learning_rate / (1 - 0.9**t), 1 / (1 - 0.999**t)
        weights = jax.tree.map(
            lambda w, m, v: w - rate * m / (jnp.sqrt(v * scale) + 1e-8), weights, mean, square
        )
        return (weights, mean, square, t + 1), value

    def epoch(state, codes, y, order):
        state, losses = jax.lax.scan(step, state, (codes[order], y[order]))
        return state, losses.mean()

    def start(rng):
        weights = jax.tree.map(jnp.asarray, starting_weights(case, rng))
        mean, square = (jax.tree.map(jnp.zeros_like, weights) for _ in range(2))
        return weights, mean, square, jnp.float32(1)

    def shuffled(rng):
        return rng.permutation(len(y)).astype(np.int32).reshape(-1, case.batch_size)

    codes, y, rng = jnp.asarray(codes), jnp.asarray(y), np.random.default_rng(0)
    traced = jax.jit(epoch, donate_argnums=0).lower(start(rng), codes, y, shuffled(rng))
    compiled_epoch = traced.compile()

    def fit(epochs):
        rng = np.random.default_rng(0)
        state = start(rng)
        for _ in range(epochs):
            state, last = compiled_epoch(state, codes, y, shuffled(rng))
        return float(last)

    return fit
