"""A test on the rows: the generalised covariance measure (Shah and Peters 2020).

Under independence, a residual of one side times a residual of the other has mean zero. Three sets
of such products are tested, and the level is shared among them: those that show a shift, all of
them, and the first times functions of what is given, which show a change of sign.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from cistore.data.counting.memory import Counts
from cistore.data.counting.source import DataSource
from cistore.model.arrays import Floats
from cistore.model.dataset import Dataset, Scale, WeightKind
from cistore.model.findings import Subgroup
from cistore.model.statement import Statement
from cistore.stats import intervals, residual_sizes, worth
from cistore.stats.counts import CountTest
from cistore.stats.doubts import doubt_of
from cistore.stats.effects import (
    Z_95,
    effect_and_bound,
    on_chi_square_scale,
    rarity,
    surely_largest,
)
from cistore.stats.features import orthonormal, products
from cistore.stats.method import Assessment, determined_text, either
from cistore.stats.rows import MOST_ROWS
from cistore.stats.sides import Residuals, Side
from cistore.stats.waves import uneven_effect
from cistore.stats.weighted_means import with_unbiased_p, without_bias
from cistore.workers import Workers

_HOWS = {
    "residual": "test of residuals",
    "cluster": "test of residuals, summed within each cluster",
    "series": "test of residuals, with the rows as a series",
}
_LIKE_A_WAVE = "one side seems to rise and fall with the other, more often than the test can follow"
# The shift gets half of the level, as it is the commonest kind of dependence. In a small sample
# nothing else could be seen, so there it gets nearly all.
_SHARE_OF_SHIFT, _SHARE_IN_A_SMALL_SAMPLE = 0.5, 0.9
_SMALL_SAMPLE = 60
# G is there for strong dependences of an unusual form, and those need little of the level.
_SHARE_OF_COUNTS = 0.1
# In fewer cases, bins show too little to be worth their share.
_CASES_FOR_BINS = 250
_MOST_PRODUCTS = 120
# The products then take 128 MB.
_MOST_VALUES = 2**24
# Tests run side by side while their rows together are this few, which bounds their memory.
_MOST_ROWS_AT_ONCE = 2 * MOST_ROWS
# With so few degrees of freedom, only a correlation above 0.6 could be rejected at 0.05.
_FEW_DF = 8
# Learning, its report and later answers often ask the same, and each test takes milliseconds.
_KNOWN: WeakKeyDictionary[Dataset, dict[Statement, Assessment]] = WeakKeyDictionary()
_WORKERS = Workers(__name__, "scipy.special")


class _Part(NamedTuple):
    """One set of products. Its rows are worth `inflation` times fewer."""

    statistic: float
    df: int
    p: float
    effect: float
    effect_at_most: float
    inflation: worth.Spread


def name_for(dataset: Dataset) -> str:
    """That of the test on these rows."""
    if dataset.units is None:
        return "residual"
    return "series" if worth.is_series(dataset.units) else "cluster"


class ResidualTest:
    """For any variables, and any rows. Where the conditions can be counted, the G test joins it."""

    def run(
        self, source: DataSource, statements: Sequence[Statement], with_estimates: bool
    ) -> list[Assessment]:
        """As in Method. An estimate costs little beside its test, so there always is one."""
        known = _KNOWN.setdefault(source.sample(), {})
        new = [statement for statement in dict.fromkeys(statements) if statement not in known]
        tasks = [(source.sample().with_only(own.variables), own) for own in new]
        most = max(_MOST_ROWS_AT_ONCE // len(source.sample()), 1)
        regressed = _WORKERS.map(assess_task, tasks, most)
        for start in range(0, len(new), most):
            part = slice(start, start + most)
            known |= _with_counts(source, dict(zip(new[part], regressed[part], strict=True)))
        return [known[statement] for statement in statements]

    def strongest(self, source: DataSource, statement: Statement) -> Subgroup | None:
        """As in Method, among the states or bins of each given variable by itself."""
        residuals = Residuals(source.sample(), statement)
        if residuals.sides is None:
            return None
        a, b = (side.lead for side in residuals.sides)
        weights = residuals.units().weights
        groups = [(name, state) for name in statement.given for state in source.states[name]]
        excess, df, cases = np.zeros((3, len(groups)))
        for place, (name, state) in enumerate(groups):
            codes = source.sample().codes[name][residuals.rows.places]
            own = weights * (codes == source.states[name].index(state))
            squares = np.outer(a**2 @ own, b**2 @ own)
            varied = squares > 1e-9
            correlations = ((a * own) @ b.T)[varied] ** 2 / squares[varied]
            cases[place], df[place] = own.sum(), varied.sum()
            excess[place] = cases[place] * correlations.sum() - df[place]
        room = cases * min(len(a), len(b))
        if (best := surely_largest(excess, df, room)) is None:
            return None
        effect = min(excess[best] / room[best], 1) ** 0.5
        return Subgroup(dict([groups[best]]), effect, round(cases[best]))


def has_numbers(source: DataSource, statement: Statement) -> bool:
    """Whether one of its variables is continuous, and has values that its states do not tell."""
    return _has_numbers_in(source, (*statement.a, *statement.b, *statement.given), statement)


def _has_numbers_in(source: DataSource, names: Sequence[str], statement: Statement) -> bool:
    free = (source.measure(name) for name in names)
    if any(own.has_values or (own.scale == Scale.CONTINUOUS and not own.binned) for own in free):
        return True
    return any(source.measure(name).has_values for name, _ in statement.context)


def _is_counted(regressed: Assessment, source: DataSource, statement: Statement) -> bool:
    """The bins of independent numbers are independent, but a bin does not hold one fixed."""
    if not has_numbers(source, statement):
        return True
    are_binned = all(
        source.measure(name).binned or source.measure(name).scale != Scale.CONTINUOUS
        for name in (*statement.a, *statement.b)
    )
    is_fixed = not _has_numbers_in(source, statement.given, statement)
    return regressed.p is not None and regressed.rows >= _CASES_FOR_BINS and are_binned and is_fixed


def _with_counts(
    source: DataSource, tests: dict[Statement, Assessment]
) -> dict[Statement, Assessment]:
    if source.sample().units or source.weight_kind == WeightKind.SAMPLING:
        return tests
    countable = [own for own in tests if _is_counted(tests[own], source, own)]
    joined = dict(tests)
    for is_alone in (False, True):
        asked = [own for own in countable if (tests[own].p is None) == is_alone]
        counted = CountTest("g").run(source, asked, with_estimates=is_alone) if asked else []
        joined |= {own: _joined(tests[own], g) for own, g in zip(asked, counted, strict=True)}
    return joined


def _joined(regressed: Assessment, counted: Assessment) -> Assessment:
    """G sees a dependence of any form, but in thin strata only a strong one. So its bound is left
    out, as that of a test of residuals is not about every form either."""
    if regressed.p is None:
        return counted._replace(obstacle=regressed.obstacle or counted.obstacle)
    effect = counted.effect if (counted.p or 0) < _SHARE_OF_COUNTS**2 * regressed.p else None
    counted = counted._replace(effect=effect, effect_at_most=effect or 0)
    return either(regressed, counted, 1 - _SHARE_OF_COUNTS)


def assess_task(task: tuple[Dataset, Statement]) -> Assessment:
    """`assess` in the form that a worker can be sent."""
    dataset, statement = task
    return assess(Counts(dataset), statement, with_estimate=True)


def assess(
    source: DataSource, statement: Statement, with_estimate: bool, only_shift: bool = False
) -> Assessment:
    """The test of one statement, or of `only_shift` in it."""
    residuals = Residuals(source.sample(), statement)
    plain = _assess(source, statement, residuals, with_estimate, only_shift)
    may_be_biased = residuals.sides and residuals.has_uneven_means
    if may_be_biased and (unbiased := without_bias(residuals, statement)):
        return with_unbiased_p(
            plain, _assess(source, statement, unbiased, with_estimate, only_shift)
        )
    return plain


def _assess(
    source: DataSource,
    statement: Statement,
    residuals: Residuals,
    with_estimate: bool,
    only_shift: bool,
) -> Assessment:
    name = name_for(source.sample())
    how = _HOWS[name]
    if any(source.measure(variable).has_values for variable in statement.variables):
        how += ", on the values and not their bins"
    if residuals.rows.is_sample:
        how += f", in a sample of {MOST_ROWS:,} rows"
    untested = Assessment(name, how, residuals.rows.cases)
    if residuals.sides is None:
        side = residuals.determined
        return untested._replace(obstacle=determined_text(side, statement) if side else None)
    units, (a, b) = residuals.units(), residuals.sides
    if name == "series" and isinstance(units, worth.Clusters):
        untested = untested._replace(how=how.replace(_HOWS["series"], _HOWS["cluster"]))
    shift = _test_of_shift(a, b, units, is_conditional=residuals.adjustment.parameters > 1)
    others = [] if only_shift else _other_parts(residuals, a, b, units)
    is_small = min(units.free_cases / shift.inflation.variance, shift.inflation.df) < _SMALL_SAMPLE
    share = _SHARE_IN_A_SMALL_SAMPLE if is_small else _SHARE_OF_SHIFT
    factored = [(1 / share if others else 1.0, shift)]
    factored += [(len(others) / (1 - share), part) for part in others]
    factor, surest = min(factored, key=lambda pair: pair[0] * pair[1].p)
    commonest = [min(own.commonest_share for own in side.variables) for side in (a, b)]
    kish = units.weights.sum() ** 2 / units.spreads.sum()
    assessment = untested._replace(
        statistic=float(on_chi_square_scale(surest.statistic, surest.df, surest.p)),
        df=surest.df,
        p=min(factor * surest.p, 1.0),
        p_factor=factor,
        effect=max(shift.effect, surest.effect),
        effect_at_most=max(part.effect_at_most for part in (shift, *others)),
        balanced_at_most=shift.effect_at_most * float(rarity(commonest).prod()),
        effective_rows=float(kish) / shift.inflation.variance,
        obstacle=_too_few(units) if shift.inflation.df < _FEW_DF and name != "residual" else None,
        doubt=doubt_of(residuals, a, b, units) if factor * surest.p < 1 else None,
    )
    if not only_shift:
        assessment = _with_waves(assessment, (a, b), units, max(shift.inflation.variance, 1))
    if not with_estimate:
        return assessment
    pair = a.variables[0], b.variables[0]
    kind = intervals.kind_of_estimate(source, statement, [len(own.distinct) for own in pair])
    if kind == intervals.ODDS_RATIO:
        ratio = residual_sizes.odds_ratio(*pair, residuals.adjustment, units)
        return assessment._replace(estimate=ratio, balanced_at_most=intervals.yule_at_most(ratio))
    if kind == intervals.CORRELATION:
        related = residual_sizes.partial_correlation(*pair, residuals.adjustment, units)
        return assessment._replace(estimate=related)
    return assessment


def _with_waves(
    assessment: Assessment, sides: tuple[Side, Side], units: worth.Independent, inflation: float
) -> Assessment:
    effect = max(
        uneven_effect(variable, response.every[: len(response.lead) + 1], units, inflation)
        for cause, response in (sides, sides[::-1])
        for variable in cause.variables
    )
    if effect <= assessment.effect_at_most:
        return assessment
    reach = Z_95 * math.sqrt(inflation / units.free_cases)
    return assessment._replace(
        effect_at_most=min(effect + reach, 1), obstacle=assessment.obstacle or _LIKE_A_WAVE
    )


def _too_few(units: worth.Independent) -> str:
    if isinstance(units, worth.Clusters):
        return "there are too few clusters to tell"
    return (
        "both sides drift so slowly that the rows are worth only a few. Their differences from "
        "row to row can be tested"
    )


def _test_of_shift(a: Side, b: Side, units: worth.Independent, is_conditional: bool) -> _Part:
    """For two measurements in independent rows, with nothing given, this is Pearson's t test."""
    terms = products(a.lead, b.lead)
    spread_terms: Floats | None = terms
    if a.is_measured or b.is_measured:
        # A dependence would widen the products, and so hide itself. Take it out of one side first.
        cause, response = (a.lead, b.lead) if b.is_measured else (b.lead, a.lead)
        slopes = (response * units.weights) @ cause.T / units.weights.sum()
        noise = orthonormal(response - slopes @ cause, units.weights)
        if len(noise) == len(response):
            spread_terms = products(cause, noise) if b.is_measured else products(noise, cause)
        # With nothing given, independence leaves the spread nothing to vary with.
        if not is_conditional and type(units) is worth.Independent and _are_plain(units):
            spread_terms = None
    dimensions = min(len(a.lead), len(b.lead))
    return _test(terms, spread_terms, dimensions, units, units.inflation(a.lead, b.lead), True)


