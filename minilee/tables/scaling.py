"""Standardising numbers, whatever their size."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array


@dataclass
class Scale:
    """The mean and standard deviation (divisor n) of each column. A constant column becomes 0."""

    mean: Array
    deviation: Array

    @classmethod
    def of(cls, values: Array) -> "Scale":
        size = np.abs(values).max(axis=0)
        size = np.where(size > 0, size, 1)
        unit = values / size  # so that no square overflows or vanishes
        deviation = unit.std(axis=0)
        return cls(unit.mean(axis=0) * size, np.where(deviation > 1e-15, deviation * size, size))

    def apply(self, values: Array) -> Array:
        return (values - self.mean) / self.deviation

    def undo(self, values: Array) -> Array:
        return values * self.deviation + self.mean
