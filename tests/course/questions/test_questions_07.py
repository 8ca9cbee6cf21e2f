"""The model answers of tutorials/teacher/lesson_07.md, by computation."""

import numpy as np
from pytest import approx
from scipy import optimize

from minilee import MORALS, TargetEncoder
from minilee.core import SGD, lee_network, train

CELLS = np.indices((8, 5)).reshape(2, -1).T


def test_1_thirty_one_parameters_move_the_predictions_in_twelve_directions():
    net, moves = lee_network([8, 5], p=2, hidden=(), seed=0), []
    for parameter in net.parameters().values():
        for entry in np.ndindex(parameter.value.shape):
            before = net.predict(CELLS)
            parameter.value[entry] += 1e-3
            moves.append(net.predict(CELLS) - before)
    assert len(moves) == 31 and np.linalg.matrix_rank(moves, tol=1e-9) == 12


def test_2_a_stretch_changes_the_nearest_row_and_three_distances_fix_the_metric():
    C, A = np.array([[0, 0], [1, 0], [0, 2]]), np.diag([1, 0.25])
    assert np.linalg.norm(C @ A, axis=1) == approx([0, 1, 0.5])
    assert np.allclose(C @ A @ np.diag([1, 4]), C)
    equations = [[u * u, 2 * u * v, v * v] for u, v in [(1, 0), (0, 2), (1, -2)]]
    assert np.linalg.solve(equations, [1, 4, 5]) == approx([1, 0, 1])


def test_3_mirror_images_stay_mirror_images_in_training():
    y, tables = np.random.default_rng(0).normal(size=40), []
    for sign in (1, -1):
        net = lee_network([8, 5], p=2, hidden=(3,), seed=0)
        for parameter in [*(each.C for each in net.layers[0].columns), net.layers[1].W]:
            parameter.value *= sign
        train(net, CELLS, y, optimizer=SGD(0.05), epochs=10, seed=0)
        tables.append(net.layers[0].columns[0].C.value)
    assert np.mean(tables, axis=0) == approx(0) and np.abs(tables).max() > 1


def test_4_the_penalty_and_not_the_embedding_shrinks_a_category_of_one_row():
    X, y = {"town": list("abbbb")}, np.array([8.0, -2, -2, -2, -2])
    codes = np.array([[0], [1], [1], [1], [1]])
    net = lee_network([2], p=2, hidden=(), seed=0)

    def loss(entries, penalty):
        net.layers[0].columns[0].C.value[...] = entries.reshape(2, 2)
        effects = net.predict(codes[:2])
        return np.sum((net.predict(codes) - y) ** 2) + penalty * np.sum(effects**2)

    for penalty, rival, effect in [(0, MORALS(), 8), (3, TargetEncoder(smoothing=3, cv=None), 2)]:
        loss(optimize.minimize(loss, np.ones(4), args=penalty).x, penalty)
        rival.fit(X, y)
        theirs = rival.transform(X)[:, 0] if penalty else rival.predict(X)
        assert net.predict(codes) == approx(theirs, abs=1e-3) and theirs[0] == approx(effect)
