"""Tables and layers joined into equation (3)."""

from copy import deepcopy
from typing import Any

import numpy as np
from numpy.random import Generator, default_rng

from ...core.arrays import Array, Codes
from ..checker import Answer, Case, Exercise
from ..comparing import equal
from ..describing import attempt, slips
from ..feedback import Missing
from .kit import listed, own
from .pieces import ELU, Dense, Embedding, Network, lee


def _batches(rng: Generator) -> list[Case]:
    """The layers after the tables are Dense, with these weights and no bias, and ELU."""
    return [
        {
            "tables": (np.array([[1.0], [-2.0]]), np.array([[3.0], [0.0]])),
            "W": np.array([[1.0, 2.0], [-1.0, 1.0]]),
            "codes": np.array([[0, 1], [1, 0], [1, 1]]),
            "d_out": np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]),
        },
        {
            "tables": tuple(rng.normal(size=(3, 4, 2)).round(1)),
            "W": rng.normal(size=(6, 6)).round(1),
            "codes": rng.integers(0, 4, (5, 3)),
            "d_out": rng.normal(size=(5, 6)).round(1),
        },
    ]


@own
def _run_network(kind: Any, tables: Any, W: Array, codes: Codes, d_out: Array) -> dict[str, Any]:
    rng = default_rng(0)
    lookups, dense = (
        [Embedding(len(C), C.shape[1], rng) for C in tables],
        Dense(len(W), len(W), rng),
    )
    for lookup, C in zip(lookups, tables, strict=True):
        lookup.C.value = C
    dense.W.value, layers = W, [dense, ELU()]
    names = {f"C_{j + 1}": lookup.C for j, lookup in enumerate(lookups)}
    right = Network(*deepcopy((lookups, layers))).forward(codes)
    net = kind(list(lookups), list(layers))
    out = attempt(lambda: net.forward(codes))
    done = Missing("backward is tried once forward is right")
    if equal(out, right):
        done = attempt(lambda: net.backward(d_out))
    gradients = {f"{name}.grad": each.grad for name, each in ({"W": dense.W} | names).items()}
    return {
        "parameters": listed(net.parameters, names | {"W": dense.W, "b": dense.b}),
        "forward, with layers = [Dense, ELU] and b = 0": out,
        **(dict.fromkeys(gradients, done) if isinstance(done, Missing) else gradients),
        "the two lists are as they were given": [*net.tables, *net.layers] == lookups + layers,
    }


class _SlipInNetwork(Network):
    def __init__(self, tables: list[Any], layers: list[Any], slip: str) -> None:
        super().__init__(tables, layers)
        self.slip = slip
        if slip == "no tables":
            self.parameters = self.parameters[len(tables) :]
        if slip == "no layers":
            self.parameters = self.parameters[: len(tables)]
        if slip == "layers":
            self.parameters = tables + layers
        if slip == "nested":
            self.parameters = [part.parameters for part in tables + layers]

    def forward(self, codes: Codes) -> Array:
        if self.slip in ("dropped", "same x"):
            x = Network(self.tables, []).forward(codes)
            return x if self.slip == "dropped" else self.layers[-1].forward(x)
        return super().forward(codes[: len(self.tables)].T if self.slip == "rows" else codes)

    def backward(self, d: Array) -> None:
        for layer in self.layers if self.slip == "forwards" else self.layers[::-1]:
            d_x = layer.backward(d)
            d = d if self.slip == "not passed on" else d_x
        if self.slip == "in place":
            self.layers.reverse()
        p = d.shape[1] // len(self.tables)
        for j, table in enumerate([] if self.slip == "stops" else self.tables):
            start = {"overlap": j, "first": 0}.get(self.slip, j * p)
            table.backward(d[:, start : start + p])


