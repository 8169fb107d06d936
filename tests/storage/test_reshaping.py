"""Notes, edges, new names and merges. Each is checked against a file that says the same."""

import random
from itertools import combinations
from pathlib import Path

import pytest
from conftest import EXAMPLES

from cistore import InputError, Statement


def notes(store, name):
    sql = f"SELECT statement, note FROM statement_details WHERE structure = '{name}'"
    return {row["statement"]: row["note"] for row in store.sql(sql)}


def test_notes_survive_an_export_that_is_in_a_stable_order(store, write):
    lines = ['"x#1" _||_ y  # Doll "1954", #2', "not: y _||_ z @ 2 # é", "# no note", "w _||_ z"]
    for name, listed in (("one", lines), ("two", lines[::-1])):
        store.load(write(f"{name}.ci", "\n".join(listed)))
        store.export(name, f"{name}.out.ci")
    assert Path("one.out.ci").read_text() == Path("two.out.ci").read_text()
    store.load("one.out.ci", "again")
    expected = {'"x#1" _||_ y': 'Doll "1954", #2', "not: y _||_ z": "é", "w _||_ z": None}
    assert notes(store, "again") == expected


def test_adding_again_changes_the_weight_or_the_note(store):
    store.add("m", "a _||_ b @ 2", note="first")
    assert store.add("m", "a _||_ b").already_there == 1
    assert store.add("m", "a _||_ b", note="two\nlines").changed == 1
    assert store.add("m", "a _||_ b @ 1").changed == 1
    assert store.sql("SELECT weight, note FROM statements") == [{"weight": 1, "note": "two lines"}]
    store.add("m", "a _||_ b", note="")
    assert notes(store, "m") == {"a _||_ b": None}


def test_an_explanation_names_the_edit_behind_each_premise(cli, monkeypatch):
    for author, statement in (("ana", "a _||_ b"), ("ben", "a _||_ c | b")):
        monkeypatch.setenv("CISTORE_AUTHOR", author)
        cli("add", "m", statement, "--note", f"{author}'s reason")
    cli("add", "n", "not: a _||_ c")
    for run in (cli("implies", "m", "a _||_ c", "--explain"), cli("conflicts", "m", "n")):
        assert all(part in run.out for part in ("ana, 20", "1: ana's reason", "2: ben's reason"))


def test_two_exports_joined_end_to_end_load_as_one(store, write):
    store.add("m", "stable: a _||_ b  # one")
    store.add("n", "b _||_ c", "a _||_ b  # two")
    store.add("closed", "a -- b -- d")
    texts = [store.export(name, f"{name}.ci").file.read_text() for name in ("m", "n", "closed")]
    store.load(write("both.ci", f"{texts[0]}\ufeff{texts[1]}"))
    assert notes(store, "both") == {"a _||_ b": "one; two", "b _||_ c": None}
    with pytest.raises(InputError, match="would say more"):
        store.load(write("all.ci", texts[1] + texts[2]))


@pytest.mark.parametrize("marks", [["->", "->", "<->"], ["--"]])
def test_an_edited_graph_is_the_one_that_a_file_would_give(store, write, marks):
    rng, edges = random.Random(0), {f"a {marks[0]} b", f"c {marks[0]} d", f"d {marks[0]} e"}
    store.add("g", sorted(edges))
    for _ in range(12):
        x, y = sorted(rng.sample("abcde", 2))
        edge = f"{x} {rng.choice(marks)} {y}"
        (store.remove if edge in edges else store.add)("g", edge)
        edges ^= {edge}
        text = f"{'graph' if marks == ['--'] else 'dag'} {{ a; b; c; d; e; {'; '.join(edges)} }}"
        store.load(write("f.dagitty", text), replace=True)
        comparison = store.compare("g", "f")
        assert comparison.relation == "equivalent"
        assert comparison.edges_only_in_first == comparison.edges_only_in_second == []
    assert store.check().problems == []


def test_an_edit_keeps_what_was_typed_and_outlasts_loading_again(store):
    store.load(EXAMPLES / "trial.dagitty")
    store.copy("trial", "before")
    store.add("trial", "age _||_ treatment", note="randomised")
    store.add("trial", "diet -> dose")
    assert store.load(EXAMPLES / "trial.dagitty").unchanged
    assert store.compare("trial", "before").edges_only_in_first == ["diet -> dose"]
    assert notes(store, "trial")["age _||_ treatment"] == "randomised"
    with pytest.raises(InputError, match="edge diet -> dose names it"):
        store.remove("trial", variable="diet")
    store.remove("trial", "diet -> dose", variable="diet")
    assert store.show("trial").graph == store.show("before").graph


