"""`merge`."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from cistore.errors import InputError, LimitError
from cistore.logic.testable_claims import first_testable
from cistore.model.names import in_order
from cistore.model.results import Added
from cistore.model.spelling import first_labels, label, labels
from cistore.model.statement import Claim, Statement
from cistore.model.structure import Structure
from cistore.model.table import StatementList
from cistore.operations import editing
from cistore.operations.cache import Cache
from cistore.operations.csi_editing import require_states_of
from cistore.operations.snapshot import Snapshot
from cistore.storage import statements, structures
from cistore.storage.stated_csis import read_stated_csis

# A stable statement about only some variables is listed given each subset of them.
_MOST_LISTED = 100_000


def merge(cache: Cache, target: str, names: Sequence[str]) -> Added:
    """The target then says what it said and what the sources say, and never more."""
    if not names or target in names:
        raise InputError("name the structure to add to, and then at least one other.")
    sources = [cache[name] for name in dict.fromkeys(names)]
    notes = [note for source in sources for note in _notes_on(source.structure)]
    claims = {source.structure.name: _claims_of(source) for source in sources}
    if not any(claims.values()):
        raise InputError(f"there is no statement in {labels(names)}.")
    with cache.database.changing(target, "merge") as change:
        for source in sources:
            structures.require_unchanged(change.connection, source.structure)
        structure = structures.find_structure(change.connection, target)
        measured = (
            v for own in sources for v in own.structure.variables if v not in own.structure.latent
        )
        variables = list(dict.fromkeys([*(structure.variables if structure else ()), *measured]))
        is_open = structure.is_open if structure else any(own.structure.is_open for own in sources)
        is_open |= structure is None and len({own.logic.premises.observable for own in sources}) > 1
        scope = (
            None if is_open else set(variables).difference(structure.latent if structure else ())
        )
        merged = [
            claim
            for source in sources
            for claim in _in_scope(source, claims[source.structure.name], scope)
        ]
        listed = replace(
            StatementList.of_claims(merged, variables), closed=not (structure or is_open)
        )
        listed = replace(listed, declared=frozenset(variables) if listed.closed else frozenset())
        listed = _with_states(listed, structure, [source.structure for source in sources])
        editing.require_fit(target, structure, listed)
        change.summary = f"merged {labels(names)}"
        result = editing.store_statements(change, target, structure, listed, "merged")
    return editing.with_conflicts(
        cache, target, replace(result, notes=[*result.notes, *notes]), True
    )


def _with_states(
    listed: StatementList, target: Structure | None, sources: Sequence[Structure]
) -> StatementList:
    """With those that the sources declare, or that their CSIs rest on. All must agree."""
    states = {name: own for name, own in (target.states.items() if target else ()) if own}
    for source in sources:
        for name, own in source.states_to_declare.items():
            if set(states.setdefault(name, own)) != set(own):
                raise InputError(
                    f"{label(name)} has the states {first_labels(own)} in {label(source.name)}, "
                    f"and elsewhere {first_labels(states[name])}. Make them agree first."
                )
    require_states_of([csi.statement for csi in listed.csis], states)
    return replace(listed, states=states)


def _notes_on(structure: Structure) -> Iterator[str]:
    name = label(structure.name)
    if structure.learned:
        yield f"What {name} learned rests on statistical tests, and now counts as stated."
    if structure.latent:
        yield f"Of the graph of {name}, only a separation for each measured pair is merged."
    if structure.has_cpts:
        yield f"The CPTs of {name} are not merged, nor the CSIs in them."


def _claims_of(source: Snapshot) -> list[Claim]:
    """About measured variables, each with the source's name before its own source."""
    structure, premises = source.structure, source.logic.premises
    if structure.selected:
        raise InputError(
            f"{label(structure.name)} is about selected cases, which statements cannot mark."
        )
    with source.reading() as connection:
        claims = [row.claim for row in statements.read_claims(connection, structure.name)]
        claims += read_stated_csis(connection, structure.name).values()
    further = list(structure.vacuous_statements)
    if premises.graph and structure.latent:
        further += first_testable(premises.graph, True)[0]
    elif premises.graph and not premises.graph.directed:
        if not premises.fully_listed:
            raise LimitError(f"{label(structure.name)} has too many separations to list.")
        further += premises.graph_statements
    stored = {claim.statement for claim in claims}
    claims += [Claim(own, source="graph") for own in further if own not in stored]
    return [
        replace(claim, source=f"{label(structure.name)}: {claim.source}")
        for claim in claims
        if structure.latent.isdisjoint(claim.statement.variables)
    ]


def _in_scope(source: Snapshot, claims: list[Claim], scope: Collection[str] | None) -> list[Claim]:
    """The target's stable statements hold with any of `scope` observed, or with None any variable
    at all. Where the source's promise less, they are spelled out."""
    own = source.logic.premises.observable
    if source.structure.is_open or (scope is not None and own >= set(scope)):
        return claims
    stable = [claim for claim in claims if claim.statement.stable]
    if sum(2 ** (len(own) - len(claim.statement.variables)) for claim in stable) > _MOST_LISTED:
        raise LimitError(
            f"the stable statements of {label(source.structure.name)} are about its own variables "
            "only, and beside others they would say more. They are too many to spell out. To weigh "
            "the structures together, use conflicts."
        )
    return [claim for claim in claims if not claim.statement.stable] + [
        replace(claim, statement=ordinary)
        for claim in stable
        for ordinary in _spelled_out(claim.statement, own)
    ]


def _spelled_out(statement: Statement, variables: frozenset[str]) -> Iterator[Statement]:
    free = in_order(variables.difference(statement.variables))
    for size in range(len(free) + 1):
        for more in combinations(free, size):
            given = tuple(in_order([*statement.given, *more]))
            yield replace(statement, given=given, stable=False)
