import random
from itertools import pairwise

import conflicts as benchmark
import pytest
from conftest import EXAMPLES
from oracles import elementary, holds, letters

from cistore import InputError
from cistore.formats.statements.syntax import parse_statement


def texts(statements):
    return set(map(str, statements))


def test_answers_and_costs_agree_with_the_four_variable_structures(shared):
    path = shared / "expected/four-variable-models.txt"
    answers = [benchmark.check_against(path, seed) for seed in range(150)]
    assert set(answers) == {"consistent", "conflict"}


@pytest.mark.parametrize(
    "text",
    ["not: a _||_ b | c", "a _/||_ b | c", "a⊥̸b|c", r"a \not\perp b \mid c", "NOT: I(b, a | c) @2"],
)
def test_a_dependence_in_any_notation(text):
    assert str(parse_statement(text)) == "not: a _||_ b | c"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("not: a _/||_ b", "twice"),
        ("stable: not: a _||_ b", "cannot be stable"),
        ("a _||_ b @ 0", "weight"),
        ("a _||_ b @ nan", "weight"),
        ("a _||_ b @", "weight"),
    ],
)
def test_what_cannot_be_meant_is_refused(store, text, cause):
    with pytest.raises(InputError, match=cause):
        store.add("m", text)


def test_dependences_and_weights_come_back_from_a_file(store):
    store.add("m", "a@b _||_ c @ 2.5", "not: c _||_ d | a@b @ 3", "not: c _||_ e", stable=True)
    store.export("m", "m.ci")
    store.load("m.ci", "again")
    for name in ("m", "again"):
        rows = store.sql(
            f"""SELECT statement, weight FROM statements WHERE structure = '{name}' AND stable
                UNION SELECT statement, weight FROM dependences WHERE structure = '{name}'"""
        )
        assert {row["statement"]: row["weight"] for row in rows} == {
            "a@b _||_ c": 2.5,
            "not: c _||_ d | a@b": 3,
            "not: c _||_ e": 1,
        }
    assert store.compare("m", "again").relation == "equivalent"
    store.remove("again", "not: c _||_ e")
    assert store.compare("m", "again").relation == "stronger"
    assert store.check().problems == []


def test_a_conflict_is_stored_reported_and_blocks_questions_until_it_is_removed(store):
    assert store.add("m", "a _||_ b", "a _||_ c | b @ 3", "d _||_ e").conflicts is None
    found = store.add("m", "not: a _||_ c @ 2").conflicts
    assert list(map(texts, found.conflicts)) == [{"a _||_ b", "a _||_ c | b", "not: a _||_ c"}]
    assert (texts(found.repair), found.cost, found.optimal) == ({"a _||_ b"}, 1, True)
    for ask in (
        lambda: store.implies("m", "d _||_ e"),
        lambda: store.closure("m"),
        lambda: store.prune("m"),
        lambda: store.compare("m", "m"),
    ):
        with pytest.raises(InputError, match=r"store\.conflicts"):
            ask()
    store.remove("m", found.repair)
    assert store.conflicts("m").answer == "consistent"
    assert store.implies("m", "not: a _||_ b").answer == "implied"


@pytest.mark.parametrize("seed", range(6))
def test_a_counterexample_satisfies_the_dependences_too(store, seed):
    rng = random.Random(seed)
    every = rng.sample(elementary("abcd"), 14)
    store.add("m", "variables: a, b, c, d", every[:3])
    denied = [v.statement for v in store.implies("m", every[3:7]) if v.answer == "not implied"]
    store.add("m", [one.negated() for one in denied])
    verdicts = store.implies("m", every[7:], [one.negated() for one in every[7:]], explain=True)
    refuted = [verdict for verdict in verdicts if verdict.counterexample]
    assert refuted
    for verdict in refuted:
        distribution = verdict.counterexample
        assert all(holds(distribution, one) for one in every[:3])
        assert not any(holds(distribution, one) for one in denied)
        assert holds(distribution, verdict.statement) == verdict.statement.dependent


def test_pruning_marks_a_dependence_that_another_implies(store):
    store.add("m", "not: a _||_ b", "not: a _||_ b, c")
    assert texts(store.prune("m", purge=True).examples) == {"not: a _||_ b, c"}
    assert store.show("m").summary.dependences == 1


def test_what_was_typed_outweighs_a_test_and_each_source_is_named(store):
    store.load(EXAMPLES / "commute.csv")
    store.test("commute", "late _||_ mode")
    store.add("expert", "late _||_ mode, day")
    found = store.conflicts("expert", "commute")
    assert texts(found.repair) == {"not: late _||_ mode"}
    assert sorted(source[:13] for source in found.sources.values()) == [
        "commute: test",
        "expert: typed",
    ]
    store.add("expert", "late _||_ mode, day @ 0.2")
    assert texts(store.conflicts("expert", "commute").repair) == {"late _||_ day, mode"}


def test_a_graph_conflicts_by_its_own_statements(store, write):
    store.load(write("g.dagitty", "dag { a -> b -> c -> d -> e }"))
    store.add("m", "not: a _||_ d | b @ 2", "not: a _||_ z")
    found = store.conflicts("g", "m")
    assert list(map(texts, found.conflicts)) == [
        {"a _||_ c | b", "d _||_ a, b | c", "not: a _||_ d | b"}
    ]
    assert found.cost == 1


