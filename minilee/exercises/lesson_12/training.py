"""The loop, and going back to its best epoch."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator, default_rng

from ...core.arrays import Array, Codes
from ..checker import Answer, Case, Exercise
from ..describing import slips
from .kit import own
from .pieces import Parameter, keep_best, run_epoch


def _tables(rng: Generator) -> list[Case]:
    """A row's first code is its position, so that a batch shows which rows it holds."""
    sizes = [(8, 4), (7, 3), (5 * int(rng.integers(2, 6)) + int(rng.integers(1, 4)), 5)]
    ys = [np.arange(1.0, 9), np.arange(1.0, 8), rng.permutation(sizes[2][0]) + 1.0]
    return [
        {"codes": np.arange(n)[:, None], "y": y, "batch_size": size}
        for (n, size), y in zip(sizes, ys, strict=True)
    ]


@dataclass
class _Notes:
    calls: list[str] = field(default_factory=list)
    rows: list[list[int]] = field(default_factory=list)
    targets: list[float] = field(default_factory=list)
    flat: bool = True
    passed_on: Any = None  # what the last call returned
    result: Any = None

    def call(self, name: str, given: Array) -> None:
        right = np.array_equal(given, self.passed_on)
        self.calls.append(name if right else f"{name} of something else")

    @property
    def order(self) -> list[int]:
        return sum(self.rows, [])


# These three only take notes. Python shows their names to a student who calls them wrongly.
@dataclass
class Network:
    notes: _Notes
    parameters = ()

    def forward(self, codes: Codes) -> Array:
        self.notes.calls.append("net.forward")
        self.notes.rows.append(codes[:, 0].tolist())
        self.notes.passed_on = np.zeros((len(codes), 1))
        return self.notes.passed_on

    def backward(self, d_out: Array) -> None:
        self.notes.call("net.backward", d_out)


@dataclass
class SSE:
    notes: _Notes

    def forward(self, out: Array, y: Array) -> float:
        self.notes.call("loss.forward", out)
        self.notes.targets += np.ravel(y).tolist()
        self.notes.flat &= np.ndim(y) == 1
        return float(np.sum(y**2))

    def backward(self) -> Array:
        self.notes.calls.append("loss.backward")
        self.notes.passed_on = np.ones(np.shape(self.notes.passed_on))
        return self.notes.passed_on


@dataclass
class Adam:
    notes: _Notes

    def step(self) -> None:
        self.notes.calls.append("optimizer.step")


def _watched_epoch(answer: Answer, codes: Codes, y: Array, batch_size: int, rng: Any) -> _Notes:
    notes = _Notes()
    notes.result = answer(Network(notes), SSE(notes), Adam(notes), codes, y, batch_size, rng)
    return notes


@own
def _run_epoch(answer: Answer, codes: Codes, y: Array, batch_size: int) -> dict[str, Any]:
    seeds, truth = (0, 1, 2), y.copy()
    repeat, *others = (
        _watched_epoch(answer, codes.copy(), y.copy(), batch_size, default_rng(seed))
        for seed in seeds
    )
    epoch = _watched_epoch(answer, codes, y, batch_size, default_rng(seeds[0]))
    all_three = [epoch, *others]
    once = all(sorted(each.order) == list(range(len(y))) for each in all_three)
    return {
        "the first five calls": ", ".join(epoch.calls[:5]),
        "the sizes of the batches": str([len(batch) for batch in epoch.rows]),
        "the number of steps": epoch.calls.count("optimizer.step"),
        "every row is used once": once,
        "the loss gets y with shape (n,)": epoch.flat,
        "every row keeps its own y": all(
            each.targets == truth[each.order].tolist() for each in all_three
        ),
        "the order is drawn from rng": epoch.order == repeat.order
        and any(each.order != epoch.order for each in others),
        # With other rows the result is a matter of luck, and no further fault.
        "the result, if every prediction is 0": epoch.result if once else np.mean(truth**2),
    }


