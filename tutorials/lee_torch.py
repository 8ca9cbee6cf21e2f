"""The Low Embedding Encoder of lee.py, in PyTorch. To run it: python lee_torch.py

The model, the data and the training are the same. What is missing is the backward pass: PyTorch
records the forward pass, and `loss.backward()` goes back through that record. The scatter is the
backward pass of `nn.Embedding`.
"""

import torch
from torch import nn


class Network(nn.Module):
    """Equation (3): a table C for each column, then dense layers with an ELU between them."""

    def __init__(self, ks, hidden, p=2):
        super().__init__()
        self.tables = nn.ModuleList(nn.Embedding(k, p) for k in ks)  # each C starts from N(0, 1)
        self.layers = nn.ModuleList()
        n_in = len(ks) * p
        for n_out in [*hidden, 1]:
            layer = nn.Linear(n_in, n_out)  # its weight is our W, transposed
            nn.init.normal_(layer.weight, std=n_in**-0.5)
            nn.init.zeros_(layer.bias)
            self.layers.append(layer)
            n_in = n_out

    def forward(self, codes):  # (n, columns) -> (n,)
        x = torch.hstack([C(codes[:, j]) for j, C in enumerate(self.tables)])  # equation (5)
        for layer in self.layers:
            z = layer(x)
            x = nn.functional.elu(z)
        return z[:, 0]  # the output has no ELU

    def loss(self, codes, y):
        return torch.sum((self(codes) - y) ** 2)


def train(net, codes, y, epochs=20, batch_size=250, rate=0.05):
    """Adam on random batches, at a rate that falls to 0."""
    optimizer = torch.optim.Adam(net.parameters())
    batches = []
    for _ in range(epochs):  # an epoch uses every row once, in a new random order
        batches += torch.randperm(len(y)).split(batch_size)
    for step, rows in enumerate(batches, start=1):
        optimizer.zero_grad()  # backward adds to the gradients that are already there
        net.loss(codes[rows], y[rows]).backward()
        optimizer.param_groups[0]["lr"] = rate * (1 - step / len(batches))
        optimizer.step()


def simulation(n):
    """The paper's data: three columns of 200 categories that interact, and noise."""
    labels = torch.randint(1, 201, (n, 3))
    x1, x2, x3 = labels.T
    mean = torch.where(x3 < 100, torch.where(x1 > x2, 20.0, 10.0), 1.0)
    return labels - 1, torch.normal(mean, 1.5)  # the code of label a is v[a] = a - 1


if __name__ == "__main__":
    torch.manual_seed(0)
    codes, y = simulation(10_000)
    test_codes, test_y = simulation(10_000)
    count = sum(value.numel() for value in Network([100, 100, 100], [512]).parameters())
    print(f"lee: {count:,} weights for 100 categories and 512 hidden units")
    net = Network([200, 200, 200], [8, 3])
    train(net, codes, (y - y.mean()) / y.std())
    with torch.no_grad():  # no backward pass will follow, so keep no record
        predicted = y.mean() + y.std() * net(test_codes)
    print(f"  test MSE {torch.mean((predicted - test_y) ** 2):.2f}; the paper has 4.82")