def test_a_stable_statement_of_a_graph_says_nothing_of_variables_that_it_lacks(store, write):
    store.load(write("g.dot", "graph { a -- b; b -- c }"))
    store.add("m", "not: a _||_ c | b, z")
    assert store.conflicts("g", "m").answer == "consistent"
    store.add("m", "not: a _||_ c | b")
    assert store.conflicts("g", "m").answer == "conflict"


def test_two_graphs_do_not_share_a_latent_variable(store, write):
    store.load(write("g.dagitty", "dag { u [latent] u -> a  u -> b  c }"))
    store.load(write("h.dagitty", "dag { u [latent] u -> c  u -> d  a }"))
    store.add("m", "not: c _||_ d", "not: a _||_ b")
    assert store.conflicts("g", "h", "m").answer == "consistent"


def test_many_test_results_are_repaired_at_no_more_than_the_cost_of_the_flipped_ones(store):
    lines, flipped = benchmark.noisy_results(seed=0, size=6, count=200)
    store.add("m", lines)
    found = store.conflicts("m")
    assert 0 < found.cost <= flipped
    store.remove("m", found.repair)
    assert store.conflicts("m").answer != "conflict"


def test_with_no_zeros_the_intersection_rule_holds(store):
    store.add("m", letters("ab|c ac|b"))
    plain, positive = (store.implies("m", "a _||_ b", positive=flag) for flag in (False, True))
    assert (plain.answer, positive.answer) == ("not implied", "implied")
    assert "positive=True" in plain.notes[-1]
    store.add("m", "not: a _||_ b")
    assert [store.conflicts("m", positive=flag).answer for flag in (False, True)] == [
        "consistent",
        "conflict",
    ]


def test_with_no_zeros_pairwise_statements_make_a_markov_network_of_any_size(store):
    names = [f"v{i}" for i in range(14)]
    apart = [(a, b) for i, a in enumerate(names) for b in names[i + 2 :]]
    rest = (", ".join(v for v in names if v not in pair) for pair in apart)
    store.add("m", [f"{a} _||_ {b} | {given}" for (a, b), given in zip(apart, rest, strict=True)])
    questions = "v0 _||_ v13 | v6", "v0 _||_ v2 | v5"
    answers = [one.answer for one in store.implies("m", questions, positive=True)]
    assert answers == ["implied", "not implied"]


@pytest.mark.parametrize("seed", range(8))
def test_a_positive_counterexample_has_no_zero(store, seed):
    every = random.Random(seed).sample(elementary("abcde"), 24)
    store.add("m", "variables: a, b, c, d, e", every[:12])
    verdicts = store.implies("m", every[12:], positive=True, explain=True)
    refuted = [one for one in verdicts if one.answer == "not implied"]
    assert refuted
    for verdict in refuted:
        distribution = verdict.counterexample
        varying = sum(len(set(column)) > 1 for column in zip(*distribution.rows, strict=True))
        assert len(distribution.rows) == 2**varying
        assert all(holds(distribution, one) for one in every[:12])
        assert not holds(distribution, verdict.statement)


def test_a_long_chain_keeps_its_statements_though_it_does_not_list_them(store, write):
    names = [f"v{i}" for i in range(150)]
    arcs = " ".join(f"{a} -> {b}" for a, b in pairwise(names))
    store.load(write("g.dagitty", f"dag {{ {arcs} }}"))
    last = f"v149 _||_ {', '.join(names[:148])} | v148"
    assert store.sql("SELECT statement FROM statements WHERE a = ['v149']") == [{"statement": last}]
    assert store.add("g", last, "v10 _||_ v20").already_there == 1
    answers = [one.answer for one in store.implies("g", "v0 _||_ v149", "v30 _||_ v149")]
    assert answers == ["implied", "not implied"]
    assert store.check().problems == []
    store.remove("g", last)
    assert store.implies("g", "v0 _||_ v149 | v148").answer == "not implied"
    assert store.implies("g", "v0 _||_ v148 | v147").answer == "implied"
    assert "answers again" in store.add("g", last).notes[0]


@pytest.mark.parametrize("testable", [False, True])
def test_a_markov_network_and_its_export_say_nothing_of_another_variable(store, write, testable):
    store.load(write("g.dot", "graph { a -- b -- c }"))
    store.export("g", "listed.ci", testable=testable)
    store.load("listed.ci")
    store.export("listed", "again.ci")
    store.load("again.ci")
    store.add("beyond", "not: a _||_ c | b, d")
    store.add("within", "not: a _||_ c | b")
    for name in ("g", "listed", "again"):
        assert store.compare("g", name).relation == "equivalent"
        assert store.conflicts(name, "beyond").answer == "consistent"
        assert store.conflicts(name, "within").answer == "conflict"
    store.add("typed", "stable: a _||_ c | b")
    assert store.conflicts("typed", "beyond").answer == "conflict"
    assert "further variables" in store.compare("g", "typed").notes[0]


def test_conflicts_says_that_it_leaves_out_the_tables(store):
    store.load(EXAMPLES / "commute.bif")
    store.add("doubt", "not: day _||_ late")
    for names in (["commute"], ["commute", "doubt"]):
        assert any("CPTs are not" in note for note in store.conflicts(names).notes)
