"""Lesson 15: the schedule, the walk along the ladder, ramps, and what an ensemble gains."""

from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Array
from .checker import Answer, Case, Exercise


def _moments(rng: np.random.Generator) -> list[Case]:
    return [
        {"done": np.array([0, 0.125, 0.5, 1]), "eta": 0.1, "s": 3.0},
        {"done": np.sort(rng.random(5)).round(2), "eta": rng.integers(1, 9) / 100, "s": 0.5},
    ]


def _schedule(done: Array, eta: float, s: float, slip: str = "") -> tuple[Array, Array]:
    wave = np.cos(done if slip == "no pi" else np.pi * done)
    pace = {"no half": 1 + wave, "brackets": 1 + wave / 2}.get(slip, (1 + wave) / 2)
    wrong_warmths = {"no limit": 4 * done, "maximum": np.maximum(1, 4 * done), "slow": done}
    return eta * pace, 2 * s**2 * wrong_warmths.get(slip, np.minimum(1, 4 * done))


Exercise(
    "training_schedule",
    15,
    _moments,
    _schedule,
    {
        "The cosine needs pi * done, to reach -1 at the end.": partial(_schedule, slip="no pi"),
        "The rate starts at twice eta. Halve it.": partial(_schedule, slip="no half"),
        "Only the cosine was halved. Halve the whole of 1 + cosine.": (
            partial(_schedule, slip="brackets")
        ),
        "The rates are not multiplied by eta.": (lambda done, eta, s: _schedule(done, 1, s)),
        "The strength goes on rising. After the first quarter it stays at 2 * s ** 2, so the "
        "limit of 1 is on the whole of 4 * done.": partial(_schedule, slip="no limit"),
        "You took the larger of 1 and 4 * done. Take the smaller, with np.minimum.": (
            partial(_schedule, slip="maximum")
        ),
        "The strength rises over the whole run. It should be full after a quarter.": (
            partial(_schedule, slip="slow")
        ),
        "The strength is proportional to the variance of the noise. Square s.": (
            lambda done, eta, s: _schedule(done, eta, s**0.5)
        ),
        "The 2 was squared too. Square s alone.": (
            lambda done, eta, s: _schedule(done, eta, s * 2**0.5)
        ),
        "The right arrays, in the wrong order: the rates come first.": (
            lambda done, eta, s: _schedule(done, eta, s)[::-1]
        ),
        "The full strength is twice s ** 2, as in lesson 10.": (
            lambda done, eta, s: _schedule(done, eta, s / 2**0.5)
        ),
    },
)


def _ladders(rng: np.random.Generator) -> list[Case]:
    ladders = [
        ([9, 6, 3, 5, 8], 2),
        ([7, 5, 2, 4, 6, 9], 4),
        ([9, 8, 6, 4, 2, 3, 1], 2),
        ([1, 6, 4, 5, 2], 3),
        ([1, 2, 3, 4], 2),
        ([8, 6, 4, 2], 2),
        (rng.permutation(7) + 1, int(rng.integers(1, 7))),
    ]
    return [{"losses": np.array(losses, float), "start": start} for losses, start in ladders]


def _watched(answer: Answer, losses: Array, start: int) -> Any:
    """The rung that the answer returns, and those that it asks for."""
    asked = set()

    def loss_at(rung: int) -> float:
        if not 0 <= rung < len(losses):
            raise IndexError(f"there is no rung {rung}: stop at the ends of the ladder")
        asked.add(int(rung))
        return losses[rung]

    best = answer(loss_at, len(losses), start)
    return None if best is None else {"best rung": best, "rungs tried": str(sorted(asked))}


def _walk(loss_at: Answer, count: int, start: int, slip: str = "") -> float:
    last = start - (slip != "never below")
    tried = {rung: loss_at(rung) for rung in (start, last)}
    rungs = range(slip == "from 1", count - (slip == "no top"))
    for end, step in ((min, -1), (max, 1)):
        if slip in (("only up", "never below") if step < 0 else ("only down",)):
            continue
        if slip == "both ways" and step > 0 and start + 1 < count:
            tried[start + 1] = loss_at(start + 1)
        while tried[end(tried)] == min(tried.values()) and end(tried) + step in rungs:
            last = end(tried) + step
            tried[last] = loss_at(last)
            if slip == "one step":
                break
    best = min(tried, key=lambda rung: tried[rung])
    return {"loss": tried[best], "last": last, "place": best - min(tried)}.get(slip, best)


Exercise(
    "walk_ladder",
    15,
    _ladders,
    _walk,
    {
        "You tried every rung. Each is a whole training run, so stop once the loss has risen.": (
            lambda loss_at, count, start: min(range(count), key=loss_at)
        ),
        "You returned the best loss. Return its rung.": partial(_walk, slip="loss"),
        "You returned the last rung that you tried, which is often one too far. Return the best.": (
            partial(_walk, slip="last")
        ),
        "You never walk up. If the start is the best so far, try the rung above it.": (
            partial(_walk, slip="only down")
        ),
        "You never walk down. If the rung below the start is better, try the next one too.": (
            partial(_walk, slip="only up")
        ),
        "You never look below the start. Begin with the start and the rung below it.": (
            partial(_walk, slip="never below")
        ),
        "You stop at rung 1. The lowest rung is 0.": partial(_walk, slip="from 1"),
        "You stop one rung below the top. The highest rung is count - 1.": (
            partial(_walk, slip="no top")
        ),
        "You returned its place among the rungs that you tried. Return the rung itself.": (
            partial(_walk, slip="place")
        ),
        "You take one step at most. Continue for as long as the newest rung is the best.": (
            partial(_walk, slip="one step")
        ),
        "You tried the rung above the start even when a lower one had beaten the start. The "
        "long runs are the slow ones: go up only from the best so far.": (
            partial(_walk, slip="both ways")
        ),
    },
    run=_watched,
)


