"""A CPT estimated from counts. Rows are pooled by stated CSIs, and by those that pass a test."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from cistore.context.analysis import analyse
from cistore.context.extended import as_contexts, extend, is_small
from cistore.data.counting.source import DataSource
from cistore.learning.smoothing import smoothed
from cistore.logic.contexts.alphabet import Alphabet
from cistore.logic.contexts.ties import TableCsi, cells_of, join_all
from cistore.model.arrays import Floats, Ints
from cistore.model.cpt import Cpt, Vacancy
from cistore.model.findings import MARGIN, REJECTION_LEVEL, CiTest, Finding
from cistore.model.names import in_order
from cistore.model.statement import Statement
from cistore.stats.effects import fewest_cases
from cistore.stats.testing import Rules, run_tests

# A test of a context says next to nothing of a configuration in it that has fewer cases.
FEWEST_TO_POOL = 20
# The effect outside a context must be this many times the bound inside it.
_CONTRAST = 2
_MOST_CANDIDATES = 200


def estimate_cpt(
    source: DataSource,
    variable: str,
    parents: Iterable[str],
    stated: Sequence[TableCsi] = (),
    *,
    seeks_csis: bool = True,
) -> Cpt:
    """The parents are put in the order of their names, so their given order cannot matter."""
    ordered = tuple(in_order(parents))
    raw = Cpt(variable, ordered, source.table([*ordered, variable]).copy())
    observations = raw.rows.sum(axis=1)
    tied: Ints = np.arange(len(raw.rows))
    if stated:
        tied = join_all(tied, [cells_of(csi, ordered, Alphabet(source.states)) for csi in stated])
    groups, bounds = _Pooling(source, raw, tied).groups() if seeks_csis else (tied, {})
    return Cpt(variable, ordered, smoothed(raw.table, groups), observations, groups, bounds)


class _Pooling:
    """`raw` is a table of counts. Its rows are pooled with those that they are `tied` to."""

    def __init__(self, source: DataSource, raw: Cpt, tied: Ints) -> None:
        self._source, self._raw, self._tied = source, raw, tied
        self._tests: dict[Vacancy, CiTest] = {}

    def groups(self) -> tuple[Ints, dict[Vacancy, float]]:
        """For each row, the first row of its group. And the effect that each CSI excludes."""
        accepted = [csi for csi in self._widest_passing() if not self._is_stated(csi)]
        while True:
            groups = self._joined(accepted)
            if (groups == np.arange(len(groups))).all():
                return groups, {}
            shown = analyse(replace(self._raw, groups=groups)).vacancies
            passing = zip(shown, self._pass(shown), strict=True)
            failing = [csi for csi, passes in passing if not passes and not self._is_stated(csi)]
            if not failing:
                return groups, {
                    csi: b for csi in shown if (b := self._tests[csi].effect_at_most) is not None
                }
            # CSIs that pass one by one can add up to one that fails. The narrowest gives way.
            touched = groups[self._lines(failing[0])]
            involved = [csi for csi in accepted if np.isin(groups[self._lines(csi)], touched).any()]
            accepted.remove(min(involved or accepted, key=lambda csi: self._tests[csi].rows))

    def _is_stated(self, vacancy: Vacancy) -> bool:
        lines = self._tied[self._lines(vacancy)]
        return bool((lines == lines[:, :1]).all())

    def _widest_passing(self) -> list[Vacancy]:
        """Where a wide context only just fails, one of its parts is likely to pass by chance. So
        the parts are tried only if the data speaks clearly against the whole."""
        plausible: list[Vacancy] = []
        candidates = self._candidates()
        for size in sorted({csi.fixed.bit_count() for csi in candidates}):
            new = [
                csi
                for csi in candidates
                if csi.fixed.bit_count() == size
                and not any(self._covers(a, csi) for a in plausible)
            ]
            self._run(new)
            plausible += [csi for csi in new if not self._tests[csi].rejects]
        return [csi for csi, passes in zip(plausible, self._pass(plausible), strict=True) if passes]

    def _candidates(self) -> list[Vacancy]:
        """The contexts with enough cases, in which the textbook G test on the table sees little."""
        from scipy.special import chdtrc

        raw, candidates = self._raw, []
        for parent in range(len(raw.parents)) if is_small(raw.shape) else ():
            counts = np.moveaxis(raw.table, parent, -2)
            rows, columns = counts.sum(axis=-1), counts.sum(axis=-2)
            if (rows.min(axis=-1) < FEWEST_TO_POOL).all():
                continue
            margins = _x_log_x(rows).sum(axis=-1) + _x_log_x(columns).sum(axis=-1)
            g = 2 * (_x_log_x(counts).sum(axis=(-1, -2)) - margins + _x_log_x(rows.sum(axis=-1)))
            df = extend(np.asarray((rows.shape[-1] - 1) * ((columns > 0).sum(axis=-1) - 1)), np.sum)
            filled = extend(np.asarray(rows.min(axis=-1)), np.min) >= FEWEST_TO_POOL
            # In fewer cases no test could exclude the margin, here or in a narrower context.
            cases = extend(np.asarray(rows.sum(axis=-1)), np.sum)
            filled &= cases >= fewest_cases(MARGIN, counts.shape[-2:])
            p = chdtrc(np.maximum(df, 1), np.maximum(extend(np.asarray(g), np.sum), 0))
            places = np.argwhere(filled & (df > 0) & (p > REJECTION_LEVEL))
            contexts = as_contexts(np.insert(places, parent, raw.shape[parent], axis=1), raw.shape)
            candidates += [Vacancy(parent, int(f), int(c)) for f, c in zip(*contexts, strict=True)]
        return sorted(candidates, key=lambda csi: csi.fixed.bit_count())[:_MOST_CANDIDATES]

    def _run(self, vacancies: Iterable[Vacancy]) -> None:
        new = [csi for csi in dict.fromkeys(vacancies) if csi not in self._tests]
        tests = run_tests(self._source, [self._statement(csi) for csi in new], Rules())
        self._tests.update(zip(new, tests, strict=True))

    def _pass(self, vacancies: Sequence[Vacancy]) -> list[bool]:
        tests = self._tests
        self._run(vacancies)
        wholes = {
            csi: Vacancy(csi.parent, 0, 0)
            for csi in vacancies
            if tests[csi].verdict == Finding.INDEPENDENT
        }
        self._run(wholes.values())
        return [csi in wholes and _is_weaker(tests[csi], tests[wholes[csi]]) for csi in vacancies]

    def _states(self, vacancy: Vacancy) -> dict[int, int]:
        states = enumerate(np.unravel_index(vacancy.configuration, self._raw.shape))
        return {axis: int(state) for axis, state in states if vacancy.fixed >> axis & 1}

    def _covers(self, wider: Vacancy, other: Vacancy) -> bool:
        same_parent = wider.parent == other.parent
        return same_parent and self._states(wider).items() <= self._states(other).items()

    def _statement(self, vacancy: Vacancy) -> Statement:
        parents, states = self._raw.parents, self._source.states
        context = {parents[i]: states[parents[i]][k] for i, k in self._states(vacancy).items()}
        given = set(parents) - context.keys() - {parents[vacancy.parent]}
        sides = [self._raw.variable], [parents[vacancy.parent]]
        return Statement.of(*sides, given, context=context.items())

    def _lines(self, vacancy: Vacancy) -> Ints:
        """The rows in the context, grouped so that only the vacuous parent differs in a group."""
        shape, states = self._raw.shape, self._states(vacancy)
        inside = tuple(
            slice(states[axis], states[axis] + 1) if axis in states else slice(None)
            for axis in range(len(shape))
        )
        numbers = np.arange(len(self._raw.rows)).reshape(shape)[inside]
        return np.moveaxis(numbers, vacancy.parent, -1).reshape(-1, shape[vacancy.parent])

    def _joined(self, vacancies: Sequence[Vacancy]) -> Ints:
        groups = self._tied.copy()
        for line in (line for csi in vacancies for line in self._lines(csi)):
            groups[np.isin(groups, groups[line])] = groups[line].min()
        return groups


def _is_weaker(inside: CiTest, whole: CiTest) -> bool:
    """A weak arc fails to show in many contexts by chance. So the data must also show that it is
    clearly weaker inside the context than outside."""
    bound, outside = inside.effect_at_most or 0, whole.rows - inside.rows
    excess = whole.rows * (whole.effect or 0) ** 2 - inside.rows * (inside.effect or 0) ** 2
    return outside <= 0 or excess > outside * (_CONTRAST * bound) ** 2


def _x_log_x(x: Floats) -> Floats:
    return np.asarray(x * np.log(np.where(x > 0, x, 1)))
