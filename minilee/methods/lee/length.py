"""How long to train: a walk along a ladder of lengths, led by the losses of held-out rows.

The prior protects C, and nothing protects the dense layers. A wide or noisy table is memorised in
a few hundred steps and a clean one needs thousands, and the training error cannot tell which.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

STEPS = (20, 60, 180, 550, 1800, 6000, 18000)  # the rungs
START = 1800
MOST_EPOCHS, START_EPOCHS = 1000, 300  # limits for a small table, where an epoch is a few steps
MOST_BATCHES = 300  # in an epoch. On a larger table the rungs grow with the rows
HUGE = 1_000_000  # rows. Beyond this a sample is checked, and there is no top rung
STEEP = 0.08  # the fall in the loss that earns the costly rung a try. It only saves work
LEVEL = 0.01  # a smaller rise does not end a plateau


@dataclass(frozen=True)
class Ladder:
    """Lengths of training, in epochs."""

    lengths: list[int]  # from the shortest
    start: int
    costly: int | None = None  # the top rung, if it takes longer than all the others together

    @classmethod
    def for_table(cls, rows: int, batch_size: int) -> "Ladder":
        batches = min(math.ceil(rows / batch_size), MOST_BATCHES)

        def epochs(steps: int) -> int:
            return int(np.clip(round(steps / batches), 1, MOST_EPOCHS))

        lengths = sorted({epochs(steps) for steps in (STEPS[:-1] if rows > HUGE else STEPS)})
        start = max(n for n in lengths if n <= min(epochs(START), START_EPOCHS))
        return cls(lengths, start, lengths[-1] if lengths[-1] > 2 * epochs(STEPS[-2]) else None)


def choose_length(
    ladder: Ladder, losses_at: Callable[[list[int]], list[float]], cross_plateaus: bool = False
) -> int:
    """`losses_at` trains for each of some lengths, and returns their held-out losses.

    >>> def overfits_after_10(lengths):
    ...     return [1 + abs(math.log(n / 10)) for n in lengths]
    >>> choose_length(Ladder([1, 3, 10, 30, 100], start=30), overfits_after_10)
    10
    """
    shorter = [n for n in reversed(ladder.lengths) if n < ladder.start]
    longer = [n for n in ladder.lengths if n > ladder.start]
    first = [ladder.start, *shorter[:1]]
    curve = dict(zip(first, losses_at(first), strict=True))

    def best() -> int:
        return min(curve, key=lambda n: curve[n])

    # Walk down while the shortest is the best.
    for n in shorter[1:]:
        if best() != min(curve):
            break
        (curve[n],) = losses_at([n])

    # Walk up while the loss falls. A pure interaction is flat until the rung that finds it.
    for n in longer:
        *before, last = (curve[each] for each in sorted(curve))
        fall = min(before, default=math.inf) - last
        needed = -LEVEL if cross_plateaus else STEEP if n == ladder.costly else 0
        if fall <= needed * last:
            break
        (curve[n],) = losses_at([n])

    return best()
