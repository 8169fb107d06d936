"""Exact probabilities by variable elimination, with and without CSI."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product

import numpy as np

from cistore.errors import InputError, LimitError
from cistore.inference.factors import Calculator, Factor, Piece, split_by_context
from cistore.inference.order import elimination_order
from cistore.model import limits
from cistore.model.arrays import Floats
from cistore.model.cpt import Network
from cistore.model.names import first_repeat
from cistore.model.progress import tracked
from cistore.model.results import Inference, Operations, Outcome
from cistore.model.spelling import assignments, label
from cistore.model.suggestions import unknown_name

MOST_OUTCOMES = 2**20


def infer(network: Network, variables: Sequence[str], given: Mapping[str, str]) -> Inference:
    query = Query(network, variables, given)
    table, with_csi = query.run(use_csi=True)
    _, without_csi = query.run(use_csi=False)
    outcomes = product(*(network.states[name] for name in variables))
    rows = [
        Outcome(dict(zip(variables, states, strict=True)), probability)
        for states, probability in zip(outcomes, table.ravel().tolist(), strict=True)
    ]
    return Inference(rows, with_csi, without_csi)


class Query:
    """The tables and the order of elimination, which both ways of computing share."""

    def __init__(
        self, network: Network, variables: Sequence[str], given: Mapping[str, str]
    ) -> None:
        for name in (*variables, *given):
            if name not in network.states:
                raise unknown_name(name, "a variable of the network", network.states)
        if not variables:
            raise InputError("name at least one variable to infer.")
        if repeat := first_repeat([*variables, *given]):
            raise InputError(f"{label(repeat)} is named twice. Ask for it or give it, once.")
        self._variables, self._given = variables, given
        self._sizes = {name: len(states) for name, states in network.states.items()}
        outcomes = math.prod(self._sizes[name] for name in variables)
        limits.require_at_most(outcomes, MOST_OUTCOMES, "joint states to list")
        evidence = {name: network.state_number(name, state) for name, state in given.items()}
        # Tables below all that is asked or given sum to 1.
        needed = network.graph.ancestors([*variables, *given])
        self._tables = []
        for name in (name for name in network.states if name in needed):
            if name in network.cpts:
                cpt = network.cpts[name]
                whole = Piece({}, (*cpt.parents, name), cpt.table)
                self._tables.append(whole.restricted(evidence)._replace(context={}))
            elif name not in given:
                raise InputError(f"{label(name)} has no table. Load one, or give its state.")
        scopes = [table.variables for table in self._tables]
        self._order = elimination_order(scopes, variables, self._sizes)

    def run(self, *, use_csi: bool) -> tuple[Floats, Operations]:
        # A number lost to underflow can matter after more evidence, so none may be lost.
        for precision in (np.float64, np.longdouble):
            with suppress(FloatingPointError), np.errstate(under="raise"):
                return self._eliminate(use_csi, precision)
        raise LimitError("this evidence makes probabilities too small to compute. Give less.")

    def _eliminate(self, use_csi: bool, precision: type) -> tuple[Floats, Operations]:
        calculator = Calculator(self._sizes)
        turn = {name: place for place, name in enumerate(self._order)}
        buckets: list[list[Factor]] = [[] for _ in range(len(turn) + 1)]

        def put(factor: Factor) -> None:
            first = min((turn.get(name, len(turn)) for name in factor.variables), default=len(turn))
            buckets[first].append(factor)

        for stored in self._tables:
            table = stored._replace(table=np.asarray(stored.table, precision))
            put(Factor(frozenset(table.variables), split_by_context(table) if use_csi else [table]))
        for name in tracked("Summing out", self._order):
            bucket = buckets[turn[name]]
            put(calculator.sum_out(calculator.product(bucket), name))
            bucket.clear()
        joint = calculator.joined(calculator.product(buckets[-1]).pieces, self._variables).table
        if not joint.sum() > 0:
            evidence = assignments(self._given.items())
            raise InputError(f"the evidence {evidence} has probability 0 in this network.")
        with np.errstate(under="ignore"):
            return np.asarray(joint / joint.sum(), np.float64), calculator.operations
