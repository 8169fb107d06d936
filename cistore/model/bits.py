"""Sets of numbered variables as bit masks."""

from collections.abc import Iterable, Iterator


def mask(variables: Iterable[int]) -> int:
    return sum(1 << variable for variable in variables)


def members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def subsets(bits: int) -> Iterator[int]:
    subset = 0
    while True:
        yield subset
        if subset == bits:
            return
        subset = (subset - bits) & bits
