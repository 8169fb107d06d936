"""`learn`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cistore.declaring import changed
from cistore.errors import InputError
from cistore.formats.statements.knowledge import parse_arcs, parse_tiers
from cistore.learning import network as learner
from cistore.learning.bootstrap import confidences
from cistore.learning.exhaustive import learn_statements
from cistore.learning.markov import learn_stable
from cistore.logic.contexts.alphabet import Alphabet
from cistore.logic.contexts.ties import TableCsi, as_table_csi
from cistore.logic.graphs.equivalence import reversible_arcs
from cistore.logic.graphs.statements import own_statements
from cistore.logic.premises import Premises
from cistore.logic.pruning import find_redundant
from cistore.logic.testable_claims import in_the_datas_states, notes_on_states
from cistore.model.cpt import Network
from cistore.model.dataset import MISSING, WeightKind
from cistore.model.findings import MARGIN, REJECTION_LEVEL, Finding
from cistore.model.graph import Edge, Graph
from cistore.model.knowledge import Knowledge
from cistore.model.names import repaired
from cistore.model.results import Arc, Learned
from cistore.model.spelling import counted, first_labels, label
from cistore.model.statement import Statement
from cistore.model.structure import Model, Structure
from cistore.model.table import StatementTable
from cistore.operations import lookup, testing
from cistore.operations.reading import model_of
from cistore.operations.snapshot import Snapshot
from cistore.options import ALPHA, LearnOptions
from cistore.progress import Deadline
from cistore.stats.testing import Rules
from cistore.storage import contents, graphs, statements, structures
from cistore.storage.tests import record_tests
from cistore.usage import option

_ON_A_SAMPLE = (
    "The search and any resampling ran on the sample. The arcs were revised, and the tables "
    "fitted, on all rows."
)


def learn(snapshot: Snapshot, options: LearnOptions, drawn: Structure | None = None) -> Learned:
    """Search for a network or a stable structure, test every statement, or fit a `drawn` graph."""
    _refuse_options_of_the_search(options)
    lookup.require_data(snapshot.structure)
    if options["method"] == "exhaustive":
        return _learn_exhaustively(snapshot, options["alpha"] or ALPHA)
    if options["method"] == "stable":
        return _learn_stable(snapshot, options)
    if drawn:
        return _fit(snapshot, drawn)
    knowledge, source = knowledge_for(snapshot, options)[1], snapshot.data.source()
    alpha = options["alpha"] or REJECTION_LEVEL
    network = learner.learn(source, knowledge, options["seed"], alpha)
    reversible = reversible_arcs(network.whole_graph, knowledge.settles)
    shares = None
    if options["bootstrap"]:
        shares = confidences(
            source.sample(), knowledge, options["bootstrap"], options["seed"], alpha
        )
    arcs = [
        Arc(
            *arc, arc not in reversible, None if shares is None else shares.get(frozenset(arc), 0.0)
        )
        for arc in network.whole_graph.edges
    ]
    notes = _notes_on_search(snapshot.structure, knowledge, network.untabled_arcs)
    return _store(snapshot, network, arcs, knowledge, notes)


def _notes_on_search(
    structure: Structure, knowledge: Knowledge, untabled: Sequence[Edge]
) -> list[str]:
    notes = [f"It respects what you told it: {knowledge}"] if knowledge else []
    if structure.source_rows:
        notes.append(_ON_A_SAMPLE)
    return [*notes, *lookup.notes_on_untabled(untabled)]


def knowledge_for(snapshot: Snapshot, options: LearnOptions) -> tuple[Knowledge, Knowledge]:
    """What the store remembers, and that with what the options add."""
    variables, role = (
        snapshot.structure.variables,
        f"a variable of {label(snapshot.structure.name)}",
    )
    typed = Knowledge(
        parse_arcs([*map(repaired, options["require"])], variables, role),
        parse_arcs([*map(repaired, options["forbid"])], variables, role),
        parse_tiers(options["tiers"], variables, role) if options["tiers"] else (),
    )
    typed.require_consistent(variables)
    remembered = Knowledge()
    if snapshot.structure.learned:
        with snapshot.reading() as connection:
            remembered = graphs.read_knowledge(connection, snapshot.structure.name)
    knowledge = typed if options["forget"] else remembered.updated_by(typed)
    try:
        knowledge.require_consistent(variables)
    except InputError as error:
        error.message += (
            f" The store remembers: {remembered}. {option('forget', True)} clears that."
        )
        raise
    return remembered, knowledge


def learned_before(snapshot: Snapshot) -> Learned:
    """What the store holds of an earlier `learn`."""
    structure = snapshot.structure
    cases, dropped = _cases(snapshot)
    with snapshot.reading() as connection:
        if structure.graph:
            arcs = graphs.read_arcs(connection, structure.name)
            method, notes = structure.learned or "", []
            if method == "network":
                knowledge = graphs.read_knowledge(connection, structure.name)
                untabled = snapshot.untabled_arcs if structure.has_cpts else []
                notes = _notes_on_search(structure, knowledge, untabled)
            further = list(snapshot.logic.premises.table) if method == "stable" else []
            return Learned(method, cases, dropped, structure.graph, further, notes=notes, arcs=arcs)
        stored = statements.read_statements(connection, structure)
    kept = list(stored.table.where(~stored.redundant))
    return Learned(structure.learned or "", cases, dropped, statements=kept)


def _refuse_options_of_the_search(options: LearnOptions) -> None:
    if options["method"] == "exhaustive":
        other, allowed = option("method", "exhaustive"), {"method", "alpha"}
    elif options["method"] == "stable":
        other, allowed = option("method", "stable"), {"method", "alpha", "seed"}
    elif options["graph"]:
        other, allowed = option("graph"), {"graph"}
    else:
        return
    if given := [name for name in changed(options, LearnOptions) if name not in allowed]:
        raise InputError(f"{option(given[0])} does not go with {other}, which searches for no DAG.")


def _fit(snapshot: Snapshot, drawn: Structure) -> Learned:
    dag, name = drawn.graph, label(drawn.name)
    if dag is None or dag.pag:
        raise InputError(f"{name} has no DAG to fit.")
    if not dag.directed:
        raise InputError(f"no edge of {name} is an arc. Give them directions, as in a -> b.")
    if absent := [node for node in dag.nodes if node not in snapshot.structure.states]:
        raise InputError(
            f"{name} has variables that the data lacks: {first_labels(absent)}. Tables can be "
            f"fitted only where all are measured, but test takes {option('against', drawn.name)}."
        )
    if dag.selected or dag.latent:
        raise InputError(
            f"{name} has latent or selected variables, which no table can be fitted to."
        )
    others = [variable for variable in snapshot.structure.states if variable not in dag.parents]
    stated, notes = _stated_csis(snapshot, drawn, dag)
    network = learner.fit(snapshot.data.source(), dag, stated)
    if drawn.has_learned_graph:
        notes.append(
            f"The graph of {name} was learned from data. It now counts as yours, so interventions "
            "take its arcs for all the causes. To correct it first, export it to .dagitty."
        )
    if others:
        notes.append(
            f"Not in {name}, so they get no table, and nothing is claimed of them: "
            f"{first_labels(others)}"
        )
    arcs = [Arc(*arc, arc not in dag.reversible) for arc in network.graph.edges]
    return _store(snapshot, network, arcs, None, notes)


def _stated_csis(
    snapshot: Snapshot, drawn: Structure, dag: Graph
) -> tuple[list[TableCsi], list[str]]:
    """Those of the graph or of the data that are about one table, and notes on them all."""
    data, alphabet = snapshot.structure, Alphabet(snapshot.structure.states)
    pooled: dict[Statement, TableCsi] = {}
    left_out = []
    for owner in (drawn, data):
        for csi in owner.csis:
            spelled = in_the_datas_states(csi, owner, data)
            claim = spelled and alphabet.narrowed(spelled)
            if spelled and claim and (table_csi := as_table_csi(claim, [dag])):
                pooled[spelled] = table_csi
            else:
                why = "the data lacks one of its variables or states, or has only bins"
                if spelled:
                    why = "it does not name just one variable and all its parents"
                left_out.append(f"Not pooled, as {why}: {csi}")
    notes = []
    if pooled:
        notes.append(f"Rows are pooled by {counted(len(pooled), 'stated CSI')}.")
    for test in testing.run_family(snapshot, list(pooled), Rules()):
        if test.verdict == Finding.DEPENDENT:
            notes.append(
                f"The data rejects this one, so its pooled rows fit badly: {test.statement}"
            )
    return list(pooled.values()), [*notes, *dict.fromkeys(left_out), *notes_on_states(drawn, data)]


def _store(
    snapshot: Snapshot,
    network: Network,
    arcs: list[Arc],
    knowledge: Knowledge | None,
    notes: list[str],
) -> Learned:
    """With no `knowledge`, the graph was drawn and not searched for."""
    name, method = snapshot.structure.name, "graph" if knowledge is None else "network"
    reversible: frozenset[Edge] = frozenset((a.parent, a.child) for a in arcs if not a.compelled)
    graph = replace(network.whole_graph, reversible=reversible)
    model = replace(model_of(network), graph=graph, is_class=True)
    summary = f"{'fitted' if knowledge is None else 'learned'} {counted(len(arcs), 'arc')}"
    with snapshot.changing("learn", summary) as connection:
        contents.delete_learned(connection, name)
        contents.write_model(connection, name, model)
        graphs.update_arcs(connection, name, [arc for arc in arcs if arc.confidence is not None])
        if network.without_table:
            # The whole graph would claim that the other variables depend on nothing.
            claims = own_statements(graph.among(network.cpts), snapshot.structure.variables)
            statements.add_statements(connection, name, claims, "graph")
        if knowledge is not None:
            graphs.write_knowledge(connection, name, knowledge)
        structures.update_structure(connection, name, learned=method)
        snapshot.data.save_counts(connection)
    cases, dropped = _cases(snapshot)
    return Learned(method, cases, dropped, graph, notes=notes, arcs=arcs)


def _cases(snapshot: Snapshot) -> tuple[float, float]:
    """Those with a value, and those without any."""
    if snapshot.structure.source_rows:
        return snapshot.data.source().cases, 0
    dataset = snapshot.data.source().sample()
    empty = np.ones(len(dataset), bool)
    for codes in dataset.codes.values():
        empty &= codes == MISSING
    counts = dataset.weights if dataset.weight_kind == WeightKind.COUNT else None
    dropped = float(empty.sum() if counts is None else counts[empty].sum())
    return dataset.cases - dropped, dropped


def _learn_stable(snapshot: Snapshot, options: LearnOptions) -> Learned:
    structure, name = snapshot.structure, snapshot.structure.name
    alpha = options["alpha"] or REJECTION_LEVEL
    graph, further, tests = learn_stable(snapshot.data.source(), options["seed"], alpha)
    summary = (
        f"learned {counted(len(graph.edges), 'edge')} and {counted(len(further), 'statement')}"
    )
    with snapshot.changing("learn", summary) as connection:
        contents.delete_learned(connection, name)
        contents.write_model(connection, name, Model(graph, claims_graph=True))
        table = StatementTable.of(further, structure.variables)
        statements.add_statements(connection, name, table, "test")
        structures.update_structure(connection, name, learned="stable")
    notes = ["It was learned on the sample."] if structure.source_rows else []
    if structure.has_cpts:
        notes.append("This replaced the network that was learned before.")
    arcs = [Arc(*edge, compelled=False) for edge in graph.edges]
    return Learned("stable", *_cases(snapshot), graph, further, tests, notes, arcs)


def _learn_exhaustively(snapshot: Snapshot, alpha: float) -> Learned:
    structure, name = snapshot.structure, snapshot.structure.name
    passed, tests = learn_statements(snapshot.data.source(), alpha)
    table = StatementTable.of(passed, structure.variables)
    redundant, undecided = find_redundant(Premises(table), Deadline())
    with snapshot.changing("learn", f"learned {counted(len(table), 'statement')}") as connection:
        contents.delete_learned(connection, name)
        first = statements.next_number(connection, name)
        statements.add_statements(connection, name, table, "test")
        statements.mark_redundant(connection, name, first + np.flatnonzero(redundant))
        record_tests(connection, name, tests, alpha, MARGIN, overwrite=True)
        structures.update_structure(connection, name, learned="exhaustive")
        snapshot.data.save_counts(connection)
    notes = [f"Pruning could not decide {counted(undecided, 'statement')}."] if undecided else []
    if structure.graph:
        notes.append("This replaced the network that was learned before.")
    cases, dropped = _cases(snapshot)
    kept = list(table.where(~redundant))
    return Learned("exhaustive", cases, dropped, statements=kept, tests=tests, notes=notes)
