"""Adam."""

from typing import Any

import numpy as np
from numpy.random import Generator

from ...core.arrays import Array
from ..checker import Case, Exercise
from ..describing import attempt, slips
from .kit import own
from .pieces import Adam, Parameter


def _gradients(rng: Generator) -> list[Case]:
    """Each row of `values` is a Parameter, and `grads` holds their gradients step by step."""
    grads = rng.integers(1, 10, (4, 3, 3)) * rng.choice([-1.0, 1.0], (4, 3, 3))
    one = {"values": np.array([[1.0, 1.0]]), "rate": 0.1}
    return [
        one | {"grads": np.array([[[4.0, -0.5]]])},
        one | {"grads": np.array([[[4.0, -0.5]], [[-2.0, -0.5]]])},
        one | {"grads": np.array([[[4.0, 0.0]]])},
        {
            "values": rng.uniform(1, 5, (2, 3)).round(1),
            "rate": 0.02,
            "grads": grads[:, :2],
        },
        {
            "values": [np.ones(3), np.ones((2, 3))],
            "rate": 0.02,
            "grads": [[step[0], step[1:]] for step in grads[:2]],
        },
    ]


@own
def _run_adam(kind: Any, values: Any, rate: float, grads: Any) -> dict[str, Any]:
    parameters = [Parameter(value) for value in values]
    optimizer = kind(parameters, rate)

    def steps() -> list[Array]:
        for step in grads:
            for parameter, grad in zip(parameters, step, strict=True):
                parameter.grad = grad.copy()
            optimizer.step()
        return [np.array(parameter.value) for parameter in parameters]

    after = attempt(steps)
    return {
        f"value {i + 1}, after a step for each of grads": after[i] if type(after) is list else after
        for i in range(len(parameters))
    }


class _SlipInAdam(Adam):
    def __init__(self, parameters: list[Parameter], rate: float, slip: str) -> None:
        super().__init__(parameters, {"uphill": -rate, "still": 0, "no rate": 1}.get(slip, rate))
        self.slip = slip

    def step(self) -> None:
        self.t += self.slip != "t for each"
        for i, each in enumerate(self.parameters):
            self.t += self.slip == "t for each"
            t = {"t is 1": 1, "early": self.t - 1, "late": self.t + 1}.get(self.slip, self.t)
            j = 0 if self.slip == "shared" else i
            a = 0.9 * self.means[j] + 0.1 * each.grad
            v = 0.999 * self.squares[j] + 0.001 * each.grad ** (1 if self.slip == "g" else 2)
            decays = {"uncorrected": (0, 0), "times t": (0.9 * t, 0.999 * t)}
            decay_a, decay_v = decays.get(self.slip, (0.9**t, 0.999**t))
            hats = a / (1 - decay_a), v / (1 - decay_v)
            if self.slip != "forgets":
                self.means[j], self.squares[j] = hats if self.slip == "keeps hats" else (a, v)
            size = hats[1] if self.slip == "no root" else np.sqrt(hats[1])
            mean = each.grad if self.slip == "no mean" else hats[0]
            each.value *= self.slip != "assigned"
            each.value -= self.rate * mean / (size + 1e-8 * (self.slip != "no epsilon"))


Exercise(
    "own_adam",
    12,
    _gradients,
    Adam,
    slips(
        _SlipInAdam,
        {
            "uphill": (
                "Your steps raise the loss. The loss rises along the gradient, so subtract the "
                "step."
            ),
            "still": "No value moved. Assign to the Parameter's `value`; a new local name for it "
            "changes nothing.",
            "assigned": "The step has replaced the value. Subtract it from the value.",
            "no rate": ("You did not use the rate, so the first step has length 1."),
            "no mean": "You stepped along this step's gradient. Use its corrected running mean.",
            "g": "v is the running mean of the gradient's square: grad ** 2.",
            "times t": "0.9 is raised to the power t, not multiplied by it: 0.9 ** t.",
            "uncorrected": "You stepped with a and v. Divide them first by 1 - 0.9 ** t and "
            "1 - 0.999 ** t.",
            "t is 1": (
                "t stays at 1. It counts the steps, so keep it on self, and add 1 in each step."
            ),
            "early": (
                "t is 0 in the first step, and 1 - 0.9 ** 0 is 0. Add 1 to t before you use it."
            ),
            "late": "t is 2 in the first step. It should be 1.",
            "t for each": "t grows once for each parameter. It should grow once for each step.",
            "forgets": "a and v start from 0 in every step. `a = 0.9 * a + ...` on a loop's "
            "variable makes a new array: store it back in your list.",
            "keeps hats": "You kept the corrected means for the next step. Keep a and v, and use "
            "the corrected ones for this step alone.",
            "shared": "The parameters share one a and one v. Each needs its own.",
            "no root": "You divided by the mean square. Divide by its square root.",
            "no epsilon": "A gradient of 0, as for a category not yet seen, gives 0 / 0. Add 1e-8 "
            "to the divisor, inside its brackets.",
        },
    ),
    run=_run_adam,
)
