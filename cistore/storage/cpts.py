"""CPTs in and out of the store, and what the views find in them."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from duckdb import DuckDBPyConnection as Connection
from numpy.typing import NDArray

from cistore.context.analysis import analyse_network
from cistore.model.arrays import Floats, Ints
from cistore.model.cpt import Contexts, Cpt, CptAnalysis, Csi, Leaf, Network
from cistore.model.results import TableReport
from cistore.model.structure import Structure
from cistore.progress import report
from cistore.storage.columns import (
    as_batch,
    as_lists,
    damaged,
    fetch_columns,
    insert,
    texts,
)


def write_cpts(
    connection: Connection, name: str, network: Network, analyses: Mapping[str, CptAnalysis]
) -> None:
    """Store each table with its smallest tree, its CSIs and any tree over sets of states."""
    report("Storing CPTs")
    cpts = list(network.cpts.values())
    in_cpt_order = [analyses[cpt.variable] for cpt in cpts]

    def owners(counts: Iterable[int]) -> NDArray[np.object_]:
        return np.repeat(texts(network.cpts), list(counts))

    with as_batch(
        connection,
        variable=texts(network.cpts),
        parents=texts(json.dumps(cpt.parents) for cpt in cpts),
        exact=np.array([analysis.exact for analysis in in_cpt_order]),
    ):
        sql = (
            "INSERT INTO stored_cpts SELECT ?, variable, parents::JSON::VARCHAR[], exact FROM batch"
        )
        connection.execute(sql, [name])
    with (
        as_batch(
            connection,
            variable=owners(len(cpt.rows) for cpt in cpts),
            configuration=np.concatenate([np.arange(len(cpt.rows)) for cpt in cpts]),
            observations=np.concatenate([_or_unknown(cpt.observations, cpt) for cpt in cpts]),
            pool=np.concatenate([_or_unknown(cpt.groups, cpt) for cpt in cpts], dtype=float),
        ),
        as_lists(connection, [cpt.rows for cpt in cpts]),
    ):
        sql = """INSERT INTO stored_distributions BY NAME
                 SELECT ? AS structure, batch.*, numbers AS probabilities
                 FROM batch POSITIONAL JOIN lists"""
        connection.execute(sql, [name])
    insert(
        connection,
        "stored_leaves",
        name,
        variable=owners(len(analysis.leaves.fixed) for analysis in in_cpt_order),
        fixed=np.concatenate([analysis.leaves.fixed for analysis in in_cpt_order]),
        configuration=np.concatenate([analysis.leaves.configurations for analysis in in_cpt_order]),
    )
    pairs = list(zip(cpts, in_cpt_order, strict=True))
    behind = np.concatenate([_observations(cpt, analysis.contexts) for cpt, analysis in pairs])
    observations, fewest_observations = behind.T
    bounds = [cpt.bounds.get(vacancy) for cpt, analysis in pairs for vacancy in analysis.vacancies]
    insert(
        connection,
        "stored_csis",
        name,
        variable=owners(len(analysis.vacuous_parents) for analysis in in_cpt_order),
        independent_of=texts(
            cpt.parents[i] for cpt, analysis in pairs for i in analysis.vacuous_parents
        ),
        fixed=np.concatenate([analysis.contexts.fixed for analysis in in_cpt_order]),
        configuration=np.concatenate(
            [analysis.contexts.configurations for analysis in in_cpt_order]
        ),
        observations=observations.copy(),
        fewest_observations=fewest_observations.copy(),
        effect_at_most=np.array(bounds, float),
        possible=np.array([flag for analysis in in_cpt_order for flag in analysis.possible], bool),
    )
    write_grouped_leaves(connection, name, analyses)


def _or_unknown(by_row: Floats | Ints | None, cpt: Cpt) -> Floats | Ints:
    """Only a learned table has these numbers. The others get NaN, which is stored as NULL."""
    return np.full(len(cpt.rows), np.nan) if by_row is None else by_row


def write_grouped_leaves(
    connection: Connection, name: str, analyses: Mapping[str, CptAnalysis]
) -> None:
    """Store the trees over sets of states, for the tables that have one."""
    leaves = [
        (variable, leaf) for variable, analysis in analyses.items() for leaf in analysis.grouped
    ]
    insert(
        connection,
        "stored_grouped_leaves",
        name,
        variable=texts(variable for variable, _ in leaves),
        states=texts(json.dumps(leaf.states) for _, leaf in leaves),
        configuration=np.array([leaf.configuration for _, leaf in leaves]),
    )


def complete_analyses(connection: Connection, structure: Structure) -> None:
    """Add what format 1 did not store: which contexts are possible, and the grouped trees."""
    network = read_network(connection, structure)
    analyses = analyse_network(network)
    write_grouped_leaves(connection, structure.name, analyses)
    impossible = [
        {"v": variable, "f": vacancy.fixed, "c": vacancy.configuration}
        for variable, analysis in analyses.items()
        for vacancy, possible in zip(analysis.vacancies, analysis.possible, strict=True)
        if not possible
    ]
    connection.execute(
        """UPDATE stored_csis SET possible = NOT list_contains(
               ?::JSON::STRUCT(v VARCHAR, f BIGINT, c INTEGER)[],
               {'v': variable, 'f': fixed, 'c': configuration})
           WHERE structure = ?""",
        [json.dumps(impossible), structure.name],
    )


def _observations(cpt: Cpt, contexts: Contexts) -> Floats:
    """For each context, the rows of data in it, and the fewest in one of its configurations."""
    totals = np.full((len(contexts.fixed), 2), np.nan)
    if cpt.observations is not None:
        table = cpt.observations.reshape(cpt.shape)
        for total, fixed, configuration in zip(totals, *contexts, strict=True):
            states = enumerate(np.unravel_index(configuration, cpt.shape))
            inside = table[tuple(state if fixed >> i & 1 else slice(None) for i, state in states)]
            total[:] = inside.sum(), inside.min()
    return totals


def read_network(connection: Connection, structure: Structure) -> Network:
    """The structure's CPTs. A table with missing rows is reported as damage."""
    name = structure.name
    sql = "SELECT variable, parents FROM stored_cpts WHERE structure = ? ORDER BY variable"
    families = connection.execute(sql, [name]).fetchall()
    rows = "FROM stored_distributions WHERE structure = ? ORDER BY variable, configuration"
    sql = f"SELECT unnest(probabilities) FROM (SELECT probabilities {rows})"
    (numbers,) = fetch_columns(connection, sql, name)
    # Neither number can be negative, so -1 stands for NULL, which these arrays cannot hold.
    sql = f"SELECT configuration, coalesce(observations, -1), coalesce(pool, -1) AS pool {rows}"
    configurations, observations, pools = fetch_columns(connection, sql, name)
    cpts = {}
    first_number = first_row = 0
    for variable, parents in families:
        shape = [len(structure.states.get(member, ())) for member in (*parents, variable)]
        number_count, row_count = math.prod(shape), math.prod(shape[:-1])
        table = numbers[first_number : first_number + number_count]
        own_rows = slice(first_row, first_row + row_count)
        in_order = np.array_equal(configurations[own_rows], np.arange(row_count))
        if not 0 < table.size == number_count or not in_order:
            raise damaged(name)
        seen = observations[own_rows] if observations[first_row] >= 0 else None
        groups = pools[own_rows] if pools[first_row] >= 0 else None
        cpts[variable] = Cpt(variable, tuple(parents), table.reshape(shape), seen, groups)
        first_number += number_count
        first_row += row_count
    in_variable_order = {v: cpts[v] for v in structure.states if v in cpts}
    roles = structure.graph.roles if structure.graph else {}
    return Network(structure.states, in_variable_order, roles)


