"""tutorials/lee.py, lee_torch.py and `core` are one model, written three times.

The tests that need PyTorch are marked slow, and fail without it: install the extra `pytorch`.
"""

import ast
import json
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from minilee import core

TUTORIALS = Path(__file__).parents[2] / "tutorials"
SHAPES = [([5, 3, 7], 2, [8, 3]), ([4, 6], 3, [5]), ([9], 1, [])]  # categories, p, hidden
each_shape = pytest.mark.parametrize(("ks", "p", "hidden"), SHAPES)


def load(name):
    return SimpleNamespace(**runpy.run_path(str(TUTORIALS / name)))


@pytest.fixture(scope="module")
def lee():
    return load("lee.py")


def random_problem(lee, ks, p, hidden):
    """Codes that repeat and that miss a category, and no bias of 0."""
    rng = np.random.default_rng(0)
    net = lee.Network([rng.normal(size=(k, p)) for k in ks], hidden, rng)
    for b in net.b:
        b += rng.normal(size=b.shape)
    codes = np.column_stack([rng.integers(1, k, 40) for k in ks])
    return net, codes, rng.normal(size=40)


def gradients_of_core(net, codes, y):
    ks = [len(C) for C in net.C]
    twin = core.lee_network(ks, p=net.C[0].shape[1], hidden=[len(b) for b in net.b[:-1]])
    tables = [column.C for column in twin.layers[0].columns]
    dense = twin.layers[1::2]
    parameters = tables + [layer.W for layer in dense] + [layer.b for layer in dense]
    for parameter, value in zip(parameters, net.parameters, strict=True):
        parameter.value[...] = value
    twin.loss_and_backward(codes, y)
    return [parameter.dense_grad() for parameter in parameters]


def torch_twin(net):
    """The same network in PyTorch, in float64."""
    import torch

    ks = [len(C) for C in net.C]
    hidden = [len(b) for b in net.b[:-1]]
    twin = load("lee_torch.py").Network(ks, hidden, net.C[0].shape[1]).double()
    with torch.no_grad():
        for view, value in zip(in_our_order(twin, "data"), net.parameters, strict=True):
            view.copy_(torch.from_numpy(value))
    return twin


def in_our_order(twin, part):
    tables = [getattr(table.weight, part) for table in twin.tables]
    weights = [getattr(layer.weight, part).T for layer in twin.layers]
    biases = [getattr(layer.bias, part) for layer in twin.layers]
    return tables + weights + biases


def assert_equal(ours, theirs, tolerance=1e-11):
    for one, other in zip(ours, theirs, strict=True):
        assert one.shape == other.shape and np.any(one)
        np.testing.assert_allclose(one, np.asarray(other), rtol=0, atol=tolerance)


@each_shape
def test_the_gradients_of_lee_py_are_those_of_core(lee, ks, p, hidden):
    net, codes, y = random_problem(lee, ks, p, hidden)
    assert_equal(net.gradients(codes, y), gradients_of_core(net, codes, y))


@pytest.mark.slow
@each_shape
def test_the_gradients_of_pytorch_are_those_of_lee_py_and_of_core(lee, ks, p, hidden):
    import torch

    net, codes, y = random_problem(lee, ks, p, hidden)
    twin = torch_twin(net)
    twin.loss(torch.from_numpy(codes), torch.from_numpy(y)).backward()
    assert_equal(net.gradients(codes, y), in_our_order(twin, "grad"))
    assert_equal(gradients_of_core(net, codes, y), in_our_order(twin, "grad"))


@pytest.mark.slow
def test_the_two_files_take_the_same_steps_on_the_same_batches(lee):
    import torch

    net, codes, y = random_problem(lee, *SHAPES[0])
    twin = torch_twin(net)
    settings = {"epochs": 5, "batch_size": 12}
    torch.manual_seed(0)
    load("lee_torch.py").train(twin, torch.from_numpy(codes), torch.from_numpy(y), **settings)
    torch.manual_seed(0)
    same_rows = SimpleNamespace(permutation=lambda n: torch.randperm(n).numpy())
    lee.train(net, codes, y, same_rows, **settings)
    assert_equal(net.parameters, in_our_order(twin, "data"), tolerance=1e-8)


def test_the_gradient_check_notices_a_scatter_that_loses_repeats(lee, monkeypatch):
    def forgetful(codes, d_x, k):
        d_C = np.zeros((k, d_x.shape[1]))
        d_C[codes] += d_x
        return d_C

    net, codes, y = random_problem(lee, *SHAPES[0])
    assert lee.gradient_error(net, codes, y) < 1e-6
    monkeypatch.setitem(lee.Network.gradients.__globals__, "scatter", forgetful)
    assert lee.gradient_error(net, codes, y) > 0.1


@pytest.mark.parametrize(
    ("name", "wanted"), [("lee.py", {"numba", "numpy"}), ("lee_torch.py", {"torch"})]
)
def test_each_file_stands_alone(name, wanted):
    imported = set()
    for node in ast.walk(ast.parse((TUTORIALS / name).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported.add(node.module)
    assert imported == wanted


def test_lesson_13_quotes_the_two_files_as_they_are():
    lesson = (TUTORIALS / "solutions" / "13_other_names.py").read_text(encoding="utf-8")
    table = lesson.partition("# | Step | lee.py | lee_torch.py |")[2].partition("\n#\n")[0]
    for column, name in [(2, "lee.py"), (3, "lee_torch.py")]:
        cells = [row.split("|")[column] for row in table.strip().splitlines()]
        quoted = re.findall("`(.+?)`", " ".join(cells))
        source = (TUTORIALS / name).read_text(encoding="utf-8")
        assert len(quoted) >= 9 and [code for code in quoted if code not in source] == []


def test_lesson_13_was_built_with_pytorch():
    cells = json.loads((TUTORIALS / "13_other_names.ipynb").read_bytes())["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    printed = "".join("".join(output.get("text", "")) for output in outputs)
    assert "lee_torch.py  test MSE" in printed, "install the extra `pytorch`, and build it again"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "counts"), [("lee.py", ["4,697", "154,625"]), ("lee_torch.py", ["4,697"])]
)
def test_each_file_prints_the_papers_counts_and_reaches_its_error(name, counts):
    command = [sys.executable, TUTORIALS / name]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert re.findall(r"([\d,]+) weights", printed) == counts
    noise, papers_lee = 1.5**2, 4.82
    assert noise < float(re.search(r"test MSE ([\d.]+);", printed)[1]) < papers_lee
