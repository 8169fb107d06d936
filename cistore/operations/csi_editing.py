"""What `add` and `remove` do for CSIs and for declared states."""

from collections.abc import Iterator, Sequence

from cistore.errors import InputError
from cistore.formats.statements.states import States, declaration
from cistore.model.names import in_order
from cistore.model.spelling import first_labels, label, quoted
from cistore.model.statement import Statement
from cistore.model.structure import Kind, Structure
from cistore.operations.lookup import known_variable, not_stored
from cistore.storage import structures
from cistore.storage.database import Connection
from cistore.storage.stated_csis import delete_stated_csis, key_of, read_stated_csis

_MOST_NOTES = 3


def new_states(structure: Structure | None, declared: States) -> States:
    """Those that it does not have. They must cover what its CSIs name."""
    if structure is None:
        return declared
    new = {v: own for v, own in declared.items() if set(own) != set(structure.states.get(v, ()))}
    if new and not structure.declares_states:
        name, source = min(new), "data" if structure.kind == Kind.DATA else "CPTs"
        raise InputError(
            f"{label(name)} has its states from the {source} of {label(structure.name)}: "
            f"{first_labels(structure.states[name])}."
        )
    require_states_of(structure.csis, new)
    return new


def require_states_of(csis: Sequence[Statement], states: States) -> None:
    """Each CSI must keep its meaning once its variables have these states."""
    for csi in csis:
        for among in (own for own in csi.sets_of_states if states.get(own.variable)):
            own = states[among.variable]
            if lacking := set(among.states).difference(own):
                raise InputError(
                    f"{csi} was stated, and {label(among.variable)} would not have the state "
                    f"{quoted(min(lacking))}. Remove that CSI first."
                )
            if not among.numbers(own):
                raise InputError(f"{csi} was stated, and would be left with no state.")


def undeclare(connection: Connection, structure: Structure, declared: States) -> None:
    """The variables may then have any states."""
    for name, states in declared.items():
        stored = structure.states[known_variable(structure, name)]
        if not structure.declares_states or set(stored) != set(states):
            raise InputError(
                f"{declaration(name, states)} is not declared in {label(structure.name)}."
            )
    structures.write_states(connection, structure.name, dict.fromkeys(declared, ()))
    structures.update_structure(connection, structure.name)


def remove_csis(connection: Connection, structure: Structure, wanted: Sequence[Statement]) -> int:
    """Each must be stored. Returns how many went."""
    stored = read_stated_csis(connection, structure.name)
    numbers = {key_of(claim.statement): number for number, claim in stored.items()}
    if absent := next((csi for csi in wanted if key_of(csi) not in numbers), None):
        raise not_stored(absent, structure)
    doomed = {numbers[key_of(csi)] for csi in wanted}
    delete_stated_csis(connection, structure.name, doomed)
    structures.update_structure(connection, structure.name)
    return len(doomed)


def notes_on_csis(structure: Structure | None, csis: Sequence[Statement]) -> list[str]:
    """Where a CSI nearly deletes an arc, its author may have meant it to."""
    graph = structure.active_graph if structure else None
    if graph is None or not graph.directed or graph.pag:
        return []

    def notes() -> Iterator[str]:
        for csi in csis:
            for (child, *others), side in ((csi.a, csi.b), (csi.b, csi.a)):
                parents, named = set(graph.parents[child]), set(csi.variables) - {child}
                if not others and set(side) <= named < parents:
                    yield (
                        f"{csi} deletes no arc, as it leaves out some parents of {label(child)}. "
                        f"If it holds with those given, list them too: "
                        f"{first_labels(in_order(parents - named))}"
                    )

    return list(notes())[:_MOST_NOTES]
