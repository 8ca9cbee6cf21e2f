import numpy as np
import pytest

from minilee.core import (
    ELU,
    Concatenate,
    Dense,
    Embedding,
    Network,
    OneHot,
    Vocabulary,
    lee_network,
    one_hot_network,
    scatter_add,
)


@pytest.mark.parametrize(
    ("net", "count"),
    [
        (lee_network([100] * 3, p=2, hidden=(512,)), 4697),
        (one_hot_network([100] * 3, hidden=(512,)), 154_625),
        (one_hot_network([200] * 3, hidden=(8, 3)), 4839),
        (lee_network([200] * 3, p=2, hidden=(8, 3)), 1287),
        (lee_network([], n_numbers=3, hidden=(32, 32)), 1217),
    ],
    ids=lambda value: str(value) if isinstance(value, int) else "",
)
def test_the_papers_counts_are_the_sizes_of_the_arrays(net, count):
    assert sum(each.value.size for each in net.parameters().values()) == net.n_parameters == count
    assert repr(net).splitlines()[-1].split() == ["total", f"{count:,}"]


def test_equations_1_2_and_5_are_equal():
    rng = np.random.default_rng(0)
    codes, d = rng.integers(0, 6, 40), rng.normal(size=(40, 3))
    lookup, dense = Embedding(7, 3, seed=0), Dense(7, 3, bias=False)
    C = dense.W.value = lookup.C.value
    G = OneHot(7).forward(codes)
    by_1 = np.column_stack([sum(C[h, r] * G[:, h] for h in range(7)) for r in range(3)])
    np.testing.assert_array_equal(lookup.forward(codes), by_1)
    np.testing.assert_array_equal(dense.forward(G), by_1)
    lookup.backward(d), dense.backward(d)
    np.testing.assert_allclose(lookup.C.dense_grad(), dense.W.grad, atol=1e-14)
    assert lookup.C.grad.shape == (6, 3)  # the seventh category is not in the batch


def test_equation_3_is_a_rank_p_case_of_4():
    lee, twin = lee_network([9, 8], p=2, hidden=(5,), seed=0), one_hot_network([9, 8], hidden=(5,))
    lookups, first, _, last = lee.layers
    first.b.value += 0.3
    for j, table in enumerate(twin.layers[0].columns):
        table.C.value = lookups.columns[j].C.value @ first.W.value[2 * j : 2 * j + 2]
        assert np.linalg.matrix_rank(table.C.value) == 2
    twin.layers[0].dense.b, twin.layers[-1] = first.b, last
    codes = np.random.default_rng(0).integers(0, 8, (50, 2))
    np.testing.assert_allclose(twin.predict(codes), lee.predict(codes), atol=1e-13)


def test_the_network_of_4_equals_a_dense_layer_on_all_the_dummies():
    net, dense = one_hot_network([4, 3], hidden=(5,), seed=0), Dense(7, 5)
    dense.W.value = np.vstack([table.C.value for table in net.layers[0].columns])
    literal = Network([Concatenate([OneHot(4), OneHot(3)]), dense, ELU(), net.layers[-1]])
    codes = np.random.default_rng(0).integers(0, 3, (20, 2))
    np.testing.assert_allclose(net.predict(codes), literal.predict(codes), atol=1e-14)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scatter_is_add_at(dtype):
    rng = np.random.default_rng(0)
    rows, values = rng.integers(0, 5, 60, dtype=np.uint8), rng.normal(size=(60, 3)).astype(dtype)
    ours, theirs = np.ones((5, 6), dtype)[:, ::2], np.ones((5, 3), dtype)
    scatter_add(ours, rows, values)
    np.add.at(theirs, rows, values)
    np.testing.assert_array_equal(ours, theirs)


def test_vocabulary_sorts_counts_and_marks_the_unseen():
    v = Vocabulary([10, 9, None, 10])
    assert (v.labels, v.counts.tolist()) == ([9, 10, None], [1, 2, 1])
    assert v.encode([10, 11, None]).tolist() == [1, -1, 2]


NET = lee_network([3, 4])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: NET.predict([[3, 0]]), "code 3 is out of range"),
        (lambda: NET.predict([[0, -1]]), "code -1 is out of range"),
        (lambda: NET.predict([[0.5, 1]]), "must be integers"),
        (lambda: NET.predict([0, 1]), r"shape \(n, 2\)"),
        (lambda: NET.loss_and_backward([[0, 1]], [1.0, 2.0]), "y has shape"),
        (lambda: Dense(2, 1).forward(np.ones((4, 3))), r"shape \(n, 2\)"),
        (lambda: scatter_add(np.zeros((2, 1)), [2], [[1.0]]), "out of range"),
        (lambda: scatter_add(np.zeros((2, 1)), [0, 1], [[1.0]]), "one row of values"),
        (lambda: scatter_add(np.zeros((2, 1), int), [0], [[1.0]]), "float32 or float64"),
        (lambda: Network([(elu := ELU()), Dense(1, 1), elu]), "used twice"),
        (lambda: Vocabulary([1.0, float("nan")]), "NaN"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