def read_table_reports(
    connection: Connection, name: str, variable: str | None
) -> list[TableReport]:
    """The tables, or one variable's, by the parameters that their smallest trees save."""
    rows = connection.execute(
        """WITH refined AS (
               SELECT variable, count(*) AS leaves FROM refined_leaves
               WHERE structure = $1 AND ($2::VARCHAR IS NULL OR variable = $2) GROUP BY variable
           ), smallest AS (
               SELECT variable, count(*) AS leaves FROM stored_leaves
               WHERE structure = $1 GROUP BY variable
           ), grouped AS (
               SELECT variable, count(*) AS leaves FROM stored_grouped_leaves
               WHERE structure = $1 GROUP BY variable
           )
           SELECT variable, parents, len(states), configurations, refined.leaves, smallest.leaves,
               exact, coalesce(grouped.leaves, smallest.leaves) AS fewest
           FROM cpt_shapes JOIN refined USING (variable) JOIN smallest USING (variable)
               LEFT JOIN grouped USING (variable)
           WHERE structure = $1
           ORDER BY (configurations - smallest.leaves) * (len(states) - 1) DESC, variable""",
        [name, variable],
    ).fetchall()
    return [TableReport(*row) for row in rows]


def read_csis(connection: Connection, name: str, variable: str | None = None) -> list[Csi]:
    """The minimal CSIs of all tables or of one variable's, with the shortest contexts first in
    each."""
    rows = connection.execute(
        """SELECT variable, independent_of, given, context, observations, fewest_observations,
               effect_at_most, possible
           FROM csis WHERE structure = $1 AND ($2::VARCHAR IS NULL OR variable = $2)
           ORDER BY variable, cardinality(context), context::VARCHAR, independent_of""",
        [name, variable],
    ).fetchall()
    return [Csi(*row) for row in rows]


