"""Graphs to audit, each with causal models that it stands for, and their bias in exact arithmetic.

Nothing here uses cistore.
"""

import math
import random
from collections import Counter
from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

import networkx as nx

KINDS = ("dag", "pdag", "mag")
_DENOMINATOR = 1_009


class Case(NamedTuple):
    text: str
    exposures: list[str]
    outcome: str
    covariates: list[str]
    selected: list[str]
    models: list[nx.DiGraph]


def generated(seed: int, size: int = 6) -> Case:
    rng, kind = random.Random(seed), KINDS[seed % len(KINDS)]
    nodes = rng.sample([f"v{i}" for i in range(size)], size)
    dag = nx.DiGraph([arc for arc in combinations(nodes, 2) if rng.random() < 0.45])
    dag.add_nodes_from(nodes)
    exposure, outcome = sorted(rng.sample(nodes[1:], 2), key=nodes.index)
    others = rng.sample([node for node in nodes if node not in (exposure, outcome)], size - 2)
    roles = {exposure: "exposure", outcome: "outcome"}
    chances = {"latent": 0.3, "selected": 0 if kind == "mag" else 0.4, "exposure": 0.2}
    for node, (role, chance) in zip(others, chances.items(), strict=False):
        if rng.random() < chance:
            roles[node] = role
    edges, models = {"dag": _as_dag, "pdag": _as_class, "mag": _as_mag}[kind](dag, rng)
    lines = [f"{node} [{roles[node]}]" if node in roles else node for node in nodes]

    def having(role):
        return [node for node in nodes if roles.get(node) == role]

    text = "\n".join([f"{kind} {{", *lines, *edges, "}"])
    return Case(text, having("exposure"), outcome, having(None), having("selected"), models)


def _as_dag(dag, _):
    return [f"{a} -> {b}" for a, b in dag.edges], [dag]


def _colliders(dag):
    return {
        (frozenset([a, b]), node)
        for node in dag
        for a, b in combinations(dag.predecessors(node), 2)
        if not dag.has_edge(a, b) and not dag.has_edge(b, a)
    }


def _as_class(dag, rng):
    """A CPDAG, in which more directions may be known."""
    known = {arc for arc in dag.edges if rng.random() < 0.25}
    members = []
    for arcs in product(*([arc] if arc in known else [arc, arc[::-1]] for arc in dag.edges)):
        member = nx.DiGraph(arcs)
        member.add_nodes_from(dag)
        if nx.is_directed_acyclic_graph(member) and _colliders(member) == _colliders(dag):
            members.append(member)
    shared = {arc for arc in dag.edges if all(member.has_edge(*arc) for member in members)}
    return [f"{a} {'->' if (a, b) in shared else '--'} {b}" for a, b in dag.edges], members


def _with_hidden_cause(dag, ends):
    larger = dag.copy()
    larger.add_edges_from(("hidden " + " ".join(ends), end) for end in ends)
    return larger


def _mag_edges(dag, observed):
    edges = []
    for a, b in combinations(observed, 2):
        above = (nx.ancestors(dag, a) | nx.ancestors(dag, b)).intersection(observed) - {a, b}
        if not nx.is_d_separator(dag, {a}, {b}, above):
            mark = "->" if nx.has_path(dag, a, b) else "<-" if nx.has_path(dag, b, a) else "<->"
            edges.append(f"{a} {mark} {b}")
    return edges


def _as_mag(dag, rng):
    """The models are the DAG with its hidden causes, and with each other one that the MAG hides."""
    observed = list(dag)
    for _ in range(rng.randint(0, 2)):
        dag = _with_hidden_cause(dag, rng.sample(observed, 2))
    edges = _mag_edges(dag, observed)
    larger = (_with_hidden_cause(dag, ends) for ends in combinations(observed, 2))
    return edges, [dag, *(model for model in larger if _mag_edges(model, observed) == edges)]


class Distribution:
    """Binary variables with random tables of fractions."""

    def __init__(self, case: Case, model: nx.DiGraph, seed: int) -> None:
        rng, self._case = random.Random(seed), case
        tables = {
            node: {
                states: rng.randrange(1, _DENOMINATOR)
                for states in product([0, 1], repeat=model.in_degree(node))
            }
            for node in model
        }
        self._selected_rows, self._when_set = [], Counter()
        for states in product([0, 1], repeat=len(model)):
            row = dict(zip(model, states, strict=True))
            chances = {v: tables[v][tuple(row[p] for p in model.predecessors(v))] for v in model}
            factors = {v: p if row[v] else _DENOMINATOR - p for v, p in chances.items()}
            if all(row[node] for node in case.selected):
                self._selected_rows.append((row, math.prod(factors.values())))
            unset = math.prod(p for v, p in factors.items() if v not in case.exposures)
            self._when_set[tuple(row[v] for v in case.exposures), row[case.outcome]] += unset

    def is_biased(self, adjusted) -> bool:
        """Whether adjustment among the selected cases misses p(outcome | do(exposures))."""
        case, strata, cells, events = self._case, Counter(), Counter(), Counter()
        for row, weight in self._selected_rows:
            dose, stratum = (tuple(row[v] for v in part) for part in (case.exposures, adjusted))
            strata[stratum] += weight
            cells[dose, stratum] += weight
            events[dose, stratum] += weight * row[case.outcome]
        for dose in product([0, 1], repeat=len(case.exposures)):
            effect = Fraction(
                self._when_set[dose, 1], self._when_set[dose, 0] + self._when_set[dose, 1]
            )
            estimate = sum(
                Fraction(events[dose, stratum] * weight, cells[dose, stratum] * strata.total())
                for stratum, weight in strata.items()
            )
            if estimate != effect:
                return True
        return False
