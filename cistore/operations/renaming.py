"""`rename`."""

from collections.abc import Mapping, Sequence

from cistore.errors import InputError
from cistore.formats.statements.syntax import parse_stored
from cistore.model.graph import Graph, stand_in
from cistore.model.history import Edited
from cistore.model.names import clean, first_repeat, in_order
from cistore.model.spelling import label, quoted
from cistore.model.structure import Kind, Structure
from cistore.operations import lookup
from cistore.operations.cache import Cache
from cistore.options import RenameOptions
from cistore.storage import contents, renaming, statements, structures, tests
from cistore.storage.database import Connection
from cistore.usage import option


def rename(cache: Cache, name: str, new: str | None, options: RenameOptions) -> Edited:
    """The structure, or else some of its variables."""
    if (new is None) == (not options["variable"]):
        raise InputError(f"give either a new name or {option('variable', 'OLD=NEW')}.")
    with cache.database.changing(name, "rename") as change:
        structure = structures.read_structure(change.connection, name)
        if new is None:
            pairs = _pairs(structure, options["variable"])
            listed = ", ".join(f"{label(old)} to {label(own)}" for old, own in pairs.items())
            change.summary = f"renamed the variable {listed}"
            _rename_variables(change.connection, structure, pairs)
        else:
            require_free_name(change.connection, new)
            change.summary, change.new_name = f"renamed {label(name)} to {label(new)}", new
            renaming.rename_structure(change.connection, structure, new)
    if new and name in cache.frames:
        cache.frames[new] = cache.frames[name]
    return Edited(new or name, change.summary)


def require_free_name(connection: Connection, name: str) -> None:
    """No structure may have it."""
    if name in structures.structure_names(connection):
        raise InputError(f"the name {label(name)} is taken. Choose another, or drop that first.")


def _pairs(structure: Structure, typed: Mapping[str, str] | Sequence[str]) -> dict[str, str]:
    listed = typed.items() if isinstance(typed, Mapping) else [_split(structure, t) for t in typed]
    pairs = [(lookup.known_variable(structure, old), clean(new)) for old, new in listed]
    if twice := first_repeat(old for old, _ in pairs):
        raise InputError(f"{label(twice)} is given two new names.")
    return dict(pairs)


def _split(structure: Structure, text: str) -> tuple[str, str]:
    """Both names may have = in them."""
    cuts = [place for place, character in enumerate(text) if character == "="]
    if not cuts:
        raise InputError(f"each {option('variable')} takes OLD=NEW, and one got {quoted(text)}.")
    cut = next((place for place in cuts if text[:place].strip() in structure.states), cuts[0])
    return text[:cut], text[cut + 1 :]


def _rename_variables(connection: Connection, structure: Structure, new: dict[str, str]) -> None:
    name, graph = structure.name, structure.graph
    if graph:
        new = _stand_ins(graph, new) | new
    _require_distinct(structure, new)
    if structure.graph_in_force:
        # Which statements are a graph's own depends on the order of the names.
        statements.forget_learned(connection, name)
    renaming.rename_variables(connection, structure, new)
    tests.respell_tests(connection, name, lambda text: parse_stored(text).renamed(new))
    if structure.graph_in_force and (graph := structures.read_structure(connection, name).graph):
        contents.write_own_statements(connection, name, graph)


def _stand_ins(graph: Graph, new: Mapping[str, str]) -> dict[str, str]:
    """The nodes that are named after the ends of an edge."""
    pairs = {}
    for a, mark, b in graph.as_drawn()[1]:
        if (old := stand_in(a, mark, b)) in graph.parents:
            left, right = in_order([new.get(a, a), new.get(b, b)])
            pairs[old] = stand_in(left, mark, right)
    return pairs


def _require_distinct(structure: Structure, new: Mapping[str, str]) -> None:
    names = [new.get(variable, variable) for variable in structure.variables]
    if structure.kind == Kind.DATA:
        cluster = structure.design.cluster if structure.design else None
        others = [structure.weight, None if cluster in structure.states else cluster]
        # SQL ignores case.
        names = [name.lower() for name in (*names, *filter(None, others))]
    if taken := first_repeat(names):
        what = "columns, whose case SQL ignores," if structure.kind == Kind.DATA else "variables"
        raise InputError(f"{label(structure.name)} would have two {what} named {label(taken)}.")
