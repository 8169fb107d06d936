"""The variable elimination of the CSI paper (Butz and Sanscartier), in which a factor is a union
product of partial tables. It counts its operations, with and without CSI."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from cistore.errors import LimitError
from cistore.inference.order import by_weighted_fill, greedy_order
from cistore.inference.partial_tables import Arithmetic, Piece, PiecewiseFactor, split_by_context
from cistore.model.arrays import Floats
from cistore.model.cpt import Network
from cistore.model.inference import Operations
from cistore.model.names import in_order
from cistore.progress import tracked


class Query:
    """The tables and the order of elimination, which both ways of computing share.

    The evidence must be possible.
    """

    def __init__(
        self, network: Network, variables: Sequence[str], given: Mapping[str, str]
    ) -> None:
        self._variables = variables
        self._sizes = {name: len(states) for name, states in network.states.items()}
        evidence = {name: network.state_number(name, state) for name, state in given.items()}
        # Tables below all that is asked or given sum to 1.
        needed = network.graph.ancestors([*variables, *given])
        self._tables = []
        for name in network.states:
            if name in needed and name in network.cpts:
                cpt = network.cpts[name]
                whole = Piece({}, (*cpt.parents, name), cpt.table)
                self._tables.append(whole.restricted(evidence)._replace(context={}))
        names = in_order(needed)
        number = {name: i for i, name in enumerate(names)}
        scopes = [[number[name] for name in table.variables] for table in self._tables]
        kept = [number[name] for name in variables]
        sizes = [self._sizes[name] for name in names]
        order = greedy_order(scopes, kept, sizes, by_weighted_fill).within_limits()
        self._order = [names[v] for v in order.variables]

    def run(self, *, use_csi: bool) -> tuple[Floats, Operations]:
        """The joint distribution of the variables, and the operations that it took. Unless
        `use_csi`, every table stays whole."""
        # A number lost to underflow can matter after more evidence, so none may be lost.
        for precision in (np.float64, np.longdouble):
            with suppress(FloatingPointError), np.errstate(under="raise"):
                return self._eliminate(use_csi, precision)
        raise LimitError("this evidence makes probabilities too small to compute. Give less.")

    def _eliminate(self, use_csi: bool, precision: type) -> tuple[Floats, Operations]:
        arithmetic = Arithmetic(self._sizes)
        turn = {name: place for place, name in enumerate(self._order)}
        buckets: list[list[PiecewiseFactor]] = [[] for _ in range(len(turn) + 1)]

        def put(factor: PiecewiseFactor) -> None:
            first = min((turn.get(name, len(turn)) for name in factor.variables), default=len(turn))
            buckets[first].append(factor)

        for stored in self._tables:
            table = stored._replace(table=np.asarray(stored.table, precision))
            put(
                PiecewiseFactor(
                    frozenset(table.variables), split_by_context(table) if use_csi else [table]
                )
            )
        for name in tracked("Summing out", self._order):
            bucket = buckets[turn[name]]
            put(arithmetic.sum_out(arithmetic.product(bucket), name))
            bucket.clear()
        joint = arithmetic.joined(arithmetic.product(buckets[-1]).pieces, self._variables).table
        with np.errstate(under="ignore"):
            return np.asarray(joint / joint.sum(), np.float64), arithmetic.operations
