"""The statements by which a graph can be tested, up to a limit."""

from itertools import islice

from cistore.logic.graphs.statements import testable_statements
from cistore.model.graph import Graph
from cistore.model.statement import Statement
from cistore.progress import report
from cistore.usage import option

MOST_TESTABLE = 2_000


def first_testable(graph: Graph, everything: bool = False) -> tuple[list[Statement], list[str]]:
    """The statements, and a notice if they are capped."""
    found: list[Statement] = []
    for statement in islice(testable_statements(graph), None if everything else MOST_TESTABLE + 1):
        report("Finding testable statements", len(found))
        found.append(statement)
    if everything or len(found) <= MOST_TESTABLE:
        return found, []
    rest = f"{option('all', True)} gives the rest."
    return found[:-1], [f"These are the first {MOST_TESTABLE:,} testable statements: {rest}"]
