import random
from itertools import product

import openpyxl
import oracles
import pytest
from conftest import EXAMPLES

from cistore.errors import InputError
from cistore.files import Source
from cistore.formats.networks.bif import write_bif
from cistore.formats.table import read_file

HEADER = "s,x,y=no,y=yes\n"


def tables(path):
    network = read_file(Source(path))
    return {
        (name, frozenset(zip(cpt.parents, states, strict=True)), state): p
        for name, cpt in network.cpts.items()
        for states, row in zip(
            product(*map(network.states.get, cpt.parents)), cpt.rows, strict=True
        )
        for state, p in zip(network.states[name], row, strict=True)
    }


def test_the_four_leaves_of_figure_3_are_the_table_of_figure_1(store, tmp_path):
    whole = tables(EXAMPLES / "figure1.csv")
    assert tables(EXAMPLES / "figure3.csv") == {key: p for key, p in whole.items() if key[0] == "E"}
    store.load(EXAMPLES / "figure3.csv")
    store.export("figure3", "out.csv", trees=True)
    assert (tmp_path / "out.csv").read_text() == (EXAMPLES / "figure3.csv").read_text()


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "{a, b},*,0.5,0.5\nc,0,0.1,0.9\nc,1,0.2,0.8\n",
        "s;x;y=no;y=yes\n{a,b};{0,1};0,5;0,5\n{c};0;0,1;0,9\nc;1;0,2;0,8\n",
        's,x,y,p\n"{a, b}",*,no,.5\n"{a, b}",*,yes,.5\n'
        "c,0,no,.1\nc,0,yes,.9\nc,1,no,.2\nc,1,yes,.8\n",
    ],
)
def test_leaves_are_read_as_people_type_them(write, text):
    rows = [f"{s},{x},0.5,0.5\n" for s in "ab" for x in "01"] + ["c,0,0.1,0.9\nc,1,0.2,0.8\n"]
    assert tables(write("tree.csv", text)) == tables(write("full.csv", HEADER + "".join(rows)))


def test_a_workbook_of_trees_is_a_network(store, tmp_path):
    book = openpyxl.Workbook()
    for line in (EXAMPLES / "figure3.csv").read_text().splitlines():
        book.active.append([float(c) if c[0].isdigit() else c for c in line.split(",")])
    book.save("tree.xlsx")
    assert tables(tmp_path / "tree.xlsx") == tables(EXAMPLES / "figure3.csv")


@pytest.mark.parametrize(
    "rows, message",
    [
        (
            "a,*,.5,.5\nb,0,.1,.9\n*,1,.2,.8\n",
            r"overlaps that on line 2: both give p\(y \| s=a, x=1\)",
        ),
        ("a,*,.5,.5\nb,0,.1,.9\nc,{0, 1},.2,.8\n", r"p\(y \| s=b, x=1\) is missing"),
        ("a,*,.5,.5\nb,*,.1,.9\n", "no row names a state of x"),
        ("a,{},.5,.5\nb,0,.1,.9\n", "has no state"),
    ],
)
def test_an_overlap_or_a_gap_is_refused_with_its_configuration(store, write, rows, message):
    with pytest.raises(InputError, match=message):
        store.load(write("tree.csv", HEADER + rows))


@pytest.mark.parametrize("trees", [True, False])
def test_states_that_look_like_patterns_stay_states(store, write, tmp_path, trees):
    text = 'r,y=no,y=yes\n{*},0.5,0.5\n**,0.5,0.5\n"{""{a, b}""}",0.1,0.9\n'
    assert store.load(write("stars.csv", text)) and store.show("stars").states["r"] == (
        "*",
        "**",
        "{a, b}",
    )
    store.export("stars", "out.csv", trees=trees)
    assert tables(tmp_path / "out.csv") == tables(tmp_path / "stars.csv")


@pytest.mark.parametrize("seed", range(3))
def test_exported_trees_hold_the_same_tables(store, write, tmp_path, seed):
    file = write("n.bif", "".join(write_bif(oracles.random_network(random.Random(seed), 6))))
    store.load(file)
    store.export("n", "out.csv", trees=True)
    assert tables(tmp_path / "out.csv") == tables(file)


@pytest.mark.parametrize(
    "cell, states",
    [
        ('"{(0, 18], (18, 65]}"', ("(0, 18]", "(18, 65]")),
        ('"{0,5; 1,5}"', ("0,5", "1,5")),
        (
            '"{' + ", ".join(f"state{i}" for i in range(200)) + '}"',
            [f"state{i}" for i in range(200)],
        ),
    ],
    ids=["bins", "semicolons", "long"],
)
def test_a_set_has_the_states_that_were_meant(store, write, cell, states):
    store.load(write("t.csv", f"s,y=no,y=yes\n{cell},0.5,0.5\nlast,0.1,0.9\n"))
    assert store.show("t").states["s"] == (*states, "last")


@pytest.mark.parametrize(
    "cell, message", [("{a, bb}", 'line 4: "bb" is not a state of s'), ('"{0,5, 1,5}"', "decimal")]
)
def test_a_doubtful_set_is_refused_on_its_own_line(store, write, cell, message):
    with pytest.raises(InputError, match=message):
        store.load(write("t.csv", f"s=a,s=b\n0.5,0.5\ns,y=no,y=yes\n{cell},0.5,0.5\n"))