def _numbers(rng: np.random.Generator) -> list[Case]:
    return [
        {"x": np.array([5.0, 15.0, 99.0]), "knots": np.array([0.0, 10.0, 30.0])},
        {
            "x": np.append([-9.0, -1.5], rng.integers(-2, 12, 3) + 0.5),
            "knots": np.array([-2.0, 2.0, 3.0, 8.0]),
        },
    ]


def _ramps(x: Array, knots: Array, slip: str = "") -> Array:
    starts, ends, column = knots[:-1], knots[1:], x[:, None]
    wrong_widths = {"no width": 1, "end": ends, "first width": ends[0] - starts[0]}
    climbed = (column - starts) / wrong_widths.get(slip, ends - starts)
    ramps = climbed.clip(None if slip == "no floor" else 0, None if slip == "no top" else 1)
    wrong = {
        "no clip": climbed,
        "falls": ramps * (column <= ends),
        "steps": 1.0 * (column > starts),
        "late": (climbed - 1).clip(0, 1),
        "from 0": (column / (ends - starts)).clip(0, 1),
        "first knot": ((column - knots[0]) / (ends - starts)).clip(0, 1),
        "clip first": (column - starts).clip(0, 1) / (ends - starts),
    }
    return wrong.get(slip, ramps)


Exercise(
    "number_ramps",
    15,
    _numbers,
    _ramps,
    {
        "These lines have no limits. Keep each between 0 and 1.": (partial(_ramps, slip="no clip")),
        "A ramp stays at 1 beyond its upper knot.": partial(_ramps, slip="no top"),
        "A ramp stays at 0 below its lower knot.": partial(_ramps, slip="no floor"),
        "Your ramps fall back to 0 after their upper knot. They should stay at 1.": (
            partial(_ramps, slip="falls")
        ),
        "Divide by the distance between a ramp's two knots, so that it reaches 1 at the second.": (
            partial(_ramps, slip="no width")
        ),
        "You divided by the upper knot. Divide by the distance between the two.": (
            partial(_ramps, slip="end")
        ),
        "The knots need not be evenly spaced. Each ramp has its own width.": (
            partial(_ramps, slip="first width")
        ),
        "These are steps. Between its two knots, a ramp rises in a straight line.": (
            partial(_ramps, slip="steps")
        ),
        "Each ramp starts one knot late. Measure from its lower knot: knots[:-1].": (
            partial(_ramps, slip="late")
        ),
        "Every ramp starts at 0. Subtract its lower knot.": partial(_ramps, slip="from 0"),
        "Every ramp starts at the first knot. Each has a lower knot of its own: knots[:-1].": (
            partial(_ramps, slip="first knot")
        ),
        "Divide by the distance between the knots first, and clip afterwards.": (
            partial(_ramps, slip="clip first")
        ),
        "You have a row for each ramp. Return a row for each number, and a column for each ramp.": (
            lambda x, knots: _ramps(x, knots).T
        ),
    },
)


def _members(rng: np.random.Generator) -> list[Case]:
    return [
        {"members": np.array([[1.0, 4.0, 0.0], [5.0, 6.0, 2.0]]), "y": np.array([2.0, 2.0, 1.0])},
        {"members": rng.integers(0, 9, (3, 4)) * 1.0, "y": rng.integers(0, 9, 4) * 1.0},
    ]


def _errors(members: Array, y: Array, slip: str = "") -> tuple[float, ...]:
    (M, n), ensemble = members.shape, np.mean((members.mean(axis=0) - y) ** 2)
    average, disagreement = np.mean((members - y) ** 2), members.var(axis=0).mean()
    wrong = {
        "order": (average, ensemble, disagreement),
        "sums": (n * ensemble, n * average, n * disagreement),
        "members": (ensemble, M * average, M * disagreement),
        "divisor": (ensemble, average, disagreement * M / (M - 1)),
        "all": (ensemble, average, members.var()),
        "no axis": (np.mean((members.mean() - y) ** 2), average, members.var()),
        "axis": (ensemble, average, members.var(axis=1).mean()),
        "deviation": (ensemble, average, members.std(axis=0).mean()),
    }
    return wrong.get(slip, (ensemble, average, disagreement))


Exercise(
    "ensemble_errors",
    15,
    _members,
    _errors,
    {
        "The first two are swapped. The ensemble averages the predictions and then squares the "
        "error, and it comes first.": partial(_errors, slip="order"),
        "These are sums over the rows. Take means.": partial(_errors, slip="sums"),
        "The last two are sums over the members. Divide them by M.": (
            partial(_errors, slip="members")
        ),
        "The disagreement divides by M, and not by M - 1.": partial(_errors, slip="divisor"),
        "Your disagreement is around the mean of all the predictions. Take each row's own mean, "
        "over the members: axis=0.": partial(_errors, slip="all"),
        "Your disagreement is each member's variance over the rows. It should be each row's "
        "variance over the members: axis=0.": (partial(_errors, slip="axis")),
        "You took one mean of all the predictions. The ensemble has one for each row: axis=0.": (
            partial(_errors, slip="no axis")
        ),
        "The disagreement is a variance, and not a standard deviation.": (
            partial(_errors, slip="deviation")
        ),
    },
)
