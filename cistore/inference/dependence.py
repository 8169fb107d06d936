"""Whether a statement fails in a network's own distribution.

A _||_ B | C holds if p(a | b, c) is the same for every b with p(b, c) > 0.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cistore.inference.calculator import Calculator
from cistore.inference.compiled import Evidence
from cistore.model import limits
from cistore.model.spelling import assignments
from cistore.model.statement import Statement

# Sums of positive numbers have a far smaller relative error than this.
ROUNDING = 1e-9
# The statement's joint distribution is held in several copies, each of up to 32 MB.
_MOST_JOINT_STATES = 2**22
# A smaller probability may have lost digits to underflow.
_LEAST_RELIABLE = 1e-40


class Difference(NamedTuple):
    """Two probabilities, such as "p(a=x | b=y)", that the statement says are equal."""

    events: tuple[str, str]
    probabilities: tuple[float, float]


def largest_difference(calculator: Calculator, statement: Statement) -> Difference | None:
    """The two probabilities that break the statement most, or None if it holds up to rounding.
    Raises Impossible if its context is."""
    states = calculator.compiled.network.states
    number = calculator.compiled.number
    parts = statement.given, statement.b, statement.a
    shape = [math.prod(len(states[name]) for name in part) for part in parts]
    limits.require_at_most(math.prod(shape), _MOST_JOINT_STATES, "joint states")
    fixed = {number[name]: states[name].index(state) for name, state in statement.context}
    allowed = {}
    for among in statement.within:
        likelihood = np.zeros(len(states[among.variable]))
        likelihood[among.numbers(states[among.variable])] = 1
        allowed[number[among.variable]] = likelihood
    evidence = Evidence(fixed, likelihoods=allowed)
    asked = tuple(number[name] for part in parts for name in part)
    joint = calculator.joint(asked, evidence)[0].reshape(shape)
    totals = joint.sum(axis=2, keepdims=True)
    rows = joint / np.maximum(totals, _LEAST_RELIABLE)
    # An unreliable row must be neither the lowest nor the highest.
    is_reliable = totals > _LEAST_RELIABLE
    low = np.where(is_reliable, rows, 1.0)
    high = np.where(is_reliable, rows, 0.0)
    gaps = high.max(axis=1) - low.min(axis=1)
    if gaps.max() <= ROUNDING:
        return None
    given, a = np.unravel_index(gaps.argmax(), gaps.shape)

    def named(part: Sequence[str], place: np.intp) -> list[tuple[str, str]]:
        places = np.unravel_index(place, [len(states[name]) for name in part])
        return [(name, states[name][k]) for name, k in zip(part, places, strict=True)]

    def event(b: np.intp) -> str:
        seen = [*named(statement.b, b), *named(statement.given, given), *statement.context]
        sets = (among.text() for among in statement.within if among.variable in statement.a)
        return f"p({assignments(named(statement.a, a))} | {', '.join([assignments(seen), *sets])})"

    least, most = low[given, :, a].argmin(), high[given, :, a].argmax()
    probabilities = float(rows[given, least, a]), float(rows[given, most, a])
    return Difference((event(least), event(most)), probabilities)
