"""`audit`."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from cistore.errors import InputError
from cistore.logic.graphs.adjustment import flaw_of_mag
from cistore.logic.graphs.auditing import audit_graph
from cistore.logic.testable_claims import first_testable
from cistore.model.audit import Audit
from cistore.model.findings import CiTest
from cistore.model.graph import Graph
from cistore.model.names import first_repeat, in_order
from cistore.model.spelling import first_labels, label, labels
from cistore.model.statement import Statement
from cistore.model.structure import Structure
from cistore.operations import lookup, testing
from cistore.operations.snapshot import Snapshot
from cistore.options import AuditOptions
from cistore.stats.estimation import NoEstimate, adjusted_estimate
from cistore.stats.testing import Rules, with_subgroup
from cistore.usage import option

_LEARNED = (
    "This graph was learned from data, which cannot show that its arcs are causes or that none is "
    "hidden. Check each arc before you rely on the set."
)


def audit(snapshot: Snapshot, data: Snapshot | None, options: AuditOptions) -> Audit:
    """Of the structure's graph, with its assumptions tested on any `data`."""
    structure, asked = snapshot.structure, options["adjust"]
    dag = _with_ends(structure, options)
    notes = [_LEARNED] if structure.has_learned_graph else []
    if len(snapshot.logic.premises.table):
        notes.append("Only the graph is audited, and not the statements that were added to it.")
    if data and (absent := _absent_from(data.structure, dag, asked or ())):
        notes.append(f"Not in the data, so taken as unmeasured: {first_labels(absent)}")
        dag = replace(dag, latent=dag.latent.union(absent))
    adjusted = None
    if asked is not None:
        adjusted = in_order(_measured(structure, dag, asked) | dag.adjusted)
        if repeat := first_repeat([*dag.exposure, *dag.outcome, *adjusted]):
            raise InputError(
                f"{label(repeat)} is an exposure or outcome, and cannot be adjusted for."
            )
    result = audit_graph(dag, adjusted, partial(_tests, data, options["alpha"], dag))
    result = replace(result, notes=[*notes, *result.notes])
    if data is None:
        return result
    result = _with_other_claims(result, data, options["alpha"])
    return result if result.obstacle else _with_estimate(result, data)


def _with_other_claims(audit: Audit, data: Snapshot, alpha: float) -> Audit:
    """They do not bear on the set, but a graph that is wrong there may be wrong elsewhere."""
    claims, capped = first_testable(audit.graph)
    tested = {assumption.statement for assumption in audit.assumptions}
    others = [_with_selected(own, audit.graph, data) for own in claims if own not in tested]
    notes = [f"Only the graph's first {len(claims):,} claims are tested."] if capped else []
    return replace(
        audit,
        data=data.structure.name,
        data_rows=data.structure.source_rows or len(data.data.source(()).sample()),
        other_tests=testing.run_family(data, others, Rules(alpha=alpha)),
        notes=[*audit.notes, *notes],
    )


def _with_estimate(audit: Audit, data: Snapshot) -> Audit:
    selected = audit.graph.selected.intersection(data.structure.states)
    given = in_order(selected.union(audit.adjusted_for or ()))
    try:
        if len(audit.exposure) > 1 or len(audit.outcome) > 1:
            raise NoEstimate("it needs one exposure and one outcome")
        source = data.data.source([*audit.exposure, *audit.outcome, *given])
        estimate = adjusted_estimate(source, audit.exposure[0], audit.outcome[0], given)
    except NoEstimate as reason:
        return replace(audit, notes=[f"There is no estimate, as {reason}.", *audit.notes])
    return replace(audit, estimate=estimate)


def _with_ends(structure: Structure, options: AuditOptions) -> Graph:
    """The graph, with the exposures and outcomes that the options or its file name."""
    dag = _causal_graph(structure)
    ends = {}
    for role, named in (("exposure", options["exposure"]), ("outcome", options["outcome"])):
        ends[role] = _measured(structure, dag, getattr(dag, role) if named is None else named)
        if not ends[role]:
            raise InputError(
                f"{label(structure.name)} marks no {role}. Name it with {option(role)}."
            )
    if repeat := first_repeat([*ends["exposure"], *ends["outcome"]]):
        raise InputError(f"{label(repeat)} is both an exposure and an outcome.")
    adjusted = dag.adjusted.intersection(dag.measured) - ends["exposure"] - ends["outcome"]
    return replace(dag, exposure=ends["exposure"], outcome=ends["outcome"], adjusted=adjusted)


def _absent_from(data: Structure, dag: Graph, asked: Collection[str]) -> list[str]:
    """The measured variables that the data lacks. None may be one that the audit needs."""
    lookup.require_data(data)
    absent = [node for node in dag.measured if node not in data.states]
    needed = dag.exposure.union(dag.outcome, dag.adjusted, asked)
    if lacking := in_order(needed.intersection(absent)):
        raise InputError(f"{label(data.name)} lacks {labels(lacking)}. Case counts.")
    return absent


def _causal_graph(structure: Structure) -> Graph:
    graph, name = structure.graph, label(structure.name)
    if graph is None or (graph.pag and not graph.is_mag):
        raise InputError(f"an audit needs a DAG, a CPDAG or a MAG, and {name} is none of these.")
    if not graph.directed:
        raise InputError(f"no edge of {name} has a direction, so it says nothing of causes.")
    if graph.is_mag and graph.selected:
        raise InputError(
            f"{name} is a MAG of selected cases, whose arcs need not be causes. Draw it as a DAG."
        )
    if graph.is_mag and (flaw := flaw_of_mag(graph)):
        raise InputError(f"{name} is no MAG, as {flaw}. If its arcs are causes, load it as a dag.")
    lookup.active_graph(structure)
    return graph


def _measured(structure: Structure, dag: Graph, names: Collection[str]) -> frozenset[str]:
    known = frozenset(lookup.known_variable(structure, name) for name in names)
    if unmeasured := in_order(known.difference(dag.measured)):
        raise InputError(f"{label(unmeasured[0])} is latent or selected. Name a measured variable.")
    return known


def _tests(
    data: Snapshot | None, alpha: float, dag: Graph, asked: Sequence[Statement]
) -> dict[Statement, CiTest]:
    if data is None:
        return {}
    whole = {_with_selected(statement, dag, data): statement for statement in asked}
    tests = testing.run_family(data, list(whole), Rules(alpha=alpha))
    return {whole[test.statement]: with_subgroup(data.data.source(()), test) for test in tests}


def _with_selected(claim: Statement, dag: Graph, data: Snapshot) -> Statement:
    """Where a selected variable varies in the data, the claim is made given it."""
    selected = dag.selected.intersection(data.structure.states)
    return Statement.of(claim.a, claim.b, selected.union(claim.given))