def set_parent_order(connection: Connection, order: Sequence[str]) -> None:
    """Make Algorithm 1 test these parents in this order, for as long as the connection lasts."""
    connection.execute("SET VARIABLE parent_order = ?::VARCHAR[]", [list(order)])


def read_leaves(
    connection: Connection, structure: Structure, variables: Sequence[str], *, refined: bool
) -> dict[str, list[Leaf]]:
    """The leaves of the smallest trees, or of Algorithm 1's."""
    rows = connection.execute(
        f"""SELECT variable, context, distribution
            FROM {"refined_leaves" if refined else "smallest_leaves"}
            WHERE structure = ? AND list_contains(?::VARCHAR[], variable)""",
        [structure.name, list(variables)],
    ).fetchall()
    leaves: dict[str, list[Leaf]] = {variable: [] for variable in variables}
    for variable, context, probabilities in rows:
        distribution = dict(zip(structure.states[variable], probabilities, strict=True))
        leaves[variable].append(Leaf(context, distribution))
    return leaves


def read_grouped_leaves(
    connection: Connection, structure: Structure, variables: Sequence[str]
) -> dict[str, list[tuple[Mapping[str, Sequence[str]], Leaf]]]:
    """Each leaf with its sets of states."""
    rows = connection.execute(
        """SELECT variable, context, distribution FROM grouped_leaves
           WHERE structure = ? AND list_contains(?::VARCHAR[], variable)""",
        [structure.name, list(variables)],
    ).fetchall()
    leaves: dict[str, list[tuple[Mapping[str, Sequence[str]], Leaf]]] = {v: [] for v in variables}
    for variable, sets, probabilities in rows:
        distribution = dict(zip(structure.states[variable], probabilities, strict=True))
        single = {parent: states[0] for parent, states in sets.items() if len(states) == 1}
        leaves[variable].append((sets, Leaf(single, distribution)))
    return leaves


def holds_analyses(
    connection: Connection, name: str, network: Network, analyses: Mapping[str, CptAnalysis]
) -> bool:
    """Whether the stored CSIs and smallest trees are the ones found."""
    sql = (
        "SELECT variable, independent_of, fixed, configuration FROM stored_csis WHERE structure = ?"
    )
    csis = sorted(
        (variable, network.cpts[variable].parents[parent], fixed, configuration)
        for variable, analysis in analyses.items()
        for parent, fixed, configuration in analysis.vacancies
    )
    if sorted(connection.execute(sql, [name]).fetchall()) != csis:
        return False
    sql = """SELECT fixed, configuration FROM stored_leaves WHERE structure = ?
             ORDER BY variable, configuration"""
    leaves = []
    for variable in sorted(analyses):
        fixed_bits, configurations = analyses[variable].leaves
        order = np.argsort(configurations)
        leaves.append(np.array([fixed_bits[order], configurations[order]]))
    return np.array_equal(fetch_columns(connection, sql, name), np.concatenate(leaves, axis=1))
