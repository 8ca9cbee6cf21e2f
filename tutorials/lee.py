"""Di Ciaccio's paper "Neural networks for high cardinality categorical data", in one file.

A column has n rows and k categories. Its indicator matrix G, (n, k), marks each row's category.

    (1)  x = G c                                     one number for each category
    (2)  X = G C                                     p numbers for each category: C is (k, p)
    (3)  y = b_0 + elu(sum_j G_j C_j W_j + w_0) b    the Low Embedding Encoder, LEE, on columns j
    (4)  y = b_0 + elu(sum_j G_j W_j + w_0) b        one-hot encoding: (3) with each C fixed at I
    (5)  x_i = C[v[a_i]]                             (2) as a lookup: v[a] is the code of label a

`d_x` is the gradient of the loss with respect to `x`. To run it all: python lee.py
"""

import numba
import numpy as np


@numba.njit
def scatter(codes, d_x, k):
    """The lookup's gradient, G.T @ d_x: each row adds its gradient to its category's row."""
    d_C = np.zeros((k, d_x.shape[1]))
    for i in range(len(codes)):
        for r in range(d_x.shape[1]):
            d_C[codes[i], r] += d_x[i, r]
    return d_C


class Network:
    """Equation (3): a table C for each column, then dense layers with an ELU between them."""

    def __init__(self, tables, hidden, rng, learn_C=True):
        self.C = tables
        self.learn_C = learn_C
        self.W = []
        self.b = []
        n_in = sum(C.shape[1] for C in tables)
        for n_out in [*hidden, 1]:
            self.W.append(rng.normal(0, 1 / np.sqrt(n_in), (n_in, n_out)))
            self.b.append(np.zeros(n_out))
            n_in = n_out
        self.parameters = self.C + self.W + self.b if learn_C else self.W + self.b

    def forward(self, codes):  # (n, columns) -> (n,)
        x = np.hstack([C[codes[:, j]] for j, C in enumerate(self.C)])  # equation (5)
        self.inputs = []  # of each dense layer, for the backward pass
        for W, b in zip(self.W, self.b, strict=True):
            self.inputs.append(x)
            z = x @ W + b
            x = np.maximum(z, 0) + np.expm1(np.minimum(z, 0))  # ELU: z, or exp(z) - 1 below 0
        return z[:, 0]  # the output has no ELU

    def loss(self, codes, y):
        return np.sum((self.forward(codes) - y) ** 2)

    def gradients(self, codes, y):
        """Backpropagation: the gradient of the loss for each of the parameters, in their order."""
        d_z = 2 * (self.forward(codes) - y)[:, None]
        d_W = []
        d_b = []
        for x, W in zip(self.inputs[::-1], self.W[::-1], strict=True):
            d_W.insert(0, x.T @ d_z)
            d_b.insert(0, d_z.sum(axis=0))
            d_x = d_z @ W.T
            d_z = d_x * (np.minimum(x, 0) + 1)  # the slope of the ELU that gave x: 1, or x + 1
        if not self.learn_C:
            return d_W + d_b
        blocks = np.hsplit(d_x, len(self.C))  # each table gets back the p columns that it gave
        d_C = [scatter(codes[:, j], blocks[j], len(C)) for j, C in enumerate(self.C)]
        return d_C + d_W + d_b


def gradient_error(net, codes, y, step=1e-5):
    """The largest relative gap between backpropagation and central differences."""
    gaps = []
    for value, gradient in zip(net.parameters, net.gradients(codes, y), strict=True):
        for entry, original in np.ndenumerate(value.copy()):
            value[entry] = original + step
            above = net.loss(codes, y)
            value[entry] = original - step
            below = net.loss(codes, y)
            value[entry] = original
            measured = (above - below) / (2 * step)
            gaps.append(abs(measured - gradient[entry]) / np.abs(gradient).max())
    return np.max(gaps)


def train(net, codes, y, rng, epochs=20, batch_size=250, rate=0.05):
    """Adam (Kingma and Ba, 2015) on random batches, at a rate that falls to 0."""
    means = [np.zeros_like(value) for value in net.parameters]  # running means of the gradients
    squares = [np.zeros_like(value) for value in net.parameters]  # and of their squares
    batches = []
    for _ in range(epochs):  # an epoch uses every row once, in a new random order
        batches += np.split(rng.permutation(len(y)), range(batch_size, len(y), batch_size))
    for step, rows in enumerate(batches, start=1):
        for i, gradient in enumerate(net.gradients(codes[rows], y[rows])):
            means[i] = 0.9 * means[i] + 0.1 * gradient
            squares[i] = 0.999 * squares[i] + 0.001 * gradient**2
            mean = means[i] / (1 - 0.9**step)  # the divisions make up for starting at 0
            size = np.sqrt(squares[i] / (1 - 0.999**step))
            net.parameters[i] -= rate * (1 - step / len(batches)) * mean / (size + 1e-8)


def lee(k, hidden, rng, p=2):
    """Equations (2) and (3), for three columns: each C starts as random numbers and is learned."""
    return Network([rng.normal(size=(k, p)) for _ in range(3)], hidden, rng)


def one_hot(k, hidden, rng):
    """Equation (4): the lookup in C = I gives G itself, so W needs a row for every category."""
    return Network([np.eye(k)] * 3, hidden, rng, learn_C=False)


def simulation(n, rng):
    """The paper's data: three columns of 200 categories that interact, and noise."""
    labels = rng.integers(1, 201, (n, 3))
    x1, x2, x3 = labels.T
    mean = np.where(x3 < 100, np.where(x1 > x2, 20, 10), 1)
    return labels - 1, rng.normal(mean, 1.5)  # the code of label a is v[a] = a - 1


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    codes, y = simulation(10_000, rng)
    test_codes, test_y = simulation(10_000, rng)
    for model, published in [(lee, 4.82), (one_hot, 6.18)]:
        count = sum(value.size for value in model(100, [512], rng).parameters)
        print(f"{model.__name__}: {count:,} weights for 100 categories and 512 hidden units")
        net = model(200, [8, 3], rng)
        error = gradient_error(net, codes[:50], y[:50])
        assert error < 1e-5, "backpropagation disagrees with central differences"
        print(f"  largest relative error in a gradient: {error:.0e}")
        train(net, codes, (y - y.mean()) / y.std(), rng)
        predicted = y.mean() + y.std() * net.forward(test_codes)
        print(f"  test MSE {np.mean((predicted - test_y) ** 2):.2f}; the paper has {published}")
