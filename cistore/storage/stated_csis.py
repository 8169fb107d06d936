"""CSIs in and out of `stored_stated_csis`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore.errors import InputError
from cistore.model.statement import Among, Claim, Statement
from cistore.model.table import ListedCsi
from cistore.storage.columns import as_batch, damaged, fetch_value, texts
from cistore.storage.parts import PARTS, SETS, parts_of, sets_of


class Additions(NamedTuple):
    """How many statements were new, were there as ordinary ones, or got another weight or note."""

    added: int
    made_stable: int
    changed: int


def read_stated_csis(connection: Connection, name: str) -> dict[int, Claim]:
    """By their numbers, in the order in which they were stored."""
    rows = connection.execute(
        """SELECT number, a, b, given, context, sets, stable, coalesce(weight, 1), source, note
           FROM stored_stated_csis WHERE structure = ? ORDER BY number""",
        [name],
    ).fetchall()
    claims = {}
    for number, a, b, given, context, sets, stable, *remarks in rows:
        within = [Among(own["variable"], tuple(own["states"]), own["outside"]) for own in sets]
        fixed = [(v, state) for v, state in context.items() if v not in {w[0] for w in within}]
        try:
            statement = Statement.of(a, b, given, stable=stable, context=fixed, within=within)
        except InputError:
            raise damaged(name) from None
        claims[number] = Claim(statement, *remarks)
    return claims


def key_of(statement: Statement) -> Statement:
    """Equal for two statements that are stored as one."""
    return statement.as_ordinary().with_states_sorted()


def add_stated_csis(
    connection: Connection, name: str, listed: Sequence[ListedCsi], origin: str
) -> Additions:
    """An empty note clears a stored one. Merging keeps the weights and notes that are stored."""
    if not listed:
        return Additions(0, 0, 0)
    stored = read_stated_csis(connection, name)
    claims, first = dict(stored), max(stored, default=-1) + 1
    numbers = {key_of(claim.statement): number for number, claim in stored.items()}
    file = fetch_value(connection, "SELECT source FROM stored_structures WHERE structure = ?", name)
    for csi in listed:
        number = numbers.setdefault(key_of(csi.statement), first + len(claims) - len(stored))
        source = csi.source or (f"{file}, line {csi.line}" if origin == "file" else origin)
        old = claims.get(number, Claim(csi.statement, source=source))
        weight, note = csi.weight or old.weight, old.note if csi.note is None else csi.note or None
        if origin == "merged":
            weight, note = weight if old.weight == 1 else old.weight, old.note or note
        statement = replace(old.statement, stable=old.statement.stable or csi.statement.stable)
        claims[number] = Claim(statement, weight, old.source, note)
    new = {number: claim for number, claim in claims.items() if claim != stored.get(number)}
    delete_stated_csis(connection, name, new.keys())
    _insert(connection, name, new)
    edited = [claim.statement != stored[n].statement for n, claim in new.items() if n in stored]
    return Additions(len(claims) - len(stored), sum(edited), len(edited) - sum(edited))


def _insert(connection: Connection, name: str, claims: Mapping[int, Claim]) -> None:
    if not claims:
        return
    with as_batch(
        connection,
        **_spelled({number: claim.statement for number, claim in claims.items()}),
        stable=np.array([claim.statement.stable for claim in claims.values()]),
        weight=np.array([claim.weight for claim in claims.values()], float),
        source=texts(claim.source for claim in claims.values()),
        note=texts(claim.note for claim in claims.values()),
    ):
        connection.execute(
            f"""INSERT INTO stored_stated_csis BY NAME
                SELECT ? AS structure, * EXCLUDE (parts, sets), unnest({PARTS}),
                    {SETS} AS sets, getvariable('change') AS change
                FROM batch""",
            [name],
        )


def _spelled(statements: Mapping[int, Statement]) -> dict[str, np.ndarray]:
    return {
        "number": np.array(list(statements)),
        "statement": texts(map(str, statements.values())),
        "parts": texts(map(parts_of, statements.values())),
        "sets": texts(map(sets_of, statements.values())),
    }


def delete_stated_csis(connection: Connection, name: str, numbers: Collection[int]) -> None:
    """Those with these numbers."""
    sql = """DELETE FROM stored_stated_csis
             WHERE structure = ? AND number IN (SELECT unnest(?::BIGINT[]))"""
    connection.execute(sql, [name, list(numbers)])


def rename_in_stated_csis(connection: Connection, name: str, new: Mapping[str, str]) -> None:
    """Give variables their `new` names."""
    stored = read_stated_csis(connection, name)
    if not stored:
        return
    parts = ", ".join(f"{p} = ({PARTS}).{p}" for p in ("a", "b", "given", "context"))
    renamed = {number: claim.statement.renamed(new) for number, claim in stored.items()}
    with as_batch(connection, **_spelled(renamed)):
        connection.execute(
            f"""UPDATE stored_stated_csis AS s
                SET statement = batch.statement, {parts}, sets = {SETS}
                FROM batch WHERE structure = ? AND s.number = batch.number""",
            [name],
        )
