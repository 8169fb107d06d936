"""Sets of numbered variables as bit masks."""

from collections.abc import Iterable, Iterator


def mask(variables: Iterable[int]) -> int:
    """The number in which these variables' bits are set. No variable may come twice."""
    return sum(1 << variable for variable in variables)


def members(bits: int) -> Iterator[int]:
    """The variables whose bits are set, lowest first."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def subsets(bits: int) -> Iterator[int]:
    """Every subset in increasing order, from the empty one to `bits` itself."""
    subset = 0
    while True:
        yield subset
        if subset == bits:
            return
        # This adds 1 to the subset, and the carry passes over the bits that are not in the set.
        subset = (subset - bits) & bits
