import random
from itertools import product

import numpy as np
import pytest
from conftest import EXAMPLES
from context_cases import (
    as_joint,
    each_state,
    holds,
    load_both,
    question,
    require_right,
    statement_in,
    switched_chain,
    tree_network,
)

from cistore.formats.statements.syntax import parse_statement
from cistore.logic.contexts import cases, on_dag, within
from cistore.model.statement import Statement


def answers(store, name, *questions, **options):
    return [verdict.answer for verdict in store.implies(name, list(questions), **options)]


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(k, marks=pytest.mark.thorough) for k in range(4, 40))]
)
def test_trees_and_typed_csis_agree_with_exact_arithmetic(store, tmp_path, seed):
    rng = random.Random(seed)
    network = tree_network(rng, 6)
    load_both(store, network, tmp_path)
    asked = [question(rng, network.sizes) for _ in range(100)]
    for name in ("tables", "typed"):
        verdicts = store.implies(name, asked, explain=True)
        for verdict in verdicts:
            require_right(verdict, network)
        assert answers(store, name, *asked) == [verdict.answer for verdict in verdicts]


@pytest.mark.parametrize("seed", range(3))
def test_a_statement_is_implied_given_c_just_when_it_is_in_each_state(store, write, seed):
    rng = random.Random(seed)
    network = tree_network(rng, 6)
    # The first variable's last state cannot occur.
    header, _, *rest = network.as_csv().splitlines()
    zeros = ["0.5,0.5,0", "1,0"][network.sizes["v0"] == 2]
    store.load(write("n.csv", "\n".join([header, zeros, *rest])))
    for asked in (question(rng, network.sizes) for _ in range(60)):
        for name in set(asked.given) - {among.variable for among in asked.within}:
            whole, *parts = answers(
                store, "n", asked, *each_state(asked, name, network.sizes[name])
            )
            assert (whole == "implied") == (set(parts) == {"implied"}) and whole != "unknown"


def test_cases_are_as_few_and_as_wide_as_make_the_point(store):
    store.load(EXAMPLES / "greenhouse.csv")
    verdict = store.implies("greenhouse", "sun _||_ mould | season")
    assert [*map(str, verdict.cases)] == [
        "mould _||_ sun | season in {spring, summer}",
        "mould _||_ sun | season=winter",
    ]
    assert store.implies("greenhouse", "sun _||_ mould").method == "contraction"
    failing = store.implies("greenhouse", "vent _||_ mould", explain=True)
    assert ([own.text() for own in failing.context], failing.path) == (
        ["season=winter"],
        ("mould", "vent"),
    )
    assert "mould _||_ sun" in map(str, store.closure("greenhouse").implied)
    assert [*map(str, store.analyze(EXAMPLES / "greenhouse.csv").hidden)] == ["mould _||_ sun"]


@pytest.mark.parametrize("is_cut", [True, False])
def test_sixty_switches_are_decided(store, write, is_cut):
    store.load(write("chain.csv", switched_chain(60, is_cut)))
    asked = Statement.of(["x0"], ["x60"], [f"s{i}" for i in range(1, 61)])
    verdict = store.implies("chain", asked, explain=True)
    if is_cut:
        assert [case.context for case in verdict.cases] == [(("s1", "off"),), (("s1", "on"),)]
    else:
        assert {among.states for among in verdict.context} == {("on",)}
        assert len(verdict.context) == 60
    assert answers(store, "chain", "x0 _||_ x60") == [verdict.answer]


def test_past_a_limit_or_the_time_the_answer_is_unknown(store, monkeypatch):
    store.load(EXAMPLES / "greenhouse.csv")
    assert answers(store, "greenhouse", "sun _||_ mould | season", timeout=1e-9) == ["unknown"]
    monkeypatch.setattr(cases, "MOST_CASES", 1)
    verdict = store.implies("greenhouse", "sun _||_ mould | season")
    assert (verdict.answer, "more than 1 cases" in verdict.notes[0]) == ("unknown", True)


def test_without_contraction_the_identity_needs_the_states(store, monkeypatch):
    monkeypatch.setattr(on_dag, "_DEEPEST_CONTRACTION", 0)
    monkeypatch.setattr(within, "MOST_CONTEXTS", 0)
    store.add("g", "s, x -> m", "s, m -> y", "m _||_ x | s=0", "y _||_ m | s=1", "states: s = 0, 1")
    assert "number of states of m, x, y" in store.implies("g", "x _||_ y").notes[0]
    store.add("g", [f"states: {name} = 0, 1" for name in "xmy"])
    assert "identity" in store.implies("g", "x _||_ y").method


def test_a_switch_may_have_states_that_no_csi_names(store):
    store.add("g", "s, x -> y", "y _||_ x | s=a", "y _||_ x | s=b")
    asked = "y _||_ x | s", "y _||_ x | s in {a, b}", "y _||_ x | s=c", "y _||_ s | x, s not in {a}"
    assert answers(store, "g", *asked) == ["not implied", "implied", "not implied", "not implied"]
    store.add("g", "y _||_ x | s not in {a, b}")
    assert answers(store, "g", *asked[:3]) == ["implied"] * 3


def test_overlapping_csis_are_combined_only_without_zeros(store):
    store.add("g", "x -> z", "x, z, c -> y", "y _||_ x | z, c=1", "y _||_ z | x, c=1")
    verdict = store.implies("g", "y _||_ x, z | c=1", explain=True)
    assert verdict.answer == "not implied"
    x, z = map(verdict.counterexample.variables.index, "xz")
    assert all(row[x] == row[z] for row in verdict.counterexample.rows)
    assert answers(store, "g", "y _||_ x, z | c=1", positive=True) == ["implied"]
    assert answers(store, "g", "y _||_ x | z, c=1", "y _||_ z | x, c=1") == ["implied"] * 2