Exercise(
    "own_network",
    12,
    _batches,
    Network,
    slips(
        _SlipInNetwork,
        {
            "no tables": "The tables' C are missing from `parameters`, so they would stay random.",
            "no layers": "`parameters` holds only the tables' C. Add those of the layers.",
            "rows": "codes[j] is row j. Table j needs column j: codes[:, j].",
            "dropped": "forward returns the lookups as they were. Keep what each layer returns.",
            "same x": "Every layer was given the lookups. Each needs the output of the one before.",
            "nested": (
                "`parameters` is a list of lists. Make it one list: use += or extend, not append."
            ),
            "layers": "`parameters` holds the layers. Collect what is in their `parameters`.",
            "forwards": "backward goes through the layers from first to last. Start at the last.",
            "not passed on": "Every layer was given the same d_out. Each needs what the layer "
            "after it returned.",
            "in place": (
                "list.reverse() reverses self.layers permanently, so the next forward pass "
                "would run backwards. Use reversed()."
            ),
            "stops": "The gradient never reaches the tables. After the layers, call each table's "
            "backward with its own block.",
            "overlap": "The blocks overlap. Table j's block starts at column j * p.",
            "first": "Every table was given the first block. Table j's starts at column j * p.",
        },
    ),
    run=_run_network,
)


def _sizes(rng: Generator) -> list[Case]:
    return [
        {"ks": [4, 3], "p": 2, "hidden": [5]},
        {"ks": [4, 3], "p": 2, "hidden": []},
        {"ks": [200, 200, 200], "p": 2, "hidden": [8, 3]},
        {
            "ks": rng.integers(2, 60, rng.integers(2, 5)).tolist(),
            "p": int(rng.integers(1, 5)),
            "hidden": rng.integers(2, 30, 3).tolist(),
        },
    ]


def _described(layer: Any) -> str:
    if isinstance(layer, type):
        return f"the class {layer.__name__}"
    if hasattr(layer, "C"):
        return f"Embedding{layer.C.value.shape}"
    return f"Dense{layer.W.value.shape}" if hasattr(layer, "W") else type(layer).__name__


@own
def _run_lee(answer: Answer, ks: list[int], p: int, hidden: list[int]) -> dict[str, Any] | None:
    net, again = (answer(ks, p, hidden, default_rng(0)), answer(ks, p, hidden, default_rng(1)))
    if net is None:
        return None
    if not hasattr(net, "tables"):
        raise TypeError(f"the result must be a Network(tables, layers), not a {type(net).__name__}")
    made = [part for part in [*net.tables, *net.layers] if not isinstance(part, type)]
    starts = [each.tables[0].C.value for each in (net, again)]
    return {
        "tables": ", ".join(map(_described, net.tables)),
        "layers": ", ".join(map(_described, net.layers)),
        "each layer is an object of its own": len(set(map(id, made))) == len(made),
        "the start is drawn from rng": not np.array_equal(*starts),
    }


def _slip_in_lee(ks: list[int], p: int, hidden: list[int], rng: Generator, slip: str) -> Network:
    net, first = lee(ks, p, hidden, rng), len(ks) * p
    if slip == "last ELU":
        net.layers.append(ELU())
    if slip == "no output":
        net.layers.pop()
    if slip == "no ELU":
        del net.layers[1::2]
    if slip in ("one ELU", "class"):
        net.layers[1::2] = [ELU if slip == "class" else ELU()] * len(hidden)
    if slip in ("p", "sum"):
        net.layers[0] = Dense(p if slip == "p" else sum(ks), [*hidden, 1][0], rng)
    if slip == "same width":
        net.layers[::2] = [Dense(first, units, rng) for units in [*hidden, 1]]
    return net


Exercise(
    "own_lee",
    12,
    _sizes,
    lee,
    slips(
        _slip_in_lee,
        {
            "last ELU": (
                "The output has an ELU after it, so it could never go below -1. Put no "
                "activation after the last Dense."
            ),
            "no output": "The output layer is missing: a Dense of one unit.",
            "no ELU": (
                "There is no activation, so all the dense layers together are one linear "
                "regression, and the model is a sum."
            ),
            "one ELU": (
                "One ELU object is used in several layers, but it can remember only one input. "
                "Make a new one each time."
            ),
            "class": "The list holds the class ELU. Make an object of it: ELU().",
            "p": "The first Dense takes p inputs, but each of the m tables gives it p.",
            "sum": "The first Dense takes one input for each category, as in equation (4). In (3) "
            "it takes p from each table.",
            "same width": "Every Dense takes m * p inputs. Each should take as many as the one "
            "before it gives.",
        },
    ),
    run=_run_lee,
)
