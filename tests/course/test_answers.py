"""A lesson's own answer, with a change that a student might make, gets the right words."""

import linecache
import re
from pathlib import Path

import jupytext
import numpy as np
import pytest

from minilee.exercises.checker import EXERCISES, judge

SOLUTIONS = Path(__file__).parents[2] / "tutorials" / "solutions"
START_OF_W = "rng.normal(0, 1 / np.sqrt(n_in), (n_in, n_out))"
LEADER = "losses[np.argmin(losses.mean(axis=1))]"


def answer(name, old, new):
    (lesson,) = SOLUTIONS.glob(f"{EXERCISES[name].lesson:02}_*.py")
    cells = [cell.source for cell in jupytext.read(lesson, fmt="py:percent").cells]
    (cell,) = (each.partition("\ncheck(")[0] for each in cells if f'\ncheck("{name}"' in each)
    assert old in cell
    given = [each for each in cells if each.startswith("class Parameter")]
    source, names = "\n".join([*given, cell.replace(old, new)]), {"np": np}
    linecache.cache["<cell>"] = (len(source), None, source.splitlines(True), "<cell>")
    exec(compile(source, "<cell>", "exec"), names)
    return names[re.match(r"\w+ (\w+)", cell)[1]]


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("own_embedding", "size=(k, p)", "k, p", "name the shape"),
        ("own_embedding", "return self.C", "self.C", "Is a `return` missing"),
        ("own_dense", START_OF_W, "rng.normal(0, 0.1, (n_in, n_out))", "for 100 inputs only"),
        ("own_dense", "Parameter(np.zeros(n_out))", "np.zeros(n_out)", "b must be a Parameter"),
        ("own_dense", "x @ self.W.value +", "x @ self.W +", "or its .grad in forward, line"),
        ("own_sse", "np.sum(", "sum(", "one number, not an array of shape (1,)"),
        ("own_network", "codes[:, j]", "codes[:, 0]", "W.grad: (backward is tried once forward"),
        ("own_adam", "(np.sqrt(v_hat) + 1e-8)", "np.sqrt(v_hat) + 1e-8", "inside its brackets"),
        ("own_adam", "grad**2", "grad * 2", "nan comes from"),
        (
            "own_adam",
            "self.a = [np.zeros(each.value.shape) for each in parameters]",
            "self.a = np.zeros_like([each.value for each in parameters])",
            "raised ValueError",
        ),
        ("own_epoch", "codes[rows])", "codes[rows]).ravel()", "You flattened"),
        ("own_epoch", "y[rows]", "y[rows, None]", "You made y a column"),
        ("own_epoch", "total +=", "total =", "Only the last batch's loss"),
        ("own_epoch", "step()", "step(net)", "Adam.step() takes 1"),
        ("random_effects", "solved[0],", "solved[:1],", "Result 1: It should be one number"),
        ("random_effects", "solved[0], solved[1:]", "solved", "Return 2 results"),
        ("context_pairs", "(codes[i], codes[j])", "(1.0 * codes[i], codes[j])", "they are floats"),
        ("with_unseen_row", "len(C)", "C.shape[1]", "You took p for k"),
        ("future_rows", "days.max()", "days[-1]", "in any order"),
        ("choose_method", "2 * standard", "standard", "You allowed one standard error"),
        ("component_loadings", "V[:, ::-1]", "V[::-1]", "reverses the rows"),
        ("passive_centroids", " * answered[:, [j]]", "", "your sum still holds the gaps"),
        ("varimax_criterion", "axis=1, keep", "axis=0, keep", "gave each column length 1"),
        ("cronbach_alpha", "items.shape[1]", "len(items)", "the number of guests"),
        ("sweep_with_prior", " + penalties[j])", ") + penalties[j]", "inside brackets"),
        ("joint_deviations", "np.linalg.inv(A)", "A**-1", "are the conditional"),
        ("conformal_interval", "len(scores) + 1))", "len(scores))) + 1", "alpha * n as an index"),
        ("conformal_interval", "ordered[r - 1]", "ordered[r]", "has the index r - 1"),
        ("conformal_interval", "int(alpha * (len(scores) + 1))", "1", "only if r is 1"),
        ("conformal_interval", "+ scale * ordered[r - 1]", "- scale * abs(ordered[r - 1])", "sign"),
        ("joint_deviations", "np.eye(k)", "np.eye(k, dtype=bool)", "Make G of floats"),
        ("training_schedule", "np.minimum(1, 4 * done)", "4 * np.minimum(1, done)", "the whole of"),
        ("walk_ladder", "count - 1:", "count - 2:", "one rung below the top"),
        ("walk_ladder", "low > 0", "low > 1", "The lowest rung is 0"),
        ("walk_ladder", " and low > 0", "", "there is no rung -1"),
        ("number_ramps", "- knots[:-1])", "- knots[1:])", "one knot late"),
        ("ensemble_errors", "mean(axis=0)", "mean()", "one for each row"),
        ("choose_method", LEADER, "losses.min(axis=0)", "the best loss of each run"),
    ],
)
def test_a_slip_fails_and_is_named(name, old, new, words):
    verdict, message = judge(EXERCISES[name], answer(name, old, new))
    assert verdict == "not right yet" and words in " ".join(message.split())


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("own_embedding", "self.C.grad = np.zeros(self.C.value.shape)", "self.C.grad[:] = 0"),
        ("own_dense", START_OF_W, "rng.standard_normal((n_in, n_out)) * n_in**-0.5"),
        ("own_network", "self.layers = layers", "self.layers = tuple(layers)"),
        (
            "own_adam",
            "[np.zeros(each.value.shape) for each in parameters]",
            "[0] * len(parameters)",
        ),
        ("own_stopping", "each.value = value", "each.value[:] = value"),
        ("context_pairs", "(codes[i], codes[j])", "[codes[j], codes[i]]"),
    ],
)
def test_another_right_way_passes(name, old, new):
    assert judge(EXERCISES[name], answer(name, old, new)) == ("passed", "")