def test_a_csi_that_leaves_out_a_parent_deletes_no_arc(store):
    added = store.add("g", "s, x, w -> y", "y _||_ x | s=0")
    assert "list them too: w" in added.notes[0]
    assert answers(store, "g", "y _||_ x | s=0", "y _||_ x | s=1") == ["implied", "not implied"]
    assert answers(store, "g", "y _||_ x | w, s=0") != ["implied"]


def test_without_a_graph_contexts_and_ordinary_statements_give_each_other(store):
    store.add("s", "a _||_ b, d | c=0", "a _||_ b | c=1", "a _||_ c", "e _||_ a | c")
    asked = "a _||_ b | d, c=0", "e _||_ a | c=7", "a _||_ b | c", "a _||_ b", "a _||_ d | c=1"
    assert answers(store, "s", *asked) == ["implied"] * 2 + ["not implied"] * 3
    store.add("s", "states: c = 0, 1")
    assert answers(store, "s", *asked[2:]) == ["implied", "implied", "not implied"]


def small_distributions(rng, count):
    """Of four bits, on a few equally likely rows, so that many statements hold."""
    joints = np.zeros((count, 2, 2, 2, 2), object)
    for joint in joints:
        for row in rng.sample(list(product((0, 1), repeat=4)), rng.choice([2, 3, 4, 4, 6, 8])):
            joint[row] = 1
    return joints


@pytest.mark.parametrize("seed", range(4))
def test_without_a_graph_no_distribution_contradicts_an_answer(store, seed):
    rng, sizes = random.Random(seed), dict.fromkeys("abcd", 2)

    def statement():
        a, b, *rest = rng.sample(list(sizes), 4)
        given = rest[: rng.randint(0, 2)]
        fixed = {name: (rng.randrange(2),) for name in given if rng.random() < 0.6}
        return statement_in([a], [b], given, fixed)

    premises, names = [statement() for _ in range(4)], list(sizes)
    store.add("s", [*(f"states: {name} = s0, s1" for name in sizes), *map(str, premises)])
    models = [
        joint
        for joint in small_distributions(rng, 300)
        if all(holds(joint, names, premise) for premise in premises)
    ]
    verdicts = store.implies("s", [statement() for _ in range(30)], explain=True)
    for verdict in verdicts:
        if verdict.answer == "implied":
            assert all(holds(joint, names, verdict.statement) for joint in models)
        elif verdict.answer == "not implied":
            joint = as_joint(verdict.counterexample, sizes)
            assert all(holds(joint, names, premise) for premise in premises)
            assert not holds(joint, names, verdict.statement)
    assert models and "not implied" in {verdict.answer for verdict in verdicts}


def test_a_dependence_that_the_csis_contradict_leaves_nothing_refuted(store):
    store.load(EXAMPLES / "greenhouse.csv", "n")
    store.add("n", "not: sun _||_ vent")
    assert answers(store, "n", "vent _||_ mould") == ["not implied"]
    store.add("n", "not: sun _||_ mould")
    assert "contradict not: mould _||_ sun" in store.implies("n", "vent _||_ mould").notes[0]


def test_compare_uses_csis(store):
    store.load(EXAMPLES / "greenhouse.csv", "n")
    store.add("claim", "sun _||_ mould", "sun _||_ vent | season=winter")
    assert store.compare("n", "claim").relation == "stronger"
    for name in ("bare", "rich"):
        store.add(name, "season, sun -> vent")
    store.add("rich", "sun _||_ vent | season=winter")
    lacking = store.compare("bare", "rich").first_implies_second.not_implied
    assert lacking == [parse_statement("sun _||_ vent | season=winter")]


def test_compare_reads_declared_states_as_claims(store):
    for name, states in (("two", "1, 2"), ("three", "1, 2, 3")):
        store.add(name, "a _||_ b | c=1", "a _||_ b | c=2", f"states: c = {states}")
    assert store.compare("two", "three").relation == "stronger"
    assert store.compare("two", "two").relation == "equivalent"


def test_being_in_a_set_of_states_is_not_being_observed(store):
    premises = "stable: a _||_ b", "b _||_ r | a, r in {s0, s1}"
    joint = np.zeros((2, 2, 4), object)
    for row in ((0, 0, 0), (1, 1, 1), (0, 1, 2), (1, 0, 3)):
        joint[row] = 1
    asked = "b _||_ r | r in {s0, s1}"
    truths = [holds(joint, list("abr"), parse_statement(text)) for text in (*premises, asked)]
    assert truths == [True, True, False]
    store.add("s", *premises)
    assert answers(store, "s", asked) != ["implied"]
    assert answers(store, "s", "a _||_ b | r in {s0, s1}") == ["implied"]


def test_a_counterexample_needs_no_more_states_than_are_declared(store):
    """Given a binary c, the two independences leave one of a and b independent of c."""
    store.add("s", "a _||_ b", "a _||_ b | c", "not: a _||_ c")
    assert answers(store, "s", "b _||_ c") == ["not implied"]
    store.add("s", "states: c = 0, 1")
    assert answers(store, "s", "b _||_ c") == ["unknown"]


def test_the_switch_of_two_tables_is_split_on_first(store):
    links = [f"x{i}, s{i} -> u{i}" for i in range(40)] + [
        f"u{i}, s{i} -> x{i + 1}" for i in range(40)
    ]
    csis = [f"u{i} _||_ x{i} | s{i}=0" for i in range(40)]
    store.add("g", *links, *csis, "x32 _||_ u31 | s31=1", "states: s31 = 0, 1")
    assert store.implies("g", "x0 _||_ x40").method == "contraction"
