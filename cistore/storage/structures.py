"""The catalogue: structures, their variables and their graphs."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore.errors import InputError, StoreError
from cistore.model.dataset import Design, Measure, Scale, ValueType, WeightKind
from cistore.model.graph import Graph
from cistore.model.names import in_order
from cistore.model.results import ColumnReport, Summary
from cistore.model.spelling import counted, label
from cistore.model.structure import Contents, Kind, Structure
from cistore.model.suggestions import unknown_name
from cistore.storage.columns import as_batch, damaged, fetch_value, texts
from cistore.storage.graphs import read_graph, write_edges
from cistore.storage.stated_csis import read_stated_csis

CPT_TABLES = (
    "stored_cpts",
    "stored_distributions",
    "stored_leaves",
    "stored_grouped_leaves",
    "stored_csis",
)
MODEL_TABLES = ("stored_edges", "stored_links", *CPT_TABLES)
TABLES = (
    *MODEL_TABLES,
    "stored_statements",
    "stored_stated_csis",
    "stored_tests",
    "stored_counts",
    "stored_knowledge",
    "stored_variables",
    "stored_structures",
)
_KIND_IN_WORDS = {"cpt": "CPTs"}
_LEARNED_IN_WORDS = {"network": "the learned network", "graph": "the fitted network"}


def structure_names(connection: Connection) -> list[str]:
    """The names of all structures, in natural order."""
    rows = connection.execute("SELECT structure FROM stored_structures").fetchall()
    return in_order(name for (name,) in rows)


def find_structure(connection: Connection, name: str) -> Structure | None:
    """The structure, or None if there is none of this name. One whose rows contradict each other is
    reported as damage."""
    row = connection.execute(
        """SELECT kind, graph, declared, graph_in_force, learned, weight, fingerprint, pruned,
               weight_kind, is_class, source_rows, closed, revision::VARCHAR AS revision,
               coalesce(former_variables, []) AS former_variables,
               cluster_column, time_column, is_series, reshaped,
               EXISTS (FROM stored_cpts WHERE structure = $1) AS has_cpts,
               EXISTS (FROM stored_stated_csis WHERE structure = $1) AS has_csis,
               EXISTS (FROM stored_statements WHERE structure = $1 AND dependent) AS has_dependences
           FROM stored_structures WHERE structure = $1""",
        [name],
    ).fetchone()
    if row is None:
        return None
    fields = dict(zip((column[0] for column in connection.description), row, strict=True))
    kind, graph_kind = fields.pop("kind"), fields.pop("graph")
    design = Design(*(fields.pop(key) for key in ("cluster_column", "time_column", "is_series")))
    variables = connection.execute(
        """SELECT number, variable, states, latent, coalesce(roles, []), scale, value_type, binned
           FROM stored_variables WHERE structure = ? ORDER BY number""",
        [name],
    ).fetchall()
    numbers, states, roles, measures = [], {}, {}, {}
    try:
        for number, variable, listed, latent, other_roles, scale, value_type, binned in variables:
            numbers.append(number)
            states[variable] = tuple(listed)
            roles[variable] = [*other_roles, "latent"] if latent else other_roles
            measures[variable] = Measure(Scale(scale), ValueType(value_type), binned)
        fields["weight_kind"] = WeightKind(fields["weight_kind"])
    except ValueError:
        raise damaged(name) from None
    graph, vacuous = None, []
    if graph_kind:
        graph = read_graph(connection, name, graph_kind, fields["is_class"], roles)
    if fields["has_cpts"]:
        sql = "SELECT independent_of, variable FROM stored_csis WHERE structure = ? AND fixed = 0"
        vacuous = connection.execute(sql, [name]).fetchall()
    claims = read_stated_csis(connection, name) if fields.pop("has_csis") else {}
    csis = tuple(claim.statement for claim in claims.values())
    numbered = numbers == list(range(len(states)))
    named = {end for edge in graph.edges for end in edge} if graph else set()
    named.update(variable for csi in csis for variable in csi.variables)
    if kind not in list(Kind) or not numbered or not named <= states.keys():
        raise damaged(name)
    return Structure(
        name=name,
        kind=Kind(kind),
        states=states,
        latent=graph.latent if graph else frozenset(),
        graph=graph,
        vacuous=frozenset(vacuous),
        measures=measures,
        csis=csis,
        design=design if design.cluster or design.is_series else None,
        **fields,
    )


def read_structure(connection: Connection, name: str) -> Structure:
    """Like `find_structure`, but an unknown name is an InputError."""
    structure = find_structure(connection, name)
    if structure is None:
        require_structure(connection, name)
        raise damaged(name)
    return structure


def require_structure(connection: Connection, name: str) -> None:
    """Raise an InputError that suggests a similar name, unless the store has this one."""
    if name not in (names := structure_names(connection)):
        raise unknown_name(name, "a structure in this store", names)


def read_summary(connection: Connection, name: str) -> Summary:
    """The row of the `structures` relation, for a structure that exists."""
    row = connection.execute("SELECT * FROM structures WHERE structure = ?", [name]).fetchall()[0]
    return Summary(*row)


def read_summaries(connection: Connection) -> list[Summary]:
    """All rows of the `structures` relation, in the natural order of their names."""
    summaries = [Summary(*row) for row in connection.execute("SELECT * FROM structures").fetchall()]
    by_name = {summary.structure: summary for summary in summaries}
    return [by_name[name] for name in in_order(by_name)]


def describe_holdings(connection: Connection, name: str) -> list[str]:
    """All that replacing the structure would discard, in words. It may be damaged."""
    row = connection.execute(
        """SELECT kind, source, learned,
               (SELECT count(*) FROM stored_statements WHERE structure = $1 AND origin = 'typed'),
               (SELECT count(*) FROM stored_stated_csis WHERE structure = $1 AND source = 'typed'),
               (SELECT count(*) FROM stored_variables
                WHERE structure = $1 AND len(states) > 0 AND kind IN ('statements', 'graph')),
               told.*,
               (SELECT count(*) FROM stored_tests WHERE structure = $1)
           FROM stored_structures, (
               SELECT count(*) FILTER (kind = 'required'), count(*) FILTER (kind = 'forbidden'),
                   count(DISTINCT tier)
               FROM stored_knowledge WHERE structure = $1
           ) AS told
           WHERE structure = $1""",
        [name],
    ).fetchone()
    if row is None:
        return []
    kind, source, learned, *counts = row
    holdings = [] if source == "typed" else [f"the {_KIND_IN_WORDS.get(kind, kind)} from {source}"]
    if learned and kind == Kind.DATA:
        holdings.append(_LEARNED_IN_WORDS.get(learned, "what was learned"))
    nouns = (
        "typed statement",
        "typed CSI",
        "declaration",
        "required arc",
        "forbidden arc",
        "tier",
        "recorded test",
    )
    holdings += [counted(count, noun) for count, noun in zip(counts, nouns, strict=True) if count]
    return holdings or ["its variables"]


def write_load_report(
    connection: Connection, name: str, columns: Sequence[ColumnReport], notes: Sequence[str]
) -> None:
    """Keep what the load did with each column, so that later reports can show it."""
    report = json.dumps({"columns": [vars(column) for column in columns], "notes": notes})
    update_structure(connection, name, load_report=report)


def read_load_report(connection: Connection, name: str) -> tuple[list[ColumnReport], list[str]]:
    """The columns and notes that `write_load_report` kept. Both are empty if it kept none."""
    sql = "SELECT load_report FROM stored_structures WHERE structure = ?"
    report = json.loads(fetch_value(connection, sql, name) or "{}")
    columns = [ColumnReport(**fields) for fields in report.get("columns", [])]
    return columns, report.get("notes", [])


def require_unchanged(connection: Connection, structure: Structure) -> None:
    """Refuse to write what was computed from an earlier state of the structure."""
    require_revision(connection, structure.name, structure.revision)


def require_revision(connection: Connection, name: str, revision: str | None) -> None:
    """With None, there must be no such structure."""
    sql = "SELECT max(revision::VARCHAR) FROM stored_structures WHERE structure = ?"
    if fetch_value(connection, sql, name) != revision:
        raise StoreError(
            f"{label(name)} changed while this was being computed, so nothing was "
            "written. Run the command again."
        )


def update_structure(connection: Connection, name: str, **values: object) -> None:
    """Set columns of the structure's row, and give it a new revision."""
    settings = "".join(f"{column} = ?, " for column in values)
    sql = f"UPDATE stored_structures SET {settings}revision = uuid() WHERE structure = ?"
    connection.execute(sql, [*values.values(), name])


