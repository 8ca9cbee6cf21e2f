"""The paper, equations (1) to (5), with every backward pass written by hand.

    (1)  x = G c                                       one number for each category
    (2)  X = G C                                       p numbers for each category
    (3)  y = b_0 + elu(sum_j G_j C_j W_j + w_0) b      LEE
    (4)  y = b_0 + elu(sum_j G_j W_j + w_0) b          one-hot
    (5)  x_i = C[v[a_i]]                               (2), as a lookup

To train equation (3), read:

    scatter      the one compiled loop: G.T @ D without G
    layers       Embedding (5), OneHot (2), Dense, ELU
    columns      several variables side by side (3), or added up (4)
    losses       squared error and cross-entropy
    network      layers in a row; the networks of (3) and (4)
    optimizers   SGD and Adam
    training     the loop

Each of these is a chapter of its own, in any order:

    vocabulary   labels become row numbers, v[a]
    gradcheck    finite differences, to test any of the above; `differences` takes them
    blind_spots  what finite differences would miss
    prior        the lookup that keeps N(0, 1) as a prior on C
    likelihood   what a loss must answer; log_link does so for counts and amounts

The letters are the paper's:

    n  rows                       G  indicator matrix, (n, k)
    m  label columns              C  quantifications, (k, p)
    k  categories of a column     W  weights of a dense layer
    p  dimensions of a category   t  units of a hidden layer

`d_x` is the derivative of the loss with respect to `x`, and has the shape of `x`.
"""

from .columns import Concatenate, Mixed
from .gradcheck import check_gradients
from .layers import ELU, Dense, Embedding, Layer, OneHot, Parameter
from .likelihood import Likelihood
from .log_link import Gamma, Poisson
from .losses import SSE, CrossEntropy
from .network import Network, lee_network, one_hot_network
from .optimizers import SGD, Adam
from .prior import NoisyEmbedding
from .scatter import scatter_add
from .training import train
from .vocabulary import Vocabulary

__all__ = [
    "ELU",
    "SGD",
    "SSE",
    "Adam",
    "Concatenate",
    "CrossEntropy",
    "Dense",
    "Embedding",
    "Gamma",
    "Layer",
    "Likelihood",
    "Mixed",
    "Network",
    "NoisyEmbedding",
    "OneHot",
    "Parameter",
    "Poisson",
    "Vocabulary",
    "check_gradients",
    "lee_network",
    "one_hot_network",
    "scatter_add",
    "train",
]
