"""Statements as the rows of a table."""

import json

import numpy as np
import pandas as pd
import pytest

from cistore import InputError

COLUMNS = "statement, stable, dependent, weight, note"


def stored(store, name):
    return store.sql(
        f"SELECT {COLUMNS} FROM statement_details WHERE structure = '{name}' ORDER BY 1"
    )


@pytest.mark.parametrize("file", ["m.csv", "m.tsv", "m.parquet", "m.csv.gz"])
def test_an_export_loads_as_it_was(store, file):
    store.add(
        "m",
        'stable: "=a b" _||_ c, "d, e" | [f] @ 2 # =why, "so"',
        "not: c _||_ 1 | 2.0",
        "NA _||_ c",
    )
    store.export("m", file)
    store.load(file, "again", kind="statements")
    assert stored(store, "again") == stored(store, "m")
    if "parquet" not in file:
        assert store.load(file, "recognised").summary.kind == "statements"


@pytest.mark.parametrize(
    "given",
    [
        (2, 3),
        [2, 3],
        {2, 3},
        frozenset([2, 3]),
        np.array([2, 3]),
        (np.int64(2), np.int64(3)),
        "2, 3",
    ],
)
def test_a_log_of_tests_loads_as_it_was_saved(store, given):
    frame = pd.DataFrame({"x": [0, 0], "y": [1, 4], "z": [given, ()], "p_value": [0.6, 1e-4]})
    frame.to_csv("log.csv")
    for source in (frame, "log.csv"):
        store.load(source, "log", kind="statements", replace=True)
        rows = [(row["statement"], row["weight"]) for row in stored(store, "log")]
        assert rows == [("0 _||_ 1 | 2, 3", 0.3), ("not: 0 _||_ 4", 0.36)]


def test_causal_learns_cache_loads_and_is_repaired(store, write):
    tests = {"0;1": 0.7, "0;2|1": 0.2, "0;2": 0.001}
    store.load(write("pc.json", json.dumps({"data_hash": "0", "method_name": "fisherz", **tests})))
    assert [*map(str, store.conflicts("pc").repair)] == ["X1 _||_ X3 | X2"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,a,,,0.5", "more than one part"),
        ("a,,,,0.5", "at least one variable"),
        ("a,b,,maybe,0.5", "true or false"),
        ("a,b,,,", "p must be"),
        ("a,b,,,1.5", "p must be"),
        ("a,b,c,d,,0.5", "more cells"),
        ("a,b,c=1,,0.5", "can be fixed only"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_loaded(store, write, row, message):
    with pytest.raises(InputError, match=rf"t\.csv, line 4: .*{message}"):
        store.load(write("t.csv", f"a,b,given,stable,p\nu,v,,,0.5\n\n{row}"), kind="statements")
    assert store.list() == []


def test_statements_come_from_a_query(store):
    store.add("m", "stable: a _||_ b @ 2 # why", "not: a _||_ c | b", "c _||_ d")
    store.add("n", sql="FROM statements WHERE weight > 1")
    store.add("n", sql="FROM dependences WHERE structure = 'm'")
    assert stored(store, "n") == [
        row for row in stored(store, "m") if row["statement"] != "c _||_ d"
    ]
    with pytest.raises(InputError, match=r"in row 1: .*more than one part"):
        store.add("n", sql="SELECT ['a'] AS a, ['a'] AS b, [] AS given")


@pytest.mark.parametrize(
    ("text", "statements"),
    [
        ('"","x","y","z","p.value"\n"1","A","B",NA,0.5', ["A _||_ B"]),
        ('x,y,z\nA,B,character(0)\nA,C,"c(""D"", ""E"")"', ["A _||_ B", "A _||_ C | D, E"]),
        ("x,y,z,stable,weight\n0,1,2.0,0.0,NA\n0,2,,,", ["0 _||_ 1 | 2", "0 _||_ 2"]),
        ("x,y,z\nA,B,\"['C'\n 'D']\"", ["A _||_ B | C, D"]),
        ("x,y,z,independent\nA,B,,False\nA,C,,True", ["A _||_ C", "not: A _||_ B"]),
        ("statement,verdict,p\nA _||_ B,dependent,0.07", ["not: A _||_ B"]),
    ],
)
def test_tables_from_other_programs_keep_their_meaning(store, write, text, statements):
    store.load(write("t.csv", text), kind="statements")
    assert [row["statement"] for row in stored(store, "t")] == statements


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,z,p.adj\nA,B,,0.001", "not understood: p.adj"),
        ("statement,a,b\nA _||_ B | C,A,B", "needs the columns"),
        ("statement,given\nA _||_ B,C", "needs the columns"),
        ("a,b,given,p\nA,B,0.5", "fewer cells"),
        ("statement,verdict\nA _||_ B,inconclusive", "verdict must be"),
        ("statement,dependent\nA _||_ B,NA", "does not say"),
        ("statement,independent\nA _||_ B,", "does not say"),
        ("statement,dependent\nnot: A _||_ B,false", "marked both"),
    ],
)
def test_a_table_that_could_mean_something_else_is_refused(store, write, text, message):
    with pytest.raises(InputError, match=message):
        store.load(write("t.csv", text), kind="statements")


def test_a_context_is_not_taken_for_a_set(store):
    frame = pd.DataFrame({"a": ["A"], "b": ["B"], "given": [{"C": "1"}]})
    with pytest.raises(InputError, match="only names"):
        store.load(frame, "t", kind="statements")


def test_a_query_cannot_take_statements_out_of_their_selection(store, write):
    store.load(write("g.dagitty", "dag { s [selected] a -> s b -> s }"))
    with pytest.raises(InputError, match="cases of g are selected"):
        store.add("m", sql="FROM statements")


def test_a_workbook_of_statements_is_to_be_saved_as_csv(store):
    pd.DataFrame({"a": ["A"], "b": ["B"], "given": [""]}).to_excel("t.xlsx")
    with pytest.raises(InputError, match="Save the sheet as CSV"):
        store.load("t.xlsx", kind="statements")