def create_structure(connection: Connection, name: str, contents: Contents) -> None:
    """Store only the structure's own row and its variables."""
    connection.execute(
        "INSERT INTO stored_structures (structure, kind, source, fingerprint) VALUES (?, ?, ?, ?)",
        [name, contents.kind.value, contents.source, contents.fingerprint],
    )
    add_variables(connection, name, contents.states, first_number=0)


def add_variables(
    connection: Connection,
    name: str,
    states: Mapping[str, tuple[str, ...]],
    first_number: int,
    incidental: bool = False,
) -> None:
    """`incidental` ones go again with the last statement that names them."""
    if not states:
        return
    with as_batch(
        connection,
        number=np.arange(first_number, first_number + len(states)),
        variable=texts(states),
        label=texts(map(label, states)),
        states=texts(map(json.dumps, states.values())),
    ):
        connection.execute(
            """INSERT INTO stored_variables
                   (structure, number, variable, label, states, latent, incidental)
               SELECT ?, number, variable, label, states::JSON::VARCHAR[], false, ? FROM batch""",
            [name, incidental],
        )


def write_states(connection: Connection, name: str, states: Mapping[str, tuple[str, ...]]) -> None:
    """Give stored variables these states. They then stay when their last statement goes."""
    if not states:
        return
    with as_batch(
        connection, variable=texts(states), states=texts(map(json.dumps, states.values()))
    ):
        connection.execute(
            """UPDATE stored_variables AS v
               SET states = batch.states::JSON::VARCHAR[], incidental = false
               FROM batch WHERE v.structure = ? AND v.variable = batch.variable""",
            [name],
        )


