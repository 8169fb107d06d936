"""Distributions that have a structure's CSIs and break a claim, and their exact check."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice, permutations, product

from cistore.logic.contexts.alphabet import Alphabet, Narrowed, Region
from cistore.logic.contexts.identity import is_identity
from cistore.logic.contexts.labelled import Family, LabelledDag
from cistore.logic.ordinary.witnesses import MOST_COINS, Checker
from cistore.model.names import in_order
from cistore.model.table import StatementTable
from cistore.model.verdict import Counterexample
from cistore.progress import Deadline

# Each try is an exact check. Small numbers may hold a false claim by accident, so they grow.
_MOST_TRIES = 200


def holds_in(distribution: Counterexample, claim: Narrowed) -> bool:
    """In exact arithmetic. The rows have numbers of states."""
    places = {distribution.variables.index(name): own for name, own in claim.region.items()}
    inside = [
        (row, weight)
        for row, weight in zip(distribution.rows, distribution.weights, strict=True)
        if all(row[place] in allowed for place, allowed in places.items())
    ]
    if not inside:
        return True
    rows, weights = zip(*inside, strict=True)
    checker = Checker(Counterexample(distribution.variables, rows, weights))
    if claim.statement.stable:
        return checker.satisfies(StatementTable.of([claim.statement], distribution.variables))
    return checker.holds(claim.statement)


def has_equal_rows(distribution: Counterexample, child: str, family: Family) -> bool:
    """Whether the child's distribution is the same wherever the family's classes are."""
    own, *places = map(distribution.variables.index, (child, *family.parents))
    tables: defaultdict[tuple[int, ...], dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for row, weight in zip(distribution.rows, distribution.weights, strict=True):
        tables[tuple(row[place] for place in places)][row[own]] += weight
    of_class: dict[int, dict[int, Fraction]] = {}
    for configuration, weights in tables.items():
        shares = {k: Fraction(weight, sum(weights.values())) for k, weight in weights.items()}
        if of_class.setdefault(int(family.classes[configuration]), shares) != shares:
            return False
    return True


def relabellings(
    distribution: Counterexample, alphabet: Alphabet, switches: Sequence[str], region: Region
) -> Iterator[Counterexample]:
    """Some ways to give the switches' values states, and those in the region first. There is none
    if a variable has more values than states."""
    columns = dict(zip(distribution.variables, zip(*distribution.rows, strict=True), strict=True))
    values = {name: sorted(set(column)) for name, column in columns.items()}
    named = [name for name in columns if name in switches or alphabet.is_declared(name)]
    if any(len(values[name]) > alphabet.size(name) for name in named):
        return
    ways = []
    for name in named:
        states = dict.fromkeys([*region.get(name, ()), *range(alphabet.size(name))])
        most = _MOST_TRIES if name in switches else 1
        ways.append(list(islice(permutations(states, len(values[name])), most)))
    tries: Iterator[Sequence[tuple[int, ...]]] = product(*ways)
    if math.prod(map(len, ways)) > _MOST_TRIES:
        draw = random.Random(0).choice
        tries = ([draw(own) if k else own[0] for own in ways] for k in range(_MOST_TRIES))
    for chosen in tries:
        new = dict(columns)
        for name, way in zip(named, chosen, strict=True):
            new[name] = tuple(way[values[name].index(value)] for value in columns[name])
        rows, weights = zip(*sorted(zip(zip(*new.values()), distribution.weights)))  # noqa: B905
        shown = {name: alphabet.states(name) for name in named}
        yield Counterexample(distribution.variables, rows, weights, shown)


def breaking(dag: LabelledDag, claim: Narrowed, deadline: Deadline) -> Counterexample | None:
    """A small distribution of the DAG, for a claim that is no identity. None if it is too large."""
    supports = _small_supports(dag, claim, deadline)
    if math.prod(map(len, supports.values())) > 2**MOST_COINS:
        return None
    draw = random.Random(0)
    for attempt in range(_MOST_TRIES):
        distribution = _with_random_rows(dag, supports, draw, attempt + 1)
        if not holds_in(distribution, claim):
            return distribution
    return None


def _small_supports(dag: LabelledDag, claim: Narrowed, deadline: Deadline) -> Region:
    """Each variable keeps as few states as it takes to break the claim."""
    above = dag.graph.ancestors(claim.statement.variables)
    supports = {v: dag.alphabet.allowed(v, {}) if v in above else (0,) for v in dag.graph.nodes}
    for name in in_order(above):
        for state in reversed(supports[name]):
            fewer = {**supports, name: tuple(k for k in supports[name] if k != state)}
            can_occur = set(fewer[name]).intersection(dag.alphabet.allowed(name, claim.region))
            if can_occur and not is_identity(dag, claim, deadline, fewer):
                supports = fewer
    return supports


def _with_random_rows(
    dag: LabelledDag, supports: Region, draw: random.Random, spare: int
) -> Counterexample:
    """Each row has a weight of 1 for every state, and `spare` more at random."""
    rows: list[tuple[Mapping[str, int], int]] = [({}, 1)]
    for child in dag.graph.topological_order():
        family, states = dag.family(child), supports[child]
        drawn: dict[object, list[int]] = {}
        longer: list[tuple[Mapping[str, int], int]] = []
        for row, weight in rows:
            # A parent that comes later is vacuous.
            configuration = tuple(row.get(parent, 0) for parent in dag.parents(child))
            key = int(family.classes[configuration]) if family else configuration
            more = drawn.setdefault(key, draw.choices(states, k=spare))
            longer += [({**row, child: k}, weight * (1 + more.count(k))) for k in states]
        rows = longer
    names, unit = dag.graph.nodes, math.gcd(*(weight for _, weight in rows))
    listed = sorted((tuple(row[name] for name in names), weight // unit) for row, weight in rows)
    shown = {name: dag.alphabet.states(name) for name in names}
    return Counterexample(names, tuple(r for r, _ in listed), tuple(w for _, w in listed), shown)
