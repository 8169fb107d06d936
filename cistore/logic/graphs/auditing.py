"""An audit: a graph's adjustment sets, the absent edges that one rests on, and how each stands."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from cistore.logic.graphs.adjustment import Effect, with_edge
from cistore.logic.graphs.assumptions import EdgeWitness, edges_that_matter
from cistore.logic.graphs.obstacles import find_obstacle
from cistore.model.audit import Assumption, Audit, Standing
from cistore.model.findings import CiTest, Finding
from cistore.model.graph import Graph, Link
from cistore.model.names import in_order
from cistore.model.statement import Statement

# There can be exponentially many.
MOST_SETS = 1_000
# Each absent edge is tried, so the work grows with the fourth power of the variables.
MOST_VARIABLES = 120

# The test of each statement, or none without data.
RunTests = Callable[[Sequence[Statement]], Mapping[Statement, CiTest]]


def audit_graph(dag: Graph, adjusted: Sequence[str] | None, run_tests: RunTests) -> Audit:
    """Of the set `adjusted`, or else of a smallest one. The graph marks exposures and outcomes."""
    effect, ends = Effect(dag), (in_order(dag.exposure), in_order(dag.outcome))
    sets, notes = _minimal_sets(dag), []
    if len(sets) == MOST_SETS:
        notes.append(f"Only the first {MOST_SETS:,} sets that were found are listed.")
    chosen = sets[0] if adjusted is None and sets else adjusted
    if chosen is None or not effect.is_valid(chosen):
        return Audit(dag, *ends, sets, chosen, *find_obstacle(effect, chosen), notes=notes)
    audit = Audit(replace(dag, adjusted=frozenset(chosen)), *ends, sets, chosen, notes=notes)
    nodes = in_order(dag.as_drawn()[0])
    if dag.is_mag:
        notes.append("Assumptions are not listed for a MAG. Its testable statements show them.")
    elif len(nodes) > MOST_VARIABLES:
        notes.append(f"Assumptions are listed only for graphs of up to {MOST_VARIABLES} variables.")
    else:
        assumptions = _assumptions(dag, nodes, chosen, run_tests)
        refuted = [each.edge for each in assumptions if each.verdict == Standing.REFUTED]
        remaining = _minimal_sets(_with_edges(dag, refuted)) if refuted else None
        audit = replace(audit, assumptions=assumptions, remaining_sets=remaining)
    return audit


def _minimal_sets(dag: Graph) -> list[list[str]]:
    sets = islice(Effect(dag).minimal_sets(), MOST_SETS)
    return sorted(sets, key=lambda names: (len(names), names))


def _with_edges(dag: Graph, links: Sequence[Link]) -> Graph:
    for a, mark, b in links:
        # Of two arcs that would close a cycle, the first is taken.
        if mark == "<->" or b not in dag.ancestors([a]):
            dag = with_edge(dag, a, mark, b)
    return dag


def _assumptions(
    dag: Graph, nodes: Sequence[str], chosen: Sequence[str], run_tests: RunTests
) -> list[Assumption]:
    witness = EdgeWitness(dag)
    asked = {link: witness.statement_for(link) for link in edges_that_matter(dag, nodes, chosen)}
    tests = run_tests([statement for statement in dict.fromkeys(asked.values()) if statement])
    assumptions = []
    for link, statement in asked.items():
        test = tests.get(statement) if statement else None
        standing = _standing(link, statement, test)
        sets = _minimal_sets(with_edge(dag, *link)) if standing == Standing.REFUTED else None
        assumptions.append(Assumption(link, statement, standing, test, sets))
    return sorted(assumptions, key=lambda assumption: list(Standing).index(assumption.verdict))


def _standing(link: Link, statement: Statement | None, test: CiTest | None) -> Standing:
    if statement is None:
        return Standing.TAKEN_ON_TRUST
    if test is None:
        return Standing.NOT_TESTED
    if test.verdict == Finding.DEPENDENT:
        return Standing.REFUTED
    a, _, b = link
    # A test of two other variables sees the edge only faintly, so passing it shows little.
    is_direct = {*statement.a, *statement.b} == {a, b}
    if test.verdict == Finding.INDEPENDENT and is_direct:
        return Standing.SUPPORTED
    return Standing.INCONCLUSIVE
