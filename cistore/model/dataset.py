"""A data set: each variable's states, and the numbers behind those that are bins."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cistore.model.arrays import Bools, Floats, Ints

# The code of a missing value. As an index it picks the last entry, and adding 1 makes it the first.
MISSING = -1
# The largest values of the integer types.
_INT8_MAX = 127
_INT16_MAX = 32_767


def code_type(states: int) -> type[np.signedinteger[Any]]:
    """The smallest integer type that holds the codes of so many states, with room to add 1."""
    if states < _INT8_MAX:
        return np.int8
    if states < _INT16_MAX:
        return np.int16
    return np.int32


class Scale(StrEnum):
    """Whether a variable's states have no order, have an order, or stand for measured numbers."""

    CATEGORICAL = "categorical"
    ORDINAL = "ordinal"
    CONTINUOUS = "continuous"


class WeightKind(StrEnum):
    """Counts multiply the evidence. Sampling weights only say whom each row stands for."""

    COUNT = "count"
    SAMPLING = "sampling"


class ValueType(StrEnum):
    """What a variable's values were in its file. A date or time is held as seconds since 1970."""

    TEXT = "text"
    WHOLE = "whole"
    NUMBER = "number"
    DATE = "date"
    TIME = "time"


@dataclass(frozen=True)
class Measure:
    """The states of an ordinal or continuous variable are in order. `binned` ones are ranges."""

    scale: Scale = Scale.CATEGORICAL
    value_type: ValueType = ValueType.TEXT
    binned: bool = False

    @property
    def has_values(self) -> bool:
        """Whether the numbers behind its bins are kept. A store of format 1 did not keep them."""
        return self.binned and self.value_type != ValueType.TEXT


_PLAIN_TEXT = Measure()


class Design(NamedTuple):
    """How rows belong together: those with one value of the column `cluster`, and if `is_series`
    those that follow each other, by the column `time` or else in the file."""

    cluster: str | None = None
    time: str | None = None
    is_series: bool = False


@dataclass(frozen=True, eq=False)
class Units:
    """For rows that are not independent: each row's cluster, from 0, and its place in time.
    Without clusters all rows are in one, and without a series the places mean nothing."""

    design: Design
    clusters: Ints
    places: Ints

    def take(self, rows: Ints | Bools) -> "Units":
        """Those of only these rows."""
        return Units(self.design, self.clusters[rows], self.places[rows])


@dataclass(frozen=True, eq=False)
class Dataset:
    """Each variable's `codes` are the numbers of its states, or MISSING. Its `values`, if it is
    binned, are NaN where it is missing. It has `units` unless its rows are independent.
    """

    states: Mapping[str, tuple[str, ...]]
    codes: Mapping[str, Ints]
    weights: Floats | None = None
    weight_name: str | None = None
    measures: Mapping[str, Measure] = field(default_factory=dict)
    values: Mapping[str, Floats] = field(default_factory=dict)
    weight_kind: WeightKind = WeightKind.COUNT
    units: Units | None = None

    def __len__(self) -> int:
        return len(next(iter(self.codes.values())))

    @cached_property
    def cases(self) -> float:
        """The sum of the weights if they are counts, and otherwise the number of rows."""
        if self.weights is None or self.weight_kind == WeightKind.SAMPLING:
            return float(len(self))
        return float(self.weights.sum())

    @cached_property
    def case_weights(self) -> Floats | None:
        """The evidence in each row. Sampling weights sum to Kish's effective sample size."""
        if self.weights is None or self.weight_kind == WeightKind.COUNT:
            return self.weights
        relative = self.weights / self.weights.max()
        return np.asarray(relative * (relative.sum() / (relative @ relative)))

    @property
    def cluster_heading(self) -> str | None:
        """In an export, that of the clusters' numbers, unless a variable names the clusters."""
        cluster = self.units.design.cluster if self.units else None
        return None if cluster in self.states else cluster

    def measure(self, name: str) -> Measure:
        """A variable with no recorded measure is categorical text."""
        return self.measures.get(name, _PLAIN_TEXT)

    def with_only(self, names: Collection[str]) -> "Dataset":
        """Only these variables."""
        return replace(
            self,
            states={name: own for name, own in self.states.items() if name in names},
            codes={name: own for name, own in self.codes.items() if name in names},
            measures={name: own for name, own in self.measures.items() if name in names},
            values={name: own for name, own in self.values.items() if name in names},
        )

    def renamed(self, new: Mapping[str, str]) -> "Dataset":
        """With these variables under their `new` names."""
        return replace(
            self,
            states={new.get(name, name): own for name, own in self.states.items()},
            codes={new.get(name, name): own for name, own in self.codes.items()},
            measures={new.get(name, name): own for name, own in self.measures.items()},
            values={new.get(name, name): own for name, own in self.values.items()},
        )

    def take(self, rows: Ints | Bools) -> "Dataset":
        """Only these rows. Every state stays, even if none of them has it."""
        return replace(
            self,
            codes={name: codes[rows] for name, codes in self.codes.items()},
            weights=None if self.weights is None else self.weights[rows],
            values={name: values[rows] for name, values in self.values.items()},
            units=self.units and self.units.take(rows),
        )
