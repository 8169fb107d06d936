"""`infer`."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from os import PathLike
from pathlib import Path

import numpy as np

from cistore.data.coding.cases import read_cases
from cistore.data.reading.frames import read_frame
from cistore.declaring import changed
from cistore.errors import InputError, LimitError, located
from cistore.files import Source
from cistore.formats.table import format_of
from cistore.inference.calculator import Calculator, Impossible
from cistore.inference.cases import for_each_case
from cistore.inference.compiled import Evidence
from cistore.inference.union_product import Query
from cistore.logic.graphs.equivalence import undirected_start
from cistore.model import limits
from cistore.model.cpt import Network
from cistore.model.inference import Inference, Operations, Outcome
from cistore.model.names import first_repeat
from cistore.model.raw import RawTable
from cistore.model.spelling import assignments, counted, first_labels, label
from cistore.model.structure import Kind, Structure
from cistore.operations import lookup
from cistore.operations.evidence import read_likelihoods, read_states
from cistore.operations.ignored_evidence import notes_on_evidence
from cistore.operations.snapshot import Snapshot
from cistore.options import InferOptions, data_options
from cistore.storage.database import Database
from cistore.usage import command, option

# Each is a Python object, and each answer to a case a number in an array.
MOST_OUTCOMES = 2**20
_MOST_ANSWERS = 2**27
_ESTIMATES = (
    "The tables were estimated from data, with similar rows pooled. A row with few cases borrows "
    "from the others."
)


def infer(snapshot: Snapshot, variables: Sequence[str], options: InferOptions) -> Inference:
    """The answer of the kind that the options ask for."""
    _require_sensible(variables, options)
    structure, calculator = snapshot.structure, snapshot.calculator
    given, done = (
        read_states(structure, options["given"], "given"),
        read_states(structure, options["do"], "do"),
    )
    soft = read_likelihoods(structure, options["likelihood"]) if options["likelihood"] else {}
    asked = [lookup.known_variable(structure, variable) for variable in variables]
    if repeat := first_repeat([*asked, *given, *done]) or first_repeat([*given, *done, *soft]):
        raise InputError(f"{label(repeat)} is named twice. Ask for it or give it, once.")
    fixed, number, states = given | done, calculator.compiled.number, structure.states
    asked = asked or [name for name in states if name not in fixed]
    evidence = Evidence(
        {number[name]: states[name].index(state) for name, state in fixed.items()},
        frozenset([number[name] for name in done]),
        {number[name]: values / values.max() for name, values in soft.items()},
    )
    notes = [_ESTIMATES] if structure.learned else []
    notes += lookup.notes_on_untabled(snapshot.untabled_arcs)
    if done:
        _require_stated_graph(structure)
        _require_directions(structure, done, [*asked, *given, *soft])
    elif structure.learned and options["cases"] is None:
        notes += notes_on_evidence(snapshot, asked, [*given, *soft])
    try:
        if options["cases"] is not None:
            result = _of_cases(snapshot, asked, evidence, options, notes)
        elif options["each"]:
            result = _each(calculator, asked, evidence, notes)
        elif options["most_probable"]:
            result = _most_probable(calculator, asked, evidence, notes)
        else:
            plain = None if done or soft else given
            result = _joint(calculator, asked, evidence, plain, options["method"], notes)
    except Impossible:
        shown = ", ".join(filter(None, [assignments(given.items()), first_labels(list(soft))]))
        raise InputError(f"the evidence {shown} has probability 0 in this network.") from None
    if soft:
        scale = sum(math.log(values.max()) for values in soft.values())
        result = replace(result, log_evidence_probability=result.log_evidence_probability + scale)
    return result


def _require_sensible(variables: Sequence[str], options: InferOptions) -> None:
    has_cases = options["cases"] is not None
    if options["most_probable"] and (options["each"] or has_cases):
        other = option("each", True) if options["each"] else option("cases")
        raise InputError(f"{option('most_probable', True)} does not go with {other}.")
    if not variables and (has_cases or not (options["each"] or options["most_probable"])):
        raise InputError(f"name at least one variable to infer, or pass {option('each', True)}.")
    if options["method"] != "compiled" and set(changed(options, InferOptions)) - {
        "method",
        "given",
    }:
        raise InputError(f"{option('method', options['method'])} takes only {option('given')}.")


def _outcomes(network: Network, asked: Sequence[str]) -> list[dict[str, str]]:
    listed = [network.states[name] for name in asked]
    limits.require_at_most(math.prod(map(len, listed)), MOST_OUTCOMES, "joint states to list")
    return [dict(zip(asked, states, strict=True)) for states in product(*listed)]


def _joint(
    calculator: Calculator,
    asked: Sequence[str],
    evidence: Evidence,
    given: Mapping[str, str] | None,
    method: str,
    notes: list[str],
) -> Inference:
    """`given` is None unless it is all the evidence."""
    network, number = calculator.compiled.network, calculator.compiled.number
    outcomes = _outcomes(network, asked)
    table, total = calculator.joint(tuple([number[name] for name in asked]), evidence)
    if method == "union-product":
        table = Query(network, asked, given or {}).run(use_csi=True)[0]
    rows = [*map(Outcome, outcomes, table.ravel().tolist())]
    return Inference(total, rows, notes=notes, count=partial(_count, network, asked, given))


def _count(
    network: Network, asked: Sequence[str], given: Mapping[str, str] | None, use_csi: bool
) -> Operations | None:
    try:
        return None if given is None else Query(network, asked, given).run(use_csi=use_csi)[1]
    except LimitError:
        return None


def _each(
    calculator: Calculator, asked: Sequence[str], evidence: Evidence, notes: list[str]
) -> Inference:
    states, number = calculator.compiled.network.states, calculator.compiled.number
    tables, total = calculator.marginals([number[name] for name in asked], evidence)
    marginals = {
        name: dict(zip(states[name], tables[number[name]].tolist(), strict=True)) for name in asked
    }
    return Inference(total, marginals=marginals, notes=notes)


def _most_probable(
    calculator: Calculator, asked: Sequence[str], evidence: Evidence, notes: list[str]
) -> Inference:
    states, number = calculator.compiled.network.states, calculator.compiled.number
    chosen, probability, total = calculator.most_probable(
        [number[name] for name in asked], evidence
    )
    best = {name: states[name][state] for name, state in zip(asked, chosen, strict=True)}
    return Inference(total, [Outcome(best, probability)], notes=notes)


def _of_cases(
    snapshot: Snapshot,
    asked: Sequence[str],
    evidence: Evidence,
    options: InferOptions,
    notes: list[str],
) -> Inference:
    compiled, structure = snapshot.calculator.compiled, snapshot.structure
    cases = options["cases"]
    path = Path(cases) if isinstance(cases, str | PathLike) else None
    free = {
        name: states
        for name, states in structure.states.items()
        if name not in asked and compiled.number[name] not in evidence.fixed
    }
    with located(file=path):
        table = _table_of_cases(snapshot.database, path or cases)
        codes, unknown_states = read_cases(table, free, structure.binned)
        if not codes or not len(next(iter(codes.values()))):
            raise InputError(
                f"the cases need a row, and a column that is named like a variable of "
                f"{label(structure.name)} other than those asked for or given."
            )
    if unused := [column.name for column in table.columns if column.name not in codes]:
        notes.append(f"Not used as evidence: {first_labels(unused)}")
    if evidence.done:
        _require_directions(
            snapshot.structure, [compiled.names[v] for v in evidence.done], list(codes)
        )
    else:
        given = [compiled.names[v] for v in evidence.fixed]
        notes += notes_on_evidence(snapshot, asked, [*given, *codes])
    columns = {compiled.number[name]: own for name, own in codes.items()}
    groups = [[name] for name in asked] if options["each"] else [asked]
    outcomes = [outcome for group in groups for outcome in _outcomes(compiled.network, group)]
    limits.require_at_most(len(outcomes) * len(table.columns[0].codes), _MOST_ANSWERS, "answers")
    answers = [
        for_each_case(compiled, tuple(compiled.number[name] for name in group), columns, evidence)
        for group in groups
    ]
    rows, totals = np.hstack([rows for rows, _ in answers]), answers[0][1]
    rows[list(unknown_states)], totals[list(unknown_states)] = np.nan, np.nan
    if unknown_states:
        row, why = next(iter(unknown_states.items()))
        count = counted(len(unknown_states), "case")
        notes.append(f"Left empty for an unknown state: {count}. In case {row + 1}, {why}.")
    if impossible := int(np.isinf(totals).sum()):
        notes.append(f"Impossible in this network, and left empty: {counted(impossible, 'case')}.")
    return Inference(
        totals, probabilities=rows, columns=outcomes, unknown_states=unknown_states, notes=notes
    )


def _table_of_cases(database: Database, cases: object) -> RawTable:
    options = data_options(header=True)
    if not isinstance(cases, Path):
        return read_frame(cases, options)
    database.refuse_own_file(cases)
    source = Source.checked(cases, None)
    table: RawTable = format_of(source, options, Kind.DATA).read(source, options)
    return table


def _require_stated_graph(structure: Structure) -> None:
    """A search misses weak arcs and sees no hidden cause, and either can erase an effect."""
    if not structure.has_learned_graph:
        return
    name = structure.name
    steps = [command("export", name, "causes.bif"), command("load", "causes.bif")]
    if structure.kind == Kind.DATA:
        steps = [
            command("export", name, "causes.dagitty"),
            command("load", "causes.dagitty"),
            command("learn", name, graph="causes"),
        ]
    raise InputError(
        f"{option('do')} needs a graph that a person stands behind, and that of {label(name)} was "
        "learned from data. It may lack arcs and hidden causes, and its arcs need not be causes. "
        f"To adopt it, write it out:\n  {steps[0]}\nCorrect that file, and then run:\n  "
        + "\n  ".join(steps[1:])
    )


def _require_directions(structure: Structure, done: Collection[str], seen: Sequence[str]) -> None:
    if structure.graph and (edge := undirected_start(structure.graph, done, seen)):
        a, b = map(label, edge)
        raise InputError(
            f"the effect of setting {a} depends on the direction of {a} -- {b}, which the graph "
            f"leaves open. Direct it in the graph's file, load that, and fit it with learn's "
            f"{option('graph')}."
        )