def _are_plain(units: worth.Independent) -> bool:
    return bool((units.spreads == units.weights).all())


def _other_parts(residuals: Residuals, a: Side, b: Side, units: worth.Independent) -> list[_Part]:
    most = min(_MOST_PRODUCTS, max(_MOST_VALUES // len(residuals.rows), 10))
    shifts, dimensions = len(a.lead) * len(b.lead), min(len(a.lead), len(b.lead))
    parts = []
    if shifts < len(a.every) * len(b.every) <= max(most, 4 * shifts):
        terms = products(a.every, b.every)
        part = _test(terms, terms, dimensions, units, units.inflation(a.every, b.every))
        # The polynomials of two related numbers are all related, so their sum overstates it.
        related = (terms @ units.weights / units.weights.sum()).reshape(len(a.every), -1)
        canonical = math.sqrt((np.linalg.svd(related, compute_uv=False)[:dimensions] ** 2).mean())
        reach = Z_95 * math.sqrt(part.inflation.variance / units.free_cases)
        effect, bound = min(part.effect, canonical), min(part.effect_at_most, canonical + reach)
        parts.append(part._replace(effect=effect, effect_at_most=bound))
    modifiers = _modifiers(residuals, max(most // shifts - 1, 0))
    if len(modifiers):
        with_one = np.vstack([np.ones(len(residuals.rows)), modifiers])
        spare = units.weights * units.spare
        terms = products(products(a.lead, b.lead), orthonormal(with_one, spare))
        parts.append(_test(terms, terms, dimensions, units, units.inflation(a.lead, b.lead)))
    return parts


def _modifiers(residuals: Residuals, most: int) -> Floats:
    """Functions of what is given, with which the sign of a dependence may change."""
    strata = residuals.adjustment.strata
    rows = [np.zeros((0, len(residuals.rows))), *(z.polynomials(2) for z in residuals.smooth)]
    if not residuals.smooth and len(strata.distinct) <= min(most, residuals.adjustment.room / 10):
        return strata.indicators()
    return np.vstack([*rows, *(z.indicators(most) for z in residuals.discrete)])[:most]


def _test(
    terms: Floats,
    spread_terms: Floats | None,
    dimensions: int,
    units: worth.Independent,
    inflation: worth.Spread,
    is_shift: bool = False,
) -> _Part:
    """Whether the terms have mean zero. Their variances are those of the `spread_terms`, or with
    None those of an even spread. Complete dependence would show in so many `dimensions`."""
    from scipy.special import fdtrc

    count, sums = len(terms), terms @ units.weights / math.sqrt(units.even)
    variances, squares = np.ones(count), sums**2
    if spread_terms is not None:
        # A variance needs few digits, and single precision is twice as fast.
        scaled = np.multiply(spread_terms, np.sqrt(units.spreads / units.spare), dtype=np.float32)
        variances, vectors = np.linalg.eigh((scaled @ scaled.T).astype(float) / units.even)
        squares = (vectors.T @ sums) ** 2
    observed = 1.0 if spread_terms is None else units.observed_inflation(spread_terms)
    # Where rare states never meet, the rows show far too little variance. So no direction is given
    # less than an even spread would give it.
    variances = np.maximum(np.maximum(variances, 1) * inflation.variance, variances * observed)
    inflation = inflation._replace(variance=max(inflation.variance, observed))
    statistic, cases = float((squares / variances).sum()), units.free_cases / inflation.variance
    # A dependence adds its own square to the terms', which is no chance variation.
    of_dependence = squares.sum() / count / cases if spread_terms is terms else 0.0
    chance = max(float(variances.mean()) - of_dependence, inflation.variance)
    room = units.free_cases * dimensions / chance - count
    effect, bound = effect_and_bound(squares.sum() / chance - count, count, room)
    if inflation.df < 1:
        return _Part(0.0, count, 1.0, float(effect), 1.0, inflation)
    ratio, df = statistic / count, inflation.df * dimensions
    if is_shift:
        # As in a t test, what the dependence explains is no part of the noise.
        explained = min(statistic / (cases * dimensions), 1 - 1e-12)
        ratio *= max(1 - count / (cases * dimensions), 0) / (1 - explained)
        df -= count - dimensions
    p = float(fdtrc(count, max(df, 1), ratio))
    return _Part(statistic, count, p, float(effect), float(bound), inflation)
