"""Counterexamples in which each variable is the sum, modulo 2, of some of a few fair coins.

There x _||_ y | K fails exactly when some toss has K all 0 and x = y = 1, and no toss has K all 0
and x unlike y. So the sums can be found by SAT, for any number of variables.
"""

from cistore.logic.ordinary.problem import Implication
from cistore.logic.ordinary.triples import Triple, chain_of
from cistore.logic.stable.encoding import Encoding
from cistore.model.bits import members
from cistore.progress import Deadline

# Each elementary part of a premise takes several clauses for every toss.
_MOST_ELEMENTARY_PARTS = 5_000
# The solver does not watch the deadline here, and other methods wait their turn.
_MOST_SAT_CONFLICTS = 20_000


def find_sums(implication: Implication, coins: int, deadline: Deadline) -> dict[str, int] | None:
    """Each variable's coins, as a bit mask. A stable premise is encoded only with nothing more and
    with everything observed, so the result must be checked."""
    parts: set[Triple] = set()
    for (a, b, given), free, _ in implication.premises:
        if len(parts) + a.bit_count() * b.bit_count() > _MOST_ELEMENTARY_PARTS:
            return None
        parts.update(*(chain_of(Triple(a, b, given | extra)) for extra in (0, free)))
    tosses = _Tosses(len(implication.names), coins)
    for part in sorted(parts):
        tosses.require(part)
    tosses.encoding.add_clause([tosses.failure(part) for part in chain_of(implication.goal)])
    deadline.check()
    if not tosses.encoding.try_solving([], _MOST_SAT_CONFLICTS):
        return None
    is_true = ~tosses.encoding.outside()
    return {
        name: sum(1 << c for c in range(coins) if is_true[tosses.value(v, 1 << c) - 1])
        for v, name in enumerate(implication.names)
    }


class _Tosses:
    """A toss is the bit mask of the coins that show 1."""

    def __init__(self, variables: int, coins: int) -> None:
        self._tosses = range(1, 2**coins)
        self.encoding = Encoding(variables * len(self._tosses))
        self._add = self.encoding.add_clause
        for variable in range(variables):
            for toss in self._tosses:
                # Its value at a toss is the sum of those at the lowest coin and at the rest.
                lowest = toss & -toss
                if rest := toss ^ lowest:
                    x, y, z = (self.value(variable, coins) for coins in (toss, rest, lowest))
                    for clause in ([-x, y, z], [x, -y, z], [x, y, -z], [-x, -y, -z]):
                        self._add(clause)

    def value(self, variable: int, toss: int) -> int:
        """The literal which says that the variable is 1 at this toss."""
        return variable * len(self._tosses) + toss

    def _values(self, part: Triple) -> list[list[int]]:
        """For each toss, the literals of the two sides and then of the conditioning set."""
        variables = [v for bits in part for v in members(bits)]
        return [[self.value(v, toss) for v in variables] for toss in self._tosses]

    def require(self, part: Triple) -> None:
        """Make an elementary statement hold."""
        ever_unlike = self.encoding.new_literal()
        witnesses = []
        for x, y, *given in self._values(part):
            unlike = self.encoding.new_literal()
            for clause in ([x, y], [-x, -y], *([-literal] for literal in given)):
                self._add([-unlike, *clause])
            self._add([ever_unlike, -x, -y, *given])
            witnesses.append(unlike)
        self._add([-ever_unlike, *witnesses])

    def failure(self, part: Triple) -> int:
        """A literal that makes the statement fail."""
        fails = self.encoding.new_literal()
        witnesses = []
        for x, y, *given in self._values(part):
            self._add([-fails, x, -y, *given])
            self._add([-fails, -x, y, *given])
            witness = self.encoding.new_literal()
            witnesses.append(witness)
            self._add([-witness, x])
            for literal in given:
                self._add([-witness, -literal])
        self._add([-fails, *witnesses])
        return fails
