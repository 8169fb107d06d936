"""Which method a statement gets, and running many of them in batches."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from cistore.data.counting.source import DataSource
from cistore.errors import InputError
from cistore.model.dataset import WeightKind
from cistore.model.statement import Statement
from cistore.progress import report
from cistore.stats.adjustment import ROWS_A_COLUMN
from cistore.stats.counts import CountTest
from cistore.stats.gaps import with_gaps_heeded
from cistore.stats.method import Assessment, Method, context_of
from cistore.stats.pooled import PooledTest, is_ordered
from cistore.stats.residual import ResidualTest, has_numbers, name_for
from cistore.stats.survey import SurveyTest
from cistore.threads import one_blas_thread
from cistore.usage import option

AUTO = "auto"
ON_ROWS = ("residual", "cluster", "series")
METHODS: dict[str, Method] = {
    "g": CountTest("g"),
    "chi2": CountTest("chi2"),
    "trend": PooledTest("trend", "a test of trend", uses_order=True),
    "mantel-haenszel": PooledTest("mantel-haenszel", "a test that pools the strata", False),
    "rao-scott": SurveyTest(),
    **dict.fromkeys(ON_ROWS, ResidualTest()),
}
# From so many strata, with fewer cases in each than this, G has little power left for any one form.
_MANY_STRATA, _CASES_OF_A_FULL_STRATUM = 10, 50
# Tables are stacked by the thousand, and a test on rows is slow enough to report by the few.
_TABLES_AT_ONCE, _REGRESSIONS_AT_ONCE = 1_000, 40
# A test keeps about twenty arrays the size of its table, so this many cells take 160 MB.
_CELLS_AT_ONCE = 2**20
# A learner runs small batches under a progress report of its own.
_FEW_TESTS = 100


def method_for(source: DataSource, statement: Statement, asked: str) -> str:
    """The name of the test that runs, when that was `asked` for."""
    is_weighted = source.weight_kind == WeightKind.SAMPLING
    if asked != AUTO:
        _require_fit(source, statement, asked)
        if asked in ON_ROWS:
            return name_for(source.sample())
        return "rao-scott" if is_weighted else asked
    if source.sample().units or has_numbers(source, statement):
        return name_for(source.sample())
    cases_a_stratum = _cases_a_stratum(source, statement)
    if cases_a_stratum < ROWS_A_COLUMN and len(statement.given) > 1:
        return "residual"
    if is_weighted:
        return "residual" if cases_a_stratum < _CASES_OF_A_FULL_STRATUM else "rao-scott"
    if is_ordered(source, statement.a) or is_ordered(source, statement.b):
        return "trend"
    return "mantel-haenszel" if cases_a_stratum < _CASES_OF_A_FULL_STRATUM else "g"


def _cases_a_stratum(source: DataSource, statement: Statement) -> float:
    """In those that occur, if they are many. Of data in place, it goes by the sample."""
    combinations = math.prod([len(source.states[name]) for name in statement.given])
    if combinations < _MANY_STRATA:
        return math.inf
    if not statement.context and combinations * _CASES_OF_A_FULL_STRATUM <= source.cases:
        return math.inf
    sample = source.source_for((), needs_rows=True)
    counts = sample.cells([statement.given], context_of(source, statement)).counts
    if len(counts) < _MANY_STRATA:
        return math.inf
    return float(counts.mean()) * source.cases / sample.cases


def _require_fit(source: DataSource, statement: Statement, asked: str) -> None:
    if asked == "rao-scott" and source.weight_kind != WeightKind.SAMPLING:
        needed = f"sampling weights, as load takes them with {option('weight')}"
    elif asked in ("cluster", "series") and name_for(source.sample()) != asked:
        flag = option("cluster" if asked == "cluster" else "time")
        needed = f"rows that are tested as {'clusters' if asked == 'cluster' else 'a series'}. "
        needed += f"See load's {flag}"
    elif asked == "trend" and not any(
        is_ordered(source, side) or len(side) == 1 == len(source.states[side[0]]) - 1
        for side in (statement.a, statement.b)
    ):
        needed = f"a side that is ordinal or binary, and {statement} has none"
    else:
        return
    raise InputError(f"{option('method', asked)} needs {needed}.")


@one_blas_thread()
def gather_evidence(
    source: DataSource,
    statements: Sequence[Statement],
    names: Sequence[str] | None = None,
    with_estimates: bool = False,
) -> list[Assessment]:
    """For each ordinary statement, by the method of that name, or else by its default."""
    places = defaultdict(list)
    for place, name in enumerate(names or [method_for(source, own, AUTO) for own in statements]):
        places[name].append(place)
    assessed: dict[int, Assessment] = {}
    for name, own in places.items():
        runs = (own[k : k + _REGRESSIONS_AT_ONCE] for k in range(0, len(own), _REGRESSIONS_AT_ONCE))
        for batch in runs if name in ON_ROWS else _batches(source, statements, own):
            if len(statements) > _FEW_TESTS:
                report("Testing", len(assessed), len(statements))
            asked = [statements[place] for place in batch]
            assessed.update(
                zip(batch, METHODS[name].run(source, asked, with_estimates), strict=True)
            )
    rows = source.sample()
    return [with_gaps_heeded(rows, own, assessed[place]) for place, own in enumerate(statements)]


def _batches(
    source: DataSource, statements: Sequence[Statement], places: Sequence[int]
) -> Iterator[list[int]]:
    """Runs of statements whose tables fit in memory together."""
    sizes = {name: len(states) for name, states in source.states.items()}
    batch: list[int] = []
    cells = 0
    for place in places:
        statement = statements[place]
        own = math.prod([sizes[name] for name in (*statement.a, *statement.b, *statement.given)])
        if batch and (len(batch) == _TABLES_AT_ONCE or cells + own > _CELLS_AT_ONCE):
            yield batch
            batch, cells = [], 0
        batch.append(place)
        cells += own
    yield batch
