"""Deciding a statement in a labelled DAG.

It holds exactly if it holds under each assignment to its given variables. An assignment is settled
by CSI-separation, by an open path that carries dependence, by contraction over a variable that is
not given, or at last as a polynomial identity.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, combinations, islice
from typing import NamedTuple

from cistore.errors import LimitError
from cistore.logic.contexts import proofs
from cistore.logic.contexts.alphabet import Narrowed, Region
from cistore.logic.contexts.carriers import Carrier, CarrierSearch, find_walk
from cistore.logic.contexts.cases import Cover, fewest_needed
from cistore.logic.contexts.identity import BITS_OF_CERTAINTY, bearing_on, is_identity
from cistore.logic.contexts.labelled import LabelledDag
from cistore.logic.contexts.proofs import Proof
from cistore.logic.graphs.separation import find_stable_failure
from cistore.logic.reasoner import MOST_CONDITIONING_SETS
from cistore.model.graph import Edge
from cistore.model.names import in_order
from cistore.model.spelling import first_labels
from cistore.model.statement import Statement
from cistore.progress import Deadline

# These are settled one at a time. Six given variables of three states have 729.
MOST_IDENTITIES = 1_000
# A contraction has two premises, which may need contractions of their own.
_MOST_CONTRACTIONS_TRIED, _DEEPEST_CONTRACTION = 60, 2
CERTAINTY = f"The chance that this test errs is under 2^-{BITS_OF_CERTAINTY}."


class Failure(NamedTuple):
    """An ordinary `claim` that fails, which may have more given than the question. It has a
    `carrier`, or else is no identity."""

    claim: Narrowed
    carrier: Carrier | None


@dataclass
class DagInquiry:
    """A region counts only if it `is_possible`. A path refutes only if it `is_allowed` by any
    further premises. Methods raise a LimitError where they cannot tell."""

    dag: LabelledDag
    carriers: CarrierSearch
    is_possible: Callable[[Region], bool]
    is_allowed: Callable[[Carrier, Narrowed], bool] | None
    deadline: Deadline
    _contractions_tried: int = field(default=0, init=False)

    def decide(self, claim: Narrowed) -> Proof | Failure:
        """Its proof, or where it fails."""
        if not self.is_possible(claim.region):
            return Proof(self.dag.alphabet.spelled(claim), proofs.IMPOSSIBLE)
        if claim.statement.stable:
            return self._decide_stable(claim)
        if carrier := self._carrier(claim):
            return Failure(claim, carrier)
        outcome = self._by_cases(claim, self._settle)
        assert outcome is not None
        return outcome

    def _carrier(self, claim: Narrowed) -> Carrier | None:
        def accepts(carrier: Carrier) -> bool:
            if self.is_allowed and not self.is_allowed(carrier, claim):
                return False
            given = claim.statement.given
            fixed = {name: own for name, own in carrier.constants.items() if name in given}
            return not fixed or self.is_possible({**claim.region, **fixed})

        return self.carriers.find(claim, accepts)

    def _by_cases(
        self, claim: Narrowed, settle: Callable[[Narrowed], Proof | Failure | None]
    ) -> Proof | Failure | None:
        """An assignment that leaves a path open is passed to `settle`. None if that is None."""
        alphabet, parts = self.dag.alphabet, list[Proof]()
        above, identities = self._above(claim.statement), 0
        tests: Sequence[tuple[Callable[[Narrowed], bool], Callable[[Narrowed], Proof]]] = (
            (lambda case: self._is_separated(case, above), self._separation),
            (
                lambda case: not self.is_possible(case.region),
                lambda case: Proof(alphabet.spelled(case), proofs.IMPOSSIBLE),
            ),
        )
        switches = self._switches(claim.statement, above)
        with Cover({name: alphabet.choices(name, claim.region) for name in switches}) as cover:
            while (assignment := cover.uncovered()) is not None:
                self.deadline.check()
                whole = claim.within(assignment)
                if passed := next((own for own in tests if own[0](whole)), None):
                    holds, proof_of = passed
                    case = cover.widest(assignment, partial(_holds_within, holds, claim))
                    outcome = proof_of(claim.within(case))
                elif not isinstance(settled := settle(whole), Proof):
                    return self._with_its_context(claim, settled) if settled else None
                elif settled.rule == proofs.IDENTITY:
                    case, outcome, identities = assignment, settled, identities + 1
                else:
                    case, outcome = self._widest_contraction(claim, cover, assignment, settled)
                if identities > MOST_IDENTITIES:
                    raise LimitError(f"over {MOST_IDENTITIES:,} of its cases need an identity")
                cover.add(case)
                parts.append(outcome)
            if identities:
                return Proof(alphabet.spelled(claim), proofs.IDENTITY)
            return proofs.by_cases(alphabet.spelled(claim), [parts[i] for i in cover.fewest()])

    def _above(self, statement: Statement) -> list[str]:
        """The nodes with CSIs that can bear on it."""
        graph = self.dag.graph
        nodes = graph.nodes if statement.stable else bearing_on(graph, statement)
        return [node for node in nodes if self.dag.family(node)]

    def _switches(self, statement: Statement, above: Sequence[str]) -> list[str]:
        """The states of any other given variable are all alike."""
        parents = (parent for child in above for parent in self.dag.graph.parents[child])
        return in_order(set(statement.given).intersection(parents))

    def _is_separated(self, claim: Narrowed, above: Sequence[str]) -> bool:
        return self._is_cut(claim.statement, self.dag.vacuous_arcs(above, claim.region))

    def _is_cut(self, statement: Statement, absent: set[Edge]) -> bool:
        self.deadline.check()
        if statement.stable:
            return find_stable_failure(self.dag.graph.without(absent), statement) is None
        return find_walk(self.dag.graph, statement, absent) is None

    def _separation(self, claim: Narrowed) -> Proof:
        def premises() -> list[Statement]:
            absent = sorted(self.dag.vacuous_arcs(self._above(claim.statement), claim.region))
            needed = fewest_needed(absent, lambda arcs: self._is_cut(claim.statement, set(arcs)))
            return [csi for arc in sorted(needed) for csi in self.dag.reasons(arc, claim.region)]

        return Proof(self.dag.alphabet.spelled(claim), proofs.SEPARATION, premises=premises)

    def _with_its_context(self, claim: Narrowed, failure: Failure) -> Failure:
        """The path of one assignment, with just the states that open it."""
        carrier = failure.carrier
        if carrier is None or failure.claim.statement != claim.statement:
            return failure
        states = {**failure.claim.region, **carrier.constants}

        def opens(names: list[str]) -> bool:
            part = claim.within({name: states[name] for name in names})
            is_allowed = not self.is_allowed or self.is_allowed(
                carrier._replace(constants={}), part
            )
            return is_allowed and self.carriers.acts_throughout(carrier, part)

        needed = {name: states[name] for name in fewest_needed(list(states), opens)}
        return Failure(claim, carrier._replace(constants=needed))

    def _settle(self, claim: Narrowed) -> Proof | Failure:
        """One assignment that CSI-separation leaves open."""
        if carrier := self._carrier(claim):
            return Failure(claim, carrier)
        try:
            holds = is_identity(self.dag, claim, self.deadline)
        except LimitError:
            if proof := self._contraction(claim, _DEEPEST_CONTRACTION):
                return proof
            raise
        if not holds:
            return Failure(claim, None)
        if proof := self._contraction(claim, _DEEPEST_CONTRACTION):
            return proof
        bearing = bearing_on(self.dag.graph, claim.statement)
        free = set(bearing).difference(claim.statement.given)
        if unknown := [name for name in in_order(free) if not self.dag.alphabet.is_declared(name)]:
            raise LimitError(
                f"it may depend on the number of states of {first_labels(unknown)}, which a "
                '"states:" line declares'
            )
        return Proof(self.dag.alphabet.spelled(claim), proofs.IDENTITY)

    def _widest_contraction(
        self, claim: Narrowed, cover: Cover, assignment: Region, proof: Proof
    ) -> tuple[Region, Proof]:
        """The same two premises often hold in more assignments."""
        split = [part.conclusion.in_every_context() for part in proof.parts]

        def proof_in(case: Region) -> Proof | None:
            return self._contracted(claim.within(case), split, _DEEPEST_CONTRACTION)

        self._contractions_tried = 0
        case = cover.widest(assignment, lambda case: proof_in(case) is not None)
        self._contractions_tried = 0
        return (case, wider) if (wider := proof_in(case)) else (assignment, proof)

    def _contraction(self, claim: Narrowed, depth: int) -> Proof | None:
        """a _||_ b | c, d and d _||_ b | c give a, d _||_ b | c."""
        for split in self._splits(claim.statement) if depth else ():
            if self._contractions_tried == _MOST_CONTRACTIONS_TRIED:
                return None
            self._contractions_tried += 1
            if proof := self._contracted(claim, split, depth):
                return proof
        return None

    def _splits(self, statement: Statement) -> Iterator[tuple[Statement, Statement]]:
        given = statement.given
        tables = Counter(
            p for child in self._above(statement) for p in self.dag.graph.parents[child]
        )
        # Its cases can differ in which arc they cut only if it is in several tables.
        for switch in sorted(in_order(tables.keys() - given), key=lambda name: -tables[name]):
            for side, other in ((statement.a, statement.b), (statement.b, statement.a)):
                if switch not in other and (rest := set(side) - {switch}):
                    yield (
                        Statement.of([switch], other, given),
                        Statement.of(rest, other, [*given, switch]),
                    )

    def _contracted(self, claim: Narrowed, split: Sequence[Statement], depth: int) -> Proof | None:
        def settle(case: Narrowed) -> Proof | None:
            is_refuted = self.carriers.find(case, lambda _: True)
            return None if is_refuted else self._contraction(case, depth - 1)

        parts = []
        for premise in split:
            # The first premise must hold among the cases in which the others are in their sets.
            outside = [name for name in claim.region if name not in premise.variables]
            part = Narrowed(premise, claim.region)
            if outside or not isinstance(proof := self._by_cases(part, settle), Proof):
                return None
            parts.append(proof)
        return Proof(self.dag.alphabet.spelled(claim), proofs.CONTRACTION, parts)

    def _decide_stable(self, claim: Narrowed) -> Proof | Failure:
        """It is proved in the moral graph, or refuted or proved for each conditioning set."""
        statement, region = claim
        if isinstance(proof := self._by_cases(claim, lambda _: None), Proof):
            return proof
        graph = self.dag.graph
        free = in_order(set(graph.observed).difference(statement.variables))
        likely = (
            failure[0].given
            for absent in (self.dag.labelled_arcs, self.dag.vacuous_arcs(graph.nodes, region))
            if (failure := find_stable_failure(graph.without(absent), statement))
        )
        subsets = (more for size in range(len(free) + 1) for more in combinations(free, size))
        decided: dict[Statement, Proof] = {}
        for more in chain(likely, islice(subsets, MOST_CONDITIONING_SETS)):
            ordinary = Statement.of(statement.a, statement.b, [*statement.given, *more])
            self._contractions_tried = 0
            outcome = decided.get(ordinary) or self.decide(Narrowed(ordinary, region))
            if isinstance(outcome, Failure):
                return outcome
            decided[ordinary] = outcome
        if 2 ** len(free) > MOST_CONDITIONING_SETS:
            raise LimitError(f"it holds under {len(decided):,} conditioning sets, of 2^{len(free)}")
        rule = "a proof for each conditioning set"
        return Proof(self.dag.alphabet.spelled(claim), rule, list(decided.values()))


def _holds_within(holds: Callable[[Narrowed], bool], claim: Narrowed, case: Region) -> bool:
    return holds(claim.within(case))