@pytest.mark.parametrize(
    ("name", "edge", "message"),
    [
        ("dag", "c -> a", "closes a cycle"),
        ("dag", "a -- c", "needs a direction"),
        ("dag", "a -> a", "to itself"),
        ("dag", "a ->", "lacks one"),
        ("markov", "a -> c", "Markov network"),
        ("statements", "a -> c", "no graph"),
        ("network", "day -> late", "table of late would no longer fit"),
    ],
)
def test_an_edge_that_does_not_fit_changes_nothing(store, name, edge, message):
    store.add("dag", "a -> b -> c")
    store.add("markov", "a -- b -- c")
    store.add("statements", "a _||_ b")
    store.load(EXAMPLES / "commute.bif", "network")
    log = store.history()
    with pytest.raises(InputError, match=message):
        store.add(name, edge)
    assert store.history() == log


def test_only_a_vacuous_arc_can_leave_a_network(store, write):
    tables = """variable a { type discrete [2] {t, f}; } variable b { type discrete [2] {t, f}; }
        probability (a) { table 0.5, 0.5; } probability (b | a) { (t) 0.3, 0.7; (f) %s; }"""
    store.load(write("flat.bif", tables % "0.3, 0.7"))
    store.load(write("steep.bif", tables % "0.9, 0.1"))
    (row,) = store.compare("flat", "steep").rows
    assert (row.variable, row.parents, row.difference) == ("b", {"a": "f"}, pytest.approx(0.6))
    with pytest.raises(InputError, match="no longer fit"):
        store.remove("steep", "a -> b")
    store.remove("flat", "a -> b")
    assert store.infer("flat", "b").rows[0].probability == pytest.approx(0.3)
    assert store.check().problems == []


@pytest.mark.parametrize("file", ["sensors.ci", "trial.dagitty", "commute.bif", "commute.csv"])
def test_renamed_variables_give_the_same_answers(store, file):
    store.analyze(EXAMPLES / file, "old")
    store.copy("old", "new")
    graph = store.show("old").graph
    names = sorted(graph.measured if graph else store.show("old").states)
    # They trade names, which turns their order round.
    new = dict(zip(names, names[::-1], strict=True))
    store.rename("new", variable=new)
    assert store.check().problems == []
    for a, b, c in combinations(names, 3):
        asked = store.implies("new", Statement.of([new[a]], [new[c]], [new[b]]))
        assert asked.answer == store.implies("old", Statement.of([a], [c], [b])).answer
    store.rename("new", variable=new)
    assert store.compare("old", "new").relation == "equivalent"
    tests = [
        store.sql(f"SELECT statement, p FROM ci_tests WHERE structure = '{n}' ORDER BY ALL")
        for n in ("old", "new")
    ]
    assert tests[0] == tests[1]


def test_a_hidden_cause_follows_the_names_of_its_ends(store):
    store.add("g", "a <-> b", "b -> c")
    store.rename("g", variable="a=z")
    assert store.remove("g", "z <-> b").edges == 1
    with pytest.raises(InputError, match="two variables named c"):
        store.rename("g", variable="b=c")


def test_a_merge_says_where_each_statement_came_from(store):
    store.load(EXAMPLES / "planner.ci")
    store.load(EXAMPLES / "cyclist.ci")
    store.add("team", "x _||_ y")
    assert store.merge("team", "planner", "cyclist").conflicts.answer == "conflict"
    rows = store.sql("SELECT source, weight FROM dependences WHERE structure = 'team'")
    assert {"source": "cyclist: cyclist.ci, line 2", "weight": 2} in rows


def test_a_merge_says_no_more_than_its_sources(store):
    store.add("markov", "a -- b -- c -- d")
    store.add("hidden", "a -> b <-> c", "c -> e")
    store.merge("alone", "markov")
    assert store.compare("alone", "markov").relation == "equivalent"
    store.add("other", "x _||_ y")
    store.merge("both", "markov", "other")
    answers = store.implies("both", "a _||_ c | b, d", "a _||_ c | b, x")
    assert [verdict.answer for verdict in answers] == ["implied", "not implied"]
    store.merge("measured", "hidden")
    assert list(store.show("measured").states) == ["a", "b", "c", "e"]
    assert store.compare("hidden", "measured").first_implies_second.answer == "implied"


def test_an_edit_says_what_else_it_brings(store, write):
    store.load(write("c.dagitty", "pdag { a -> c; b -> c; a -- d; d -- e }"))
    store.copy("c", "open")
    assert "also directs d -> e, d -> a" in store.add("c", "b -> d").notes[0]
    store.remove("open", "a -> c", "b -> c")
    assert store.add("open", "e -> b").edges == 1
    store.add("g", "a -> b -> c", "a _||_ c | b @ 5")
    assert store.add("g", "a -> c").notes[0].endswith("stay: a _||_ c | b")
    store.add("g", "stable: a _||_ b")
    with pytest.raises(InputError, match="would then also hold with d observed"):
        store.add("g", "a, b -> d")
    store.load(write("p.dagitty", "pag { a @-> c; b @-> c }"))
    with pytest.raises(InputError, match="Edit its file"):
        store.add("p", "a -> c")
