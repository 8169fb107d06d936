"""Learning with no graph: test every elementary statement."""

from itertools import combinations

from cistore.data.counts import Counts
from cistore.errors import LimitError
from cistore.model.dataset import Dataset
from cistore.model.names import in_order
from cistore.model.results import CiTest, Finding
from cistore.model.statement import Statement, with_stable_marked
from cistore.stats.independence import holm_corrected, run_tests
from cistore.usage import option

MOST_VARIABLES = 10


def learn_statements(dataset: Dataset, alpha: float) -> tuple[list[Statement], list[CiTest]]:
    """The statements that pass, stable where they pass under every larger conditioning set too."""
    names = in_order(dataset.states)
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
    tests = holm_corrected(run_tests(Counts(dataset), statements, "g", alpha), alpha)
    passed = {test.statement for test in tests if _passes(test)}
    return with_stable_marked([one for one in statements if one in passed], names), tests


def _passes(test: CiTest) -> bool:
    # A side that the conditioning set determines, in ample data, is independent of everything.
    determined = test.df == 0 and test.well_filled
    return test.verdict == Finding.INDEPENDENT or determined
