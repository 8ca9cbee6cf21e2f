"""What the layers cost: a step of the NumPy engine, over the same step written bare in NumPy.

    python benchmarks/numpy_step.py

Both train the paper's LEE with Adam at batch 256, from the same start and on the same batches.
"""

from dataclasses import replace

import numpy as np
from measuring import best_of, pin_to_one_core, print_header, print_row

from minilee import datasets
from minilee.core import Adam, lee_network
from minilee.core.batches import Schedule
from minilee.core.training import numpy_engine
from minilee.fused import fused_engine

K, BATCH, RATE = 200, 256, 0.01


class Bare:
    """No layers and no checks. Adam moves all of C, which for so few rows is the quickest way."""

    def __init__(self, net):
        self.values = [each.value.copy() for each in net.parameters().values()]
        self.means = [np.zeros_like(each) for each in self.values]
        self.squares = [np.zeros_like(each) for each in self.values]
        self.steps = 0

    def step(self, codes, y):
        *tables, W1, b1, W2, b2, W3, b3 = self.values
        x = np.hstack([C[codes[:, j]] for j, C in enumerate(tables)])
        z1 = x @ W1 + b1
        h1 = np.maximum(z1, 0) + np.expm1(np.minimum(z1, 0))
        z2 = h1 @ W2 + b2
        h2 = np.maximum(z2, 0) + np.expm1(np.minimum(z2, 0))
        d3 = 2 * (h2 @ W3 + b3 - y[:, None]) / len(y)
        d2 = d3 @ W3.T * (np.minimum(h2, 0) + 1)
        d1 = d2 @ W2.T * (np.minimum(h1, 0) + 1)
        d_x = d1 @ W1.T
        gradients = [np.zeros_like(C) for C in tables]
        for j, d_C in enumerate(gradients):
            np.add.at(d_C, codes[:, j], d_x[:, 2 * j : 2 * j + 2])
        gradients += [x.T @ d1, d1.sum(0), h1.T @ d2, d2.sum(0), h2.T @ d3, d3.sum(0)]
        self.steps += 1
        arrays = zip(self.values, self.means, self.squares, gradients, strict=True)
        for value, mean, square, gradient in arrays:
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            size = np.sqrt(square / (1 - 0.999**self.steps)) + 1e-8
            value -= RATE / (1 - 0.9**self.steps) * mean / size


def main():
    X, y = datasets.simulation(n=10_000)
    codes = X - 1
    y = (y - y.mean()) / y.std()
    net, twin = lee_network([K] * 3, seed=0), lee_network([K] * 3, seed=0)
    bare = Bare(net)
    (run,) = Schedule(net, len(y), 1, 1, BATCH, False, seed=0).runs(range(1))
    numpy_steps = numpy_engine(net, Adam(RATE), codes, y)
    fused_steps = fused_engine(twin, Adam(RATE), codes, y)
    contenders = {
        "bare NumPy": lambda: [bare.step(codes[rows], y[rows]) for rows, _, _ in run],
        "the NumPy engine": lambda: numpy_steps(run),
        "the fused engine": lambda: fused_steps(run),
    }
    # From their second step the two kinds of Adam differ. The first shows that it is one model.
    first = replace(run, starts=run.starts[:2], paces=run.paces[:1])
    numpy_steps(first)
    bare.step(codes[run.rows[:BATCH]], y[run.rows[:BATCH]])
    for ours, theirs in zip(net.parameters().values(), bare.values, strict=True):
        np.testing.assert_allclose(ours.value, theirs, atol=1e-9)
    fused_steps(run)  # compiles

    seconds = best_of(contenders, repeats=100)
    print_header("A step of", "Microseconds", "Over bare NumPy")
    for name, each in seconds.items():
        print_row(name, f"{1e6 * each / len(run.paces):.0f}", f"{each / seconds['bare NumPy']:.2f}")


if __name__ == "__main__":
    pin_to_one_core()
    main()
