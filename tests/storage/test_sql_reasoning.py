"""Separation and Theorem 14 in a bare DuckDB client, against `implies`.

With OLD_DUCKDB naming a folder that has another version of DuckDB, that one is the client.
"""

import json
import os
import random
import subprocess
import sys
from itertools import combinations

import duckdb
import pandas as pd
import pytest
from conftest import EXAMPLES

import cistore
from cistore import InputError, Statement

NAMES = list("abcdef")
CLIENT = """
import json, sys, duckdb
macro, questions = json.load(sys.stdin)
store = duckdb.connect("s.duckdb", read_only=True)
store.execute("CREATE TEMP TABLE q (n INT, structure TEXT, a TEXT[], b TEXT[], given TEXT[])")
store.executemany("INSERT INTO q VALUES (?, ?, ?, ?, ?)", questions)
rows = store.sql(f"SELECT {macro}(structure, a, b, given) FROM q ORDER BY n").fetchall()
print(json.dumps([answer for (answer,) in rows]))
"""


def in_bare_client(macro, questions):
    numbered = [[n, *question] for n, question in enumerate(questions)]
    run = subprocess.run(
        [sys.executable, "-P", "-c", CLIENT],
        input=json.dumps([macro, numbered]),
        env={**os.environ, "PYTHONPATH": os.environ.get("OLD_DUCKDB", "")},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def sets(rng, names):
    names = rng.sample(names, len(names))
    a, b = rng.choice([1, 1, 2]), rng.choice([1, 1, 2])
    return names[:a], names[a : a + b], names[a + b :][: rng.randint(0, 3)]


def drawing(rng, kind):
    marks = {"dag": ["->", "->", "<->"], "pdag": ["->", "--"], "graph": ["--"]}
    marks = marks.get(kind, ["->", "<->", "@->", "@-@"])
    edges = [
        f"{x} {rng.choice(marks)} {y}" for x, y in combinations(NAMES, 2) if rng.random() < 0.35
    ]
    roles = ["c [latent]", "e [selected]"][rng.randint(0, 2) :] if kind == "dag" else []
    return f"{kind} {{ {'; '.join([*NAMES, *edges, *roles])} }}"


def assert_agreement(store, macro, questions):
    expected = [store.implies(name, Statement.of(*parts)).answer for name, *parts in questions]
    assert min(expected.count("implied"), expected.count("not implied")) > len(expected) / 10
    assert in_bare_client(macro, questions) == [answer == "implied" for answer in expected]


def test_separated_is_the_graphs_answer(write):
    store, rng, questions = cistore.open("s.duckdb"), random.Random(0), []
    for kind in ("dag", "dag", "pdag", "pag", "graph") * 3:
        name = None
        while name is None:
            try:
                file = write(f"g{len(questions)}.dagitty", drawing(rng, kind))
                name = store.load(file).summary.structure
            except InputError:
                continue
        measured = list(store.show(name).graph.measured)
        questions += [(name, *sets(rng, measured)) for _ in range(40)]
    store.load(
        write(
            "t.csv",
            "A,B,X=u,X=v\n0,0,1,0\n0,1,1,0\n1,0,.5,.5\n1,1,.5,.5\n\nA=0,A=1\n.5,.5\n\nB=0,B=1\n.5,.5",
        )
    )
    assert_agreement(store, "separated", [*questions, ("t", ["X"], ["B"], ["A"])])


def test_lattice_covers_is_the_solvers_answer():
    store, rng, questions = cistore.open("s.duckdb"), random.Random(0), []
    for number in range(10):
        premises = [Statement.of(*sets(rng, NAMES), stable=True) for _ in range(number + 1)]
        store.add(f"m{number}", "variables: a, b, c, d, e, f", premises)
    store.add("ring", "a -- b -- c -- d -- e -- f -- a")
    for summary in store.list():
        questions += [(summary.structure, *sets(rng, NAMES)) for _ in range(40)]
    assert_agreement(store, "lattice_covers", questions)


def test_a_macro_is_null_where_it_does_not_apply():
    store = cistore.open("s.duckdb")
    store.add("dag", "a -> b -> c")
    store.add("ordinary", "a _||_ c | b")
    store.add("wide", f"stable: a _||_ c | {', '.join(f'v{i}' for i in range(19))}")
    strays = [("dag", ["a"], ["z"], []), ("dag", ["a"], ["a"], []), ("dag", [], ["a"], [])]
    others = [(name, ["a"], ["c"], []) for name in ("ordinary", "wide", "none")]
    assert set(in_bare_client("separated", strays + others)) == {None}
    assert set(in_bare_client("lattice_covers", [("dag", ["a"], ["c"], ["b"]), *others])) == {None}


def test_ancestors_follow_no_invented_direction(store, write):
    store.load(write("class.dagitty", "pdag { a -- b; b -> c; d -> c; c -> e }"))
    store.add("dag", "a -> b -> c")
    rows = store.sql(
        "SELECT structure, ancestor || descendant AS p FROM ancestor_pairs ORDER BY ALL"
    )
    assert [row["p"] for row in rows] == ["bc", "be", "ce", "dc", "de", "ab", "ac", "bc"]


@pytest.fixture(params=[None, "s.duckdb"])
def models(request):
    with cistore.open(request.param) as store:
        store.load(EXAMPLES / "commute.bif", "town")
        store.load(EXAMPLES / "sensors.ci")
        store.add("torn", "day _||_ weather, mode", "not: day _||_ weather")
        yield store


def test_one_query_asks_every_model(models):
    for call in ("'day _||_ weather'", "['day'], ['weather'], []"):
        rows = models.sql(
            f"SELECT implies(structure, {call}) AS a FROM structures ORDER BY structure"
        )
        assert [row["a"] for row in rows] == [None, "unknown", "implied"]
    sql = "SELECT probability(structure, MAP {'late': 'yes'}, MAP {'mode': 'bike'}) AS p"
    expected = models.infer("town", "late", given={"mode": "bike"}).rows[1].probability
    assert [row["p"] for row in models.sql(f"{sql} FROM structures ORDER BY structure")] == [
        None,
        None,
        pytest.approx(expected),
    ]


def test_a_connection_joins_the_callers_frames_and_cannot_write(models):
    models.sql("SELECT 1")
    mine = pd.DataFrame({"other": ["weather", "late"]})
    with models.connect() as connection:
        sql = "SELECT implies('town', ['day'], [other], []) FROM mine"
        assert connection.sql(sql).fetchall() == [("implied",), ("not implied",)]
        assert len(models.sql("SELECT implies('town', 'day _||_ late') FROM arcs")) == 6
        assert connection.sql("SELECT count(*) FROM mine, change_log").fetchall() == [(6,)]
        with pytest.raises(duckdb.Error, match="read-only"):
            connection.execute("DELETE FROM stored_statements")
    assert models.add("more", "a _||_ b").added == len(mine) - 1
    with pytest.raises(InputError, match="sql="):
        models.sql("INSERT INTO statements (structure) VALUES ('x')")


def test_tests_join_a_models_claims(store):
    store.load(EXAMPLES / "commute.csv")
    store.load(EXAMPLES / "commute.bif", "town")
    store.test("commute", [own.statement for own in store.show("town").statements])
    store.test("commute", "late _||_ traffic | mode=bike", "late _||_ mode")
    sql = """FROM statements AS s JOIN ci_tests AS t USING (a, b, given)
             WHERE s.structure = 'town' AND cardinality(context) = 0"""
    assert len(store.sql(sql)) == 5
    assert len(store.query("tested", structure="town")) == 6
    store.add("other", "day _||_ late, weather")
    assert store.query("agree", statement="day _||_ late") == [
        {"answer": "implied", "structures": ["other"]},
        {"answer": "not implied", "structures": ["commute", "town"]},
    ]
    (row,) = store.query("disagree", first="town", second="other")
    assert list(row.values()) == ["day", "late", [], "not implied", "implied"]
