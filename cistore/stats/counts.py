"""G and Pearson's chi-square test on counts, with no continuity correction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cistore.data.counting.source import DataSource
from cistore.model.arrays import Bools, Floats, Ints
from cistore.model.findings import Subgroup
from cistore.model.statement import Statement
from cistore.stats.effects import shown_effects, surely_largest
from cistore.stats.intervals import CORRELATION, ODDS_RATIO, kind_of_estimate, yule_at_most
from cistore.stats.method import Assessment, determined_text
from cistore.stats.sparse_g import sparse_p
from cistore.stats.sparse_pearson import pearson_p
from cistore.stats.strata import Stack, stacks_of, state_totals, total
from cistore.stats.table_sizes import correlations, odds_ratios

# The textbook p needs this many expected cases in every cell. Over many strata it also needs the
# statistic's mean to be within this many standard deviations of its degrees of freedom.
LEAST_EXPECTED = 5
_MOST_BIAS = 0.1
# With fewer cases in each stratum, a variable may be constant in all by chance.
_CASES_TO_SHOW_A_FUNCTION = 3
_NAMES = {"g": "G test", "chi2": "Pearson's chi-square test"}


@dataclass(frozen=True)
class CountTest:
    """`name` is "g" or "chi2"."""

    name: str

    def run(
        self, source: DataSource, statements: Sequence[Statement], with_estimates: bool
    ) -> list[Assessment]:
        """As in Method."""
        stacks = stacks_of(source, statements)
        assessments = self.of_stacks(stacks, len(statements))
        return (
            with_sizes(source, statements, stacks, assessments) if with_estimates else assessments
        )

    def of_stacks(self, stacks: Sequence[Stack], size: int) -> list[Assessment]:
        """For each of the `size` statements that own the strata."""
        from scipy.special import chdtrc

        def summed(value: Callable[[Stack], Floats | Ints | Bools]) -> Floats:
            return total(stacks, [value(stack) for stack in stacks], size)

        df, rows = summed(lambda s: s.df), summed(lambda s: s.cases)
        statistic = summed(lambda s: s.g if self.name == "g" else s.pearson)
        bias = summed(_excess_of_g if self.name == "g" else lambda s: s.pearson_mean - s.df)
        thin = summed(lambda s: s.least_expected < LEAST_EXPECTED) > 0
        sparse = thin | (bias > _MOST_BIAS * np.sqrt(2 * df))
        p, least_p = chdtrc(np.maximum(df, 1), statistic), np.zeros(size)
        if sparse.any():
            own = [stack.take(sparse[stack.owners] & stack.informative) for stack in stacks]
            exact, least = sparse_p(own, total(own, [stack.g for stack in own], size))
            p, least_p = np.where(sparse, exact, p), np.where(sparse, least, 0)
            for owner in np.flatnonzero(sparse) if self.name == "chi2" else ():
                alone = [s.take(mine) for s in own if (mine := s.owners == owner).any()]
                p[owner] = pearson_p(alone)
        effects, bounds = shown_effects(
            summed(lambda s: s.pearson - s.pearson_mean),
            summed(lambda s: s.df * s.informative),
            summed(lambda s: s.pearson_most - s.pearson_mean),
        )
        textbook = _NAMES[self.name]
        permuted = f"{textbook}, by permutation as the table is sparse"
        hows = [permuted if is_sparse else textbook for is_sparse in sparse.tolist()]
        figures = (rows.tolist(), statistic.tolist(), df.astype(np.int64).tolist(), p.tolist())
        assessments = (
            Assessment(self.name, *fields)
            for fields in zip(hows, *figures, effects, bounds, least_p.tolist(), strict=True)
        )
        return [own if own.df else Assessment(self.name, textbook, own.rows) for own in assessments]

    def strongest(self, source: DataSource, statement: Statement) -> Subgroup | None:
        """As in Method."""
        sizes = [len(source.states[name]) for name in statement.given]
        if np.prod(sizes, dtype=float) > source.cases:
            return None
        stacks = stacks_of(source, [statement])
        excess = np.concatenate([s.pearson - s.pearson_mean for s in stacks])
        room = np.concatenate([s.pearson_most - s.pearson_mean for s in stacks])
        if (best := surely_largest(excess, np.concatenate([s.df for s in stacks]), room)) is None:
            return None
        stratum = np.concatenate([s.strata for s in stacks])[best]
        places = zip(statement.given, np.unravel_index(stratum, sizes), strict=True)
        states = {name: source.states[name][place] for name, place in places}
        cases = round(np.concatenate([s.cases for s in stacks])[best])
        return Subgroup(states, min(excess[best] / room[best], 1) ** 0.5, cases)


def with_sizes(
    source: DataSource,
    statements: Sequence[Statement],
    stacks: Sequence[Stack],
    assessments: Sequence[Assessment],
) -> list[Assessment]:
    """The assessments of these strata, with their estimates and their bounds for rare states. One
    with no p gets the reason."""
    totals = state_totals(stacks, len(statements))
    state_counts = np.transpose([np.count_nonzero(side, axis=1) for side in totals]).tolist()
    kinds = [
        None if is_in_bins(source, statement) else kind_of_estimate(source, statement, counts)
        for statement, counts in zip(statements, state_counts, strict=True)
    ]
    ratios = odds_ratios(stacks, totals)
    related = correlations(stacks if CORRELATION in kinds else [], len(statements))
    shares = [side.max(axis=1, initial=0) / np.maximum(side.sum(axis=1), 1) for side in totals]
    commonest = np.maximum(*shares).tolist()
    sized = []
    for owner, (own, kind) in enumerate(zip(assessments, kinds, strict=True)):
        if own.p is None:
            sized.append(own._replace(obstacle=_determined_side(stacks, owner, statements[owner])))
            continue
        ratio = ratios[owner]
        estimate = {ODDS_RATIO: ratio, CORRELATION: related[owner], None: None}[kind]
        # Without a state that has most of the cases, there is none to set against the rest.
        has_usual_state = kind == ODDS_RATIO or commonest[owner] > 0.5
        balanced = (yule_at_most(ratio) if ratio else 1.0) if has_usual_state else 0.0
        balanced = max(own.balanced_at_most, balanced)
        sized.append(own._replace(estimate=estimate, balanced_at_most=balanced))
    return sized


def is_in_bins(source: DataSource, statement: Statement) -> bool:
    """Whether counts see one of its variables only in bins."""
    return any(source.measure(name).binned for name in statement.variables)


def _determined_side(stacks: Sequence[Stack], owner: int, statement: Statement) -> str | None:
    """In words, if a side is constant in each stratum, and not just for want of cases."""
    own = [stack.take((stack.owners == owner) & (stack.cases > 0)) for stack in stacks]
    strata = sum(len(stack.cases) for stack in own)
    if not strata or sum(stack.cases.sum() for stack in own) < _CASES_TO_SHOW_A_FUNCTION * strata:
        return None
    if all((stack.height == 1).all() for stack in own):
        return determined_text(statement.a, statement)
    if all((stack.width == 1).all() for stack in own):
        return determined_text(statement.b, statement)
    return None


def _excess_of_g(stack: Stack) -> Floats:
    """G's mean less its degrees of freedom, where no cell is thin (Williams 1976)."""
    rows, columns = stack.reciprocal_sums()
    return np.where(stack.df > 0, (rows - 1) * (columns - 1) / (6 * np.maximum(stack.cases, 1)), 0)
