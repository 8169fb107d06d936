"""Small probability spaces, each with the random variables that a counterexample may use."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np

# A random variable, as its value at each outcome.
Column = tuple[int, ...]


class SampleSpace:
    """Weighted outcomes, and the `generators` with all that observing several at once gives.

    `joins[i, j]` is the number of the variable that shows both variable i and variable j.
    """

    def __init__(self, weights: Sequence[int], generators: Iterable[Sequence[int]]) -> None:
        self.weights = tuple(weights)
        simple = list(dict.fromkeys(map(_relabelled, [[0] * len(weights), *generators])))
        self.variables = list(simple)
        number = {variable: i for i, variable in enumerate(simple)}
        joins = []
        # The list grows as it is walked, until it is closed under joins.
        for variable in self.variables:
            for other in simple:
                joint = _relabelled(zip(variable, other, strict=True))
                if joint not in number:
                    number[joint] = len(number)
                    self.variables.append(joint)
        for variable in self.variables:
            pairs = (zip(variable, other, strict=True) for other in self.variables)
            joins.append([number[_relabelled(pair)] for pair in pairs])
        self.joins = np.array(joins, np.int16)
        shares = [np.bincount(v, self.weights) / sum(self.weights) for v in self.variables]
        self.entropies = np.array([-(share * np.log2(share)).sum() for share in shares])


def _relabelled(values: Iterable[object]) -> Column:
    numbers: dict[object, int] = {}
    return tuple(numbers.setdefault(value, len(numbers)) for value in values)


@cache
def _linear(field: int, dimension: int) -> SampleSpace:
    """Variables that are linear functions of independent uniform digits."""
    points = np.array(list(product(range(field), repeat=dimension)))
    return SampleSpace([1] * len(points), (points @ points.T % field).tolist())


@cache
def _any_function(weights: tuple[int, ...]) -> SampleSpace:
    """Variables that are any functions of a few outcomes."""
    return SampleSpace(weights, product(range(2), repeat=len(weights)))


def common_spaces() -> Iterator[SampleSpace]:
    """The spaces that refute most false claims, quickly."""
    yield _linear(2, 2)
    yield _linear(2, 3)
    yield _any_function((1, 1, 1, 1))


def rare_spaces() -> Iterator[SampleSpace]:
    """Larger spaces, which are slower to search and so are tried last."""
    yield _linear(3, 2)
    yield _linear(2, 4)
    yield _any_function((1, 1, 1, 1, 2))
    yield _any_function((1, 1, 1, 1, 1, 1))
