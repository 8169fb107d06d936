"""Learning with no graph: test every elementary statement."""

import math
from itertools import combinations

from cistore.data.counting.source import DataSource
from cistore.errors import LimitError
from cistore.model.findings import MARGIN
from cistore.model.names import in_order
from cistore.model.results import CiTest, Finding
from cistore.model.statement import Statement, with_stable_marked
from cistore.stats.choosing import ON_ROWS
from cistore.stats.testing import Rules, run_tests
from cistore.usage import option

MOST_VARIABLES = 10


def learn_statements(source: DataSource, alpha: float) -> tuple[list[Statement], list[CiTest]]:
    """The statements that pass, stable where they pass under every larger conditioning set too."""
    names = in_order(source.states)
    if len(names) > MOST_VARIABLES:
        raise LimitError(
            f"exhaustive learning takes at most {MOST_VARIABLES} variables, and this data has "
            f"{len(names)}. Load some with {option('columns')}, or learn a network."
        )
    statements = [
        Statement.of([a], [b], given)
        for a, b in combinations(names, 2)
        for size in range(len(names) - 1)
        for given in combinations([name for name in names if name not in (a, b)], size)
    ]
    tests = run_tests(source, statements, Rules(alpha=alpha, as_family=True))
    passed = [test.statement for test in tests if test.verdict == Finding.INDEPENDENT]
    # These support nothing, but they are true, and must not keep a statement from being stable.
    trivial = [test.statement for test in tests if _is_determined(source, test)]
    return with_stable_marked([*passed, *trivial], names), tests


def _is_determined(source: DataSource, test: CiTest) -> bool:
    """Where in every stratum one side is constant, nothing can be rejected. But if the strata are
    well filled, that bounds the share of cases in which anything could depend on anything."""
    if test.p is not None or test.method in ON_ROWS:
        return False
    strata = len(source.cells([test.statement.given]).places)
    # The first case of a stratum shows nothing, and three is the 95% bound on what was never seen.
    return math.sqrt((strata + 3) / max(test.rows, 1)) < MARGIN
