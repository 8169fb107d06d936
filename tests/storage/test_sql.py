from pathlib import Path

import duckdb
import pytest
from conftest import EXAMPLES

import cistore
from cistore import InputError

DOCUMENTED = {
    "structures": "structure",
    "variables": "structure variable states",
    "statements": "structure statement a b given stable redundant source",
    "lattice_members": "structure statement member",
    "statements_covering('sensors', ['heat'])": "statement",
    "arcs": "structure parent child",
    "ancestor_pairs": "structure ancestor descendant",
    "change_log": "change structure changed_at author command summary",
    "moral_edges": "structure a b",
    "cpt_rows": "structure variable parents state probability",
    "identical_children": "structure variable context parent",
    "refined_leaves": "structure variable context distribution",
    "smallest_leaves": "structure variable context distribution",
    "csis": "structure variable independent_of given context",
    "ci_tests": "structure statement method statistic df p rows verdict",
}


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    path = tmp_path_factory.mktemp("sql") / "data.duckdb"
    with cistore.open(path) as store:
        for name in ("sensors.ci", "figure1.csv", "commute.csv"):
            store.analyze(EXAMPLES / name)
        store.load(EXAMPLES / "commute.bif", "truth")
        store.test("commute", "late _||_ mode")
    return path


@pytest.mark.parametrize("relation", DOCUMENTED)
def test_each_relation_works_from_a_plain_connection(filled, relation):
    with duckdb.connect(filled, read_only=True) as connection:
        result = connection.execute(f"FROM {relation}")
        assert {column[0] for column in result.description} >= set(DOCUMENTED[relation].split())
        assert result.fetchall()


def test_each_relation_has_its_comment(filled):
    comments = {row["relation"]: row["holds"] for row in cistore.open(filled).query("relations")}
    assert {name.partition("(")[0] for name in comments} >= {
        r.partition("(")[0] for r in DOCUMENTED
    }
    assert all(comment.startswith(("One row per", "Whether")) for comment in comments.values())


@pytest.mark.parametrize("in_memory", [False, True])
@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM stored_statements",
        "WITH a AS (DELETE FROM stored_statements RETURNING 1) SELECT * FROM a",
        "COMMIT; DROP VIEW statements",
        "CREATE TABLE t AS SELECT 1",
        "COPY statements TO 'leak.csv'",
        "COPY statements TO 's.duckdb' (FORMAT csv, USE_TMP_FILE false)",
        "FROM read_text('secret.txt')",
        "ATTACH 'other.duckdb'",
        "SET enable_external_access = true",
        "EXPORT DATABASE 'out'",
        "",
    ],
)
def test_sql_cannot_write_or_touch_other_files(write, sql, in_memory):
    write("secret.txt", "private")
    with cistore.open(None if in_memory else "s.duckdb") as store:
        store.add("m", "a _||_ b")
        with pytest.raises(InputError):
            store.sql(sql)
        assert len(store.sql("FROM statements")) == 1
        store.add("m", "a _||_ c")
    assert {path.name for path in Path().iterdir()} <= {"secret.txt", "s.duckdb"}


def test_implies_is_a_function(filled, store):
    store.load(EXAMPLES / "sensors.ci")
    sql = "SELECT implies('sensors', 'bell _||_ ' || v) AS a FROM unnest(['light', 'heat']) t(v)"
    for one in (cistore.open(filled), store, store):
        assert one.sql(sql) == [{"a": "implied"}, {"a": "not implied"}]
        assert one.sql("SELECT implies('sensors', 'bel _||_ heat') AS a") == [{"a": None}]
        with pytest.raises(InputError, match='Did you mean "sensors"'):
            one.sql("SELECT implies('sensor', 'bell _||_ heat')")


def test_columns_of_one_name_are_all_kept(store):
    assert store.sql("SELECT 1 AS a, 2 AS a") == [{"a": 1, "a_1": 2}]


@pytest.mark.parametrize(
    ("name", "parameters", "column", "expected"),
    [
        ("mentions", {"structure": "truth", "variable": "late"}, "source", ["graph"]),
        ("separates", {"structure": "sensors", "a": "smoke", "b": "heat"}, "given", [[], ["bell"]]),
        (
            "pruned",
            {"structure": "sensors"},
            "source",
            ["sensors.ci, line 7", "sensors.ci, line 8"],
        ),
        ("covering", {"structure": "sensors", "names": ""}, "statement", ["heat _||_ smoke"]),
        ("shrinking", {"structure": "figure1"}, "parameters_saved", [4, 1]),
        ("switches", {"structure": "figure1"}, "which", [["B -> D", "D -> E"], ["C -> E"]]),
        (
            "blanket",
            {"structure": "truth", "variable": "day"},
            "relation",
            ["child", "shares a child"],
        ),
    ],
)
def test_named_queries(filled, name, parameters, column, expected):
    rows = cistore.open(filled).query(name, **parameters)
    assert [row[column] for row in rows] == expected


def test_named_queries_on_tests_and_degenerate_tables(filled, store, write):
    rejected = cistore.open(filled).query("rejected", structure="commute")
    assert "late _||_ mode" in [row["statement"] for row in rejected]
    store.load(write("t.csv", "A,B,X=u,X=v\n0,0,1,0\n0,1,1,0\n1,0,.5,.5\n1,1,.5,.5\n"))
    assert store.query("vacuous_arcs") == [{"parent": "B", "child": "X"}]
    assert [row["parents"]["A"] for row in store.query("certain_rows")] == ["0", "0"]


def test_a_named_query_refuses_a_misspelt_or_missing_parameter(filled):
    store = cistore.open(filled)
    with pytest.raises(InputError, match='Did you mean "late"'):
        store.query("mentions", structure="truth", variable="lat")
    with pytest.raises(InputError, match="needs variable="):
        store.query("mentions", structure="truth")
