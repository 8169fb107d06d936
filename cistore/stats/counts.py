"""G and Pearson's chi-square test on counts, with no continuity correction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cistore.data.counting.source import DataSource
from cistore.model.arrays import Bools, Floats, Ints
from cistore.model.findings import Subgroup
from cistore.model.statement import Statement
from cistore.stats.effects import effect_and_bound, surely_largest
from cistore.stats.method import Assessment
from cistore.stats.sparse_g import sparse_p
from cistore.stats.sparse_pearson import pearson_p
from cistore.stats.strata import Stack, stacks_of, total

# The textbook p needs this many expected cases in every cell. Over many strata it also needs the
# statistic's mean to be within this many standard deviations of its degrees of freedom.
_LEAST_EXPECTED = 5
_MOST_BIAS = 0.1
_NAMES = {"g": "G test", "chi2": "Pearson's chi-square test"}


@dataclass(frozen=True)
class CountTest:
    name: str

    def suits(self, source: DataSource, statement: Statement) -> bool:
        return True

    def run(self, source: DataSource, statements: Sequence[Statement]) -> list[Assessment]:
        return self.of_stacks(stacks_of(source, statements), len(statements))

    def of_stacks(self, stacks: Sequence[Stack], size: int) -> list[Assessment]:
        from scipy.special import chdtrc

        def summed(value: Callable[[Stack], Floats | Ints | Bools]) -> Floats:
            return total(stacks, [value(stack) for stack in stacks], size)

        df, rows = summed(lambda s: s.df), summed(lambda s: s.cases)
        statistic = summed(lambda s: s.g if self.name == "g" else s.pearson)
        bias = summed(_excess_of_g if self.name == "g" else lambda s: s.pearson_mean - s.df)
        thin = summed(lambda s: s.least_expected < _LEAST_EXPECTED) > 0
        sparse = thin | (bias > _MOST_BIAS * np.sqrt(2 * df))
        p, least_p = chdtrc(np.maximum(df, 1), statistic), np.zeros(size)
        if sparse.any():
            own = [stack.take(sparse[stack.owners] & stack.informative) for stack in stacks]
            exact, least = sparse_p(own, total(own, [stack.g for stack in own], size))
            p, least_p = np.where(sparse, exact, p), np.where(sparse, least, 0)
            for owner in np.flatnonzero(sparse) if self.name == "chi2" else ():
                alone = [s.take(mine) for s in own if (mine := s.owners == owner).any()]
                p[owner] = pearson_p(alone)
        effect, bound = effect_and_bound(
            summed(lambda s: s.pearson - s.pearson_mean),
            summed(lambda s: s.df * s.informative),
            summed(lambda s: s.pearson_most - s.pearson_mean),
        )
        hows = (_NAMES[self.name], f"{_NAMES[self.name]}, by permutation as the table is sparse")
        columns = (sparse, rows, statistic, df.astype(np.int64), p, effect, bound, least_p)
        return [
            Assessment(self.name, hows[is_sparse], n, *rest)
            if rest[1]
            else Assessment(self.name, hows[0], n)
            for is_sparse, n, *rest in zip(*(column.tolist() for column in columns), strict=True)
        ]

    def strongest(self, source: DataSource, statement: Statement) -> Subgroup | None:
        sizes = [len(source.states[name]) for name in statement.given]
        if np.prod(sizes, dtype=float) > source.cases:
            return None
        stacks = stacks_of(source, [statement])
        excess, df, room, cases, strata = map(
            np.concatenate,
            zip(
                *(
                    (
                        s.pearson - s.pearson_mean,
                        s.df,
                        s.pearson_most - s.pearson_mean,
                        s.cases,
                        s.strata,
                    )
                    for s in stacks
                ),
                strict=True,
            ),
        )
        if (best := surely_largest(excess, df, room)) is None:
            return None
        places = zip(statement.given, np.unravel_index(strata[best], sizes), strict=True)
        states = {name: source.states[name][place] for name, place in places}
        return Subgroup(states, min(excess[best] / room[best], 1) ** 0.5, round(cases[best]))


def _excess_of_g(stack: Stack) -> Floats:
    """G's mean less its degrees of freedom, where no cell is thin (Williams 1976)."""
    rows, columns = stack.reciprocal_sums()
    return np.where(stack.df > 0, (rows - 1) * (columns - 1) / (6 * np.maximum(stack.cases, 1)), 0)
