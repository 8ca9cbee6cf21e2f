"""The model answers of tutorials/teacher/lesson_01.md, from the library's own G and lookup."""

from collections import Counter

import numpy as np
from pytest import approx

from minilee import MORALS, OneHotEncoder
from minilee.core import Embedding, OneHot, Vocabulary

POSTCODES = ["20121", "00185", "80133", "00185", "40126", "20121"]
RENT = np.array([19.0, 14, 8, 12, 10, 17])
MEANS = np.array([13.0, 18, 10, 8])  # in the vocabulary's order
CODES = Vocabulary(POSTCODES).encode(POSTCODES)
G = OneHot(4).forward(CODES)


def look_up(c):
    lookup = Embedding(4, p=1)
    lookup.C.value[:, 0] = c
    return lookup.forward(CODES)[:, 0]


def test_1_an_intercept_adds_no_rank_and_changes_no_prediction():
    with_ones = np.column_stack([np.ones(6), G])
    assert np.linalg.matrix_rank(G) == np.linalg.matrix_rank(with_ones) == 4
    assert with_ones @ np.linalg.pinv(with_ones) @ RENT == approx(look_up(MEANS))
    assert 5 + look_up(MEANS - 5) == approx(G @ MEANS)


def test_2_the_products_are_a_cross_table_and_a_table_of_shared_categories():
    sizes = ["large", "small", "small", "small", "large", "small"]
    G_2 = OneHotEncoder().fit_transform({"size": sizes})
    pairs = Counter(zip(POSTCODES, sizes, strict=True))
    crossed = [
        [pairs[code, size] for size in ("large", "small")] for code in sorted(set(POSTCODES))
    ]
    assert np.array_equal(G.T @ G_2, crossed)
    assert np.array_equal(G @ G.T, [[a == b for b in POSTCODES] for a in POSTCODES])
    assert np.sum(G @ G.T) == 10


def test_3_sorted_codes_fit_worse_than_the_means():
    ranks = look_up([2, 3, 1, 0])
    line, (loss,), *_ = np.polyfit(ranks, RENT, 1, full=True)
    assert [*line, loss] == approx([3.41, 7.07, 7.66], abs=0.005)
    table = {"postcode": POSTCODES}
    best = MORALS(categorical=["postcode"]).fit(table, RENT).predict(table)
    assert best == approx(look_up(MEANS)) and np.sum((RENT - best) ** 2) == approx(4)
