"""Steps against the gradient. In a table such as C, only the rows in the batch move."""

import numpy as np

from .arrays import Array
from .layers import Parameter

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8  # Kingma and Ba's constants for Adam


class SGD:
    """value -= rate * gradient.

    Tables may have a `table_rate` of their own. Each step shrinks the other parameters by the
    share rate * `decay`.
    """

    touched_rows_only = False  # a subclass sets this to ask for less: see `direction`

    def __init__(
        self, learning_rate: float = 0.01, *, table_rate: float | None = None, decay: float = 0.0
    ) -> None:
        self.learning_rate = learning_rate
        self.table_rate = learning_rate if table_rate is None else table_rate
        self.decay = decay
        self.steps = 0
        self.moments: dict[Parameter, tuple[Array, Array]] = {}  # Adam's memory

    def step(self, parameters: dict[str, Parameter], *, n: int = 1, pace: float = 1.0) -> None:
        """One step, for a loss summed over `n` rows, at `pace` times the learning rates."""
        self.steps += 1
        is_ours = type(self).direction in (SGD.direction, Adam.direction)
        for parameter in parameters.values():
            if parameter.rows is not None and not (is_ours or self.touched_rows_only):
                parameter.grad = parameter.dense_grad()
                parameter.rows = np.arange(len(parameter.value))
            direction = self.direction(parameter, parameter.grad / n)
            if parameter.rows is None:
                if self.decay:
                    parameter.value *= 1 - pace * self.learning_rate * self.decay
                parameter.value -= pace * self.learning_rate * direction
            else:
                rows = _touched(parameter.value, parameter)
                parameter.value[parameter.rows] = rows - pace * self.table_rate * direction

    def direction(self, parameter: Parameter, gradient: Array) -> Array:
        """What an optimiser of your own overrides. `gradient` has the shape of the parameter.

        For a table that costs all k rows a step, and `parameter.rows` names them all. With
        `touched_rows_only = True` it names the batch's rows, and `gradient` holds those alone.
        """
        return gradient


class Adam(SGD):
    """SGD along a running mean of the gradient, divided by its running size.

    A table's rows rest between the batches that touch them, and so do their running means.
    That is not dense Adam, in which momentum carries a row on for many steps after one visit.
    """

    def direction(self, parameter: Parameter, gradient: Array) -> Array:
        if parameter not in self.moments:
            self.moments[parameter] = np.zeros_like(parameter.value), np.zeros_like(parameter.value)
        means, squares = self.moments[parameter]
        mean = _touched(means, parameter)
        square = _touched(squares, parameter)
        mean += (1 - BETA_1) * (gradient - mean)
        square += (1 - BETA_2) * (gradient**2 - square)
        if parameter.rows is not None:
            means[parameter.rows] = mean
            squares[parameter.rows] = square
        # Both means start at 0, and would be too small at first without these divisors.
        size = np.sqrt(square / (1 - BETA_2**self.steps))
        return mean / (1 - BETA_1**self.steps) / (size + EPSILON)


def _touched(array: Array, parameter: Parameter) -> Array:
    """The whole array, or for a table a copy of the batch's rows. `take` is quicker than [rows]."""
    return array if parameter.rows is None else array.take(parameter.rows, axis=0)