def _slip_in_epoch(
    net: Any, loss: Any, optimizer: Any, codes: Codes, y: Array, size: int, rng: Any, slip: str
) -> float | None:
    n = len(y)
    order = rng.permutation(n)
    order = {"in order": np.arange(n), "drawn": rng.integers(0, n, n)}.get(slip, order)
    batches = [slice(start, start + size) for start in range(0, n, size)]
    if slip == "end":
        batches = [slice(batch.start, size) for batch in batches]
    if slip == "drawn in full":
        order = rng.integers(0, n, len(batches) * size)
    losses = []
    for batch in batches[: {"short": n // size, "one batch": 1}.get(slip)]:
        targets = y[batch] if slip == "unpaired" else y[order[batch]]
        targets = targets[:, None] if slip == "column" else targets
        out = net.forward(codes[order[batch]])
        losses.append(loss.forward(out[:, 0] if slip == "flat" else out, targets))
        if slip == "step first":
            optimizer.step()
        d_out = loss.backward()
        if slip != "no backward":
            net.backward(d_out)
        if slip not in ("one step", "no step", "step first"):
            optimizer.step()
    if slip == "one step":
        optimizer.step()
    results = {"sum": sum(losses), "mean": sum(losses) / len(losses), "nothing": None}
    return (results | {"last": losses[-1] / n}).get(slip, sum(losses) / n)


Exercise(
    "own_epoch",
    12,
    _tables,
    run_epoch,
    slips(
        _slip_in_epoch,
        {
            "in order": "The order of the rows does not follow `rng`. Shuffle them with "
            "rng.permutation(n), so that each epoch has new batches and a run can be repeated.",
            "drawn": "Some rows come twice and others never. Cut one permutation into batches.",
            "drawn in full": (
                "You drew each batch separately, so some rows come twice and others never. Cut "
                "one permutation into batches."
            ),
            "unpaired": (
                "codes and y are in different orders, so each row is paired with the target of "
                "another row. Index both with the same rows."
            ),
            "end": "Every batch ends at batch_size, so all but the first are empty. A batch ends "
            "at its start plus batch_size.",
            "flat": "You flattened the network's output. The loss expects it as it is, a column.",
            "column": (
                "You made y a column. The loss does that itself, so give it y with the shape (n,)."
            ),
            "no backward": "The gradient stops at the loss. Pass what loss.backward() returns to "
            "net.backward.",
            "step first": (
                "You take the step before the backward pass, so it uses the gradients of the "
                "previous batch."
            ),
            "last": "Only the last batch's loss was kept. Add them all up.",
            "short": "The last, shorter batch was dropped. range(0, n, batch_size) includes it.",
            "one batch": "Only the first batch was used. Is the `return` inside the loop?",
            "one step": "You take one step, after the loop. Each backward replaces the gradients, "
            "so step after every batch.",
            "no step": "Nothing is learned: optimizer.step() is never called.",
            "sum": "You returned the total loss. Divide it by the number of rows.",
            "mean": "You divided by the number of batches. Each batch's loss is a sum over its "
            "rows, so divide by n.",
            "nothing": "The loop is right, but it returns nothing.",
        },
    ),
    run=_run_epoch,
)


def _curves(rng: Generator) -> list[Case]:
    return [
        {"errors": [5.0, 3.0, 4.0]},
        {"errors": [5.0, 6.0, 2.0, 4.0, 3.0]},
        {"errors": [300.0, 400.0]},
        {"errors": (rng.permutation(8) + 2.5).tolist()},
    ]


@own
def _run_stopping(answer: Answer, errors: list[float]) -> dict[str, Any]:
    """Each epoch adds 1 to every value, so that a value tells which epoch it is from."""
    parameters, pending = [Parameter([0.0]), Parameter([0.0])], list(errors)

    def one_epoch() -> float:
        parameters[0].value += 1
        parameters[1].value = parameters[1].value + 1
        return pending.pop(0) if pending else np.inf

    returned = answer(list(parameters), one_epoch, len(errors))
    in_place, replaced = (each.value.item() for each in parameters)
    return {
        "the epoch kept, for a value that steps change in place": in_place,
        "the epoch kept, for a value that steps replace": replaced,
        "the result": returned,
    }


def _slip_in_stopping(
    parameters: list[Parameter], one_epoch: Callable[[], float], epochs: int, slip: str
) -> Any:
    errors: list[float] = []
    best = []
    for _ in range(epochs):
        before = [each.value.copy() for each in parameters]
        errors.append(one_epoch())
        after = [each.value if slip == "no copy" else each.value.copy() for each in parameters]
        if errors[-1] == min(errors[-2:] if slip == "previous" else errors) or slip == "last":
            best = before if slip == "before" else after
        elif slip == "stops":
            break
    for each, value in zip(parameters, best, strict=True):
        each.value = value
    return {"least": min(errors), "nothing": None}.get(slip, errors)


Exercise(
    "own_stopping",
    12,
    _curves,
    keep_best,
    slips(
        _slip_in_stopping,
        {
            "no copy": "You kept the arrays themselves, and later steps changed them in place. "
            "Keep a .copy() of each value.",
            "last": (
                "The parameters are left as the last epoch made them. When the error is the "
                "lowest so far, copy each `value`: a copy of the list holds the same "
                "Parameters. In the end assign to each `value`: the caller never sees a new "
                "list, or new Parameters."
            ),
            "previous": (
                "You compare each error with the one before. Compare it with the lowest so far."
            ),
            "before": "You kept the values from before the best epoch. Its error is that of the "
            "values after it.",
            "stops": "You stopped at the first rise, but the error can fall again. Run them all.",
            "least": ("You returned the lowest error. Return the list of them all."),
            "nothing": "The right epoch is kept, but the list of errors is not returned.",
        },
    ),
    run=_run_stopping,
)
