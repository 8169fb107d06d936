"""The variables of a data set that others determine: copies, functions, formulas and dummies."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from cistore.data.coding.states import as_number
from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import MISSING, Dataset, Scale, ValueType
from cistore.model.findings import Determination, Determined
from cistore.model.names import in_order
from cistore.stats.features import values_of
from cistore.stats.functions import LEAST_UNEXPLAINED

# Relations are sought in so many rows and variables, and a function is then checked on all rows.
_MOST_ROWS, _MOST_VARIABLES = 2_000, 300
_MOST_TERMS = 13
_ROWS_A_TERM = 5
# Among 300 variables, chance makes one such function in under 1 data set of 1,000.
_LEAST_NATS = 20
# A sum of states has no rounding in it.
_EXACT = 1e-7
# A term with a value of its own in this share of the rows has as many digits as a result would.
_MOSTLY_DISTINCT = 0.95


def find_determined(dataset: Dataset) -> list[Determined]:
    """A copy is never among those that determine another, and a formula only as a subtotal or
    as the original of a copy."""
    names = in_order(dataset.states)[:_MOST_VARIABLES]
    if dataset.weights is not None:
        dataset = dataset.take(dataset.weights > 0)
    some = dataset.take(np.arange(0, len(dataset), math.ceil(len(dataset) / _MOST_ROWS)))
    functions = list(_functions(dataset, some, names))
    copies = {own.variable for own in functions if own.kind == Determination.COPY}
    numbers = {
        name: own
        for name in names
        if name not in copies and (own := _numbers(some, name)) is not None
    }
    formulas = list(_formulas(some, numbers))
    logarithms = {
        name: np.log(own)
        for name, own in numbers.items()
        if name in some.values and np.nanmin(own) > 0 and all(name != f.variable for f in formulas)
    }
    used = {name for formula in formulas for name in formula.by}
    formulas += [own for own in _formulas(some, logarithms) if own.variable not in used]
    derived = {formula.variable for formula in formulas}
    others = [
        own
        for own in functions
        if own.variable in copies or derived.isdisjoint([own.variable, *own.by])
    ]
    return sorted([*others, *formulas], key=lambda own: names.index(own.variable))


def _keys(dataset: Dataset, name: str) -> Floats:
    codes = dataset.codes[name]
    return dataset.values.get(name, np.where(codes == MISSING, np.nan, codes))


def _functions(dataset: Dataset, some: Dataset, names: Sequence[str]) -> Iterator[Determined]:
    """Each variable that is a function of one other, by the other that has the fewest values."""
    table = np.stack([_keys(some, name) for name in names])
    distinct = [len(np.unique(own[~np.isnan(own)])) for own in table]
    explained: set[int] = set()
    copies: set[int] = set()
    # Of two copies, one that is cut into bins tells a table less, so the other is the original.
    are_binned = [dataset.measure(name).binned for name in names]
    for source in sorted(range(len(names)), key=lambda v: (distinct[v], are_binned[v])):
        if source in copies:
            continue
        for target in _may_follow(table, source).tolist():
            if target == source or target in explained:
                continue
            if kind := _relation(dataset, names[source], names[target]):
                explained.add(target)
                if kind == Determination.COPY:
                    copies.add(target)
                yield Determined(names[target], (names[source],), kind)


def _may_follow(table: Floats, source: int) -> Ints:
    """The rows of the table that are equal wherever that one is, and else seldom turn back."""
    known = np.flatnonzero(~np.isnan(table[source]))
    order = known[np.argsort(table[source, known], kind="stable")]
    most_turns, left = len(known) / _ROWS_A_TERM / 2, np.arange(len(table))
    # An unrelated variable turns at every other step, so the first few rule out nearly all.
    for rows in (order[: round(3 * most_turns) + _ROWS_A_TERM], order):
        steps = np.diff(table[np.ix_(left, rows)] / 2, axis=1)
        turns = np.minimum((steps > 0).sum(axis=1), (steps < 0).sum(axis=1))
        is_tie = np.diff(table[source, rows] / 2) == 0
        differs_in_a_tie = (np.abs(steps[:, is_tie]) > 0).any(axis=1)
        left = left[~differs_in_a_tie & (turns <= most_turns)]
    return left


def _relation(dataset: Dataset, source: str, target: str) -> Determination | None:
    first, second = _keys(dataset, source), _keys(dataset, target)
    known = ~np.isnan(first) & ~np.isnan(second)
    if 2 * known.sum() <= (~np.isnan(second)).sum():
        return None
    sources, of_source = np.unique(first[known], return_inverse=True)
    targets, of_target = np.unique(second[known], return_inverse=True)
    image = np.zeros(len(sources), np.int64)
    image[of_source] = of_target
    if len(targets) < 2 or (image[of_source] != of_target).any():
        return None
    steps, counts = np.diff(image), np.bincount(of_target)
    is_monotone = bool((steps >= 0).all() or (steps <= 0).all())
    free_values = 0 if is_monotone else len(sources)
    surprise = -float(counts @ np.log(counts / counts.sum()))
    if dataset.units and dataset.units.design.cluster and not is_monotone:
        # What is the same throughout a cluster follows from anything that tells clusters apart.
        surprise *= (dataset.units.clusters.max() + 1) / len(dataset)
    surprise -= free_values * math.log(len(targets))
    if surprise < _LEAST_NATS:
        return None
    is_copy = len(sources) == len(targets) and bool(known.sum() == (~np.isnan(second)).sum())
    return Determination.COPY if is_copy else Determination.FUNCTION


def _numbers(dataset: Dataset, name: str) -> Floats | None:
    """Those of a numeric or binary variable, which is NaN where it is missing."""
    measure, states = dataset.measure(name), dataset.states[name]
    if measure.scale == Scale.CONTINUOUS or len(states) == 2:
        numbers = np.asarray(values_of(dataset, name), float)
    elif measure.value_type in (ValueType.WHOLE, ValueType.NUMBER):
        numbers = np.array([*map(as_number, states)], float)[dataset.codes[name]]
    else:
        return None
    numbers = np.where(dataset.codes[name] == MISSING, np.nan, numbers)
    return numbers if len(np.unique(numbers[~np.isnan(numbers)])) > 1 else None


def _formulas(dataset: Dataset, numbers: Mapping[str, Floats]) -> Iterator[Determined]:
    """Linear relations. In each, the variable with the most values is taken for the computed one,
    as arithmetic adds digits. Where no number is rounded, nothing tells which that is."""
    names, rows = _mostly_complete(numbers)
    if len(names) < 2:
        return
    values = np.stack([numbers[name][rows] for name in names])
    scaled = values / np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-300)
    table = _changes_in_a_series(dataset, rows, scaled)
    table -= table.mean(axis=1, keepdims=True)
    # The changes of a clock are equal but for rounding, which must not be scaled up.
    table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), _EXACT)
    correlations = table @ table.T
    is_varied = correlations.diagonal() > 0.5
    unexplained = 1 / np.linalg.inv(correlations + _EXACT / 100 * np.eye(len(names))).diagonal()
    involved = np.flatnonzero(is_varied & (unexplained < 100 * LEAST_UNEXPLAINED)).tolist()
    distinct = {place: len(np.unique(values[place])) for place in involved}
    offered = set(np.flatnonzero(is_varied).tolist())
    used: set[int] = set()
    for place in sorted(involved, key=lambda place: (-distinct[place], -place)):
        is_measured = dataset.measure(names[place]).scale == Scale.CONTINUOUS
        most = min(_MOST_TERMS, len(rows) // _ROWS_A_TERM - 2)
        tolerance = LEAST_UNEXPLAINED if is_measured else _EXACT
        if unexplained[place] >= tolerance:
            continue
        # A subtotal is a term of the total, and is itself computed from variables of fewer values.
        finer = {v for v in involved if place in used and distinct[v] >= distinct[place]}
        terms = _fewest_terms(correlations, place, offered - finer - {place}, tolerance, most)
        if terms and _holds([numbers[names[v]] for v in (place, *terms)], tolerance):
            offered.remove(place)
            used.update(terms)
            are_dummies = all(len(dataset.states[names[v]]) == 2 for v in (place, *terms))
            kind = Determination.DUMMIES if are_dummies else Determination.FORMULA
            if any(len(np.unique(values[term])) > _MOSTLY_DISTINCT * len(rows) for term in terms):
                kind = Determination.EQUATION
            yield Determined(names[place], tuple(in_order(names[term] for term in terms)), kind)


def _holds(columns: Sequence[Floats], tolerance: float) -> bool:
    """Whether the first follows from the others in all the rows that have them, and not only
    because a few huge values make most of its variance."""
    table = np.stack(columns)
    table = table[:, ~np.isnan(table).any(axis=0)]
    table = table / np.abs(table).max(axis=1, keepdims=True)
    target, *others = table - table.mean(axis=1, keepdims=True)
    left = target - np.linalg.lstsq(np.transpose(others), target)[0] @ np.array(others)
    usual_square = np.mean(np.abs(target - np.median(target))) ** 2
    return bool(np.mean(left**2) < 2 * tolerance * usual_square)


def _changes_in_a_series(dataset: Dataset, rows: Ints, table: Floats) -> Floats:
    """Series that share a trend nearly follow from each other, but their changes do not."""
    units = dataset.units
    if units is None or not units.design.is_series or len(rows) < 2:
        return table
    return np.diff(table[:, np.lexsort([units.places[rows], units.clusters[rows]])])


def _mostly_complete(numbers: Mapping[str, Floats]) -> tuple[list[str], Ints]:
    """As many variables as leave a quarter of the rows complete, and those rows."""
    names, complete = [], None
    for name in sorted(numbers, key=lambda name: np.isnan(numbers[name]).sum()):
        fewer = ~np.isnan(numbers[name]) & (True if complete is None else complete)
        if 4 * fewer.sum() >= len(fewer):
            names.append(name)
            complete = fewer
    return in_order(names), np.flatnonzero([] if complete is None else complete)


def _fewest_terms(
    correlations: Floats, target: int, offered: set[int], tolerance: float, most: int
) -> list[int]:
    """A set that leaves less of the target's variance than the tolerance, with no needless term.
    It is empty if none is found of at most so many."""

    def left_by(terms: list[int]) -> float:
        among, across = correlations[np.ix_(terms, terms)], correlations[terms, target]
        return 1 - float(across @ np.linalg.lstsq(among, across)[0]) if terms else 1.0

    rest, others = correlations.copy(), sorted(offered)
    terms: list[int] = []
    while rest[target, target] >= tolerance:
        spare = rest.diagonal()[others]
        gains = np.where(spare > _EXACT, rest[target, others] ** 2 / np.maximum(spare, _EXACT), 0)
        if len(terms) >= 2 * most or not gains.any():
            return []
        terms.append(best := others[int(gains.argmax())])
        rest -= np.outer(rest[best], rest[best]) / rest[best, best]
    for term in list(terms):
        if left_by([other for other in terms if other != term]) < tolerance:
            terms.remove(term)
    return terms if len(terms) <= most else []
