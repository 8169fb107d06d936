"""Asking a whole network in SQL."""

import random
import time

import duckdb
from measure import header, row

import cistore

PAIRS = """
SELECT count(*), count(*) FILTER ({})
FROM (SELECT variable AS x FROM variables), (SELECT variable AS y FROM variables)
WHERE x < y
"""
CALLS = {
    "`separated`, in a bare client": "separated('net', [x], [y], [])",
    "`implies` of lists": "implies('net', [x], [y], []) = 'implied'",
    "`implies` of a text": "implies('net', x || ' _||_ ' || y) = 'implied'",
}
# The size of the published network andes.
NODES, ARCS = 223, 338


def all_pairs():
    """Whether each pair of a random DAG's variables is independent. The mean of three runs."""
    rng, store = random.Random(0), cistore.open("s.duckdb")
    # A third of the variables have no parent, and each is joined to some other.
    arcs = {(v, v + 1 if v % 3 == 0 else v + 2) for v in range(NODES - 2) if v % 3 != 1}
    arcs.add((NODES - 1, NODES - 2))
    while len(arcs) < ARCS:
        child = rng.choice([v for v in range(1, NODES) if v % 3])
        arcs.add((rng.randrange(max(child - 30, 0), child), child))
    store.add("net", [f"v{parent} -> v{child}" for parent, child in sorted(arcs)])

    def in_bare_client(sql):
        with duckdb.connect("s.duckdb", read_only=True) as connection:
            return connection.sql(sql).fetchall()[0]

    header("Through", "Pairs", "Independent", "Time")
    for name, call in CALLS.items():
        start = time.perf_counter()
        for _ in range(3):
            sql = PAIRS.format(call)
            pairs, found = in_bare_client(sql) if "bare" in name else store.sql(sql)[0].values()
        row(name, f"{pairs:,}", f"{found:,}", f"{(time.perf_counter() - start) / 3:.2f} s")