def read_loaded_with(connection: Connection, name: str) -> dict[str, Any]:
    """The release and the options of its load. Formats 1 and 2 did not keep them."""
    sql = "SELECT loaded_with FROM stored_structures WHERE structure = ?"
    return dict(json.loads(fetch_value(connection, sql, name) or "{}"))


def declare_variables(
    connection: Connection, name: str, variables: Collection[str], closed: bool
) -> None:
    """Keep these variables even when no statement names them. If `closed`, all the structure's
    variables are kept, and it can gain no more."""
    if not variables:
        return
    connection.execute(
        """UPDATE stored_variables SET incidental = false
           WHERE structure = ? AND incidental AND (? OR variable IN (SELECT unnest(?)))""",
        [name, closed, list(variables)],
    )
    if closed:
        update_structure(connection, name, declared=True, closed=True)
    else:
        update_structure(connection, name, declared=True)


def unused_variables(
    connection: Connection, name: str, candidates: Collection[str], *, only_incidental: bool
) -> list[str]:
    """Those of the candidates that no statement names, but for a graph's own."""
    rows = connection.execute(
        """SELECT variable FROM stored_variables
           WHERE structure = $1 AND (incidental OR NOT $3) AND variable IN (SELECT unnest($2))
               AND number NOT IN (
                   SELECT unnest(a || b || given) FROM stored_statements
                   WHERE structure = $1 AND (NOT of_graph OR stated_stable IS NOT NULL))
               AND variable NOT IN (
                   SELECT unnest(a || b || given || map_keys(context)) FROM stored_stated_csis
                   WHERE structure = $1)
           ORDER BY number""",
        [name, list(candidates), only_incidental],
    ).fetchall()
    return [variable for (variable,) in rows]


def delete_variables(connection: Connection, structure: Structure, names: Collection[str]) -> None:
    """No statement may name them."""
    if not names:
        return
    if named := set(names).difference(
        unused_variables(connection, structure.name, names, only_incidental=False)
    ):
        raise InputError(f"a statement names {label(min(named))}. Remove that first.")
    numbers = sorted(map(structure.variables.index, names))
    sql = "DELETE FROM stored_variables WHERE structure = ? AND number IN (SELECT unnest(?))"
    connection.execute(sql, [structure.name, numbers])
    # If only the highest numbers went, those that remain have no gap.
    if numbers[0] < len(structure.states) - len(numbers):
        _close_gaps(connection, structure.name, numbers)


def _close_gaps(connection: Connection, name: str, gaps: Sequence[int]) -> None:
    """Each variable's number falls by the count of the gaps below it."""
    lowered = "n - len(list_filter($2, lambda gap: gap < n))"
    parts = (
        f"{part} = list_transform({part}, lambda n: {lowered})" for part in ("a", "b", "given")
    )
    for table, settings in (
        ("stored_statements", ", ".join(parts)),
        ("stored_variables", "number = number - len(list_filter($2, lambda gap: gap < number))"),
    ):
        connection.execute(
            f"UPDATE {table} SET {settings} WHERE structure = $1", [name, list(gaps)]
        )


def write_graph(connection: Connection, name: str, graph: Graph, is_class: bool) -> None:
    """Store the edges, the kind of graph and the roles, but not the graph's own statements."""
    write_edges(connection, name, graph, is_class)
    kind = "dag" if graph.directed else "markov"
    update_structure(connection, name, graph=kind, is_class=is_class)
    write_roles(connection, name, graph)


def write_roles(connection: Connection, name: str, graph: Graph) -> None:
    """Store the roles of the nodes that have any. The other nodes are left as they are."""
    roles = graph.roles
    if not roles:
        return
    with as_batch(connection, variable=texts(roles), roles=texts(map(",".join, roles.values()))):
        connection.execute(
            """UPDATE stored_variables AS v
               SET latent = list_contains(string_split(batch.roles, ','), 'latent'),
                   roles = list_filter(string_split(batch.roles, ','), lambda r: r <> 'latent')
               FROM batch WHERE v.structure = ? AND v.variable = batch.variable""",
            [name],
        )
    update_structure(connection, name)


def clear_roles(connection: Connection, name: str) -> None:
    """Make every variable a plain, measured one."""
    sql = "UPDATE stored_variables SET latent = false, roles = NULL WHERE structure = ?"
    connection.execute(sql, [name])


def delete_rows(connection: Connection, name: str, tables: Collection[str] = TABLES) -> None:
    """Delete the structure's rows from these tables. A data set's own tables stay."""
    for table in tables:
        connection.execute(f"DELETE FROM {table} WHERE structure = ?", [name])
