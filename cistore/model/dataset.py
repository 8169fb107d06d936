"""A data set of discrete variables, and a file's columns on the way to one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cistore.model.arrays import Floats, Ints

MISSING = -1
ROW_NAMES = "rownames"


def code_type(states: int) -> type[np.signedinteger[Any]]:
    return np.int8 if states < 127 else np.int16


@dataclass(frozen=True, eq=False)
class Dataset:
    """Each variable's column holds the numbers of its states, or MISSING.

    In a frequency table each row stands for as many cases as `weights` says.
    """

    states: Mapping[str, tuple[str, ...]]
    codes: Mapping[str, Ints]
    weights: Floats | None = None
    weight_name: str | None = None

    def __len__(self) -> int:
        return len(next(iter(self.codes.values())))

    @cached_property
    def cases(self) -> float:
        return float(len(self) if self.weights is None else self.weights.sum())


@dataclass(frozen=True)
class DataOptions:
    """How to read a data file. The fields are the options of `load`."""

    header: bool | None = None
    skip: int = 0
    delimiter: str | None = None
    weight: str | None = None
    missing: Sequence[str] | None = None
    bins: int | None = None
    columns: Sequence[str] | None = None
    where: str | None = None
    exact_states: bool = False

    @property
    def missing_markers(self) -> Sequence[str]:
        return ("", "NA", "?") if self.missing is None else ("", *self.missing)


@dataclass(frozen=True, eq=False)
class CodedColumn:
    """A column as the file has it: for each row the number of one of `values`, or MISSING."""

    name: str
    values: Sequence[str]
    codes: Ints
    from_csv: bool = False


@dataclass(frozen=True, eq=False)
class VariedColumn:
    """A column with more values than a variable can have states. `numbers` is NaN where a value
    is missing or is one of the `texts` that are no numbers, such as `example`."""

    name: str
    numbers: Floats
    texts: int
    example: str | None
